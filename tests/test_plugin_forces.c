/* A plug-in's forces and torques reach the gates and the steps, for ellipsoids and for coupled molecules. So do those
 * of any one term. */
#include "harness/backends/plugin.h"
#include "harness/engines/catalog.h"
#include "harness/model/model.h"
#include "tests/support/check.h"
#include "tests/support/gated.h"

static mdg_loaded_plugin plugin;

static mdg_target borrowed(void) {
  assert_ok(mdg_plugin_load(MDG_BORROWED_PLUGIN, mdg_ref_backend(), &plugin, &test_error));
  return mdg_adapter_target(&plugin.adapter, (mdg_options){.precision = MDG_DOUBLE, .threads = 1});
}

#define MOLECULES MDG_SOURCE_FOLDER "/datasets/self-test/molecules.mdp"

static void load(mdg_case_request request) {
  test_gated_begin(0, 1);
  test_gated.input = (mdg_case){0};
  assert_ok(mdg_case_load(&request, NULL, &test_gated.input, &test_error));
  test_warm_up();
}

static void expect_gates_pass(const char *name) {
  load((mdg_case_request){.name = name});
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
  expect_gates_pass(MOLECULES);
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

/* The reference leaves out what the system that the plug-in is given omits. */
static mdg_target borrowed_terms(uint32_t terms, mdg_precision precision) {
  mdg_target target = borrowed();
  plugin.entry.terms = plugin.adapter.terms = terms;
  plugin.entry.features = MDG_FEATURE_RARE_BONDED | MDG_FEATURE_POSITION_RESTRAINTS;
  plugin.adapter.table.precisions = target.options.precision = precision;
  return target;
}

/* Ten times the RMS limit of `mixed`. */
static mdg_status strong_forces(void *handle, const mdg_outputs *outputs, mdg_error *error) {
  MDG_TRY(mdg_ref_backend()->forces(handle, outputs, error));
  for (int64_t i = 0; outputs->force && i < test_gated.warm.atom_count; i++)
    outputs->force[i] = mdg_scale(1 + 5e-4, outputs->force[i]);
  return MDG_OK;
}

static void expect_each_term_to_be_gated_alone(uint32_t expected) {
  const uint32_t terms = mdg_system_terms(&test_gated.warm);
  assert_int_equal(terms & expected, expected);
  for (mdg_term term = 0; term < MDG_TERM_COUNT; term++) {
    if (!(terms & 1U << term)) continue;
    const char *const gates[] = {"forces", "gradient", "invariance"};
    for (size_t n = 0; n < sizeof gates / sizeof *gates; n++) {
      test_expect_gate_passes(gates[n], borrowed_terms(1U << term, MDG_DOUBLE));
      const json_t *named = json_object_get(test_check_at(0), "terms");
      assert_int_equal(json_array_size(named), 1);
      assert_string_equal(json_string_value(json_array_get(named, 0)), mdg_term_name(term));
    }
    const mdg_target target = borrowed_terms(1U << term, MDG_MIXED);
    plugin.own.forces = strong_forces;
    test_run_gate("forces", target);
    test_expect(0, "fail", "the plug-in's terms alone");
  }
}

static void load_molecules_with_mesh(void) {
  static const mdg_setting mesh[] = {{"coulombtype", "PME"}, {"rvdw", "0.55"}, {"fourierspacing", "0.25"}};
  load((mdg_case_request){MOLECULES, .overrides = mesh, .override_count = sizeof mesh / sizeof *mesh});
}

static void each_term_is_gated_alone(void **state) {
  (void)state;
  load_molecules_with_mesh();
  expect_each_term_to_be_gated_alone(1U << MDG_TERM_COULOMB_MESH | 1U << MDG_TERM_ANGLE | 1U << MDG_TERM_LJ_14);
  load((mdg_case_request){.name = "free-shapes"});
  expect_each_term_to_be_gated_alone(1U << MDG_TERM_GAY_BERNE | 1U << MDG_TERM_LJ);
  load((mdg_case_request){.name = "tethers"});
  expect_each_term_to_be_gated_alone(1U << MDG_TERM_RESTRAINT | 1U << MDG_TERM_POSITION_RESTRAINT);
}

static void expect_with_features(uint32_t terms, uint64_t features, const char *status, const char *phrase) {
  const mdg_target target = borrowed_terms(terms, MDG_DOUBLE);
  plugin.entry.features = features;
  test_run_gate("forces", target);
  test_expect(0, status, phrase);
}

static void a_plugin_is_not_judged_on_terms_that_it_does_not_know(void **state) {
  (void)state;
  load((mdg_case_request){.name = "tethers"});
  expect_with_features(1U << MDG_TERM_LJ_14, 0, "skip", "MDG_FEATURE_RARE_BONDED");
  expect_with_features(0, MDG_FEATURE_RARE_BONDED, "skip", "MDG_FEATURE_POSITION_RESTRAINTS");
  expect_with_features(1U << MDG_TERM_LJ, 0, "pass", "");
  load((mdg_case_request){.name = "overlay"});
  expect_with_features(1U << MDG_TERM_LJ, 0, "skip", "MDG_FEATURE_LJ_CUT");
  expect_with_features(0, MDG_FEATURE_LJ_CUT, "skip", "MDG_FEATURE_EAM");
  expect_with_features(0, MDG_FEATURE_LJ_CUT | MDG_FEATURE_EAM, "skip", "MDG_FEATURE_TERSOFF");
  expect_with_features(1U << MDG_TERM_EMBEDDING | 1U << MDG_TERM_TWO_BODY, 0, "pass", "");
}

static const uint32_t bonded = 1U << MDG_TERM_BOND | 1U << MDG_TERM_ANGLE | 1U << MDG_TERM_PROPER |
                               1U << MDG_TERM_IMPROPER | 1U << MDG_TERM_CMAP | 1U << MDG_TERM_LJ_14 |
                               1U << MDG_TERM_COULOMB_14;

static void the_reference_supplies_the_other_terms_in_steps(void **state) {
  (void)state;
  load((mdg_case_request){.name = MOLECULES});
  test_run_gate("energy", borrowed_terms(bonded, MDG_DOUBLE));
  test_expect(0, "pass", "");
  test_expect(1, "pass", "");
  test_expect_gate_passes("pairs", borrowed_terms(1U << MDG_TERM_LJ, MDG_DOUBLE));
}

static int64_t builds;

static mdg_status counted_forces(void *handle, const mdg_outputs *outputs, mdg_error *error) {
  mdg_counters counters;
  MDG_TRY(mdg_ref_backend()->forces(handle, outputs, error));
  MDG_TRY(mdg_ref_backend()->get_counters(handle, &counters, error));
  builds = counters.list_builds;
  return MDG_OK;
}

static void the_other_terms_keep_their_list_for_atoms_outside_the_box(void **state) {
  (void)state;
  load((mdg_case_request){.name = "narrow", .atoms = 280});
  const mdg_system *system = &test_gated.warm;
  system->state->position[0] = mdg_add(system->state->position[0], system->box.edges.row[0]);
  const mdg_target target = borrowed_terms(1U << MDG_TERM_THREE_BODY, MDG_DOUBLE);
  mdg_backend rest = *mdg_ref_backend();
  rest.forces = counted_forces;
  plugin.adapter.rest = &rest;
  MDG_SCOPED_INSTANCE(instance);
  assert_ok(mdg_instance_open(&target, system, &instance, &test_error));
  for (int call = 0; call < 3; call++) assert_ok(MDG_CALL(&instance, forces, &test_error, &(mdg_outputs){0}));
  assert_int_equal(builds, 1);
}

static void expect_row(uint32_t terms, const char *expected) {
  const mdg_target target = borrowed_terms(terms, MDG_DOUBLE);
  char name[MDG_ROW_NAME_SIZE];
  mdg_stage_row_name(&target, &test_gated.warm, MDG_STAGE_FORCES, name);
  assert_string_equal(name, expected);
}

static void a_row_is_named_for_its_terms(void **state) {
  (void)state;
  const uint32_t pairs = 1U << MDG_TERM_LJ | 1U << MDG_TERM_COULOMB, mesh = 1U << MDG_TERM_COULOMB_MESH;
  load_molecules_with_mesh();
  expect_row(0, "forces");
  expect_row(pairs, "nonbonded");
  expect_row(pairs | 1U << MDG_TERM_DISPERSION | 1U << MDG_TERM_THREE_BODY, "nonbonded");
  expect_row(bonded, "bonded");
  expect_row(1U << MDG_TERM_LJ | mesh, "lj+mesh");
  expect_row(pairs | mesh | 1U << MDG_TERM_ANGLE | 1U << MDG_TERM_COULOMB_14, "terms_0x42c8");
  load((mdg_case_request){.name = "ellipsoid-pairs"});
  expect_row(1U << MDG_TERM_GAY_BERNE | 1U << MDG_TERM_LJ, "forces");
  expect_row(1U << MDG_TERM_GAY_BERNE, "gay_berne");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(ellipsoids),
                                     cmocka_unit_test(molecules),
                                     cmocka_unit_test(the_steps_take_the_torques_of_the_plugin),
                                     cmocka_unit_test(each_term_is_gated_alone),
                                     cmocka_unit_test(a_plugin_is_not_judged_on_terms_that_it_does_not_know),
                                     cmocka_unit_test(the_reference_supplies_the_other_terms_in_steps),
                                     cmocka_unit_test(the_other_terms_keep_their_list_for_atoms_outside_the_box),
                                     cmocka_unit_test(a_row_is_named_for_its_terms)};
  return cmocka_run_group_tests(tests, NULL, test_gated_release);
}
