#include "harness/history/compare.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sort_double.h>
#include <math.h>
#include <string.h>

#include "harness/history/json.h"
#include "harness/history/series.h"

/* Five values against five cannot give less than 1/252, so the rank test only confirms what the t test finds.
 * With one of them on the wrong side of all the others it gives 0.075, which still passes. */
static const double RANK_LEVEL = 0.1;
/* A row's threshold is at least so many spreads of its earlier records. */
static const double NIGHTLY_SPREADS = 3;
enum { LEAST_RECORDS_FOR_SPREAD = 3 };
static const double ERROR_GROWTH = 2;
/* A relative error below this is the rounding of double precision. */
static const double LEAST_ERROR = 1e-14;

typedef struct {
  mdg_arena *arena;
  json_t *old; /* a list: the rows by name of each earlier record */
  json_t *fresh;
  double level; /* the chance of a false alarm in one row */
  mdg_comparison *result;
} match;

static mdg_contrast bare(const char *name, const char *quantity, mdg_outcome outcome) {
  return (mdg_contrast){name, quantity, outcome, NAN, NAN, NAN, NAN, NAN, NAN, NAN, ""};
}

static mdg_status add(const match *m, mdg_contrasts *list, mdg_contrast row, mdg_error *error) {
  MDG_RESERVE(m->arena, list->at, list->capacity, list->count + 1, error);
  list->at[list->count++] = row;
  m->result->outcomes[row.outcome]++;
  return MDG_OK;
}

static json_t *last_of(const json_t *list) { return json_array_get(list, json_array_size(list) - 1); }

/* One earlier record's row, and the number that ranks it among the others. */
typedef struct {
  double value;
  const json_t *row;
} candidate;

static int by_value(const void *a, const void *b) {
  const double left = ((const candidate *)a)->value, right = ((const candidate *)b)->value;
  return (left > right) - (left < right);
}

/* Of two in the middle the larger, which is the slower to raise an alarm. */
static const json_t *median_row(candidate *rows, int64_t count) {
  qsort(rows, (size_t)count, sizeof *rows, by_value);
  return rows[count / 2].row;
}

/* Timings */

static const json_t *any_row(const json_t *timing) {
  const json_t *median = json_object_get(timing, "median");
  return median ? median : json_array_get(json_object_get(timing, "repetitions"), 0);
}

/* A timing that has only a median gives that. No clock reads less than a femtosecond. */
static mdg_status read_logs(mdg_arena *arena, const json_t *timing, mdg_logs *logs, mdg_error *error) {
  const json_t *rows = json_object_get(timing, "repetitions");
  const int64_t repetitions = (int64_t)json_array_size(rows);
  logs->count = repetitions ? repetitions : 1;
  MDG_NEW(arena, logs->at, logs->count, error);
  for (int64_t i = 0; i < logs->count; i++)
    logs->at[i] = log(fmax(1e-9, mdg_record_microseconds(repetitions ? json_array_get(rows, i) : any_row(timing))));
  gsl_sort(logs->at, 1, (size_t)logs->count);
  return MDG_OK;
}

/* `*timing` is NULL if no earlier record has the row. */
static mdg_status choose_baseline(const match *m, const char *name, const json_t **timing, double *spread,
                                  mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  candidate *rows;
  mdg_logs medians = {NULL, 0}, logs;
  MDG_NEW(&scratch, rows, m->result->baseline_count, error);
  MDG_NEW(&scratch, medians.at, m->result->baseline_count, error);
  for (int64_t r = 0; r < m->result->baseline_count; r++) {
    const json_t *row = json_object_get(json_array_get(m->old, r), name);
    if (!row) continue;
    MDG_TRY(read_logs(&scratch, row, &logs, error));
    rows[medians.count] = (candidate){mdg_logs_median(logs), row};
    medians.at[medians.count++] = mdg_logs_median(logs);
  }
  *timing = medians.count ? median_row(rows, medians.count) : NULL;
  *spread = 0;
  return medians.count < LEAST_RECORDS_FOR_SPREAD ? MDG_OK : mdg_logs_spread(medians, spread, error);
}

static mdg_outcome judge_time(const mdg_difference *difference, double least_shift, double level) {
  if (fabs(difference->shift) <= least_shift) return MDG_SAME;
  const bool sure = difference->t_p <= level && difference->rank_p <= RANK_LEVEL;
  return difference->shift > 0 ? (sure ? MDG_SLOWER : MDG_UNSURE) : (sure ? MDG_FASTER : MDG_SAME);
}

