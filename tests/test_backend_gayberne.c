/* Gay-Berne forces and rotation, for whichever back end is named: test_backend_gayberne BACKEND PRECISION. */
#include <string.h>

#include "core/words.h"
#include "harness/backends/instance.h"
#include "harness/gates/evaluate.h"
#include "harness/model/model.h"
#include "harness/oracle/direct.h"
#include "harness/oracle/search.h"
#include "tests/support/backend.h"
#include "tests/support/check.h"
#include "tests/support/ellipsoids.h"

static double tolerance(void) { return test_target.options.precision == MDG_MIXED ? 1e-4 : 1e-11; }

static void assert_vector(mdg_vec3 got, mdg_vec3 expected, double relative) {
  assert_close(mdg_norm(mdg_sub(got, expected)), 0, relative * (1 + mdg_norm(expected)));
}

static mdg_outputs outputs_of(const mdg_instance *instance) {
  mdg_outputs outputs;
  assert_ok(mdg_outputs_new(&test_arena, instance->system->atom_count, MDG_WANT_ALL, &outputs, &test_error));
  assert_ok(mdg_evaluate(instance, &outputs, &test_error));
  return outputs;
}

static mdg_outputs evaluate(const mdg_target *on, const mdg_system *system) {
  MDG_SCOPED_INSTANCE(instance);
  assert_ok(mdg_instance_open(on, system, &instance, &test_error));
  return outputs_of(&instance);
}

static mdg_system after_steps(const mdg_target *on, const mdg_system *system, int64_t steps) {
  MDG_SCOPED_INSTANCE(instance);
  mdg_system moved;
  assert_ok(mdg_system_copy(&test_arena, system, &moved, &test_error));
  assert_ok(mdg_instance_start(on, system, &instance, &test_error));
  assert_ok(MDG_CALL(&instance, run, &test_error, steps));
  assert_ok(mdg_instance_snapshot(&instance, &moved, &test_error));
  return moved;
}

/* Two particles of the given types, out of four, alone in space and close enough for every factor to matter. */
static mdg_system make_pair(int32_t first, int32_t second) {
  const mdg_system system =
      test_make_ellipsoids(&test_arena, (test_ellipsoids){{2, 1, 1}, .types = 4, .open = {true, true, true}});
  system.type[0] = first;
  system.type[1] = second;
  system.state->position[1] = mdg_add(system.state->position[0], mdg_vec(1.1, -0.9, 0.7));
  return system;
}

static mdg_quaternion turned(mdg_quaternion q, mdg_vec3 axis, double angle) {
  const mdg_vec3 u = mdg_scale(sin(angle / 2), axis), v = mdg_vec(q.x, q.y, q.z);
  const mdg_vec3 part = mdg_add(mdg_add_scaled(mdg_cross(u, v), q.w, u), mdg_scale(cos(angle / 2), v));
  return (mdg_quaternion){cos(angle / 2) * q.w - mdg_dot(u, v), part.x, part.y, part.z};
}

static double distance_between(mdg_quaternion p, mdg_quaternion q) {
  return hypot(p.w - q.w, mdg_norm(mdg_vec(p.x - q.x, p.y - q.y, p.z - q.z)));
}

