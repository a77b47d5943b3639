#include "harness/records/compare.h"

#include <math.h>
#include <string.h>

#include "core/json.h"
#include "core/words.h"

typedef struct {
  mdg_arena *arena;
  const mdg_baseline *baseline;
  json_t *checks, *timings; /* the new record's, by name */
  bool subset;
  mdg_comparison *result;
} match;

bool mdg_is_unknown(const mdg_contrast *row) {
  return row->outcome >= MDG_UNSURE && row->outcome < MDG_SLOWER && !row->excused;
}

static mdg_status add(const match *m, mdg_contrasts *list, mdg_contrast row, mdg_error *error) {
  MDG_RESERVE(m->arena, list->at, list->capacity, list->count + 1, error);
  row.excused |= m->subset && row.outcome == MDG_VANISHED;
  list->at[list->count++] = row;
  m->result->outcomes[row.outcome]++;
  m->result->unknowns += mdg_is_unknown(&row);
  return MDG_OK;
}

static void count_records(const json_t *rows, mdg_comparison *result) {
  const int64_t count = (int64_t)json_array_size(rows);
  if (count > result->baseline_count) result->baseline_count = count;
}

/* Timings */

static void note_conditions(const json_t *timing, mdg_comparison *result) {
  result->throttled |= json_is_true(json_object_get(mdg_timing_row(timing), "throttled"));
  result->one_process |= !(mdg_json_get_number(mdg_timing_row(timing), "processes") > 1);
}

static mdg_status compare_timing(const match *m, const json_t *timing, mdg_error *error) {
  mdg_comparison *result = m->result;
  mdg_contrast row = mdg_contrast_bare(mdg_json_get_text(mdg_timing_row(timing), "run_name"), "time", MDG_ADDED);
  const json_t *old = mdg_baseline_rows(m->baseline, row.name, NULL);
  if (!old) return add(m, &result->timings, row, error);
  json_t *median;
  MDG_TRY(mdg_median_row(old, NULL, &median, error));
  note_conditions(median, result);
  note_conditions(timing, result);
  count_records(old, result);
  result->common_rows++;
  result->common_timings++;
  MDG_TRY(mdg_contrast_timing(old, timing, mdg_share_tolerance(result->threshold, m->timings), &row, error));
  return add(m, &result->timings, row, error);
}

/* A build of the list has rows only if one fell within the timed steps, which in a short run is chance. The row of the
 * step then has the back end's counters, but no `list_life`. */
static bool no_list_was_built(const match *m, const json_t *old_row) {
  char step_name[3 * MDG_NAME_SIZE];
  const mdg_name_parts name = mdg_name_in(old_row, "run_name");
  if (strcmp(name.part, "list") != 0 && strcmp(mdg_json_get_text(old_row, "stage"), "list") != 0) return false;
  (void)snprintf(step_name, sizeof step_name, "%s/step/%s", name.system, name.target);
  const json_t *step = mdg_timing_row(json_object_get(m->timings, step_name));
  return json_object_get(step, "peak_host_bytes") && !json_object_get(step, "list_life");
}

static mdg_status add_vanished_timing(const match *m, const char *name, mdg_error *error) {
  const json_t *old_row = mdg_timing_row(json_array_get(mdg_baseline_rows(m->baseline, name, NULL), 0));
  mdg_contrast row = mdg_contrast_bare(mdg_json_get_text(old_row, "run_name"), "time", MDG_VANISHED);
  row.excused = no_list_was_built(m, old_row);
  if (row.excused) row.reason = "no list was built during the timed steps";
  return add(m, &m->result->timings, row, error);
}

static mdg_status compare_timings(const match *m, mdg_error *error) {
  MDG_JSON_MEMBERS (name, timing, m->timings) MDG_TRY(compare_timing(m, timing, error));
  MDG_JSON_MEMBERS (name, timing, m->baseline->timings)
    if (!json_object_get(m->timings, name)) MDG_TRY(add_vanished_timing(m, name, error));
  return MDG_OK;
}

/* Checks */

static mdg_status compare_errors(const match *m, const json_t *check, mdg_error *error) {
  const mdg_tolerance tolerance = mdg_share_tolerance(m->result->threshold, m->checks);
  for (const mdg_measure *measure = mdg_measures; measure->gate; measure++) {
    const json_t *old = mdg_baseline_rows(m->baseline, mdg_json_get_text(check, "name"), measure);
    if (!old || isnan(mdg_measured(check, measure))) continue;
    mdg_contrast row;
    count_records(old, m->result);
    MDG_TRY(mdg_contrast_error(old, check, measure, tolerance, &row, error));
    MDG_TRY(add(m, &m->result->accuracy, row, error));
  }
  return MDG_OK;
}

