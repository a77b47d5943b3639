#include "harness/report/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/text.h"
#include "harness/report/digest.h"

enum { MOST_OPEN_ROWS = 80 };

static mdg_status push_cell(mdg_table *table, char *text) {
  MDG_RESERVE(table->arena, table->cell, table->capacity, table->cell_count + 1, table->error);
  table->cell[table->cell_count++] = (mdg_cell){text};
  return MDG_OK;
}

static mdg_status push_sentence(mdg_table *table, char *sentence) {
  if (table->note && strstr(table->note, sentence)) return MDG_OK;
  const size_t start = table->note ? strlen(table->note) : 0, room = strlen(sentence) + 2;
  MDG_RESIZE(table->arena, table->note, (int64_t)(start + room), table->error);
  (void)snprintf(table->note + start, room, "%s%s", start ? "\n" : "", sentence);
  return MDG_OK;
}

__attribute__((format(printf, 3, 0))) static void add(mdg_table *table, mdg_status (*push)(mdg_table *, char *),
                                                      const char *format, va_list arguments) {
  char *text = NULL;
  if (table->status == MDG_OK) table->status = mdg_text_vprintf(table->arena, &text, table->error, format, arguments);
  if (table->status != MDG_OK) return;
  for (char *at = text; *at; at++)
    if ((unsigned char)*at < ' ' || *at == '\x7f') *at = ' ';
  table->status = push(table, text);
}

void mdg_table_add(mdg_table *table, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  add(table, push_cell, format, arguments);
  va_end(arguments);
}

void mdg_table_add_note(mdg_table *table, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  add(table, push_sentence, format, arguments);
  va_end(arguments);
}

void mdg_table_add_number(mdg_table *table, double value, int digits) {
  const double size = fabs(value);
  if (!isfinite(value))
    mdg_table_add(table, "%s", "");
  else if (size == 0)
    mdg_table_add(table, "0");
  else if (size < 1e-3 || size >= 1e9)
    mdg_table_add(table, "%.*e", digits - 1, value);
  else
    mdg_table_add(table, "%.*f", (int)fmax(0, digits - 1 - floor(log10(size))), value);
}

void mdg_table_mark(mdg_table *table) {
  if (table->status != MDG_OK) return;
  mdg_cell *last = &table->cell[table->cell_count - 1];
  table->status = mdg_text_printf(table->arena, &last->text, table->error, MDG_NOISY_MARK "%s", last->text);
  last->is_marked = true;
}

void mdg_table_link(mdg_table *table, int64_t check) {
  if (table->status == MDG_OK) table->cell[table->cell_count - 1].link = check + 1;
}

typedef struct {
  mdg_name_parts name;
  const mdg_cell *cells;
} sorted_row;

static int by_system(const void *first, const void *second) {
  const sorted_row *a = first, *b = second;
  const int order = mdg_compare_systems(&a->name, &b->name);
  return order ? order : (a->cells > b->cells) - (a->cells < b->cells);
}

static mdg_status sort_rows(mdg_table *table) {
  MDG_SCOPED_ARENA(scratch);
  const int64_t count = mdg_table_rows(table), width = table->column_count;
  mdg_cell *body = table->cell + width, *copy;
  sorted_row *rows;
  MDG_NEW(&scratch, copy, count * width, table->error);
  MDG_NEW(&scratch, rows, count, table->error);
  memcpy(copy, body, (size_t)(count * width) * sizeof *copy);
  for (int64_t r = 0; r < count; r++) rows[r] = (sorted_row){mdg_parse_name(copy[r * width].text), &copy[r * width]};
  qsort(rows, (size_t)count, sizeof *rows, by_system);
  for (int64_t r = 0; r < count; r++) memcpy(&body[r * width], rows[r].cells, (size_t)width * sizeof *body);
  return MDG_OK;
}

void mdg_table_sort(mdg_table *table) {
  if (table->status == MDG_OK && mdg_table_rows(table) > 1) table->status = sort_rows(table);
}

void mdg_table_add_column(mdg_table *table, const char *heading) {
  mdg_table_add(table, "%s", heading);
  table->column_count++;
}

void mdg_table_start(mdg_table *table, const char *title, int32_t text_columns, const char *const *headings) {
  table->title = title;
  table->text_columns = text_columns;
  for (; *headings; headings++) mdg_table_add_column(table, *headings);
}

bool mdg_table_is_text(const mdg_table *table, int32_t column) {
  return column < table->text_columns || (table->ends_in_text && column == table->column_count - 1);
}

int64_t mdg_table_rows(const mdg_table *table) {
  return table->column_count > 0 ? table->cell_count / table->column_count - 1 : 0;
}

