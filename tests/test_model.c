/* Selections and copies keep what joins atoms, and kinetic energy counts rotation. */
#include "harness/model/connections.h"
#include "harness/model/model.h"
#include "tests/support/check.h"
#include "tests/support/molecules.h"

enum { CHAIN = 5, ATOMS = 8 * CHAIN };

/* Each chain has a dihedral and, sharing no atom with each other, a constraint and a rigid triangle. Each atom is
 * moved to an image of its own. */
static mdg_system make_chains(mdg_arena *arena, test_shape shape) {
  mdg_system system = test_make_molecules(
      arena, (test_molecules){.atoms = ATOMS, .chain = CHAIN, .shape = shape, .coulomb = TEST_EWALD, .groups = 2});
  static mdg_bonded bonded[ATOMS / CHAIN];
  static mdg_constraint constraint[ATOMS / CHAIN];
  static mdg_settle settle[ATOMS / CHAIN];
  static int64_t special_first[ATOMS + 1];
  static mdg_special special[ATOMS];
  for (int32_t n = 0, i = 0; i < ATOMS; n++, i += CHAIN) {
    bonded[n] = (mdg_bonded){MDG_PROPER_DIHEDRAL, {i, i + 1, i + 2, i + 3, -1}, {n}};
    constraint[n] = (mdg_constraint){{i + 4, i + 3}, 0.11};
    settle[n] = (mdg_settle){{i + 1, i, i + 2}, 0.11, 0.18};
    special[2 * (int64_t)n] = (mdg_special){i + 2, 2};
    special[2 * (int64_t)n + 1] = (mdg_special){i, 2};
  }
  for (int32_t i = 0; i < ATOMS; i++) {
    special_first[i + 1] = special_first[i] + (i % CHAIN == 0 || i % CHAIN == 2);
    const mdg_vec3 shift = mdg_combine_rows(&system.box.edges, mdg_vec(i % 3 - 1, i % 7 - 3, i % 4));
    system.state->position[i] = mdg_add(system.state->position[i], shift);
  }
  mdg_topology *topology = system.topology;
  topology->bonded = bonded;
  topology->constraint = constraint;
  topology->settle = settle;
  topology->bonded_count = topology->constraint_count = topology->settle_count = ATOMS / CHAIN;
  system.special_first = special_first;
  system.special = special;
  system.coupling->momentum_interval = 10;
  return system;
}

/* By trying every image. */
static double distance(const mdg_system *system, int64_t a, int64_t b) {
  const mdg_vec3 separation = mdg_sub(system->state->position[a], system->state->position[b]);
  double least = INFINITY;
  for (int x = -7; x <= 7; x++)
    for (int y = -7; y <= 7; y++)
      for (int z = -4; z <= 4; z++)
        least = fmin(least, mdg_norm(mdg_add(separation, mdg_combine_rows(&system->box.edges, mdg_vec(x, y, z)))));
  return least;
}

/* An atom's id tells which of the source's it stands for. */
static void assert_joined_alike(const mdg_system *source, const mdg_system *made, int64_t a, int64_t b) {
  const int64_t old_a = (made->id[a] - 1) % ATOMS, old_b = (made->id[b] - 1) % ATOMS;
  assert_that(old_a / CHAIN == old_b / CHAIN && old_a != old_b);
  assert_close(distance(made, a, b), distance(source, old_a, old_b), 1e-12);
}

static void assert_all_joined_alike(const mdg_system *source, const mdg_system *made) {
  const mdg_topology *topology = made->topology;
  for (int64_t i = 0; i < made->atom_count; i++) {
    for (int64_t n = topology->exclusion_first[i]; n < topology->exclusion_first[i + 1]; n++) {
      assert_joined_alike(source, made, i, topology->exclusion[n]);
      assert_that(n == topology->exclusion_first[i] || topology->exclusion[n - 1] < topology->exclusion[n]);
    }
    for (int64_t n = made->special_first[i]; n < made->special_first[i + 1]; n++) {
      assert_joined_alike(source, made, i, made->special[n].atom);
      assert_int_equal(made->special[n].bonds, 2);
    }
  }
  for (int64_t n = 0; n < topology->bonded_count; n++) {
    assert_joined_alike(source, made, topology->bonded[n].atom[0], topology->bonded[n].atom[3]);
    assert_int_equal(topology->bonded[n].atom[4], -1);
  }
  for (int64_t n = 0; n < topology->constraint_count; n++)
    assert_joined_alike(source, made, topology->constraint[n].atom[0], topology->constraint[n].atom[1]);
  for (int64_t n = 0; n < topology->settle_count; n++)
    assert_joined_alike(source, made, topology->settle[n].atom[0], topology->settle[n].atom[2]);
}

