/* One timing from several processes: each gives its median as one repetition. */
#include <math.h>

#include "core/json.h"
#include "harness/records/rows.h"
#include "mdgauge/arena.h"

/* The row whose time has the least sum of distances to the others, which is a middle one. */
static json_t *middle_row(json_t *const *rows, const double *times, int32_t count) {
  json_t *best = rows[0];
  double least = INFINITY;
  for (int32_t i = 0; i < count; i++) {
    double sum = 0;
    for (int32_t j = 0; j < count; j++) sum += fabs(times[i] - times[j]);
    if (sum < least) least = sum, best = rows[i];
  }
  return best;
}

static mdg_status add_pooled(json_t *record, const json_t *indexes, const char *name, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  const int64_t processes = (int64_t)json_array_size(indexes);
  json_t **rows;
  double *real, *cpu;
  MDG_NEW(&scratch, rows, processes, error);
  MDG_NEW(&scratch, real, processes, error);
  MDG_NEW(&scratch, cpu, processes, error);
  mdg_timing timing = {.name = name, .real_seconds = real, .cpu_seconds = cpu};
  bool throttled = false;
  for (int64_t p = 0; p < processes; p++) {
    const json_t *own = json_object_get(json_array_get(indexes, p), name);
    const json_t *first = json_array_get(json_object_get(own, "repetitions"), 0);
    json_t *median = json_object_get(own, "median");
    if (!median) continue;
    rows[timing.repetitions] = median;
    real[timing.repetitions] = 1e-6 * mdg_json_get_number(median, "real_time");
    cpu[timing.repetitions++] = 1e-6 * mdg_json_get_number(median, "cpu_time");
    timing.iterations = json_integer_value(json_object_get(first, "iterations"));
    timing.threads = (int32_t)json_integer_value(json_object_get(median, "threads"));
    throttled |= json_is_true(json_object_get(median, "throttled"));
  }
  json_auto_t *counters = json_copy(middle_row(rows, real, timing.repetitions));
  MDG_TRY(mdg_json_set(counters, "throttled", json_boolean(throttled), error));
  MDG_TRY(mdg_json_set(counters, "processes", json_integer(timing.repetitions), error));
  timing.counters = counters;
  return mdg_record_add_timing(record, &timing, error);
}

mdg_status mdg_record_add_processes(json_t *record, const json_t *records, mdg_error *error) {
  json_auto_t *indexes = json_array(), *names = json_object();
  for (size_t p = 0; p < json_array_size(records); p++) {
    MDG_TRY(mdg_json_append(indexes, mdg_timings_by_name(json_array_get(records, p)), error));
    if (json_object_update_missing(names, json_array_get(indexes, p)) != 0)
      return MDG_FAIL(error, MDG_ERROR_MEMORY, "out of memory for a record's rows");
  }
  const char *name;
  json_t *unused;
  json_object_foreach(names, name, unused) MDG_TRY(add_pooled(record, indexes, name, error));
  return MDG_OK;
}