static void test_every_output_is_within_the_limits_of_the_direct_sum(void **unused) {
  (void)unused;
  static const test_ellipsoids shapes[] = {
      {{1, 1, 1}, .triclinic = true},
      {{3, 2, 1}, .types = 4, .bonds = true, .triclinic = true},
      {{5, 5, 5}, .whole_exponents = true},
      {{6, 5, 5}, .atoms = 129, .types = 4, .bonds = true, .open = {false, false, true}},
      {{4, 3, 3}, .atoms = 33, .types = 2, .whole_exponents = true, .open = {true, true, true}},
      {{5, 5, 4}, .types = 70, .triclinic = true},
      {{7, 5, 1}, .types = 3, .planar = true},
  };
  for (size_t s = 0; s < MDG_LENGTH_OF(shapes); s++) {
    const mdg_system system = test_make_ellipsoids(&test_arena, shapes[s]);
    const mdg_outputs got = evaluate(&test_target, &system);
    mdg_direct direct;
    assert_ok(mdg_direct_sum(&test_arena, &system, mdg_resolution_of(&system, test_target.options.precision), &direct,
                             &test_error));
    for (int64_t i = 0; i < system.atom_count; i++) {
      const mdg_atom_limits *limit = &direct.limits.atom[i];
      assert_close(mdg_norm(mdg_sub(got.force[i], direct.exact.force[i])), 0, limit->force);
      assert_close(mdg_norm(mdg_sub(got.torque[i], direct.exact.torque[i])), 0, limit->torque);
      assert_close(got.atom_energy[i], direct.exact.atom_energy[i], limit->energy);
      assert_close(mdg_matrix_distance(&got.atom_virial[i], &direct.exact.atom_virial[i]), 0, limit->virial);
    }
    for (int term = 0; term < MDG_TERM_COUNT; term++)
      assert_close(got.energy[term], direct.exact.energy[term], direct.limits.energy[term]);
    assert_close(mdg_matrix_distance(got.virial, direct.exact.virial), 0, direct.limits.virial);
  }
}

static mdg_vec3 numerical_torque(const mdg_system *system, int64_t i) {
  const double step = 1e-5;
  const mdg_quaternion start = system->state->orientation[i];
  mdg_vec3 torque = {0};
  for (int a = 0; a < 3; a++)
    for (int sign = -1; sign <= 1; sign += 2) {
      system->state->orientation[i] = turned(start, mdg_vec(a == 0, a == 1, a == 2), sign * step);
      torque.at[a] -= sign * mdg_potential_energy(evaluate(&test_plain_ref, system).energy) / (2 * step);
    }
  system->state->orientation[i] = start;
  return torque;
}

/* Type 1 is the sphere, and mu is not 1. */
static void test_the_torque_of_each_form_is_the_derivative_by_rotation(void **unused) {
  (void)unused;
  static const int32_t types[][2] = {{0, 0}, {2, 3}, {0, 1}, {1, 0}, {1, 1}};
  for (size_t n = 0; n < MDG_LENGTH_OF(types); n++) {
    const mdg_system system = make_pair(types[n][0], types[n][1]);
    const mdg_outputs got = evaluate(&test_target, &system);
    for (int i = 0; i < 2; i++) {
      assert_that((mdg_norm(got.torque[i]) > 1e-2) == (types[n][i] != 1));
      assert_vector(got.torque[i], numerical_torque(&system, i), 1e-7 + tolerance());
    }
  }
}

static void test_spheres_in_the_ellipsoid_form_are_lennard_jones(void **unused) {
  (void)unused;
  const mdg_system system = make_pair(0, 0);
  const mdg_gayberne_pair *pair = system.gayberne->pair;
  const double radius = system.gayberne->gamma * pair->sigma / 2;
  system.gayberne->type[0] = (mdg_gayberne_type){mdg_vec(radius, radius, radius), mdg_vec(1, 1, 1), .spherical = false};
  const mdg_outputs got = evaluate(&test_target, &system);
  const mdg_vec3 d = mdg_sub(system.state->position[1], system.state->position[0]);
  const double rho6 = pow(pair->sigma / mdg_norm(d), 6);
  assert_close(got.energy[MDG_TERM_GAY_BERNE], 4 * pair->epsilon * rho6 * (rho6 - 1), tolerance());
  assert_vector(got.force[1], mdg_scale(24 * pair->epsilon * rho6 * (2 * rho6 - 1) / mdg_dot(d, d), d), tolerance());
  assert_vector(got.torque[0], mdg_vec(0, 0, 0), tolerance());
}

static void test_a_bond_scales_its_pair(void **unused) {
  (void)unused;
  mdg_system system = make_pair(0, 2);
  const mdg_outputs whole = evaluate(&test_target, &system);
  system.special_first = (int64_t[]){0, 1, 2};
  for (int32_t bonds = 1; bonds <= 3; bonds++) {
    mdg_special special[] = {{1, bonds}, {0, bonds}};
    system.special = special;
    const double factor = system.gayberne->special_factor[bonds];
    /* A factor of zero must hide even a pair that has no finite energy. */
    const mdg_vec3 place = system.state->position[1];
    if (factor == 0) system.state->position[1] = system.state->position[0];
    const mdg_outputs got = evaluate(&test_target, &system);
    system.state->position[1] = place;
    assert_close(got.energy[MDG_TERM_GAY_BERNE], factor * whole.energy[MDG_TERM_GAY_BERNE], tolerance());
    for (int i = 0; i < 2; i++) {
      assert_vector(got.force[i], mdg_scale(factor, whole.force[i]), tolerance());
      assert_vector(got.torque[i], mdg_scale(factor, whole.torque[i]), tolerance());
    }
  }
}

