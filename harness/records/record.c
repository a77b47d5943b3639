/* A record's rows: checks, timings and figure data. */
#include "harness/records/record.h"

#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

#include "core/json.h"
#include "mdgauge/arena.h"

/* Significant digits. Details may set a result beside a published value, so they keep more. */
enum { MEASURED_DIGITS = 6, DETAIL_DIGITS = 12, SAVED_DIGITS = 15 };

static const double MICROSECONDS_PER_SECOND = 1e6;

const char *const mdg_record_lists[] = {"checks", "benchmarks", "series", NULL};

const char *mdg_verdict_name(mdg_verdict verdict) {
  static const char *const names[MDG_VERDICT_COUNT] = {
      [MDG_PASS] = "pass", [MDG_FAILED] = "fail", [MDG_SKIP] = "skip", [MDG_UNKNOWN] = "unknown"};
  return names[verdict];
}

mdg_verdict mdg_record_verdict(const json_t *check) {
  const char *status = mdg_json_get_text(check, "status");
  for (mdg_verdict verdict = 0; verdict < MDG_VERDICT_COUNT; verdict++)
    if (strcmp(status, mdg_verdict_name(verdict)) == 0) return verdict;
  return MDG_FAILED;
}

double mdg_record_microseconds(const json_t *row) {
  static const char *const units[] = {"ns", "us", "ms", "s"};
  for (int u = 0; u < 4; u++)
    if (strcmp(mdg_json_get_text(row, "time_unit"), units[u]) == 0)
      return mdg_json_get_number(row, "real_time") * pow(1e3, u - 1);
  return NAN;
}

int64_t mdg_record_count_checks(const json_t *record, const char *prefix, mdg_verdict verdict) {
  /* Stored names have had their invalid bytes replaced, so the prefix must too. */
  json_auto_t *stored = mdg_json_text(prefix);
  if (json_is_string(stored)) prefix = json_string_value(stored);
  int64_t count = 0;
  MDG_JSON_EACH (check, json_object_get(record, "checks")) {
    count +=
        mdg_record_verdict(check) == verdict && strncmp(mdg_json_get_text(check, "name"), prefix, strlen(prefix)) == 0;
  }
  return count;
}

bool mdg_record_all_skipped(const json_t *record) {
  return mdg_record_count_checks(record, "", MDG_SKIP) == (int64_t)json_array_size(json_object_get(record, "checks"));
}

bool mdg_record_is_whole(const json_t *record) {
  return !json_is_true(mdg_in_context(record, "cut_short")) && !mdg_in_context(record, "shards");
}

/* Copies the members that `row` lacks. A whole number may be a count, and keeps all the digits that are saved. */
static mdg_status copy_members(json_t *row, json_t *members, int digits, mdg_error *error) {
  MDG_JSON_MEMBERS (key, value, members) {
    if (json_object_get(row, key)) continue;
    const double number = json_real_value(value);
    const int kept = number == floor(number) ? SAVED_DIGITS : digits;
    MDG_TRY(
        mdg_json_set(row, key, json_is_real(value) ? mdg_json_rounded(number, kept) : json_deep_copy(value), error));
  }
  return MDG_OK;
}

mdg_status mdg_record_add_check(json_t *record, const mdg_check *check, mdg_error *error) {
  const bool has_reason = check->reason && *check->reason;
  json_t *row = json_pack("{so ss so so}", "name", mdg_json_text(check->name), "status",
                          mdg_verdict_name(check->verdict), "value", mdg_json_rounded(check->value, MEASURED_DIGITS),
                          "limit", mdg_json_rounded(check->limit, MEASURED_DIGITS));
  MDG_TRY(mdg_json_append(json_object_get(record, "checks"), row, error));
  if (has_reason || check->verdict != MDG_PASS)
    MDG_TRY(mdg_json_set(row, "reason", mdg_json_text(has_reason ? check->reason : "no reason was given"), error));
  return copy_members(row, check->details, DETAIL_DIGITS, error);
}

mdg_status mdg_record_cut_short(json_t *record, const char *check_name, const char *reason, mdg_error *error) {
  MDG_TRY(mdg_json_set(json_object_get(record, "context"), "cut_short", json_true(), error));
  return mdg_record_add_check(record, &(mdg_check){check_name, MDG_FAILED, NAN, NAN, reason, NULL}, error);
}

static json_t *microseconds(double seconds) {
  return mdg_json_rounded(seconds * MICROSECONDS_PER_SECOND, MEASURED_DIGITS);
}

