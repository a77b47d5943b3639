/* The constraints gate: a short run without coupling, some of whose steps are examined.
 *
 * Such a step is taken twice from one state: stage by stage, which shows what the constraints were given and what they
 * did, and whole, which may use other kernels. The reference repeats only the constraints. It is given the velocities
 * that the back end's leap-frog made and no forces, so its own leap-frog makes the same free move at next to no cost.
 *
 * Up to 20,000 atoms the run has 17 samples, and three steps are examined; a larger system has one. Variants and
 * other orders are left out above 20,000 atoms on a CPU and 100,000 on a GPU. */
#include "harness/gates/constraints.h"

#include <string.h>

#include "harness/gates/each.h"
#include "harness/model/model.h"

enum { MOST_SAMPLES = 17, SAMPLES_PER_EXAMINATION = 8, MOST_ATOMS_SWEPT_ON_GPU = 100000 };

typedef enum { WORST, VELOCITY, MOMENTUM, VIRIAL, SAMPLE, SOLVER, PARTS = SOLVER + MDG_SOLVERS } part;
static const char *const part_names[PARTS] = {"worst", "velocity", "momentum", "virial", "sample", "lincs", "settle"};

typedef struct {
  const mdg_trial *trial;
  mdg_examined_step examined;
  mdg_staged_step expected; /* by the reference */
  const mdg_instance *instance, *reference;
  double rms, rms_limit; /* of the step where the first was the largest share of the second */
  mdg_worst worst[PARTS];
  int64_t samples;
  double time[MOST_SAMPLES], rms_at[MOST_SAMPLES], worst_at[MOST_SAMPLES];
} examination;

static bool uses(const mdg_system *system, mdg_solver solver) {
  return (solver == MDG_LINCS ? system->topology->constraint_count : system->topology->settle_count) > 0;
}

static void check_result(examination *x, const mdg_state *solved, const char *how) {
  const double rms = mdg_measure_deviation(x->examined.shake, solved->position).rms,
               limit = mdg_rms_limit(&x->examined);
  if (x->rms_limit == 0 || mdg_excess(rms, limit) > mdg_excess(x->rms, x->rms_limit))
    x->rms = rms, x->rms_limit = limit;
  mdg_check_lengths(&x->examined, solved, how, &x->worst[WORST]);
  mdg_check_bond_velocities(&x->examined, solved, how, &x->worst[VELOCITY]);
}

/* Leaves the instance one step on, and that state in `solved`. */
static mdg_status examine_step(examination *x, mdg_error *error) {
  mdg_examined_step *examined = &x->examined;
  const mdg_instance *instance = x->instance;
  const mdg_state *before = examined->system->state;
  mdg_sample sample = {.constraint_virial = {{{NAN}}}, .constraint_rms = NAN, .constraint_worst = NAN};
  MDG_TRY(mdg_read_state(instance, before, error));
  if (instance->backend->observe) MDG_TRY(MDG_CALL(instance, observe, error, &sample));
  MDG_TRY(mdg_evaluate(instance, &(mdg_outputs){0}, error));
  MDG_TRY(mdg_take_staged_step(instance, true, &examined->step, error));
  MDG_TRY(mdg_bound_step(examined, error));
  MDG_TRY(mdg_follow_step(x->reference, examined, &x->expected, error));

  check_result(x, &examined->step.solved, "after the stages of one step");
  mdg_check_momentum(examined, &x->worst[MOMENTUM]);
  MDG_TRY(mdg_check_virial(examined, &x->worst[VIRIAL], error));
  if (instance->backend->observe) mdg_check_sample(examined, &sample, &x->worst[SAMPLE]);
  for (mdg_solver solver = 0; solver < MDG_SOLVERS; solver++) {
    if (!uses(examined->system, solver)) continue;
    mdg_check_solver(examined, solver, &x->expected, "with the virial", &x->worst[SOLVER + solver]);
    mdg_check_solver_virial(examined, solver, &x->expected, &x->worst[SOLVER + solver]);
  }
  if (!instance->backend->run) return MDG_OK;
  MDG_TRY(MDG_CALL(instance, set_state, error, NULL, before));
  MDG_TRY(MDG_CALL(instance, run, error, 1));
  MDG_TRY(mdg_read_state(instance, &examined->step.solved, error));
  check_result(x, &examined->step.solved, "after a run of one step");
  return MDG_OK;
}

static mdg_status follow_run(examination *x, mdg_error *error) {
  const mdg_system *system = x->examined.system;
  const mdg_state *state = &x->examined.step.solved;
  const bool large = mdg_is_large(system), fast = x->instance->backend->uses_gpu;
  const int64_t samples = !x->instance->backend->run || (large && !fast) ? 1
                          : large                                        ? SAMPLES_PER_EXAMINATION
                                                                         : MOST_SAMPLES;
  const int64_t stride = fast ? 10 : 1;
  for (x->samples = 0; x->samples < samples; x->samples++) {
    const bool examine = x->samples % SAMPLES_PER_EXAMINATION == 0;
    const int64_t steps = x->samples ? stride - examine : 0;
    if (steps) MDG_TRY(MDG_CALL(x->instance, run, error, steps));
    MDG_TRY(examine ? examine_step(x, error) : mdg_read_state(x->instance, state, error));
    const mdg_deviation deviation = mdg_measure_deviation(x->examined.shake, state->position);
    x->time[x->samples] = (double)(1 + x->samples * stride) * system->time_step;
    x->rms_at[x->samples] = deviation.rms;
    x->worst_at[x->samples] = deviation.worst;
  }
  return MDG_OK;
}

