/* Between two entries a pair is taken to move and turn evenly. One that is on different sides of its cut-off in them
 * crossed at a known fraction of the time, and its jump is interpolated to then. */
#include "harness/gates/drift_run.h"

#include "harness/model/model.h"

enum { LONGEST_STRIDE = 10 };

mdg_status mdg_ledger_open(mdg_arena *arena, const mdg_system *system, mdg_ledger *ledger, mdg_error *error) {
  *ledger = (mdg_ledger){.stride = INT64_MAX, .has_jumps = mdg_has_trait(system, MDG_DISCONTINUOUS)};
  if (!ledger->has_jumps) return MDG_OK;
  mdg_oracles_of(system, ledger->oracle);
  double squares = 0;
  for (int64_t i = 0; i < system->atom_count; i++)
    squares += mdg_dot(system->state->velocity[i], system->state->velocity[i]);
  const double step = sqrt(squares / (double)system->atom_count) * fabs(system->time_step);
  ledger->stride = (int64_t)fmax(1, fmin(system->cutoff / 80 / step, LONGEST_STRIDE));
  MDG_TRY(mdg_system_copy(arena, system, &ledger->before, error));
  return mdg_system_copy(arena, system, &ledger->after, error);
}

typedef struct {
  const mdg_ledger *ledger;
  const mdg_vec3 *move;
  int64_t atom;
  double energy;
} entry;

/* What one potential gains as the separation of i and j goes from `before` to `after`. */
static double gain_of(const mdg_ledger *ledger, const mdg_oracle *oracle, int64_t i, int64_t j, mdg_vec3 before,
                      mdg_vec3 after) {
  const double range = oracle->kind->range(&ledger->after, i, j);
  const bool was_inside = mdg_dot(before, before) < range * range;
  if (was_inside == (mdg_dot(after, after) < range * range)) return 0;
  const double start = mdg_norm(before), end = mdg_norm(after), when = (range - start) / (end - start);
  const double jump = (1 - when) * oracle->jump(&ledger->before, i, j, mdg_scale(1 / start, before)) +
                      when * oracle->jump(&ledger->after, i, j, mdg_scale(1 / end, after));
  return was_inside ? -jump : jump;
}

static void enter_pair(void *context, mdg_neighbor neighbor, mdg_vec3 after) {
  entry *e = context;
  const int64_t i = e->atom, j = neighbor.atom;
  if (j <= i) return;
  const mdg_vec3 before = mdg_sub(after, mdg_sub(e->move[j], e->move[i]));
  for (const mdg_oracle *const *oracle = e->ledger->oracle; *oracle; oracle++)
    if ((*oracle)->jump) e->energy += gain_of(e->ledger, *oracle, i, j, before, after);
}

mdg_status mdg_ledger_update(mdg_ledger *ledger, const mdg_instance *instance, mdg_error *error) {
  if (!ledger->has_jumps || !ledger->pending) return MDG_OK;
  MDG_SCOPED_ARENA(scratch);
  const mdg_system after = ledger->after;
  const int64_t count = after.atom_count;
  const mdg_state place = {.position = after.state->position, .orientation = after.state->orientation};
  MDG_TRY(MDG_CALL(instance, get_state, error, NULL, &place));
  const mdg_mat3 reciprocal = mdg_reciprocal(&after.box.edges);
  mdg_vec3 *move;
  MDG_NEW(&scratch, move, count, error);
  double furthest = 0, energy = 0;
#pragma omp parallel for reduction(max : furthest) if (count > MDG_PARALLEL_ATOMS)
  for (int64_t i = 0; i < count; i++) {
    move[i] = mdg_shortest_move(&after.box, &reciprocal, mdg_sub(place.position[i], ledger->before.state->position[i]));
    furthest = fmax(furthest, mdg_norm(move[i]));
  }
  if (furthest > after.cutoff)
    return MDG_FAIL(error, MDG_ERROR_UNSTABLE, "a particle moved by %g %s within %d steps", furthest,
                    after.units.length, (int)ledger->pending);
  mdg_sieve sieve;
  MDG_TRY(mdg_sieve_new(&scratch, &after, after.cutoff + 2 * furthest, &sieve, error));
#pragma omp parallel for reduction(+ : energy) schedule(static, 64) if (count > MDG_PARALLEL_ATOMS)
  for (int64_t n = 0; n < count; n++) {
    entry e = {ledger, move, sieve.atom[n], 0};
    mdg_sieve_search(&sieve, e.atom, 0, enter_pair, &e);
    energy += e.energy;
  }
  ledger->energy += energy;
  ledger->pending = 0;
  ledger->after = ledger->before;
  ledger->before = after;
  return MDG_OK;
}

mdg_status mdg_ledger_run(mdg_ledger *ledger, const mdg_instance *instance, int64_t steps, mdg_error *error) {
  while (steps > 0) {
    if (ledger->pending == ledger->stride) MDG_TRY(mdg_ledger_update(ledger, instance, error));
    const int64_t room = ledger->stride - ledger->pending, taken = steps < room ? steps : room;
    MDG_TRY(MDG_CALL(instance, run, error, taken));
    ledger->pending += taken;
    steps -= taken;
  }
  return MDG_OK;
}
