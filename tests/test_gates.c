/* The gates pass correct back ends, with room to spare. The self-test shows that they fail wrong ones. */
#include "harness/gates/each.h"
#include "harness/oracle/search.h"
#include "tests/support/check.h"
#include "tests/support/faulty.h"
#include "tests/support/gated.h"
#include "tests/support/systems.h"

static const test_crystal silicon = {.cells = {2, 2, 2}};
static const test_crystal alloy = {.cells = {2, 1, 2}, .elements = 2, .triclinic = true, .seed = 3};

static void load(test_crystal shape) {
  test_gated_begin(40, shape.seed);
  test_gated.input.system = test_make_crystal(&test_gated.input.arena, shape);
}

static void expect_all_pass(void) {
  static const char *const names[] = {"forces", "pairs", "gradient", "invariance", "energy"};
  for (size_t n = 0; n < sizeof names / sizeof *names; n++) {
    test_expect_gate_passes(names[n], test_reference());
    test_expect_gate_passes(names[n], test_rounded_target());
  }
}

static void correct_back_ends_pass(void **state) {
  (void)state;
  static const test_crystal shapes[] = {
      {.cells = {1, 1, 1}, .atoms = 2, .open = {true, true, true}},
      {.cells = {1, 1, 1}, .atoms = 2, .elements = 2, .triclinic = true},
      {.cells = {1, 1, 1}, .elements = 2, .triclinic = true, .idle_type = true, .open = {false, true, false}},
      {.cells = {1, 1, 1}}};
  for (size_t n = 0; n < sizeof shapes / sizeof *shapes; n++) {
    for (unsigned long variant = 0; variant < 6; variant++) {
      test_crystal shape = shapes[n];
      shape.seed = variant;
      load(shape);
      test_warm_up();
      expect_all_pass();
    }
  }
}

static void expect_no_evidence(void) {
  static const char *const names[] = {"forces", "gradient", "invariance"};
  test_warm_up();
  for (size_t n = 0; n < sizeof names / sizeof *names; n++) {
    test_run_gate(names[n], test_reference());
    test_expect(0, "unknown", "every force is zero");
    test_run_gate(names[n], test_rounded_target());
    test_expect(0, "unknown", "every force is zero");
  }
  test_expect_gate_passes("pairs", test_reference());
}

static void without_forces_the_gates_cannot_tell(void **state) {
  (void)state;
  load((test_crystal){.cells = {1, 1, 1}, .atoms = 1});
  test_warm_up();
  test_run_gate("forces", test_rounded_target());
  test_expect(0, "unknown", "every force is zero");
  test_run_gate("pairs", test_reference());
  test_expect(0, "unknown", "no list could lack a pair");
  load((test_crystal){.cells = {9, 9, 9}, .atoms = 2});
  test_gated.input.system.state->position[1].x += 20;
  expect_no_evidence();
}

static void fixed_atoms_and_no_skin_pass(void **state) {
  (void)state;
  load((test_crystal){.cells = {1, 1, 1}});
  test_gated.input.system.mobile[3] = false;
  test_gated.input.system.skin = 0;
  test_warm_up();
  expect_all_pass();
}

static void a_pair_on_a_jump_may_fall_either_way(void **state) {
  (void)state;
  load(silicon);
  test_warm_up();
  MDG_SCOPED_ARENA(scratch);
  mdg_neighbors near;
  assert_ok(mdg_neighbors_find(&scratch, &test_gated.warm, NULL, 1, 2.8, &near, &test_error));
  test_gated.warm.sw->pair->cutoff = mdg_norm(mdg_neighbors_separation(&near, 0, near.neighbor[0])) * (1 + 1e-9);
  test_expect_gate_passes("forces", test_rounded_target());
  assert_that(test_check_number(0, "atoms_at_jumps") >= 2);
  test_expect_gate_passes("gradient", test_reference());
  test_expect_gate_passes("energy", test_reference());
  assert_that(json_is_true(json_object_get(test_check_at(0), "smoothed")));
}

static void mixed_limits_are_neither_tight_nor_slack(void **state) {
  (void)state;
  for (unsigned long variant = 0; variant < 10; variant++) {
    test_crystal shape = variant % 2 ? alloy : silicon;
    shape.seed = variant;
    load(shape);
    test_warm_up();
    test_expect_gate_passes("forces", test_rounded_target());
    assert_close(test_check_number(0, "value"), 0.16, 0.14);
    assert_close(test_check_number(0, "rms_error"), 2.5e-6, 2e-6);
    assert_that(json_array_size(json_object_get(test_gated.record, "series")) == 1);
  }
}

