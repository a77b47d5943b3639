/* libmdgauge.so as another program meets it: through the public header alone. */
#include <locale.h>
#include <math.h>
#include <omp.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>
#include <jansson.h>
#include <mdgauge/mdgauge.h>

static mdg_error error;
static const char *const narrow = "narrow", *const forces_gate = "forces";
static const int64_t atoms = 16;

static mdg_request small_request(mdg_task task) {
  mdg_request request;
  mdg_default_request(&request, sizeof request);
  request.task = task;
  request.cases = (mdg_names){&narrow, 1};
  request.sizes = (mdg_counts){&atoms, 1};
  request.gates = (mdg_names){&forces_gate, 1};
  request.threads = 1;
  request.time_limit = 0.02;
  return request;
}

/* The caller releases the record. Nothing may reach the standard streams meanwhile. */
static json_t *run(const mdg_request *request, mdg_status status, mdg_verdict verdict) {
  mdg_result *result;
  const char *text;
  const int said = memfd_create("said", 0), output = dup(STDOUT_FILENO), messages = dup(STDERR_FILENO);
  (void)fflush(NULL);
  (void)dup2(said, STDOUT_FILENO), (void)dup2(said, STDERR_FILENO);
  const mdg_status got = mdg_run(request, &result, &error);
  (void)fflush(NULL);
  (void)dup2(output, STDOUT_FILENO), (void)dup2(messages, STDERR_FILENO);
  assert_int_equal(lseek(said, 0, SEEK_END), 0);
  (void)close(said), (void)close(output), (void)close(messages);
  if (got != status) fail_msg("status %d: %s", got, got == MDG_OK ? "" : error.message);
  assert_int_equal(mdg_result_verdict(result), verdict);
  if (!result) return NULL;
  assert_int_equal(mdg_result_text(result, MDG_AS_JSON, &text, &error), MDG_OK);
  json_t *record = json_loads(text, 0, NULL);
  assert_non_null(record);
  mdg_result_free(result);
  return record;
}

static const json_t *row(const json_t *record, const char *list, const char *name) {
  const json_t *rows = json_object_get(record, list);
  for (size_t n = 0; n < json_array_size(rows); n++)
    if (strcmp(json_string_value(json_object_get(json_array_get(rows, n), "name")), name) == 0)
      return json_array_get(rows, n);
  return NULL;
}

static const char *status_of(const json_t *record, const char *check) {
  assert_non_null(row(record, "checks", check));
  return json_string_value(json_object_get(row(record, "checks", check), "status"));
}

/* The caller's own back end: the reference's forces, times `scale`. */

static double scale;
static int64_t calls;

static mdg_status scaled_forces(void *handle, const mdg_outputs *outputs, mdg_error *cause) {
  calls++;
  MDG_TRY(mdg_ref_backend()->forces(handle, outputs, cause));
  for (int64_t i = 0; outputs->force && i < atoms; i++) outputs->force[i].x *= scale;
  return MDG_OK;
}

static const mdg_plugin *own_plugin(double factor) {
  static mdg_backend backend = {sizeof backend, MDG_BACKEND_VERSION, "own", .precisions = MDG_DOUBLE};
  static const mdg_plugin plugin = {sizeof plugin, MDG_BACKEND_VERSION, &backend};
  backend.create = mdg_ref_backend()->create;
  backend.destroy = mdg_ref_backend()->destroy;
  backend.set_state = mdg_ref_backend()->set_state;
  backend.forces = scaled_forces;
  scale = factor;
  calls = 0;
  return &plugin;
}

static void own_tables_are_checked_and_timed_here(void **unused) {
  (void)unused;
  mdg_request request = small_request(MDG_BENCH);
  request.plugin = own_plugin(1);
  json_auto_t *right = run(&request, MDG_OK, MDG_PASS);
  assert_true(calls > 0);
  assert_string_equal(status_of(right, "narrow-16/timing/own/double"), "pass");
  assert_non_null(row(right, "benchmarks", "narrow-16/forces/own/double_median"));

  request.plugin = own_plugin(1 + 1e-6);
  json_auto_t *wrong = run(&request, MDG_OK, MDG_FAILED);
  assert_string_equal(status_of(wrong, "narrow-16/forces/own/double"), "fail");
  assert_int_equal(json_array_size(json_object_get(wrong, "benchmarks")), 0);
}

static void count_note(void *count, mdg_log_kind kind, const char *line) {
  *(int *)count += kind == MDG_LOG_NOTE && strstr(line, "forces by sw-c");
}

static void a_plug_in_gets_processes_and_is_ranked(void **unused) {
  (void)unused;
  int notes = 0;
  const char *const path = MDG_SW_PLUGIN;
  mdg_request request = small_request(MDG_BENCH);
  request.backends = (mdg_names){&path, 1};
  request.log = &(mdg_log){count_note, &notes};
  request.processes = 2;
  json_auto_t *alone = run(&request, MDG_OK, MDG_PASS);
  assert_non_null(row(alone, "benchmarks", "narrow-16/forces/sw-c/double_median"));
  assert_int_equal(notes, 1);

  request.processes = 0;
  request.plugin = own_plugin(1);
  json_auto_t *both = run(&request, MDG_OK, MDG_PASS);
  const json_t *median = row(both, "benchmarks", "narrow-16/forces/own/double_median");
  assert_int_equal(json_array_size(json_object_get(median, "rivals")), 2);
}

