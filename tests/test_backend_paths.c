/* The systems that decide between fast and general kernels give the reference's answers on either side, and a GPU says
 * which it took: test_backend_paths BACKEND PRECISION. */
#include <string.h>

#include "core/words.h"
#include "harness/gates/evaluate.h"
#include "tests/support/backend.h"
#include "tests/support/check.h"
#include "tests/support/likeness.h"
#include "tests/support/molecules.h"
#include "tests/support/systems.h"

static void assert_path(const mdg_system *system, int64_t steps, const char *expected) {
  test_assert_alike(&test_target, &test_plain_ref, system, steps);
  if (!test_target.backend->uses_gpu) return;
  MDG_SCOPED_INSTANCE(instance);
  mdg_counters counters;
  assert_ok(mdg_instance_start(&test_target, system, &instance, &test_error));
  assert_ok(MDG_CALL(&instance, run, &test_error, steps));
  assert_ok(MDG_CALL(&instance, get_counters, &test_error, &counters));
  assert_string_equal(counters.path, expected);
}

/* A cluster is nearly as wide as the cut-off, as in a coarse-grained model. */
static mdg_system wide_liquid(test_coulomb_form coulomb, test_shape shape) {
  const test_molecules wanted = {.atoms = 2100, .coulomb = coulomb, .shape = shape, .edge = 5.2, .cutoff = 0.9};
  return test_make_molecules(&test_arena, wanted);
}

/* These have every radix from 1 to 16, odd numbers of rows, and rows that are not whole fours. */
static void test_a_mesh_of_any_size(void **unused) {
  (void)unused;
  const int32_t sizes[][3] = {{7, 9, 10},   {11, 13, 16}, {25, 42, 6}, {36, 5, 56}, {72, 8, 90},
                              {132, 12, 6}, {6, 182, 7},  {8, 6, 240}, {15, 20, 17}};
  for (size_t n = 0; n < MDG_LENGTH_OF(sizes); n++) {
    const mdg_system system =
        test_make_molecules(&test_arena, (test_molecules){.atoms = 60,
                                                          .coulomb = TEST_EWALD,
                                                          .shape = (test_shape)(n % TEST_SHAPES),
                                                          .lj = n % 2 ? TEST_LJ_PME_GEOMETRIC : TEST_LJ_SHIFT,
                                                          .order = 4 + (int)(n % 2),
                                                          .seed = n});
    memcpy(system.nonbonded->mesh, sizes[n], sizeof sizes[n]);
    test_assert_alike(&test_target, &test_plain_ref, &system, 2);
  }
}

static void test_default_settings_in_any_shape_of_box(void **unused) {
  (void)unused;
  for (int shape = 0; shape < TEST_SHAPES; shape++) {
    const mdg_system system = wide_liquid(TEST_EWALD, (test_shape)shape);
    for (int a = 0; a < 3; a++) system.nonbonded->mesh[a] = 24;
    assert_path(&system, 2, "fastest");
  }
}

/* Each beta times the cut-off is that of an ewald-rtol: 1e-5, 5e-6, 1e-10 and 1e-12. */
static void test_a_small_ewald_tolerance(void **unused) {
  (void)unused;
  const struct {
    double reach;
    const char *path;
  } fits[] = {{3.1234, "fastest"},
              {3.2277, "longer Ewald fit, for a small ewald-rtol"},
              {4.5728, "longer Ewald fit, for a small ewald-rtol"},
              {5.0420, "general pair kernel, for a small ewald-rtol"}};
  for (size_t n = 0; n < MDG_LENGTH_OF(fits); n++) {
    const mdg_system system = wide_liquid(TEST_EWALD, TEST_CUBE);
    for (int a = 0; a < 3; a++) system.nonbonded->mesh[a] = 24;
    system.nonbonded->beta = fits[n].reach / system.nonbonded->coulomb_cutoff;
    assert_path(&system, 2, fits[n].path);
  }
}

static void test_a_mesh_axis_with_a_large_prime(void **unused) {
  (void)unused;
  const mdg_system system = wide_liquid(TEST_EWALD, TEST_CUBE);
  const int32_t size[3] = {20, 34, 24};
  memcpy(system.nonbonded->mesh, size, sizeof size);
  assert_path(&system, 2, "cuFFT, for a mesh axis that is no product of two numbers up to 16");
}

/* Atoms lie on both sides of the cell's floor, so each column has a gap. */
static void test_a_slab_and_a_droplet(void **unused) {
  (void)unused;
  for (int open_axes = 1; open_axes <= 3; open_axes += 2) {
    mdg_system system = wide_liquid(TEST_REACTION_FIELD, TEST_CUBE);
    for (int64_t i = 0; i < system.atom_count; i++) system.state->position[i].at[2] -= 0.4 * system.box.edges.at[2][2];
    for (int a = 3 - open_axes; a < 3; a++) system.box.edges.at[a][a] *= 3;
    assert_path(&system, 12, "fastest");
  }
}

static void test_a_narrow_box(void **unused) {
  (void)unused;
  const mdg_system system = test_make_molecules(&test_arena, (test_molecules){.atoms = 30});
  assert_path(&system, 2, "general pair kernel, for a narrow box or a gas");
}

/* The search's codes have another unit on each axis. */
static void test_crystals_of_unequal_sides(void **unused) {
  (void)unused;
  const test_crystal shapes[] = {{.cells = {4, 4, 7}, .elements = 2, .idle_type = true},
                                 {.cells = {9, 4, 2}, .open = {false, false, true}}};
  for (size_t n = 0; n < MDG_LENGTH_OF(shapes); n++) {
    const mdg_system system = test_make_crystal(&test_arena, shapes[n]);
    assert_path(&system, 3, "fastest");
  }
  const mdg_system tilted = test_make_crystal(&test_arena, (test_crystal){.cells = {4, 4, 4}, .triclinic = true});
  assert_path(&tilted, 3, "general search, for a tilted or narrow box");
}

int main(int argc, char **argv) {
  test_choose_target(argc, argv, 2);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(test_a_mesh_of_any_size),       cmocka_unit_test(test_default_settings_in_any_shape_of_box),
      cmocka_unit_test(test_a_small_ewald_tolerance),  cmocka_unit_test(test_a_mesh_axis_with_a_large_prime),
      cmocka_unit_test(test_a_slab_and_a_droplet),     cmocka_unit_test(test_a_narrow_box),
      cmocka_unit_test(test_crystals_of_unequal_sides)};
  return cmocka_run_group_tests(tests, NULL, test_clear_arena);
}