static void subtle_faults_fail_in_double(void **state) {
  (void)state;
  load((test_crystal){.cells = {1, 1, 1}});
  test_warm_up();
  test_run_gate("energy", test_faulty_target(test_fault_named("first-order"), MDG_DOUBLE));
  test_expect(2, "fail", "not 2");
  assert_close(test_check_number(2, "order"), 1, 0.1);
  test_run_gate("energy", test_faulty_target(test_fault_named("heating"), MDG_DOUBLE));
  assert_close(test_check_number(0, "drift"), 1e-6, 5e-8);
  test_expect(1, "fail", "is off by");
  test_run_gate("invariance", test_faulty_target(test_fault_named("net-force"), MDG_DOUBLE));
  test_expect(0, "fail", "net force");
}

static void large_systems_are_covered(void **state) {
  (void)state;
  load((test_crystal){.cells = {14, 14, 13}, .open = {false, false, true}});
  test_gated.input.warmup_steps = 0;
  test_warm_up();
  assert_that(mdg_is_large(&test_gated.warm));
  test_expect_gate_passes("pairs", test_reference());
  assert_that(test_check_number(0, "list_builds") >= 3);
  test_expect_gate_passes("gradient", test_reference());
  test_expect_gate_passes("invariance", test_reference());
  test_run_gate("forces", test_faulty_target(test_fault_named("one-force-off"), MDG_DOUBLE));
  test_expect(0, "fail", "force on atom 30578 ");
  test_expect(0, "fail", "mdgauge check made.in --gate forces --backend faulty");
}

static void what_is_not_provided_is_skipped(void **state) {
  (void)state;
  load(alloy);
  test_warm_up();
  const mdg_backend *ref = mdg_ref_backend();
  const mdg_backend forces_only = {.name = "forces-only",
                                   .precisions = MDG_DOUBLE,
                                   .create = ref->create,
                                   .destroy = ref->destroy,
                                   .forces = ref->forces};
  const mdg_target target = {&forces_only, {.precision = MDG_DOUBLE}};
  test_expect_gate_passes("forces", target);
  test_expect_gate_passes("invariance", target);
  static const char *const skipped[] = {"pairs", "gradient", "energy"};
  for (size_t n = 0; n < sizeof skipped / sizeof *skipped; n++) {
    test_run_gate(skipped[n], target);
    test_expect(0, "skip", "does not provide");
    assert_int_equal(mdg_record_count_checks(test_gated.record, "", MDG_PASS), 0);
  }
}

static void a_lattice_without_dynamics_is_displaced(void **state) {
  (void)state;
  load(silicon);
  test_gated.input.no_dynamics = "crystal.in:9: fix npt is not supported";
  for (int64_t i = 0; i < test_gated.input.system.atom_count; i++) {
    mdg_vec3 *position = &test_gated.input.system.state->position[i];
    for (int a = 0; a < 3; a++)
      position->at[a] = 5.431 / 4 * rint((position->at[a] - test_gated.input.system.box.origin.at[a]) / (5.431 / 4));
  }
  test_gated.warm = test_gated.input.system;
  test_run_gate("forces", test_rounded_target());
  test_expect(0, "unknown", "cancel by symmetry");
  assert_null(json_object_get(test_check_at(0), "rms_error"));

  test_warm_up();
  assert_memory_equal(test_gated.warm.state->velocity, test_gated.input.system.state->velocity, 64 * sizeof(mdg_vec3));
  test_run_gate("forces", test_faulty_target(test_fault_named("not-the-gradient"), MDG_MIXED));
  test_expect(0, "fail", "force on atom");
  test_run_gate("energy", test_reference());
  test_expect(0, "skip", "fix npt");
  test_run_gate("pairs", test_reference());
  test_expect(0, "skip", "fix npt");
  test_expect(1, "pass", "");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(correct_back_ends_pass),
                                     cmocka_unit_test(without_forces_the_gates_cannot_tell),
                                     cmocka_unit_test(fixed_atoms_and_no_skin_pass),
                                     cmocka_unit_test(a_pair_on_a_jump_may_fall_either_way),
                                     cmocka_unit_test(mixed_limits_are_neither_tight_nor_slack),
                                     cmocka_unit_test(subtle_faults_fail_in_double),
                                     cmocka_unit_test(large_systems_are_covered),
                                     cmocka_unit_test(what_is_not_provided_is_skipped),
                                     cmocka_unit_test(a_lattice_without_dynamics_is_displaced)};
  return cmocka_run_group_tests(tests, NULL, test_gated_release);
}
