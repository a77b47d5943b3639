/* The end of a campaign: its record, its report, its table and its verdict. */
#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness/cli/campaign.h"
#include "harness/cli/output.h"
#include "harness/files.h"
#include "harness/history/json.h"
#include "harness/history/record.h"
#include "harness/report/report.h"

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

static mdg_status save(const mdg_call *call, json_t *record, mdg_destination to, mdg_error *error) {
  if (to.record_path) MDG_TRY(mdg_record_save(record, to.record_path, error));
  return to.report_folder ? mdg_report_write(&record, 1, to.report_folder, call->log, error) : MDG_OK;
}

static mdg_status print(const mdg_call *call, const json_t *record, const char *report_folder, mdg_error *error) {
  const bool json = call->arguments.json;
  MDG_TRY((json ? mdg_record_print : mdg_report_text)(record, stdout, error));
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

mdg_status mdg_campaign_deliver(mdg_call *call, const mdg_plan *plan, mdg_destination to, mdg_error *error) {
  if (to.record_path) MDG_TRY(check_writable(to.record_path, error));
  json_auto_t *record = NULL;
  mdg_status status = mdg_campaign_run(call, plan, to.record_path, &record, error);
  if (json_array_size(json_object_get(record, "checks")) > 0) {
    mdg_error cause;
    const mdg_status saved = save(call, record, to, &cause);
    keep_first(call, saved, &cause, &status, error);
    keep_first(call, print(call, record, saved == MDG_OK ? to.report_folder : NULL, &cause), &cause, &status, error);
  }
  return status == MDG_OK ? judge(call, record, error) : status;
}
