#include "harness/report/digest.h"

#include <math.h>
#include <string.h>

#include "core/json.h"
#include "harness/records/rows.h"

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

/* Appends to `sets` an object with a row of each of the record's results, under its name. */
static mdg_status add_names(const json_t *record, json_t *sets, mdg_error *error) {
  json_t *names = json_object();
  MDG_TRY(mdg_json_append(sets, names, error));
  MDG_JSON_EACH (check, json_object_get(record, "checks"))
    if (mdg_record_verdict(check) != MDG_SKIP)
      MDG_TRY(mdg_json_set(names, mdg_json_get_text(check, "name"), json_incref(check), error));
  json_auto_t *timings = mdg_timings_by_name(record);
  MDG_JSON_MEMBERS (name, timing, timings)
    MDG_TRY(mdg_json_set(names, name, json_incref((json_t *)mdg_timing_row(timing)), error));
  return mdg_json_status(!timings, error);
}

static size_t count_shared(json_t *names, const json_t *others) {
  size_t count = 0;
  MDG_JSON_MEMBERS (name, unused, names) count += json_object_get(others, name) != NULL;
  return count;
}

static bool is_newer(json_t *const *records, int32_t a, int32_t b) {
  const int order = strcmp(mdg_context_text(records[a], "date"), mdg_context_text(records[b], "date"));
  return order > 0 || (order == 0 && a > b);
}

