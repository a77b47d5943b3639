/* The promises of the back-end table, for whichever back end is named: test_backend BACKEND PRECISION.
 * The gates check the physics; these check the paths that a well-behaved case never takes. */
#include "harness/backends/instance.h"
#include "harness/model/model.h"
#include "tests/support/backend.h"
#include "tests/support/check.h"
#include "tests/support/systems.h"

/* In eV, Å and ps, for forces of some 1 eV/Å. */
static double tolerance(void) { return test_target.options.precision == MDG_MIXED ? 2e-4 : 1e-11; }

static void *zeroed(int64_t count, size_t size) {
  void *block = mdg_arena_resize(&test_arena, NULL, count, size, &test_error);
  assert_that(block);
  return block;
}

static mdg_vec3 *forces_of(const mdg_instance *instance, double *energy) {
  const mdg_outputs outputs = {.force = zeroed(instance->system->atom_count, sizeof(mdg_vec3)), .energy = energy};
  assert_ok(MDG_CALL(instance, forces, &test_error, &outputs));
  return outputs.force;
}

static void assert_vectors_close(const mdg_vec3 *got, const mdg_vec3 *expected, int64_t count, double limit) {
  for (int64_t i = 0; i < count; i++)
    assert_close(mdg_norm(mdg_sub(got[i], expected[i])), 0, limit * (1 + mdg_norm(expected[i])));
}

/* With and without the energy, since those may be different kernels. */
static void assert_forces_match(const mdg_instance *instance, const mdg_system *system, double slack) {
  MDG_SCOPED_INSTANCE(fresh);
  double energy[MDG_TERM_CAPACITY], expected_energy[MDG_TERM_CAPACITY];
  assert_ok(mdg_instance_open(&test_plain_ref, system, &fresh, &test_error));
  const mdg_vec3 *expected = forces_of(&fresh, expected_energy);
  assert_vectors_close(forces_of(instance, NULL), expected, system->atom_count, slack * tolerance());
  assert_vectors_close(forces_of(instance, energy), expected, system->atom_count, slack * tolerance());
  for (int term = 0; term < MDG_TERM_CAPACITY; term++)
    assert_close(energy[term], expected_energy[term], slack * tolerance() * (1 + fabs(expected_energy[term])));
}

static mdg_system snapshot_of(const mdg_instance *instance) {
  mdg_system copy;
  assert_ok(mdg_system_copy(&test_arena, instance->system, &copy, &test_error));
  assert_ok(mdg_instance_snapshot(instance, &copy, &test_error));
  return copy;
}

static void assert_same_state(const mdg_system *got, const mdg_system *expected, double limit) {
  const mdg_mat3 reciprocal = mdg_reciprocal(&got->box.edges);
  for (int64_t i = 0; i < got->atom_count; i++) {
    mdg_vec3 apart = mdg_apply(&reciprocal, mdg_sub(got->state->position[i], expected->state->position[i]));
    for (int a = 0; a < 3; a++) apart.at[a] -= got->box.periodic[a] ? rint(apart.at[a]) : 0;
    assert_close(mdg_norm(mdg_combine_rows(&got->box.edges, apart)), 0, limit);
  }
  assert_vectors_close(got->state->velocity, expected->state->velocity, got->atom_count, 100 * limit);
}

/* `run` against the reference's stages called one by one. Returns the back end's counters. */
static mdg_counters assert_steps_match(const mdg_system *system, int steps) {
  MDG_SCOPED_INSTANCE(instance);
  MDG_SCOPED_INSTANCE(staged);
  assert_ok(mdg_instance_start(&test_target, system, &instance, &test_error));
  assert_ok(mdg_instance_start(&test_plain_ref, system, &staged, &test_error));
  assert_ok(MDG_CALL(&instance, run, &test_error, steps));
  for (int step = 0; step < steps; step++) {
    (void)forces_of(&staged, NULL);
    assert_ok(MDG_STAGE(&staged, leapfrog, &test_error));
  }
  const mdg_system got = snapshot_of(&instance), expected = snapshot_of(&staged);
  assert_same_state(&got, &expected, 10 * tolerance());
  mdg_counters counters;
  assert_ok(MDG_CALL(&instance, get_counters, &test_error, &counters));
  assert_int_equal(counters.steps, steps);
  return counters;
}

