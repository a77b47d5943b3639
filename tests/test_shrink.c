/* Shrinking a back end's failure, and the inputs that it writes. */
#include <string.h>

#include "core/json.h"
#include "harness/engines/catalog.h"
#include "harness/oracle/search.h"
#include "harness/records/record.h"
#include "harness/verify/shrink.h"
#include "tests/support/check.h"
#include "tests/support/gated.h"
#include "tests/support/scratch.h"
#include "tests/support/written.h"

static void load(const char *name, int64_t atoms, mdg_case *input) {
  assert_ok(mdg_case_load(&(mdg_case_request){name, atoms}, NULL, input, &test_error));
}

static void written_inputs_are_the_same_system(void **state) {
  (void)state;
  static const char *const names[] = {
      "alloy",    "slab",  "null-types", "two-body", "octahedron",           "ellipsoid-pairs",    "shapes",
      "ellipses", "rings", "tethers",    "alkane",   "mixture-dodecahedron", "mixture-octahedron", "water-rf",
      "salt"};
  for (size_t n = 0; n < sizeof names / sizeof *names; n++) {
    MDG_SCOPED_CASE(input);
    load(names[n], 1, &input);
    test_assert_reads_back(&input.system);
  }
}

/* The reference, but an angle whose cosine is above `fault_cosine` pushes its centre a little. No pair shows that. */
static double fault_cosine;
static const double BOND = 2.9; /* angstroms, between the first and second neighbours in silicon */
static mdg_backend faulty;
static const mdg_system *faulty_system;
static void *faulty_handle;

static mdg_status create_faulty(const mdg_system *system, const mdg_options *options, void **handle, mdg_error *error) {
  faulty_system = system;
  MDG_TRY(mdg_ref_backend()->create(system, options, handle, error));
  faulty_handle = *handle;
  return MDG_OK;
}

static double sharpest_angle(const mdg_neighbors *near, int64_t centre) {
  double most = -1;
  for (int64_t j = near->first[centre]; j < near->first[centre + 1]; j++)
    for (int64_t k = near->first[centre]; k < j; k++) {
      const mdg_vec3 a = mdg_neighbors_separation(near, centre, near->neighbor[j]);
      const mdg_vec3 b = mdg_neighbors_separation(near, centre, near->neighbor[k]);
      most = fmax(most, mdg_dot(a, b) / (mdg_norm(a) * mdg_norm(b)));
    }
  return most;
}

static mdg_status faulty_forces(void *handle, const mdg_outputs *outputs, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  assert_that(handle == faulty_handle);
  MDG_TRY(mdg_ref_backend()->forces(handle, outputs, error));
  if (!outputs->force) return MDG_OK;
  mdg_neighbors near;
  MDG_TRY(mdg_neighbors_find(&scratch, faulty_system, NULL, faulty_system->atom_count, BOND, &near, error));
  for (int64_t i = 0; i < faulty_system->atom_count; i++)
    if (sharpest_angle(&near, i) > fault_cosine) outputs->force[i].x += 1e-3;
  return MDG_OK;
}

static json_t *shrink_forces_gate(const mdg_target *target) {
  test_bench *b = &test_gated;
  const mdg_target reference = test_reference();
  test_run_gate("forces", *target);
  json_t *check = mdg_first_failure(json_object_get(b->record, "checks"), 0);
  assert_that(check);
  const mdg_trial trial = {&b->input, &b->warm, target, &reference, b->seed};
  assert_ok(mdg_shrink_gate(&(mdg_gate_test){&mdg_gates[0], &trial}, "cut", check, &test_error));
  return json_object_get(check, "shrunk");
}

static void a_three_body_fault_shrinks_to_three_atoms(void **state) {
  test_gated_begin(0, 1);
  mdg_case_free(&test_gated.input);
  load("silicon", 4096, &test_gated.input);
  test_gated.input.warmup_steps = 20;
  test_warm_up();
  assert_int_equal(test_gated.warm.atom_count, 4096);
  /* Only the sharpest angle of the whole crystal shows the fault. */
  mdg_neighbors near;
  assert_ok(mdg_neighbors_find(&test_gated.input.arena, &test_gated.warm, NULL, 4096, BOND, &near, &test_error));
  fault_cosine = -1;
  for (int64_t i = 0; i < 4096; i++) fault_cosine = fmax(fault_cosine, sharpest_angle(&near, i) - 1e-9);
  faulty = *mdg_ref_backend();
  faulty.name = "faulty";
  faulty.create = create_faulty;
  faulty.forces = faulty_forces;
  const mdg_target target = {&faulty, {.precision = MDG_DOUBLE}};

  const json_t *shrunk = shrink_forces_gate(&target);
  assert_int_equal(json_integer_value(json_object_get(shrunk, "atoms")), 3);
  assert_true(json_is_true(json_object_get(shrunk, "minimal")));
  assert_string_equal(mdg_json_get_text(shrunk, "input"), "cut/shrunk.in");

  test_gated_begin(0, 1);
  load("cut/shrunk.in", 0, &test_gated.input);
  assert_int_equal(test_gated.input.system.atom_count, 3);
  test_warm_up();
  test_run_gate("forces", target);
  test_expect(0, "fail", "is off by 0.001");
  test_expect_gate_passes("forces", test_reference());
  (void)test_gated_release(state);
}

/* Fails with all of three atoms that are far apart, and names none. */
static mdg_status has_three(const void *context, const char *path, const mdg_case *candidate,
                            char failure[MDG_FAILURE_SIZE], mdg_error *error) {
  (void)path, (void)error;
  const int64_t *needed = context;
  int found = 0;
  for (int64_t i = 0; i < candidate->system.atom_count; i++)
    for (int n = 0; n < 3; n++) found += candidate->system.id[i] == needed[n];
  if (found == 3) (void)snprintf(failure, MDG_FAILURE_SIZE, "all three");
  return MDG_OK;
}

static void scattered_atoms_are_found_without_a_hint(void **state) {
  (void)state;
  MDG_SCOPED_CASE(input);
  load("silicon", 216, &input);
  json_auto_t *check = json_pack("{s:s}", "reason", "wrong"), *ids = json_pack("[i,i,i]", 17, 111, 200);
  assert_ok(mdg_shrink(&(mdg_shrinking){input.engine, &input.system, "cut", has_three, (const int64_t[]){17, 111, 200}},
                       check, &test_error));
  assert_true(json_equal(json_object_get(json_object_get(check, "shrunk"), "ids"), ids));

  json_auto_t *other = json_pack("{s:s}", "reason", "wrong");
  assert_ok(mdg_shrink(&(mdg_shrinking){input.engine, &input.system, "cut", has_three, (const int64_t[]){17, 111, 999}},
                       other, &test_error));
  assert_null(json_object_get(other, "shrunk"));
  assert_non_null(strstr(mdg_json_get_text(other, "reason"), "Not shrunk: the failure does not repeat"));
}

int main(void) {
  const struct CMUnitTest tests[] = {test_in_scratch(written_inputs_are_the_same_system),
                                     test_in_scratch(a_three_body_fault_shrinks_to_three_atoms),
                                     test_in_scratch(scattered_atoms_are_found_without_a_hint)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
