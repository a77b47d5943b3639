/* docs/limits.md has the tests of a timing. An error counts as grown if an RMS error or a drift doubles, or a worst
 * error grows fourfold. A drift is taken from the top of its old interval to the bottom of its new one. In a system
 * of n atoms the 2 is raised to the root of Fisher's F(n, n) at the row's level where that is more, which is below
 * some 30 atoms. */
#include "harness/records/contrast.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sort_double.h>
#include <math.h>

#include "core/json.h"
#include "harness/records/series.h"
#include "harness/records/statistics.h"

/* Five values against five cannot give less than 1/252, so the rank test only confirms what the t test finds.
 * With one of them on the wrong side of all the others it gives 0.075, which still passes. */
static const double RANK_LEVEL = 0.1;
/* A row's threshold is at least so many spreads of its earlier records. */
static const double NIGHTLY_SPREADS = 3;
enum { LEAST_RECORDS_FOR_SPREAD = 3 };
/* Timings that cannot rule out this slowdown, or twice the threshold if that is more, are too noisy to judge. */
static const double SLOWDOWN_RULED_OUT = 0.1;
static const double ERROR_GROWTH = 2;
/* A relative error below this is the rounding of double precision. */
static const double LEAST_ERROR = 1e-14;

mdg_contrast mdg_contrast_bare(const char *name, const char *quantity, mdg_outcome outcome) {
  return (mdg_contrast){name, quantity, outcome, NAN, NAN, NAN, NAN, NAN, NAN, NAN, ""};
}

/* A timing that has only a median gives that. No clock reads less than a femtosecond. */
static mdg_status read_logs(mdg_arena *arena, const json_t *timing, mdg_logs *logs, mdg_error *error) {
  const json_t *rows = json_object_get(timing, "repetitions");
  const int64_t repetitions = (int64_t)json_array_size(rows);
  logs->count = repetitions ? repetitions : 1;
  MDG_NEW(arena, logs->at, logs->count, error);
  for (int64_t i = 0; i < logs->count; i++) {
    const json_t *row = repetitions ? json_array_get(rows, i) : mdg_timing_row(timing);
    logs->at[i] = log(fmax(1e-9, mdg_record_microseconds(row)));
  }
  return mdg_logs_sort(logs, error);
}

/* For each row its error, or the logarithm of its median time. */
static mdg_status read_values(mdg_arena *arena, const json_t *rows, const mdg_measure *measure, double **values,
                              mdg_error *error) {
  MDG_NEW(arena, *values, (int64_t)json_array_size(rows), error);
  for (size_t r = 0; r < json_array_size(rows); r++) {
    const json_t *row = json_array_get(rows, r);
    mdg_logs logs;
    if (!measure) MDG_TRY(read_logs(arena, row, &logs, error));
    (*values)[r] = measure ? mdg_measured(row, measure) : mdg_logs_median(logs);
  }
  return MDG_OK;
}

mdg_status mdg_median_row(const json_t *rows, const mdg_measure *measure, json_t **median, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  const size_t count = json_array_size(rows);
  double *values;
  size_t *order;
  MDG_TRY(read_values(&scratch, rows, measure, &values, error));
  MDG_NEW(&scratch, order, (int64_t)count, error);
  gsl_sort_index(order, values, 1, count);
  *median = json_array_get(rows, order[count / 2]);
  return MDG_OK;
}

/* Timings */

static void judge_time(const mdg_difference *difference, double spread, mdg_tolerance tolerance, mdg_contrast *row) {
  const double least_shift = fmax(log1p(tolerance.threshold), NIGHTLY_SPREADS * spread);
  const double ruled_out = fmax(log1p(SLOWDOWN_RULED_OUT), 2 * log1p(tolerance.threshold));
  const bool sure = difference->t_p <= tolerance.level && difference->rank_p <= RANK_LEVEL;
  row->side = (difference->shift > least_shift) - (difference->shift < -least_shift);
  if (row->side != 0 && sure) {
    row->outcome = row->side > 0 ? MDG_SLOWER : MDG_FASTER;
  } else if (row->side > 0) {
    row->outcome = MDG_UNSURE;
    row->reason = "it is past the threshold, but within the noise";
  } else if (fmax(difference->shift, difference->most) > ruled_out) {
    row->outcome = MDG_UNSURE;
    row->reason = "it is too noisy to rule out a slowdown";
  }
}

mdg_status mdg_contrast_timing(const json_t *old, const json_t *timing, mdg_tolerance tolerance, mdg_contrast *row,
                               mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  json_t *baseline;
  mdg_logs medians = {NULL, (int64_t)json_array_size(old)}, old_logs, new_logs;
  MDG_TRY(mdg_median_row(old, NULL, &baseline, error));
  MDG_TRY(read_values(&scratch, old, NULL, &medians.at, error));
  MDG_TRY(mdg_logs_sort(&medians, error));
  MDG_TRY(read_logs(&scratch, baseline, &old_logs, error));
  MDG_TRY(read_logs(&scratch, timing, &new_logs, error));
  const mdg_difference d = mdg_logs_differ(old_logs, new_logs, MDG_DEFAULT_THRESHOLD, tolerance.level);
  *row = (mdg_contrast){.name = mdg_json_get_text(mdg_timing_row(timing), "run_name"),
                        .quantity = "time",
                        .outcome = MDG_SAME,
                        .old_value = exp(d.old_mean),
                        .new_value = exp(d.new_mean),
                        .ratio = exp(d.shift),
                        .lower = exp(d.shift - d.margin),
                        .upper = exp(d.shift + d.margin),
                        .t_p = d.t_p,
                        .rank_p = d.rank_p,
                        .reason = ""};
  judge_time(&d, medians.count < LEAST_RECORDS_FOR_SPREAD ? 0 : medians.spread, tolerance, row);
  return MDG_OK;
}

/* Accuracy */

/* Rounding errors are drawn afresh when the state or the order of a sum changes. The squared ratio of two RMS errors
 * over n atoms is then at most as wide as Fisher's F(n, n), which matters in a system of a few atoms. */
static double allowed_growth(const char *name, const mdg_measure *measure, double level) {
  const mdg_name_parts parts = mdg_parse_name(name);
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

mdg_status mdg_contrast_error(const json_t *old, const json_t *check, const mdg_measure *measure,
                              mdg_tolerance tolerance, mdg_contrast *row, mdg_error *error) {
  const char *name = mdg_json_get_text(check, "name");
  json_t *baseline;
  MDG_TRY(mdg_median_row(old, measure, &baseline, error));
  const double growth = allowed_growth(name, measure, tolerance.level);
  *row = mdg_contrast_bare(name, measure->label, MDG_SAME);
  row->side = outgrows(check, baseline, measure, growth) - outgrows(baseline, check, measure, growth);
  if (row->side != 0) row->outcome = row->side > 0 ? MDG_LESS_ACCURATE : MDG_MORE_ACCURATE;
  row->old_value = mdg_measured(baseline, measure);
  row->new_value = mdg_measured(check, measure);
  row->ratio = row->new_value / row->old_value;
  return MDG_OK;
}
