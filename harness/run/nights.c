/* A night among the machine's earlier ones: filing it, judging it, and accepting it. */
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "core/json.h"
#include "core/text.h"
#include "harness/records/compare.h"
#include "harness/records/series.h"
#include "harness/records/shelf.h"
#include "harness/run/keep.h"
#include "harness/run/nightly.h"

typedef struct {
  const char *folder;
  const mdg_shelf *shelf;
  int64_t earlier_count; /* the first so many on the shelf came before it */
  json_t *record;
  bool accepted;
} night;

/* A GPU that is gone */

static bool found_no_gpu(const json_t *record) {
  if (*mdg_context_text(record, "gpu")) return false;
  MDG_JSON_EACH (check, json_object_get(record, "checks"))
    if (strncmp(mdg_name_in(check, "name").target, "gpu/", strlen("gpu/")) == 0) return true;
  return false;
}

static double last_accepted_date(const night *n) {
  for (int64_t r = n->earlier_count - 1; r >= 0; r--)
    if (mdg_is_accepted(n->shelf->paths[r])) return mdg_record_date(n->shelf->records[r]);
  return -INFINITY;
}

/* Sets `*reason` if the folder has a record of a GPU from after `since`. */
static mdg_status look_for_gpu(mdg_arena *arena, const char *folder, double since, char **reason, mdg_error *error) {
  MDG_SCOPED_SHELF(shelf);
  char mark[PATH_MAX];
  MDG_TRY(mdg_path(mark, error, "%s/.other-machine", folder));
  if (access(mark, F_OK) == 0 || access(folder, R_OK | X_OK) != 0) return MDG_OK;
  MDG_TRY(mdg_shelf_read(&shelf, folder, NULL, error));
  for (int64_t r = shelf.count - 1; r >= 0 && mdg_record_date(shelf.records[r]) > since; r--)
    if (*mdg_context_text(shelf.records[r], "gpu"))
      return mdg_text_printf(arena, reason, error,
                             "this run found no GPU, and the folder '%s' has records of one, %s. If those are another "
                             "machine's, give --machine NAME",
                             basename(folder), mdg_context_text(shelf.records[r], "gpu"));
  return MDG_OK;
}

/* Without its GPU a machine is named after its CPU, and in that folder nothing would be missed. */
static mdg_status find_lost_gpu(const mdg_call *call, const night *n, char **reason, mdg_error *error) {
  if (call->night.machine || !found_no_gpu(n->record)) return MDG_OK;
  MDG_SCOPED_ARENA(scratch);
  char **folders;
  int64_t count;
  MDG_TRY(mdg_list_folder(&scratch, call->night.results, true, &folders, &count, error));
  for (int64_t f = 0; f < count && !*reason; f++)
    MDG_TRY(look_for_gpu(call->arena, folders[f], last_accepted_date(n), reason, error));
  return MDG_OK;
}

/* The verdict */

/* `*comparison` stays NULL if there is nothing to compare with. */
static mdg_status compare(const mdg_call *call, const night *n, const mdg_comparison **comparison, mdg_error *error) {
  const mdg_baseline_rules rules = {call->request.threshold / 100, call->night.recent};
  MDG_SCOPED_BASELINE(baseline);
  for (int64_t r = 0; r < n->earlier_count; r++)
    MDG_TRY(mdg_baseline_add_night(&baseline, n->shelf->records[r], mdg_is_accepted(n->shelf->paths[r]), rules, error));
  if (!baseline.context) MDG_NOTE(call->log, "%s has no earlier record to compare with", n->folder);
  char *lost_gpu = NULL;
  MDG_TRY(find_lost_gpu(call, n, &lost_gpu, error));
  if (!baseline.context && !lost_gpu) return MDG_OK;

  mdg_comparison *made;
  MDG_NEW(call->arena, made, 1, error);
  MDG_TRY(mdg_compare_with(call->arena, &baseline, n->record, rules.threshold, false, made, error));
  if (lost_gpu) MDG_TRY(mdg_comparison_add_vanished(call->arena, made, "gpu/missing", lost_gpu, error));
  made->accepted = n->accepted;
  *comparison = made;
  return MDG_OK;
}

static bool can_be_accepted(const json_t *record) {
  return mdg_record_is_whole(record) && !mdg_record_all_skipped(record);
}

