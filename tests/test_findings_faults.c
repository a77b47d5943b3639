/* On a case whose method misses a limit, a correct kernel passes with a finding and a wrong one still fails, even if it
 * is the reference itself. */
#include <string.h>

#include "core/json.h"
#include "harness/engines/catalog.h"
#include "harness/records/record.h"
#include "harness/selftest/faulty.h"
#include "harness/selftest/subjects.h"
#include "tests/support/check.h"
#include "tests/support/faulty.h"
#include "tests/support/gated.h"

static mdg_gate_cache cache;

static void load(const char *path, const mdg_setting *overrides, int32_t count) {
  test_gated_begin(0, 1);
  test_gated.input = (mdg_case){0};
  const mdg_case_request request = {.name = path, .overrides = overrides, .override_count = count};
  assert_ok(mdg_case_load(&request, NULL, &test_gated.input, &test_error));
  test_gated.cache = &cache;
  test_warm_up();
}

#define LOAD(path, ...)                                                   \
  load(MDG_SOURCE_FOLDER "/datasets/" path, (mdg_setting[]){__VA_ARGS__}, \
       (int32_t)(sizeof((mdg_setting[]){__VA_ARGS__}) / sizeof(mdg_setting)))

static void expect_finding(size_t index, const char *phrase) {
  test_expect(index, "pass", "");
  assert_that(strstr(mdg_json_get_text(test_check_at(index), "finding"), phrase));
}

/* Runs the gate with the fault in the reference too, where comparing the two shows nothing. */
static void run_on_faulty_reference(const char *name, const mdg_fault *fault) {
  const mdg_target target = test_faulty_target(fault, MDG_DOUBLE);
  json_decref(test_gated.record);
  assert_ok(mdg_record_new(1, &test_gated.record, &test_error));
  const mdg_trial trial = {.input = &test_gated.input,
                           .warm = &test_gated.warm,
                           .target = &target,
                           .reference = &target,
                           .seed = 1,
                           .record = test_gated.record,
                           .energy_steps = test_gated.energy_steps};
  assert_ok(mdg_gate_run(mdg_gate_named(name), &trial, &test_error));
}

static void draw_other_numbers(mdg_system *system) { system->coupling->seed += 77; }

/* By 2e-5 of the kinetic energy per step: 0.01 kJ/mol/ps per atom in water at 4 fs. */
static mdg_status heat(mdg_faulty *faulty, mdg_error *error) {
  (void)error;
  mdg_scale_vectors(faulty->now.state->velocity, faulty->now.atom_count, 1 + 1e-5);
  return MDG_OK;
}

static void a_wandering_energy_hides_no_fault(void **state) {
  (void)state;
  LOAD("self-test/molecules.mdp", {"tau-t", "0.1"});
  test_gated.energy_steps = 2000;
  test_run_gate("energy", test_faulty_target(&(mdg_fault){.model = draw_other_numbers}, MDG_MIXED));
  expect_finding(0, "too unsteady");
  test_run_gate("energy", test_faulty_target(&(mdg_fault){.step = heat}, MDG_MIXED));
  test_expect(0, "fail", "drifts from the reference's");
  test_run_gate("energy", test_faulty_target(&(mdg_fault){.model = draw_other_numbers, .step = heat}, MDG_MIXED));
  test_expect(0, "fail", "the reference's");
  static const char *const faults[] = {"noisy-energy", "bath-forgotten", "blow-up"};
  for (size_t n = 0; n < sizeof faults / sizeof *faults; n++) {
    test_run_gate("energy", test_faulty_target(test_fault_named(faults[n]), MDG_MIXED));
    test_expect(0, "fail", "the reference's");
  }
}

static void the_reference_can_fail(void **state) {
  (void)state;
  LOAD("self-test/molecules.mdp", {"tau-t", "0.1"});
  test_gated.energy_steps = 400;
  run_on_faulty_reference("energy", &(mdg_fault){.step = heat});
  test_expect(0, "fail", "no setting of the case explains that");
  run_on_faulty_reference("energy", test_fault_named("first-order"));
  test_expect(3, "fail", "not 2");
  run_on_faulty_reference("energy", test_fault_named("blow-up"));
  test_expect(0, "unknown", "the reference does no better");
  test_expect(1, "unknown", "blows up on the reference too");

  LOAD("ensemble/nvt.mdp", {"tcoupl", "v-rescale"});
  run_on_faulty_reference("ensemble", test_fault_named("thermostat-without-noise"));
  test_expect(0, "fail", "even in an ideal gas");
}

static void heating_fails_in_water_at_four_femtoseconds(void **state) {
  (void)state;
  LOAD("water/water.mdp", {"dt", "0.004"}, {"rcoulomb", "0.6"}, {"rvdw", "0.6"}, {"tcoupl", "no"}, {"pcoupl", "no"});
  test_gated.energy_steps = 144;
  test_run_gate("energy", test_faulty_target(&(mdg_fault){.step = heat}, MDG_MIXED));
  test_expect(0, "fail", "the reference's");
}

static void a_step_that_blows_up_is_a_finding(void **state) {
  (void)state;
  LOAD("ensemble/nvt.mdp", {"tcoupl", "no"});
  test_gated.warm.time_step = 0.12;
  test_gated.energy_steps = 400;
  test_run_gate("energy", test_faulty_target(NULL, MDG_MIXED));
  expect_finding(0, "blows up");
  mdg_gate_cache_clear(&cache);
  test_gated.warm.time_step = 1;
  test_run_gate("pairs", test_faulty_target(NULL, MDG_MIXED));
  test_expect(0, "unknown", "blows up on the reference too");
}

static void cool_first_group(mdg_system *system) { system->coupling->group->temperature /= 3; }

/* C-rescale takes its temperature from the first group, coupled or not. */
static void a_barostat_with_too_little_noise_fails(void **state) {
  (void)state;
  LOAD("ensemble/npt.mdp", {"tc-grps", "Kr Ar"}, {"tau-t", "-1 0.1"}, {"ref-t", "240 240"});
  test_run_gate("ensemble", test_faulty_target(&(mdg_fault){.model = cool_first_group}, MDG_MIXED));
  test_expect(2, "fail", "the volume's variance");
  test_expect(3, "pass", "");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_wandering_energy_hides_no_fault), cmocka_unit_test(the_reference_can_fail),
      cmocka_unit_test(heating_fails_in_water_at_four_femtoseconds),
      cmocka_unit_test(a_step_that_blows_up_is_a_finding), cmocka_unit_test(a_barostat_with_too_little_noise_fails)};
  return cmocka_run_group_tests(tests, NULL, test_gated_release);
}
