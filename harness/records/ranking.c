/* Which timings are ranked together, and why a back end is left out. */

#include <math.h>
#include <string.h>

#include "core/json.h"
#include "harness/records/rows.h"

/* What a check that did not pass says about a missing rank, the most telling last. */
typedef enum { NOTHING, OTHER_GATE, NOT_TIMED, FORCES_GATE, DOUBTED_TIMING, FAILURE } weight;

static weight weigh(const json_t *check, const char *gate) {
  const mdg_verdict verdict = mdg_record_verdict(check);
  if (verdict == MDG_PASS) return NOTHING;
  if (verdict == MDG_FAILED) return FAILURE;
  if (strcmp(gate, "timing") == 0) return verdict == MDG_UNKNOWN ? DOUBTED_TIMING : NOT_TIMED;
  return strcmp(gate, "forces") == 0 ? FORCES_GATE : OTHER_GATE;
}

typedef struct {
  const json_t *check;
  weight weight;
} objection;

static objection find_objection(const json_t *record, const char *system, const char *target) {
  objection found = {NULL, NOTHING};
  MDG_JSON_EACH (check, json_object_get(record, "checks")) {
    const char *text = mdg_json_get_text(check, "name");
    if (strncmp(text, system, strlen(system)) != 0) continue;
    const mdg_name_parts name = mdg_parse_name(text);
    if (strcmp(name.system, system) != 0 || strcmp(name.target, target) != 0) continue;
    if (weigh(check, name.part) > found.weight) found = (objection){check, weigh(check, name.part)};
  }
  return found;
}

/* A contest is {"system", "rivals", "stages": {STAGE: {BACKEND: [its time in each round]}}}. */
static mdg_status find_contest(json_t *contests, const char *system, json_t *rivals, json_t **contest,
                               mdg_error *error) {
  for (size_t c = 0; c < json_array_size(contests); c++) {
    *contest = json_array_get(contests, c);
    const bool same_system = strcmp(mdg_json_get_text(*contest, "system"), system) == 0;
    if (same_system && json_equal(json_object_get(*contest, "rivals"), rivals)) return MDG_OK;
  }
  *contest = json_pack("{so sO s{}}", "system", mdg_json_text(system), "rivals", rivals, "stages");
  return mdg_json_append(contests, *contest, error);
}

static mdg_status enter(json_t *stages, const char *stage, const char *target, json_t *times, mdg_error *error) {
  if (!json_object_get(stages, stage)) MDG_TRY(mdg_json_set(stages, stage, json_object(), error));
  return mdg_json_set(json_object_get(stages, stage), target, json_incref(times), error);
}

/* `rounds` has a row for each round; it is NULL for a check. */
static mdg_status take_row(const json_t *record, const json_t *row, const json_t *rounds, json_t *contests,
                           mdg_error *error) {
  json_t *rivals = json_object_get(row, "rivals"), *contest;
  if (!json_is_array(rivals)) return MDG_OK;
  const mdg_name_parts name = mdg_name_in(row, rounds ? "run_name" : "name");
  MDG_TRY(find_contest(contests, name.system, rivals, &contest, error));
  if (!json_array_size(rounds) || find_objection(record, name.system, name.target).weight >= DOUBTED_TIMING)
    return MDG_OK;
  json_auto_t *times = json_array();
  MDG_JSON_EACH (round, rounds) MDG_TRY(mdg_json_append(times, mdg_json_number(mdg_record_microseconds(round)), error));
  return enter(json_object_get(contest, "stages"), name.part, name.target, times, error);
}

/* Its time in one round for the stages that `names` joins with "+". NaN if it lacks one, unless `may_lack`. */
static double sum_stages(const json_t *stages, const char *names, bool may_lack, const char *target, size_t round) {
  double sum = 0;
  for (const char *at = names; *at; at += *at == '+') {
    char stage[MDG_NAME_SIZE];
    const int length = (int)strcspn(at, "+");
    (void)snprintf(stage, sizeof stage, "%.*s", length, at);
    const json_t *time = json_array_get(json_object_get(json_object_get(stages, stage), target), round);
    if (!time && !may_lack) return NAN;
    sum += json_number_value(time);
    at += length;
  }
  return sum;
}

