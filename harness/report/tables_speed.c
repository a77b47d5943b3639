/* The tables of timings. */
#include <math.h>
#include <string.h>

#include "core/json.h"
#include "harness/records/rows.h"
#include "harness/report/tables.h"

void mdg_add_measured(mdg_table *table, mdg_time value) {
  mdg_table_add_number(table, value.median, 3);
  if (!value.is_noisy || !isfinite(value.median)) return;
  mdg_table_mark(table);
  mdg_table_add_note(table,
                     MDG_NOISY_MARK " From a noisy timing, whose interquartile range is over %g%% of its median.",
                     100 * MDG_NOISY_SPREAD);
}

static void add_percent(mdg_table *table, double share, int decimals) {
  if (isfinite(share))
    mdg_table_add(table, "%.*f", decimals, 100 * share);
  else
    mdg_table_add(table, "%s", "");
}

/* A rate that is `at_one` at one microsecond per step. */
static void add_rate(mdg_table *table, double at_one, const mdg_timed *timed) {
  mdg_add_measured(table, mdg_time_ratio((mdg_time){at_one}, timed->time));
}

static void add_back_end(const mdg_timed *timed, mdg_table *table) {
  const bool throttled = json_is_true(json_object_get(timed->row, "throttled"));
  mdg_table_add(table, "%s%s", timed->name.target, throttled ? " (!)" : "");
  if (throttled) mdg_table_add_note(table, "(!) The device was throttled.");
}

static void add_speedup(const mdg_digest *digest, const mdg_timed *timed, mdg_table *table) {
  mdg_add_measured(table, mdg_speedup(timed));
  if (isnan(timed->baseline.median)) return;
  char baseline[MDG_NAME_SIZE];
  mdg_describe_baseline(digest, baseline);
  mdg_table_add_note(table, "Speedup is over %s.", baseline);
}

/* Adds the cells under TIME_HEADINGS. */
#define TIME_HEADINGS "µs/step", "IQR %", "n", "atoms/µs", "speedup"
static void add_times(const mdg_digest *digest, const mdg_timed *timed, mdg_table *table) {
  mdg_table_add_note(table, "Medians of n samples; IQR is the interquartile range over the median.");
  mdg_add_measured(table, timed->time);
  add_percent(table, (timed->time.upper - timed->time.lower) / timed->time.median, 1);
  mdg_table_add_number(table, mdg_json_get_number(timed->row, "repetitions"), 1);
  add_rate(table, (double)timed->name.atom_count, timed);
  add_speedup(digest, timed, table);
  if (timed->includes_copies)
    mdg_table_add_note(table, "The whole step of %s includes the copies to and from the plug-in; compare its stages.",
                       timed->name.target);
}

/* The last columns, which a table has only if some step fills them. */
typedef struct {
  bool has_real_time, has_engine;
} step_columns;

static step_columns add_step_columns(const mdg_digest *digest, mdg_table *table) {
  step_columns columns = {false, false};
  MDG_EACH_TIMED (timed, digest) {
    columns.has_real_time |= timed->time_step_fs > 0;
    columns.has_engine |= timed->engine != NULL;
  }
  if (columns.has_real_time) mdg_table_add_column(table, "ns/day");
  if (columns.has_engine) mdg_table_add_column(table, "over engine");
  return columns;
}

static void add_step_cells(step_columns columns, const mdg_timed *timed, mdg_table *table) {
  if (columns.has_real_time) add_rate(table, mdg_ns_per_day(timed->time_step_fs, 1e-6), timed);
  if (columns.has_engine) mdg_add_measured(table, mdg_speedup_over_engine(timed));
  if (timed->engine)
    mdg_table_add_note(table, "Under \"over engine\" is the speedup over %s, which took turns with the back end.",
                       mdg_json_get_text(timed->engine->row, "version"));
}

void mdg_tabulate_steps(const mdg_digest *digest, mdg_table *table) {
  mdg_table_start(table, "Whole steps", 2, MDG_HEADINGS("case", "back end", TIME_HEADINGS));
  const step_columns columns = add_step_columns(digest, table);
  table->group_columns = 1;
  MDG_EACH_TIMED (timed, digest) {
    if (!mdg_is_stage(timed, "step") || mdg_is_scaling(&timed->name)) continue;
    mdg_table_add(table, "%s", timed->name.system);
    add_back_end(timed, table);
    add_times(digest, timed, table);
    add_step_cells(columns, timed, table);
  }
}