/* Timing is skipped for what a gate found, and the gate's own row says whether that is a regression. */
static mdg_outcome judge_status(const json_t *old, const json_t *fresh) {
  const mdg_verdict before = old ? mdg_record_verdict(old) : MDG_SKIP, after = mdg_record_verdict(fresh);
  if (after == MDG_FAILED) return before == MDG_FAILED ? MDG_STILL_FAILS : MDG_NOW_FAILS;
  if (after == MDG_UNKNOWN) return MDG_COULD_NOT_TELL;
  if (after == before) return MDG_SAME;
  if (after == MDG_SKIP) return mdg_is_gate_check(fresh) ? MDG_NOW_SKIPPED : MDG_VANISHED;
  return before == MDG_SKIP ? MDG_ADDED : MDG_MENDED;
}

/* Most work that is no gate has a check only when it goes wrong, and the timings have rows of their own. */
static mdg_status compare_checks(const match *m, mdg_error *error) {
  MDG_JSON_MEMBERS (name, check, m->checks) {
    const json_t *old = json_object_get(m->baseline->checks, name);
    mdg_contrast row = mdg_contrast_bare(mdg_json_get_text(check, "name"), "status", judge_status(old, check));
    row.reason = mdg_json_get_text(check, "reason");
    m->result->common_rows += old != NULL;
    if (row.outcome != MDG_SAME) MDG_TRY(add(m, &m->result->checks, row, error));
    MDG_TRY(compare_errors(m, check, error));
  }
  MDG_JSON_MEMBERS (name, check, m->baseline->checks) {
    const mdg_contrast row = mdg_contrast_bare(mdg_json_get_text(check, "name"), "status", MDG_VANISHED);
    if (!json_object_get(m->checks, name) && mdg_is_gate_check(check)) MDG_TRY(add(m, &m->result->checks, row, error));
  }
  return MDG_OK;
}

static mdg_status compare_contexts(mdg_comparison *result, mdg_error *error) {
  const json_t *contexts[] = {result->old_context, result->new_context};
  json_auto_t *changes = json_object();
  MDG_TRY(mdg_context_changes(result->old_context, result->new_context, changes, error));
  MDG_JSON_MEMBERS (key, unused, changes)
    result->other_hardware |= mdg_choice_index("gpu|multiprocessors|cpu|num_cpus|threads", key) >= 0;
  result->other_inputs = json_object_get(changes, "inputs");
  for (int side = 0; side < 2; side++) {
    MDG_JSON_EACH (device, json_object_get(contexts[side], "devices"))
      result->throttled |= json_is_true(json_object_get(device, "throttled"));
    result->cut_short |= json_is_true(json_object_get(contexts[side], "cut_short"));
  }
  return MDG_OK;
}

mdg_status mdg_compare_with(mdg_arena *arena, const mdg_baseline *baseline, const json_t *fresh, double threshold,
                            bool subset, mdg_comparison *result, mdg_error *error) {
  *result = (mdg_comparison){.threshold = threshold, .old_context = baseline->context};
  if (!baseline->checks) return MDG_OK;
  result->baseline_count = 1;
  json_auto_t *checks = mdg_checks_by_name(fresh), *timings = mdg_timings_by_name(fresh);
  if (!checks || !timings) return MDG_FAIL(error, MDG_ERROR_MEMORY, "out of memory for a record's rows");
  const match m = {arena, baseline, checks, timings, subset, result};
  result->new_context = json_object_get(fresh, "context");
  MDG_TRY(compare_contexts(result, error));
  MDG_TRY(compare_timings(&m, error));
  return compare_checks(&m, error);
}

mdg_status mdg_compare(mdg_arena *arena, const json_t *old, const json_t *fresh, double threshold, bool subset,
                       mdg_comparison *result, mdg_error *error) {
  MDG_SCOPED_BASELINE(baseline);
  MDG_TRY(mdg_baseline_of_record(&baseline, old, error));
  return mdg_compare_with(arena, &baseline, fresh, threshold, subset, result, error);
}

mdg_status mdg_comparison_add_vanished(mdg_arena *arena, mdg_comparison *comparison, const char *name,
                                       const char *reason, mdg_error *error) {
  mdg_contrast row = mdg_contrast_bare(name, "status", MDG_VANISHED);
  row.reason = reason;
  return add(&(match){.arena = arena, .result = comparison}, &comparison->checks, row, error);
}

int64_t mdg_regressions(const mdg_comparison *comparison) {
  int64_t count = 0;
  for (mdg_outcome outcome = MDG_SLOWER; outcome < MDG_OUTCOME_COUNT; outcome++) count += comparison->outcomes[outcome];
  return count;
}

mdg_verdict mdg_comparison_verdict(const mdg_comparison *comparison) {
  return mdg_regressions(comparison) ? MDG_FAILED : comparison->unknowns ? MDG_UNKNOWN : MDG_PASS;
}
