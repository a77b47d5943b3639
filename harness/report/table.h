/* A table of text, apart from the format that it is printed in. */
#ifndef MDG_HARNESS_REPORT_TABLE_H
#define MDG_HARNESS_REPORT_TABLE_H

#include <stdbool.h>

#include "mdgauge/arena.h"

typedef struct {
  char *text;
  bool is_marked; /* its text starts with a mark that the note explains */
  int64_t link;   /* one more than the number of the check that it leads to; 0 for none */
} mdg_cell;

/* Start one with `arena` and `error`, and zeros for the rest. */
typedef struct {
  mdg_arena *arena;
  mdg_error *error;
  mdg_status status; /* of the first addition that failed; later ones do nothing */
  const char *title;
  int32_t column_count;
  int32_t text_columns;  /* the first columns hold words, and the rest numbers */
  int32_t group_columns; /* the first columns, which a reader need not see repeated */
  bool ends_in_text;     /* the last column holds words too */
  int64_t cell_count, capacity;
  mdg_cell *cell; /* row by row, the heading first */
  char *note;     /* said under the table; may be NULL */
} mdg_table;

/* Adds the next cell. Control characters become spaces. */
__attribute__((format(printf, 2, 3))) void mdg_table_add(mdg_table *table, const char *format, ...);
/* Adds a number with `digits` significant digits, or more to reach the decimal point; empty unless finite. */
void mdg_table_add_number(mdg_table *table, double value, int digits);
/* Marks the last cell, a number, as resting on a noisy timing. */
void mdg_table_mark(mdg_table *table);
/* On the page, the last cell leads to the check of this number. */
void mdg_table_link(mdg_table *table, int64_t check);
/* Sorts the rows by the case and size that their first cells start with. Equal rows keep their order. */
void mdg_table_sort(mdg_table *table);
/* Adds a column to a table that has no rows yet. */
void mdg_table_add_column(mdg_table *table, const char *heading);
#define MDG_HEADINGS(...) ((const char *const[]){__VA_ARGS__, NULL})
/* Starts a table. `headings` ends with NULL. */
void mdg_table_start(mdg_table *table, const char *title, int32_t text_columns, const char *const *headings);
/* Adds a sentence to the note, unless that has it already. */
__attribute__((format(printf, 2, 3))) void mdg_table_add_note(mdg_table *table, const char *format, ...);

bool mdg_table_is_text(const mdg_table *table, int32_t column);
/* Rows under the heading, which is row 0. */
int64_t mdg_table_rows(const mdg_table *table);
const char *mdg_table_cell(const mdg_table *table, int64_t row, int32_t column);
/* The same, but empty in a group column where it and those to its left repeat the row above. */
const char *mdg_table_shown(const mdg_table *table, int64_t row, int32_t column);

/* These print nothing for a table without rows. */
mdg_status mdg_table_print_text(const mdg_table *table, FILE *stream);
/* A long table is hidden until it is clicked. Links lead to the element MDG_CHECK_ID of the run of this number. */
void mdg_table_print_html(const mdg_table *table, int32_t run, FILE *stream);
#define MDG_CHECK_ID "check-%d-%lld"

/* Prints text so that HTML shows it as it is, in an element or in a quoted attribute. */
void mdg_html_print(const char *text, FILE *stream);

/* The same, between two pieces of markup. */
void mdg_html_element(const char *opening, const char *text, const char *closing, FILE *stream);

/* formats.c. Tables and paragraphs as LaTeX, Markdown and CSV. Whatever a cell holds stays text. */

/* Each is an mdg_file_writer whose context is an mdg_table with rows. */
mdg_status mdg_table_write_latex(FILE *stream, const void *table, mdg_error *error);
mdg_status mdg_table_write_markdown(FILE *stream, const void *table, mdg_error *error);
mdg_status mdg_table_write_csv(FILE *stream, const void *table, mdg_error *error);

/* The same, for a string. */
mdg_status mdg_paragraph_write_latex(FILE *stream, const void *text, mdg_error *error);
mdg_status mdg_paragraph_write_markdown(FILE *stream, const void *text, mdg_error *error);

#endif
