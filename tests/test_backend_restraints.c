/* The position restraints of whichever back end is named: test_backend_restraints BACKEND PRECISION. */
#include <string.h>

#include "harness/gates/evaluate.h"
#include "harness/model/model.h"
#include "harness/model/potentials/restraints.h"
#include "tests/support/backend.h"
#include "tests/support/check.h"
#include "tests/support/evaluation.h"
#include "tests/support/molecules.h"

static const mdg_position_restraint shapes[] = {{MDG_HARMONIC_WELL, .weight = {{830, 1170, 460}}},
                                                {MDG_HARMONIC_WELL, .weight = {{0, 0, 910}}},
                                                {MDG_KEEP_WITHIN, .weight = {{1, 1, 1}}, .k = 1900, .radius = 0.06},
                                                {MDG_KEEP_WITHIN, .weight = {{1, 0, 1}}, .k = 1300, .radius = 0.04},
                                                {MDG_KEEP_WITHIN, .weight = {{0, 1, 0}}, .k = 1700, .radius = 0.05},
                                                {MDG_KEEP_BEYOND, .weight = {{1, 1, 0}}, .k = 2700, .radius = 0.13},
                                                {MDG_KEEP_BEYOND, .weight = {{1, 0, 0}}, .k = 3100, .radius = 0.07}};
enum { SHAPES = sizeof shapes / sizeof *shapes };

/* Atoms that feel only their restraints. Each is tied to a point up to `reach` box edges away, which follows the box
 * wholly, in part or not at all. */
static mdg_system tied_atoms(int32_t count, test_shape shape, double reach) {
  const mdg_system system = test_make_molecules(&test_arena, (test_molecules){count, 1, shape, .uncharged = true});
  memset(system.nonbonded->lj, 0, sizeof(mdg_lj[TEST_TYPES][TEST_TYPES]));
  const mdg_mat3 reciprocal = mdg_reciprocal(&system.box.edges);
  system.topology->restraint_count = count;
  system.topology->restraint = test_allocate(&test_arena, count, sizeof(mdg_position_restraint));
  for (int32_t i = 0; i < count; i++) {
    mdg_position_restraint *restraint = &system.topology->restraint[i];
    const mdg_vec3 away = mdg_scale(reach, mdg_vec(sin(1.3 * i + 1), sin(2.9 * i + 2), sin(4.7 * i + 3)));
    const mdg_vec3 at = mdg_apply(&reciprocal, mdg_sub(system.state->position[i], system.box.origin));
    const mdg_vec3 point = mdg_add(mdg_add(at, away), mdg_vec(i % 2, 0, i % 4 - 1));
    *restraint = shapes[i % SHAPES];
    restraint->atom[0] = i;
    restraint->fraction = mdg_scale(i % 3 / 2.0, point);
    restraint->offset = mdg_combine_rows(&system.box.edges, mdg_sub(point, restraint->fraction));
  }
  return system;
}

static mdg_direct direct_sum(const mdg_system *system) {
  mdg_direct direct;
  assert_ok(mdg_direct_sum(&test_arena, system, mdg_resolution_of(system, test_target.options.precision), &direct,
                           &test_error));
  return direct;
}

static double energy_of(const mdg_system *system) { return mdg_potential_energy(direct_sum(system).exact.energy); }

static mdg_outputs assert_matches_direct_sum(const mdg_system *system) {
  const mdg_direct direct = direct_sum(system);
  const double widen = test_target.options.precision == MDG_DOUBLE ? 2 : 1;
  mdg_outputs got;
  for (int all = 0; all < 2; all++) {
    mdg_worst worst = {0};
    assert_ok(
        mdg_evaluate_once(&test_arena, &test_target, system, all ? MDG_WANT_ALL : MDG_WANT_FORCE, &got, &test_error));
    assert_ok(mdg_compare_outputs(&(mdg_comparison){system, &got, &direct.exact, &direct.limits, widen, "here"}, &worst,
                                  &test_error));
    if (!(mdg_worst_value(&worst) <= 1)) test_fail_at(__FILE__, __LINE__, "%s", worst.text);
  }
  return got;
}

