/* Every Lennard-Jones form with every Coulomb form, under every kernel variant, passes the `forces` gate on whichever
 * back end is named: test_backend_forms BACKEND PRECISION. */
#include <string.h>

#include "tests/support/backend.h"
#include "tests/support/check.h"
#include "tests/support/gated.h"
#include "tests/support/molecules.h"

static mdg_gate_cache cache;

static bool has_variant(const char *key) {
  for (const mdg_variant *variant = test_target.backend->variants; variant && variant->key; variant++)
    if (strcmp(variant->key, key) == 0) return true;
  return false;
}

static void expect_every_variant_passes(test_molecules wanted) {
  static const char *const ewald[] = {"analytic", "table"}, *const fetch[] = {"load", "texture"};
  test_gated_begin(0, wanted.seed);
  test_gated.warm = test_gated.input.system = test_make_molecules(&test_gated.input.arena, wanted);
  test_gated.cache = &cache;
  const bool tabulates = has_variant("ewald") && wanted.coulomb == TEST_EWALD, fetches = has_variant("fetch");
  for (int e = 0; e <= tabulates; e++) {
    for (int f = 0; f <= fetches; f++) {
      mdg_setting settings[2];
      mdg_target chosen = test_target;
      chosen.options.settings = settings;
      if (tabulates) settings[chosen.options.setting_count++] = (mdg_setting){"ewald", ewald[e]};
      if (fetches) settings[chosen.options.setting_count++] = (mdg_setting){"fetch", fetch[f]};
      test_expect_gate_passes("forces", chosen);
      assert_that(wanted.atoms < 100 || test_check_number(0, "rms_error") > 0);
    }
  }
}

/* The seed, which a failure names, is the form's number. Shapes, mixing rules and the rest take turns. */
static void test_every_pair_of_forms(void **state) {
  (void)state;
  for (int lj = 0; lj < TEST_LJ_FORMS; lj++) {
    for (int coulomb = 0; coulomb < TEST_COULOMB_FORMS; coulomb++) {
      const int n = lj * TEST_COULOMB_FORMS + coulomb;
      expect_every_variant_passes((test_molecules){.atoms = 200 + n,
                                                   .chain = 3 + n % 4,
                                                   .shape = (test_shape)(n % TEST_SHAPES),
                                                   .lj = (test_lj_form)lj,
                                                   .coulomb = (test_coulomb_form)coulomb,
                                                   .mixing = (mdg_mixing)((lj + coulomb) % 3),
                                                   .net_charge = n % 2,
                                                   .dispersion_correction = n % 4 == 1,
                                                   .seed = (unsigned long)n});
    }
  }
}

static void test_a_shorter_lennard_jones_cutoff(void **state) {
  (void)state;
  for (int lj = 0; lj < TEST_LJ_FORMS; lj++)
    expect_every_variant_passes((test_molecules){.atoms = 129,
                                                 .shape = TEST_BRICK,
                                                 .lj = (test_lj_form)lj,
                                                 .coulomb = TEST_EWALD,
                                                 .mixing = (mdg_mixing)(lj % 3),
                                                 .lj_cutoff = 0.55,
                                                 .seed = 100 + (unsigned long)lj});
}

static void test_few_atoms_and_no_charges(void **state) {
  (void)state;
  static const int64_t sizes[] = {1, 2, 31, 33};
  for (unsigned long n = 0; n < sizeof sizes / sizeof *sizes; n++)
    expect_every_variant_passes((test_molecules){
        .atoms = sizes[n], .shape = TEST_TRICLINIC, .coulomb = TEST_EWALD, .net_charge = true, .seed = 200 + n});
  expect_every_variant_passes((test_molecules){.atoms = 127, .chain = 1, .uncharged = true, .seed = 210});
}

int main(int argc, char **argv) {
  test_choose_target(argc, argv, 0);
  const struct CMUnitTest tests[] = {cmocka_unit_test(test_every_pair_of_forms),
                                     cmocka_unit_test(test_a_shorter_lennard_jones_cutoff),
                                     cmocka_unit_test(test_few_atoms_and_no_charges)};
  return cmocka_run_group_tests(tests, NULL, test_gated_release);
}
