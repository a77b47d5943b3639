#include "harness/run/keep.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/files.h"
#include "core/json.h"
#include "harness/records/record.h"
#include "harness/run/destination.h"

static const char EXTENSION[] = ".json";

static struct {
  mdg_stop_task task;
  mdg_call *call;
  char path[PATH_MAX]; /* empty for none */
  bool draft, saved;
  json_t *record; /* NULL, or a copy that is marked as cut short if the run is not over */
  bool has_work;
} kept;

static bool is_cut_short(const json_t *record) { return json_is_true(mdg_in_context(record, "cut_short")); }

const char *mdg_keep_beside(const mdg_call *call, const char *path, char beside[PATH_MAX]) {
  struct stat about;
  mdg_error unused;
  json_auto_t *earlier = NULL;
  if (stat(path, &about) != 0 || !S_ISREG(about.st_mode)) return path;
  if (mdg_record_load(path, &earlier, &unused) == MDG_ERROR_INPUT || is_cut_short(earlier)) return path;
  const char *dot = strrchr(path, '.');
  const size_t stem = dot && strcmp(dot, EXTENSION) == 0 ? (size_t)(dot - path) : strlen(path);
  (void)snprintf(beside, PATH_MAX, "%.*s.cut-short%s", (int)stem, path, EXTENSION);
  MDG_NOTE(call->log, "%s holds a whole run and stays as it was; this run goes to %s", path, beside);
  return beside;
}

/* A shard does replace a shard, which would otherwise be merged as a part of this run. */
bool mdg_keep_spares(const mdg_call *call, const json_t *record, const char *path) {
  struct stat about;
  mdg_error unused;
  json_auto_t *earlier = NULL;
  if (!mdg_record_all_skipped(record)) return false;
  if (stat(path, &about) != 0 || !S_ISREG(about.st_mode) || about.st_size == 0) return false;
  const bool is_record = mdg_record_load(path, &earlier, &unused) == MDG_OK;
  if (is_record &&
      (mdg_record_all_skipped(earlier) || (mdg_in_context(record, "shards") && mdg_in_context(earlier, "shards"))))
    return false;
  MDG_NOTE(call->log, "every check was skipped, so %s stays as it was", path);
  return true;
}

static bool save_elsewhere(const json_t *record, char path[PATH_MAX]) {
  MDG_UNINTERRUPTED;
  mdg_error unused;
  if (mdg_path(path, &unused, "%s/mdgauge-record-XXXXXX%s", mdg_temporary_parent(), EXTENSION) != MDG_OK) return false;
  const int descriptor = mkstemps(path, (int)strlen(EXTENSION));
  if (descriptor < 0) return false;
  (void)close(descriptor);
  if (mdg_record_save(record, path, &unused) == MDG_OK) return true;
  (void)unlink(path);
  return false;
}

static void note_saved(const char *path) {
  MDG_UNINTERRUPTED;
  (void)snprintf(kept.path, sizeof kept.path, "%s", path);
  kept.saved = true;
}

mdg_status mdg_keep_record(mdg_call *call, const json_t *record, const char *path, mdg_error *error) {
  char elsewhere[PATH_MAX];
  mdg_error cause;
  const mdg_status status = mdg_save_record_at(&call->request, record, path, &cause);
  if (status == MDG_OK) return note_saved(path), MDG_OK;
  if (save_elsewhere(record, elsewhere)) {
    note_saved(elsewhere);
    return MDG_FAIL(error, status, "%.600s; the record is in %.380s instead", cause.message, elsewhere);
  }
  call->result->unsaved = true;
  *error = cause;
  return status;
}

static void save_and_show(const void *unused) {
  (void)unused;
  if (!kept.has_work) return;
  char path[PATH_MAX], beside[PATH_MAX];
  mdg_error error;
  memcpy(path, kept.path, sizeof path);
  if (*path && !kept.saved && (kept.draft || !mdg_keep_spares(kept.call, kept.record, path))) {
    const char *to = !kept.draft && is_cut_short(kept.record) ? mdg_keep_beside(kept.call, path, beside) : path;
    if (mdg_keep_record(kept.call, kept.record, to, &error) != MDG_OK) MDG_NOTE(kept.call->log, "%s", error.message);
  }
  if (kept.saved) MDG_NOTE(kept.call->log, "what had finished is in %s", kept.path);
  const mdg_request *request = &kept.call->request;
  mdg_result part = {.record = kept.record, .unsaved = kept.call->result->unsaved, .verdict = MDG_UNKNOWN};
  if (request->show) (void)request->show(request->show_context, &part, &error);
  mdg_arena_clear(&part.arena);
}

void mdg_keep_start(mdg_call *call, const char *path, bool draft) {
  mdg_keep_stop();
  kept.call = call;
  (void)snprintf(kept.path, sizeof kept.path, "%s", path ? path : "");
  kept.draft = draft;
  kept.task.run = save_and_show;
  mdg_stop_add(&kept.task);
}

/* A row does not change once it is in a record, so the copy shares the rows. */
mdg_status mdg_keep_update(const json_t *record, const char *under_way, mdg_error *error) {
  json_auto_t *copy = json_object();
  MDG_TRY(mdg_json_set(copy, "context", json_deep_copy(json_object_get(record, "context")), error));
  for (const char *const *list = mdg_record_lists; *list; list++)
    MDG_TRY(mdg_json_set(copy, *list, json_copy(json_object_get(record, *list)), error));
  if (under_way) MDG_TRY(mdg_record_cut_short(copy, under_way, "the run was stopped here", error));
  MDG_UNINTERRUPTED;
  json_decref(kept.record);
  kept.record = json_incref(copy);
  kept.has_work = json_array_size(json_object_get(record, "checks")) > 0;
  return MDG_OK;
}

mdg_status mdg_keep_apart(const json_t *record, const char *under_way, mdg_error *error) {
  json_auto_t *copy = json_deep_copy(record);
  return mdg_keep_update(copy, under_way, error);
}

mdg_status mdg_keep_draft(mdg_error *error) { return mdg_record_save(kept.record, kept.path, error); }

void mdg_keep_stop(void) {
  mdg_stop_remove(&kept.task);
  json_decref(kept.record);
  memset(&kept, 0, sizeof kept);
}

void mdg_keep_first_error(const mdg_call *call, mdg_status next, const mdg_error *cause, mdg_status *first,
                          mdg_error *error) {
  if (next == MDG_OK) return;
  if (*first != MDG_OK) {
    MDG_NOTE(call->log, "%s", cause->message);
    return;
  }
  *first = next;
  *error = *cause;
}
