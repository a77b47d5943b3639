#include "harness/records/shelf.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "core/json.h"
#include "core/text.h"
#include "harness/records/series.h"

void mdg_shelf_clear(mdg_shelf *shelf) {
  for (int64_t r = 0; r < shelf->count; r++) json_decref(shelf->records[r]);
  json_decref(shelf->passed_over);
  mdg_arena_clear(&shelf->arena);
  *shelf = (mdg_shelf){0};
}

mdg_status mdg_shelf_add(mdg_shelf *shelf, const char *path, mdg_error *error) {
  char *copy;
  MDG_RESERVE(&shelf->arena, shelf->records, shelf->capacity, shelf->count + 1, error);
  MDG_RESIZE(&shelf->arena, shelf->paths, shelf->capacity, error);
  MDG_TRY(mdg_text_printf(&shelf->arena, &copy, error, "%s", path));
  MDG_TRY(mdg_record_load(path, &shelf->records[shelf->count], error));
  shelf->paths[shelf->count++] = copy;
  return MDG_OK;
}

static int by_text(const void *a, const void *b) { return strcmp(*(char *const *)a, *(char *const *)b); }

mdg_status mdg_list_folder(mdg_arena *arena, const char *folder, bool subfolders, char ***paths, int64_t *count,
                           mdg_error *error) {
  __attribute__((cleanup(mdg_close_folder))) DIR *entries = opendir(folder);
  if (!entries) return MDG_FAIL(error, MDG_ERROR_INPUT, "%s: cannot read this folder: %s", folder, strerror(errno));
  int64_t capacity = 0;
  *paths = NULL;
  *count = 0;
  for (const struct dirent *entry; (entry = readdir(entries));) {
    char path[PATH_MAX];
    MDG_TRY(mdg_path(path, error, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", entry->d_name));
    const char *extension = strrchr(entry->d_name, '.');
    const bool is_folder = mdg_is_folder(path);
    if (entry->d_name[0] == '.' || is_folder != subfolders) continue;
    if (!is_folder && (!extension || strcmp(extension, ".json") != 0)) continue;
    MDG_RESERVE(arena, *paths, capacity, *count + 1, error);
    MDG_TRY(mdg_text_printf(arena, &(*paths)[(*count)++], error, "%s", path));
  }
  if (*paths) qsort(*paths, (size_t)*count, sizeof **paths, by_text);
  return MDG_OK;
}

/* Names mostly rise with dates, so a new record seldom has far to go. */
static mdg_status add_in_order(mdg_shelf *shelf, const char *path, mdg_error *error) {
  MDG_TRY(mdg_shelf_add(shelf, path, error));
  int64_t at = shelf->count - 1;
  json_t *record = shelf->records[at];
  const char *kept_path = shelf->paths[at];
  const double date = mdg_record_date(record);
  if (isnan(date)) {
    json_decref(shelf->records[--shelf->count]);
    return MDG_FAIL(error, MDG_ERROR_INPUT, "%s: context.date is not a date in ISO 8601", path);
  }
  for (; at > 0 && mdg_record_date(shelf->records[at - 1]) > date; at--) {
    shelf->records[at] = shelf->records[at - 1];
    shelf->paths[at] = shelf->paths[at - 1];
  }
  shelf->records[at] = record;
  shelf->paths[at] = kept_path;
  return MDG_OK;
}

mdg_status mdg_shelf_read(mdg_shelf *shelf, const char *folder, const mdg_log *log, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  char **paths;
  int64_t count;
  MDG_TRY(mdg_list_folder(&scratch, folder, false, &paths, &count, error));
  shelf->passed_over = json_array();
  for (int64_t p = 0; p < count; p++) {
    const mdg_status status = add_in_order(shelf, paths[p], error);
    if (status == MDG_OK) continue;
    if (status != MDG_ERROR_INPUT) return status;
    MDG_NOTE(log, "ignored %s", error->message);
    MDG_TRY(mdg_json_append(shelf->passed_over, mdg_json_text(error->message), error));
  }
  return MDG_OK;
}

mdg_status mdg_shelf_new_path(const char *folder, const json_t *record, char path[PATH_MAX], mdg_error *error) {
  const double date = mdg_record_date(record);
  const time_t seconds = isnan(date) ? time(NULL) : (time_t)date;
  struct tm utc;
  char stem[32] = "";
  if (gmtime_r(&seconds, &utc)) (void)strftime(stem, sizeof stem, "%Y-%m-%dT%H%M%SZ", &utc);
  MDG_TRY(mdg_path(path, error, "%s/%s.json", folder, stem));
  /* An underscore sorts after the full stop. */
  for (int n = 2; access(path, F_OK) == 0; n++) MDG_TRY(mdg_path(path, error, "%s/%s_%d.json", folder, stem, n));
  return MDG_OK;
}

static mdg_status acceptance_path(const char *record_path, char path[PATH_MAX], mdg_error *error) {
  return mdg_path(path, error, "%s.accepted", record_path);
}

bool mdg_is_accepted(const char *record_path) {
  char path[PATH_MAX];
  mdg_error unused;
  return acceptance_path(record_path, path, &unused) == MDG_OK && access(path, F_OK) == 0;
}

mdg_status mdg_accept(const char *record_path, mdg_error *error) {
  char path[PATH_MAX];
  if (mdg_is_accepted(record_path)) return MDG_OK;
  MDG_TRY(acceptance_path(record_path, path, error));
  return mdg_write_file(
      path, mdg_write_string,
      "This night was accepted with `mdgauge nightly --accept`. Remove this file to take that back.\n", error);
}

void mdg_machine_name(const char *device, char name[MDG_NAME_SIZE]) {
  enum { LONGEST = 80 };
  int length = 0;
  for (const char *at = device; *at && length < LONGEST; at++) {
    if (strncmp(at, "(R)", 3) == 0 || strncmp(at, "(TM)", 4) == 0)
      at += strcspn(at, ")");
    else if (isalnum((unsigned char)*at))
      name[length++] = (char)tolower((unsigned char)*at);
    else if (length > 0 && name[length - 1] != '-')
      name[length++] = '-';
  }
  if (length > 0 && name[length - 1] == '-') length--;
  (void)snprintf(name + length, (size_t)(MDG_NAME_SIZE - length), "%s", length ? "" : "machine");
}

mdg_status mdg_lock(const char *path, const mdg_log *log, int *lock, mdg_error *error) {
  *lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (*lock < 0) return MDG_FAIL(error, MDG_ERROR_FILE, "%s: cannot write: %s", path, strerror(errno));
  if (flock(*lock, LOCK_EX | LOCK_NB) == 0) return MDG_OK;
  if (errno == EWOULDBLOCK) MDG_NOTE(log, "another run holds %s; waiting for it to end", path);
  while (flock(*lock, LOCK_EX) != 0)
    if (errno != EINTR) return MDG_FAIL(error, MDG_ERROR_FILE, "%s: cannot lock: %s", path, strerror(errno));
  return MDG_OK;
}

void mdg_unlock(int *lock) {
  if (*lock >= 0) (void)close(*lock);
  *lock = -1;
}
