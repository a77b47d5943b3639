/* One timing from several processes: each gives its median as one repetition. */

#include "core/json.h"
#include "harness/records/contrast.h"
#include "harness/records/rows.h"
#include "mdgauge/arena.h"

static mdg_status add_pooled(json_t *record, const json_t *indexes, const char *name, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  const int64_t processes = (int64_t)json_array_size(indexes);
  json_auto_t *timings = json_array();
  json_t *middle;
  double *real, *cpu;
  MDG_NEW(&scratch, real, processes, error);
  MDG_NEW(&scratch, cpu, processes, error);
  mdg_timing timing = {.name = name, .real_seconds = real, .cpu_seconds = cpu};
  bool throttled = false;
  for (int64_t p = 0; p < processes; p++) {
    const json_t *own = json_object_get(json_array_get(indexes, p), name);
    const json_t *first = json_array_get(json_object_get(own, "repetitions"), 0);
    json_t *median = json_object_get(own, "median");
    if (!median) continue;
    MDG_TRY(mdg_json_append(timings, json_pack("{sO}", "median", median), error));
    real[timing.repetitions] = 1e-6 * mdg_json_get_number(median, "real_time");
    cpu[timing.repetitions++] = 1e-6 * mdg_json_get_number(median, "cpu_time");
    timing.iterations = json_integer_value(json_object_get(first, "iterations"));
    timing.threads = (int32_t)json_integer_value(json_object_get(median, "threads"));
    throttled |= json_is_true(json_object_get(median, "throttled"));
  }
  MDG_TRY(mdg_median_row(timings, NULL, &middle, error));
  json_auto_t *counters = json_copy(json_object_get(middle, "median"));
  MDG_TRY(mdg_json_set(counters, "throttled", json_boolean(throttled), error));
  MDG_TRY(mdg_json_set(counters, "processes", json_integer(timing.repetitions), error));
  timing.counters = counters;
  return mdg_record_add_timing(record, &timing, error);
}

mdg_status mdg_record_add_processes(json_t *record, const json_t *records, mdg_error *error) {
  json_auto_t *indexes = json_array(), *names = json_object();
  for (size_t p = 0; p < json_array_size(records); p++) {
    MDG_TRY(mdg_json_append(indexes, mdg_timings_by_name(json_array_get(records, p)), error));
    MDG_TRY(mdg_json_status(json_object_update_missing(names, json_array_get(indexes, p)), error));
  }
  MDG_JSON_MEMBERS (name, unused, names) MDG_TRY(add_pooled(record, indexes, name, error));
  return MDG_OK;
}
