/* A record, and all that compare, merge, history and report do with one short of writing files. */
#include "core/words.h"
#include "harness/records/merge.h"
#include "harness/records/series.h"
#include "harness/report/comparison.h"
#include "harness/report/digest.h"
#include "harness/report/page.h"
#include "harness/report/report.h"
#include "harness/report/table.h"
#include "harness/report/tables.h"
#include "tests/fuzz/fuzz.h"

enum { NIGHTS = 8 };

static FILE *sink;

static void must(mdg_status status) {
  if (status != MDG_OK) fuzz_fail("a record that loads can be used");
}

/* Of several old records each is a night, and the last but one is accepted. */
static void compare(mdg_arena *arena, json_t *const *old, int64_t count, json_t *fresh) {
  const mdg_baseline_rules rules = {MDG_DEFAULT_THRESHOLD, 3};
  MDG_SCOPED_BASELINE(baseline);
  if (count == 1) must(mdg_baseline_of_record(&baseline, old[0], &fuzz_error));
  for (int64_t n = 0; n < count && count > 1; n++)
    must(mdg_baseline_add_night(&baseline, old[n], n == count - 2, rules, &fuzz_error));
  mdg_comparison comparison;
  must(mdg_compare_with(arena, &baseline, fresh, MDG_DEFAULT_THRESHOLD, false, &comparison, &fuzz_error));
  json_auto_t *result = mdg_comparison_json(&comparison), *marked = json_deep_copy(fresh);
  if (!result) fuzz_fail("a comparison can be written as JSON");
  for (int markdown = 0; markdown < 2; markdown++)
    must(mdg_comparison_print(&comparison, markdown, true, sink, &fuzz_error));
  must(mdg_comparison_add_checks(&comparison, marked, &fuzz_error));
}

static void merge(json_t *const *records, const char *const *names, int64_t count) {
  json_auto_t *merged = NULL;
  const mdg_status status = mdg_merge(records, names, count, NULL, &merged, &fuzz_error);
  if (status == MDG_OK)
    must(mdg_record_print(merged, sink, &fuzz_error));
  else if (status != MDG_ERROR_INPUT || !fuzz_error.message[0])
    fuzz_fail("records are merged, or refused with a cause");
}

static void tabulate(mdg_arena *arena, const mdg_digest *digest) {
  static const mdg_tabulator tabulators[] = {mdg_tabulate_gate_summary, mdg_tabulate_skips,   mdg_tabulate_steps,
                                             mdg_tabulate_timings,      mdg_tabulate_memory,  mdg_tabulate_failures,
                                             mdg_tabulate_context,      mdg_tabulate_devices, mdg_tabulate_gates,
                                             mdg_tabulate_ranking,      mdg_tabulate_speedups};
  for (size_t t = 0; t < MDG_LENGTH_OF(tabulators); t++) {
    mdg_table table = {.arena = arena, .error = &fuzz_error};
    tabulators[t](digest, &table);
    must(table.status);
    if (mdg_table_rows(&table) <= 0) continue;
    must(mdg_table_write_latex(sink, &table, &fuzz_error));
    must(mdg_table_write_markdown(sink, &table, &fuzz_error));
    must(mdg_table_write_csv(sink, &table, &fuzz_error));
  }
  char methods[MDG_METHODS_SIZE];
  mdg_describe_methods(digest, methods);
  must(mdg_paragraph_write_latex(sink, methods, &fuzz_error));
}

static void report(mdg_arena *arena, json_t *const *records, int32_t count) {
  json_auto_t *targets = json_object(), *parts = json_object(), *runs = json_array(), *older = json_array();
  mdg_digest digests[NIGHTS];
  mdg_page page = {.digests = digests};
  must(mdg_gather_runs(records, count, false, runs, older, &fuzz_error));
  page.left_out = (int32_t)json_array_size(older);
  page.run_count = page.judged_count = (int32_t)json_array_size(runs);
  for (int32_t n = 0; n < page.run_count; n++) {
    must(mdg_digest_make(arena, json_array_get(runs, (size_t)n), &digests[n], &fuzz_error));
    tabulate(arena, &digests[n]);
  }
  const mdg_figure_source source = {records, count, digests, page.run_count, .targets = targets, .parts = parts};
  for (int f = 0; f < MDG_FIGURE_COUNT; f++) {
    mdg_plot plot = {.arena = arena};
    must(mdg_figure_gather(&mdg_figures[f], &source, &plot, &fuzz_error));
    if (plot.count > 0) must(mdg_plot_write(sink, &plot, &fuzz_error));
  }
  must(mdg_page_write(sink, &page, &fuzz_error));
}

/* The first half of the nights have `known`'s rows and the rest `record`'s, so that there is a change to find. */
static void follow(mdg_arena *arena, json_t *known, json_t *record) {
  json_auto_t *owner = json_array();
  json_t *nights[NIGHTS];
  for (int n = 0; n < NIGHTS - 1; n++) {
    nights[n] = json_copy(n < NIGHTS / 2 ? known : record);
    json_t *context = json_copy(json_object_get(nights[n], "context"));
    json_object_set_new(context, "date", json_sprintf("2020-01-0%dT00:00:00+00:00", n + 1));
    json_object_set_new(nights[n], "context", context);
    json_array_append_new(owner, nights[n]);
  }
  nights[NIGHTS - 1] = record;
  mdg_history history;
  must(mdg_history_make(arena, nights, NIGHTS, MDG_DEFAULT_THRESHOLD, &history, &fuzz_error));
  compare(arena, nights + 2, NIGHTS - 2, known);
}

bool fuzz_record(const char *path) {
  static json_t *known;
  if (!sink) sink = fopen("/dev/null", "we");
  if (!sink || (!known && mdg_record_load("known.json", &known, &fuzz_error) != MDG_OK))
    fuzz_fail("the companion record loads");
  json_auto_t *record = NULL;
  if (!fuzz_accepted(mdg_record_load(path, &record, &fuzz_error))) return false;
  MDG_SCOPED_ARENA(arena);
  json_t *const both[] = {known, record, known};
  const char *const names[] = {"known.json", path, "known.json"};
  must(mdg_report_text(record, sink, &fuzz_error));
  compare(&arena, &known, 1, record);
  compare(&arena, &record, 1, record);
  merge(both + 1, names + 1, 1);
  merge(both, names, 2);
  merge(both + 1, names + 1, 2);
  follow(&arena, known, record);
  report(&arena, both, 2);
  return true;
}
