#include "core/json.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/files.h"

json_t *mdg_json_number(double value) { return isfinite(value) ? json_real(value) : json_null(); }

json_t *mdg_json_rounded(double value, int digits) {
  char text[64];
  (void)snprintf(text, sizeof text, "%.*g", digits, value);
  return mdg_json_number(strtod(text, NULL));
}

/* The length of the character at `text`, or 0 if Jansson does not take it as UTF-8. */
static size_t character_length(const char *text) {
  for (size_t length = 1; length <= 4 && text[length - 1]; length++) {
    json_auto_t *character = json_stringn(text, length);
    if (character) return length;
  }
  return 0;
}

json_t *mdg_json_text(const char *text) {
  if (!text || !*text) return json_null();
  char *copy = strdup(text);
  if (!copy) return NULL;
  for (char *at = copy; *at;) {
    const size_t length = isascii(*at) ? 1 : character_length(at);
    if (length == 0) *at = '?';
    at += length;
  }
  json_t *value = json_string(copy);
  free(copy);
  return value;
}

mdg_status mdg_json_status(int failed, mdg_error *error) {
  return failed ? MDG_FAIL(error, MDG_ERROR_MEMORY, "out of memory for a JSON value") : MDG_OK;
}

mdg_status mdg_json_set(json_t *object, const char *key, json_t *value, mdg_error *error) {
  return mdg_json_status(json_object_set_new(object, key, value), error);
}

mdg_status mdg_json_append(json_t *array, json_t *value, mdg_error *error) {
  return mdg_json_status(json_array_append_new(array, value), error);
}

mdg_status mdg_json_load(const char *path, json_t **value, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  char *bytes = NULL;
  int64_t size = 0;
  MDG_TRY(mdg_read_file(&scratch, path, &bytes, &size, error));
  const int64_t mark = strncmp(bytes, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
  json_error_t fault;
  errno = 0;
  *value = json_loadb(bytes + mark, (size_t)(size - mark), JSON_REJECT_DUPLICATES, &fault);
  if (*value) return MDG_OK;
  /* Jansson gives most failures of malloc as faults of syntax. */
  if (errno == ENOMEM) return MDG_FAIL(error, MDG_ERROR_MEMORY, "out of host memory for %s", path);
  return MDG_FAIL(error, MDG_ERROR_INPUT, "%s:%d: not valid JSON: %s", path, fault.line, fault.text);
}

double mdg_json_as_number(const json_t *value) { return json_is_number(value) ? json_number_value(value) : NAN; }

double mdg_json_get_number(const json_t *object, const char *key) {
  return mdg_json_as_number(json_object_get(object, key));
}

const char *mdg_json_as_text(const json_t *value) { return json_is_string(value) ? json_string_value(value) : ""; }

const char *mdg_json_get_text(const json_t *object, const char *key) {
  return mdg_json_as_text(json_object_get(object, key));
}

bool mdg_json_holds(const json_t *array, const json_t *value) {
  MDG_JSON_EACH (item, array)
    if (json_equal(item, value)) return true;
  return false;
}
