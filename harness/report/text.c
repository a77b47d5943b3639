/* The report for a terminal. */
#include "harness/report/report.h"
#include "harness/report/tables.h"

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
  for (const mdg_tabulator *tabulate = mdg_result_tables; *tabulate; tabulate++) {
    mdg_table table = {.arena = &scratch, .error = error};
    (*tabulate)(&digest, &table);
    MDG_TRY(table.status);
    MDG_TRY(mdg_table_print_text(&table, stream));
  }
  mdg_table failures = {.arena = &scratch, .error = error};
  mdg_tabulate_failures(&digest, &failures);
  MDG_TRY(failures.status);
  for (int64_t row = 1; row <= mdg_table_rows(&failures); row++) print_failure(&failures, row, stream);

  char verdict[MDG_NAME_SIZE];
  (void)mdg_overall_verdict(&digest, 1, verdict);
  (void)fprintf(stream, "%s\n", verdict);
  return MDG_OK;
}
