/* Records, and the files and child processes that they and the report rely on. */
#include <glob.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/files.h"
#include "core/json.h"
#include "harness/records/record.h"
#include "tests/support/check.h"
#include "tests/support/scratch.h"

static const mdg_variant variants[] = {{"block", "128|64|1", ""}, {"list", "full|half", ""}, {NULL, NULL, NULL}};
static const mdg_backend card = {.name = "gpu", .uses_gpu = true, .variants = variants};

static json_t *new_record(void) {
  json_t *record = NULL;
  assert_ok(mdg_record_new(7, &record, &test_error));
  return record;
}

static json_t *saved_and_loaded(const json_t *record) {
  json_t *loaded = NULL;
  assert_ok(mdg_record_save(record, "a/b/record.json", &test_error));
  assert_ok(mdg_record_load("a/b/record.json", &loaded, &test_error));
  return loaded;
}

static json_t *row_of(const json_t *record, const char *list, size_t index) {
  return json_array_get(json_object_get(record, list), index);
}

static const char *contents(mdg_arena *arena, const char *path) {
  char *text = NULL;
  int64_t size = 0;
  assert_ok(mdg_read_file(arena, path, &text, &size, &test_error));
  return text;
}

static void names_hold_only_settings_that_are_not_the_default(void **state) {
  (void)state;
  const mdg_setting settings[] = {{"list", "half"}, {"block", "128"}, {"block", "1"}};
  mdg_target target = {&card, {.precision = MDG_MIXED, .setting_count = 2, .settings = settings}};
  char name[MDG_NAME_SIZE];
  mdg_record_name(name, "silicon", 262144, "forces", &target);
  assert_string_equal(name, "silicon-262144/forces/gpu/mixed/list=half");
  target.options.setting_count = 3;
  mdg_record_name(name, "a/b-2", 5000000000, "step", &target);
  assert_string_equal(name, "a_b-2-5000000000/step/gpu/mixed/block=1/list=half");

  mdg_name_parts parts;
  parts = mdg_parse_name("a_b-2-5000000000/energy/gpu/mixed/block=1/drift/x");
  assert_string_equal(parts.case_name, "a_b-2");
  assert_that(parts.atom_count == 5000000000);
  assert_string_equal(parts.part, "energy");
  assert_string_equal(parts.target, "gpu/mixed/block=1");
  assert_string_equal(parts.rest, "drift/x");
  parts = mdg_parse_name("odd-");
  assert_that(parts.atom_count == 0 && !*parts.target && strcmp(parts.case_name, "odd-") == 0);
}

static void timings_have_repetitions_and_aggregates(void **state) {
  (void)state;
  json_auto_t *record = new_record();
  json_auto_t *counters = json_pack("{sf sf ss}", "atoms", 2097152.0, "share", 1.0 / 3, "time_unit", "s");
  const double seconds[] = {5e-6, 1e-6, 90e-6, 2e-6, 4e-6}, broken[] = {1, NAN, 1, 1, 1};
  mdg_timing timing = {"si-8/step/ref/double", 100, 2, 5, seconds, seconds, counters};
  assert_ok(mdg_record_add_timing(record, &timing, &test_error));
  timing.real_seconds = broken;
  assert_fails(mdg_record_add_timing(record, &timing, &test_error), MDG_ERROR_DEVICE, "si-8/step");

  json_auto_t *loaded = saved_and_loaded(record);
  assert_that(json_equal(record, loaded));
  const double expected[] = {5, 1, 90, 2, 4, 4, 2, 5};
  assert_that(json_array_size(json_object_get(loaded, "benchmarks")) == 8);
  for (size_t i = 0; i < 8; i++) {
    const json_t *row = row_of(loaded, "benchmarks", i);
    assert_close(mdg_record_microseconds(row), expected[i], 0);
    assert_that((json_object_get(row, "atoms") != NULL) == (i == 5));
    assert_string_equal(mdg_json_get_text(row, "run_name"), timing.name);
    assert_string_equal(mdg_json_get_text(row, "run_type"), i < 5 ? "iteration" : "aggregate");
  }
  assert_close(mdg_json_get_number(row_of(loaded, "benchmarks", 5), "atoms"), 2097152, 0);
  assert_close(mdg_json_get_number(row_of(loaded, "benchmarks", 5), "share"), 0.333333, 0);
  assert_string_equal(mdg_json_get_text(row_of(loaded, "benchmarks", 5), "name"), "si-8/step/ref/double_median");
}