/* The row of one repetition, or with `aggregate` the row of that statistic. */
static mdg_status add_time(json_t *record, const mdg_timing *timing, const char *aggregate, int32_t repetition,
                           double real_seconds, double cpu_seconds, mdg_error *error) {
  char name[MDG_NAME_SIZE + 16];
  (void)snprintf(name, sizeof name, "%s%s%s", timing->name, aggregate ? "_" : "", aggregate ? aggregate : "");
  /* Google Benchmark gives an aggregate the number of repetitions as its iterations. */
  const json_int_t iterations = aggregate ? timing->repetitions : timing->iterations;
  json_t *row =
      json_pack("{so so ss so si si sI so so ss}", "name", mdg_json_text(name), "run_name", mdg_json_text(timing->name),
                "run_type", aggregate ? "aggregate" : "iteration", aggregate ? "aggregate_name" : "repetition_index",
                aggregate ? json_string(aggregate) : json_integer(repetition), "repetitions", timing->repetitions,
                "threads", timing->threads, "iterations", iterations, "real_time", microseconds(real_seconds),
                "cpu_time", microseconds(cpu_seconds), "time_unit", "us");
  MDG_TRY(mdg_json_append(json_object_get(record, "benchmarks"), row, error));
  const bool is_median = aggregate && strcmp(aggregate, "median") == 0;
  return is_median ? copy_members(row, timing->counters, MEASURED_DIGITS, error) : MDG_OK;
}

/* Readers of the format do arithmetic on every time, so a time cannot be null. */
static mdg_status sorted_times(mdg_arena *arena, const mdg_timing *timing, const double *seconds, double **sorted,
                               mdg_error *error) {
  MDG_NEW(arena, *sorted, timing->repetitions, error);
  for (int32_t i = 0; i < timing->repetitions; i++) {
    if (!isfinite(seconds[i] * MICROSECONDS_PER_SECOND))
      return MDG_FAIL(error, MDG_ERROR_DEVICE, "%s: the clock gave a time of %g s", timing->name, seconds[i]);
    (*sorted)[i] = seconds[i];
  }
  gsl_sort(*sorted, 1, timing->repetitions);
  return MDG_OK;
}

mdg_status mdg_record_add_timing(json_t *record, const mdg_timing *timing, mdg_error *error) {
  static const struct {
    const char *name;
    double quantile;
  } aggregates[] = {{"median", 0.5}, {"q1", 0.25}, {"q3", 0.75}};
  const int32_t count = timing->repetitions;
  if (count < 1) return MDG_FAIL(error, MDG_ERROR_INPUT, "%s: a timing needs at least one repetition", timing->name);
  MDG_SCOPED_ARENA(scratch);
  double *real = NULL, *cpu = NULL;
  MDG_TRY(sorted_times(&scratch, timing, timing->real_seconds, &real, error));
  MDG_TRY(sorted_times(&scratch, timing, timing->cpu_seconds, &cpu, error));
  for (int32_t i = 0; i < count; i++)
    MDG_TRY(add_time(record, timing, NULL, i, timing->real_seconds[i], timing->cpu_seconds[i], error));
  for (size_t a = 0; a < sizeof aggregates / sizeof *aggregates; a++)
    MDG_TRY(add_time(record, timing, aggregates[a].name, 0,
                     gsl_stats_quantile_from_sorted_data(real, 1, count, aggregates[a].quantile),
                     gsl_stats_quantile_from_sorted_data(cpu, 1, count, aggregates[a].quantile), error));
  return MDG_OK;
}

static mdg_status set_numbers(json_t *row, const char *key, const double *values, int64_t count, mdg_error *error) {
  json_t *list = json_array();
  MDG_TRY(mdg_json_set(row, key, list, error));
  for (int64_t i = 0; i < count; i++)
    MDG_TRY(mdg_json_append(list, mdg_json_rounded(values[i], MEASURED_DIGITS), error));
  return MDG_OK;
}

mdg_status mdg_record_add_series(json_t *record, const mdg_series *series, mdg_error *error) {
  json_t *row = json_pack("{so so so so}", "name", mdg_json_text(series->name), "kind", mdg_json_text(series->kind),
                          "x_label", mdg_json_text(series->x_label), "y_label", mdg_json_text(series->y_label));
  MDG_TRY(mdg_json_append(json_object_get(record, "series"), row, error));
  MDG_TRY(set_numbers(row, "x", series->x, series->count, error));
  return set_numbers(row, "y", series->y, series->count, error);
}

json_t *mdg_first_failure(const json_t *checks, size_t from) {
  while (from < json_array_size(checks) && mdg_record_verdict(json_array_get(checks, from)) != MDG_FAILED) from++;
  return json_array_get(checks, from);
}
