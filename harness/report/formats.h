/* Tables and paragraphs as LaTeX, Markdown and CSV. Whatever a cell holds stays text. */
#ifndef MDG_HARNESS_REPORT_FORMATS_H
#define MDG_HARNESS_REPORT_FORMATS_H

#include "harness/report/table.h"

/* Each is an mdg_file_writer whose context is an mdg_table with rows. */
mdg_status mdg_table_write_latex(FILE *stream, const void *table, mdg_error *error);
mdg_status mdg_table_write_markdown(FILE *stream, const void *table, mdg_error *error);
mdg_status mdg_table_write_csv(FILE *stream, const void *table, mdg_error *error);

/* The same, for a string. */
mdg_status mdg_paragraph_write_latex(FILE *stream, const void *text, mdg_error *error);
mdg_status mdg_paragraph_write_markdown(FILE *stream, const void *text, mdg_error *error);

#endif
