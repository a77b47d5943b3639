/* mdgauge history */
#include <inttypes.h>

#include "core/json.h"
#include "core/text.h"
#include "harness/cli/command.h"
#include "harness/cli/output.h"
#include "harness/records/rows.h"
#include "harness/records/series.h"
#include "harness/records/shelf.h"
#include "harness/report/table.h"

static json_t *side_json(const mdg_shelf *shelf, const json_t *context) {
  int64_t r = 0;
  while (json_object_get(shelf->records[r], "context") != context) r++;
  return json_pack("{so ss so sb so}", "record", mdg_json_text(shelf->paths[r]), "date",
                   mdg_json_get_text(context, "date"), "commit", mdg_json_text(mdg_json_get_text(context, "commit")),
                   "dirty", json_is_true(json_object_get(context, "dirty")), "label",
                   mdg_json_text(mdg_json_get_text(context, "label")));
}

/* Whether a night was accepted at the record with this context, or later. */
static bool is_accepted_since(const mdg_shelf *shelf, const json_t *context) {
  for (int64_t r = shelf->count - 1; r >= 0; r--) {
    if (mdg_is_accepted(shelf->paths[r])) return true;
    if (json_object_get(shelf->records[r], "context") == context) break;
  }
  return false;
}

static json_int_t count_in_latest(const mdg_shelf *shelf, mdg_verdict verdict) {
  return mdg_record_count_checks(shelf->records[shelf->count - 1], "", verdict);
}

/* A step, or the creep of a whole series, between two of its points. */
static mdg_status add_finding(const mdg_shelf *shelf, const mdg_track *track, const char *kind, double ratio,
                              int64_t from, int64_t to, json_t *found, mdg_error *error) {
  const json_t *before = track->points[from].context, *after = track->points[to].context;
  json_t *finding = json_pack("{ss ss ss so so so s{} sb}", "name", track->name, "quantity", track->quantity, "kind",
                              kind, "ratio", mdg_json_rounded(ratio, 6), "before", side_json(shelf, before), "after",
                              side_json(shelf, after), "changed", "accepted", is_accepted_since(shelf, after));
  MDG_TRY(mdg_json_append(found, finding, error));
  return mdg_context_changes(before, after, json_object_get(finding, "changed"), error);
}

static mdg_status add_findings(const mdg_shelf *shelf, const mdg_track *track, json_t *found, mdg_error *error) {
  for (const mdg_change *c = track->changes; c - track->changes < track->change_count; c++)
    MDG_TRY(add_finding(shelf, track, "step", c->ratio, c->first - 1, c->first, found, error));
  if (track->creep == 1) return MDG_OK;
  return add_finding(shelf, track, "creep", track->creep, 0, track->count - 1, found, error);
}

static mdg_status add_json(json_t *machines, const char *folder, const mdg_shelf *shelf, int64_t series_count,
                           json_t *changes, mdg_error *error) {
  json_auto_t *latest = json_pack("{so sI sI}", "record", mdg_json_text(shelf->paths[shelf->count - 1]), "failed",
                                  count_in_latest(shelf, MDG_FAILED), "unknown", count_in_latest(shelf, MDG_UNKNOWN));
  return mdg_json_append(
      machines,
      json_pack("{so sI sI sO sO sO}", "folder", mdg_json_text(folder), "records", (json_int_t)shelf->count, "series",
                (json_int_t)series_count, "passed_over", shelf->passed_over, "changes", changes, "latest", latest),
      error);
}

static void add_side(mdg_table *table, const json_t *side) {
  const char *commit = mdg_json_get_text(side, "commit");
  mdg_table_add(table, "%.10s", mdg_json_get_text(side, "date"));
  mdg_table_add(table, "%.12s%s", *commit ? commit : "unknown",
                json_is_true(json_object_get(side, "dirty")) ? "-dirty" : "");
}

