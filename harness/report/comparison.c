/* A comparison for a terminal, as Markdown and as JSON. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/json.h"
#include "harness/records/series.h"
#include "harness/report/comparison.h"
#include "harness/report/table.h"

static const char *const outcome_names[MDG_OUTCOME_COUNT] = {[MDG_SAME] = "same",
                                                             [MDG_UNSURE] = "unsure",
                                                             [MDG_FASTER] = "faster",
                                                             [MDG_MORE_ACCURATE] = "more accurate",
                                                             [MDG_MENDED] = "mended",
                                                             [MDG_STILL_FAILS] = "still fails",
                                                             [MDG_ADDED] = "added",
                                                             [MDG_VANISHED] = "vanished",
                                                             [MDG_SLOWER] = "slower",
                                                             [MDG_LESS_ACCURATE] = "less accurate",
                                                             [MDG_NOW_FAILS] = "now fails",
                                                             [MDG_NOW_SKIPPED] = "now skipped",
                                                             [MDG_COULD_NOT_TELL] = "could not tell"};

enum { MOST_WARNINGS = 6, DIGITS = 6 };

static int gather_warnings(const mdg_comparison *comparison, const char *warnings[MOST_WARNINGS]) {
  int count = 0;
  if (comparison->other_hardware) warnings[count++] = "The records are from different hardware.";
  if (comparison->other_inputs)
    warnings[count++] = "The input files differ, so rows of one name may not be of the same system.";
  if (comparison->throttled) warnings[count++] = "A device was throttled, so its timings say little of the kernels.";
  if (comparison->cut_short) warnings[count++] = "A record is of a run that was cut short.";
  if (comparison->one_process)
    warnings[count++] =
        "A record has no spread between processes, so noise is understated and false alarms are likelier; "
        "use bench --processes 5.";
  if (comparison->outcomes[MDG_UNSURE])
    warnings[count++] =
        "Some timings are too noisy to judge. An idle machine, more --processes or a higher --threshold would tell.";
  return count;
}

static json_t *contrast_json(const mdg_contrast *row) {
  return json_pack("{ss ss ss sb sb so so so s[oo] so so so}", "name", row->name, "quantity", row->quantity, "outcome",
                   outcome_names[row->outcome], "regression", row->outcome >= MDG_SLOWER, "unknown",
                   mdg_is_unknown(row), "old", mdg_json_rounded(row->old_value, DIGITS), "new",
                   mdg_json_rounded(row->new_value, DIGITS), "ratio", mdg_json_rounded(row->ratio, DIGITS), "interval",
                   mdg_json_rounded(row->lower, DIGITS), mdg_json_rounded(row->upper, DIGITS), "t_p",
                   mdg_json_rounded(row->t_p, 3), "rank_p", mdg_json_rounded(row->rank_p, 3), "reason",
                   mdg_json_text(row->reason));
}

static json_t *contrasts_json(const mdg_contrasts *list) {
  json_auto_t *rows = json_array();
  for (int64_t i = 0; i < list->count; i++)
    if (json_array_append_new(rows, contrast_json(&list->at[i])) != 0) return NULL;
  return json_incref(rows);
}

json_t *mdg_comparison_json(const mdg_comparison *comparison) {
  const char *warnings[MOST_WARNINGS];
  json_auto_t *said = json_array(), *changes = json_object();
  mdg_error unused;
  if (mdg_context_changes(comparison->old_context, comparison->new_context, changes, &unused) != MDG_OK) return NULL;
  for (int w = 0, count = gather_warnings(comparison, warnings); w < count; w++)
    if (json_array_append_new(said, json_string(warnings[w])) != 0) return NULL;
  return json_pack("{ss sI sI sb so sf sf sI sb sb sb sO so so so so}", "status",
                   mdg_verdict_name(mdg_comparison_verdict(comparison)), "regressions",
                   (json_int_t)mdg_regressions(comparison), "unknowns", (json_int_t)comparison->unknowns, "accepted",
                   comparison->accepted, "old_date", mdg_json_text(mdg_json_get_text(comparison->old_context, "date")),
                   "threshold", comparison->threshold, "false_alarm_rate", MDG_FALSE_ALARM_RATE, "baseline_records",
                   (json_int_t)comparison->baseline_count, "other_hardware", comparison->other_hardware, "throttled",
                   comparison->throttled, "between_processes", !comparison->one_process, "warnings", said, "changed",
                   json_incref(changes), "timings", contrasts_json(&comparison->timings), "accuracy",
                   contrasts_json(&comparison->accuracy), "checks", contrasts_json(&comparison->checks));
}

static void explain(const mdg_contrast *row, char *text, size_t size) {
  if (row->outcome == MDG_NOW_SKIPPED)
    (void)snprintf(text, size, "%s ran before and is now skipped: %s", row->name, row->reason);
  else if (row->outcome == MDG_VANISHED)
    (void)snprintf(text, size, "%s has vanished%s%s", row->name, *row->reason ? ": " : "", row->reason);
  else if (row->outcome == MDG_UNSURE)
    (void)snprintf(text, size, "%s went from %.4g to %.4g; %s", row->name, row->old_value, row->new_value, row->reason);
  else
    (void)snprintf(text, size, "%s is %s than before: its %s went from %.4g to %.4g", row->name,
                   outcome_names[row->outcome], row->quantity, row->old_value, row->new_value);
}

static mdg_status add_check(const mdg_contrast *row, json_t *record, mdg_error *error) {
  char name[MDG_NAME_SIZE], reason[2 * MDG_NAME_SIZE];
  const mdg_name_parts parts = mdg_parse_name(row->name);
  (void)snprintf(name, sizeof name, "%s/compare/%s/%s", parts.system, parts.target, parts.part);
  explain(row, reason, sizeof reason);
  const mdg_verdict verdict = mdg_is_unknown(row) ? MDG_UNKNOWN : MDG_FAILED;
  const mdg_check check = {*parts.target ? name : row->name, verdict, row->ratio, NAN, reason, NULL};
  return mdg_record_add_check(record, &check, error);
}

static bool needs_check(const mdg_contrast *row) {
  const bool is_in_record = row->outcome == MDG_NOW_FAILS || row->outcome == MDG_COULD_NOT_TELL;
  return (row->outcome >= MDG_SLOWER || mdg_is_unknown(row)) && !is_in_record;
}

mdg_status mdg_comparison_add_checks(const mdg_comparison *comparison, json_t *record, mdg_error *error) {
  const mdg_contrasts *lists[] = {&comparison->timings, &comparison->accuracy, &comparison->checks, NULL};
  for (const mdg_contrasts **list = lists; *list && !comparison->accepted; list++)
    for (int64_t i = 0; i < (*list)->count; i++)
      if (needs_check(&(*list)->at[i])) MDG_TRY(add_check(&(*list)->at[i], record, error));
  return MDG_OK;
}

static bool start_row(mdg_table *table, const mdg_contrast *row, bool all_rows) {
  if (!all_rows && row->outcome == MDG_SAME) return false;
  mdg_table_add(table, "%s", row->name);
  const char *mark = row->outcome >= MDG_SLOWER ? " (!)" : mdg_is_unknown(row) ? " (?)" : "";
  mdg_table_add(table, "%s%s", outcome_names[row->outcome], mark);
  return true;
}

static void tabulate_timings(const mdg_comparison *comparison, bool all_rows, mdg_table *table) {
  mdg_table_start(
      table, "Timings", 2,
      (const char *[]){"row", "outcome", "old (us)", "new (us)", "ratio", "from", "to", "t test p", "rank p", NULL});
  const mdg_contrasts *list = &comparison->timings;
  for (int64_t i = 0; i < list->count; i++) {
    const mdg_contrast *row = &list->at[i];
    if (!start_row(table, row, all_rows)) continue;
    const double numbers[] = {row->old_value, row->new_value, row->ratio, row->lower, row->upper};
    for (size_t n = 0; n < sizeof numbers / sizeof *numbers; n++) mdg_table_add_number(table, numbers[n], 4);
    mdg_table_add_number(table, row->t_p, 2);
    mdg_table_add_number(table, row->rank_p, 2);
  }
  mdg_table_add_note(table, "The threshold is %g%%, and the chance of a false alarm %g%% over all rows.",
                     100 * comparison->threshold, 100 * MDG_FALSE_ALARM_RATE);
}

static void tabulate_accuracy(const mdg_comparison *comparison, bool all_rows, mdg_table *table) {
  mdg_table_start(table, "Accuracy", 3, (const char *[]){"check", "outcome", "of", "old", "new", "ratio", NULL});
  for (int64_t i = 0; i < comparison->accuracy.count; i++) {
    const mdg_contrast *row = &comparison->accuracy.at[i];
    if (!start_row(table, row, all_rows)) continue;
    mdg_table_add(table, "%s", row->quantity);
    mdg_table_add_number(table, row->old_value, 3);
    mdg_table_add_number(table, row->new_value, 3);
    mdg_table_add_number(table, row->ratio, 3);
  }
}

static void tabulate_checks(const mdg_comparison *comparison, bool all_rows, mdg_table *table) {
  mdg_table_start(table, "Checks", 3, (const char *[]){"check", "outcome", "reason", NULL});
  for (int64_t i = 0; i < comparison->checks.count; i++)
    if (start_row(table, &comparison->checks.at[i], all_rows))
      mdg_table_add(table, "%s", comparison->checks.at[i].reason);
}

static void tabulate_context(const mdg_comparison *comparison, bool all_rows, mdg_table *table) {
  (void)all_rows;
  json_auto_t *changes = json_object();
  table->status = mdg_context_changes(comparison->old_context, comparison->new_context, changes, table->error);
  mdg_table_start(table, "What else changed", 3, (const char *[]){"what", "old", "new", NULL});
  MDG_JSON_MEMBERS (key, values, changes) {
    mdg_table_add(table, "%s", key);
    MDG_JSON_EACH (value, values) mdg_table_add(table, "%s", mdg_json_as_text(value));
  }
}

static const char *verdict_words(const mdg_comparison *comparison) {
  const bool fails = comparison->outcomes[MDG_NOW_FAILS] || comparison->outcomes[MDG_STILL_FAILS];
  if (comparison->accepted) return fails ? "Accepted, except where a check fails" : "Accepted";
  if (mdg_regressions(comparison)) return "REGRESSION";
  if (comparison->unknowns) return "COULD NOT TELL";
  return comparison->common_rows ? "No regression" : "Not compared";
}

static void print_verdict(const mdg_comparison *comparison, FILE *stream) {
  const char *separator = ": ";
  (void)fputs(verdict_words(comparison), stream);
  for (int outcome = MDG_OUTCOME_COUNT - 1; outcome >= 0; outcome--) {
    if (!comparison->outcomes[outcome]) continue;
    (void)fprintf(stream, "%s%" PRId64 " %s", separator, comparison->outcomes[outcome], outcome_names[outcome]);
    separator = ", ";
  }
  (void)fputs(".\n", stream);
}

mdg_status mdg_comparison_print(const mdg_comparison *comparison, bool markdown, bool all_rows, FILE *stream,
                                mdg_error *error) {
  static void (*const tabulators[])(const mdg_comparison *, bool, mdg_table *) = {tabulate_timings, tabulate_accuracy,
                                                                                  tabulate_checks, tabulate_context};
  MDG_SCOPED_ARENA(scratch);
  for (size_t t = 0; t < sizeof tabulators / sizeof *tabulators; t++) {
    mdg_table table = {.arena = &scratch, .error = error};
    tabulators[t](comparison, all_rows, &table);
    MDG_TRY(table.status);
    if (mdg_table_rows(&table) < 1) continue;
    if (markdown) (void)fprintf(stream, "### %s\n\n", table.title);
    MDG_TRY(markdown ? mdg_table_write_markdown(stream, &table, error) : mdg_table_print_text(&table, stream));
    if (markdown) (void)fputc('\n', stream);
  }
  const char *warnings[MOST_WARNINGS];
  for (int w = 0, count = gather_warnings(comparison, warnings); w < count; w++)
    (void)fprintf(stream, markdown ? "**Warning:** %s\n\n" : "Warning: %s\n", warnings[w]);
  print_verdict(comparison, stream);
  return MDG_OK;
}