static void add_timing_row(const mdg_digest *digest, step_columns columns, const mdg_timed *timed, mdg_table *table) {
  const double share = mdg_json_get_number(timed->row, "ceiling_share");
  const bool by_bandwidth = mdg_is_bound_by_bandwidth(timed);
  mdg_table_add(table, "%s", timed->name.system);
  add_back_end(timed, table);
  mdg_table_add(table, "%s", timed->stage_label);
  mdg_table_add(table, "%s", timed->is_kernel ? mdg_timed_label(timed) : "");
  add_times(digest, timed, table);
  add_percent(table, by_bandwidth ? share : NAN, 0);
  add_percent(table, by_bandwidth ? NAN : share, 0);
  add_step_cells(columns, timed, table);
  if (isfinite(share))
    mdg_table_add_note(table, "B, F: share of the measured peak bandwidth or peak FLOP/s, whichever is larger.");
}

static bool is_within(const mdg_timed *kernel, const mdg_timed *stage) {
  return kernel->is_kernel && !stage->is_kernel && mdg_same_run(&kernel->name, &stage->name) &&
         strcmp(mdg_stage_of(kernel), stage->name.part) == 0;
}

/* One measurement gives the rows of a stage and of its only kernel. */
static bool repeats_stage(const mdg_timed *kernel, const mdg_timed *stage) {
  return kernel->time.median == stage->time.median && strcmp(mdg_timed_label(kernel), stage->stage_label) == 0;
}

void mdg_tabulate_timings(const mdg_digest *digest, mdg_table *table) {
  mdg_table_start(table, "Timings", 4,
                  MDG_HEADINGS("case", "back end", "stage", "kernel", TIME_HEADINGS, "B %", "F %"));
  const step_columns columns = add_step_columns(digest, table);
  table->group_columns = 3;
  MDG_EACH_TIMED (timed, digest) {
    if (mdg_is_host_timed(timed))
      mdg_table_add_note(table, "The stages of %s were timed by the host's clock around each call.",
                         timed->name.target);
    bool has_stage = false;
    MDG_EACH_TIMED (stage, digest) has_stage |= is_within(timed, stage);
    if (has_stage) continue;
    add_timing_row(digest, columns, timed, table);
    MDG_EACH_TIMED (kernel, digest)
      if (is_within(kernel, timed) && !repeats_stage(kernel, timed)) add_timing_row(digest, columns, kernel, table);
  }
}

static bool is_algorithm(const mdg_timed *timed) { return mdg_has_speedup(timed) && !mdg_is_stage(timed, "step"); }

static bool stands_for_algorithm(const mdg_digest *digest, const mdg_timed *timed) {
  if (!is_algorithm(timed)) return false;
  const mdg_timed *best = NULL;
  MDG_EACH_TIMED (other, digest)
    if (is_algorithm(other) && strcmp(other->stage_label, timed->stage_label) == 0 &&
        (!best || mdg_shows_more(other, best)))
      best = other;
  return best && strcmp(best->name.system, timed->name.system) == 0;
}

void mdg_tabulate_speedups(const mdg_digest *digest, mdg_table *table) {
  mdg_table_start(table, "Speedups", 2,
                  MDG_HEADINGS("algorithm", "back end", "speedup", "µs/step", "ref µs/step", "case"));
  table->group_columns = 1;
  table->ends_in_text = true;
  for (int32_t place = 0; place < mdg_algorithm_place("whole step"); place++)
    MDG_EACH_TIMED (timed, digest) {
      if (mdg_algorithm_place(timed->stage_label) != place || !stands_for_algorithm(digest, timed)) continue;
      mdg_table_add(table, "%s", timed->stage_label);
      add_back_end(timed, table);
      add_speedup(digest, timed, table);
      mdg_add_measured(table, timed->time);
      mdg_add_measured(table, timed->baseline);
      mdg_table_add(table, "%s", timed->name.system);
    }
}

void mdg_tabulate_memory(const mdg_digest *digest, mdg_table *table) {
  static const char *const keys[] = {"list_life", "host_bytes_per_atom", "device_bytes_per_atom", "peak_host_bytes",
                                     "peak_device_bytes"};
  static const double units[] = {1, 1, 1, 1e6, 1e6};
  mdg_table_start(
      table, "Lists and memory", 2,
      MDG_HEADINGS("case", "back end", "steps/list", "host B/atom", "device B/atom", "peak host MB", "peak device MB"));
  table->group_columns = 1;
  MDG_EACH_TIMED (timed, digest) {
    if (!json_object_get(timed->row, "host_bytes_per_atom") || mdg_is_scaling(&timed->name)) continue;
    mdg_table_add(table, "%s", timed->name.system);
    mdg_table_add(table, "%s", timed->name.target);
    for (size_t k = 0; k < sizeof keys / sizeof *keys; k++)
      mdg_table_add_number(table, mdg_json_get_number(timed->row, keys[k]) / units[k], 3);
  }
}
