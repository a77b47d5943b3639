#include "core/json.h"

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

/* The length of the UTF-8 character at `text`, or 0. The second byte's range rules out overlong forms, surrogates and
 * code points past U+10FFFF (RFC 3629). */
static int character_length(const unsigned char *text) {
  const unsigned lead = text[0];
  if (lead < 0x80) return 1;
  if (lead < 0xC2 || lead > 0xF4) return 0;
  const unsigned least = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  const unsigned most = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  if (text[1] < least || text[1] > most) return 0;
  const int length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  for (int i = 2; i < length; i++)
    if ((text[i] & 0xC0) != 0x80) return 0;
  return length;
}

json_t *mdg_json_text(const char *text) {
  if (!text || !*text) return json_null();
  char *copy = strdup(text);
  if (!copy) return NULL;
  for (char *at = copy; *at;) {
    const int length = character_length((const unsigned char *)at);
    if (length == 0) *at = '?';
    at += length;
  }
  json_t *value = json_string(copy);
  free(copy);
  return value;
}

static mdg_status outcome(int failed, mdg_error *error) {
  return failed ? MDG_FAIL(error, MDG_ERROR_MEMORY, "out of memory for a JSON value") : MDG_OK;
}

mdg_status mdg_json_set(json_t *object, const char *key, json_t *value, mdg_error *error) {
  return outcome(json_object_set_new(object, key, value), error);
}

mdg_status mdg_json_append(json_t *array, json_t *value, mdg_error *error) {
  return outcome(json_array_append_new(array, value), error);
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

const char *mdg_json_get_text(const json_t *object, const char *key) {
  const char *text = json_string_value(json_object_get(object, key));
  return text ? text : "";
}

bool mdg_json_holds(const json_t *array, const json_t *value) {
  MDG_JSON_EACH (item, array)
    if (json_equal(item, value)) return true;
  return false;
}