static void odd_numbers_and_bytes_survive(void **state) {
  (void)state;
  json_auto_t *record = new_record();
  const mdg_check check = {"caf\xe9-\xc3\xa9\xed\xa0\x80-1/forces", MDG_FAILED, NAN, INFINITY, "cut \xe2\x82", NULL};
  const double x[] = {0, 1}, y[] = {-INFINITY, 2};
  assert_ok(mdg_record_add_check(record, &check, &test_error));
  assert_ok(mdg_record_add_series(record, &(mdg_series){check.name, "energy", "t", "E", 2, x, y}, &test_error));
  json_auto_t *loaded = saved_and_loaded(record);
  const json_t *row = row_of(loaded, "checks", 0);
  assert_string_equal(mdg_json_get_text(row, "name"), "caf?-\xc3\xa9\?\?\?-1/forces");
  assert_that(json_is_null(json_object_get(row, "value")) && json_is_null(json_object_get(row, "limit")));
  assert_that(json_is_null(json_array_get(json_object_get(row_of(loaded, "series", 0), "y"), 0)));
  assert_that(mdg_record_count_checks(loaded, "caf\xe9-", MDG_FAILED) == 1);
  assert_that(mdg_record_count_checks(loaded, "", MDG_PASS) + mdg_record_count_checks(loaded, "x", MDG_FAILED) == 0);
}

static void a_saved_record_holds_no_absolute_path(void **state) {
  (void)state;
  json_auto_t *record = new_record();
  const char *reason = "/home/u/a.in:3: 1 eV / atom; mdgauge check '/home/u/my runs/b.in' --backend=/opt/x/c.so d/e/f";
  assert_ok(mdg_record_add_check(record, &(mdg_check){"a-1/pairs", MDG_FAILED, 1, 0, reason, NULL}, &test_error));
  json_auto_t *loaded = saved_and_loaded(record);
  assert_string_equal(mdg_json_get_text(row_of(loaded, "checks", 0), "reason"),
                      "a.in:3: 1 eV / atom; mdgauge check 'b.in' --backend=c.so d/e/f");
  assert_string_equal(mdg_json_get_text(row_of(record, "checks", 0), "reason"), reason);
  const json_t *context = json_object_get(loaded, "context");
  assert_that(!strchr(mdg_json_get_text(context, "flags"), '/'));
  assert_that(!strchr(mdg_json_get_text(context, "cuda_flags"), '/'));
}

static void the_context_names_the_build_and_the_gpu(void **state) {
  (void)state;
  json_auto_t *record = NULL;
  assert_ok(mdg_record_new(UINT64_MAX, &record, &test_error));
  const json_t *context = json_object_get(record, "context");
  assert_string_equal(mdg_json_get_text(context, "seed"), "18446744073709551615");
  assert_that(strstr(mdg_json_get_text(context, "flags"), "-std=c17"));
  assert_that(json_is_null(json_object_get(context, "gpu")));

  const mdg_target target = {&card, {.precision = MDG_MIXED}};
  const mdg_device device = {.name = "Card", .driver = "580.1"};
  assert_ok(mdg_record_add_device(record, &target, &device, &(mdg_ceilings){3e12, 5e13}, &test_error));
  assert_ok(mdg_record_add_device(record, &target, &device, NULL, &test_error));
  assert_string_equal(mdg_json_get_text(context, "gpu"), "Card");
  assert_that(json_array_size(json_object_get(context, "devices")) == 1);
  assert_close(mdg_json_get_number(row_of(context, "devices", 0), "flops"), 5e13, 0);
}

static void damaged_records_are_refused(void **state) {
  (void)state;
#define OPENING "{\"context\": {\"format_version\": 1}, "
  static const char *const cases[][2] = {
      {"{\n\"context\": {", "bad.json:2: not valid JSON"},
      {"[]", "not an mdgauge record"},
      {"{\"context\": {\"format_version\": 2}}", "format version 2"},
      {OPENING "\"benchmarks\": []}", "no list 'checks'"},
      {OPENING "\"checks\": [{\"name\": \"a\", \"status\": \"ok\"}]}", "row 1 of 'checks' needs a status"},
      {OPENING "\"checks\": [], \"benchmarks\": [{\"name\": \"a\", \"run_name\": \"a\", \"real_time\": 1}]}",
       "time_unit"},
      {OPENING "\"checks\": [], \"benchmarks\": [{\"name\": \"a\", \"run_name\": \"a\", \"real_time\": -1, "
               "\"time_unit\": \"s\"}]}",
       "a real_time that a clock can give"},
      {OPENING "\"checks\": [], \"benchmarks\": [], \"series\": [{\"name\": \"a\", \"x\": [1], \"y\": []}]}",
       "length"}};
  json_t *record = NULL;
  assert_fails(mdg_record_load("bad.json", &record, &test_error), MDG_ERROR_INPUT, "bad.json: cannot read");
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    assert_ok(mdg_write_file("bad.json", mdg_write_string, cases[i][0], &test_error));
    assert_fails(mdg_record_load("bad.json", &record, &test_error), MDG_ERROR_INPUT, cases[i][1]);
  }
}

static mdg_status give_up_halfway(FILE *stream, const void *context, mdg_error *error) {
  (void)fputs(context, stream);
  return MDG_FAIL(error, MDG_ERROR_MEMORY, "gave up");
}

