/* The check forces/.../owned: the back end owns the middle third of the atoms and the reference the rest, as in a
 * split, and their shares add up to the whole. */
#include <inttypes.h>

#include "harness/gates/each.h"

enum { RANGES = 3, MIDDLE = 1 };
/* Of the limits, since in double precision the reference's shares round as much as the back end's. */
enum { WIDENING = 2 };

/* The kernel that takes steps, and the full one. */
static const unsigned requests[] = {MDG_WANT_FORCE | MDG_WANT_TORQUE, MDG_WANT_ALL};

static int64_t range_start(const mdg_system *system, int range) { return system->atom_count * range / RANGES; }

static mdg_status evaluate_range(const mdg_instance *instance, int range, const mdg_outputs *share, mdg_error *error) {
  const int64_t first = range_start(instance->system, range), end = range_start(instance->system, range + 1);
  MDG_TRY(MDG_CALL(instance, set_owned, error, first, end - first));
  return mdg_evaluate(instance, share, error);
}

static mdg_status compare_shares(const mdg_trial *trial, const mdg_direct *direct, unsigned wanted, mdg_worst *worst,
                                 mdg_error *error) {
  const mdg_system *system = trial->warm;
  MDG_SCOPED_ARENA(scratch);
  MDG_SCOPED_INSTANCE(instance);
  MDG_SCOPED_INSTANCE(reference);
  mdg_outputs sum, share;
  MDG_TRY(mdg_outputs_new(&scratch, system->atom_count, wanted, &sum, error));
  MDG_TRY(mdg_outputs_new(&scratch, system->atom_count, wanted, &share, error));
  MDG_TRY(mdg_instance_open(trial->target, system, &instance, error));
  MDG_TRY(evaluate_range(&instance, MIDDLE, &sum, error));
  MDG_TRY(mdg_instance_open(trial->reference, system, &reference, error));
  for (int range = 0; range < RANGES; range++) {
    if (range == MIDDLE) continue;
    MDG_TRY(evaluate_range(&reference, range, &share, error));
    mdg_outputs_add(system, &sum, &share);
  }
  char occasion[128];
  (void)snprintf(occasion, sizeof occasion, "after set_owned(%" PRId64 ", %" PRId64 "), with the reference's rest",
                 range_start(system, MIDDLE), range_start(system, MIDDLE + 1) - range_start(system, MIDDLE));
  return mdg_compare_outputs(&(mdg_comparison){system, &sum, &direct->exact, &direct->limits, WIDENING, occasion},
                             worst, error);
}

mdg_status mdg_gate_owned(const mdg_trial *trial, mdg_error *error) {
  const mdg_backend *backend = trial->target->backend;
  if (backend == trial->reference->backend || !backend->set_owned) return MDG_OK;
  if (trial->warm->atom_count < RANGES || mdg_is_large(trial->warm)) return MDG_OK;
  mdg_subject *subject;
  MDG_TRY(mdg_gate_subject(trial, false, &subject, error));
  /* Forces that are lost in rounding are the first check's to report. */
  const mdg_direct *direct = &subject->direct;
  const double seen =
      WIDENING * mdg_smallest_force_error(direct->exact.force, &direct->limits, trial->warm->atom_count);
  if (seen > MDG_LEAST_ERROR_SEEN) return MDG_OK;
  mdg_worst worst = {0};
  for (size_t n = 0; n < sizeof requests / sizeof *requests; n++) {
    const mdg_status status = compare_shares(trial, direct, requests[n], &worst, error);
    if (status != MDG_OK && status != MDG_ERROR_NOT_PROVIDED)
      return mdg_gate_settle(trial, "forces", "owned", status, error);
  }
  return worst.comparisons ? mdg_gate_judge_worst(trial, "forces", "owned", &worst, NULL, error) : MDG_OK;
}