static void test_every_shape_of_box(void **unused) {
  (void)unused;
  for (int shape = 0; shape < 32; shape++) {
    const mdg_system system =
        test_make_crystal(&test_arena, (test_crystal){.cells = {1 + shape % 4, 2 + shape % 3, 2 + shape / 8},
                                                      .elements = 1 + shape / 4 % 2,
                                                      .idle_type = shape % 5 == 0,
                                                      .triclinic = shape / 8 % 2,
                                                      .open = {shape % 7 == 3, false, shape >= 24},
                                                      .seed = shape});
    assert_that(assert_steps_match(&system, 45).list_builds >= 2);
    MDG_SCOPED_INSTANCE(instance);
    assert_ok(mdg_instance_open(&test_target, &system, &instance, &test_error));
    assert_forces_match(&instance, &system, 1);
  }
}

static void scale_system(mdg_system *system, double factor) {
  for (int a = 0; a < 3; a++) system->box.edges.row[a] = mdg_scale(factor, system->box.edges.row[a]);
  for (int64_t i = 0; i < system->atom_count; i++)
    system->state->position[i] = mdg_scale(factor, system->state->position[i]);
}

/* At 0.72 of its size the crystal has some 34 bonds and 65 list entries an atom. */
static void test_one_handle_follows_a_box_that_shrinks_and_grows(void **unused) {
  (void)unused;
  for (int elements = 1; elements <= 2; elements++) {
    const mdg_system system = test_make_crystal(&test_arena, (test_crystal){.cells = {3, 3, 2}, .elements = elements});
    MDG_SCOPED_INSTANCE(instance);
    assert_ok(mdg_instance_open(&test_target, &system, &instance, &test_error));
    const double factors[] = {1, 0.9, 0.72, 1.3};
    for (int n = 0; n < 4; n++) {
      mdg_system scaled;
      assert_ok(mdg_system_copy(&test_arena, &system, &scaled, &test_error));
      scale_system(&scaled, factors[n]);
      assert_ok(MDG_CALL(&instance, set_state, &test_error, &scaled.box, scaled.state));
      assert_forces_match(&instance, &scaled, 10);
    }
  }
}

static void test_a_list_that_fills_up_during_a_run(void **unused) {
  (void)unused;
  mdg_system system = test_make_crystal(&test_arena, (test_crystal){.cells = {3, 3, 3}});
  scale_system(&system, 2.2);
  const mdg_vec3 middle =
      mdg_add(mdg_scale(2.2, system.box.origin), mdg_combine_rows(&system.box.edges, mdg_vec(0.46, 0.46, 0.46)));
  for (int64_t i = 0; i < system.atom_count; i++)
    system.state->velocity[i] = mdg_scale(-8, mdg_sub(system.state->position[i], middle));
  assert_that(assert_steps_match(&system, 70).list_entries > 12 * system.atom_count);
}

static void test_a_cluster_that_flies_far_from_its_box(void **unused) {
  (void)unused;
  const mdg_system system =
      test_make_crystal(&test_arena, (test_crystal){.cells = {1, 1, 2}, .open = {true, true, true}});
  for (int64_t i = 0; i < system.atom_count; i++) system.state->velocity[i].x -= 900;
  (void)assert_steps_match(&system, 63);
}

static void test_frozen_atoms_keep_place_and_velocity(void **unused) {
  (void)unused;
  const mdg_system system =
      test_make_crystal(&test_arena, (test_crystal){.cells = {2, 2, 2}, .open = {true, true, true}});
  system.mobile[5] = false;
  MDG_SCOPED_INSTANCE(instance);
  assert_ok(mdg_instance_start(&test_target, &system, &instance, &test_error));
  assert_ok(MDG_CALL(&instance, run, &test_error, 30));
  mdg_sample sample;
  assert_ok(MDG_CALL(&instance, observe, &test_error, &sample));
  const mdg_system after = snapshot_of(&instance);
  assert_vectors_close(&after.state->position[5], &system.state->position[5], 1, tolerance() / 100);
  assert_vectors_close(&after.state->velocity[5], &system.state->velocity[5], 1, tolerance() / 100);
  assert_that(mdg_norm(mdg_sub(after.state->position[6], system.state->position[6])) > 0.01);
  assert_close(sample.kinetic, mdg_kinetic_energy(&after), tolerance());
}