static void add_row(mdg_table *table, const json_t *finding) {
  char others[4 * MDG_NAME_SIZE] = "";
  MDG_JSON_MEMBERS (key, values, json_object_get(finding, "changed"))
    mdg_text_append(others, sizeof others, "%s%s %s -> %s", *others ? "; " : "", key,
                    mdg_json_as_text(json_array_get(values, 0)), mdg_json_as_text(json_array_get(values, 1)));
  mdg_table_add(table, "%s", mdg_json_get_text(finding, "name"));
  mdg_table_add(table, "%s of %+.1f%% in %s%s", mdg_json_get_text(finding, "kind"),
                100 * (mdg_json_get_number(finding, "ratio") - 1), mdg_json_get_text(finding, "quantity"),
                json_is_true(json_object_get(finding, "accepted")) ? ", accepted" : "");
  add_side(table, json_object_get(finding, "before"));
  add_side(table, json_object_get(finding, "after"));
  mdg_table_add(table, "%s", others);
}

static mdg_status print_text(const char *folder, const mdg_shelf *shelf, int64_t series_count, const json_t *found,
                             mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  mdg_table table = {.arena = &scratch, .error = error};
  mdg_table_start(&table, "Changes", 7,
                  (const char *[]){"series", "change", "from", "commit", "to", "commit", "what else changed", NULL});
  MDG_JSON_EACH (finding, found) add_row(&table, finding);
  MDG_TRY(table.status);
  MDG_TRY(mdg_table_print_text(&table, stdout));
  printf("%s: %zu change%s in %" PRId64 " series over %" PRId64 " record%s.\n", folder, json_array_size(found),
         json_array_size(found) == 1 ? "" : "s", series_count, shelf->count, shelf->count == 1 ? "" : "s");
  const long long failed = count_in_latest(shelf, MDG_FAILED), unknown = count_in_latest(shelf, MDG_UNKNOWN);
  if (failed || unknown)
    printf("Of the latest record's checks, %lld failed and %lld could not tell.\n", failed, unknown);
  return MDG_OK;
}

/* Adds to `*records` how many the folder has. */
static mdg_status examine(const mdg_call *call, bool json, const char *folder, json_t *machines, int64_t *records,
                          mdg_error *error) {
  MDG_SCOPED_SHELF(shelf);
  mdg_history history;
  json_auto_t *found = json_array();
  MDG_TRY(mdg_shelf_read(&shelf, folder, call->log, error));
  if (shelf.count == 0) return MDG_OK;
  *records += shelf.count;
  MDG_TRY(mdg_history_make(&shelf.arena, shelf.records, shelf.count, call->request.threshold / 100, &history, error));
  for (int64_t t = 0; t < history.count; t++) MDG_TRY(add_findings(&shelf, &history.tracks[t], found, error));
  return json ? add_json(machines, folder, &shelf, history.count, found, error)
              : print_text(folder, &shelf, history.count, found, error);
}

static mdg_status run(mdg_call *call, const mdg_arguments *arguments, mdg_error *error) {
  const char *folder = arguments->operands.count ? arguments->operands.at[0] : MDG_DEFAULT_RESULTS;
  json_auto_t *machines = json_array();
  int64_t records = 0, count;
  char **subfolders;
  MDG_TRY(examine(call, arguments->json, folder, machines, &records, error));
  MDG_TRY(mdg_list_folder(call->arena, folder, true, &subfolders, &count, error));
  for (int64_t s = 0; s < count; s++) MDG_TRY(examine(call, arguments->json, subfolders[s], machines, &records, error));
  if (records == 0) return MDG_FAIL(error, MDG_ERROR_INPUT, "%s holds no record that can be read", folder);
  json_auto_t *result = json_pack("{sO}", "machines", machines);
  return arguments->json ? mdg_print_json(result, error) : MDG_OK;
}

const mdg_command mdg_history_command = {
    .name = "history",
    .operands = "[DIR]",
    .summary = "change points in a machine's records",
    .details =
        "Finds steps and slow creep in each timing and error, with the commits between which they lie.\n"
        "DIR is one machine's folder, or a folder of those; by default it is results.",
    .most_operands = 1,
    .options = MDG_TAKES(THRESHOLD),
    .run = run};
