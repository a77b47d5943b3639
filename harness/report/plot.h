/* The data of one figure: curves in panels, and the file that the scripts in plots/ read them from. */
#ifndef MDG_HARNESS_REPORT_PLOT_H
#define MDG_HARNESS_REPORT_PLOT_H

#include "harness/history/record.h"
#include "mdgauge/arena.h"

typedef struct {
  double x, y;
  double low, high; /* the error bar; NaN for none */
  const char *name; /* of a bar; may be NULL */
} mdg_point;

/* Which curve a point belongs to. Strings that are not copied must outlive the plot. */
typedef struct {
  char panel[MDG_NAME_SIZE]; /* its title */
  char label[MDG_NAME_SIZE]; /* in the key */
  int32_t style;             /* from 1; one curve of a style in a panel */
  const char *x_label, *y_label;
} mdg_curve_key;

typedef struct {
  mdg_curve_key key;
  int32_t panel; /* from 1 */
  int64_t count, capacity;
  mdg_point *points;
} mdg_curve;

/* Start one with `arena`, and zeros for the rest. */
typedef struct {
  mdg_arena *arena;
  int32_t panel_count;
  int64_t count, capacity;
  mdg_curve *curves;
} mdg_plot;

/* Makes the panel and the curve if they are new. A point whose x or y is not finite is left out. */
mdg_status mdg_plot_add(mdg_plot *plot, const mdg_curve_key *key, mdg_point point, mdg_error *error);

/* Puts the points of each curve in rising order of x. */
void mdg_plot_sort(mdg_plot *plot);

/* An mdg_file_writer whose context is an mdg_plot. */
mdg_status mdg_plot_write(FILE *stream, const void *plot, mdg_error *error);

#endif
