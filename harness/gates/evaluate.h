/* Asking a back end for forces so that what it leaves unwritten shows, and comparing two results. */
#ifndef MDG_HARNESS_GATES_EVALUATE_H
#define MDG_HARNESS_GATES_EVALUATE_H

#include "harness/backends/instance.h"
#include "harness/model/outputs.h"
#include "harness/oracle/direct.h"

/* mdg_state_spoil, then `get_state`. */
mdg_status mdg_read_state(const mdg_instance *instance, const mdg_state *state, mdg_error *error);

/* mdg_outputs_spoil, then `forces`. */
mdg_status mdg_evaluate(const mdg_instance *instance, const mdg_outputs *outputs, mdg_error *error);

/* mdg_evaluate, less the outputs that the back end declines, which become NULL.
 * MDG_ERROR_NOT_PROVIDED if it declines one that is `needed`, or all. */
mdg_status mdg_evaluate_offered(const mdg_instance *instance, mdg_outputs *outputs, unsigned needed, mdg_error *error);

/* mdg_outputs_new and mdg_evaluate on an instance of its own. */
mdg_status mdg_evaluate_once(mdg_arena *arena, const mdg_target *target, const mdg_system *system, unsigned wanted,
                             mdg_outputs *outputs, mdg_error *error);
/* The same with mdg_evaluate_offered. */
mdg_status mdg_evaluate_offered_once(mdg_arena *arena, const mdg_target *target, const mdg_system *system,
                                     unsigned wanted, unsigned needed, mdg_outputs *outputs, mdg_error *error);

/* error / limit: 0 for no error, and infinite for NaN, so that the larger of two is always the worse. */
static inline double mdg_excess(double error, double limit) {
  if (error == 0) return 0;
  const double ratio = fabs(error) / limit;
  return isnan(ratio) || isinf(limit) ? INFINITY : ratio;
}

/* The most that the RMS error of forces or of torques may be, over their RMS. */
static inline double mdg_rms_share(mdg_precision precision) { return precision == MDG_MIXED ? 5e-5 : 1e-10; }

/* The worst of some comparisons. All zeros is none yet. */
typedef struct {
  int64_t comparisons;
  double excess;   /* error over limit */
  char text[1536]; /* what it was, for a failure's reason */
} mdg_worst;

/* Counts one comparison, and keeps its text if it is the worst so far. */
__attribute__((format(printf, 3, 4))) void mdg_worst_add(mdg_worst *worst, double excess, const char *format, ...);

/* The value of a check whose limit is 1; NaN if nothing was compared. */
static inline double mdg_worst_value(const mdg_worst *worst) { return worst->comparisons ? worst->excess : NAN; }

typedef struct {
  const mdg_system *system;
  const mdg_outputs *got, *expected;
  const mdg_limits *limits;
  double widen;         /* multiplies the limits: 2 where both results are rounded alike */
  const char *occasion; /* starts the text, such as "on the second call" */
} mdg_comparison;

/* Compares every output that both results have, and the sums of `got`'s per-atom values with its totals. */
mdg_status mdg_compare_outputs(const mdg_comparison *comparison, mdg_worst *worst, mdg_error *error);

/* The same for the RMS error of forces or torques over the atoms with no term at a jump. */
typedef struct {
  const char *name;
  const mdg_limits *limits;
  const mdg_vec3 *expected;
  int64_t atom_count, smooth_count;
  double size, limit; /* the limit is over `size`, and is 0 where there is nothing to divide by */
  double error;       /* the worst so far, over `size` */
} mdg_rms_test;

/* `output` is MDG_WANT_FORCE or MDG_WANT_TORQUE. */
mdg_rms_test mdg_rms_test_of(const mdg_comparison *c, unsigned output, mdg_precision precision);
/* `got` may be NULL. */
void mdg_compare_rms(mdg_rms_test *test, const mdg_vec3 *got, const char *occasion, mdg_worst *worst);

/* The least relative error that takes some atom's force over its limit; infinite if there are no forces. */
double mdg_smallest_force_error(const mdg_vec3 *force, const mdg_limits *limits, int64_t atom_count);

/* blame.c. Tracing a wrong result to its cause, for the reason of a failed check. Each function appends to `text`. */

/* The partner that carries the error of the force on `atom`, or that none does. */
mdg_status mdg_blame_partner(const mdg_comparison *comparison, int64_t atom, char *text, size_t size, mdg_error *error);

/* The error by term, in the forces and in the energies, as far as both results have them.
 * Leave out forces that are right.
 * `reference` works out each term's forces, at the cost of an evaluation per term. */
mdg_status mdg_blame_terms(const mdg_comparison *comparison, const mdg_target *reference, char *text, size_t size,
                           mdg_error *error);

#endif
