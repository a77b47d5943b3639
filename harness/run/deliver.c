/* The end of a campaign: its record, its report, its table and its verdict. */
#include <unistd.h>

#include "core/files.h"
#include "core/json.h"
#include "core/product.h"
#include "harness/cli/output.h"
#include "harness/report/comparison.h"
#include "harness/report/report.h"
#include "harness/run/campaign.h"
#include "harness/run/keep.h"

/* Fewer make no history, and the report would set them beside the new record as its equals. */
enum { LEAST_EARLIER_DRAWN = 3 };

static mdg_status write_comparison(FILE *stream, const void *comparison, mdg_error *error) {
  return mdg_comparison_print(comparison, true, false, stream, error);
}

static mdg_status report(const mdg_call *call, json_t *record, const mdg_comparison *comparison, mdg_destination to,
                         mdg_error *error) {
  json_t **records;
  MDG_NEW(call->arena, records, to.earlier_count + 1, error);
  json_auto_t *shown = json_deep_copy(record);
  if (!shown) return MDG_FAIL(error, MDG_ERROR_MEMORY, "out of memory for a copy of the record");
  if (comparison) MDG_TRY(mdg_comparison_add_checks(comparison, shown, error));
  int32_t count = 0;
  for (; to.earlier_count >= LEAST_EARLIER_DRAWN && count < to.earlier_count; count++)
    records[count] = to.earlier[count];
  records[count++] = shown;
  MDG_TRY(mdg_report_write(records, count, to.report_folder, call->log, error));
  if (!comparison) return mdg_product_remove_file(to.report_folder, "comparison.md", error);
  return mdg_product_write_file(to.report_folder, "comparison.md", write_comparison, comparison, error);
}

/* An earlier record that stays keeps its report too. */
static mdg_status save(mdg_call *call, const json_t *record, bool stopped, mdg_destination *to, mdg_error *error) {
  if (!to->record_path) return MDG_OK;
  if (!stopped && !to->replaces && mdg_keep_spares(call, record, to->record_path)) {
    to->report_folder = NULL;
    return MDG_OK;
  }
  char beside[PATH_MAX];
  const char *path = stopped && !to->replaces ? mdg_keep_beside(call, to->record_path, beside) : to->record_path;
  const mdg_status status = mdg_keep_record(call, record, path, error);
  if (status != MDG_OK || path != to->record_path) to->report_folder = NULL;
  return status;
}

/* A run in which everything was skipped replaces a report only to say that something is amiss. */
static bool spares_report(const json_t *record, const mdg_comparison *comparison, const char *folder) {
  char page[PATH_MAX];
  mdg_error unused;
  if (!mdg_record_all_skipped(record) || (comparison && mdg_comparison_verdict(comparison) != MDG_PASS)) return false;
  return mdg_path(page, &unused, "%s/index.html", folder) == MDG_OK && access(page, F_OK) == 0;
}

static void print_tunings(const json_t *record) {
  const json_t *tunings = json_object_get(json_object_get(record, "context"), "tuned");
  for (size_t t = 0; t < json_array_size(tunings); t++) {
    const json_t *tuning = json_array_get(tunings, t);
    const char *line = mdg_json_get_text(tuning, "set"), *idle = mdg_json_get_text(tuning, "no_effect");
    printf("\nTuned %s: ", mdg_json_get_text(tuning, "name"));
    if (*line)
      printf("%.3g times as fast with\n  %s\n", mdg_json_get_number(tuning, "speedup"), line);
    else
      puts("nothing beats the defaults");
    if (*idle) printf("  no effect: %s\n", idle);
  }
}

static mdg_status print(const mdg_call *call, json_t *record, const mdg_comparison *comparison,
                        const char *report_folder, mdg_error *error) {
  MDG_UNINTERRUPTED;
  mdg_keep_stop();
  const bool json = call->request.json;
  if (json && comparison) MDG_TRY(mdg_json_set(record, "comparison", mdg_comparison_json(comparison), error));
  MDG_TRY((json ? mdg_record_print : mdg_report_text)(record, stdout, error));
  if (!json) print_tunings(record);
  if (!json && comparison) {
    (void)putchar('\n');
    MDG_TRY(mdg_comparison_print(comparison, false, false, stdout, error));
  }
  if (!json && call->request.cdash) mdg_print_measurements(record);
  if (report_folder) (void)fprintf(json ? stderr : stdout, "The report is %s/index.html\n", report_folder);
  return mdg_flush_output(error);
}