static void a_file_is_written_whole_or_not_at_all(void **state) {
  (void)state;
  MDG_SCOPED_ARENA(arena);
  assert_ok(mdg_write_file("file", mdg_write_string, "old", &test_error));
  assert_fails(mdg_write_file("file", give_up_halfway, "half", &test_error), MDG_ERROR_MEMORY, "gave up");
  assert_string_equal(contents(&arena, "file"), "old");
  glob_t drafts;
  assert_that(glob(".mdgauge*", 0, NULL, &drafts) == GLOB_NOMATCH);
  assert_fails(mdg_write_file("file/inside", mdg_write_string, "", &test_error), MDG_ERROR_FILE, "cannot make");
  assert_fails(mdg_write_file(".", mdg_write_string, "", &test_error), MDG_ERROR_FILE, "cannot write");

  assert_that(symlink("file", "link") == 0);
  assert_ok(mdg_write_file("link", mdg_write_string, "new", &test_error));
  assert_string_equal(contents(&arena, "file"), "new");
}

static void a_child_gets_its_arguments_as_they_are(void **state) {
  (void)state;
  MDG_SCOPED_ARENA(arena);
  mdg_child child;
  assert_ok(mdg_write_file("there/note", mdg_write_string, "text ", &test_error));
  const char *const arguments[] = {"sh", "-c", "cat - note; printf %s \"$0\" >&2; exit 3", "$HOME *", NULL};
  assert_ok(mdg_run_program(&arena, arguments, "there", &child, &test_error));
  assert_that(child.exit_status == 3);
  assert_string_equal(child.output, "text $HOME *");
  assert_fails(mdg_run_program(&arena, (const char *[]){"./absent", NULL}, NULL, &child, &test_error),
               MDG_ERROR_UNAVAILABLE, "cannot start ./absent");
}

static void data_is_found_from_any_folder(void **state) {
  (void)state;
  MDG_SCOPED_ARENA(arena);
  char folder[PATH_MAX], path[PATH_MAX];
  assert_ok(mdg_data_folder("plots", folder, &test_error));
  assert_ok(mdg_path(path, &test_error, "%s/style.gp", folder));
  assert_that(strstr(contents(&arena, path), "set terminal"));

  assert_that(setenv("MDGAUGE_DATA", "mine", 1) == 0);
  assert_fails(mdg_data_folder("plots", folder, &test_error), MDG_ERROR_INPUT, "MDGAUGE_DATA");
  assert_ok(mdg_make_folders("mine/plots/", &test_error));
  assert_ok(mdg_data_folder("plots", folder, &test_error));
  assert_that(folder[0] == '/' && strstr(folder, "/mine/plots") && unsetenv("MDGAUGE_DATA") == 0);
}

/* Runs the build's provenance step on the sources in this folder, and returns what it wrote. */
static const char *provenance(mdg_arena *arena) {
  static const char script[] = MDG_SOURCE_FOLDER "/cmake/provenance.cmake";
  char here[PATH_MAX], sources[PATH_MAX];
  assert_that(getcwd(here, sizeof here));
  assert_ok(mdg_path(sources, &test_error, "-Dsource_folder=%s", here));
  mdg_child cmake;
  assert_ok(mdg_run_program(arena, (const char *[]){"cmake", "-Doutput=out.c", sources, "-P", script, NULL}, NULL,
                            &cmake, &test_error));
  assert_string_equal(cmake.output, "");
  return contents(arena, "out.c");
}

static void the_kernel_hash_follows_the_kernels_outside_git(void **state) {
  (void)state;
  MDG_SCOPED_ARENA(arena);
  assert_ok(mdg_write_file("gpu/potentials/sw.cu", mdg_write_string, "one", &test_error));
  const char *first = provenance(&arena);
  assert_that(strstr(first, ".commit = \"\""));
  assert_ok(mdg_write_file("gpu/potentials/sw.cu~", mdg_write_string, "an editor's copy", &test_error));
  assert_string_equal(provenance(&arena), first);
  assert_ok(mdg_write_file("gpu/potentials/sw.cu", mdg_write_string, "two", &test_error));
  assert_string_not_equal(provenance(&arena), first);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(names_hold_only_settings_that_are_not_the_default),
                                     test_in_scratch(timings_have_repetitions_and_aggregates),
                                     test_in_scratch(odd_numbers_and_bytes_survive),
                                     test_in_scratch(a_saved_record_holds_no_absolute_path),
                                     cmocka_unit_test(the_context_names_the_build_and_the_gpu),
                                     test_in_scratch(damaged_records_are_refused),
                                     test_in_scratch(a_file_is_written_whole_or_not_at_all),
                                     test_in_scratch(a_child_gets_its_arguments_as_they_are),
                                     test_in_scratch(data_is_found_from_any_folder),
                                     test_in_scratch(the_kernel_hash_follows_the_kernels_outside_git)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
