/* Records on disk. */
#include <math.h>
#include <string.h>

#include "core/files.h"
#include "core/json.h"
#include "harness/records/rows.h"

/* The length of the absolute path at `at`, or 0. A path starts a word and has a second slash. It ends at a space, or
 * at the closing quote if a quote opened it. */
static size_t path_length(const char *at, char before) {
  if (*at != '/' || !strchr(" \t\n'\"`=(", before)) return 0;
  const char quote[] = {before, '\0'};
  const size_t length = strcspn(at, strchr("'\"`", before) ? quote : " \t\n");
  return length > 1 && memchr(at + 1, '/', length - 1) ? length : 0;
}

static mdg_status drop_folders(json_t *string, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  char *kept = NULL, before = ' ';
  MDG_NEW(&scratch, kept, (int64_t)json_string_length(string) + 1, error);
  char *end = kept;
  for (const char *at = json_string_value(string); *at; before = *at++) {
    const size_t length = path_length(at, before);
    if (length)
      at = memrchr(at, '/', length);
    else
      *end++ = *at;
  }
  return mdg_json_status(json_string_set(string, kept), error);
}

/* A reason may quote a command or a reader's message, and with it the user's folders. */
static mdg_status hide_paths(json_t *checks, mdg_error *error) {
  MDG_JSON_EACH (check, checks) {
    MDG_JSON_MEMBERS (key, value, check) {
      if (json_is_string(value) && strcmp(key, "name") != 0) MDG_TRY(drop_folders(value, error));
      if (strcmp(key, "shrunk") == 0 && json_is_string(json_object_get(value, "input")))
        MDG_TRY(drop_folders(json_object_get(value, "input"), error));
    }
  }
  return MDG_OK;
}

/* Fifteen digits print a rounded number as it was rounded. */
static bool print_on_line(const json_t *value, FILE *stream) {
  return json_dumpf(value, stream, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15)) == 0;
}

/* Gives each member a line, down to the rows of a list. */
static bool print_in_lines(json_t *value, int depth, FILE *stream) {
  const bool is_list = json_is_array(value);
  const size_t count = is_list ? json_array_size(value) : json_object_size(value);
  if (count == 0) return print_on_line(value, stream);
  bool printed = true;
  void *member = json_object_iter(value);
  for (size_t i = 0; i < count && printed; i++, member = json_object_iter_next(value, member)) {
    (void)fprintf(stream, "%c\n%*s", i ? ',' : is_list ? '[' : '{', depth + 1, "");
    json_auto_t *key = is_list ? NULL : json_string(json_object_iter_key(member));
    printed = is_list ? print_on_line(json_array_get(value, i), stream)
                      : print_on_line(key, stream) && fputs(": ", stream) >= 0 &&
                            print_in_lines(json_object_iter_value(member), depth + 1, stream);
  }
  (void)fprintf(stream, "\n%*s%c", depth, "", is_list ? ']' : '}');
  return printed;
}

/* It is worked out anew from the rows, so that it is true of a record that was merged or cut short. */
static mdg_status add_ranking(json_t *record, mdg_error *error) {
  json_auto_t *ranking = json_array();
  MDG_TRY(mdg_rank(record, ranking, error));
  (void)json_object_del(record, "ranking");
  return json_array_size(ranking) ? mdg_json_set(record, "ranking", json_incref(ranking), error) : MDG_OK;
}

mdg_status mdg_record_print(const json_t *record, FILE *stream, mdg_error *error) {
  json_auto_t *copy = json_deep_copy(record);
  MDG_TRY(hide_paths(json_object_get(copy, "checks"), error));
  MDG_TRY(add_ranking(copy, error));
  /* A failure of the stream is for its owner to report, who knows its name. */
  if (!print_in_lines(copy, 0, stream) && !ferror(stream))
    return MDG_FAIL(error, MDG_ERROR_MEMORY, "out of memory while writing a record");
  (void)fputc('\n', stream);
  return MDG_OK;
}

mdg_status mdg_record_write(FILE *stream, const void *record, mdg_error *error) {
  return mdg_record_print(record, stream, error);
}

mdg_status mdg_record_save(const json_t *record, const char *path, mdg_error *error) {
  return mdg_write_file(path, mdg_record_write, record, error);
}

/* Each of these says what a row lacks, or returns NULL. */

static const char *check_lacks(const json_t *row) {
  const bool known = strcmp(mdg_json_get_text(row, "status"), mdg_verdict_name(mdg_record_verdict(row))) == 0;
  return known ? NULL : "a status of pass, fail, skip or unknown";
}

static const char *benchmark_lacks(const json_t *row) {
  if (!*mdg_json_get_text(row, "run_name")) return "a run_name";
  if (isnan(mdg_json_get_number(row, "real_time"))) return "a real_time";
  const double time = mdg_record_microseconds(row);
  return isnan(time)               ? "a time_unit of ns, us, ms or s"
         : time < 0 || isinf(time) ? "a real_time that a clock can give"
                                   : NULL;
}

static const char *series_lacks(const json_t *row) {
  const json_t *x = json_object_get(row, "x"), *y = json_object_get(row, "y");
  const bool paired = json_is_array(x) && json_is_array(y) && json_array_size(x) == json_array_size(y);
  return paired ? NULL : "lists x and y of one length";
}

static mdg_status validate_list(const json_t *record, const char *path, const char *key,
                                const char *(*lacks)(const json_t *), mdg_error *error) {
  const json_t *list = json_object_get(record, key);
  if (!json_is_array(list)) return MDG_FAIL(error, MDG_ERROR_INPUT, "%s: the record has no list '%s'", path, key);
  for (size_t i = 0; i < json_array_size(list); i++) {
    const json_t *row = json_array_get(list, i);
    const char *missing = *mdg_json_get_text(row, "name") ? lacks(row) : "a name";
    if (missing) return MDG_FAIL(error, MDG_ERROR_INPUT, "%s: row %zu of '%s' needs %s", path, i + 1, key, missing);
  }
  return MDG_OK;
}

static mdg_status validate(const json_t *record, const char *path, mdg_error *error) {
  const double version = mdg_json_get_number(json_object_get(record, "context"), "format_version");
  if (isnan(version))
    return MDG_FAIL(error, MDG_ERROR_INPUT, "%s: not an mdgauge record: it has no context.format_version", path);
  if (version != MDG_RECORD_FORMAT_VERSION)
    return MDG_FAIL(error, MDG_ERROR_INPUT, "%s: the record has format version %g, and this mdgauge reads version %d",
                    path, version, MDG_RECORD_FORMAT_VERSION);
  MDG_TRY(validate_list(record, path, "checks", check_lacks, error));
  MDG_TRY(validate_list(record, path, "benchmarks", benchmark_lacks, error));
  return json_object_get(record, "series") ? validate_list(record, path, "series", series_lacks, error) : MDG_OK;
}

mdg_status mdg_record_load(const char *path, json_t **record, mdg_error *error) {
  json_auto_t *loaded = NULL;
  MDG_TRY(mdg_json_load(path, &loaded, error));
  MDG_TRY(validate(loaded, path, error));
  *record = json_incref(loaded);
  return MDG_OK;
}