/* The last step again on a new instance, which has one more setting unless that is NULL. */
static mdg_status check_variant(examination *x, const mdg_setting *setting, bool virials, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  MDG_SCOPED_INSTANCE(instance);
  mdg_target target = *x->trial->target;
  if (setting) MDG_TRY(mdg_target_with(&scratch, x->trial->target, setting, &target, error));

  char how[128];
  (void)snprintf(how, sizeof how, "%s the virial", virials ? "with" : "without");
  if (setting) (void)snprintf(how, sizeof how, "under --set %s=%s", setting->key, setting->value);
  MDG_TRY(mdg_repeat_step(&target, virials, &x->examined, &instance, error));
  MDG_TRY(mdg_follow_step(x->reference, &x->examined, &x->expected, error));
  for (mdg_solver solver = 0; solver < MDG_SOLVERS; solver++) {
    if (!uses(x->examined.system, solver)) continue;
    mdg_check_solver(&x->examined, solver, &x->expected, how, &x->worst[SOLVER + solver]);
    if (virials) mdg_check_solver_virial(&x->examined, solver, &x->expected, &x->worst[SOLVER + solver]);
  }
  return MDG_OK;
}

/* A solver's variants are those whose key is its stage's name. */
static mdg_status check_variants(examination *x, mdg_error *error) {
  MDG_TRY(check_variant(x, NULL, false, error));
  for (const mdg_variant *variant = x->instance->backend->variants; variant && variant->key; variant++)
    for (mdg_solver solver = 0; solver < MDG_SOLVERS; solver++) {
      if (!uses(x->examined.system, solver) || strcmp(variant->key, part_names[SOLVER + solver]) != 0) continue;
      char values[256], *rest = values;
      (void)snprintf(values, sizeof values, "%s", variant->values);
      while (rest) MDG_TRY(check_variant(x, &(mdg_setting){variant->key, strsep(&rest, "|")}, true, error));
    }
  return MDG_OK;
}

static mdg_status add_series(const examination *x, const char *name_part, const double *deviation, mdg_error *error) {
  for (int64_t n = 0; n < x->samples; n++)
    if (!isfinite(deviation[n])) return MDG_OK;
  char name[MDG_NAME_SIZE], x_label[64];
  mdg_gate_check_name(name, x->trial, "constraints", name_part);
  (void)snprintf(x_label, sizeof x_label, "time (%s)", x->examined.system->units.time);
  const mdg_series series = {
      name, "constraint_deviation", x_label, "relative deviation of lengths", x->samples, x->time, deviation};
  return x->samples > 1 ? mdg_record_add_series(x->trial->record, &series, error) : MDG_OK;
}

static mdg_status report(const examination *x, mdg_error *error) {
  const mdg_trial *trial = x->trial;
  double worst = 0;
  for (int64_t n = 0; n < x->samples; n++) worst = fmax(worst, x->worst_at[n]);
  json_t *details = json_pack("{s:I, s:o*}", "constraints", (json_int_t)x->examined.shake->count, "worst_deviation",
                              json_real(worst));
  MDG_TRY(mdg_gate_judge(trial, (mdg_measurement){"constraints", NULL, x->rms, x->rms_limit, details}, error,
                         "the RMS relative deviation is %.3g (limit %.3g); %s", x->rms, x->rms_limit,
                         x->worst[WORST].text));
  for (part p = 0; p < PARTS; p++) {
    if (p >= SOLVER && !uses(x->examined.system, (mdg_solver)(p - SOLVER))) continue;
    if (p == SAMPLE && !x->instance->backend->observe)
      MDG_TRY(mdg_gate_skip(trial, "constraints", part_names[p], "the back end does not provide observe", error));
    else if (p == VIRIAL && !x->worst[p].comparisons)
      MDG_TRY(
          mdg_gate_skip(trial, "constraints", part_names[p], "a coupled group joins its own periodic image", error));
    else
      MDG_TRY(mdg_gate_judge_worst(trial, "constraints", part_names[p], &x->worst[p], NULL, error));
  }
  MDG_TRY(add_series(x, NULL, x->rms_at, error));
  return add_series(x, part_names[WORST], x->worst_at, error);
}

static mdg_status examine(const mdg_trial *trial, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  mdg_system system;
  mdg_shake shake;
  mdg_coupling coupling;
  MDG_TRY(mdg_system_copy(&scratch, trial->warm, &system, error));
  system = mdg_uncoupled(&system, &coupling);
  MDG_TRY(mdg_shake_prepare(&scratch, &system, &shake, error));

  MDG_SCOPED_INSTANCE(instance);
  MDG_SCOPED_INSTANCE(reference);
  examination x = {.trial = trial,
                   .examined = {.system = &system,
                                .shake = &shake,
                                .resolution = mdg_resolution_of(&system, trial->target->options.precision)},
                   .instance = &instance,
                   .reference = &reference};
  MDG_TRY(mdg_examined_step_new(&scratch, &x.examined, error));
  MDG_TRY(mdg_staged_step_new(&scratch, &system, &x.expected, error));
  MDG_TRY(mdg_instance_start(trial->target, &system, &instance, error));
  MDG_TRY(mdg_instance_open(trial->reference, &system, &reference, error));
  MDG_TRY(follow_run(&x, error));
  /* Each of the rest opens more instances. */
  const bool thorough =
      !mdg_is_large(&system) || (instance.backend->uses_gpu && system.atom_count <= MOST_ATOMS_SWEPT_ON_GPU);
  if (thorough) MDG_TRY(check_variants(&x, error));
  MDG_TRY(report(&x, error));
  return thorough && uses(&system, MDG_LINCS) ? mdg_gate_lincs_orders(trial, &x.examined, error) : MDG_OK;
}

mdg_status mdg_gate_constraints(const mdg_trial *trial, mdg_error *error) {
  return mdg_gate_attempt(trial, "constraints", NULL, examine, error);
}