static mdg_status judge(mdg_call *call, const json_t *record, mdg_error *error) {
  call->failed = mdg_record_count_checks(record, "", MDG_FAILED) > 0;
  call->unsure = mdg_record_count_checks(record, "", MDG_UNKNOWN) > 0;
  if (!mdg_record_all_skipped(record)) return MDG_OK;
  const json_t *first = json_array_get(json_object_get(record, "checks"), 0);
  const char *reason = first ? mdg_json_get_text(first, "reason") : "there are no cases";
  return MDG_FAIL(error, MDG_ERROR_UNAVAILABLE, "nothing could be checked: %s", reason);
}

/* A wrong word sends a bisection down the wrong half, so any doubt is an error, which main makes status 125. */
static mdg_status judge_commit(mdg_call *call, const mdg_comparison *comparison, mdg_error *error) {
  const int64_t *outcomes = comparison->outcomes;
  const char *doubt = mdg_comparison_doubt(comparison);
  call->failed = outcomes[MDG_NOW_FAILS] || outcomes[MDG_LESS_ACCURATE] || (outcomes[MDG_SLOWER] && !doubt);
  if (call->failed) return MDG_OK;
  if (outcomes[MDG_STILL_FAILS]) doubt = "a gate fails here and in the record";
  if (outcomes[MDG_NOW_SKIPPED]) doubt = "a gate of the record was skipped";
  if (outcomes[MDG_COULD_NOT_TELL]) doubt = "a gate could not tell";
  if (outcomes[MDG_UNSURE]) doubt = "a timing is too noisy to judge; more --processes would help";
  if (!comparison->common_timings) doubt = "no timing is in both this run and the record";
  return doubt ? MDG_FAIL(error, MDG_ERROR_UNAVAILABLE, "cannot tell: %s", doubt) : MDG_OK;
}

static mdg_status judge_against(mdg_call *call, const mdg_comparison *comparison, mdg_error *error) {
  if (call->request.bisect) return judge_commit(call, comparison, error);
  call->failed |= mdg_regressions(comparison) > 0;
  call->unsure |= comparison->unknowns > 0;
  if (call->failed || comparison->common_rows > 0 || !call->request.against) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_INPUT, "this run and %s have no row in common", call->request.against);
}

static mdg_status compare(const mdg_call *call, const json_t *record, const json_t *old,
                          const mdg_comparison **comparison, mdg_error *error) {
  if (!old) return MDG_OK;
  MDG_SCOPED_BASELINE(baseline);
  mdg_comparison *made;
  MDG_NEW(call->arena, made, 1, error);
  MDG_TRY(mdg_baseline_of_record(&baseline, old, error));
  MDG_TRY(mdg_compare_with(call->arena, &baseline, record, call->request.threshold / 100, true, made, error));
  *comparison = made;
  return MDG_OK;
}

/* Standard output gets the record once, as the command's JSON. */
static const char *unless_printed(const mdg_call *call, const char *path) {
  return path && call->request.json && mdg_is_open_as(path, STDOUT_FILENO) ? NULL : path;
}

mdg_status mdg_campaign_conclude(mdg_call *call, json_t *record, mdg_status status, mdg_destination to,
                                 mdg_error *error) {
  const mdg_comparison *comparison = to.comparison;
  to.record_path = unless_printed(call, to.record_path);
  /* A shard with nothing to do must still show that it ran. */
  if (json_array_size(json_object_get(record, "checks")) > 0 || (status == MDG_OK && call->request.shard)) {
    mdg_error cause;
    mdg_keep_first_error(call, save(call, record, status != MDG_OK, &to, &cause), &cause, &status, error);
    mdg_keep_first_error(call, compare(call, record, to.against, &comparison, &cause), &cause, &status, error);
    if (to.report_folder && spares_report(record, comparison, to.report_folder)) to.report_folder = NULL;
    const mdg_status drawn = to.report_folder ? report(call, record, comparison, to, &cause) : MDG_OK;
    mdg_keep_first_error(call, drawn, &cause, &status, error);
    const mdg_status printed = print(call, record, comparison, drawn == MDG_OK ? to.report_folder : NULL, &cause);
    mdg_keep_first_error(call, printed, &cause, &status, error);
  }
  MDG_TRY(status);
  if (!comparison || comparison->accepted) return judge(call, record, error);
  /* A run in which everything was skipped is no mere skip if something ran before. */
  if (!mdg_record_all_skipped(record) || mdg_comparison_verdict(comparison) == MDG_PASS)
    MDG_TRY(judge(call, record, error));
  return judge_against(call, comparison, error);
}

mdg_status mdg_campaign_deliver(mdg_call *call, const mdg_plan *plan, mdg_destination to, mdg_error *error) {
  json_auto_t *record = NULL;
  const mdg_status status = mdg_campaign_run(call, plan, unless_printed(call, to.record_path), &record, error);
  return mdg_campaign_conclude(call, record, status, to, error);
}