static void test_owned_ranges_add_up(void **unused) {
  (void)unused;
  const mdg_system system = test_make_crystal(&test_arena, (test_crystal){.cells = {2, 3, 2}, .elements = 2});
  MDG_SCOPED_INSTANCE(instance);
  MDG_SCOPED_INSTANCE(other);
  assert_ok(mdg_instance_open(&test_target, &system, &instance, &test_error));
  assert_ok(mdg_instance_open(&test_plain_ref, &system, &other, &test_error));
  const mdg_vec3 *whole = forces_of(&other, NULL);
  assert_ok(MDG_CALL(&instance, set_owned, &test_error, 0, 37));
  assert_ok(MDG_CALL(&other, set_owned, &test_error, 37, system.atom_count - 37));
  mdg_vec3 *sum = forces_of(&instance, NULL);
  const mdg_vec3 *rest = forces_of(&other, NULL);
  for (int64_t i = 0; i < system.atom_count; i++) sum[i] = mdg_add(sum[i], rest[i]);
  assert_vectors_close(sum, whole, system.atom_count, tolerance());
  assert_fails(MDG_CALL(&instance, set_owned, &test_error, 90, 7), MDG_ERROR_INPUT, "outside the system");
}

static void test_an_outside_list_is_the_one_used(void **unused) {
  (void)unused;
  if (!test_target.backend->set_list) skip();
  const mdg_system system =
      test_make_crystal(&test_arena, (test_crystal){.cells = {3, 3, 3}, .atoms = 2, .open = {true, true, true}});
  MDG_SCOPED_INSTANCE(instance);
  assert_ok(mdg_instance_open(&test_target, &system, &instance, &test_error));
  const mdg_neighbor both[] = {{.atom = 1}, {.atom = 0}};
  const mdg_list empty = {(const int64_t[]){0, 0, 0}, both}, full = {(const int64_t[]){0, 1, 2}, both};
  assert_ok(MDG_CALL(&instance, set_list, &test_error, &empty));
  assert_close(mdg_norm(forces_of(&instance, NULL)[0]), 0, 0);
  assert_ok(MDG_CALL(&instance, set_list, &test_error, &full));
  assert_forces_match(&instance, &system, 1);
  assert_ok(MDG_CALL(&instance, set_list, &test_error, NULL));
  assert_forces_match(&instance, &system, 1);
}

static void test_a_blow_up_names_step_and_atom(void **unused) {
  (void)unused;
  const mdg_system system = test_make_crystal(&test_arena, (test_crystal){.cells = {2, 2, 2}});
  system.state->velocity[7].y = 1e5;
  MDG_SCOPED_INSTANCE(instance);
  assert_ok(mdg_instance_start(&test_target, &system, &instance, &test_error));
  assert_fails(MDG_CALL(&instance, run, &test_error, 50), MDG_ERROR_UNSTABLE, "step 1: atom 23 ");
}

static void test_timing_leaves_the_state_alone(void **unused) {
  (void)unused;
  const mdg_system system = test_make_crystal(&test_arena, (test_crystal){.cells = {3, 3, 3}});
  MDG_SCOPED_INSTANCE(instance);
  assert_ok(mdg_instance_start(&test_target, &system, &instance, &test_error));
  assert_ok(MDG_CALL(&instance, run, &test_error, 7));
  const mdg_system before = snapshot_of(&instance);
  mdg_kernel kernels[MDG_MAX_KERNELS];
  int32_t count;
  assert_ok(MDG_CALL(&instance, list_kernels, &test_error, kernels, &count));
  for (int32_t k = 0; k <= count; k++) {
    double seconds = NAN;
    assert_ok(MDG_CALL(&instance, time_kernels, &test_error, (UINT64_C(1) << k) - (k == count), 3, &seconds));
    assert_that(seconds > 0);
  }
  const mdg_system after = snapshot_of(&instance);
  assert_same_state(&after, &before, tolerance() / 100);
  mdg_counters counters;
  assert_ok(MDG_CALL(&instance, get_counters, &test_error, &counters));
  assert_int_equal(counters.steps, 7);
}

int main(int argc, char **argv) {
  test_choose_target(argc, argv, 3);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(test_every_shape_of_box),
      cmocka_unit_test(test_one_handle_follows_a_box_that_shrinks_and_grows),
      cmocka_unit_test(test_a_list_that_fills_up_during_a_run),
      cmocka_unit_test(test_a_cluster_that_flies_far_from_its_box),
      cmocka_unit_test(test_frozen_atoms_keep_place_and_velocity),
      cmocka_unit_test(test_owned_ranges_add_up),
      cmocka_unit_test(test_an_outside_list_is_the_one_used),
      cmocka_unit_test(test_a_blow_up_names_step_and_atom),
      cmocka_unit_test(test_timing_leaves_the_state_alone),
  };
  return cmocka_run_group_tests(tests, NULL, test_clear_arena);
}