static void note_conditions(const json_t *timing, mdg_comparison *result) {
  result->throttled |= json_is_true(json_object_get(any_row(timing), "throttled"));
  result->one_process |= !(mdg_json_get_number(any_row(timing), "processes") > 1);
}

static mdg_status compare_timing(const match *m, const json_t *timing, mdg_error *error) {
  const char *name = mdg_json_get_text(any_row(timing), "run_name");
  const json_t *baseline;
  double spread;
  MDG_TRY(choose_baseline(m, name, &baseline, &spread, error));
  if (!baseline) return add(m, &m->result->timings, bare(name, "time", MDG_ADDED), error);
  note_conditions(baseline, m->result);
  note_conditions(timing, m->result);
  m->result->common_rows++;
  m->result->common_timings++;

  MDG_SCOPED_ARENA(scratch);
  mdg_logs old, fresh;
  mdg_difference d;
  MDG_TRY(read_logs(&scratch, baseline, &old, error));
  MDG_TRY(read_logs(&scratch, timing, &fresh, error));
  MDG_TRY(mdg_logs_differ(old, fresh, MDG_DEFAULT_THRESHOLD, m->level, &d, error));
  const double least_shift = fmax(log1p(m->result->threshold), NIGHTLY_SPREADS * spread);
  const mdg_contrast row = {.name = name,
                            .quantity = "time",
                            .outcome = judge_time(&d, least_shift, m->level),
                            .old_value = exp(d.old_mean),
                            .new_value = exp(d.new_mean),
                            .ratio = exp(d.shift),
                            .lower = exp(d.shift - d.margin),
                            .upper = exp(d.shift + d.margin),
                            .t_p = d.t_p,
                            .rank_p = d.rank_p,
                            .reason = ""};
  return add(m, &m->result->timings, row, error);
}

static mdg_status compare_timings(const match *m, mdg_error *error) {
  const char *name;
  json_t *timing;
  json_object_foreach(m->fresh, name, timing) MDG_TRY(compare_timing(m, timing, error));
  json_object_foreach(last_of(m->old), name, timing) {
    const char *kept_name = mdg_json_get_text(any_row(timing), "run_name");
    if (!json_object_get(m->fresh, name))
      MDG_TRY(add(m, &m->result->timings, bare(kept_name, "time", MDG_VANISHED), error));
  }
  return MDG_OK;
}

/* Accuracy */

/* Rounding errors are drawn afresh when the state or the order of a sum changes. The squared ratio of two RMS errors
 * over n atoms is then at most as wide as Fisher's F(n, n), which matters in a system of a few atoms. */
static double allowed_growth(const char *name, const mdg_measure *measure, double level) {
  mdg_name_parts parts;
  mdg_record_split_name(name, &parts);
  const double atoms = parts.atom_count > 0 ? fmin((double)parts.atom_count, 200) : 200;
  const double growth = measure->interval_key ? 0 : sqrt(gsl_cdf_fdist_Qinv(level, atoms, atoms));
  return fmax(ERROR_GROWTH, growth) * (measure->is_extreme ? 2 : 1);
}

static double uncertainty(const json_t *check, const mdg_measure *measure) {
  return measure->interval_key ? fmax(0, mdg_json_get_number(check, measure->interval_key)) : 0;
}

static bool outgrows(const json_t *check, const json_t *other, const mdg_measure *measure, double growth) {
  const double floor = measure->interval_key ? 0 : LEAST_ERROR;
  return mdg_measured(check, measure) - uncertainty(check, measure) >
         growth * fmax(floor, mdg_measured(other, measure) + uncertainty(other, measure));
}

static mdg_status compare_measure(const match *m, const json_t *check, const mdg_measure *measure, mdg_error *error) {
  const char *name = mdg_json_get_text(check, "name");
  MDG_SCOPED_ARENA(scratch);
  candidate *rows;
  int64_t count = 0;
  MDG_NEW(&scratch, rows, m->result->baseline_count, error);
  for (int64_t r = 0; r < m->result->baseline_count; r++) {
    const json_t *row = json_object_get(json_array_get(m->old, r), name);
    rows[count] = (candidate){mdg_measured(row, measure), row};
    count += !isnan(rows[count].value);
  }
  if (count == 0) return MDG_OK;
  const json_t *baseline = median_row(rows, count);
  const double growth = allowed_growth(name, measure, m->level);
  mdg_contrast row = bare(name, measure->label, MDG_SAME);
  if (outgrows(check, baseline, measure, growth)) row.outcome = MDG_LESS_ACCURATE;
  if (outgrows(baseline, check, measure, growth)) row.outcome = MDG_MORE_ACCURATE;
  row.old_value = mdg_measured(baseline, measure);
  row.new_value = mdg_measured(check, measure);
  row.ratio = row.new_value / row.old_value;
  return add(m, &m->result->accuracy, row, error);
}

