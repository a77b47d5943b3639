/* The `known` gate passes the reference, fails wrong answers of every kind, and refuses damaged files. */
#include <string.h>
#include <unistd.h>

#include "core/files.h"
#include "core/json.h"
#include "harness/engines/engine.h"
#include "harness/gates/known.h"
#include "harness/records/record.h"
#include "tests/support/check.h"
#include "tests/support/faulty.h"
#include "tests/support/scratch.h"

#define DATASETS MDG_SOURCE_FOLDER "/datasets/"
#define COPY "known.json"

typedef struct {
  mdg_case input;
  mdg_backend backend; /* the reference, until a test changes it */
  mdg_precision precision;
  json_t *stored, *record;
} fixture;

static int set_up(void **state, const char *script, mdg_setting size, const char *answers) {
  static fixture f;
  f = (fixture){.backend = *mdg_ref_backend(), .precision = MDG_DOUBLE, .stored = json_load_file(answers, 0, NULL)};
  assert_that(f.stored);
  assert_ok(mdg_lammps.read(&(mdg_input){script, &size, 1}, NULL, &f.input, &test_error));
  f.input.name = "case";
  f.input.known_path = COPY;
  *state = &f;
  return test_enter_scratch(state);
}

static int alloy(void **state) {
  return set_up(state, DATASETS "gates/alloy.in", (mdg_setting){"cells", "421"}, DATASETS "gates/known/narrow-16.json");
}

static int silicon(void **state) {
  return set_up(state, DATASETS "silicon/silicon.in", (mdg_setting){"n", "4"}, DATASETS "silicon/known-512.json");
}

static int tear_down(void **state) {
  fixture *f = *state;
  json_decref(f->stored);
  json_decref(f->record);
  mdg_case_free(&f->input);
  return test_leave_scratch(state);
}

static mdg_status run_on_file(fixture *f) {
  json_decref(f->record);
  assert_ok(mdg_record_new(1, &f->record, &test_error));
  const mdg_target target = {&f->backend, {.precision = f->precision, .threads = 1}};
  const mdg_trial trial = {.input = &f->input, .target = &target, .record = f->record};
  return mdg_gate_run(mdg_gate_named("known"), &trial, &test_error);
}

static mdg_status run_gate(fixture *f) {
  assert_that(json_dump_file(f->stored, COPY, 0) == 0);
  return run_on_file(f);
}

static const json_t *check_at(const fixture *f, size_t index) {
  return json_array_get(json_object_get(f->record, "checks"), index);
}

/* `verdicts` has the first letter of each check's status; each that did not pass has `text` in its reason. */
static void expect(fixture *f, const char *verdicts, const char *text) {
  assert_ok(run_gate(f));
  char got[16] = "";
  for (size_t k = 0; k + 1 < sizeof got && check_at(f, k); k++) {
    got[k] = mdg_json_get_text(check_at(f, k), "status")[0];
    const char *reason = mdg_json_get_text(check_at(f, k), "reason");
    if (got[k] != 'p' && !strstr(reason, text)) test_fail_at(__FILE__, __LINE__, "'%s' is not in: %s", text, reason);
  }
  assert_string_equal(got, verdicts);
}

static json_t *frame_at(const fixture *f, size_t index) {
  return json_array_get(json_object_get(f->stored, "frames"), index);
}

static json_t *last_atom(const json_t *frame) {
  const json_t *atoms = json_object_get(frame, "atoms");
  return json_array_get(atoms, json_array_size(atoms) - 1);
}

/* Moves a stored number, or the last of an array, by `change` for one run. */
static void expect_changed(fixture *f, const json_t *object, const char *key, double change, const char *verdicts,
                           const char *text) {
  json_t *number = json_object_get(object, key);
  if (json_is_array(number)) number = json_array_get(number, json_array_size(number) - 1);
  const double original = json_real_value(number);
  assert_that(json_real_set(number, original + change) == 0);
  expect(f, verdicts, text);
  json_real_set(number, original);
}

static void passes_the_reference(void **state) {
  fixture *f = *state;
  expect(f, "pp", "");
  assert_string_equal(mdg_json_get_text(check_at(f, 0), "name"), "case-16/known/ref/double");
  assert_string_equal(mdg_json_get_text(check_at(f, 1), "name"), "case-16/known/ref/double/steps");
  assert_close(mdg_json_get_number(check_at(f, 1), "limit"), 1e-9, 0);
}

static void fails_each_wrong_number(void **state) {
  fixture *f = *state;
  static const char *const keys[] = {"position", "velocity", "force", "energy", "virial"};
  for (size_t index = 0; index < 2; index++) {
    const json_t *frame = frame_at(f, index);
    const char *verdicts = index ? "pf" : "fp";
    expect_changed(f, frame, "energy", 2e-7, verdicts, "the potential energy is");
    expect_changed(f, frame, "virial", 2e-7, verdicts, "the total virial is");
    for (size_t k = 0; k < sizeof keys / sizeof *keys; k++) {
      char text[64];
      (void)snprintf(text, sizeof text, "the %s of atom 16 ", keys[k]);
      expect_changed(f, last_atom(frame), keys[k], 1e-7, verdicts, text);
    }
  }
}

static void round_as_a_gpu(fixture *f) {
  f->backend = *test_rounded_target().backend;
  f->precision = MDG_MIXED;
}

static void mixed_precision_has_wider_limits(void **state) {
  fixture *f = *state;
  round_as_a_gpu(f);
  expect(f, "pp", "");
  expect_changed(f, last_atom(frame_at(f, 0)), "force", 2e-3, "fp", "the force of atom 16");
}

