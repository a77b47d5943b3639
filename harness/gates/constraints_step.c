/* Taking a step one stage at a time, and reading what it did. */
#include "harness/gates/constraints.h"

mdg_status mdg_staged_step_new(mdg_arena *arena, const mdg_system *system, mdg_staged_step *step, mdg_error *error) {
  MDG_TRY(mdg_state_new(arena, system, true, &step->unsolved, error));
  return mdg_state_new(arena, system, true, &step->solved, error);
}

mdg_status mdg_examined_step_new(mdg_arena *arena, mdg_examined_step *examined, mdg_error *error) {
  MDG_NEW(arena, examined->exact, examined->system->atom_count, error);
  MDG_NEW(arena, examined->limits, examined->shake->groups.count, error);
  return mdg_staged_step_new(arena, examined->system, &examined->step, error);
}

mdg_status mdg_take_staged_step(const mdg_instance *instance, bool virials, mdg_staged_step *step, mdg_error *error) {
  const mdg_topology *topology = instance->system->topology;
  const bool needed[MDG_SOLVERS] = {topology->constraint_count > 0, topology->settle_count > 0};
  for (int solver = 0; solver < MDG_SOLVERS; solver++)
    for (int n = 0; n < 9; n++) step->virial[solver].at[n / 3][n % 3] = needed[solver] ? NAN : 0;
  MDG_TRY(MDG_STAGE(instance, leapfrog, error));
  MDG_TRY(mdg_read_state(instance, &step->unsolved, error));
  if (needed[MDG_LINCS]) MDG_TRY(MDG_CALL(instance, lincs, error, virials ? &step->virial[MDG_LINCS] : NULL));
  if (needed[MDG_SETTLE]) MDG_TRY(MDG_CALL(instance, settle, error, virials ? &step->virial[MDG_SETTLE] : NULL));
  if (instance->backend->couple) MDG_TRY(MDG_STAGE(instance, couple, error));
  return mdg_read_state(instance, &step->solved, error);
}

mdg_status mdg_repeat_step(const mdg_target *target, bool virials, mdg_examined_step *examined, mdg_instance *instance,
                           mdg_error *error) {
  MDG_TRY(mdg_instance_open(target, examined->system, instance, error));
  MDG_TRY(mdg_evaluate(instance, &(mdg_outputs){0}, error));
  MDG_TRY(mdg_take_staged_step(instance, virials, &examined->step, error));
  return mdg_bound_step(examined, error);
}

mdg_status mdg_follow_step(const mdg_instance *reference, const mdg_examined_step *examined, mdg_staged_step *expected,
                           mdg_error *error) {
  const mdg_state input = {.position = examined->system->state->position, .velocity = examined->step.unsolved.velocity};
  MDG_TRY(MDG_CALL(reference, set_state, error, NULL, &input));
  return mdg_take_staged_step(reference, true, expected, error);
}

mdg_deviation mdg_measure_deviation(const mdg_shake *shake, const mdg_vec3 *position) {
  double squares = 0, worst = 0;
#pragma omp parallel for reduction(+ : squares) reduction(max : worst) if (shake->count > MDG_LARGE_SYSTEM)
  for (int64_t c = 0; c < shake->count; c++) {
    const double deviation = fabs(mdg_norm(mdg_shake_bond(shake, position, c)) / shake->constraint[c].length - 1);
    squares += deviation * deviation;
    worst = fmax(worst, deviation);
  }
  return (mdg_deviation){sqrt(squares / (double)shake->count), isnan(squares) ? NAN : worst};
}
