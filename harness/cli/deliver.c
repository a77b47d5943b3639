/* The end of a campaign: its record, its report, its table and its verdict. */
#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness/cli/campaign.h"
#include "harness/cli/output.h"
#include "harness/files.h"
#include "harness/history/compare.h"
#include "harness/history/json.h"
#include "harness/report/report.h"

/* Fewer make no history, and the report would set them beside the new record as its equals. */
enum { LEAST_EARLIER_DRAWN = 3 };

/* 0 if a file could be made at `path`, with any missing folders; else the errno. */
static int why_unwritable(char *path) {
  struct stat file;
  if (stat(path, &file) == 0 && !S_ISREG(file.st_mode)) return S_ISDIR(file.st_mode) ? EISDIR : 0;
  if (path[strlen(path) - 1] == '/') return EISDIR;
  for (;;) {
    path = dirname(path);
    if (stat(path, &file) == 0) break;
    if (errno != ENOENT || strcmp(path, ".") == 0) return errno;
  }
  if (!S_ISDIR(file.st_mode)) return ENOTDIR;
  return access(path, W_OK | X_OK) == 0 ? 0 : errno;
}

/* Better known before a long run than after it. */
static mdg_status check_writable(const char *path, mdg_error *error) {
  char copy[PATH_MAX];
  MDG_TRY(mdg_path(copy, error, "%s", path));
  const int cause = why_unwritable(copy);
  return cause ? MDG_FAIL(error, MDG_ERROR_FILE, "cannot write %s: %s", path, strerror(cause)) : MDG_OK;
}

static mdg_status write_comparison(FILE *stream, const void *comparison, mdg_error *error) {
  return mdg_comparison_print(comparison, true, false, stream, error);
}

static mdg_status report(const mdg_call *call, json_t *record, const mdg_comparison *comparison, mdg_destination to,
                         mdg_error *error) {
  char path[PATH_MAX];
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
  MDG_TRY(mdg_path(path, error, "%s/comparison.md", to.report_folder));
  if (comparison) return mdg_write_file(path, write_comparison, comparison, error);
  (void)unlink(path);
  return MDG_OK;
}

static mdg_status save(const mdg_call *call, json_t *record, const mdg_comparison *comparison, mdg_destination to,
                       mdg_error *error) {
  if (to.record_path) MDG_TRY(mdg_record_save(record, to.record_path, error));
  return to.report_folder ? report(call, record, comparison, to, error) : MDG_OK;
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
  const bool json = call->arguments.json;
  if (json && comparison) MDG_TRY(mdg_json_set(record, "comparison", mdg_comparison_json(comparison), error));
  MDG_TRY((json ? mdg_record_print : mdg_report_text)(record, stdout, error));
  if (!json) print_tunings(record);
  if (!json && comparison) {
    (void)putchar('\n');
    MDG_TRY(mdg_comparison_print(comparison, false, false, stdout, error));
  }
  if (!json && call->arguments.cdash) mdg_print_measurements(record);
  if (report_folder) (void)fprintf(json ? stderr : stdout, "The report is %s/index.html\n", report_folder);
  return mdg_flush_output(error);
}

/* Of several errors the first decides the exit status, and the others become notes. */
static void keep_first(const mdg_call *call, mdg_status next, const mdg_error *cause, mdg_status *first,
                       mdg_error *error) {
  if (next == MDG_OK) return;
  if (*first != MDG_OK) {
    MDG_NOTE(call->log, "%s", cause->message);
    return;
  }
  *first = next;
  *error = *cause;
}

static mdg_status judge(mdg_call *call, const json_t *record, mdg_error *error) {
  call->failed = mdg_record_count_checks(record, "", MDG_FAILED) > 0;
  if (call->failed || mdg_record_count_checks(record, "", MDG_PASS) > 0) return MDG_OK;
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
  if (outcomes[MDG_UNSURE]) doubt = "a row is past the threshold but within the noise; more --processes would help";
  if (!comparison->common_timings) doubt = "no timing is in both this run and the record";
  return doubt ? MDG_FAIL(error, MDG_ERROR_UNAVAILABLE, "cannot tell: %s", doubt) : MDG_OK;
}

static mdg_status judge_against(mdg_call *call, const mdg_comparison *comparison, mdg_error *error) {
  if (call->arguments.bisect) return judge_commit(call, comparison, error);
  call->failed |= mdg_regressions(comparison) > 0;
  if (call->failed || comparison->common_rows > 0 || !call->arguments.against) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_INPUT, "this run and %s have no row in common", call->arguments.against);
}

static mdg_status compare(const mdg_call *call, const json_t *record, mdg_destination to, mdg_comparison **comparison,
                          mdg_error *error) {
  const int64_t count = to.earlier_count < call->arguments.recent ? to.earlier_count : call->arguments.recent;
  mdg_comparison *made;
  if (count == 0) return MDG_OK;
  MDG_NEW(call->arena, made, 1, error);
  MDG_TRY(mdg_compare(call->arena, to.earlier + to.earlier_count - count, count, record,
                      call->arguments.threshold / 100, made, error));
  *comparison = made;
  return MDG_OK;
}

mdg_status mdg_campaign_conclude(mdg_call *call, json_t *record, mdg_status status, mdg_destination to,
                                 mdg_error *error) {
  mdg_comparison *comparison = NULL;
  /* A shard with nothing to do must still show that it ran. */
  if (json_array_size(json_object_get(record, "checks")) > 0 || (status == MDG_OK && call->arguments.shard)) {
    mdg_error cause;
    keep_first(call, compare(call, record, to, &comparison, &cause), &cause, &status, error);
    const mdg_status saved = save(call, record, comparison, to, &cause);
    keep_first(call, saved, &cause, &status, error);
    const mdg_status printed = print(call, record, comparison, saved == MDG_OK ? to.report_folder : NULL, &cause);
    keep_first(call, printed, &cause, &status, error);
  }
  MDG_TRY(status);
  /* Gates that passed before and are all skipped now are a regression, not a skip. */
  if (!comparison || !mdg_regressions(comparison)) MDG_TRY(judge(call, record, error));
  return comparison ? judge_against(call, comparison, error) : MDG_OK;
}

mdg_status mdg_campaign_deliver(mdg_call *call, const mdg_plan *plan, mdg_destination to, mdg_error *error) {
  if (to.record_path) MDG_TRY(check_writable(to.record_path, error));
  json_auto_t *record = NULL;
  const mdg_status status = mdg_campaign_run(call, plan, to.record_path, &record, error);
  return mdg_campaign_conclude(call, record, status, to, error);
}