/* A plug-in may do in one call what a built-in back end times in several stages: "nonbonded+mesh", or as `forces` all
 * that a molecular system has. */
static mdg_status add_sums(json_t *stages, const char *target, mdg_error *error) {
  if (strncmp(target, "ref/", strlen("ref/")) != 0 && strncmp(target, "gpu/", strlen("gpu/")) != 0) return MDG_OK;
  MDG_JSON_MEMBERS (stage, entered, stages) {
    if (json_object_get(entered, target)) continue;
    const bool is_all = strcmp(stage, "forces") == 0;
    json_auto_t *times = json_array();
    for (size_t round = 0;; round++) {
      const double sum = sum_stages(stages, is_all ? MDG_FORCE_STAGES : stage, is_all, target, round);
      if (!(sum > 0)) break;
      MDG_TRY(mdg_json_append(times, mdg_json_number(sum), error));
    }
    if (json_array_size(times)) MDG_TRY(mdg_json_set(entered, target, json_incref(times), error));
  }
  return MDG_OK;
}

static mdg_status add_unranked(const json_t *record, const char *system, const char *target, json_t *ranking,
                               mdg_error *error) {
  const json_t *check = find_objection(record, system, target).check;
  const char *reason = check ? mdg_json_get_text(check, "reason") : "it has no time that can be compared";
  json_t *row = json_pack("{so sn so sn so so so}", "system", mdg_json_text(system), "stage", "backend",
                          mdg_json_text(target), "rank", "check", mdg_json_text(mdg_json_get_text(check, "name")),
                          "status", mdg_json_text(mdg_json_get_text(check, "status")), "reason", mdg_json_text(reason));
  return mdg_json_append(ranking, row, error);
}

/* A back end that shares no stage with another is shown once, with its first. */
static mdg_status rank_contest(const json_t *record, const json_t *contest, json_t *ranking, mdg_error *error) {
  const char *system = mdg_json_get_text(contest, "system");
  const json_t *rivals = json_object_get(contest, "rivals");
  json_t *stages = json_object_get(contest, "stages");
  json_auto_t *shown = json_object();
  MDG_JSON_EACH (rival, rivals) MDG_TRY(add_sums(stages, mdg_json_as_text(rival), error));
  for (int alone = 0; alone <= 1; alone++)
    MDG_JSON_MEMBERS (stage, times, stages) {
      const char *first = json_object_iter_key(json_object_iter(times));
      if (alone ? json_object_get(shown, first) != NULL : json_object_size(times) < 2) continue;
      MDG_TRY(mdg_rank_stage(system, stage, times, ranking, error));
      MDG_TRY(mdg_json_status(json_object_update(shown, times), error));
    }
  MDG_JSON_EACH (rival, rivals)
    if (!json_object_get(shown, mdg_json_as_text(rival)))
      MDG_TRY(add_unranked(record, system, mdg_json_as_text(rival), ranking, error));
  return MDG_OK;
}

mdg_status mdg_rank(const json_t *record, json_t *ranking, mdg_error *error) {
  json_auto_t *contests = json_array(), *timings = mdg_timings_by_name(record);
  if (!timings) return MDG_FAIL(error, MDG_ERROR_MEMORY, "out of memory for a record's rows");
  MDG_JSON_MEMBERS (name, timing, timings) {
    MDG_TRY(
        take_row(record, json_object_get(timing, "median"), json_object_get(timing, "repetitions"), contests, error));
  }
  MDG_JSON_EACH (check, json_object_get(record, "checks")) MDG_TRY(take_row(record, check, NULL, contests, error));
  MDG_JSON_EACH (contest, contests) MDG_TRY(rank_contest(record, contest, ranking, error));
  return MDG_OK;
}
