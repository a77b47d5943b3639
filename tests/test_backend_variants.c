/* Each way of running a Verlet-list case gives the reference's answers: test_backend_variants BACKEND PRECISION. */
#include "harness/backends/split.h"
#include "harness/oracle/search.h"
#include "tests/support/backend.h"
#include "tests/support/check.h"
#include "tests/support/ellipsoids.h"
#include "tests/support/evaluation.h"
#include "tests/support/likeness.h"
#include "tests/support/systems.h"

static mdg_target with(const mdg_setting *setting) {
  mdg_target varied = test_target;
  varied.options.setting_count = 1;
  varied.options.settings = setting;
  return varied;
}

static mdg_system with_thin_skin(mdg_system system) {
  system.skin /= 20;
  return system;
}

/* One type, one of each class, and many: each takes its own kernels in a box that is not narrow. */
static void test_any_number_of_types(void **unused) {
  (void)unused;
  const int types[] = {1, 2, 4, 23};
  for (int n = 0; n < 4; n++) {
    const test_ellipsoids shape = {
        .cells = {6, 6, 6}, .atoms = 161, .types = types[n], .whole_exponents = n % 2, .triclinic = n > 1};
    const mdg_system system = with_thin_skin(test_make_ellipsoids(&test_arena, shape));
    test_assert_alike(&test_target, &test_plain_ref, &system, 4);
  }
}

/* The longer cut-off fills a team's queue more than once. Ellipsoids of one type have a kernel for each team. */
static void test_any_number_of_threads_per_atom(void **unused) {
  (void)unused;
  if (!test_target.backend->uses_gpu) skip();
  const char *const sizes[] = {"1", "2", "4", "8", "16", "32"};
  mdg_system system = test_make_ellipsoids(&test_arena, (test_ellipsoids){.cells = {3, 3, 5}, .types = 2});
  for (int n = 0; n < 4; n++) system.gayberne->pair[n].cutoff *= 2.5;
  system.cutoff *= 2.5;
  const mdg_system pure =
      with_thin_skin(test_make_ellipsoids(&test_arena, (test_ellipsoids){.cells = {6, 6, 6}, .atoms = 150}));
  for (int n = 0; n < 6; n++) {
    const mdg_target varied = with(&(mdg_setting){"threads-per-atom", sizes[n]});
    test_assert_alike(&varied, &test_plain_ref, &system, 1);
    test_assert_alike(&varied, &test_plain_ref, &pure, 1);
  }
}

/* Of a call for forces alone, which is what the moments serve. */
static double force_error(const mdg_target *target, const mdg_system *system, const mdg_vec3 *expected) {
  const mdg_outputs got = {.force = test_allocate(&test_arena, system->atom_count, sizeof(mdg_vec3))};
  MDG_SCOPED_INSTANCE(instance);
  assert_ok(mdg_instance_open(target, system, &instance, &test_error));
  assert_ok(MDG_CALL(&instance, forces, &test_error, &got));
  double squares = 0;
  for (int64_t i = 0; i < system->atom_count; i++) squares += pow(mdg_norm(mdg_sub(got.force[i], expected[i])), 2);
  return sqrt(squares);
}

static void test_moments_are_as_exact_as_triplets(void **unused) {
  (void)unused;
  if (!test_target.backend->uses_gpu) skip();
  const mdg_target triplets = with(&(mdg_setting){"three-body", "triplets"});
  for (int elements = 1; elements <= 4; elements++) {
    const mdg_system system = test_make_crystal(&test_arena, (test_crystal){.cells = {4, 4, 5}, .elements = elements});
    const mdg_vec3 *expected = test_evaluate_reference(&test_arena, &system, 1).force;
    const double ratio = force_error(&test_target, &system, expected) / force_error(&triplets, &system, expected);
    assert_close(ratio, 1, 0.1);
  }
}

