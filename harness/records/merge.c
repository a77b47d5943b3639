#include "harness/records/merge.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/json.h"
#include "harness/records/rows.h"
#include "harness/records/series.h"

static bool used_cpu(const json_t *record) {
  MDG_JSON_EACH (device, mdg_in_context(record, "devices"))
    if (!json_is_true(json_object_get(device, "is_gpu"))) return true;
  return !*mdg_context_text(record, "gpu");
}

/* A hash that only one record has says nothing. */
static bool differ(const json_t *a, const json_t *b) { return a && b && !json_equal(a, b); }

static mdg_status check_sources(const json_t *a, const json_t *b, const char *a_name, const char *b_name,
                                mdg_error *error) {
  if (differ(mdg_in_context(a, "plugin_hash"), mdg_in_context(b, "plugin_hash")))
    return MDG_FAIL(error, MDG_ERROR_INPUT, "%s and %s are not of the same plug-in: plugin_hash is '%s' and '%s'",
                    a_name, b_name, mdg_context_text(a, "plugin_hash"), mdg_context_text(b, "plugin_hash"));
  MDG_JSON_MEMBERS (plugin, known, mdg_in_context(a, "plugins")) {
    if (differ(json_object_get(known, "hash"),
               json_object_get(json_object_get(mdg_in_context(b, "plugins"), plugin), "hash")))
      return MDG_FAIL(error, MDG_ERROR_INPUT, "%s and %s are not of the same build of plug-in %s", a_name, b_name,
                      plugin);
  }
  MDG_JSON_MEMBERS (system, files, mdg_in_context(a, "inputs")) {
    if (differ(files, json_object_get(mdg_in_context(b, "inputs"), system)))
      return MDG_FAIL(error, MDG_ERROR_INPUT, "%s and %s read %s from different input files", a_name, b_name, system);
  }
  return MDG_OK;
}

static mdg_status check_pair(const json_t *a, const json_t *b, const char *a_name, const char *b_name,
                             mdg_error *error) {
  const char *keys[] = {"kernel_hash", *mdg_context_text(a, "gpu") && *mdg_context_text(b, "gpu") ? "gpu" : NULL,
                        used_cpu(a) && used_cpu(b) ? "cpu" : NULL};
  for (size_t k = 0; k < sizeof keys / sizeof *keys; k++)
    if (keys[k] && strcmp(mdg_context_text(a, keys[k]), mdg_context_text(b, keys[k])) != 0)
      return MDG_FAIL(error, MDG_ERROR_INPUT, "%s and %s are not of the same %s: %s is '%s' and '%s'", a_name, b_name,
                      k ? "device" : "kernels", keys[k], mdg_context_text(a, keys[k]), mdg_context_text(b, keys[k]));
  MDG_TRY(check_sources(a, b, a_name, b_name, error));
  const json_t *ours = mdg_in_context(a, "shards"), *theirs = mdg_in_context(b, "shards");
  if (!ours || !theirs) return MDG_OK;
  if (mdg_json_get_number(ours, "count") != mdg_json_get_number(theirs, "count") ||
      strcmp(mdg_json_get_text(ours, "plan"), mdg_json_get_text(theirs, "plan")) != 0)
    return MDG_FAIL(error, MDG_ERROR_INPUT, "%s and %s are shards of different runs", a_name, b_name);
  MDG_JSON_EACH (index, json_object_get(ours, "held"))
    if (mdg_json_holds(json_object_get(theirs, "held"), index))
      return MDG_FAIL(error, MDG_ERROR_INPUT, "%s and %s both hold shard %g", a_name, b_name, json_number_value(index));
  return MDG_OK;
}

static mdg_status check_shards(const json_t *record, const char *name, mdg_error *error) {
  const json_t *shards = mdg_in_context(record, "shards");
  const json_int_t count = json_integer_value(json_object_get(shards, "count"));
  if (!shards || (count >= 1 && count <= MDG_MAX_SHARDS && json_is_array(json_object_get(shards, "held"))))
    return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_INPUT, "%s: context.shards needs a count and a list 'held'", name);
}

static mdg_status check_devices(const json_t *record, const char *name, mdg_error *error) {
  const json_t *devices = mdg_in_context(record, "devices");
  bool fit = !devices || json_is_array(devices);
  MDG_JSON_EACH (device, devices) fit &= json_is_object(device);
  return fit ? MDG_OK : MDG_FAIL(error, MDG_ERROR_INPUT, "%s: context.devices is not a list of objects", name);
}

static mdg_status join_devices(json_t *devices, const json_t *more, mdg_error *error) {
  MDG_JSON_EACH (device, more) {
    json_t *known = mdg_find_device(devices, device, true);
    if (!known) {
      MDG_TRY(mdg_json_append(devices, json_deep_copy(device), error));
      continue;
    }
    if (json_is_true(json_object_get(device, "throttled")))
      MDG_TRY(mdg_json_set(known, "throttled", json_true(), error));
    MDG_TRY(mdg_json_status(json_object_update_missing(known, (json_t *)device), error));
  }
  return MDG_OK;
}