static void the_callers_settings_stay(void **unused) {
  (void)unused;
  struct sigaction action;
  omp_set_num_threads(3);
  const mdg_request request = small_request(MDG_CHECK);
  json_auto_t *record = run(&request, MDG_OK, MDG_PASS);
  assert_string_equal(status_of(record, "narrow-16/forces/ref/double"), "pass");
  assert_int_equal(omp_get_max_threads(), 3);
  assert_ptr_equal(uselocale(NULL), LC_GLOBAL_LOCALE);
  assert_int_equal(sigaction(SIGTERM, NULL, &action), 0);
  assert_true(action.sa_handler == SIG_DFL);
}

static void only_a_whole_run_passes(void **unused) {
  (void)unused;
  const char *const gate = "constraints", *const cases[] = {narrow, "/dev/null"};
  mdg_request request = small_request(MDG_CHECK);
  request.gates = (mdg_names){&gate, 1};
  json_auto_t *skipped = run(&request, MDG_ERROR_UNAVAILABLE, MDG_SKIP);
  assert_string_equal(status_of(skipped, "narrow-16/constraints/ref/double"), "skip");

  request = small_request(MDG_CHECK);
  request.cases = (mdg_names){cases, 2};
  json_auto_t *part = run(&request, MDG_ERROR_INPUT, MDG_UNKNOWN);
  assert_string_equal(status_of(part, "narrow-16/forces/ref/double"), "pass");
}

#define REFUSED(member, value, saying)                        \
  do {                                                        \
    mdg_request request = small_request(MDG_CHECK);           \
    request.member = (value);                                 \
    assert_null(run(&request, MDG_ERROR_INPUT, MDG_UNKNOWN)); \
    assert_non_null(strstr(error.message, saying));           \
  } while (0)

static void bad_requests_are_refused(void **unused) {
  (void)unused;
  REFUSED(size, 0, "mdg_default_request");
  REFUSED(size, sizeof(mdg_request) + 8, "newer");
  REFUSED(threads, -1, "`threads`");
  REFUSED(time_limit, NAN, "`time_limit`");
  REFUSED(gates.at, NULL, "`gates`");
  REFUSED(task, MDG_QUICK_SUITE, "its own cases");
  REFUSED(precision, "half", "'half'");
  REFUSED(plugin, &(mdg_plugin){0}, "version 0");
}

static double energy_of(mdg_evaluator *evaluator, mdg_vec3 *first_force) {
  const mdg_outputs *outputs;
  double energy = 0;
  assert_int_equal(mdg_evaluator_forces(evaluator, true, &outputs, &error), MDG_OK);
  for (int64_t i = 0; i < atoms; i++) energy += outputs->atom_energy[i];
  *first_force = outputs->force[0];
  return energy;
}

static void a_move_changes_the_energy_by_the_force(void **unused) {
  (void)unused;
  const double step = 1e-5;
  const mdg_request request = small_request(MDG_CHECK);
  mdg_case *input;
  mdg_evaluator *evaluator;
  mdg_vec3 position[16], before, after;
  assert_int_equal(mdg_case_open("no such case", NULL, &input, &error), MDG_ERROR_INPUT);
  assert_null(input);
  assert_int_equal(mdg_case_open(narrow, &request, &input, &error), MDG_OK);
  const mdg_system *system = mdg_case_system(input);
  assert_int_equal(system->atom_count, atoms);
  assert_int_equal(mdg_evaluator_open(system, &request, &evaluator, &error), MDG_OK);
  assert_string_equal(mdg_evaluator_name(evaluator), "ref/double");

  const double start = energy_of(evaluator, &before);
  memcpy(position, system->state->position, sizeof position);
  position[0].x += step;
  assert_int_equal(mdg_evaluator_move(evaluator, NULL, position, NULL, &error), MDG_OK);
  const double slope = (energy_of(evaluator, &after) - start) / step;
  assert_true(fabs(before.x) > 1e-3);
  assert_true(fabs(slope + (before.x + after.x) / 2) < 1e-7);

  position[0].x = NAN;
  assert_int_equal(mdg_evaluator_move(evaluator, NULL, position, NULL, &error), MDG_ERROR_UNSTABLE);
  mdg_evaluator_close(evaluator);
  mdg_case_close(input);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(own_tables_are_checked_and_timed_here),
                                     cmocka_unit_test(a_plug_in_gets_processes_and_is_ranked),
                                     cmocka_unit_test(only_a_whole_run_passes),
                                     cmocka_unit_test(bad_requests_are_refused),
                                     cmocka_unit_test(a_move_changes_the_energy_by_the_force),
                                     cmocka_unit_test(the_callers_settings_stay)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
