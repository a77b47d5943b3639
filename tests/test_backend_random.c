/* Random small systems on whichever back end is named: test_backend_random BACKEND PRECISION. Every output is held to
 * the gates' own sum and its rounding limits. At these sizes that sum tries every image of every pair of atoms. */
#include "harness/gates/evaluate.h"
#include "tests/support/backend.h"
#include "tests/support/check.h"
#include "tests/support/random_systems.h"

enum { SEEDS = 60 };

static struct {
  int64_t systems, with_forces;
  double worst; /* error over limit */
} tally;

/* With and without the other outputs, since those may be different kernels. */
static void assert_matches_direct_sum(mdg_system system) {
  static const unsigned wanted[] = {MDG_WANT_FORCE | MDG_WANT_TORQUE, MDG_WANT_ALL};
  const mdg_precision precision = test_target.options.precision;
  mdg_direct direct;
  assert_ok(mdg_direct_sum(&test_arena, &system, mdg_resolution_of(&system, precision), &direct, &test_error));
  mdg_worst worst = {0};
  for (int n = 0; n < 2; n++) {
    mdg_outputs got;
    assert_ok(mdg_evaluate_once(&test_arena, &test_target, &system, wanted[n], &got, &test_error));
    /* In double precision the sum itself is rounded as much as the back end. */
    const mdg_comparison comparison = {
        &system, &got, &direct.exact, &direct.limits, precision == MDG_DOUBLE ? 2 : 1, n ? "with energies" : "alone"};
    assert_ok(mdg_compare_outputs(&comparison, &worst, &test_error));
  }
  if (!(mdg_worst_value(&worst) <= 1)) test_fail_at(__FILE__, __LINE__, "%s", worst.text);
  tally.systems++;
  tally.with_forces += mdg_direct_force_signal(&direct, system.atom_count) > 100;
  tally.worst = fmax(tally.worst, worst.excess);
}

static void sw(const gsl_rng *random) { assert_matches_direct_sum(test_random_sw(random)); }
static void gayberne(const gsl_rng *random) { assert_matches_direct_sum(test_random_gayberne(random)); }
static void molecules(const gsl_rng *random) { assert_matches_direct_sum(test_random_molecules(random)); }

/* Agreement says little unless most systems have forces far above their limits. */
static void try_seeds(void (*property)(const gsl_rng *)) {
  tally = (__typeof__(tally)){0};
  test_for_seeds(SEEDS, property);
  print_message("%ld systems, %ld with forces over 100 limits; the worst error is %.2f of its limit\n",
                (long)tally.systems, (long)tally.with_forces, tally.worst);
  assert_that(tally.systems < SEEDS || 2 * tally.with_forces > tally.systems);
}

static void test_stillinger_weber(void **unused) {
  (void)unused;
  try_seeds(sw);
}

static void test_gay_berne(void **unused) {
  (void)unused;
  try_seeds(gayberne);
}

static void test_molecules(void **unused) {
  (void)unused;
  try_seeds(molecules);
}

int main(int argc, char **argv) {
  test_choose_target(argc, argv, 0);
  const struct CMUnitTest tests[] = {cmocka_unit_test_teardown(test_stillinger_weber, test_name_seed),
                                     cmocka_unit_test_teardown(test_gay_berne, test_name_seed),
                                     cmocka_unit_test_teardown(test_molecules, test_name_seed)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