static void test_a_pair_counts_by_half_for_each_owned_particle(void **unused) {
  (void)unused;
  const mdg_system system = test_make_ellipsoids(&test_arena, (test_ellipsoids){{7, 5, 2}, .types = 4, .bonds = true});
  MDG_SCOPED_INSTANCE(instance);
  assert_ok(mdg_instance_open(&test_target, &system, &instance, &test_error));
  const mdg_outputs whole = outputs_of(&instance);
  const int64_t first_count = 23;
  assert_ok(MDG_CALL(&instance, set_owned, &test_error, 0, first_count));
  const mdg_outputs first = outputs_of(&instance);
  assert_ok(MDG_CALL(&instance, set_owned, &test_error, first_count, system.atom_count - first_count));
  const mdg_outputs rest = outputs_of(&instance);
  double owned_energy = 0;
  for (int64_t i = 0; i < system.atom_count; i++) {
    assert_vector(mdg_add(first.force[i], rest.force[i]), whole.force[i], tolerance());
    assert_vector(mdg_add(first.torque[i], rest.torque[i]), whole.torque[i], tolerance());
    owned_energy += i < first_count ? whole.atom_energy[i] : 0;
  }
  assert_close(mdg_potential_energy(first.energy), owned_energy, tolerance() * fabs(owned_energy));
}

static void test_a_singular_matrix_names_its_particles(void **unused) {
  (void)unused;
  const mdg_system system = make_pair(0, 0);
  system.gayberne->type[0].semi_axes.z = 0;
  system.state->orientation[0] = system.state->orientation[1] = (mdg_quaternion){.w = 1};
  MDG_SCOPED_INSTANCE(instance);
  assert_ok(mdg_instance_open(&test_target, &system, &instance, &test_error));
  mdg_vec3 force[2];
  assert_fails(MDG_CALL(&instance, forces, &test_error, &(mdg_outputs){.force = force}), MDG_ERROR_UNSTABLE, "2 and 5");
}

static void assert_steps_match(const mdg_system *system, const mdg_state *got, int64_t steps) {
  const mdg_state *expected = after_steps(&test_plain_ref, system, steps).state;
  const mdg_mat3 reciprocal = mdg_reciprocal(&system->box.edges);
  for (int64_t i = 0; i < system->atom_count; i++) {
    const mdg_vec3 miss =
        mdg_shortest_move(&system->box, &reciprocal, mdg_sub(got->position[i], expected->position[i]));
    assert_close(mdg_norm(miss), 0, tolerance());
    assert_close(distance_between(got->orientation[i], expected->orientation[i]), 0, tolerance());
    assert_close(distance_between(got->orientation[i], (mdg_quaternion){0}), 1, tolerance() / 100);
    assert_vector(got->velocity[i], expected->velocity[i], 10 * tolerance());
    assert_vector(got->angular_momentum[i], expected->angular_momentum[i], 10 * tolerance());
  }
}

static void test_only_free_particles_turn(void **unused) {
  (void)unused;
  const mdg_system system = test_make_ellipsoids(&test_arena, (test_ellipsoids){{5, 4, 2}, .types = 4, .frozen = true});
  const mdg_state *start = system.state, *end = after_steps(&test_target, &system, 25).state;
  assert_steps_match(&system, end, 25);
  for (int64_t i = 0; i < system.atom_count; i++) {
    const bool turns = system.mobile[i] && system.inertia[i].x > 0;
    assert_that((distance_between(end->orientation[i], start->orientation[i]) > 1e-5) == turns);
    if (!turns) assert_vector(end->angular_momentum[i], start->angular_momentum[i], tolerance());
  }
}

