/* The reference gives the stored answers of GROMACS, and the `known` gate fails answers that are wrong. */
#include <string.h>

#include "core/json.h"
#include "harness/engines/catalog.h"
#include "harness/gates/known.h"
#include "harness/records/record.h"
#include "tests/support/check.h"
#include "tests/support/scratch.h"

#define COPY "known.json"

/* The sizes above this are left to the full suite. */
enum { MOST_ATOMS = 7000 };

static mdg_case input;
static json_t *stored, *record;

static mdg_status run_gate(void) {
  json_decref(record);
  assert_ok(mdg_record_new(1, &record, &test_error));
  const mdg_target target = {mdg_ref_backend(), {.precision = MDG_DOUBLE, .threads = 1}};
  return mdg_gate_known(&(mdg_trial){.input = &input, .target = &target, .record = record}, &test_error);
}

static const json_t *check_at(size_t index) { return json_array_get(json_object_get(record, "checks"), index); }

static void load(const char *name, int64_t atoms) {
  mdg_case_free(&input);
  input = (mdg_case){0};
  assert_ok(mdg_case_load(&(mdg_case_request){name, atoms}, NULL, &input, &test_error));
}

/* Returns the number of checks. */
static size_t assert_passes(const char *name, int64_t atoms) {
  load(name, atoms);
  assert_ok(run_gate());
  size_t count = 0;
  for (const json_t *check; (check = check_at(count)); count++)
    if (strcmp(mdg_json_get_text(check, "status"), "pass") != 0)
      test_fail_at(__FILE__, __LINE__, "%s: %s", mdg_json_get_text(check, "name"), mdg_json_get_text(check, "reason"));
  return count;
}

static void passes_the_reference(void **unused) {
  (void)unused;
  MDG_SCOPED_ARENA(arena);
  mdg_catalog catalog;
  assert_ok(mdg_catalog_read(&arena, &catalog, &test_error));
  size_t checks = 0;
  for (const mdg_builtin *c = catalog.cases; c < catalog.cases + catalog.count; c++)
    for (const mdg_case_size *size = c->sizes; size < c->sizes + c->size_count; size++)
      if (mdg_engine_of(c->path) == &mdg_gromacs && size->known_path && size->atoms <= MOST_ATOMS)
        checks += assert_passes(c->name, size->atoms);
  assert_that(checks >= 100);
}

static int set_up(void **state) {
  load("salt", 216);
  stored = json_load_file(input.known_path, 0, NULL);
  assert_that(stored);
  input.known_path = COPY;
  return test_enter_scratch(state);
}

static int tear_down(void **state) {
  json_decref(stored);
  return test_leave_scratch(state);
}

static mdg_status run_on_copy(void) {
  assert_that(json_dump_file(stored, COPY, 0) == 0);
  return run_gate();
}

static json_t *first_of(const json_t *object, const char *key) {
  return json_array_get(json_object_get(object, key), 0);
}

/* Moves a stored number for one run, in which only check `failing` of the two fails. */
static void expect_failure(json_t *number, double change, size_t failing, const char *text) {
  const double original = json_real_value(number);
  assert_that(json_real_set(number, original + change) == 0);
  assert_ok(run_on_copy());
  assert_string_equal(mdg_json_get_text(check_at(failing), "status"), "fail");
  assert_string_equal(mdg_json_get_text(check_at(1 - failing), "status"), "pass");
  assert_that(strstr(mdg_json_get_text(check_at(failing), "reason"), text));
  json_real_set(number, original);
}

static void fails_each_wrong_number(void **unused) {
  (void)unused;
  const json_t *frame = first_of(stored, "frames"), *steps = first_of(stored, "variants");
  expect_failure(json_object_get(frame, "energy"), 3, 0, "the potential energy is");
  expect_failure(json_object_get(json_object_get(frame, "terms"), "coulomb_mesh"), 0.05, 0, "the coulomb_mesh energy");
  expect_failure(first_of(frame, "virial"), 3, 0, "the virial is off");
  expect_failure(first_of(first_of(frame, "atoms"), "force"), 0.3, 0, "that of atom 1.");
  expect_failure(first_of(first_of(steps, "atoms"), "position"), 2e-6, 1, "the position of atom 1 ");
}

static void refuses_damaged_files(void **unused) {
  (void)unused;
  json_t *terms = json_object_get(first_of(stored, "frames"), "terms"), *variant = first_of(stored, "variants");
  json_object_set_new(json_object_get(variant, "variables"), "free-energy", json_string("yes"));
  assert_fails(run_on_copy(), MDG_ERROR_INPUT, "free-energy");
  json_object_set_new(json_object_get(variant, "variables"), "rvdw", json_real(0.8));
  assert_fails(run_on_copy(), MDG_ERROR_INPUT, "variants[0]: ");
  json_object_set_new(terms, "coulumb", json_real(1));
  assert_fails(run_on_copy(), MDG_ERROR_INPUT, "frames[0]: terms has a name that is no energy term's");
}

static int clean_up(void **unused) {
  (void)unused;
  json_decref(record);
  mdg_case_free(&input);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(passes_the_reference),
      cmocka_unit_test_setup_teardown(fails_each_wrong_number, set_up, tear_down),
      cmocka_unit_test_setup_teardown(refuses_damaged_files, set_up, tear_down),
  };
  return cmocka_run_group_tests(tests, NULL, clean_up);
}
