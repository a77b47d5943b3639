/* LINCS and SETTLE on the shapes of molecule that have broken other programs: test_backend_constraints BACKEND
 * PRECISION. */
#include <string.h>

#include "core/json.h"
#include "harness/gates/constraints.h"
#include "harness/model/model.h"
#include "harness/oracle/search.h"
#include "tests/support/backend.h"
#include "tests/support/check.h"
#include "tests/support/constrained.h"

#define MAKE(shape, ...) test_make_constrained(&test_arena, (const test_species[]){__VA_ARGS__, {0}}, (shape))

static void assert_gate_passes(const mdg_system *system) {
  json_t *record = test_constraints_record(&test_target, system);
  const json_t *checks = json_object_get(record, "checks");
  assert_that(json_array_size(checks) >= 7);
  for (size_t n = 0; n < json_array_size(checks); n++) {
    const json_t *check = json_array_get(checks, n);
    if (mdg_record_verdict(check) != MDG_PASS)
      test_fail_at(__FILE__, __LINE__, "%s: %s", mdg_json_get_text(check, "name"), mdg_json_get_text(check, "reason"));
  }
  json_decref(record);
}

static mdg_system after_steps(const mdg_target *on, const mdg_system *system, int64_t steps) {
  MDG_SCOPED_INSTANCE(instance);
  mdg_system result;
  assert_ok(mdg_system_copy(&test_arena, system, &result, &test_error));
  assert_ok(mdg_instance_start(on, system, &instance, &test_error));
  assert_ok(MDG_CALL(&instance, run, &test_error, steps));
  assert_ok(mdg_instance_snapshot(&instance, &result, &test_error));
  return result;
}

/* One group fills several warps, the next has no room left in that block, and the last fills more than a block. */
static void test_groups_across_warps_and_blocks(void **unused) {
  (void)unused;
  const mdg_system system =
      MAKE(TEST_TRICLINIC, {TEST_CHAIN, 150, 1}, {TEST_BRANCHED, 121, 1}, {TEST_BRANCHED, 259, 1});
  assert_gate_passes(&system);
}

/* Buffers that were sized for the first would be too small for the second. */
static void test_dimers_and_then_branched_molecules(void **unused) {
  (void)unused;
  const mdg_system dimers = MAKE(TEST_CUBE, {TEST_STAR, 2, 33});
  const mdg_system branched = MAKE(TEST_CUBE, {TEST_STAR, 2, 3}, {TEST_STAR, 3, 3}, {TEST_STAR, 4, 3},
                                   {TEST_STAR, 5, 3}, {TEST_BRANCHED, 10, 3});
  MDG_SCOPED_INSTANCE(still_open);
  assert_ok(mdg_instance_start(&test_target, &dimers, &still_open, &test_error));
  assert_gate_passes(&dimers);
  assert_gate_passes(&branched);
}

/* Even where the series is far from its sum. */
static void test_the_order_of_constraints_does_not_matter(void **unused) {
  (void)unused;
  mdg_system system =
      MAKE(TEST_OCTAHEDRON, {TEST_BRANCHED, 13, 2}, {TEST_STAR, 4, 3}, {TEST_TRIANGLE, 6, 2}, {TEST_CHAIN, 9, 2});
  mdg_topology *topology = system.topology;
  topology->lincs_order = 1;
  topology->lincs_iterations = 0;
  const mdg_system expected = after_steps(&test_plain_ref, &system, 3);
  for (int64_t c = 0; c < topology->constraint_count; c++) {
    mdg_constraint *other = &topology->constraint[(c * c * 7 + 3) % topology->constraint_count],
                   held = topology->constraint[c];
    topology->constraint[c] = *other;
    *other = (mdg_constraint){{held.atom[1], held.atom[0]}, held.length};
  }
  const mdg_system got = after_steps(&test_target, &system, 3);
  const mdg_mat3 reciprocal = mdg_reciprocal(&system.box.edges);
  for (int64_t i = 0; i < system.atom_count; i++)
    assert_close(mdg_norm(mdg_shortest_move(&system.box, &reciprocal,
                                            mdg_sub(got.state->position[i], expected.state->position[i]))),
                 0, test_target.options.precision == MDG_MIXED ? 3e-7 : 1e-13);
  assert_gate_passes(&system);
}

static void test_a_triangle_first_and_then_last(void **unused) {
  (void)unused;
  mdg_system first = MAKE(TEST_BRICK, {TEST_TRIANGLE, 3, 1}, {TEST_CHAIN, 4, 12});
  mdg_system last = MAKE(TEST_BRICK, {TEST_CHAIN, 4, 12}, {TEST_TRIANGLE, 3, 1});
  /* Without the extra terms, a triangle is then off by far more than rounding. */
  first.time_step = last.time_step = 0.008;
  first.topology->lincs_order = last.topology->lincs_order = 2;
  assert_gate_passes(&first);
  assert_gate_passes(&last);
}