static mdg_status forget_atom_energies(void *handle, const mdg_outputs *outputs, mdg_error *error) {
  mdg_outputs fewer = *outputs;
  fewer.atom_energy = NULL;
  return mdg_ref_backend()->forces(handle, &fewer, error);
}

static mdg_status drop_a_step(void *handle, int64_t steps, mdg_error *error) {
  return mdg_ref_backend()->run(handle, steps - 1, error);
}

static void fails_faulty_back_ends(void **state) {
  fixture *f = *state;
  f->backend.run = drop_a_step;
  expect(f, "pf", "at step 30");
  f->backend = *mdg_ref_backend();
  f->backend.forces = forget_atom_energies;
  expect(f, "ff", "the energy of atom");
}

static void skips_what_it_cannot_compare(void **state) {
  fixture *f = *state;
  f->backend.run = NULL;
  expect(f, "ps", "does not provide run");
  f->input.no_dynamics = "a thermostat";
  expect(f, "ps", "a thermostat");
  f->input.known_path = NULL;
  expect(f, "s", "no stored answers");
}

/* Replaces a member for one run, or removes it if `value` is NULL. */
static void expect_refused(fixture *f, json_t *object, const char *key, const char *value, const char *text) {
  json_auto_t *original = json_copy(object);
  assert_that(0 == (value ? json_object_set_new(object, key, json_loads(value, JSON_DECODE_ANY, NULL))
                          : json_object_del(object, key)));
  assert_fails(run_gate(f), MDG_ERROR_INPUT, text);
  assert_that(strstr(test_error.message, COPY) == test_error.message);
  assert_that(!check_at(f, 0));
  json_object_clear(object);
  json_object_update(object, original);
}

static void refuses_damaged_files(void **state) {
  fixture *f = *state;
  json_t *end = frame_at(f, 1);
  expect_refused(f, f->stored, "format_version", "2", "format_version is 2");
  expect_refused(f, f->stored, "atom_count", "17", "for 17 atoms");
  expect_refused(f, f->stored, "units", "\"real\"", "in real units");
  expect_refused(f, f->stored, "frames", "[]", "out of range");
  expect_refused(f, f->stored, "publishd", "{}", "publishd");
  expect_refused(f, f->stored, "published", "{\"c11\": 1}", "lattice_constant");
  expect_refused(f, frame_at(f, 0), "step", "3", "frames[0]: step must be 0");
  expect_refused(f, end, "step", "-4", "frames[1]: step must be from 1");
  expect_refused(f, end, "energy", NULL, "energy");
  expect_refused(f, end, "atoms", "[]", "at least one atom");
  expect_refused(f, end, "virial", "[1, 2, 3]", "virial must be 6 numbers");
  expect_refused(f, last_atom(end), "id", "99", "frames[1].atoms[9]: the case has no atom with id 99");
  expect_refused(f, last_atom(end), "force", "[1, null, 3]", "force must be 3 numbers");
  expect(f, "pp", "");

  assert_ok(mdg_write_file(COPY, mdg_write_string, "{\"format_version\": 1,\n\"frames\": [", &test_error));
  assert_fails(run_on_file(f), MDG_ERROR_INPUT, ":2: ");
  assert_that(unlink(COPY) == 0);
  assert_fails(run_on_file(f), MDG_ERROR_INPUT, "No such file");
}

static void derives_the_published_values(void **state) {
  fixture *f = *state;
  expect(f, "pppppp", "");
  const double published[] = {-4.3366, 151.4, 76.4, 56.4}, digit[] = {1e-4, 0.1, 0.1, 0.1};
  for (size_t k = 0; k < 4; k++)
    assert_close(mdg_json_get_number(check_at(f, 2 + k), "computed"), published[k], digit[k] / 2);

  const json_t *values = json_object_get(f->stored, "published");
  expect_changed(f, values, "cohesive_energy", 1e-4, "ppfppp", "cohesive_energy comes out as -4.3366");
  expect_changed(f, values, "c11", -0.1, "pppfpp", "c11 comes out as 151.4");
  expect_changed(f, values, "c12", -0.1, "ppppfp", "c12 comes out as 76.4");
  expect_changed(f, values, "c44", -0.1, "pppppf", "c44 comes out as 56.4");
}

/* Mixed precision takes larger strains, whose truncation error has a third of what that adds to the limit. */
static void large_strains_stay_within_their_bound(void **state) {
  fixture *f = *state;
  expect(f, "pppppp", "");
  json_auto_t *small_strains = json_incref(json_object_get(f->record, "checks"));
  round_as_a_gpu(f);
  expect(f, "pppppp", "");
  for (size_t k = 3; k < 6; k++) {
    const json_t *exact = json_array_get(small_strains, k);
    const double share = (mdg_json_get_number(check_at(f, k), "limit") - mdg_json_get_number(exact, "limit")) / 3;
    assert_close(mdg_json_get_number(check_at(f, k), "computed"), mdg_json_get_number(exact, "computed"), share);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_setup_teardown(passes_the_reference, alloy, tear_down),
      cmocka_unit_test_setup_teardown(fails_each_wrong_number, alloy, tear_down),
      cmocka_unit_test_setup_teardown(mixed_precision_has_wider_limits, alloy, tear_down),
      cmocka_unit_test_setup_teardown(fails_faulty_back_ends, alloy, tear_down),
      cmocka_unit_test_setup_teardown(skips_what_it_cannot_compare, alloy, tear_down),
      cmocka_unit_test_setup_teardown(refuses_damaged_files, alloy, tear_down),
      cmocka_unit_test_setup_teardown(derives_the_published_values, silicon, tear_down),
      cmocka_unit_test_setup_teardown(large_strains_stay_within_their_bound, silicon, tear_down),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
