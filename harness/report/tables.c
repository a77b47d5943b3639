#include "harness/report/tables.h"

#include <math.h>
#include <string.h>

#include "core/json.h"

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

static bool same_target(const mdg_checked *a, const mdg_checked *b) {
  return strcmp(a->name.target, b->name.target) == 0;
}

/* `in_row` says which checks the row covers. */
static void add_gate_cell(const mdg_digest *digest, const bool *in_row, const mdg_checked *gate, mdg_table *table) {
  int count[MDG_VERDICT_COUNT] = {0};
  int64_t first[MDG_VERDICT_COUNT] = {0};
  for (int64_t i = digest->check_count - 1; i >= 0; i--) {
    if (!in_row[i] || !same_gate(&digest->checks[i], gate)) continue;
    count[digest->checks[i].verdict]++;
    first[digest->checks[i].verdict] = i;
  }
  const int made = count[MDG_PASS] + count[MDG_FAILED] + count[MDG_UNKNOWN];
  if (count[MDG_FAILED]) {
    mdg_table_add(table, "FAIL %d/%d", count[MDG_FAILED], made);
    mdg_table_link(table, first[MDG_FAILED]);
  } else if (count[MDG_UNKNOWN]) {
    mdg_table_add(table, "UNKNOWN %d/%d", count[MDG_UNKNOWN], made);
    mdg_table_link(table, first[MDG_UNKNOWN]);
    mdg_table_add_note(table,
                       "UNKNOWN: these checks could not tell. They found no fault, but could not have seen one.");
  } else {
    mdg_table_add(table, "%s", made ? "pass" : count[MDG_SKIP] ? "skip" : "-");
  }
}

/* Each pointer has a flag for each check. */
typedef struct {
  bool *heads_column, *in_row, *has_row;
  bool shows_error_seen;
} gate_marks;

static mdg_status start_gates(const mdg_digest *digest, gate_marks *marks, mdg_table *table) {
  marks->shows_error_seen = false;
  MDG_NEW(table->arena, marks->heads_column, digest->check_count, table->error);
  MDG_NEW(table->arena, marks->in_row, digest->check_count, table->error);
  MDG_NEW(table->arena, marks->has_row, digest->check_count, table->error);
  mdg_table_start(table, "Gates", 2, MDG_HEADINGS("case", "back end"));
  for (int64_t i = 0; i < digest->check_count; i++) {
    marks->heads_column[i] = leads(digest, i, same_gate);
    if (marks->heads_column[i]) mdg_table_add_column(table, digest->checks[i].name.part);
    marks->shows_error_seen |= !isnan(mdg_force_error_seen(&digest->checks[i]));
  }
  table->text_columns = table->column_count;
  table->group_columns = 1;
  mdg_table_add_column(table, "force error");
  mdg_table_add_note(table, "The force error is the largest RMS error, over the RMS force.");
  if (!marks->shows_error_seen) return table->status;
  mdg_table_add_column(table, "sees");
  mdg_table_add_note(table, "Under \"sees\" is the smallest relative error that would have failed the forces gate.");
  return table->status;
}

/* A row for the checks that are like `first` and have no row yet. */
static void add_gate_row(const mdg_digest *digest, const char *system, const mdg_checked *first,
                         bool (*same)(const mdg_checked *, const mdg_checked *), const gate_marks *marks,
                         mdg_table *table) {
  double force_error = NAN, error_seen = NAN;
  for (int64_t i = 0; i < digest->check_count; i++) {
    const mdg_checked *check = &digest->checks[i];
    marks->in_row[i] = !marks->has_row[i] && same(check, first);
    marks->has_row[i] |= marks->in_row[i];
    if (marks->in_row[i] && strcmp(check->name.part, "forces") == 0)
      force_error = fmax(force_error, mdg_json_get_number(check->row, "rms_error"));
    if (marks->in_row[i]) error_seen = fmax(error_seen, mdg_force_error_seen(check));
  }
  mdg_table_add(table, "%s", system);
  mdg_table_add(table, "%s", first->name.target);
  for (int64_t i = 0; i < digest->check_count; i++)
    if (marks->heads_column[i]) add_gate_cell(digest, marks->in_row, &digest->checks[i], table);
  mdg_table_add_number(table, force_error, 2);
  if (marks->shows_error_seen) mdg_table_add_number(table, error_seen, 2);
}

