/* One step of LINCS at other orders and iteration counts than the case's: each within its limit, and what each costs
 * and loses against the exact solution. */
#include <omp.h>
#include <string.h>

#include "harness/gates/constraints.h"
#include "harness/gates/each.h"

enum { ORDERS = 3, MOST_ITERATIONS = 2, TIMINGS = 3 };
static const int32_t orders[ORDERS] = {2, 4, 8};

/* The RMS distance of LINCS's bonds from the exact ones, over their lengths. */
static double distance_from_exact(const mdg_examined_step *e) {
  const int64_t count = e->system->topology->constraint_count;
  double squares = 0;
  for (int64_t c = 0; c < count; c++) {
    const mdg_constraint *constraint = &e->shake->constraint[c];
    const mdg_vec3 change = mdg_sub(mdg_shake_bond(e->shake, e->step.solved.position, c),
                                    mdg_shake_bond(e->shake, e->step.unsolved.position, c));
    const mdg_vec3 off = mdg_sub(change, mdg_sub(e->exact[constraint->atom[0]], e->exact[constraint->atom[1]]));
    squares += mdg_dot(off, off) / (constraint->length * constraint->length);
  }
  return sqrt(squares / (double)count);
}

/* The least of a few short timings of the stage; NaN where the back end cannot time it, or other checks run beside it.
 */
static mdg_status time_lincs(const mdg_instance *instance, int32_t repeats, double *microseconds, mdg_error *error) {
  *microseconds = NAN;
  if (!instance->backend->list_kernels || !instance->backend->time_kernels || omp_in_parallel()) return MDG_OK;
  mdg_kernel kernels[MDG_MAX_KERNELS];
  int32_t count;
  uint64_t chosen = 0;
  MDG_TRY(MDG_CALL(instance, list_kernels, error, kernels, &count));
  for (int32_t k = 0; k < count; k++) chosen |= (uint64_t)(strcmp(kernels[k].stage, "lincs") == 0) << k;
  for (int n = 0; n < TIMINGS && chosen; n++) {
    double seconds = NAN;
    MDG_TRY(MDG_CALL(instance, time_kernels, error, chosen, repeats, &seconds));
    *microseconds = fmin(*microseconds, 1e6 * seconds);
  }
  return MDG_OK;
}

/* Iterations hide a series that is cut short, and the bound on it is loose. The reference cuts it where it is due. */
static mdg_status compare_with_reference(const mdg_trial *trial, const mdg_examined_step *examined, const char *how,
                                         mdg_worst *worst, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  MDG_SCOPED_INSTANCE(reference);
  mdg_staged_step expected;
  MDG_TRY(mdg_staged_step_new(&scratch, examined->system, &expected, error));
  MDG_TRY(mdg_instance_open(trial->reference, examined->system, &reference, error));
  MDG_TRY(mdg_follow_step(&reference, examined, &expected, error));
  mdg_check_solver(examined, MDG_LINCS, &expected, how, worst);
  return MDG_OK;
}

/* A series that is cut short can turn a bond too far in any kernel. `*stands` is false if it does in the reference. */
static mdg_status take_step(const mdg_trial *trial, mdg_examined_step *examined, mdg_instance *instance, bool *stands,
                            mdg_error *error) {
  MDG_SCOPED_INSTANCE(reference);
  const mdg_status status = mdg_repeat_step(trial->target, false, examined, instance, error);
  mdg_error unused;
  *stands = status != MDG_ERROR_UNSTABLE ||
            mdg_repeat_step(trial->reference, false, examined, &reference, &unused) != MDG_ERROR_UNSTABLE;
  return *stands ? status : MDG_OK;
}

static mdg_status judge(const mdg_trial *trial, const char *part, const mdg_worst *worst, int32_t unstable_order,
                        mdg_error *error) {
  json_t *details = json_object();
  if (unstable_order)
    mdg_set_finding(details, "with this many iterations, LINCS of order %d blows up on the reference", unstable_order);
  if (worst->comparisons) return mdg_gate_judge_worst(trial, "constraints", part, worst, details, error);
  return mdg_gate_cannot_tell(trial, (mdg_measurement){"constraints", part, NAN, NAN, details}, error,
                              "the step blows up on the reference at every order; a shorter one would let it tell");
}

static mdg_status check_iterations(const mdg_trial *trial, mdg_examined_step *examined, const char *part,
                                   mdg_error *error) {
  mdg_worst worst = {0};
  double cost[ORDERS], distance[ORDERS];
  int64_t points = 0;
  int32_t unstable_order = 0;
  for (int n = 0; n < ORDERS; n++) {
    MDG_SCOPED_INSTANCE(instance);
    char how[32];
    examined->system->topology->lincs_order = orders[n];
    (void)snprintf(how, sizeof how, "at order %d", orders[n]);
    bool stands;
    MDG_TRY(take_step(trial, examined, &instance, &stands, error));
    if (!stands) {
      unstable_order = orders[n];
      continue;
    }
    mdg_check_lengths(examined, &examined->step.solved, how, &worst);
    if (!mdg_is_large(examined->system)) MDG_TRY(compare_with_reference(trial, examined, how, &worst, error));
    MDG_TRY(time_lincs(&instance, instance.backend->uses_gpu ? 16 : 2, &cost[points], error));
    distance[points] = distance_from_exact(examined);
    points += isfinite(cost[points]) && isfinite(distance[points]);
  }
  MDG_TRY(judge(trial, part, &worst, unstable_order, error));
  char name[MDG_NAME_SIZE];
  mdg_gate_check_name(name, trial, "constraints", part);
  const mdg_series series = {
      name, "constraint_cost", "time of LINCS (µs/step)", "RMS distance from the exact bond / length", points,
      cost, distance};
  return points ? mdg_record_add_series(trial->record, &series, error) : MDG_OK;
}

mdg_status mdg_gate_lincs_orders(const mdg_trial *trial, const mdg_examined_step *examined, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  mdg_system system = *examined->system;
  mdg_topology topology = *system.topology;
  mdg_examined_step other = *examined;
  system.topology = &topology;
  other.system = &system;
  MDG_TRY(mdg_examined_step_new(&scratch, &other, error));
  for (topology.lincs_iterations = 0; topology.lincs_iterations <= MOST_ITERATIONS; topology.lincs_iterations++) {
    char part[32];
    (void)snprintf(part, sizeof part, "iterations-%d", topology.lincs_iterations);
    MDG_TRY(mdg_gate_settle(trial, "constraints", part, check_iterations(trial, &other, part, error), error));
  }
  return MDG_OK;
}