static mdg_status give_verdict(mdg_call *call, const night *n, mdg_status status, mdg_error *error) {
  mdg_destination to = {
      .report_folder = call->request.out_folder, .earlier = n->shelf->records, .earlier_count = n->earlier_count};
  mdg_error cause;
  if (json_array_size(json_object_get(n->record, "checks")) > 0)
    mdg_keep_first_error(call, compare(call, n, &to.comparison, &cause), &cause, &status, error);
  status = mdg_campaign_conclude(call, n->record, status, to, error);
  const bool is_open = to.comparison && !n->accepted && mdg_comparison_verdict(to.comparison) != MDG_PASS;
  if (is_open && can_be_accepted(n->record) && mdg_record_count_checks(n->record, "", MDG_FAILED) == 0)
    MDG_NOTE(call->log, "this stays reported until it is fixed, or accepted with `mdgauge nightly --accept`");
  return status;
}

static mdg_status accept_night(const mdg_call *call, night *n, const char *path, mdg_error *error) {
  if (!can_be_accepted(n->record)) {
    MDG_NOTE(call->log, "nothing is accepted: the night was cut short, lacks a shard, or skipped every check");
    return MDG_OK;
  }
  MDG_TRY(mdg_accept(path, error));
  n->accepted = true;
  MDG_NOTE(call->log, "accepted %s", path);
  if (mdg_record_count_checks(n->record, "", MDG_FAILED) > 0)
    MDG_NOTE(call->log, "a failed check cannot be accepted, nor can the other rows of its case and back end");
  return MDG_OK;
}

mdg_status mdg_night_accept_latest(mdg_call *call, const char *folder, mdg_error *error) {
  MDG_SCOPED_SHELF(shelf);
  if (mdg_is_folder(folder)) MDG_TRY(mdg_shelf_read(&shelf, folder, call->log, error));
  if (shelf.count == 0)
    return MDG_FAIL(error, MDG_ERROR_INPUT, "%s has no night to accept; name its folder with --results and --machine",
                    folder);
  const int64_t latest = shelf.count - 1;
  night n = {folder, &shelf, latest, shelf.records[latest]};
  MDG_TRY(accept_night(call, &n, shelf.paths[latest], error));
  return give_verdict(call, &n, MDG_OK, error);
}

/* Filing. A stop between that and the removal of the draft would have the record filed twice. */

mdg_status mdg_night_file_part(const mdg_call *call, const char *folder, json_t *record, const char *draft,
                               mdg_error *error) {
  MDG_UNINTERRUPTED;
  char path[PATH_MAX];
  (void)json_object_del(json_object_get(record, "context"), "resume");
  MDG_TRY(mdg_shelf_new_path(folder, record, path, error));
  MDG_TRY(mdg_record_save(record, path, error));
  (void)unlink(draft);
  MDG_NOTE(call->log, "filed %s", path);
  return MDG_OK;
}

static mdg_status file_night(mdg_call *call, const night *n, const char *draft, char path[PATH_MAX], mdg_error *error) {
  MDG_UNINTERRUPTED;
  if (!mdg_record_all_skipped(n->record)) {
    MDG_TRY(mdg_shelf_new_path(n->folder, n->record, path, error));
    MDG_TRY(mdg_keep_record(call, n->record, path, error));
    MDG_NOTE(call->log, "filed %s", path);
  } else if (json_array_size(json_object_get(n->record, "checks")) > 0) {
    MDG_NOTE(call->log, "every check was skipped, so no record is filed");
  }
  if (draft) (void)unlink(draft);
  return MDG_OK;
}

mdg_status mdg_night_conclude(mdg_call *call, const char *folder, json_t *record, mdg_status status, const char *draft,
                              bool *filed, mdg_error *error) {
  MDG_SCOPED_SHELF(shelf);
  mdg_error cause;
  char path[PATH_MAX] = "";
  mdg_keep_first_error(call, mdg_shelf_read(&shelf, folder, call->log, &cause), &cause, &status, error);
  night n = {folder, &shelf, shelf.count, record};
  const mdg_status saved = file_night(call, &n, draft, path, &cause);
  mdg_keep_first_error(call, saved, &cause, &status, error);
  *filed = saved == MDG_OK;
  if (call->night.accept && *filed)
    mdg_keep_first_error(call, accept_night(call, &n, path, &cause), &cause, &status, error);
  return give_verdict(call, &n, status, error);
}