static void test_closed_forms(void **unused) {
  (void)unused;
  const mdg_vec3 d = mdg_vec(-0.03, 0.04, 0.12);
  const double expected[SHAPES] = {830 * d.x * d.x + 1170 * d.y * d.y + 460 * d.z * d.z,
                                   910 * d.z * d.z,
                                   1900 * pow(0.13 - 0.06, 2),
                                   1300 * pow(hypot(d.x, d.z) - 0.04, 2),
                                   0,
                                   2700 * pow(0.05 - 0.13, 2),
                                   3100 * pow(0.03 - 0.07, 2)};
  const mdg_system system = tied_atoms(SHAPES, TEST_TRICLINIC, 0);
  for (int i = 0; i < SHAPES; i++) system.state->position[i] = mdg_add(system.state->position[i], d);
  const mdg_outputs got = assert_matches_direct_sum(&system);
  for (int i = 0; i < SHAPES; i++) assert_close(got.atom_energy[i], expected[i] / 2, 1e-5 * expected[i]);
}

/* Far from its point, an atom in a skewed box may be nearest to an image that rounding along the edges misses. */
static void test_near_and_far_in_every_box(void **unused) {
  (void)unused;
  static const int32_t counts[TEST_SHAPES] = {1, 31, 32, 33, 129};
  for (int n = 0; n < 2 * TEST_SHAPES; n++) {
    const mdg_system system = tied_atoms(counts[n / 2], (test_shape)(n / 2), n % 2 ? 0.7 : 0.05);
    assert_matches_direct_sum(&system);
    const mdg_direct direct = direct_sum(&system);
    assert_that(mdg_direct_force_signal(&direct, system.atom_count) > 2000);
  }
}

/* Every direction leads away, so the force may be any of the greatest size. */
static void test_an_atom_on_its_point(void **unused) {
  (void)unused;
  const mdg_system system = tied_atoms(3 * SHAPES, TEST_BRICK, 0);
  const mdg_outputs got = assert_matches_direct_sum(&system);
  assert_close(mdg_potential_energy(got.energy), 3 * (2700 * 0.13 * 0.13 + 3100 * 0.07 * 0.07) / 2, 1e-3);
}

static double strained_energy(const mdg_system *system, int a, int b, double strain) {
  mdg_system strained;
  assert_ok(mdg_system_copy(&test_arena, system, &strained, &test_error));
  for (int edge = 0; edge < 3; edge++) strained.box.edges.at[edge][b] += strain * system->box.edges.at[edge][a];
  for (int64_t i = 0; i < system->atom_count; i++)
    strained.state->position[i].at[b] += strain * (system->state->position[i].at[a] - system->box.origin.at[a]);
  return energy_of(&strained);
}

static void test_the_virial_is_the_derivative_by_the_box(void **unused) {
  (void)unused;
  const mdg_system system = tied_atoms(3 * SHAPES, TEST_TRICLINIC, 0.05);
  const mdg_mat3 *virial = assert_matches_direct_sum(&system).virial;
  const double step = 1e-7, limit = 1e-5 * mdg_matrix_distance(virial, &(mdg_mat3){0});
  for (int a = 0; a < 3; a++)
    for (int b = 0; b <= a; b++) {
      const double slope = (strained_energy(&system, a, b, step) - strained_energy(&system, a, b, -step)) / (2 * step);
      assert_close(virial->at[a][b], -slope, limit);
      assert_close(virial->at[b][a], -slope, limit);
    }
}

static void test_copies_and_selections_keep_their_points(void **unused) {
  (void)unused;
  const mdg_system system = tied_atoms(2 * SHAPES, TEST_OCTAHEDRON, 0.7);
  const mdg_direct whole = direct_sum(&system);
  mdg_system copies, piece;
  assert_ok(mdg_system_replicate(&test_arena, &system, (const int64_t[]){2, 1, 3}, &copies, &test_error));
  const mdg_outputs got = assert_matches_direct_sum(&copies);
  assert_close(energy_of(&copies), 6 * energy_of(&system), 1e-9 * energy_of(&system));
  assert_close(got.virial->at[2][0], 6 * whole.exact.virial->at[2][0], 12 * whole.limits.virial + 1e-7);
  assert_ok(mdg_system_select(&test_arena, &system, (const int64_t[]){9, 0}, 2, &piece, &test_error));
  assert_close(energy_of(&piece), whole.exact.atom_energy[9] + whole.exact.atom_energy[0], 1e-9);
}

int main(int argc, char **argv) {
  test_choose_target(argc, argv, 3);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(test_closed_forms),
      cmocka_unit_test(test_near_and_far_in_every_box),
      cmocka_unit_test(test_an_atom_on_its_point),
      cmocka_unit_test(test_the_virial_is_the_derivative_by_the_box),
      cmocka_unit_test(test_copies_and_selections_keep_their_points),
  };
  return cmocka_run_group_tests(tests, NULL, test_clear_arena);
}
