#include "harness/records/baseline.h"

#include <math.h>
#include <string.h>

#include "core/json.h"
#include "harness/records/series.h"

void mdg_baseline_clear(mdg_baseline *baseline) {
  json_decref(baseline->checks);
  json_decref(baseline->timings);
  json_decref(baseline->errors);
  *baseline = (mdg_baseline){0};
}

static mdg_status prepare(mdg_baseline *baseline, mdg_error *error) {
  if (baseline->checks) return MDG_OK;
  *baseline = (mdg_baseline){json_object(), json_object(), json_array()};
  for (const mdg_measure *measure = mdg_measures; measure->gate; measure++)
    MDG_TRY(mdg_json_append(baseline->errors, json_object(), error));
  return mdg_json_status(!baseline->checks || !baseline->timings, error);
}

static json_t *tracks_of(const mdg_baseline *baseline, const mdg_measure *measure) {
  return measure ? json_array_get(baseline->errors, (size_t)(measure - mdg_measures)) : baseline->timings;
}

const json_t *mdg_baseline_rows(const mdg_baseline *baseline, const char *name, const mdg_measure *measure) {
  return json_object_get(json_object_get(tracks_of(baseline, measure), name), "held");
}

mdg_tolerance mdg_share_tolerance(double threshold, const json_t *rows_by_name) {
  return (mdg_tolerance){threshold, MDG_FALSE_ALARM_RATE / fmax(1, (double)json_object_size(rows_by_name))};
}

static mdg_status start_track(json_t *tracks, const char *name, json_t *row, mdg_error *error) {
  return mdg_json_set(tracks, name, json_pack("{s[O] s[n]}", "held", row, "lately"), error);
}

mdg_status mdg_baseline_of_record(mdg_baseline *baseline, const json_t *record, mdg_error *error) {
  json_auto_t *checks = mdg_checks_by_name(record), *timings = mdg_timings_by_name(record);
  MDG_TRY(mdg_json_status(!checks || !timings, error));
  MDG_TRY(prepare(baseline, error));
  baseline->context = json_object_get(record, "context");
  MDG_JSON_MEMBERS (name, row, timings) MDG_TRY(start_track(baseline->timings, name, row, error));
  MDG_JSON_MEMBERS (name, row, checks) {
    if (mdg_record_verdict(row) != MDG_SKIP) MDG_TRY(mdg_json_set(baseline->checks, name, json_incref(row), error));
    for (const mdg_measure *measure = mdg_measures; measure->gate; measure++)
      if (!isnan(mdg_measured(row, measure))) MDG_TRY(start_track(tracks_of(baseline, measure), name, row, error));
  }
  return MDG_OK;
}

/* Nights */

typedef struct {
  mdg_baseline *baseline;
  mdg_baseline_rules rules;
  bool accepted;
  const json_t *checks, *timings; /* by name */
  json_t *failed;                 /* its keys are SYSTEM/TARGET for each failed check, or SYSTEM for a warm-up */
  bool clean;                     /* no row was worse than the baseline */
} night;

enum { TARGET_KEY_SIZE = 2 * MDG_NAME_SIZE };

static void spell_target(const mdg_name_parts *parts, char key[TARGET_KEY_SIZE]) {
  (void)snprintf(key, TARGET_KEY_SIZE, "%s/%s", parts->system, parts->target);
}

static mdg_status find_failures(night *n, mdg_error *error) {
  MDG_JSON_MEMBERS (name, check, n->checks) {
    if (mdg_record_verdict(check) != MDG_FAILED) continue;
    char key[TARGET_KEY_SIZE];
    const mdg_name_parts parts = mdg_parse_name(name);
    spell_target(&parts, key);
    const bool stops_all_targets = strcmp(parts.part, "warm-up") == 0;
    MDG_TRY(mdg_json_status(json_object_set_new_nocheck(n->failed, stops_all_targets ? parts.system : key, json_true()),
                            error));
    n->clean = false;
  }
  return MDG_OK;
}

/* What a wrong kernel measured, or left unmeasured, must not count when it is right again. */
static bool is_of_failed_target(const night *n, const char *name) {
  if (json_object_size(n->failed) == 0) return false;
  char key[TARGET_KEY_SIZE];
  const mdg_name_parts parts = mdg_parse_name(name);
  spell_target(&parts, key);
  return json_object_get(n->failed, key) || json_object_get(n->failed, parts.system);
}

static mdg_status contrast(const night *n, const json_t *old, const json_t *row, const mdg_measure *measure,
                           mdg_contrast *result, mdg_error *error) {
  const mdg_tolerance tolerance = mdg_share_tolerance(n->rules.threshold, measure ? n->checks : n->timings);
  return measure ? mdg_contrast_error(old, row, measure, tolerance, result, error)
                 : mdg_contrast_timing(old, row, tolerance, result, error);
}

/* A timing is unsteady if it was throttled, or is too noisy to be judged even against itself. */
static mdg_status is_steady(const night *n, json_t *row, const mdg_measure *measure, bool *steady, mdg_error *error) {
  *steady = true;
  if (measure) return MDG_OK;
  json_auto_t *itself = json_pack("[O]", row);
  MDG_TRY(mdg_json_status(!itself, error));
  mdg_contrast result;
  MDG_TRY(contrast(n, itself, row, NULL, &result, error));
  *steady = result.outcome == MDG_SAME && !json_is_true(json_object_get(mdg_timing_row(row), "throttled"));
  return MDG_OK;
}

