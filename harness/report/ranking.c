/* The ranking as a table and as a figure. */
#include "harness/records/rows.h"

#include <math.h>
#include <string.h>

#include "core/json.h"
#include "core/text.h"
#include "harness/records/series.h"
#include "harness/report/figures.h"
#include "harness/report/tables.h"

static double end_of(const json_t *row, const char *interval, size_t end) {
  return mdg_json_as_number(json_array_get(json_object_get(row, interval), end));
}

static void add_interval(const json_t *row, const char *interval, int digits, mdg_table *table) {
  mdg_table_add_number(table, end_of(row, interval, 0), digits);
  mdg_table_add_number(table, end_of(row, interval, 1), digits);
}

static void add_why_unranked(const json_t *row, mdg_table *table) {
  const char *reason = mdg_json_get_text(row, "reason");
  const mdg_verdict verdict = mdg_record_verdict(row);
  const mdg_name_parts check = mdg_name_in(row, "check");
  const int brief = mdg_length_before(reason, ". "); /* the tables of failures and skips have the rest */
  const char *outcome = verdict == MDG_FAILED ? "failed" : "could not tell";
  if (verdict == MDG_SKIP || !*check.part)
    mdg_table_add(table, "unranked: %.*s", brief, reason);
  else
    mdg_table_add(table, "unranked, %s %s: %.*s", check.part, outcome, brief, reason);
}

static void add_outcome(const json_t *row, mdg_table *table) {
  char text[MDG_NAME_SIZE] = "";
  MDG_JSON_EACH (other, json_object_get(row, "tied_with"))
    mdg_text_append(text, sizeof text, "%s%s", *text ? ", " : "tie with ", mdg_json_as_text(other));
  const double speedup = mdg_json_get_number(row, "speedup");
  const int decimals = (speedup < 10) + (speedup < 100);
  if (speedup > 0)
    mdg_text_append(text, sizeof text, "%s%.*f× faster than %s", *text ? "; " : "", decimals, speedup,
                    mdg_json_get_text(row, "faster_than"));
  mdg_table_add(table, "%s", text);
}

static bool is_noisy(const mdg_digest *digest, const json_t *row) {
  return mdg_time_of_stage(digest, mdg_json_get_text(row, "system"), mdg_json_get_text(row, "backend"),
                           mdg_json_get_text(row, "stage"))
      .is_noisy;
}

static void add_row(const mdg_digest *digest, const json_t *row, mdg_table *table) {
  const double rank = mdg_json_get_number(row, "rank");
  char stage[MDG_NAME_SIZE];
  mdg_stage_label(mdg_json_get_text(row, "stage"), stage);
  mdg_table_add(table, "%s", mdg_json_get_text(row, "system"));
  mdg_table_add(table, "%s", isnan(rank) ? "-" : stage);
  mdg_table_add(table, "%s", mdg_json_get_text(row, "backend"));
  mdg_table_add_number(table, rank, 1);
  const bool noisy = is_noisy(digest, row);
  mdg_add_measured(table, (mdg_time){mdg_json_get_number(row, "median"), .is_noisy = noisy});
  add_interval(row, "median_interval", 3, table);
  mdg_table_add_number(table, mdg_json_get_number(row, "ratio"), 4);
  if (noisy && !isnan(rank)) mdg_table_mark(table);
  add_interval(row, "ratio_interval", 4, table);
  if (isnan(rank)) {
    add_why_unranked(row, table);
    return;
  }
  add_outcome(row, table);
  mdg_table_add_note(table,
                     "Medians of %g rounds by turns, and ratios to the fastest, paired by round. Low and high "
                     "bound %g%% intervals.",
                     mdg_json_get_number(row, "rounds"), 100 * (1 - MDG_FALSE_ALARM_RATE));
}

void mdg_tabulate_ranking(const mdg_digest *digest, mdg_table *table) {
  json_auto_t *ranking = json_array();
  table->status = mdg_rank(digest->record, ranking, table->error);
  mdg_table_start(table, "Ranking", 3,
                  MDG_HEADINGS("case", "stage", "back end", "rank", "µs/step", "low", "high", "ratio", "ratio low",
                               "ratio high", "outcome"));
  table->group_columns = 2;
  table->ends_in_text = true;
  MDG_JSON_EACH (row, ranking) add_row(digest, row, table);
  mdg_table_sort(table);
}

/* A stage of one back end has nothing to show. */
static bool is_drawn(const json_t *row) {
  return json_array_size(json_object_get(row, "tied_with")) || json_object_get(row, "faster_than") ||
         mdg_json_get_number(row, "rank") > 1;
}

/* `gap` is the room, in rows, to leave above it. */
static mdg_status add_point(const mdg_figure_source *source, const mdg_digest *run, const json_t *row, double gap,
                            mdg_plot *plot, mdg_error *error) {
  const char *stage = mdg_json_get_text(row, "stage"), *target = mdg_json_get_text(row, "backend");
  char *text;
  MDG_TRY(mdg_text_printf(plot->arena, &text, error, "%s/%s/%s", mdg_json_get_text(row, "system"), stage, target));
  const mdg_name_parts name = mdg_parse_name(text);
  if (!mdg_is_selected(source, run, &name)) return MDG_OK;
  const mdg_curve_key key = mdg_figure_key(source, run, &name, "", "time relative to the fastest");
  char label[MDG_NAME_SIZE], back_end[MDG_NAME_SIZE];
  mdg_stage_label(stage, label);
  mdg_label_back_end(source, run, &name, back_end);
  int brief = mdg_length_before(back_end, ", "); /* the key has what follows the precision */
  if (back_end[brief] && !mdg_is_reference(&name)) brief += 2 + mdg_length_before(back_end + brief + 2, ", ");
  MDG_TRY(mdg_text_printf(plot->arena, &text, error, "%s: %g. %.*s", label, mdg_json_get_number(row, "rank"), brief,
                          back_end));
  const double next = mdg_plot_row(plot, key.panel, "", NULL);
  const mdg_plot_point point = {next > 1 ? next + gap : next,
                                mdg_json_get_number(row, "ratio"),
                                end_of(row, "ratio_interval", 0),
                                end_of(row, "ratio_interval", 1),
                                text,
                                is_noisy(run, row)};
  return point.y > 0 && !(point.low <= 0) ? mdg_plot_add(plot, &key, point, error) : MDG_OK;
}

mdg_status mdg_gather_ranking(const mdg_figure_source *source, const mdg_digest *run, mdg_plot *plot,
                              mdg_error *error) {
  json_auto_t *ranking = json_array();
  MDG_TRY(mdg_rank(run->record, ranking, error));
  const char *last_stage = "";
  MDG_JSON_EACH (row, ranking) {
    const char *stage = mdg_json_get_text(row, "stage");
    if (is_drawn(row)) MDG_TRY(add_point(source, run, row, strcmp(stage, last_stage) == 0 ? 0 : 0.5, plot, error));
    last_stage = stage;
  }
  return MDG_OK;
}
