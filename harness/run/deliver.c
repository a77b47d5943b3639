/* The end of a campaign: its record, its report, its comparison and its verdict. */
#include <unistd.h>

#include "core/files.h"
#include "core/json.h"
#include "core/product.h"
#include "harness/report/comparison.h"
#include "harness/report/report.h"
#include "harness/run/campaign.h"
#include "harness/run/keep.h"

/* Fewer make no history, and the report would set them beside the new record as its equals. */
enum { LEAST_EARLIER_DRAWN = 3, MOST_EARLIER_DRAWN = 90 };

static mdg_status write_comparison(FILE *stream, const void *comparison, mdg_error *error) {
  return mdg_comparison_print(comparison, true, false, stream, error);
}

static mdg_status report(const mdg_call *call, json_t *record, const mdg_comparison *comparison, mdg_destination to,
                         mdg_error *error) {
  json_auto_t *shown = json_deep_copy(record);
  if (!shown) return MDG_FAIL(error, MDG_ERROR_MEMORY, "out of memory for a copy of the record");
  if (comparison) MDG_TRY(mdg_comparison_add_checks(comparison, shown, error));
  json_t *room[MOST_EARLIER_DRAWN + 1], **last = room + MOST_EARLIER_DRAWN, **records = last;
  *last = shown;
  for (int64_t r = to.earlier_count - 1; r >= 0 && records > room; r--)
    if (mdg_record_is_whole(to.earlier[r])) *--records = to.earlier[r];
  if (last - records < LEAST_EARLIER_DRAWN) records = last;
  const int32_t count = (int32_t)(last - records) + 1;
  MDG_TRY(mdg_report_write(&(mdg_report_options){.newest_decides = true}, records, count, to.report_folder, call->log,
                           error));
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

static mdg_status show(const mdg_call *call, mdg_error *error) {
  MDG_UNINTERRUPTED;
  mdg_keep_stop();
  return call->request.show ? call->request.show(call->request.show_context, call->result, error) : MDG_OK;
}

static mdg_status judge(mdg_call *call, const json_t *record, mdg_error *error) {
  call->failed = mdg_record_count_checks(record, "", MDG_FAILED) > 0;
  call->unsure = mdg_record_count_checks(record, "", MDG_UNKNOWN) > 0;
  if (!mdg_record_all_skipped(record)) return MDG_OK;
  const json_t *first = json_array_get(json_object_get(record, "checks"), 0);
  const char *reason = first ? mdg_json_get_text(first, "reason") : "there are no cases";
  return MDG_FAIL(error, MDG_ERROR_UNAVAILABLE, "nothing could be checked: %s", reason);
}

/* A wrong word sends a bisection down the wrong half, so any doubt is an error, for which the command exits with 125.
 */
static mdg_status judge_commit(mdg_call *call, const mdg_comparison *comparison, mdg_error *error) {
  const int64_t *outcomes = comparison->outcomes;
  const char *doubt = comparison->throttled ? "a device was throttled" : NULL;
  if (comparison->other_hardware) doubt = "the records are from different hardware";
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
  mdg_comparison *made;
  MDG_NEW(call->arena, made, 1, error);
  MDG_TRY(mdg_compare(call->arena, old, record, call->request.threshold / 100, true, made, error));
  *comparison = made;
  return MDG_OK;
}

static mdg_status judge_run(mdg_call *call, const json_t *record, const mdg_comparison *comparison, mdg_error *error) {
  if (!comparison || comparison->accepted) return judge(call, record, error);
  /* A run in which everything was skipped is no mere skip if something ran before. */
  if (!mdg_record_all_skipped(record) || mdg_comparison_verdict(comparison) == MDG_PASS)
    MDG_TRY(judge(call, record, error));
  return judge_against(call, comparison, error);
}

static mdg_verdict verdict_of(const mdg_call *call, const json_t *record, mdg_status status) {
  if (status == MDG_OK) return call->failed ? MDG_FAILED : call->unsure ? MDG_UNKNOWN : MDG_PASS;
  return status == MDG_ERROR_UNAVAILABLE && mdg_record_all_skipped(record) ? MDG_SKIP : MDG_UNKNOWN;
}

/* Returns the first error, of the run or of this. */
static mdg_status write_out(mdg_call *call, json_t *record, mdg_status status, mdg_destination to, mdg_error *error) {
  mdg_result *result = call->result;
  mdg_error cause;
  result->record = json_incref(record);
  result->comparison = to.comparison;
  mdg_keep_first_error(call, save(call, record, status != MDG_OK, &to, &cause), &cause, &status, error);
  mdg_keep_first_error(call, compare(call, record, to.against, &result->comparison, &cause), &cause, &status, error);
  if (!to.report_folder || spares_report(record, result->comparison, to.report_folder)) return status;
  const mdg_status drawn = report(call, record, result->comparison, to, &cause);
  mdg_keep_first_error(call, drawn, &cause, &status, error);
  if (drawn == MDG_OK) result->report_folder = to.report_folder;
  return status;
}

mdg_status mdg_campaign_conclude(mdg_call *call, json_t *record, mdg_status status, mdg_destination to,
                                 mdg_error *error) {
  /* A shard with nothing to do must still show that it ran. */
  if (json_array_size(json_object_get(record, "checks")) == 0 && (status != MDG_OK || !call->request.shard))
    return status == MDG_OK ? judge_run(call, record, to.comparison, error) : status;
  status = write_out(call, record, status, to, error);
  mdg_error doubt, cause;
  const mdg_status judged = status == MDG_OK ? judge_run(call, record, call->result->comparison, &doubt) : MDG_OK;
  call->result->verdict = verdict_of(call, record, status == MDG_OK ? judged : status);
  mdg_keep_first_error(call, show(call, &cause), &cause, &status, error);
  MDG_TRY(status);
  if (judged != MDG_OK) *error = doubt;
  return judged;
}

mdg_status mdg_campaign_deliver(mdg_call *call, const mdg_plan *plan, mdg_destination to, mdg_error *error) {
  json_auto_t *record = NULL;
  const mdg_status status = mdg_campaign_run(call, plan, to.record_path, &record, error);
  return mdg_campaign_conclude(call, record, status, to, error);
}