static void copies_join_nearest_images(void **state) {
  (void)state;
  MDG_SCOPED_ARENA(arena);
  for (test_shape shape = 0; shape < TEST_SHAPES; shape++) {
    const mdg_system source = make_chains(&arena, shape);
    mdg_system made;
    assert_ok(mdg_system_replicate(&arena, &source, (const int64_t[]){3, 1, 2}, &made, &test_error));
    assert_int_equal(made.topology->exclusion_first[made.atom_count], 6 * source.topology->exclusion_first[ATOMS]);
    assert_that(made.topology->bonded_count == 48 && made.special_first[made.atom_count] == 96);
    assert_that(made.nonbonded->mesh[0] == 3 * source.nonbonded->mesh[0] &&
                made.nonbonded->mesh[1] == source.nonbonded->mesh[1]);
    assert_close(mdg_freedoms(&made), 48 * (15 - 4) - 3, 1e-11);
    assert_all_joined_alike(&source, &made);
  }
}

static void selections_drop_broken_terms(void **state) {
  (void)state;
  MDG_SCOPED_ARENA(arena);
  const mdg_system source = make_chains(&arena, TEST_TRICLINIC);
  int64_t order[ATOMS];
  for (int64_t i = 0; i < ATOMS; i++) order[i] = (7 * i + 3) % ATOMS;
  mdg_system made;
  assert_ok(mdg_system_select(&arena, &source, order, ATOMS, &made, &test_error));
  assert_that(made.topology->bonded_count == 8 &&
              made.topology->exclusion_first[ATOMS] == source.topology->exclusion_first[ATOMS]);
  assert_all_joined_alike(&source, &made);

  assert_ok(mdg_system_select(&arena, &source, NULL, CHAIN + 3, &made, &test_error));
  assert_that(made.topology->bonded_count == 1 && made.topology->constraint_count == 1 &&
              made.topology->settle_count == 2);
  assert_close(mdg_freedoms(&made), 24 - 7 - 3, 1e-13);
  assert_all_joined_alike(&source, &made);
}

static void nearest_cell_of_far_pairs(void **state) {
  (void)state;
  MDG_SCOPED_ARENA(arena);
  for (test_shape shape = 0; shape < TEST_SHAPES; shape++) {
    const mdg_system system = make_chains(&arena, shape);
    for (int64_t i = 1; i < ATOMS; i++) {
      const mdg_vec3 separation = mdg_sub(system.state->position[i], system.state->position[0]);
      assert_close(mdg_norm(mdg_nearest_image(&system.box, separation)), distance(&system, i, 0), 1e-12);
    }
  }
}

/* A third of a turn about (1, 1, 1) lays the body's x, y and z along the laboratory's y, z and x. */
static void rotation_is_kinetic(void **state) {
  (void)state;
  const mdg_state motion = {.velocity = &(mdg_vec3){{1, 0, 0}},
                            .orientation = &(mdg_quaternion){0.5, 0.5, 0.5, 0.5},
                            .angular_momentum = &(mdg_vec3){{1, 2, 3}}};
  const mdg_system body = {.units = {.boltzmann = 2, .mass_velocity2_to_energy = 3},
                           .atom_count = 1,
                           .mass = &(double){7},
                           .inertia = &(mdg_vec3){{2, 4, 8}},
                           .state = &motion};
  assert_close(mdg_kinetic_energy(&body), 1.5 * (7 + 4 / 2.0 + 9 / 4.0 + 1 / 8.0), 1e-14);
  assert_close(mdg_temperature(&body, 6), 2, 1e-15);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(copies_join_nearest_images), cmocka_unit_test(selections_drop_broken_terms),
      cmocka_unit_test(nearest_cell_of_far_pairs), cmocka_unit_test(rotation_is_kinetic)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
