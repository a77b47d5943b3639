/* A whole back end is judged on an integrator or a coupling only if its `features` name it. */
#include "harness/backends/plugin.h"
#include "harness/model/model.h"
#include "tests/support/check.h"
#include "tests/support/molecules.h"

static void try_feature(const mdg_system *system, uint64_t feature, const char *name) {
  mdg_backend table = *mdg_ref_backend();
  table.name = "whole";
  for (int named = 0; named < 2; named++) {
    const mdg_plugin entry = {sizeof entry, MDG_BACKEND_VERSION, &table, .features = named ? feature : ~feature};
    mdg_loaded_plugin plugin;
    MDG_SCOPED_INSTANCE(instance);
    mdg_sample sample;
    assert_ok(mdg_plugin_adopt(&entry, NULL, mdg_ref_backend(), &plugin, &test_error));
    const mdg_target target = mdg_adapter_target(&plugin.adapter, (mdg_options){.precision = MDG_DOUBLE, .threads = 1});
    assert_ok(mdg_instance_start(&target, system, &instance, &test_error));
    assert_ok(MDG_CALL(&instance, forces, &test_error, &(mdg_outputs){0}));
    if (named) {
      assert_ok(MDG_CALL(&instance, run, &test_error, 1));
      continue;
    }
    assert_fails(MDG_CALL(&instance, run, &test_error, 1), MDG_ERROR_NOT_PROVIDED, name);
    assert_fails(MDG_STAGE(&instance, leapfrog, &test_error), MDG_ERROR_NOT_PROVIDED, name);
    assert_fails(MDG_CALL(&instance, observe, &test_error, &sample), MDG_ERROR_NOT_PROVIDED, name);
  }
}

static void test_steps_need_their_feature_and_forces_do_not(void **unused) {
  (void)unused;
  mdg_system system = test_make_molecules(&test_arena, (test_molecules){.atoms = 63, .edge = 2.2});
  mdg_coupling *coupling = system.coupling;
  const mdg_coupling plain = *coupling;
  coupling->integrator = MDG_VELOCITY_VERLET;
  try_feature(&system, MDG_FEATURE_VELOCITY_VERLET, "MDG_FEATURE_VELOCITY_VERLET");
  *coupling = plain;
  coupling->thermostat = MDG_LANGEVIN;
  try_feature(&system, MDG_FEATURE_LANGEVIN, "MDG_FEATURE_LANGEVIN");
  *coupling = plain;
  coupling->barostat = MDG_BERENDSEN_BAROSTAT;
  coupling->pressure_time = 1;
  try_feature(&system, MDG_FEATURE_BERENDSEN_BAROSTAT, "MDG_FEATURE_BERENDSEN_BAROSTAT");
  *coupling = plain;
  coupling->momentum_interval = coupling->momentum_group_count = 1;
  system.momentum_group = system.group;
  try_feature(&system, MDG_FEATURE_MOMENTUM_GROUPS, "MDG_FEATURE_MOMENTUM_GROUPS");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(test_steps_need_their_feature_and_forces_do_not)};
  return cmocka_run_group_tests(tests, NULL, test_clear_arena);
}
