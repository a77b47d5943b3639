#include "harness/report/tables.h"

#include <math.h>
#include <string.h>

#include "harness/history/json.h"

#define HEADINGS(...) ((const char *const[]){__VA_ARGS__, NULL})

static bool same_gate(const mdg_checked *a, const mdg_checked *b) { return strcmp(a->name.part, b->name.part) == 0; }
static bool same_system(const mdg_checked *a, const mdg_checked *b) {
  return strcmp(a->name.system, b->name.system) == 0;
}
static bool same_run(const mdg_checked *a, const mdg_checked *b) { return mdg_same_run(&a->name, &b->name); }

/* Whether a check was carried out, and is the first such of its group. */
static bool leads(const mdg_digest *digest, int64_t index, bool (*same)(const mdg_checked *, const mdg_checked *)) {
  if (digest->checks[index].verdict == MDG_SKIP) return false;
  for (int64_t i = index - 1; i >= 0; i--)
    if (digest->checks[i].verdict != MDG_SKIP && same(&digest->checks[i], &digest->checks[index])) return false;
  return true;
}

static void add_gate_cell(const mdg_digest *digest, const mdg_checked *run, const mdg_checked *gate, mdg_table *table) {
  int count[3] = {0};
  for (const mdg_checked *check = digest->checks; check < digest->checks + digest->check_count; check++)
    count[check->verdict] += same_run(check, run) && same_gate(check, gate);
  if (count[MDG_FAILED])
    mdg_table_add(table, "FAIL %d/%d", count[MDG_FAILED], count[MDG_FAILED] + count[MDG_PASS]);
  else
    mdg_table_add(table, "%s", count[MDG_PASS] ? "pass" : count[MDG_SKIP] ? "skip" : "-");
}

static void add_gate_row(const mdg_digest *digest, const mdg_checked *run, mdg_table *table) {
  double force_error = NAN;
  mdg_table_add(table, "%s", run->name.system);
  mdg_table_add(table, "%s", run->name.target);
  for (int64_t i = 0; i < digest->check_count; i++) {
    const mdg_checked *check = &digest->checks[i];
    if (leads(digest, i, same_gate)) add_gate_cell(digest, run, check, table);
    if (same_run(check, run) && strcmp(check->name.part, "forces") == 0)
      force_error = fmax(force_error, mdg_json_get_number(check->row, "rms_error"));
  }
  mdg_table_add_number(table, force_error, 2);
}

/* A row for each system and back end, and a column for each gate. What was skipped altogether is left to the skips. */
static void tabulate_gates(const mdg_digest *digest, mdg_table *table) {
  mdg_table_start(table, "Gates", 2, HEADINGS("case", "back end"));
  for (int64_t i = 0; i < digest->check_count; i++)
    if (leads(digest, i, same_gate)) mdg_table_add_column(table, digest->checks[i].name.part);
  table->text_columns = table->column_count;
  table->group_columns = 1;
  mdg_table_add_column(table, "RMS force error");
  mdg_table_add_note(table, "The force error is relative to the RMS force.");
  for (int64_t i = 0; i < digest->check_count; i++) {
    if (!leads(digest, i, same_system)) continue;
    for (int64_t j = i; j < digest->check_count; j++)
      if (same_system(&digest->checks[i], &digest->checks[j]) && leads(digest, j, same_run))
        add_gate_row(digest, &digest->checks[j], table);
  }
}

static bool same_skip(const mdg_checked *a, const mdg_checked *b) {
  return a->verdict == MDG_SKIP && b->verdict == MDG_SKIP &&
         strcmp(mdg_json_get_text(a->row, "reason"), mdg_json_get_text(b->row, "reason")) == 0;
}

static void tabulate_skips(const mdg_digest *digest, mdg_table *table) {
  mdg_table_start(table, "Skipped", 3, HEADINGS("checks", "gate", "reason"));
  const mdg_checked *end = digest->checks + digest->check_count;
  for (const mdg_checked *skip = digest->checks; skip < end; skip++) {
    int count = 0;
    bool is_first = true, one_gate = true;
    for (const mdg_checked *other = digest->checks; other < end && is_first; other++) {
      if (!same_skip(other, skip)) continue;
      count++;
      is_first = other >= skip;
      one_gate = one_gate && same_gate(other, skip);
    }
    if (count == 0 || !is_first) continue;
    mdg_table_add(table, "%6d", count);
    mdg_table_add(table, "%s", one_gate ? skip->name.part : "several");
    mdg_table_add(table, "%s", mdg_json_get_text(skip->row, "reason"));
  }
}

void mdg_tabulate_failures(const mdg_digest *digest, mdg_table *table) {
  mdg_table_start(table, "Failed checks", 2, HEADINGS("check", "reason", "value", "limit"));
  for (const mdg_checked *check = digest->checks; check < digest->checks + digest->check_count; check++) {
    if (check->verdict != MDG_FAILED) continue;
    mdg_table_add(table, "%s", mdg_json_get_text(check->row, "name"));
    mdg_table_add(table, "%s", mdg_json_get_text(check->row, "reason"));
    mdg_table_add_number(table, mdg_json_get_number(check->row, "value"), 4);
    mdg_table_add_number(table, mdg_json_get_number(check->row, "limit"), 4);
  }
}

static void add_percent(mdg_table *table, double share, int decimals, const char *of) {
  if (isfinite(share))
    mdg_table_add(table, "%.*f%%%s%s", decimals, 100 * share, *of ? " " : "", of);
  else
    mdg_table_add(table, "%s", "");
}