static bool is_superseded(json_t *const *records, int32_t count, const json_t *sets, int32_t index) {
  json_t *names = json_array_get(sets, (size_t)index);
  int32_t alike = 1;
  bool has_newer = false;
  for (int32_t r = count - 1; r >= 0 && !(has_newer && alike > MOST_SIDE_BY_SIDE); r--) {
    if (r == index || !mdg_same_machine(records[r], records[index])) continue;
    if (2 * count_shared(names, json_array_get(sets, (size_t)r)) <= json_object_size(names)) continue;
    has_newer = has_newer || is_newer(records, r, index);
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

static bool differ_in(const json_t *row, const json_t *other, const char *key) {
  const json_t *a = json_object_get(row, key), *b = json_object_get(other, key);
  return a && b && !json_equal(a, b);
}

/* Whether either of two rows of one name can stand for both. A ranked row is paired with its rivals' rounds. */
static bool are_interchangeable(const json_t *row, const json_t *other) {
  if (json_object_get(row, "rivals") || json_object_get(other, "rivals")) return false;
  return !differ_in(row, other, "threads") && !differ_in(row, other, "time_step") &&
         !differ_in(row, other, "time_step_fs");
}

typedef struct {
  json_t *const *records;
  int32_t count;
  bool keep_all;
  json_t *sets;    /* for each record, its results by name */
  int32_t *run_of; /* for each record, from 1; 0 if it is in none */
} gathering;

/* Records that mostly repeat each other were made to be compared. A suite and a longer look at one case were not. */
static bool belong_together(const gathering *all, int32_t a, int32_t b) {
  if (!same_provenance(all->records[a], all->records[b])) return false;
  json_t *names = json_array_get(all->sets, (size_t)a), *others = json_array_get(all->sets, (size_t)b);
  const size_t shared = count_shared(names, others);
  if (shared == 0) return true;
  if (all->keep_all || (2 * shared > json_object_size(names) && 2 * shared > json_object_size(others))) return false;
  MDG_JSON_MEMBERS (name, row, names)
    if (json_object_get(others, name) && !are_interchangeable(row, json_object_get(others, name))) return false;
  MDG_JSON_MEMBERS (system, files, mdg_in_context(all->records[a], "inputs"))
    if (differ_in(mdg_in_context(all->records[a], "inputs"), mdg_in_context(all->records[b], "inputs"), system))
      return false;
  return true;
}

static bool fits_run(const gathering *all, int32_t index, int32_t run) {
  for (int32_t r = 0; r < index; r++)
    if (all->run_of[r] == run && !belong_together(all, index, r)) return false;
  return true;
}

/* Whether a newer record of the same run has a result of this name. */
static bool is_repeated(const gathering *all, int32_t index, const char *name) {
  for (int32_t r = 0; r < all->count; r++)
    if (all->run_of[r] == all->run_of[index] && is_newer(all->records, r, index) &&
        json_object_get(json_array_get(all->sets, (size_t)r), name))
      return true;
  return false;
}

/* A measurement can only fall short of a peak, and a run that times nothing has none. */
static mdg_status keep_higher_peaks(json_t *device, const json_t *other, mdg_error *error) {
  for (const char *const *key = (const char *const[]){"bytes_per_second", "flops", NULL}; *key; key++)
    if (mdg_json_get_number(other, *key) > fmax(mdg_json_get_number(device, *key), 0))
      MDG_TRY(mdg_json_set(device, *key, json_incref(json_object_get(other, *key)), error));
  return MDG_OK;
}

/* Every check is kept, since each counts in the verdict. `repeated` gets the names of the timings that are not. */
static mdg_status join(const gathering *all, int32_t index, json_t *run, json_t *repeated, mdg_error *error) {
  const json_t *record = all->records[index];
  MDG_TRY(note_commit(run, mdg_context_text(record, "commit"), error));
  MDG_TRY(mdg_json_status(json_array_extend(json_object_get(run, "checks"), json_object_get(record, "checks")), error));
  MDG_JSON_EACH (row, json_object_get(record, "benchmarks")) {
    const char *name = mdg_json_get_text(row, "run_name");
    MDG_TRY(is_repeated(all, index, name)
                ? mdg_json_set(repeated, name, json_true(), error)
                : mdg_json_append(json_object_get(run, "benchmarks"), json_incref(row), error));
  }
  MDG_JSON_EACH (row, json_object_get(record, "series"))
    if (!is_repeated(all, index, mdg_json_get_text(row, "name")))
      MDG_TRY(mdg_json_append(json_object_get(run, "series"), json_incref(row), error));
  json_t *devices = mdg_in_context(run, "devices");
  MDG_JSON_EACH (device, mdg_in_context(record, "devices")) {
    json_t *known = mdg_find_device(devices, device, false);
    if (known) MDG_TRY(keep_higher_peaks(known, device, error));
    if (!known && json_is_array(devices)) MDG_TRY(mdg_json_append(devices, json_copy(device), error));
  }
  return MDG_OK;
}

static mdg_status add_run(const gathering *all, int32_t number, json_t *runs, mdg_error *error) {
  json_auto_t *repeated = json_object();
  json_t *run = NULL;
  for (int32_t r = 0; r < all->count; r++) {
    if (all->run_of[r] != number) continue;
    if (!run) {
      json_t *context = json_deep_copy(json_object_get(all->records[r], "context"));
      run = json_pack("{s:o, s:[], s:[], s:[]}", "context", context, "checks", "benchmarks", "series");
      MDG_TRY(mdg_json_append(runs, run, error));
    }
    MDG_TRY(join(all, r, run, repeated, error));
  }
  const json_int_t count = (json_int_t)json_object_size(repeated);
  return count ? mdg_json_set(json_object_get(run, "context"), "repeated_timings", json_integer(count), error) : MDG_OK;
}

mdg_status mdg_gather_runs(json_t *const *records, int32_t count, bool keep_all, json_t *runs, json_t *older,
                           mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  json_auto_t *sets = json_array();
  gathering all = {records, count, keep_all, sets};
  MDG_NEW(&scratch, all.run_of, count, error);
  for (int32_t r = 0; r < count; r++) MDG_TRY(add_names(records[r], sets, error));
  int32_t run_count = 0;
  for (int32_t r = 0; r < count; r++) {
    if (!keep_all && is_superseded(records, count, sets, r)) {
      MDG_TRY(mdg_json_append(older, json_incref(records[r]), error));
      continue;
    }
    int32_t run = 1;
    while (!fits_run(&all, r, run)) run++;
    all.run_of[r] = run;
    if (run > run_count) run_count = run;
  }
  for (int32_t run = 1; run <= run_count; run++) MDG_TRY(add_run(&all, run, runs, error));
  return MDG_OK;
}
