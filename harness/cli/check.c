/* mdgauge check, bench and suite: three tasks for the library. */
#include "harness/cli/command.h"
#include "harness/cli/watch.h"

#define ALL_TARGETS "Without --backend it covers ref/double, gpu/mixed and gpu/double, and skips a missing GPU."

static mdg_status run_task(mdg_call *call, mdg_task task, mdg_error *error) {
  mdg_request *request = &call->request;
  mdg_result *result;
  request->task = task;
  mdg_watch_reader(!request->out_file && !request->out_folder && !request->shrink);
  const mdg_status status = mdg_run(request, &result, error);
  call->failed = mdg_result_verdict(result) == MDG_FAILED;
  call->unsure = mdg_result_verdict(result) == MDG_UNKNOWN;
  mdg_result_free(result);
  return status;
}

static mdg_status run_check(mdg_call *call, const mdg_arguments *arguments, mdg_error *error) {
  return mdg_wants_self_test(arguments) ? mdg_run_self_test(call, arguments, error) : run_task(call, MDG_CHECK, error);
}

static mdg_status run_bench(mdg_call *call, const mdg_arguments *arguments, mdg_error *error) {
  (void)arguments;
  return run_task(call, MDG_BENCH, error);
}

static mdg_status run_suite(mdg_call *call, const mdg_arguments *arguments, mdg_error *error) {
  if (arguments->quick && arguments->full) return MDG_FAIL(error, MDG_ERROR_INPUT, "give --quick or --full, not both");
  return run_task(call, arguments->full ? MDG_FULL_SUITE : MDG_QUICK_SUITE, error);
}

const mdg_command mdg_check_command = {
    .name = "check",
    .operands = "[CASE...]",
    .summary = "the gates: is each kernel right?",
    .details = "Runs the gates on each case; with none, on the built-in cases at their quick sizes.\n" ALL_TARGETS,
    .most_operands = INT64_MAX,
    .options =
        MDG_TAKES(JOBS) | MDG_TAKES(SHRINK) | MDG_TAKES(SHRINK_FOLDER) | MDG_CHECK_OPTIONS | MDG_SELF_TEST_OPTIONS,
    .run = run_check};

const mdg_command mdg_bench_command = {
    .name = "bench",
    .operands = "[CASE...]",
    .summary = "the gates, then timings of what passed",
    .details =
        "Runs the gates on each case, then times the step, each stage and each kernel of what passed.\n"
        "With no case it takes the built-in ones at their quick sizes.\n" ALL_TARGETS,
    .most_operands = INT64_MAX,
    .options = MDG_CHECK_OPTIONS | MDG_TAKES(JOBS) | MDG_TAKES(TIME_LIMIT) | MDG_TAKES(SCALING) | MDG_TAKES(TUNE) |
               MDG_TAKES(PROCESSES) | MDG_TAKES(AGAINST) | MDG_TAKES(BISECT) | MDG_TAKES(THRESHOLD),
    .run = run_bench};

const mdg_command mdg_suite_command = {
    .name = "suite",
    .operands = "",
    .summary = "the main job: check, time and report on the built-in cases",
    .details = "Checks and times the built-in cases, and writes DIR/record.json and DIR/index.html.\n" ALL_TARGETS,
    .options = MDG_TAKES(QUICK) | MDG_TAKES(FULL) | MDG_TAKES(SHARD) | MDG_TAKES(OUT_FOLDER) | MDG_TAKES(LABEL) |
               MDG_TAKES(PLUGIN_TIMEOUT) | MDG_TAKES(TIME_LIMIT) | MDG_TAKES(PROCESSES) | MDG_TAKES(JOBS) |
               MDG_TARGET_OPTIONS,
    .run = run_suite};
