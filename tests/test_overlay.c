/* Several potentials with ranges of their own in one system: their forces add, and the gates hold. */
#include "harness/gates/evaluate.h"
#include "harness/model/model.h"
#include "tests/support/check.h"
#include "tests/support/ellipsoids.h"
#include "tests/support/gated.h"
#include "tests/support/molecules.h"

static const uint32_t sw_terms = 1u << MDG_TERM_TWO_BODY | 1u << MDG_TERM_THREE_BODY;

/* Every type is one element. */
static mdg_system with_sw(mdg_system system, double sigma) {
  static int32_t element_of_type[TEST_TYPES];
  static mdg_sw_triplet triplet = {.lambda_epsilon = 0.4, .cos_theta0 = -1.0 / 3};
  static mdg_sw_pair pair;
  static mdg_sw sw = {1, element_of_type, &pair, &triplet, .three_body = true};
  pair = (mdg_sw_pair){
      .epsilon = 0.3, .sigma = sigma, .a = 1.8, .gamma = 1.2, .A = 7.05, .B = 0.6, .p = 4, .cutoff = 1.8 * sigma};
  system.sw = &sw;
  return system;
}

static mdg_outputs forces_of(const mdg_system *system) {
  const mdg_target ref = test_reference();
  mdg_outputs outputs;
  assert_ok(mdg_evaluate_once(&test_gated.input.arena, &ref, system, MDG_WANT_FORCE | MDG_WANT_ENERGY, &outputs,
                              &test_error));
  return outputs;
}

static void assert_overlay_holds(const mdg_system *base, double sigma) {
  const mdg_system both = with_sw(*base, sigma);
  assert_int_equal(mdg_system_terms(&both), mdg_system_terms(base) | sw_terms);
  assert_true(mdg_is_many_body(&both) && !mdg_is_many_body(base));
  mdg_system added = both;
  added.omitted_terms = ~sw_terms;
  assert_close(mdg_pair_range(&added, 0, 9), 1.8 * sigma, 0);
  assert_close(mdg_pair_range(&both, 0, 9), mdg_pair_range(base, 0, 9), 0);

  const mdg_outputs sum = forces_of(&both), first = forces_of(base), second = forces_of(&added);
  assert_that(sum.energy[MDG_TERM_TWO_BODY] != 0 && sum.energy[MDG_TERM_THREE_BODY] > 0);
  for (int64_t i = 0; i < both.atom_count; i++) {
    const double size = mdg_norm(first.force[i]) + mdg_norm(second.force[i]);
    assert_close(mdg_norm(mdg_sub(sum.force[i], mdg_add(first.force[i], second.force[i]))), 0, 1e-11 * size);
  }

  test_gated.input.system = both;
  test_warm_up();
  const char *const gates[] = {"forces", "pairs", "gradient", "invariance", "energy"};
  for (size_t n = 0; n < sizeof gates / sizeof *gates; n++) test_expect_gate_passes(gates[n], test_reference());
}

static void stillinger_weber_over_ellipsoids(void **unused) {
  (void)unused;
  test_gated_begin(10, 1);
  const mdg_system base =
      test_make_ellipsoids(&test_gated.input.arena, (test_ellipsoids){.cells = {4, 4, 4}, .atoms = 24, .types = 2});
  assert_overlay_holds(&base, base.cutoff / 2.5);
}

/* One reads a full list, and the other a half list. */
static void stillinger_weber_over_molecules(void **unused) {
  (void)unused;
  test_gated_begin(10, 1);
  const mdg_system base =
      test_make_molecules(&test_gated.input.arena, (test_molecules){.atoms = 30, .uncharged = true});
  assert_overlay_holds(&base, 0.1);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(stillinger_weber_over_ellipsoids),
                                     cmocka_unit_test(stillinger_weber_over_molecules)};
  return cmocka_run_group_tests(tests, NULL, test_gated_release);
}
