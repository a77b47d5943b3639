/* Two results against each other over all atoms together, which shows a small error that they all share. */
#include "harness/gates/evaluate.h"

/* The RMS of the expected values less `other`, which may be NULL. */
static double rms_difference(const mdg_rms_test *test, const mdg_vec3 *other) {
  double squares = 0;
  for (int64_t i = 0; i < test->atom_count; i++) {
    const mdg_vec3 d = other ? mdg_sub(test->expected[i], other[i]) : test->expected[i];
    if (!test->limits->atom[i].at_jump) squares += mdg_dot(d, d);
  }
  return sqrt(squares / (double)test->smooth_count);
}

mdg_rms_test mdg_rms_test_of(const mdg_comparison *c, unsigned output, mdg_precision precision) {
  const bool torques = output == MDG_WANT_TORQUE;
  mdg_rms_test test = {torques ? "torque" : "force", c->limits, torques ? c->expected->torque : c->expected->force,
                       c->system->atom_count};
  if (torques && !c->system->state->orientation) return test;
  double rounding = 0, fit = 0; /* sums of squares of the atoms' limits, and of what fits and tables add */
  for (const mdg_atom_limits *limits = c->limits->atom; limits < c->limits->atom + test.atom_count; limits++) {
    if (limits->at_jump) continue;
    test.smooth_count++;
    rounding += pow(torques ? limits->torque : limits->force, 2);
    fit += torques ? 0 : limits->fit * limits->fit;
  }
  const double count = (double)test.smooth_count;
  test.size = rms_difference(&test, NULL);
  if (test.size > sqrt(rounding / count)) test.limit = mdg_rms_share(precision) + sqrt(fit / count) / test.size;
  return test;
}

void mdg_compare_rms(mdg_rms_test *test, const mdg_vec3 *got, const char *occasion, mdg_worst *worst) {
  if (!got || test->limit == 0) return;
  const double ratio = rms_difference(test, got) / test->size;
  if (!isnan(test->error) && !(ratio <= test->error)) test->error = ratio;
  /* An atom over its own limit says more about the fault than a mean does. */
  const double excess = mdg_excess(ratio, test->limit);
  if (worst->excess > 1)
    worst->excess = fmax(worst->excess, excess);
  else
    mdg_worst_add(worst, excess, "%s, the RMS %s error is %.3g of the RMS %s, %.3g (limit %.3g)", occasion, test->name,
                  ratio, test->name, test->size, test->limit);
}
