#include "harness/records/rows.h"

#include <math.h>
#include <string.h>

#include "core/json.h"
#include "core/text.h"
#include "core/words.h"

static bool outranks(const json_t *check, const json_t *other) {
  static const int ranks[MDG_VERDICT_COUNT] = {[MDG_SKIP] = 0, [MDG_PASS] = 1, [MDG_UNKNOWN] = 2, [MDG_FAILED] = 3};
  return ranks[mdg_record_verdict(check)] > ranks[mdg_record_verdict(other)];
}

json_t *mdg_checks_by_name(const json_t *record) {
  json_auto_t *index = json_object();
  MDG_JSON_EACH (row, json_object_get(record, "checks")) {
    const char *name = mdg_json_get_text(row, "name");
    const json_t *earlier = json_object_get(index, name);
    if (earlier && !outranks(row, earlier)) continue;
    if (json_object_set(index, name, row) != 0) return NULL;
  }
  return json_incref(index);
}

json_t *mdg_timings_by_name(const json_t *record) {
  json_auto_t *index = json_object();
  MDG_JSON_EACH (row, json_object_get(record, "benchmarks")) {
    const char *name = mdg_json_get_text(row, "run_name"), *aggregate = mdg_json_get_text(row, "aggregate_name");
    const bool is_quartile = strcmp(aggregate, "q1") == 0 || strcmp(aggregate, "q3") == 0;
    if (is_quartile ? !json_object_get(index, name) : *aggregate && strcmp(aggregate, "median") != 0) continue;
    if (!json_object_get(index, name) && json_object_set_new(index, name, json_pack("{s[]}", "repetitions")) != 0)
      return NULL;
    json_t *timing = json_object_get(index, name);
    if (*aggregate ? json_object_set(timing, aggregate, row)
                   : json_array_append(json_object_get(timing, "repetitions"), row))
      return NULL;
  }
  return json_incref(index);
}

const json_t *mdg_timing_row(const json_t *timing) {
  const json_t *median = json_object_get(timing, "median");
  return median ? median : json_array_get(json_object_get(timing, "repetitions"), 0);
}

double mdg_femtoseconds(double time, const char *unit) {
  const int thousands = mdg_choice_index("fs|ps|ns|µs|ms|s", unit);
  return thousands < 0 ? NAN : time * pow(1000, thousands);
}

bool mdg_is_gate_check(const json_t *check) {
  const mdg_name_parts name = mdg_name_in(check, "name");
  return mdg_choice_index("input|device|warm-up|tuning|shrinking|timing|missing", name.part) < 0;
}

const mdg_measure mdg_measures[] = {{"forces", "rms_error", "RMS force error", NULL, false},
                                    {"forces", "value", "worst error over its limit", NULL, true},
                                    {"energy", "drift", "energy drift", "drift_interval", false},
                                    {"constraints", "value", "RMS deviation", NULL, false},
                                    {"constraints", "worst_deviation", "worst deviation", NULL, true},
                                    {NULL, NULL, NULL, NULL, false}};

double mdg_measured(const json_t *check, const mdg_measure *measure) {
  const double value = mdg_json_get_number(check, measure->key);
  if (isnan(value) || mdg_record_verdict(check) == MDG_UNKNOWN) return NAN;
  const mdg_name_parts name = mdg_name_in(check, "name");
  return strcmp(name.part, measure->gate) == 0 && !*name.rest ? fabs(value) : NAN;
}

static void spell(const json_t *value, char text[MDG_NAME_SIZE]) {
  if (json_is_number(value))
    (void)snprintf(text, MDG_NAME_SIZE, "%.12g", json_number_value(value));
  else
    (void)snprintf(text, MDG_NAME_SIZE, "%s", json_is_string(value) ? json_string_value(value) : "none");
}

static const json_t *first_device(const json_t *context, bool gpu) {
  MDG_JSON_EACH (device, json_object_get(context, "devices"))
    if (json_is_true(json_object_get(device, "is_gpu")) == gpu) return device;
  return NULL;
}

typedef enum { CONTEXT, GPU, CPU } place;

static const json_t *holder(const json_t *context, place where) {
  return where == CONTEXT ? context : first_device(context, where == GPU);
}

