/* --gpu-split auto. A shared evaluation takes the copies plus the slower side, so it is shortest when the sides take
 * the same time. It is kept only if it is then clearly shorter than the GPU's alone, which needs no copies. */
#include "core/clock.h"
#include "harness/backends/split_sides.h"

enum { REPEATS = 4, ROUNDS = 5, WINDOW_STEPS = 50, LOSSES_TO_GIVE_UP = 2 };

/* Sharing must save this much, and the sides must differ by this much before the border moves: a move costs a list. */
static const double MARGIN = 0.1;

/* The split at which the sides would take the same time at their present rates. A side's fixed costs, such as the
 * launches, lower its rate as its share shrinks, so repeating this ends at equal times all the same. */
static double balanced(double fraction, const mdg_split_times *times) {
  const double gpu_rate = fraction * times->cpu, cpu_rate = (1 - fraction) * times->gpu;
  return gpu_rate + cpu_rate > 0 ? gpu_rate / (gpu_rate + cpu_rate) : 1;
}

static bool is_even(const mdg_split_times *times) {
  return fabs(times->gpu - times->cpu) < MARGIN * fmax(times->gpu, times->cpu);
}

typedef enum { GPU_ALONE, COPIES_ALONE, SHARED } trial_kind;

static mdg_status try_once(mdg_sides *sides, trial_kind kind, mdg_split_times *times, mdg_error *error) {
  if (kind == GPU_ALONE) {
    const double start = mdg_wall_seconds();
    MDG_TRY(MDG_CALL(&sides->gpu.inner, forces, error, &(mdg_outputs){0}));
    times->whole = mdg_wall_seconds() - start;
    return MDG_OK;
  }
  sides->cpu_is_behind = true;
  MDG_TRY(kind == SHARED ? mdg_sides_evaluate(sides, &(mdg_outputs){0}, times, error)
                         : mdg_sides_catch_up(sides, times, error));
  return mdg_sides_kick(sides, 0, times, error);
}

/* The quickest of a few; the first may have to build a list. */
static mdg_status try_best(mdg_sides *sides, trial_kind kind, mdg_split_times *best, mdg_error *error) {
  *best = (mdg_split_times){.whole = INFINITY};
  for (int repeat = 0; repeat < REPEATS; repeat++) {
    mdg_split_times times = {0};
    MDG_TRY(try_once(sides, kind, &times, error));
    if (times.whole < best->whole) *best = times;
  }
  return MDG_OK;
}

/* `*best` is left alone unless some split takes less than `seconds`. */
static mdg_status find_split(mdg_sides *sides, double seconds, double *best, mdg_error *error) {
  double fraction = 0.5;
  for (int round = 0; round < ROUNDS; round++) {
    mdg_split_times times;
    MDG_TRY(mdg_sides_divide(sides, fraction, error));
    if (!mdg_sides_share(sides)) break;
    MDG_TRY(try_best(sides, SHARED, &times, error));
    if (times.whole < seconds) seconds = times.whole, *best = fraction;
    if (is_even(&times)) break;
    fraction = balanced(fraction, &times);
  }
  return MDG_OK;
}

mdg_status mdg_sides_calibrate(mdg_sides *sides, mdg_error *error) {
  if (!sides->balance.automatic || sides->balance.calibrated) return MDG_OK;
  mdg_split_times alone, copies;
  MDG_TRY(mdg_sides_divide(sides, 1, error));
  MDG_TRY(try_best(sides, GPU_ALONE, &alone, error));
  MDG_TRY(try_best(sides, COPIES_ALONE, &copies, error));
  const double to_beat = (1 - MARGIN) * alone.whole;
  sides->balance.alone = alone.whole;
  sides->balance.calibrated = true;
  if (copies.whole >= to_beat) return MDG_OK;
  double best = 1;
  MDG_TRY(find_split(sides, to_beat, &best, error));
  return mdg_sides_divide(sides, best, error);
}

/* Real steps also pay for the lists, which the trials kept. */
mdg_status mdg_sides_rebalance(mdg_sides *sides, const mdg_split_times *step, mdg_error *error) {
  if (!sides->balance.automatic) return MDG_OK;
  mdg_split_times_add(&sides->balance.window, step);
  const mdg_split_times window = sides->balance.window;
  if (window.count < WINDOW_STEPS) return MDG_OK;
  sides->balance.window = (mdg_split_times){0};
  const bool lost = window.whole > (double)window.count * sides->balance.alone;
  sides->balance.losses = lost ? sides->balance.losses + 1 : 0;
  if (sides->balance.losses >= LOSSES_TO_GIVE_UP) return mdg_sides_divide(sides, 1, error);
  return is_even(&window) ? MDG_OK : mdg_sides_divide(sides, balanced(sides->fraction, &window), error);
}
