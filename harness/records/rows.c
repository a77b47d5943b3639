#include "harness/records/rows.h"

#include <math.h>
#include <string.h>

#include "core/json.h"
#include "core/text.h"
#include "core/words.h"

bool mdg_check_outranks(const json_t *check, const json_t *other) {
  static const int ranks[MDG_VERDICT_COUNT] = {[MDG_SKIP] = 0, [MDG_PASS] = 1, [MDG_UNKNOWN] = 2, [MDG_FAILED] = 3};
  return ranks[mdg_record_verdict(check)] > ranks[mdg_record_verdict(other)];
}

json_t *mdg_checks_by_name(const json_t *record) {
  json_auto_t *index = json_object();
  MDG_JSON_EACH (row, json_object_get(record, "checks")) {
    const char *name = mdg_json_get_text(row, "name");
    const json_t *earlier = json_object_get(index, name);
    if (earlier && !mdg_check_outranks(row, earlier)) continue;
    if (json_object_set(index, name, row) != 0) return NULL;
  }
  return json_incref(index);
}

json_t *mdg_timings_by_name(const json_t *record) {
  json_auto_t *index = json_object();
  MDG_JSON_EACH (row, json_object_get(record, "benchmarks")) {
    const char *name = mdg_json_get_text(row, "run_name"), *aggregate = mdg_json_get_text(row, "aggregate_name");
    if (*aggregate && strcmp(aggregate, "median") != 0) continue;
    if (!json_object_get(index, name) && json_object_set_new(index, name, json_pack("{s[]}", "repetitions")) != 0)
      return NULL;
    json_t *timing = json_object_get(index, name);
    if (*aggregate ? json_object_set(timing, "median", row)
                   : json_array_append(json_object_get(timing, "repetitions"), row))
      return NULL;
  }
  return json_incref(index);
}

const json_t *mdg_timing_row(const json_t *timing) {
  const json_t *median = json_object_get(timing, "median");
  return median ? median : json_array_get(json_object_get(timing, "repetitions"), 0);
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

/* Only the cases that both contexts name are compared. Returns whether any file differs. */
static bool inputs_change(const json_t *before, const json_t *after, mdg_context_change *change) {
  *change = (mdg_context_change){.key = "inputs"};
  const char *system;
  json_t *old;
  json_object_foreach(json_object_get(before, "inputs"), system, old) {
    const json_t *fresh = json_object_get(json_object_get(after, "inputs"), system);
    if (!fresh || json_equal(old, fresh)) continue;
    spell_own_files(old, fresh, change->before);
    spell_own_files(fresh, old, change->after);
  }
  if (!*change->before && !*change->after) return false;
  if (!*change->before) spell(NULL, change->before);
  if (!*change->after) spell(NULL, change->after);
  return true;
}

/* The same for the plug-ins that both name, unless `plugin_hash` says it. */
static bool plugins_change(const json_t *before, const json_t *after, mdg_context_change *change) {
  *change = (mdg_context_change){.key = "plugins"};
  if (json_object_get(before, "plugin_hash") && json_object_get(after, "plugin_hash")) return false;
  const char *name;
  json_t *old;
  json_object_foreach(json_object_get(before, "plugins"), name, old) {
    const char *was = mdg_json_get_text(old, "hash");
    const char *is = mdg_json_get_text(json_object_get(json_object_get(after, "plugins"), name), "hash");
    if (!*is || strcmp(was, is) == 0) continue;
    const char *comma = *change->before ? ", " : "";
    mdg_text_append(change->before, MDG_NAME_SIZE, "%s%s %.12s", comma, name, was);
    mdg_text_append(change->after, MDG_NAME_SIZE, "%s%s %.12s", comma, name, is);
  }
  return *change->before != '\0';
}

int mdg_context_changes(const json_t *before, const json_t *after,
                        mdg_context_change changes[MDG_MAX_CONTEXT_CHANGES]) {
  static const struct {
    const char *key, *member; /* the same unless `member` is given */
    place where;
    bool is_hardware;
  } watched[] = {{"gpu", NULL, CONTEXT, true},
                 {"multiprocessors", "processors", GPU, true},
                 {"cpu", NULL, CONTEXT, true},
                 {"num_cpus", NULL, CONTEXT, true},
                 {"threads", "processors", CPU, true},
                 {"driver", NULL, CONTEXT, false},
                 {"toolkit", NULL, CONTEXT, false},
                 {"clock_mhz", NULL, GPU, false},
                 {"max_clock_mhz", NULL, GPU, false},
                 {"memory_clock_mhz", NULL, GPU, false},
                 {"os", NULL, CONTEXT, false},
                 {"build_type", NULL, CONTEXT, false},
                 {"compiler", NULL, CONTEXT, false},
                 {"flags", NULL, CONTEXT, false},
                 {"cuda_compiler", NULL, CONTEXT, false},
                 {"cuda_flags", NULL, CONTEXT, false},
                 {"kernel_hash", NULL, CONTEXT, false},
                 {"plugin_hash", NULL, CONTEXT, false},
                 {"seed", NULL, CONTEXT, false},
                 {"label", NULL, CONTEXT, false}};
  _Static_assert(sizeof watched / sizeof *watched + 2 <= MDG_MAX_CONTEXT_CHANGES, "room for each, plug-ins and inputs");
  int count = 0;
  for (size_t w = 0; w < sizeof watched / sizeof *watched; w++) {
    const json_t *a = holder(before, watched[w].where), *b = holder(after, watched[w].where);
    if (!a || !b) continue;
    const char *member = watched[w].member ? watched[w].member : watched[w].key;
    mdg_context_change *change = &changes[count];
    *change = (mdg_context_change){.key = watched[w].key, .is_hardware = watched[w].is_hardware};
    spell(json_object_get(a, member), change->before);
    spell(json_object_get(b, member), change->after);
    count += strcmp(change->before, change->after) != 0;
  }
  count += plugins_change(before, after, &changes[count]);
  return count + inputs_change(before, after, &changes[count]);
}

json_t *mdg_context_changes_json(const mdg_context_change *changes, int count) {
  json_auto_t *object = json_object();
  for (int c = 0; c < count; c++) {
    json_t *values = json_pack("[oo]", mdg_json_text(changes[c].before), mdg_json_text(changes[c].after));
    if (json_object_set_new(object, changes[c].key, values) != 0) return NULL;
  }
  return json_incref(object);
}
