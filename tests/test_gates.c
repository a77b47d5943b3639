/* The gates pass correct back ends, with room to spare, and each fails the faults that it is there for. */
#include <string.h>

#include "harness/gates/each.h"
#include "harness/gates/search.h"
#include "tests/support/check.h"
#include "tests/support/faulty.h"
#include "tests/support/systems.h"

static const test_crystal silicon = {.cells = {2, 2, 2}};
static const test_crystal alloy = {.cells = {2, 1, 2}, .elements = 2, .triclinic = true, .seed = 3};

/* The case in hand, and the record of the last gate that ran on it. */
static mdg_case input;
static mdg_system warm;
static json_t *record;
static uint64_t seed;

static mdg_target reference(void) { return (mdg_target){mdg_ref_backend(), {.precision = MDG_DOUBLE}}; }

static int release(void **state) {
  (void)state;
  mdg_case_free(&input);
  json_decref(record);
  record = NULL;
  return 0;
}

static void load(test_crystal shape) {
  mdg_case_free(&input);
  input = (mdg_case){.warmup_steps = 40, .name = "crystal", .arguments = "crystal.in"};
  input.system = test_make_crystal(&input.arena, shape);
  seed = shape.seed;
}

static void warm_up(void) {
  const mdg_target target = reference();
  assert_ok(mdg_warm_up(&input.arena, &input, &target, seed, NULL, &warm, &test_error));
}

static void run_gate(const char *name, mdg_target target) {
  const mdg_gate *gate = mdg_gates;
  while (gate->name && strcmp(gate->name, name) != 0) gate++;
  assert_that(gate->name);
  json_decref(record);
  assert_ok(mdg_record_new(seed, &record, &test_error));
  const mdg_target ref = reference();
  assert_ok(mdg_gate_run(gate, &(mdg_trial){&input, &warm, &target, &ref, seed, NULL, record}, &test_error));
}

static const json_t *check_at(size_t index) { return json_array_get(json_object_get(record, "checks"), index); }
static double number(const json_t *check, const char *key) { return json_number_value(json_object_get(check, key)); }

static const char *text(const json_t *check, const char *key) {
  const char *value = json_string_value(json_object_get(check, key));
  return value ? value : "";
}

static void expect(size_t index, const char *status, const char *phrase) {
  const json_t *check = check_at(index);
  if (strcmp(text(check, "status"), status) != 0 || !strstr(text(check, "reason"), phrase))
    test_fail_at(__FILE__, __LINE__, "%s, seed %d: expected %s with '%s', got %s: %s", text(check, "name"), (int)seed,
                 status, phrase, text(check, "status"), text(check, "reason"));
}

/* Only the order may be skipped, where nothing accelerates. */
static void expect_gate_passes(const char *name, mdg_target target) {
  run_gate(name, target);
  expect(0, "pass", "");
  for (size_t n = 1; check_at(n); n++)
    if (!strstr(text(check_at(n), "reason"), "has no order")) expect(n, "pass", "");
}

static void expect_all_pass(void) {
  static const char *const names[] = {"forces", "pairs", "gradient", "invariance", "energy"};
  for (size_t n = 0; n < sizeof names / sizeof *names; n++) {
    expect_gate_passes(names[n], reference());
    expect_gate_passes(names[n], test_faulty_target(TEST_NO_FAULT, MDG_MIXED));
  }
}

static void correct_back_ends_pass(void **state) {
  (void)state;
  static const test_crystal shapes[] = {
      {.cells = {1, 1, 1}, .atoms = 1},
      {.cells = {1, 1, 1}, .atoms = 2, .open = {true, true, true}},
      {.cells = {1, 1, 1}, .atoms = 2, .elements = 2, .triclinic = true},
      {.cells = {1, 1, 1}, .elements = 2, .triclinic = true, .idle_type = true, .open = {false, true, false}},
      {.cells = {1, 1, 1}}};
  for (size_t n = 0; n < sizeof shapes / sizeof *shapes; n++) {
    for (unsigned long variant = 0; variant < 6; variant++) {
      test_crystal shape = shapes[n];
      shape.seed = variant;
      load(shape);
      warm_up();
      expect_all_pass();
    }
  }
}

