/* The report for a terminal. */
#include "harness/report/report.h"
#include "harness/report/tables.h"

/* A record with more than these gets the shorter tables. */
enum { MOST_CHECKS = 400, MOST_TIMING_ROWS = 120 };

static mdg_status print_table(const mdg_digest *digest, mdg_tabulator tabulate, FILE *stream, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  mdg_table table = {.arena = &scratch, .error = error};
  tabulate(digest, &table);
  MDG_TRY(table.status);
  return mdg_table_print_text(&table, stream);
}

static void print_failure(const mdg_table *failures, int64_t row, FILE *stream) {
  const char *value = mdg_table_cell(failures, row, MDG_FAILURE_VALUE);
  const char *limit = mdg_table_cell(failures, row, MDG_FAILURE_LIMIT);
  (void)fprintf(stream, "FAIL %s", mdg_table_cell(failures, row, MDG_FAILURE_NAME));
  if (*limit) (void)fprintf(stream, ": %s against a limit of %s", *value ? value : "no finite value", limit);
  (void)fprintf(stream, "\n  %s\n\n", mdg_table_cell(failures, row, MDG_FAILURE_REASON));
}

mdg_status mdg_report_text(const json_t *record, FILE *stream, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  mdg_digest digest;
  MDG_TRY(mdg_digest_make(&scratch, record, &digest, error));
  const bool is_long = digest.timing_count > MOST_TIMING_ROWS;
  MDG_TRY(print_table(&digest, digest.check_count > MOST_CHECKS ? mdg_tabulate_gate_summary : mdg_tabulate_gates,
                      stream, error));
  MDG_TRY(print_table(&digest, mdg_tabulate_skips, stream, error));
  MDG_TRY(print_table(&digest, is_long ? mdg_tabulate_steps : mdg_tabulate_timings, stream, error));
  if (is_long)
    (void)fputs("Each stage and kernel, and memory, are in the record and its report.\n\n", stream);
  else
    MDG_TRY(print_table(&digest, mdg_tabulate_memory, stream, error));
  mdg_table failures = {.arena = &scratch, .error = error};
  mdg_tabulate_failures(&digest, &failures);
  MDG_TRY(failures.status);
  for (int64_t row = 1; row <= mdg_table_rows(&failures); row++) print_failure(&failures, row, stream);

  char verdict[MDG_NAME_SIZE];
  (void)mdg_overall_verdict(&digest, 1, verdict);
  (void)fprintf(stream, "%s\n", verdict);
  return MDG_OK;
}
