#include "harness/report/table.h"

#include <stdbool.h>
#include <string.h>

enum { MOST_LINES_ON_A_PAGE = 30, LONGEST_UNBROKEN_CELL = 60 };

/* Reads one character of UTF-8, and steps past it. */
static unsigned take_character(const char **text) {
  const unsigned first = (unsigned char)*(*text)++;
  unsigned code = first < 0xC0 ? first : first & (first < 0xE0 ? 0x1FU : first < 0xF0 ? 0x0FU : 0x07U);
  while (first >= 0xC0 && ((unsigned char)**text & 0xC0) == 0x80)
    code = code << 6 | ((unsigned char)*(*text)++ & 0x3FU);
  return code;
}

/* The accented letters of Latin-1 that every LaTeX font encoding has. */
static bool is_plain_letter(unsigned code) {
  return code >= 0xC0 && code <= 0xFF && !strchr("\xD0\xD7\xDE\xF0\xF7\xFE", (int)code);
}

/* These work in both the OT1 and the T1 encoding, and need no package. NULL if the character has no such form. */
static const char *const latex_symbols[256] = {['\\'] = "$\\backslash$",
                                               ['{'] = "$\\{$",
                                               ['}'] = "$\\}$",
                                               ['<'] = "$<$",
                                               ['>'] = "$>$",
                                               ['|'] = "$|$",
                                               ['^'] = "\\^{}",
                                               ['~'] = "\\~{}",
                                               ['"'] = "\\texttt{\\char34}",
                                               ['$'] = "{\\char36}",
                                               [0xB5] = "$\\mu$",
                                               [0xD7] = "$\\times$",
                                               ['#'] = "\\#",
                                               ['%'] = "\\%",
                                               ['&'] = "\\&",
                                               ['_'] = "\\_",
                                               ['['] = "{[}",
                                               ['*'] = "{*}",
                                               ['`'] = "\\`{}",
                                               ['('] = "{(}"};

/* pdflatex stops at a character that its fonts lack, so those are given by number. */
static void print_latex(const char *text, FILE *stream) {
  for (const char *start = text; *text;) {
    const char *at = text;
    const unsigned code = take_character(&text);
    /* After the end of a row or a rule, an opening bracket or a star would be read as an argument. */
    const char *symbol = code > 0xFF || (code == '(' && at != start) ? NULL : latex_symbols[code];
    if (symbol)
      (void)fputs(symbol, stream);
    else if (code < ' ' || code == 0x7F)
      (void)fputc(' ', stream);
    else if (code < 0x80 || is_plain_letter(code))
      (void)fwrite(at, 1, (size_t)(text - at), stream);
    else
      (void)fprintf(stream, "{[}U+%04X]", code);
    if (*text == *at && strchr("-',", *at)) (void)fputs("\\kern0pt", stream); /* or the two would be a ligature */
  }
}

static void print_markdown(const char *text, FILE *stream) {
  for (; *text; text++) {
    if (strchr("\\`*_[]<>|&~$#", *text)) (void)fputc('\\', stream);
    (void)fputc((unsigned char)*text < ' ' ? ' ' : *text, stream);
  }
}

mdg_status mdg_paragraph_write_latex(FILE *stream, const void *text, mdg_error *error) {
  (void)error;
  print_latex(text, stream);
  (void)fputc('\n', stream);
  return MDG_OK;
}

mdg_status mdg_paragraph_write_markdown(FILE *stream, const void *text, mdg_error *error) {
  (void)error;
  print_markdown(text, stream);
  (void)fputc('\n', stream);
  return MDG_OK;
}

static const char *latex_column(const mdg_table *table, int32_t column) {
  if (!mdg_table_is_text(table, column)) return "r";
  for (int64_t row = 1; row <= mdg_table_rows(table); row++)
    if (strlen(mdg_table_cell(table, row, column)) > LONGEST_UNBROKEN_CELL) return "p{0.4\\linewidth}";
  return "l";
}

/* A tabular that is taller than the page runs off its end, and a long cell takes several lines. */
static int64_t count_lines(const mdg_table *table) {
  int64_t lines = mdg_table_rows(table);
  for (int64_t i = 0; i < table->cell_count; i++) lines += (int64_t)strlen(table->cell[i].text) / LONGEST_UNBROKEN_CELL;
  return lines;
}