static void test_tilted_ellipses_stay_in_their_plane(void **unused) {
  (void)unused;
  const mdg_system system = test_make_ellipsoids(&test_arena, (test_ellipsoids){{5, 4, 1}, .planar = true});
  for (int64_t i = 0; i < system.atom_count; i += 2)
    system.state->orientation[i] = turned(system.state->orientation[i], mdg_vec(0.6, 0.8, 0), 0.5);
  const mdg_outputs start = evaluate(&test_target, &system);
  assert_that(fabs(start.force[0].z) > 1e-3 && fabs(start.torque[0].x) > 1e-3);
  const mdg_state *end = after_steps(&test_target, &system, 25).state;
  assert_steps_match(&system, end, 25);
  for (int64_t i = 0; i < system.atom_count; i++)
    assert_that(end->velocity[i].z == 0 && end->angular_momentum[i].x == 0 && end->angular_momentum[i].y == 0);
}

/* A free symmetric top spins about its own axis at L_z (1 / I_z - 1 / I_x) while that precesses about L at L / I_x. */
static void test_a_free_top_follows_its_exact_motion_to_second_order(void **unused) {
  (void)unused;
  mdg_system system = test_make_ellipsoids(&test_arena, (test_ellipsoids){{1, 1, 1}, .open = {true, true, true}});
  const mdg_vec3 inertia = mdg_vec(0.7, 0.7, 0.2), momentum = mdg_vec(0.9, -0.4, 0.6);
  system.inertia[0] = inertia;
  system.state->angular_momentum[0] = momentum;
  system.state->orientation[0] = (mdg_quaternion){.w = 1};
  const mdg_quaternion spun =
      turned((mdg_quaternion){.w = 1}, mdg_vec(0, 0, 1), momentum.z * (1 / inertia.z - 1 / inertia.x));
  const mdg_quaternion exact =
      turned(spun, mdg_scale(1 / mdg_norm(momentum), momentum), mdg_norm(momentum) / inertia.x);
  double miss[2];
  for (int n = 0; n < 2; n++) {
    system.time_step = 1.0 / (20 << n);
    miss[n] = distance_between(after_steps(&test_target, &system, 20 << n).state->orientation[0], exact);
  }
  assert_close(miss[0], 0, 1e-2);
  assert_close(miss[0] / miss[1], 4, 0.4);
}

static void test_the_kinetic_energy_includes_rotation(void **unused) {
  (void)unused;
  const mdg_system system = test_make_ellipsoids(&test_arena, (test_ellipsoids){{4, 3, 2}, .types = 4, .frozen = true});
  MDG_SCOPED_INSTANCE(instance);
  mdg_sample sample;
  assert_ok(mdg_instance_start(&test_target, &system, &instance, &test_error));
  assert_ok(MDG_CALL(&instance, observe, &test_error, &sample));
  const double whole = mdg_kinetic_energy(&system);
  memset(system.state->velocity, 0, (size_t)system.atom_count * sizeof(mdg_vec3));
  assert_close(sample.kinetic, whole, tolerance() * whole);
  assert_close(sample.rotational, mdg_kinetic_energy(&system), tolerance() * whole);
}

int main(int argc, char **argv) {
  test_choose_target(argc, argv, 3);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(test_every_output_is_within_the_limits_of_the_direct_sum),
      cmocka_unit_test(test_the_torque_of_each_form_is_the_derivative_by_rotation),
      cmocka_unit_test(test_spheres_in_the_ellipsoid_form_are_lennard_jones),
      cmocka_unit_test(test_a_bond_scales_its_pair),
      cmocka_unit_test(test_a_pair_counts_by_half_for_each_owned_particle),
      cmocka_unit_test(test_a_singular_matrix_names_its_particles),
      cmocka_unit_test(test_only_free_particles_turn),
      cmocka_unit_test(test_tilted_ellipses_stay_in_their_plane),
      cmocka_unit_test(test_a_free_top_follows_its_exact_motion_to_second_order),
      cmocka_unit_test(test_the_kinetic_energy_includes_rotation),
  };
  return cmocka_run_group_tests(tests, NULL, test_clear_arena);
}