static void test_lists_from_the_host(void **unused) {
  (void)unused;
  const mdg_system systems[] = {
      test_make_crystal(&test_arena,
                        (test_crystal){.cells = {1, 2, 3}, .elements = 2, .idle_type = true, .triclinic = true}),
      test_make_ellipsoids(&test_arena,
                           (test_ellipsoids){.cells = {2, 3, 6}, .types = 4, .bonds = true, .triclinic = true}),
      test_make_ellipsoids(&test_arena,
                           (test_ellipsoids){.cells = {6, 6, 2}, .types = 2, .open = {false, false, true}})};
  const mdg_target varied = with(&(mdg_setting){"neighbor", "cpu"});
  for (size_t s = 0; s < sizeof systems / sizeof *systems; s++) {
    const mdg_system system = with_thin_skin(systems[s]);
    test_assert_alike(&varied, &test_plain_ref, &system, 12);
  }
}

/* It reaches past half the box, so it holds several images of a partner. Then the back end's own list comes back. */
static void test_a_list_from_outside_is_the_one_used(void **unused) {
  (void)unused;
  const mdg_system system =
      test_make_ellipsoids(&test_arena, (test_ellipsoids){.cells = {6, 6, 6}, .atoms = 70, .types = 2});
  mdg_neighbors found;
  assert_ok(
      mdg_neighbors_find(&test_arena, &system, NULL, system.atom_count, 2.5 * system.cutoff, &found, &test_error));
  const int64_t nothing[71] = {0};
  const mdg_list lists[] = {{found.first, found.neighbor}, {nothing, found.neighbor}};
  double energy[3][MDG_TERM_CAPACITY];
  MDG_SCOPED_INSTANCE(instance);
  assert_ok(mdg_instance_open(&test_target, &system, &instance, &test_error));
  assert_ok(MDG_CALL(&instance, set_state, &test_error, NULL, &(mdg_state){.position = found.position}));
  for (int n = 0; n < 3; n++) {
    assert_ok(MDG_CALL(&instance, set_list, &test_error, n < 2 ? &lists[n] : NULL));
    assert_ok(MDG_CALL(&instance, forces, &test_error, &(mdg_outputs){.energy = energy[n]}));
  }
  const double own = energy[2][MDG_TERM_GAY_BERNE];
  assert_that(own != 0 && energy[1][MDG_TERM_GAY_BERNE] == 0);
  assert_close(energy[0][MDG_TERM_GAY_BERNE], own, 1e-5 * fabs(own));
}

static void test_a_split_with_the_reference(void **unused) {
  (void)unused;
  const mdg_system systems[] = {
      with_thin_skin(test_make_crystal(&test_arena, (test_crystal){.cells = {2, 2, 2}, .elements = 2})),
      with_thin_skin(
          test_make_ellipsoids(&test_arena, (test_ellipsoids){.cells = {3, 3, 5}, .types = 4, .frozen = true}))};
  const char *const values[] = {"0", "0.5", "1", "auto"};
  for (int v = 0; v < 4; v++) {
    mdg_split split;
    assert_ok(mdg_split_make(test_target.backend, test_plain_ref.backend, values[v], &split, &test_error));
    const mdg_target target = mdg_adapter_target(&split.adapter, test_target.options);
    for (int s = 0; s < 2; s++) test_assert_alike(&target, &test_plain_ref, &systems[s], 5);
  }
}

int main(int argc, char **argv) {
  test_choose_target(argc, argv, 1);
  /* With the GPU's variants, so that the harness makes lists for the reference too. */
  static mdg_backend table;
  table = *test_target.backend;
  table.variants = mdg_gpu_backend()->variants;
  test_target.backend = &table;
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(test_any_number_of_types),        cmocka_unit_test(test_any_number_of_threads_per_atom),
      cmocka_unit_test(test_lists_from_the_host),        cmocka_unit_test(test_a_list_from_outside_is_the_one_used),
      cmocka_unit_test(test_a_split_with_the_reference), cmocka_unit_test(test_moments_are_as_exact_as_triplets),
  };
  return cmocka_run_group_tests(tests, NULL, test_clear_arena);
}
