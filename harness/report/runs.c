#include "harness/report/digest.h"

#include <string.h>

#include "core/json.h"

enum { MOST_SIDE_BY_SIDE = 3 };

bool mdg_same_machine(const json_t *record, const json_t *other) {
  return strcmp(mdg_context_text(record, "gpu"), mdg_context_text(other, "gpu")) == 0 &&
         strcmp(mdg_context_text(record, "cpu"), mdg_context_text(other, "cpu")) == 0;
}

/* Whether one account of the provenance is true of both, once it names both commits. */
static bool same_provenance(const json_t *record, const json_t *other) {
  static const char *const keys[] = {"version",  "dirty", "kernel_hash", "seed",   "driver",
                                     "toolkit",  "os",    "compiler",    "flags",  "cuda_flags",
                                     "num_cpus", "label", "plugin_hash", "plugins"};
  for (size_t k = 0; k < sizeof keys / sizeof *keys; k++) {
    const json_t *a = mdg_in_context(record, keys[k]);
    const json_t *b = mdg_in_context(other, keys[k]);
    if ((a || b) && !json_equal(a, b)) return false;
  }
  const bool same_commit = strcmp(mdg_context_text(record, "commit"), mdg_context_text(other, "commit")) == 0;
  return mdg_same_machine(record, other) && (same_commit || *mdg_context_text(record, "kernel_hash"));
}

/* Appends to `sets` an object whose keys are the names of the record's results. */
static mdg_status add_names(const json_t *record, json_t *sets, mdg_error *error) {
  json_t *names = json_object();
  MDG_TRY(mdg_json_append(sets, names, error));
  const json_t *checks = json_object_get(record, "checks"), *timings = json_object_get(record, "benchmarks");
  MDG_JSON_EACH (check, checks)
    if (mdg_record_verdict(check) != MDG_SKIP)
      MDG_TRY(mdg_json_set(names, mdg_json_get_text(check, "name"), json_true(), error));
  MDG_JSON_EACH (timing, timings)
    MDG_TRY(mdg_json_set(names, mdg_json_get_text(timing, "run_name"), json_true(), error));
  return MDG_OK;
}

static size_t count_shared(json_t *names, const json_t *others) {
  size_t count = 0;
  MDG_JSON_MEMBERS (name, unused, names) count += json_object_get(others, name) != NULL;
  return count;
}

static bool is_superseded(json_t *const *records, int32_t count, const json_t *sets, int32_t index) {
  json_t *names = json_array_get(sets, (size_t)index);
  int32_t alike = 1;
  bool has_newer = false;
  for (int32_t r = count - 1; r >= 0 && !(has_newer && alike > MOST_SIDE_BY_SIDE); r--) {
    if (r == index || !mdg_same_machine(records[r], records[index])) continue;
    if (2 * count_shared(names, json_array_get(sets, (size_t)r)) <= json_object_size(names)) continue;
    const int order = strcmp(mdg_context_text(records[r], "date"), mdg_context_text(records[index], "date"));
    has_newer = has_newer || order > 0 || (order == 0 && r > index);
    alike++;
  }
  return has_newer && alike > MOST_SIDE_BY_SIDE;
}

static mdg_status note_commit(json_t *run, const char *commit, mdg_error *error) {
  const char *others = mdg_context_text(run, "other_commits");
  char brief[13];
  (void)snprintf(brief, sizeof brief, "%s", commit);
  if (strcmp(commit, mdg_context_text(run, "commit")) == 0 || strstr(others, brief)) return MDG_OK;
  return mdg_json_set(json_object_get(run, "context"), "other_commits",
                      json_sprintf("%s%s%s", others, *others ? ", " : "", brief), error);
}

static mdg_status join(json_t *run, const json_t *record, mdg_error *error) {
  MDG_TRY(note_commit(run, mdg_context_text(record, "commit"), error));
  for (const char *const *list = mdg_record_lists; *list; list++) {
    MDG_JSON_EACH (row, json_object_get(record, *list))
      MDG_TRY(mdg_json_append(json_object_get(run, *list), json_incref(row), error));
  }
  json_t *devices = mdg_in_context(run, "devices");
  MDG_JSON_EACH (device, mdg_in_context(record, "devices"))
    if (json_is_array(devices) && !mdg_find_device(devices, device, false))
      MDG_TRY(mdg_json_append(devices, json_incref(device), error));
  return MDG_OK;
}

/* `run_names` has a set of names for each run. */
static mdg_status place(const json_t *record, json_t *names, json_t *runs, json_t *run_names, mdg_error *error) {
  size_t r = 0;
  while (r < json_array_size(runs) &&
         (!same_provenance(json_array_get(runs, r), record) || count_shared(names, json_array_get(run_names, r)) > 0))
    r++;
  if (r == json_array_size(runs)) {
    json_t *run = json_pack("{s:o, s:[], s:[], s:[]}", "context", json_deep_copy(json_object_get(record, "context")),
                            "checks", "benchmarks", "series");
    MDG_TRY(mdg_json_append(runs, run, error));
    MDG_TRY(mdg_json_append(run_names, json_object(), error));
  }
  MDG_TRY(mdg_json_status(json_object_update(json_array_get(run_names, r), names), error));
  return join(json_array_get(runs, r), record, error);
}

mdg_status mdg_gather_runs(json_t *const *records, int32_t count, bool keep_all, json_t *runs, json_t *older,
                           mdg_error *error) {
  json_auto_t *sets = json_array();
  json_auto_t *run_names = json_array();
  for (int32_t r = 0; r < count; r++) MDG_TRY(add_names(records[r], sets, error));
  for (int32_t r = 0; r < count; r++) {
    if (!keep_all && is_superseded(records, count, sets, r))
      MDG_TRY(mdg_json_append(older, json_incref(records[r]), error));
    else
      MDG_TRY(place(records[r], json_array_get(sets, (size_t)r), runs, run_names, error));
  }
  return MDG_OK;
}
