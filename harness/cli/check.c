/* mdgauge check, bench and suite: three plans for one campaign. */
#include "core/files.h"
#include "harness/cli/self_test.h"
#include "harness/records/record.h"
#include "harness/report/report.h"
#include "harness/run/campaign.h"
#include "harness/run/destination.h"
#include "harness/run/processes.h"

#define ALL_TARGETS "Without --backend it covers ref/double, gpu/mixed and gpu/double, and skips a missing GPU."

static mdg_status run_cases(mdg_call *call, bool timed, mdg_error *error) {
  mdg_plan plan = {0};
  MDG_TRY(mdg_plan_cases(call, timed, &plan, error));
  return mdg_campaign_deliver(call, &plan, (mdg_destination){.record_path = call->request.out_file}, error);
}

static mdg_status run_check(mdg_call *call, mdg_error *error) {
  if (mdg_wants_self_test(&call->request)) return mdg_run_self_test(call, error);
  return run_cases(call, false, error);
}

static mdg_status run_against(mdg_call *call, mdg_error *error) {
  mdg_request *arguments = &call->request;
  json_auto_t *old = NULL;
  mdg_plan plan = {0};
  MDG_TRY(mdg_record_load(arguments->against, &old, error));
  if (!arguments->processes) arguments->processes = MDG_TRACKING_PROCESSES;
  MDG_TRY(arguments->operands.count || arguments->sizes.count ? mdg_plan_cases(call, true, &plan, error)
                                                              : mdg_plan_record(call, old, &plan, error));
  const mdg_destination to = {.record_path = arguments->out_file, .against = old};
  return mdg_campaign_deliver(call, &plan, to, error);
}

static mdg_status run_bench(mdg_call *call, mdg_error *error) {
  if (call->request.against) return run_against(call, error);
  if (call->request.bisect) return MDG_FAIL(error, MDG_ERROR_INPUT, "--bisect needs --against RECORD");
  return run_cases(call, true, error);
}

static mdg_status run_suite(mdg_call *call, mdg_error *error) {
  const mdg_request *arguments = &call->request;
  if (arguments->quick && arguments->full) return MDG_FAIL(error, MDG_ERROR_INPUT, "give --quick or --full, not both");
  char record_path[PATH_MAX];
  mdg_plan plan = {0};
  MDG_TRY(mdg_path(record_path, error, "%s/record.json", arguments->out_folder));
  MDG_TRY(mdg_report_check_folder(arguments->out_folder, error));
  MDG_TRY(mdg_check_record_path(arguments, record_path, error));
  MDG_TRY(mdg_plan_suite(call, arguments->full ? MDG_SUITE_FULL : MDG_SUITE_QUICK, &plan, error));
  return mdg_campaign_deliver(call, &plan, (mdg_destination){record_path, arguments->out_folder}, error);
}

const mdg_command mdg_check_command = {
    .name = "check",
    .operands = "[CASE...]",
    .summary = "the gates: is each kernel right?",
    .details = "Runs the gates on each case; with none, on the built-in cases at their quick sizes.\n" ALL_TARGETS,
    .most_operands = INT64_MAX,
    .options = MDG_TAKES(SHRINK) | MDG_TAKES(SHRINK_FOLDER) | MDG_CHECK_OPTIONS | MDG_SELF_TEST_OPTIONS,
    .run = run_check};

const mdg_command mdg_bench_command = {
    .name = "bench",
    .operands = "[CASE...]",
    .summary = "the gates, then timings of what passed",
    .details =
        "Runs the gates on each case, then times the step, each stage and each kernel of what passed.\n"
        "With no case it takes the built-in ones at their quick sizes.\n" ALL_TARGETS,
    .most_operands = INT64_MAX,
    .options = MDG_CHECK_OPTIONS | MDG_TAKES(TIME_LIMIT) | MDG_TAKES(SCALING) | MDG_TAKES(TUNE) | MDG_TAKES(PROCESSES) |
               MDG_TAKES(AGAINST) | MDG_TAKES(BISECT) | MDG_TAKES(THRESHOLD),
    .run = run_bench};

const mdg_command mdg_suite_command = {
    .name = "suite",
    .operands = "",
    .summary = "the main job: check, time and report on the built-in cases",
    .details = "Checks and times the built-in cases, and writes DIR/record.json and DIR/index.html.\n" ALL_TARGETS,
    .options = MDG_TAKES(QUICK) | MDG_TAKES(FULL) | MDG_TAKES(SHARD) | MDG_TAKES(OUT_FOLDER) | MDG_TAKES(LABEL) |
               MDG_TAKES(PLUGIN_TIMEOUT) | MDG_TAKES(TIME_LIMIT) | MDG_TAKES(PROCESSES) | MDG_TARGET_OPTIONS,
    .run = run_suite};