static mdg_outcome judge_status(const json_t *old, const json_t *fresh) {
  const mdg_verdict before = old ? mdg_record_verdict(old) : MDG_SKIP, after = mdg_record_verdict(fresh);
  if (after == MDG_FAILED) return before == MDG_FAILED ? MDG_STILL_FAILS : MDG_NOW_FAILS;
  if (after == MDG_SKIP) return before == MDG_SKIP ? MDG_SAME : MDG_NOW_SKIPPED;
  return before == MDG_FAILED ? MDG_MENDED : before == MDG_SKIP ? MDG_ADDED : MDG_SAME;
}

static mdg_status compare_checks(const match *m, mdg_error *error) {
  const char *name;
  json_t *check;
  json_object_foreach(m->fresh, name, check) {
    const json_t *old = json_object_get(last_of(m->old), name);
    mdg_contrast row = bare(mdg_json_get_text(check, "name"), "status", judge_status(old, check));
    row.reason = mdg_json_get_text(check, "reason");
    m->result->common_rows += old && mdg_record_verdict(old) != MDG_SKIP;
    if (row.outcome != MDG_SAME) MDG_TRY(add(m, &m->result->checks, row, error));
    for (const mdg_measure *measure = mdg_measures; measure->gate; measure++)
      if (!isnan(mdg_measured(check, measure))) MDG_TRY(compare_measure(m, check, measure, error));
  }
  json_object_foreach(last_of(m->old), name, check) {
    if (!json_object_get(m->fresh, name) && mdg_record_verdict(check) != MDG_SKIP)
      MDG_TRY(add(m, &m->result->checks, bare(mdg_json_get_text(check, "name"), "status", MDG_VANISHED), error));
  }
  return MDG_OK;
}

/* Bonferroni's bound shares the false alarms among the rows, however those depend on each other. */
static mdg_status compare_rows(match m, json_t *const *old, const json_t *fresh, json_t *(*by_name)(const json_t *),
                               mdg_status (*compare)(const match *, mdg_error *), mdg_error *error) {
  json_auto_t *indexes = json_array(), *index = by_name(fresh);
  if (!index) return MDG_FAIL(error, MDG_ERROR_MEMORY, "out of memory for a record's rows");
  for (int64_t r = 0; r < m.result->baseline_count; r++) MDG_TRY(mdg_json_append(indexes, by_name(old[r]), error));
  m.old = indexes;
  m.fresh = index;
  m.level = MDG_FALSE_ALARM_RATE / fmax(1, (double)json_object_size(index));
  return compare(&m, error);
}

static void compare_contexts(const json_t *old, const json_t *fresh, mdg_comparison *result) {
  const json_t *contexts[] = {json_object_get(old, "context"), json_object_get(fresh, "context")};
  result->change_count = mdg_context_changes(contexts[0], contexts[1], result->changes);
  for (int c = 0; c < result->change_count; c++) result->other_hardware |= result->changes[c].is_hardware;
  for (int side = 0; side < 2; side++) {
    const json_t *devices = json_object_get(contexts[side], "devices");
    for (size_t d = 0; d < json_array_size(devices); d++)
      result->throttled |= json_is_true(json_object_get(json_array_get(devices, d), "throttled"));
    result->cut_short |= json_is_true(json_object_get(contexts[side], "cut_short"));
  }
}

mdg_status mdg_compare(mdg_arena *arena, json_t *const *old, int64_t old_count, const json_t *fresh, double threshold,
                       mdg_comparison *result, mdg_error *error) {
  *result = (mdg_comparison){.threshold = threshold, .baseline_count = old_count};
  const match m = {.arena = arena, .result = result};
  compare_contexts(old[old_count - 1], fresh, result);
  MDG_TRY(compare_rows(m, old, fresh, mdg_timings_by_name, compare_timings, error));
  return compare_rows(m, old, fresh, mdg_checks_by_name, compare_checks, error);
}

int64_t mdg_regressions(const mdg_comparison *comparison) {
  int64_t count = 0;
  for (mdg_outcome outcome = MDG_SLOWER; outcome < MDG_OUTCOME_COUNT; outcome++) count += comparison->outcomes[outcome];
  return count;
}

const char *mdg_comparison_doubt(const mdg_comparison *comparison) {
  if (comparison->other_hardware) return "the records are from different hardware";
  return comparison->throttled ? "a device was throttled" : NULL;
}
