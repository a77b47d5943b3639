/* A plug-in's forces and torques reach the gates and the steps, for ellipsoids and for molecules under both baths. */
#include "harness/backends/plugin.h"
#include "harness/engines/catalog.h"
#include "tests/support/check.h"
#include "tests/support/gated.h"

static mdg_loaded_plugin plugin;

static mdg_target borrowed(void) {
  assert_ok(mdg_plugin_load(MDG_BORROWED_PLUGIN, mdg_ref_backend(), &plugin, &test_error));
  return mdg_adapter_target(&plugin.adapter, (mdg_options){.precision = MDG_DOUBLE, .threads = 1});
}

static void expect_gates_pass(const char *name) {
  test_gated_begin(0, 1);
  test_gated.input = (mdg_case){0};
  assert_ok(mdg_case_load(&(mdg_case_request){.name = name}, NULL, &test_gated.input, &test_error));
  test_warm_up();
  const mdg_target target = borrowed();
  const char *const gates[] = {"forces", "pairs", "gradient", "invariance", "energy"};
  for (size_t n = 0; n < sizeof gates / sizeof *gates; n++) test_expect_gate_passes(gates[n], target);
}

static void ellipsoids(void **state) {
  (void)state;
  expect_gates_pass("ellipsoid-pairs");
}

static void molecules(void **state) {
  (void)state;
  expect_gates_pass(MDG_SOURCE_FOLDER "/datasets/self-test/molecules.mdp");
}

static mdg_status forces_without_torques(void *handle, const mdg_outputs *outputs, mdg_error *error) {
  MDG_TRY(mdg_ref_backend()->forces(handle, outputs, error));
  for (int64_t i = 0; outputs->torque && i < test_gated.warm.atom_count; i++) outputs->torque[i] = mdg_vec(0, 0, 0);
  return MDG_OK;
}

static void the_steps_take_the_torques_of_the_plugin(void **state) {
  ellipsoids(state);
  const mdg_target target = borrowed();
  plugin.own.forces = forces_without_torques;
  test_run_gate("energy", target);
  test_expect(0, "fail", "the energy drifts");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(ellipsoids), cmocka_unit_test(molecules),
                                     cmocka_unit_test(the_steps_take_the_torques_of_the_plugin)};
  return cmocka_run_group_tests(tests, NULL, test_gated_release);
}
