/* The report for a terminal. */
#include <string.h>

#include "core/text.h"
#include "harness/report/report.h"
#include "harness/report/tables.h"

/* A record with more than these gets the shorter tables. */
enum { MOST_CHECKS = 400, MOST_TIMING_ROWS = 120 };

/* Lines are not wrapped, so that a search or a pasted command finds them whole. */
static void print_indented(const char *text, FILE *stream) {
  do {
    const int length = (int)strcspn(text, "\n");
    (void)fprintf(stream, "  %.*s\n", length, text);
    text += length;
  } while (*text++);
}

mdg_status mdg_report_reason(const char *reason, FILE *stream, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  char *lines;
  MDG_TRY(mdg_text_printf(&scratch, &lines, error, "%s", reason));
  mdg_break_reason(lines);
  print_indented(lines, stream);
  return MDG_OK;
}

static void print_finding(const mdg_table *findings, int64_t row, FILE *stream) {
  (void)fprintf(stream, "Finding about the case %s, from the gate %s (not a fault of the kernel)\n",
                mdg_table_cell(findings, row, MDG_FINDING_SYSTEM), mdg_table_cell(findings, row, MDG_FINDING_GATE));
  print_indented(mdg_table_cell(findings, row, MDG_FINDING_TEXT), stream);
}

static void print_unknown(const mdg_table *unknowns, int64_t row, FILE *stream) {
  (void)fprintf(stream, "UNKNOWN %s: could not tell\n", mdg_table_cell(unknowns, row, MDG_REASON_CHECK));
  print_indented(mdg_table_cell(unknowns, row, MDG_REASON_TEXT), stream);
}

static void print_failure(const mdg_table *failures, int64_t row, FILE *stream) {
  const char *value = mdg_table_cell(failures, row, MDG_REASON_VALUE);
  const char *limit = mdg_table_cell(failures, row, MDG_REASON_LIMIT);
  (void)fprintf(stream, "FAIL %s", mdg_table_cell(failures, row, MDG_REASON_CHECK));
  if (*limit) (void)fprintf(stream, ": %s against a limit of %s", *value ? value : "no finite value", limit);
  (void)fputc('\n', stream);
  print_indented(mdg_table_cell(failures, row, MDG_REASON_TEXT), stream);
}

/* Without `print_row`, in columns. */
static mdg_status print_table(const mdg_digest *digest, mdg_tabulator tabulate,
                              void (*print_row)(const mdg_table *, int64_t, FILE *), FILE *stream, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  mdg_table table = {.arena = &scratch, .error = error};
  tabulate(digest, &table);
  MDG_TRY(table.status);
  if (!print_row) return mdg_table_print_text(&table, stream);
  for (int64_t row = 1; row <= mdg_table_rows(&table); row++) {
    print_row(&table, row, stream);
    (void)fputc('\n', stream);
  }
  return MDG_OK;
}

mdg_status mdg_report_text(const json_t *record, FILE *stream, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  mdg_digest digest;
  MDG_TRY(mdg_digest_make(&scratch, record, &digest, error));
  const bool is_long = digest.timing_count > MOST_TIMING_ROWS;
  MDG_TRY(print_table(&digest, digest.check_count > MOST_CHECKS ? mdg_tabulate_gate_summary : mdg_tabulate_gates, NULL,
                      stream, error));
  MDG_TRY(print_table(&digest, mdg_tabulate_skips, NULL, stream, error));
  MDG_TRY(print_table(&digest, is_long ? mdg_tabulate_steps : mdg_tabulate_timings, NULL, stream, error));
  MDG_TRY(print_table(&digest, is_long ? mdg_tabulate_speedups : mdg_tabulate_memory, NULL, stream, error));
  if (is_long) (void)fputs("Each stage and kernel, and memory, are in the record and its report.\n\n", stream);
  MDG_TRY(print_table(&digest, mdg_tabulate_ranking, NULL, stream, error));
  MDG_TRY(print_table(&digest, mdg_tabulate_findings, print_finding, stream, error));
  MDG_TRY(print_table(&digest, mdg_tabulate_unknowns, print_unknown, stream, error));
  MDG_TRY(print_table(&digest, mdg_tabulate_failures, print_failure, stream, error));

  char verdict[MDG_NAME_SIZE];
  (void)mdg_overall_verdict(&digest, 1, verdict);
  (void)fprintf(stream, "%s\n", verdict);
  return MDG_OK;
}