static void atoms_out_of_range_and_fixed_atoms_pass(void **state) {
  (void)state;
  load((test_crystal){.cells = {9, 9, 9}, .atoms = 2});
  input.system.state->position[1].x += 20;
  warm_up();
  expect_all_pass();
  load((test_crystal){.cells = {1, 1, 1}});
  input.system.mobile[3] = false;
  input.system.skin = 0;
  warm_up();
  expect_all_pass();
}

static void a_pair_on_a_jump_may_fall_either_way(void **state) {
  (void)state;
  load(silicon);
  warm_up();
  MDG_SCOPED_ARENA(scratch);
  mdg_neighbors near;
  assert_ok(mdg_neighbors_find(&scratch, &warm, NULL, 1, 2.8, &near, &test_error));
  warm.sw->pair->cutoff = mdg_norm(mdg_neighbors_separation(&near, 0, near.neighbor[0])) * (1 + 1e-9);
  expect_gate_passes("forces", test_faulty_target(TEST_NO_FAULT, MDG_MIXED));
  assert_that(number(check_at(0), "atoms_at_jumps") >= 2);
  expect_gate_passes("gradient", reference());
  expect_gate_passes("energy", reference());
  assert_that(json_is_true(json_object_get(check_at(0), "smoothed")));
}

static void mixed_limits_are_neither_tight_nor_slack(void **state) {
  (void)state;
  for (unsigned long variant = 0; variant < 10; variant++) {
    test_crystal shape = variant % 2 ? alloy : silicon;
    shape.seed = variant;
    load(shape);
    warm_up();
    expect_gate_passes("forces", test_faulty_target(TEST_NO_FAULT, MDG_MIXED));
    assert_close(number(check_at(0), "value"), 0.16, 0.14);
    assert_close(number(check_at(0), "rms_error"), 2.5e-6, 2e-6);
    assert_that(json_array_size(json_object_get(record, "series")) == 1);
  }
}

static void each_fault_fails_its_gate(void **state) {
  (void)state;
  static const struct {
    test_fault fault;
    const char *gate;
    size_t check;
    const char *phrase;
  } faults[] = {{TEST_ONE_FORCE_OFF, "forces", 0, "force on atom 98 is off"},
                {TEST_ONE_FORCE_OFF, "forces", 0, "worst partner: atom "},
                {TEST_FORCES_SLIGHTLY_OFF, "forces", 0, "mdgauge check crystal.in --gate forces --backend faulty"},
                {TEST_OUTPUT_UNWRITTEN, "forces", 0, "was not written"},
                {TEST_NAN_FORCE, "forces", 0, "atom 98 is NaN"},
                {TEST_NAN_FORCE, "gradient", 0, "nan"},
                {TEST_NAN_FORCE, "invariance", 0, "NaN"},
                {TEST_VIRIAL_NEEDS_ENERGY, "forces", 0, "call for virial, the virial"},
                {TEST_SECOND_CALL_WRONG, "forces", 0, "second call for energy, the three_body energy"},
                {TEST_ATOM_ENERGY_MISPLACED, "forces", 0, "energy of atom"},
                {TEST_PAIR_DROPPED, "pairs", 0, "lacks"},
                {TEST_PAIR_DOUBLED, "pairs", 0, "repeats"},
                {TEST_PAIR_RARELY_DROPPED, "pairs", 1, "after scattering"},
                {TEST_LIST_EMPTY, "pairs", 0, "lacks"},
                {TEST_NO_REBUILD_IN_RUN, "pairs", 0, "after a run of"},
                {TEST_NOT_THE_GRADIENT, "gradient", 0, "forces give"},
                {TEST_SHEAR_WRONG, "gradient", 0, "virial gives"},
                {TEST_ORIGIN_DEPENDENCE, "invariance", 0, "after a"},
                {TEST_HEATING, "energy", 0, "the limit is"},
                {TEST_NOISY_ENERGY, "energy", 0, "too unsteady"},
                {TEST_FIRST_ORDER, "energy", 1, "kinetic energy"},
                {TEST_BLOW_UP, "energy", 0, "blown up"}};
  load(silicon);
  warm_up();
  for (size_t n = 0; n < sizeof faults / sizeof *faults; n++) {
    /* The mixed limits are the wider, so they are the harder to fail. */
    run_gate(faults[n].gate, test_faulty_target(faults[n].fault, MDG_MIXED));
    expect(faults[n].check, "fail", faults[n].phrase);
  }
}