/* A gain is kept once most of the last nights have it, so that one lucky night does not set the mark. */
static mdg_status note_lately(const night *n, json_t *tracks, const char *name, json_t *better,
                              const mdg_measure *measure, mdg_error *error) {
  json_t *lately = json_object_get(json_object_get(tracks, name), "lately");
  MDG_TRY(mdg_json_append(lately, better ? json_incref(better) : json_null(), error));
  if ((int64_t)json_array_size(lately) > n->rules.nights) (void)json_array_remove(lately, 0);
  json_auto_t *gains = json_array();
  MDG_JSON_EACH (entry, lately)
    if (!json_is_null(entry)) MDG_TRY(mdg_json_append(gains, json_incref(entry), error));
  if (2 * json_array_size(gains) <= json_array_size(lately)) return MDG_OK;
  json_t *median;
  MDG_TRY(mdg_median_row(gains, measure, &median, error));
  return start_track(tracks, name, median, error);
}

/* A track that is full takes no more nights, or it would follow a creep. */
static mdg_status add_row(night *n, const char *name, json_t *row, const mdg_measure *measure, mdg_error *error) {
  json_t *tracks = tracks_of(n->baseline, measure), *held = json_object_get(json_object_get(tracks, name), "held");
  if (is_of_failed_target(n, name)) return MDG_OK;
  if (!held) return start_track(tracks, name, row, error);
  mdg_contrast result;
  bool steady, held_steady;
  MDG_TRY(contrast(n, held, row, measure, &result, error));
  MDG_TRY(is_steady(n, row, measure, &steady, error));
  MDG_TRY(is_steady(n, json_array_get(held, 0), measure, &held_steady, error));
  n->clean &= result.side <= 0;

  const bool is_accepted_change = n->accepted && (result.side > 0 || (result.side < 0 && steady));
  const bool replaces_unsteady = steady && !held_steady && result.side <= 0;
  if (is_accepted_change || replaces_unsteady) return start_track(tracks, name, row, error);
  if (!steady) return MDG_OK;
  if (result.side == 0 && (int64_t)json_array_size(held) < n->rules.nights)
    MDG_TRY(mdg_json_append(held, json_incref(row), error));
  return note_lately(n, tracks, name, result.side < 0 ? row : NULL, measure, error);
}

/* A check that has passed once is expected to pass. A gate that has only failed is still expected to run. */
static mdg_status add_check(night *n, const char *name, json_t *check, mdg_error *error) {
  const mdg_verdict verdict = mdg_record_verdict(check);
  const bool is_new = !json_object_get(n->baseline->checks, name);
  const bool is_expected = verdict == MDG_PASS || (verdict != MDG_SKIP && is_new && mdg_is_gate_check(check));
  if (is_expected) MDG_TRY(mdg_json_set(n->baseline->checks, name, json_incref(check), error));
  for (const mdg_measure *measure = mdg_measures; measure->gate && verdict == MDG_PASS; measure++)
    if (!isnan(mdg_measured(check, measure))) MDG_TRY(add_row(n, name, check, measure, error));
  return MDG_OK;
}

static bool has_run(const night *n, const char *name, bool is_timing) {
  const json_t *row = json_object_get(is_timing ? n->timings : n->checks, name);
  return row && (is_timing || mdg_record_verdict(row) != MDG_SKIP);
}

/* Only an acceptance takes a row out. */
static void handle_absent(night *n, json_t *expected, bool are_timings) {
  const char *name;
  json_t *unused;
  void *next;
  json_object_foreach_safe(expected, next, name, unused) {
    if (has_run(n, name, are_timings)) continue;
    n->clean = false;
    if (n->accepted && !is_of_failed_target(n, name)) (void)json_object_del(expected, name);
  }
}

mdg_status mdg_baseline_add_night(mdg_baseline *baseline, const json_t *record, bool accepted, mdg_baseline_rules rules,
                                  mdg_error *error) {
  if (!mdg_record_is_whole(record) || mdg_record_all_skipped(record)) return MDG_OK;
  json_auto_t *checks = mdg_checks_by_name(record), *timings = mdg_timings_by_name(record), *failed = json_object();
  MDG_TRY(mdg_json_status(!checks || !timings, error));
  night n = {baseline, rules, accepted, checks, timings, failed, true};
  MDG_TRY(prepare(baseline, error));
  MDG_TRY(find_failures(&n, error));
  MDG_JSON_MEMBERS (name, row, checks) MDG_TRY(add_check(&n, name, row, error));
  MDG_JSON_MEMBERS (name, row, timings) MDG_TRY(add_row(&n, name, row, NULL, error));
  handle_absent(&n, baseline->checks, false);
  handle_absent(&n, baseline->timings, true);
  for (const mdg_measure *measure = mdg_measures; measure->gate; measure++)
    handle_absent(&n, tracks_of(baseline, measure), false);
  if (n.clean || accepted || !baseline->context) baseline->context = json_object_get(record, "context");
  return MDG_OK;
}
