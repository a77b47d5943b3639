/* A system may omit any of its terms. What is left is exactly their share, in the reference and in the gates' sum. */
#include <string.h>

#include "harness/engines/catalog.h"
#include "harness/gates/evaluate.h"
#include "harness/model/model.h"
#include "harness/model/outputs.h"
#include "harness/oracle/direct.h"
#include "tests/support/check.h"
#include "tests/support/ellipsoids.h"
#include "tests/support/evaluation.h"
#include "tests/support/gated.h"
#include "tests/support/molecules.h"
#include "tests/support/systems.h"

static mdg_direct direct_sum(const mdg_system *system) {
  mdg_direct direct;
  assert_ok(mdg_direct_sum(&test_arena, system, mdg_resolution_of(system, MDG_DOUBLE), &direct, &test_error));
  return direct;
}

static mdg_outputs reference_sum(const mdg_system *system) {
  const mdg_target ref = test_reference();
  mdg_outputs outputs;
  assert_ok(mdg_evaluate_once(&test_arena, &ref, system, MDG_WANT_ALL, &outputs, &test_error));
  return outputs;
}

static void assert_within(const mdg_system *system, const mdg_outputs *got, const mdg_outputs *expected,
                          const mdg_limits *limits) {
  for (int64_t i = 0; i < system->atom_count; i++) {
    const mdg_atom_limits *limit = &limits->atom[i];
    assert_close(mdg_norm(mdg_sub(got->force[i], expected->force[i])), 0, limit->force);
    if (system->state->orientation)
      assert_close(mdg_norm(mdg_sub(got->torque[i], expected->torque[i])), 0, limit->torque);
    assert_close(got->atom_energy[i], expected->atom_energy[i], limit->energy);
    assert_close(mdg_matrix_distance(&got->atom_virial[i], &expected->atom_virial[i]), 0, limit->virial);
  }
  for (int t = 0; t < MDG_TERM_COUNT; t++) assert_close(got->energy[t], expected->energy[t], limits->energy[t]);
  assert_close(mdg_matrix_distance(got->virial, expected->virial), 0, limits->virial);
}

/* Returns the system's terms. */
static uint32_t assert_shares_add_up(const mdg_system *whole) {
  const mdg_direct all = direct_sum(whole);
  mdg_outputs sum;
  assert_ok(mdg_outputs_new(&test_arena, whole->atom_count, MDG_WANT_ALL, &sum, &test_error));
  for (mdg_term term = 0; term < MDG_TERM_COUNT; term++) {
    if (!mdg_system_has_term(whole, term)) continue;
    mdg_system alone = *whole;
    alone.omitted_terms = ~(1u << term);
    assert_int_equal(mdg_system_terms(&alone), 1u << term);
    const mdg_outputs share = reference_sum(&alone);
    const mdg_direct own = direct_sum(&alone);
    assert_within(&alone, &share, &own.exact, &own.limits);
    for (mdg_term other = 0; other < MDG_TERM_COUNT; other++)
      assert_that((share.energy[other] != 0) == (other == term));
    assert_that(own.limits.virial < all.limits.virial);
    mdg_outputs_add(whole, &sum, &share);
  }
  assert_within(whole, &sum, &all.exact, &all.limits);
  return mdg_system_terms(whole);
}

static mdg_system molecules_with_two_meshes(void) {
  return test_make_molecules(&test_arena, (test_molecules){.atoms = 90,
                                                           .lj = TEST_LJ_PME_GEOMETRIC,
                                                           .coulomb = TEST_EWALD,
                                                           .net_charge = true,
                                                           .dispersion_correction = true});
}

static void each_term_alone_is_its_share_of_the_whole(void **unused) {
  (void)unused;
  const mdg_system made[] = {
      test_make_crystal(&test_arena, (test_crystal){.cells = {2, 2, 1}, .elements = 2}),
      test_make_ellipsoids(&test_arena, (test_ellipsoids){.cells = {4, 4, 4}, .types = 3, .bonds = true}),
      test_make_molecules(&test_arena, (test_molecules){.atoms = 90, .lj = TEST_LJ_FORCE_SWITCH, .lj_cutoff = 0.6}),
      molecules_with_two_meshes()};
  uint32_t seen = 0;
  for (size_t n = 0; n < sizeof made / sizeof *made; n++) seen |= assert_shares_add_up(&made[n]);
  static const char *const cases[] = {"rings", "tethers", "overlay"};
  for (size_t n = 0; n < sizeof cases / sizeof *cases; n++) {
    MDG_SCOPED_CASE(input);
    assert_ok(mdg_case_load(&(mdg_case_request){.name = cases[n]}, NULL, &input, &test_error));
    seen |= assert_shares_add_up(&input.system);
  }
  assert_int_equal(seen | 1u << MDG_TERM_OPAQUE, (1u << MDG_TERM_COUNT) - 1);
}

/* The names of the kernels that the reference lists, each of which can be timed. */
static const char *kernels_without(uint32_t omitted) {
  mdg_system system = molecules_with_two_meshes();
  system.omitted_terms = omitted;
  const mdg_target ref = test_reference();
  void *handle;
  assert_ok(ref.backend->create(&system, &ref.options, &handle, &test_error));
  mdg_kernel kernels[MDG_MAX_KERNELS];
  int32_t count;
  assert_ok(ref.backend->list_kernels(handle, kernels, &count, &test_error));
  char *text = test_allocate(&test_arena, MDG_MAX_KERNELS, sizeof kernels->name + 1), *end = text;
  for (int32_t k = 0; k < count; k++) {
    assert_ok(ref.backend->time_kernels(handle, UINT64_C(1) << k, 1, &(double){0}, &test_error));
    end = stpcpy(stpcpy(end, kernels[k].name), " ");
  }
  ref.backend->destroy(handle);
  return text;
}

static void an_omitted_potential_has_no_kernel(void **unused) {
  (void)unused;
  const uint32_t pairs = 1u << MDG_TERM_LJ | 1u << MDG_TERM_COULOMB;
  assert_string_equal(kernels_without(~pairs), "search pair update ");
  assert_string_equal(kernels_without(pairs), "dispersion spread forward solve backward gather update ");
  assert_string_equal(kernels_without(~0u), "update ");
}

static void without_any_term_atoms_fly_freely(void **unused) {
  (void)unused;
  mdg_system system = molecules_with_two_meshes(), after;
  system.omitted_terms = ~0u;
  const mdg_outputs got = reference_sum(&system);
  const mdg_direct direct = direct_sum(&system);
  assert_within(&system, &got, &direct.exact, &direct.limits);
  assert_that(direct.limits.virial < 1e-100 && mdg_potential_energy(got.energy) == 0);

  const mdg_target ref = test_reference();
  void *handle;
  assert_ok(mdg_system_copy(&test_arena, &system, &after, &test_error));
  assert_ok(ref.backend->create(&system, &ref.options, &handle, &test_error));
  assert_ok(ref.backend->run(handle, 5, &test_error));
  assert_ok(ref.backend->get_state(handle, NULL, after.state, &test_error));
  ref.backend->destroy(handle);
  assert_memory_equal(after.state->velocity, system.state->velocity, (size_t)system.atom_count * sizeof(mdg_vec3));
  assert_that(after.state->position[0].x != system.state->position[0].x);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_term_alone_is_its_share_of_the_whole),
                                     cmocka_unit_test(an_omitted_potential_has_no_kernel),
                                     cmocka_unit_test(without_any_term_atoms_fly_freely)};
  return cmocka_run_group_tests(tests, NULL, test_clear_arena);
}
