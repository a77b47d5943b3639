/* The figures of a report. A new one is a script in plots/ and a row of the table in figures.c. */
#ifndef MDG_HARNESS_REPORT_FIGURES_H
#define MDG_HARNESS_REPORT_FIGURES_H

#include "harness/report/digest.h"
#include "harness/report/plot.h"

/* One of the report's records, on its way into a figure. */
typedef struct {
  const mdg_digest *digest;
  int32_t number; /* from 1 when the report has several records, else 0 */
  json_t *styles; /* an object that gives each back end of each record one style for all figures */
} mdg_figure_source;

typedef struct {
  const char *name; /* of its script, data and image */
  const char *title, *caption;
  mdg_status (*gather)(const mdg_figure_source *source, mdg_plot *plot, mdg_error *error);
} mdg_figure;

enum { MDG_FIGURE_COUNT = 7 };

/* In the order of the page. */
extern const mdg_figure mdg_figures[MDG_FIGURE_COUNT];

#endif