void mdg_tabulate_gates(const mdg_digest *digest, mdg_table *table) {
  gate_marks marks;
  table->status = start_gates(digest, &marks, table);
  for (int64_t i = 0; table->status == MDG_OK && i < digest->check_count; i++) {
    if (marks.has_row[i] || digest->checks[i].verdict == MDG_SKIP) continue;
    for (int64_t j = i; j < digest->check_count; j++) {
      const mdg_checked *check = &digest->checks[j];
      if (!marks.has_row[j] && check->verdict != MDG_SKIP && same_system(&digest->checks[i], check))
        add_gate_row(digest, check->name.system, check, same_run, &marks, table);
    }
  }
  mdg_table_sort(table);
}

void mdg_tabulate_gate_summary(const mdg_digest *digest, mdg_table *table) {
  gate_marks marks;
  table->status = start_gates(digest, &marks, table);
  if (table->status != MDG_OK) return;
  for (int64_t i = 0; table->status == MDG_OK && i < digest->check_count; i++)
    if (!marks.has_row[i] && mdg_needs_attention(&digest->checks[i]))
      add_gate_row(digest, digest->checks[i].name.system, &digest->checks[i], same_run, &marks, table);
  mdg_table_sort(table);
  const char *other = mdg_table_rows(table) > 0 ? "other " : "";
  for (int64_t i = 0; table->status == MDG_OK && i < digest->check_count; i++) {
    if (marks.has_row[i] || digest->checks[i].verdict == MDG_SKIP) continue;
    int count = 0;
    for (int64_t j = i; j < digest->check_count; j++)
      count += !marks.has_row[j] && same_target(&digest->checks[i], &digest->checks[j]) && leads(digest, j, same_run);
    char systems[32];
    (void)snprintf(systems, sizeof systems, "%d %ssystem%s", count, other, count == 1 ? "" : "s");
    add_gate_row(digest, systems, &digest->checks[i], same_target, &marks, table);
  }
}

static bool same_skip(const mdg_checked *a, const mdg_checked *b) {
  return a->verdict == MDG_SKIP && b->verdict == MDG_SKIP &&
         strcmp(mdg_json_get_text(a->row, "reason"), mdg_json_get_text(b->row, "reason")) == 0;
}

void mdg_tabulate_skips(const mdg_digest *digest, mdg_table *table) {
  mdg_table_start(table, "Skipped", 3, MDG_HEADINGS("checks", "gate", "reason"));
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

void mdg_tabulate_context(const mdg_digest *digest, mdg_table *table) {
  mdg_table_start(table, "Build and host", 2, MDG_HEADINGS("field", "value"));
  table->group_columns = 1;
  MDG_JSON_MEMBERS (key, value, digest->context) {
    if (json_is_null(value) || json_is_array(value) || json_is_object(value)) continue;
    mdg_table_add(table, "%s", key);
    if (json_is_integer(value))
      mdg_table_add(table, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_real(value))
      mdg_table_add_number(table, json_real_value(value), 6);
    else
      mdg_table_add(table, "%s", json_is_string(value) ? json_string_value(value) : json_is_true(value) ? "yes" : "no");
  }
  MDG_JSON_MEMBERS (key, value, json_object_get(digest->context, "plugins")) {
    mdg_table_add(table, "plugin %s", key);
    mdg_table_add(table, "%s %s", mdg_json_get_text(value, "file"), mdg_json_get_text(value, "hash"));
  }
}

void mdg_tabulate_devices(const mdg_digest *digest, mdg_table *table) {
  static const char *const keys[] = {"clock_mhz", "memory_clock_mhz", "memory_bytes", "bytes_per_second", "flops"};
  static const double units[] = {1, 1, 1e9, 1e9, 1e9};
  mdg_table_start(
      table, "Devices", 2,
      MDG_HEADINGS("back end", "device", "threads or SMs", "MHz", "memory MHz", "GB", "peak GB/s", "peak GFLOP/s"));
  MDG_JSON_EACH (device, json_object_get(digest->context, "devices")) {
    mdg_table_add(table, "%s/%s", mdg_json_get_text(device, "backend"), mdg_json_get_text(device, "precision"));
    mdg_table_add(table, "%s", mdg_json_get_text(device, "name"));
    mdg_table_add_number(table, mdg_json_get_number(device, "processors"), 1);
    for (size_t k = 0; k < sizeof keys / sizeof *keys; k++)
      mdg_table_add_number(table, mdg_json_get_number(device, keys[k]) / units[k], 3);
  }
}