/* Adds "NAME HASH" for each of `files` that `others` lack, unless another case has brought it. */
static void spell_own_files(const json_t *files, const json_t *others, char text[MDG_NAME_SIZE]) {
  for (size_t f = 0; f < json_array_size(files) && strlen(text) < MDG_NAME_SIZE - 1; f++) {
    const json_t *file = json_array_get(files, f);
    char item[MDG_NAME_SIZE];
    (void)snprintf(item, sizeof item, "%s %.12s", mdg_json_get_text(file, "file"), mdg_json_get_text(file, "hash"));
    if (strstr(text, item) || mdg_json_holds(others, file)) continue;
    mdg_text_append(text, MDG_NAME_SIZE, "%s%s", *text ? ", " : "", item);
  }
}

static mdg_status note_change(json_t *changes, const char *key, const char *was, const char *is, mdg_error *error) {
  if (strcmp(was, is) == 0) return MDG_OK;
  return mdg_json_set(changes, key, json_pack("[oo]", mdg_json_text(was), mdg_json_text(is)), error);
}

/* Only the cases that both contexts name are compared. */
static mdg_status note_inputs(const json_t *before, const json_t *after, json_t *changes, mdg_error *error) {
  char was[MDG_NAME_SIZE] = "", is[MDG_NAME_SIZE] = "";
  MDG_JSON_MEMBERS (system, old, json_object_get(before, "inputs")) {
    const json_t *fresh = json_object_get(json_object_get(after, "inputs"), system);
    if (!fresh || json_equal(old, fresh)) continue;
    spell_own_files(old, fresh, was);
    spell_own_files(fresh, old, is);
  }
  return note_change(changes, "inputs", *was ? was : "none", *is ? is : "none", error);
}

/* The same for the plug-ins that both name, unless `plugin_hash` says it. */
static mdg_status note_plugins(const json_t *before, const json_t *after, json_t *changes, mdg_error *error) {
  if (json_object_get(before, "plugin_hash") && json_object_get(after, "plugin_hash")) return MDG_OK;
  char was[MDG_NAME_SIZE] = "", is[MDG_NAME_SIZE] = "";
  MDG_JSON_MEMBERS (name, old, json_object_get(before, "plugins")) {
    const char *old_hash = mdg_json_get_text(old, "hash");
    const char *hash = mdg_json_get_text(json_object_get(json_object_get(after, "plugins"), name), "hash");
    if (!*hash || strcmp(old_hash, hash) == 0) continue;
    mdg_text_append(was, sizeof was, "%s%s %.12s", *was ? ", " : "", name, old_hash);
    mdg_text_append(is, sizeof is, "%s%s %.12s", *is ? ", " : "", name, hash);
  }
  return note_change(changes, "plugins", was, is, error);
}

mdg_status mdg_context_changes(const json_t *before, const json_t *after, json_t *changes, mdg_error *error) {
  static const struct {
    const char *key;
    place where;
    const char *member; /* the same as `key` unless it is given */
  } watched[] = {{"gpu"},
                 {"multiprocessors", GPU, "processors"},
                 {"cpu"},
                 {"num_cpus"},
                 {"threads", CPU, "processors"},
                 {"driver"},
                 {"toolkit"},
                 {"clock_mhz", GPU},
                 {"max_clock_mhz", GPU},
                 {"memory_clock_mhz", GPU},
                 {"os"},
                 {"build_type"},
                 {"compiler"},
                 {"flags"},
                 {"cuda_compiler"},
                 {"cuda_flags"},
                 {"kernel_hash"},
                 {"plugin_hash"},
                 {"seed"},
                 {"label"}};
  for (size_t w = 0; w < sizeof watched / sizeof *watched; w++) {
    const json_t *a = holder(before, watched[w].where), *b = holder(after, watched[w].where);
    if (!a || !b) continue;
    const char *member = watched[w].member ? watched[w].member : watched[w].key;
    char was[MDG_NAME_SIZE], is[MDG_NAME_SIZE];
    spell(json_object_get(a, member), was);
    spell(json_object_get(b, member), is);
    MDG_TRY(note_change(changes, watched[w].key, was, is, error));
  }
  MDG_TRY(note_plugins(before, after, changes, error));
  return note_inputs(before, after, changes, error);
}