static void subtle_faults_fail_in_double(void **state) {
  (void)state;
  load((test_crystal){.cells = {1, 1, 1}});
  warm_up();
  run_gate("energy", test_faulty_target(TEST_FIRST_ORDER, MDG_DOUBLE));
  expect(2, "fail", "not 2");
  assert_close(number(check_at(2), "order"), 1, 0.1);
  run_gate("energy", test_faulty_target(TEST_HEATING, MDG_DOUBLE));
  assert_close(number(check_at(0), "drift"), 1e-6, 5e-8);
  expect(1, "fail", "is off by");
  run_gate("invariance", test_faulty_target(TEST_NET_FORCE, MDG_DOUBLE));
  expect(0, "fail", "net force");
}

static void a_late_rebuild_fails_in_a_solid(void **state) {
  (void)state;
  load((test_crystal){.cells = {6, 6, 6}});
  warm_up();
  run_gate("pairs", test_faulty_target(TEST_LATE_REBUILD, MDG_DOUBLE));
  expect(0, "fail", "lacks");
}

static void large_systems_are_covered(void **state) {
  (void)state;
  load((test_crystal){.cells = {14, 14, 13}, .open = {false, false, true}});
  input.warmup_steps = 0;
  warm_up();
  assert_that(mdg_is_large(&warm));
  expect_gate_passes("pairs", reference());
  assert_that(number(check_at(0), "list_builds") >= 3);
  expect_gate_passes("gradient", reference());
  expect_gate_passes("invariance", reference());
  run_gate("forces", test_faulty_target(TEST_ONE_FORCE_OFF, MDG_DOUBLE));
  expect(0, "fail", "force on atom 30578 ");
}

static void what_is_not_provided_is_skipped(void **state) {
  (void)state;
  load(alloy);
  warm_up();
  const mdg_target target = test_faulty_target(TEST_FORCES_ONLY, MDG_DOUBLE);
  expect_gate_passes("forces", target);
  expect_gate_passes("invariance", target);
  static const char *const skipped[] = {"pairs", "gradient", "energy"};
  for (size_t n = 0; n < sizeof skipped / sizeof *skipped; n++) {
    run_gate(skipped[n], target);
    expect(0, "skip", "does not provide");
    assert_int_equal(mdg_record_count_checks(record, "", MDG_PASS), 0);
  }
}

static void a_lattice_without_dynamics_is_displaced(void **state) {
  (void)state;
  load(silicon);
  input.no_dynamics = "crystal.in:9: fix npt is not supported";
  for (int64_t i = 0; i < input.system.atom_count; i++) {
    mdg_vec3 *position = &input.system.state->position[i];
    for (int a = 0; a < 3; a++)
      position->at[a] = 5.431 / 4 * rint((position->at[a] - input.system.box.origin.at[a]) / (5.431 / 4));
  }
  warm = input.system;
  expect_gate_passes("forces", test_faulty_target(TEST_NO_FAULT, MDG_MIXED));
  assert_null(json_object_get(check_at(0), "rms_error"));

  warm_up();
  assert_memory_equal(warm.state->velocity, input.system.state->velocity, 64 * sizeof(mdg_vec3));
  run_gate("forces", test_faulty_target(TEST_NOT_THE_GRADIENT, MDG_MIXED));
  expect(0, "fail", "force on atom");
  run_gate("energy", reference());
  expect(0, "skip", "fix npt");
  run_gate("pairs", reference());
  expect(0, "skip", "fix npt");
  expect(1, "pass", "");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(correct_back_ends_pass),
                                     cmocka_unit_test(atoms_out_of_range_and_fixed_atoms_pass),
                                     cmocka_unit_test(a_pair_on_a_jump_may_fall_either_way),
                                     cmocka_unit_test(mixed_limits_are_neither_tight_nor_slack),
                                     cmocka_unit_test(each_fault_fails_its_gate),
                                     cmocka_unit_test(subtle_faults_fail_in_double),
                                     cmocka_unit_test(a_late_rebuild_fails_in_a_solid),
                                     cmocka_unit_test(large_systems_are_covered),
                                     cmocka_unit_test(what_is_not_provided_is_skipped),
                                     cmocka_unit_test(a_lattice_without_dynamics_is_displaced)};
  return cmocka_run_group_tests(tests, NULL, release);
}
