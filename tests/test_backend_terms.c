/* A back end leaves out the terms that a system omits: test_backend_terms BACKEND PRECISION. */
#include <string.h>

#include "harness/engines/catalog.h"
#include "harness/gates/evaluate.h"
#include "harness/model/model.h"
#include "tests/support/backend.h"
#include "tests/support/check.h"
#include "tests/support/ellipsoids.h"
#include "tests/support/molecules.h"
#include "tests/support/systems.h"

/* With and without the other outputs, since those may be different kernels. */
static void assert_matches_direct_sum(mdg_system system, uint32_t omitted) {
  static const unsigned wanted[] = {MDG_WANT_FORCE | MDG_WANT_TORQUE, MDG_WANT_ALL};
  const mdg_precision precision = test_target.options.precision;
  system.omitted_terms = omitted;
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
  if (!(mdg_worst_value(&worst) <= 1)) test_fail_at(__FILE__, __LINE__, "omitting %#x: %s", omitted, worst.text);
}

/* Returns the system's terms. */
static uint32_t try_each_term(mdg_system system) {
  for (mdg_term term = 0; term < MDG_TERM_COUNT; term++) {
    if (!mdg_system_has_term(&system, term)) continue;
    assert_matches_direct_sum(system, ~(1U << term));
    assert_matches_direct_sum(system, 1U << term);
  }
  assert_matches_direct_sum(system, UINT32_MAX);
  return mdg_system_terms(&system);
}

static mdg_system with_two_meshes(void) {
  return test_make_molecules(&test_arena, (test_molecules){.atoms = 60,
                                                           .lj = TEST_LJ_PME_GEOMETRIC,
                                                           .coulomb = TEST_EWALD,
                                                           .net_charge = true,
                                                           .dispersion_correction = true});
}

static mdg_system crystal(int elements) {
  return test_make_crystal(&test_arena, (test_crystal){.cells = {2, 2, 1}, .elements = elements});
}

static mdg_system ellipsoids_and_spheres(void) {
  return test_make_ellipsoids(&test_arena, (test_ellipsoids){.cells = {4, 4, 4}, .types = 3, .bonds = true});
}

static void test_each_term_alone_and_omitted(void **unused) {
  (void)unused;
  uint32_t seen = try_each_term(crystal(1)) | try_each_term(crystal(2)) | try_each_term(ellipsoids_and_spheres());
  seen |= try_each_term(with_two_meshes());
  /* Each rule has parameters of its own form, and a wide box takes the fast kernels. */
  for (mdg_mixing mixing = MDG_MIX_NONE; mixing <= MDG_MIX_LORENTZ_BERTHELOT; mixing++)
    (void)try_each_term(test_make_molecules(
        &test_arena, (test_molecules){.atoms = 600, .cutoff = 0.3, .mixing = mixing, .coulomb = TEST_REACTION_FIELD}));
  MDG_SCOPED_CASE(input);
  assert_ok(mdg_case_load(&(mdg_case_request){.name = "rings"}, NULL, &input, &test_error));
  seen |= try_each_term(input.system);
  MDG_SCOPED_CASE(restrained);
  assert_ok(mdg_case_load(&(mdg_case_request){.name = "tethers"}, NULL, &restrained, &test_error));
  seen |= try_each_term(restrained.system);
  static const char *const lammps_cases[] = {"lj-bonded", "eam-pure", "tersoff-pure", "overlay"};
  for (size_t n = 0; n < MDG_LENGTH_OF(lammps_cases); n++) {
    MDG_SCOPED_CASE(other);
    assert_ok(mdg_case_load(&(mdg_case_request){.name = lammps_cases[n]}, NULL, &other, &test_error));
    seen |= try_each_term(other.system);
  }
  assert_int_equal(seen | 1U << MDG_TERM_OPAQUE, (1U << MDG_TERM_COUNT) - 1);
}

/* Counts the kernels outside the list and the integrator. Every kernel that is listed can be timed. */
static int force_kernels(mdg_system system, uint32_t omitted) {
  system.omitted_terms = omitted;
  MDG_SCOPED_INSTANCE(instance);
  mdg_kernel kernels[MDG_MAX_KERNELS];
  int32_t count, found = 0;
  assert_ok(mdg_instance_open(&test_target, &system, &instance, &test_error));
  assert_ok(MDG_CALL(&instance, list_kernels, &test_error, kernels, &count));
  for (int32_t k = 0; k < count; k++) {
    assert_ok(MDG_CALL(&instance, time_kernels, &test_error, UINT64_C(1) << k, 1, &(double){0}));
    found +=
        strcmp(kernels[k].stage, "list") != 0 && strcmp(kernels[k].stage, "leapfrog") != 0 && !kernels[k].per_prune;
  }
  assert_ok(MDG_CALL(&instance, run, &test_error, 2));
  return found;
}

static void test_a_kernel_without_terms_is_gone(void **unused) {
  (void)unused;
  assert_int_equal(force_kernels(with_two_meshes(), ~(1U << MDG_TERM_LJ)), 1);
  assert_int_equal(force_kernels(with_two_meshes(), ~(1U << MDG_TERM_COULOMB_MESH)), 5);
  assert_int_equal(force_kernels(with_two_meshes(), UINT32_MAX), 0);
  assert_int_equal(force_kernels(crystal(1), UINT32_MAX), 0);
  assert_int_equal(force_kernels(ellipsoids_and_spheres(), ~(1U << MDG_TERM_LJ)), 1);
  assert_int_equal(force_kernels(ellipsoids_and_spheres(), UINT32_MAX), 0);
}

int main(int argc, char **argv) {
  test_choose_target(argc, argv, 1);
  const struct CMUnitTest tests[] = {cmocka_unit_test(test_each_term_alone_and_omitted),
                                     cmocka_unit_test(test_a_kernel_without_terms_is_gone)};
  return cmocka_run_group_tests(tests, NULL, test_clear_arena);
}
