/* The handle of a split: what its files share. */
#ifndef MDG_HARNESS_BACKENDS_SPLIT_SIDES_H
#define MDG_HARNESS_BACKENDS_SPLIT_SIDES_H

#include "harness/backends/split.h"

/* Seconds, summed over `count` steps or trials. `whole` is the copies and the evaluation, in which the sides overlap.
 */
typedef struct {
  double gpu, cpu, copies, whole;
  int64_t count;
} mdg_split_times;

typedef struct {
  mdg_wrapper gpu;
  const mdg_system *system;
  mdg_instance cpu;
  mdg_box box;
  double fraction;
  int64_t first, border, end; /* of the owned atoms: the GPU's lie before the border */

  mdg_vec3 *position;   /* the CPU's */
  mdg_state fetched;    /* from the GPU */
  bool cpu_is_behind;   /* the GPU has moved the atoms */
  mdg_outputs cpu_part; /* its force and torque wait here for the next leap-frog */

  mdg_split_times stepped; /* by all the steps of `run` */
  struct {
    bool automatic, calibrated;
    double alone; /* seconds of an evaluation on the GPU alone */
    mdg_split_times window;
    int losses; /* windows in a row that were slower than that */
  } balance;
} mdg_sides;

static inline bool mdg_sides_share(const mdg_sides *sides) { return sides->border < sides->end; }

/* split_sides.c. Those that take `times` add to it. */

mdg_status mdg_sides_divide(mdg_sides *sides, double fraction, mdg_error *error);
/* Gives the CPU the GPU's positions and orientations, if it is behind. */
mdg_status mdg_sides_catch_up(mdg_sides *sides, mdg_split_times *times, mdg_error *error);
/* Both sides at once. */
mdg_status mdg_sides_evaluate(mdg_sides *sides, const mdg_outputs *outputs, mdg_split_times *times, mdg_error *error);
/* Adds to the GPU's velocities what the CPU's forces do in `time`, so that its leap-frog needs only its own. */
mdg_status mdg_sides_kick(mdg_sides *sides, double time, mdg_split_times *times, mdg_error *error);
mdg_status mdg_sides_observe(mdg_sides *sides, mdg_sample *sample, mdg_error *error);

/* split_balance.c. Both do nothing unless the split is automatic. */

/* Chooses the first split by trials that leave the state as it is. Does so once. */
mdg_status mdg_sides_calibrate(mdg_sides *sides, mdg_error *error);
/* Takes note of one step's times, and now and then moves the border. */
mdg_status mdg_sides_rebalance(mdg_sides *sides, const mdg_split_times *step, mdg_error *error);

static inline void mdg_split_times_add(mdg_split_times *sum, const mdg_split_times *part) {
  *sum = (mdg_split_times){sum->gpu + part->gpu, sum->cpu + part->cpu, sum->copies + part->copies,
                           sum->whole + part->whole, sum->count + part->count};
}

#endif
