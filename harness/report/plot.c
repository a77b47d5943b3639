#include "harness/report/plot.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool same_curve(const mdg_curve_key *a, const mdg_curve_key *b) {
  return a->run == b->run && a->style == b->style && strcmp(a->label, b->label) == 0 &&
         strcmp(a->name.target, b->name.target) == 0 && strcmp(a->name.rest, b->name.rest) == 0;
}

static mdg_status find_curve(mdg_plot *plot, const mdg_curve_key *key, mdg_curve **curve, mdg_error *error) {
  int32_t panel = 0;
  for (int64_t c = 0; c < plot->count; c++) {
    *curve = &plot->curves[c];
    if (strcmp((*curve)->key.panel, key->panel) != 0) continue;
    if (same_curve(&(*curve)->key, key)) return MDG_OK;
    panel = (*curve)->panel;
  }
  MDG_RESERVE(plot->arena, plot->curves, plot->capacity, plot->count + 1, error);
  *curve = &plot->curves[plot->count++];
  **curve = (mdg_curve){.key = *key, .panel = panel ? panel : ++plot->panel_count};
  return MDG_OK;
}

mdg_status mdg_plot_add(mdg_plot *plot, const mdg_curve_key *key, mdg_plot_point point, mdg_error *error) {
  if (!isfinite(point.x) || !isfinite(point.y)) return MDG_OK;
  if (!isfinite(point.low) || !isfinite(point.high)) point.low = point.high = point.y;
  mdg_curve *curve = NULL;
  MDG_TRY(find_curve(plot, key, &curve, error));
  MDG_RESERVE(plot->arena, curve->points, curve->capacity, curve->count + 1, error);
  curve->points[curve->count++] = point;
  if (key->atoms > curve->key.atoms) curve->key.atoms = key->atoms;
  return MDG_OK;
}

double mdg_plot_row(const mdg_plot *plot, const char *panel, const char *name, const char *note) {
  double last = 0;
  for (int64_t c = 0; c < plot->count; c++) {
    const mdg_curve *curve = &plot->curves[c];
    if (strcmp(curve->key.panel, panel) != 0) continue;
    for (const mdg_plot_point *point = curve->points; point < curve->points + curve->count; point++) {
      if (strcmp(point->name, name) == 0 && (!note || strcmp(point->note, note) == 0)) return point->x;
      last = fmax(last, point->x);
    }
  }
  return last + 1;
}

static int by_x(const void *first, const void *second) {
  const mdg_plot_point *a = first, *b = second;
  return (a->x > b->x) - (a->x < b->x);
}

void mdg_plot_sort(mdg_plot *plot) {
  for (int64_t c = 0; c < plot->count; c++)
    qsort(plot->curves[c].points, (size_t)plot->curves[c].count, sizeof(mdg_plot_point), by_x);
}

/* gnuplot never evaluates what it reads from a data file, but a quote would end the string, a backslash would start an
 * escape, and its SVG driver passes "&#" through as markup. */
static void write_text(const char *text, FILE *stream) {
  (void)fputs(" \"", stream);
  for (; text && *text; text++) {
    const bool is_blank = (unsigned char)*text < ' ' || *text == '\x7f';
    (void)fputc(is_blank ? ' ' : *text == '"' ? '\'' : *text == '\\' ? '/' : *text, stream);
    if (text[0] == '&' && text[1] == '#') (void)fputc(' ', stream);
  }
  (void)fputc('"', stream);
}

static void write_curve(const mdg_curve *curve, FILE *stream) {
  (void)fprintf(stream, "%d %d", curve->panel, curve->key.style);
  write_text(curve->key.title, stream);
  write_text(curve->key.label, stream);
  write_text(curve->key.x_label, stream);
  write_text(curve->key.y_label, stream);
  write_text(curve->key.note, stream);
  (void)fprintf(stream, " %d", curve->key.order);
  for (const mdg_plot_point *point = curve->points; point < curve->points + curve->count; point++) {
    (void)fprintf(stream, "\n%.10g %.6g %.6g %.6g", point->x, point->y, point->low, point->high);
    write_text(point->name, stream);
    (void)fprintf(stream, " %d", point->is_noisy);
    write_text(point->note, stream);
    write_text(point->value, stream);
  }
  (void)fputc('\n', stream);
}

mdg_status mdg_plot_write(FILE *stream, const void *plot, mdg_error *error) {
  (void)error;
  const mdg_plot *data = plot;
  (void)fputs(
      "# A block for each curve. Its first row: panel, style, panel title, curve label, x label, y label, panel note, "
      "place in the key.\n"
      "# Its other rows: x, y, the two ends of the error bar, a name, 1 if it is noisy, a note, and the value as "
      "text.\n",
      stream);
  for (int64_t c = 0; c < data->count; c++) {
    if (c > 0) (void)fputs("\n\n", stream);
    write_curve(&data->curves[c], stream);
  }
  return MDG_OK;
}
