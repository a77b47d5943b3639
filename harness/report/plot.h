/* The data of one figure: curves in panels, and the file that the scripts in plots/ read them from. */
#ifndef MDG_HARNESS_REPORT_PLOT_H
#define MDG_HARNESS_REPORT_PLOT_H

#include "harness/records/record.h"
#include "mdgauge/arena.h"
#include "mdgauge/mdgauge.h"

typedef struct {
  double x, y;
  double low, high; /* the error bar; NaN for none */
  const char *name; /* of a row, or of a change point; may be NULL */
  bool is_noisy;
  const char *note, *value; /* shown under a row's name, and at the end of its bar; each may be NULL */
} mdg_plot_point;

/* A style is the number of a colour, from 1, plus this much times the number of a curve within that colour. */
enum { MDG_STYLES_A_PART = 1000 };

/* Which curve a point belongs to. Strings that are not copied must outlive the plot. */
typedef struct {
  char panel[MDG_NAME_SIZE];                      /* tells the panels apart */
  char title[MDG_NAME_SIZE], note[MDG_NAME_SIZE]; /* above the panel */
  const char *x_label, *y_label;
  char case_name[MDG_NAME_SIZE]; /* with the next two, what a panel is chosen by */
  int64_t atoms;
  bool is_evidence; /* for a check that failed or could not tell */
  /* A back end's curve has a run, from 1, and a row's name. mdg_finish_legend then gives it its style, and puts the
   * back end before its label. */
  int32_t run;
  mdg_name_parts name;
  char label[MDG_NAME_SIZE]; /* in the key */
  int32_t style;
  int32_t order; /* in the key, before the style */
} mdg_curve_key;

typedef struct {
  mdg_curve_key key;
  int32_t panel; /* from 1 */
  int64_t count, capacity;
  mdg_plot_point *points;
} mdg_curve;

/* Start one with `arena`, and zeros for the rest. */
typedef struct {
  mdg_arena *arena;
  int32_t panel_count;
  int64_t count, capacity;
  mdg_curve *curves;
} mdg_plot;

/* Makes the panel and the curve if they are new. A point whose x or y is not finite is left out. */
mdg_status mdg_plot_add(mdg_plot *plot, const mdg_curve_key *key, mdg_plot_point point, mdg_error *error);

/* The number, from 1, of the row with this name in a panel whose x counts rows; the next number if the name is new.
 * A `note` that is not NULL tells rows of one name apart. */
double mdg_plot_row(const mdg_plot *plot, const char *panel, const char *name, const char *note);

enum { MDG_MOST_PANELS = 6 };

/* Keeps one panel for each of `cases`, in their order, or if there are none for the MDG_MOST_PANELS largest cases.
 * A case's panel is its largest or, without `by_size`, the largest of those with the most curves. Evidence comes
 * before all that. */
mdg_status mdg_plot_choose(mdg_plot *plot, mdg_names cases, bool by_size, mdg_error *error);

/* Puts the points of each curve in rising order of x. */
void mdg_plot_sort(mdg_plot *plot);

/* An mdg_file_writer whose context is an mdg_plot. */
mdg_status mdg_plot_write(FILE *stream, const void *plot, mdg_error *error);

#endif