static void test_water_around_the_warp_and_the_block(void **unused) {
  (void)unused;
  const int counts[] = {1, 31, 33, 129};
  for (int n = 0; n < 4; n++) {
    const mdg_system system = MAKE((test_shape)(n + 1), {TEST_FREE_ATOMS, 1, 1}, {TEST_WATER, 3, counts[n]});
    assert_gate_passes(&system);
  }
}

static void test_two_waters_among_other_molecules(void **unused) {
  (void)unused;
  mdg_system system = MAKE(TEST_DODECAHEDRON, {TEST_WATER, 3, 20}, {TEST_BRANCHED, 7, 2}, {TEST_FREE_ATOMS, 1, 2},
                           {TEST_HEAVY_WATER, 3, 20});
  system.topology->lincs_order = 7;
  system.topology->lincs_iterations = 3;
  assert_gate_passes(&system);
}

static void test_a_bond_that_turns_too_far_names_step_and_atoms(void **unused) {
  (void)unused;
  const test_species kinds[] = {{TEST_STAR, 2, 5}, {TEST_CHAIN, 5, 2}, {TEST_CHAIN, 300, 1}, {TEST_WATER, 3, 3}};
  for (int n = 0; n < 4; n++) {
    const mdg_system system = MAKE(TEST_BRICK, kinds[n]);
    const int64_t last = system.atom_count - 1, partner = last - (kinds[n].skeleton == TEST_WATER ? 2 : 1);
    MDG_SCOPED_INSTANCE(instance);
    assert_ok(mdg_instance_start(&test_target, &system, &instance, &test_error));
    assert_ok(MDG_CALL(&instance, run, &test_error, 2));
    assert_ok(mdg_read_state(&instance, system.state, &test_error));
    /* Out of the molecule's plane, by 0.6 of the bond's length in a step. */
    mdg_shake shake;
    assert_ok(mdg_shake_prepare(&test_arena, &system, &shake, &test_error));
    const mdg_vec3 bond = mdg_shake_bond(&shake, system.state->position, shake.count - 1);
    const mdg_vec3 normal = mdg_cross(bond, mdg_shake_bond(&shake, system.state->position, shake.count - 2));
    memset(system.state->velocity, 0, (size_t)system.atom_count * sizeof(mdg_vec3));
    system.state->velocity[last] = mdg_scale(0.6 * mdg_norm(bond) / (system.time_step * mdg_norm(normal)), normal);
    assert_ok(MDG_CALL(&instance, set_state, &test_error, NULL, system.state));
    char atoms[64];
    (void)snprintf(atoms, sizeof atoms, "atoms %d and %d", (int)system.id[partner], (int)system.id[last]);
    assert_fails(MDG_CALL(&instance, run, &test_error, 4), MDG_ERROR_UNSTABLE, atoms);
    assert_that(strstr(test_error.message, "step 3:"));
  }
}

/* Free rotors are not chaotic, so all that parts their energy from the reference's is rounding. */
static void test_rounding_does_not_bias_the_energy(void **unused) {
  (void)unused;
  if (test_target.backend == test_plain_ref.backend) skip();
  enum { STEPS = 1000 };
  const test_species kinds[] = {{TEST_WATER, 3, 32}, {TEST_STAR, 2, 48}};
  for (int n = 0; n < 2; n++) {
    const mdg_system system = MAKE(TEST_BRICK, kinds[n]);
    const mdg_system got = after_steps(&test_target, &system, STEPS),
                     expected = after_steps(&test_plain_ref, &system, STEPS);
    const double drift = (mdg_kinetic_energy(&got) - mdg_kinetic_energy(&expected)) /
                         ((double)system.atom_count * STEPS * system.time_step);
    print_message("drift %.2g kJ/mol/ps per atom\n", drift);
    assert_close(drift, 0, 2e-5);
  }
}

int main(int argc, char **argv) {
  test_choose_target(argc, argv, 1);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(test_groups_across_warps_and_blocks),
      cmocka_unit_test(test_dimers_and_then_branched_molecules),
      cmocka_unit_test(test_the_order_of_constraints_does_not_matter),
      cmocka_unit_test(test_a_triangle_first_and_then_last),
      cmocka_unit_test(test_water_around_the_warp_and_the_block),
      cmocka_unit_test(test_two_waters_among_other_molecules),
      cmocka_unit_test(test_a_bond_that_turns_too_far_names_step_and_atoms),
      cmocka_unit_test(test_rounding_does_not_bias_the_energy),
  };
  return cmocka_run_group_tests(tests, NULL, test_clear_arena);
}
