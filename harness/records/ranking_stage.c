/* The order of the back ends in one stage. Two are compared round by round, so what slows a whole round drops out. */
#include <math.h>

#include "core/json.h"
#include "harness/records/rows.h"
#include "harness/records/series.h"
#include "harness/records/statistics.h"

enum { DIGITS = 6 };
static const double LEVEL = MDG_FALSE_ALARM_RATE / 2; /* of each end of an interval */

typedef struct {
  const char *target;
  const json_t *times;
  mdg_interval median; /* of the logarithms */
  double lag;          /* the sum of the logarithms of its ratios to all */
} entrant;

/* No clock reads less than a femtosecond. */
static double log_time(const entrant *e, int64_t round) {
  return log(fmax(1e-9, json_number_value(json_array_get(e->times, (size_t)round))));
}

/* The rising logarithms of its times; with `base`, of their ratios to that one's. */
static mdg_status read_logs(mdg_arena *arena, const entrant *e, const entrant *base, mdg_logs *logs, mdg_error *error) {
  logs->count = (int64_t)json_array_size(e->times);
  if (base && (int64_t)json_array_size(base->times) < logs->count) logs->count = (int64_t)json_array_size(base->times);
  MDG_NEW(arena, logs->at, logs->count, error);
  for (int64_t r = 0; r < logs->count; r++) logs->at[r] = log_time(e, r) - (base ? log_time(base, r) : 0);
  return mdg_logs_sort(logs, error);
}

static mdg_status log_ratio(const entrant *e, const entrant *base, mdg_interval *ratio, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  mdg_logs logs;
  MDG_TRY(read_logs(&scratch, e, base, &logs, error));
  *ratio = mdg_logs_mean_interval(logs, MDG_DEFAULT_THRESHOLD, LEVEL);
  return MDG_OK;
}

/* Sets `key` and `interval_key` from logarithms. */
static mdg_status set_estimate(json_t *row, const char *key, const char *interval_key, mdg_interval logs,
                               mdg_error *error) {
  MDG_TRY(mdg_json_set(row, key, mdg_json_rounded(exp(logs.middle), DIGITS), error));
  if (isnan(logs.lower)) return mdg_json_set(row, interval_key, json_null(), error);
  json_t *ends =
      json_pack("[oo]", mdg_json_rounded(exp(logs.lower), DIGITS), mdg_json_rounded(exp(logs.upper), DIGITS));
  return mdg_json_set(row, interval_key, ends, error);
}

/* Its rank is one more than the number that are surely faster. `all` has the fastest first. */
static mdg_status set_standing(json_t *row, const entrant *all, int64_t count, const entrant *e, mdg_error *error) {
  json_int_t rank = 1;
  json_t *ties = json_array();
  MDG_TRY(mdg_json_set(row, "tied_with", ties, error));
  for (const entrant *other = all; other < all + count; other++) {
    if (other == e) continue;
    mdg_interval ratio; /* of the later in the order over the earlier */
    MDG_TRY(other < e ? log_ratio(e, other, &ratio, error) : log_ratio(other, e, &ratio, error));
    if (!(ratio.lower > 0)) {
      MDG_TRY(mdg_json_append(ties, mdg_json_text(other->target), error));
    } else if (other < e) {
      rank++;
    } else if (!json_object_get(row, "faster_than")) {
      MDG_TRY(mdg_json_set(row, "faster_than", mdg_json_text(other->target), error));
      MDG_TRY(set_estimate(row, "speedup", "speedup_interval", ratio, error));
    }
  }
  return mdg_json_set(row, "rank", json_integer(rank), error);
}

static mdg_status sum_lags(entrant *all, int64_t count, mdg_error *error) {
  for (entrant *e = all; e < all + count; e++)
    for (const entrant *other = all; other < all + count; other++) {
      mdg_interval ratio;
      MDG_TRY(log_ratio(e, other, &ratio, error));
      e->lag += ratio.middle;
    }
  return MDG_OK;
}

static int by_lag(const void *first, const void *second) {
  const entrant *a = first, *b = second;
  return (a->lag > b->lag) - (a->lag < b->lag);
}

mdg_status mdg_rank_stage(const char *system, const char *stage, json_t *times, json_t *ranking, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  entrant *all;
  int64_t count = 0;
  MDG_NEW(&scratch, all, (int64_t)json_object_size(times), error);
  MDG_JSON_MEMBERS (target, own, times) {
    entrant *e = &all[count++];
    *e = (entrant){.target = target, .times = own};
    mdg_logs logs;
    MDG_TRY(read_logs(&scratch, e, NULL, &logs, error));
    e->median = mdg_logs_median_interval(logs, LEVEL);
  }
  MDG_TRY(sum_lags(all, count, error));
  qsort(all, (size_t)count, sizeof *all, by_lag);
  for (const entrant *e = all; e < all + count; e++) {
    json_t *row =
        json_pack("{so so so sn sI}", "system", mdg_json_text(system), "stage", mdg_json_text(stage), "backend",
                  mdg_json_text(e->target), "rank", "rounds", (json_int_t)json_array_size(e->times));
    MDG_TRY(mdg_json_append(ranking, row, error));
    mdg_interval ratio = {0, NAN, NAN};
    if (e > all) MDG_TRY(log_ratio(e, all, &ratio, error));
    MDG_TRY(set_estimate(row, "median", "median_interval", e->median, error));
    MDG_TRY(set_estimate(row, "ratio", "ratio_interval", ratio, error));
    MDG_TRY(set_standing(row, all, count, e, error));
  }
  return MDG_OK;
}