mdg_status mdg_table_write_latex(FILE *stream, const void *table, mdg_error *error) {
  const mdg_table *t = table;
  const bool is_long = count_lines(t) > MOST_LINES_ON_A_PAGE;
  const char *environment = is_long ? "longtable" : "tabular";
  (void)fprintf(stream, "%% %s. Needs \\usepackage{booktabs%s}.\n\\begin{%s}%s{", t->title,
                is_long ? ", longtable" : "", environment, is_long ? "[l]" : "");
  for (int32_t c = 0; c < t->column_count; c++) (void)fputs(latex_column(t, c), stream);
  (void)fputs("}\n\\toprule\n", stream);
  for (int64_t row = 0; row <= mdg_table_rows(t); row++) {
    for (int32_t c = 0; c < t->column_count; c++) {
      if (c) (void)fputs(" & ", stream);
      /* A long table may break anywhere, so each of its rows is whole. */
      print_latex(is_long ? mdg_table_cell(t, row, c) : mdg_table_shown(t, row, c), stream);
    }
    (void)fputs(row ? " \\\\\n" : is_long ? " \\\\\n\\midrule\n\\endhead\n" : " \\\\\n\\midrule\n", stream);
  }
  (void)fprintf(stream, "\\bottomrule\n\\end{%s}\n", environment);
  if (!t->note) return MDG_OK;
  (void)fputs("\\par\\smallskip\n", stream);
  return mdg_paragraph_write_latex(stream, t->note, error);
}

mdg_status mdg_table_write_markdown(FILE *stream, const void *table, mdg_error *error) {
  const mdg_table *t = table;
  for (int64_t row = 0; row <= mdg_table_rows(t); row++) {
    for (int32_t c = 0; c < t->column_count; c++) {
      (void)fputs(c ? " | " : "| ", stream);
      print_markdown(mdg_table_shown(t, row, c), stream);
    }
    (void)fputs(" |\n", stream);
    if (row > 0) continue;
    for (int32_t c = 0; c < t->column_count; c++) (void)fputs(mdg_table_is_text(t, c) ? "|---" : "|--:", stream);
    (void)fputs("|\n", stream);
  }
  if (!t->note) return MDG_OK;
  (void)fputc('\n', stream);
  return mdg_paragraph_write_markdown(stream, t->note, error);
}

/* Quoted as in RFC 4180. A spreadsheet runs text that starts like a formula, unless an apostrophe comes first. */
static void print_csv_text(const char *text, FILE *stream) {
  const char *start = text + strspn(text, " ");
  (void)fputs(*start && strchr("=+-@", *start) && start[1] ? "\"'" : "\"", stream);
  for (; *start; start++) {
    if (*start == '"') (void)fputc('"', stream);
    (void)fputc(*start == '\n' ? ' ' : *start, stream);
  }
  (void)fputc('"', stream);
}

static bool has_mark(const mdg_cell *cells, int64_t count) {
  for (int64_t i = 0; i < count; i++)
    if (cells[i].is_marked) return true;
  return false;
}

/* A number stays a number, so marks go into a last column. */
mdg_status mdg_table_write_csv(FILE *stream, const void *table, mdg_error *error) {
  (void)error;
  const mdg_table *t = table;
  const bool any_marked = has_mark(t->cell, t->cell_count);
  for (int64_t row = 0; row <= mdg_table_rows(t); row++) {
    const mdg_cell *cells = &t->cell[row * t->column_count];
    for (int32_t c = 0; c < t->column_count; c++) {
      if (c) (void)fputc(',', stream);
      if (row == 0 || mdg_table_is_text(t, c))
        print_csv_text(cells[c].text, stream);
      else
        (void)fputs(cells[c].text + cells[c].is_marked, stream);
    }
    if (any_marked) (void)fputs(row == 0 ? ",\"noisy\"" : has_mark(cells, t->column_count) ? ",1" : ",0", stream);
    (void)fputc('\n', stream);
  }
  return MDG_OK;
}
