/* Jansson values that can always be made, and lenient reading. The makers return NULL only when memory runs out. */
#ifndef MDG_CORE_JSON_H
#define MDG_CORE_JSON_H

#include <jansson.h>
#include <stdbool.h>

#include "mdgauge/error.h"

/* json_array_foreach, with `item` declared for the loop alone. `array` may be NULL, and is evaluated at each turn. */
#define MDG_JSON_EACH(item, array)                                             \
  for (size_t item##_index = 0, item##_once = 1; item##_once; item##_once = 0) \
    for (json_t * (item); ((item) = json_array_get(array, item##_index)); item##_index++)

/* The same for json_object_foreach. */
#define MDG_JSON_MEMBERS(key, value, object)        \
  for (const char *(key) = ""; (key); (key) = NULL) \
    for (json_t * (value); (key); (key) = NULL) json_object_foreach((json_t *)(object), key, value)

/* A real, or null when not finite. */
json_t *mdg_json_number(double value);
/* The same, rounded to `digits` significant digits. */
json_t *mdg_json_rounded(double value, int digits);
/* A string with '?' for each byte that is not UTF-8; null for NULL or an empty string. */
json_t *mdg_json_text(const char *text);

/* The status of a call of Jansson's that fails only when memory runs out. */
mdg_status mdg_json_status(int failed, mdg_error *error);

/* These take over `value`, and fail if it is NULL. */
mdg_status mdg_json_set(json_t *object, const char *key, json_t *value, mdg_error *error);
mdg_status mdg_json_append(json_t *array, json_t *value, mdg_error *error);

/* The caller releases `*value`. */
mdg_status mdg_json_load(const char *path, json_t **value, mdg_error *error);

/* NaN unless `value` is a number, and an empty string unless it is a string. */
double mdg_json_as_number(const json_t *value);
const char *mdg_json_as_text(const json_t *value);
/* NaN, or an empty string, when the member is missing or of another type. */
double mdg_json_get_number(const json_t *object, const char *key);
const char *mdg_json_get_text(const json_t *object, const char *key);

bool mdg_json_holds(const json_t *array, const json_t *value);

#endif