const char *mdg_table_cell(const mdg_table *table, int64_t row, int32_t column) {
  return table->cell[row * table->column_count + column].text;
}

const char *mdg_table_shown(const mdg_table *table, int64_t row, int32_t column) {
  bool repeats = row > 1 && column < table->group_columns;
  for (int32_t c = 0; repeats && c <= column; c++)
    repeats = strcmp(mdg_table_cell(table, row, c), mdg_table_cell(table, row - 1, c)) == 0;
  return repeats ? "" : mdg_table_cell(table, row, column);
}

static int character_count(const char *text) {
  int count = 0;
  for (; *text; text++) count += ((unsigned char)*text & 0xC0) != 0x80;
  return count;
}

static void print_text_row(const mdg_table *table, int64_t row, const int *width, FILE *stream) {
  int owed = 0; /* spaces, held back so that no line ends in them */
  for (int32_t c = 0; c < table->column_count; c++) {
    const char *text = mdg_table_shown(table, row, c);
    const int slack = width[c] - character_count(text);
    owed += 2 + (mdg_table_is_text(table, c) ? 0 : slack);
    if (*text) {
      (void)fprintf(stream, "%*s%s", owed, "", text);
      owed = 0;
    }
    owed += mdg_table_is_text(table, c) ? slack : 0;
  }
  (void)fputc('\n', stream);
}

mdg_status mdg_table_print_text(const mdg_table *table, FILE *stream) {
  const int64_t rows = mdg_table_rows(table);
  if (rows < 1) return MDG_OK;
  int *width = NULL;
  MDG_NEW(table->arena, width, table->column_count, table->error);
  for (int64_t i = 0; i < table->cell_count; i++) {
    const int count = character_count(table->cell[i].text);
    if (count > width[i % table->column_count]) width[i % table->column_count] = count;
  }
  (void)fprintf(stream, "%s\n", table->title);
  for (int64_t row = 0; row <= rows; row++) print_text_row(table, row, width, stream);
  if (table->note) (void)fprintf(stream, "%s\n", table->note);
  (void)fputc('\n', stream);
  return MDG_OK;
}

void mdg_html_print(const char *text, FILE *stream) {
  for (; *text; text++) {
    if (strchr("&<>\"'", *text))
      (void)fprintf(stream, "&#%d;", *text);
    else
      (void)fputc(*text, stream);
  }
}

void mdg_html_element(const char *opening, const char *text, const char *closing, FILE *stream) {
  (void)fputs(opening, stream);
  mdg_html_print(text, stream);
  (void)fputs(closing, stream);
}

static const char *html_class(const mdg_table *table, const char *text, int32_t column) {
  if (!mdg_table_is_text(table, column)) return " class=\"number\"";
  if (column < table->group_columns) return " class=\"name\"";
  if (strncmp(text, "FAIL", 4) == 0) return " class=\"fail\"";
  if (strncmp(text, "UNKNOWN", 7) == 0) return " class=\"unknown\"";
  return strcmp(text, "pass") == 0 ? " class=\"pass\"" : "";
}

void mdg_table_print_html(const mdg_table *table, int32_t run, FILE *stream) {
  const int64_t rows = mdg_table_rows(table);
  if (rows < 1) return;
  const bool is_folded = rows > MOST_OPEN_ROWS;
  (void)fprintf(stream, "<h3>%s</h3>\n", table->title);
  if (is_folded) (void)fprintf(stream, "<details><summary>%lld rows</summary>\n", (long long)rows);
  (void)fputs("<div class=\"wide\"><table>\n", stream);
  for (int64_t row = 0; row <= rows; row++) {
    const bool continues = table->group_columns > 0 && !*mdg_table_shown(table, row, table->group_columns - 1);
    (void)fputs(continues ? "<tr class=\"continued\">" : "<tr>", stream);
    for (int32_t c = 0; c < table->column_count; c++) {
      const char *tag = row == 0 ? "th" : "td", *text = mdg_table_shown(table, row, c);
      const long long link = table->cell[row * table->column_count + c].link;
      (void)fprintf(stream, "<%s%s>", tag, html_class(table, text, c));
      if (link) (void)fprintf(stream, "<a href=\"#" MDG_CHECK_ID "\">", run, link);
      mdg_html_print(text, stream);
      (void)fprintf(stream, "%s</%s>", link ? "</a>" : "", tag);
    }
    (void)fputs("</tr>\n", stream);
  }
  (void)fputs("</table></div>\n", stream);
  if (table->note) {
    (void)fputs("<p class=\"note\">", stream);
    mdg_html_print(table->note, stream);
    (void)fputs("</p>\n", stream);
  }
  if (is_folded) (void)fputs("</details>\n", stream);
}