static void add_timing_row(const mdg_digest *digest, const mdg_timed *timed, mdg_table *table) {
  const bool throttled = json_is_true(json_object_get(timed->row, "throttled"));
  const char *ceiling = mdg_json_get_text(timed->row, "ceiling");
  mdg_table_add(table, "%s", timed->name.system);
  mdg_table_add(table, "%s", timed->name.target);
  mdg_table_add(table, "%s%s%s", timed->is_kernel ? "  " : "", timed->name.part, throttled ? " (!)" : "");
  mdg_table_add_number(table, timed->median, 3);
  add_percent(table, (timed->upper - timed->lower) / timed->median, 1, "");
  mdg_table_add_number(table, mdg_json_get_number(timed->row, "repetitions"), 1);
  mdg_table_add_number(table, (double)timed->name.atom_count / timed->median, 3);
  add_percent(table, mdg_json_get_number(timed->row, "ceiling_share"), 0,
              strcmp(ceiling, "bandwidth") == 0 ? "B"
              : *ceiling                        ? "A"
                                                : "");
  mdg_table_add_number(table, timed->baseline ? timed->baseline->median / timed->median : NAN, 3);
  if (*ceiling) mdg_table_add_note(table, "Ceiling: share of the measured bandwidth (B) or arithmetic rate (A).");
  if (throttled) mdg_table_add_note(table, "(!) The device was throttled.");
  if (!timed->baseline) return;
  char baseline[MDG_NAME_SIZE];
  mdg_describe_baseline(digest, timed->baseline, baseline);
  mdg_table_add_note(table, "Speedup is over %s.", baseline);
}

static bool is_within(const mdg_timed *kernel, const mdg_timed *stage) {
  return kernel->is_kernel && !stage->is_kernel && mdg_same_run(&kernel->name, &stage->name) &&
         strcmp(mdg_json_get_text(kernel->row, "stage"), stage->name.part) == 0;
}

static void tabulate_timings(const mdg_digest *digest, mdg_table *table) {
  mdg_table_start(table, "Timings", 3,
                  HEADINGS("case", "back end", "stage", "us/step", "IQR", "n", "atoms/us", "ceiling", "speedup"));
  table->group_columns = 2;
  mdg_table_add_note(table, "Medians of n samples; IQR is the interquartile range over the median.");
  const mdg_timed *end = digest->timings + digest->timing_count;
  for (const mdg_timed *timed = digest->timings; timed < end; timed++) {
    bool has_stage = false;
    for (const mdg_timed *other = digest->timings; other < end; other++) has_stage |= is_within(timed, other);
    if (has_stage) continue;
    add_timing_row(digest, timed, table);
    for (const mdg_timed *other = digest->timings; other < end; other++)
      if (is_within(other, timed)) add_timing_row(digest, other, table);
  }
}

static void tabulate_memory(const mdg_digest *digest, mdg_table *table) {
  static const char *const keys[] = {"list_life", "host_bytes_per_atom", "device_bytes_per_atom", "peak_host_bytes",
                                     "peak_device_bytes"};
  static const double units[] = {1, 1, 1, 1e6, 1e6};
  mdg_table_start(
      table, "Lists and memory", 2,
      HEADINGS("case", "back end", "steps/list", "host B/atom", "device B/atom", "peak host MB", "peak device MB"));
  table->group_columns = 1;
  for (const mdg_timed *timed = digest->timings; timed < digest->timings + digest->timing_count; timed++) {
    if (!json_object_get(timed->row, "host_bytes_per_atom")) continue;
    mdg_table_add(table, "%s", timed->name.system);
    mdg_table_add(table, "%s", timed->name.target);
    for (size_t k = 0; k < sizeof keys / sizeof *keys; k++)
      mdg_table_add_number(table, mdg_json_get_number(timed->row, keys[k]) / units[k], 3);
  }
}

const mdg_tabulator mdg_result_tables[] = {tabulate_gates, tabulate_skips, tabulate_timings, tabulate_memory, NULL};

void mdg_tabulate_context(const mdg_digest *digest, mdg_table *table) {
  mdg_table_start(table, "Build and host", 2, HEADINGS("field", "value"));
  table->group_columns = 1;
  const char *key = NULL;
  json_t *value = NULL;
  json_object_foreach((json_t *)digest->context, key, value) {
    if (json_is_null(value) || json_is_array(value) || json_is_object(value)) continue;
    mdg_table_add(table, "%s", key);
    if (json_is_integer(value))
      mdg_table_add(table, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_real(value))
      mdg_table_add_number(table, json_real_value(value), 6);
    else
      mdg_table_add(table, "%s", json_is_string(value) ? json_string_value(value) : json_is_true(value) ? "yes" : "no");
  }
}

void mdg_tabulate_devices(const mdg_digest *digest, mdg_table *table) {
  static const char *const keys[] = {"clock_mhz", "memory_clock_mhz", "memory_bytes", "bytes_per_second", "flops"};
  static const double units[] = {1, 1, 1e9, 1e9, 1e9};
  mdg_table_start(table, "Devices", 2,
                  HEADINGS("back end", "device", "threads or SMs", "MHz", "memory MHz", "GB", "GB/s", "GFLOP/s"));
  const json_t *devices = json_object_get(digest->context, "devices");
  for (size_t i = 0; i < json_array_size(devices); i++) {
    const json_t *device = json_array_get(devices, i);
    mdg_table_add(table, "%s/%s", mdg_json_get_text(device, "backend"), mdg_json_get_text(device, "precision"));
    mdg_table_add(table, "%s", mdg_json_get_text(device, "name"));
    mdg_table_add_number(table, mdg_json_get_number(device, "processors"), 1);
    for (size_t k = 0; k < sizeof keys / sizeof *keys; k++)
      mdg_table_add_number(table, mdg_json_get_number(device, keys[k]) / units[k], 3);
  }
}
