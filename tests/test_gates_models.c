/* On molecules and ellipsoids too, the gates pass the reference, and measure what they say. */
#include "harness/engines/catalog.h"
#include "harness/oracle/search.h"
#include "harness/selftest/faulty.h"
#include "tests/support/check.h"
#include "tests/support/faulty.h"
#include "tests/support/gated.h"
#include "tests/support/molecules.h"

static mdg_gate_cache cache;

static void load_molecules(test_molecules wanted) {
  test_gated_begin(0, wanted.seed);
  test_gated.warm = test_gated.input.system = test_make_molecules(&test_gated.input.arena, wanted);
  test_gated.cache = &cache;
}

static void load_case(const char *name, int64_t atoms) {
  test_gated_begin(0, 1);
  test_gated.input = (mdg_case){0};
  assert_ok(mdg_case_load(&(mdg_case_request){.name = name, .atoms = atoms}, NULL, &test_gated.input, &test_error));
  test_gated.cache = &cache;
  test_warm_up();
}

static void every_form_has_its_gradient_and_its_invariances(void **state) {
  (void)state;
  for (int n = 0; n < TEST_LJ_FORMS; n++) {
    load_molecules((test_molecules){.atoms = 40,
                                    .shape = (test_shape)((n + 2) % TEST_SHAPES),
                                    .lj = (test_lj_form)n,
                                    .coulomb = (test_coulomb_form)((n + 1) % TEST_COULOMB_FORMS),
                                    .cutoff = 0.5,
                                    .order = 4 + n % 3,
                                    .net_charge = true,
                                    .dispersion_correction = true,
                                    .seed = (unsigned long)n});
    test_expect_gate_passes("gradient", test_reference());
    test_expect_gate_passes("gradient", test_faulty_target(NULL, MDG_MIXED));
    test_expect_gate_passes("invariance", test_reference());
  }
}

/* The back end takes the pair to be inside, and the reference outside. */
static void a_pair_at_the_cutoff_may_fall_either_way(void **state) {
  (void)state;
  load_molecules((test_molecules){.atoms = 90, .lj = TEST_LJ_PLAIN, .coulomb = TEST_CUT_OFF});
  MDG_SCOPED_ARENA(scratch);
  mdg_neighbors near;
  assert_ok(mdg_neighbors_find(&scratch, &test_gated.warm, NULL, 1, test_gated.warm.cutoff, &near, &test_error));
  double furthest = 0;
  for (int64_t n = 0; n < near.first[1]; n++)
    if (test_gated.warm.type[near.neighbor[n].atom] != TEST_TYPE_WITHOUT_LJ)
      furthest = fmax(furthest, mdg_norm(mdg_neighbors_separation(&near, 0, near.neighbor[n])));
  test_gated.warm.nonbonded->lj_cutoff = furthest * (1 - 1e-8);
  test_gated.warm.nonbonded->coulomb_cutoff = furthest * (1 + 1e-8);
  test_expect_gate_passes("forces", test_faulty_target(test_fault_named("lj-at-coulomb-cutoff"), MDG_MIXED));
  assert_that(test_check_number(0, "atoms_at_jumps") >= 2);
  test_run_gate("forces", test_faulty_target(test_fault_named("lj-at-coulomb-cutoff"), MDG_DOUBLE));
  test_expect(0, "fail", "is off by");
}

static void the_drift_of_coupled_molecules_is_measured(void **state) {
  (void)state;
  load_case("argon", 256);
  test_gated.energy_steps = 500;
  test_expect_gate_passes("energy", test_faulty_target(NULL, MDG_MIXED));
  assert_close(test_check_number(0, "steps"), 525, 25);
  test_run_gate("energy", test_faulty_target(test_fault_named("bath-forgotten"), MDG_MIXED));
  test_expect(0, "fail", "--energy-steps 500");
  test_expect(0, "fail", "kJ/mol/ps per atom");
}

/* By 1e-5 of the energy of translation a step. */
static mdg_status heat_slowly(mdg_faulty *faulty, mdg_error *error) {
  (void)error;
  mdg_scale_vectors(faulty->now.state->velocity, faulty->now.atom_count, 1 + 5e-6);
  return MDG_OK;
}

static void leave_plane(mdg_system *system) { system->planar = false; }

static void drift_is_seen_through_the_jumps(void **state) {
  (void)state;
  load_case("ellipses", 0);
  test_expect_gate_passes("energy", test_faulty_target(NULL, MDG_MIXED));
  assert_close(test_check_number(0, "drift"), 0, 2e-8);
  test_gated.energy_steps = 600;
  test_run_gate("energy", test_faulty_target(&(mdg_fault){.step = heat_slowly}, MDG_MIXED));
  test_expect(0, "fail", "of the kinetic energy per step");
  assert_close(test_check_number(0, "drift"), 7e-6, 3e-6);

  /* A particle above the plane is pulled across it. */
  mdg_gate_cache_clear(&cache);
  test_gated.warm.state->position[0].z += 0.01;
  test_run_gate("energy", test_faulty_target(NULL, MDG_MIXED));
  test_expect(1, "pass", "");
  test_run_gate("energy", test_faulty_target(&(mdg_fault){.model = leave_plane}, MDG_MIXED));
  test_expect(1, "fail", "is off by");
}

static void bonds_across_half_the_box_raise_no_alarm(void **state) {
  (void)state;
  test_gated_begin(0, 1);
  test_gated.input = (mdg_case){0};
  const mdg_case_request narrow = {.name = "shapes", .variables = &(mdg_setting){"cells", "211"}, .variable_count = 1};
  assert_ok(mdg_case_load(&narrow, NULL, &test_gated.input, &test_error));
  test_warm_up();
  test_expect_gate_passes("invariance", test_reference());
  test_run_gate("energy", test_reference());
  test_expect(0, "skip", "half the box");
  test_expect(1, "pass", "");

  load_case("many-shapes", 0);
  test_gated.energy_steps = 400;
  test_expect_gate_passes("energy", test_reference());
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(every_form_has_its_gradient_and_its_invariances),
                                     cmocka_unit_test(a_pair_at_the_cutoff_may_fall_either_way),
                                     cmocka_unit_test(the_drift_of_coupled_molecules_is_measured),
                                     cmocka_unit_test(drift_is_seen_through_the_jumps),
                                     cmocka_unit_test(bonds_across_half_the_box_raise_no_alarm)};
  return cmocka_run_group_tests(tests, NULL, test_gated_release);
}