/* The date is the earliest and a flag is set if any record sets it. Of other members the first that is known counts. */
static mdg_status join_context(json_t *merged, const json_t *record, const char *name, const mdg_log *log,
                               mdg_error *error) {
  json_t *context = json_object_get(merged, "context");
  MDG_JSON_MEMBERS (key, value, json_object_get(record, "context")) {
    json_t *own = json_object_get(context, key);
    const bool is_date = strcmp(key, "date") == 0;
    const bool is_by_name = strcmp(key, "inputs") == 0 || strcmp(key, "plugins") == 0;
    if (strcmp(key, "resume") == 0) continue;
    if (!own || json_is_null(own) || json_is_true(value) ||
        (is_date && mdg_record_date(record) < mdg_record_date(merged))) {
      MDG_TRY(mdg_json_set(context, key, json_deep_copy(value), error));
    } else if (strcmp(key, "devices") == 0) {
      MDG_TRY(join_devices(own, value, error));
    } else if (is_by_name && json_is_object(own) && json_is_object(value)) {
      MDG_TRY(mdg_json_status(json_object_update_missing(own, value), error));
    } else if (strcmp(key, "shards") == 0) {
      MDG_TRY(mdg_json_status(json_array_extend(json_object_get(own, "held"), json_object_get(value, "held")), error));
    } else if (!is_date && (json_is_string(value) || json_is_integer(value)) && !json_equal(own, value) &&
               strcmp(key, "mhz_per_cpu") != 0) {
      MDG_NOTE(log, "%s has another %s than the merged record gives", name, key);
    }
  }
  return MDG_OK;
}

/* Two sizes that were asked for may be nearest to the same one, and fall to two shards. Otherwise a timing that is
 * there twice means that the records are two runs, of which one would be lost. */
static mdg_status join_rows(json_t *merged, const json_t *record, const char *name, mdg_error *error) {
  json_auto_t *timed = mdg_timings_by_name(merged);
  const json_t *rows = json_object_get(record, "benchmarks"), *series = json_object_get(record, "series");
  if (!timed) return MDG_FAIL(error, MDG_ERROR_MEMORY, "out of memory for a record's rows");
  MDG_JSON_EACH (row, rows) {
    const char *run_name = mdg_json_get_text(row, "run_name");
    if (!json_object_get(timed, run_name))
      MDG_TRY(mdg_json_append(json_object_get(merged, "benchmarks"), json_incref(row), error));
    else if (!mdg_in_context(record, "shards"))
      return MDG_FAIL(error, MDG_ERROR_INPUT, "%s times %s, and so does a record before it", name, run_name);
  }
  MDG_JSON_EACH (check, json_object_get(record, "checks"))
    if (!mdg_in_context(record, "shards") || !json_object_get(check, "missing_shard"))
      MDG_TRY(mdg_json_append(json_object_get(merged, "checks"), json_incref(check), error));
  json_t *kept = json_object_get(merged, "series");
  MDG_JSON_EACH (one, series)
    if (!mdg_json_holds(kept, one)) MDG_TRY(mdg_json_append(kept, json_incref(one), error));
  return MDG_OK;
}

static mdg_status add_missing_shards(json_t *merged, mdg_error *error) {
  const json_t *shards = mdg_in_context(merged, "shards");
  const int64_t count = json_integer_value(json_object_get(shards, "count"));
  bool whole = true;
  for (int64_t index = 1; index <= count; index++) {
    json_auto_t *details = json_pack("{sI}", "missing_shard", (json_int_t)index);
    if (mdg_json_holds(json_object_get(shards, "held"), json_object_get(details, "missing_shard"))) continue;
    char name[64], reason[128];
    (void)snprintf(name, sizeof name, "shard%" PRId64 "/missing", index);
    (void)snprintf(reason, sizeof reason, "shard %" PRId64 " of %" PRId64 " is missing, so its cases were not checked",
                   index, count);
    MDG_TRY(mdg_record_add_check(merged, &(mdg_check){name, MDG_FAILED, NAN, NAN, reason, details}, error));
    whole = false;
  }
  if (whole) (void)json_object_del(json_object_get(merged, "context"), "shards");
  return MDG_OK;
}

mdg_status mdg_merge(json_t *const *records, const char *const *names, int64_t count, const mdg_log *log,
                     json_t **merged, mdg_error *error) {
  json_auto_t *made = json_pack("{s{} s[] s[] s[]}", "context", "checks", "benchmarks", "series");
  for (int64_t r = 0; r < count; r++) {
    MDG_TRY(check_shards(records[r], names[r], error));
    MDG_TRY(check_devices(records[r], names[r], error));
    for (int64_t e = 0; e < r; e++) MDG_TRY(check_pair(records[e], records[r], names[e], names[r], error));
    MDG_TRY(join_context(made, records[r], names[r], log, error));
    MDG_TRY(join_rows(made, records[r], names[r], error));
  }
  json_auto_t *checks = mdg_checks_by_name(made);
  MDG_TRY(mdg_json_status(!checks || json_array_clear(json_object_get(made, "checks")), error));
  MDG_JSON_MEMBERS (name, check, checks)
    MDG_TRY(mdg_json_append(json_object_get(made, "checks"), json_incref(check), error));
  MDG_TRY(add_missing_shards(made, error));
  *merged = json_incref(made);
  return MDG_OK;
}
