/* The figures of a report. A new one is a script in plots/ and a row of the table in figures.c. */
#ifndef MDG_HARNESS_REPORT_FIGURES_H
#define MDG_HARNESS_REPORT_FIGURES_H

#include "harness/report/digest.h"
#include "harness/report/plot.h"

/* What figures are made from. */
typedef struct {
  json_t *const *records; /* all that were given */
  int32_t record_count;
  const mdg_digest *runs; /* those that are shown in full */
  int32_t run_count;
  mdg_case_names cases;
  json_t *targets, *parts; /* objects that number the back ends and the last parts of names, for all figures */
} mdg_figure_source;

/* Adds the points of one run. */
typedef mdg_status mdg_gatherer(const mdg_figure_source *source, const mdg_digest *run, mdg_plot *plot,
                                mdg_error *error);

typedef struct {
  const char *name;     /* of its script, data and image */
  const char *shared;   /* a script that its own loads, besides style.gp and panel.gp; may be NULL */
  bool by_size;         /* as for mdg_plot_choose */
  mdg_gatherer *gather; /* NULL to take the series whose kind is `name` */
  const char *title, *caption;
} mdg_figure;

enum { MDG_FIGURE_COUNT = 16 };

/* In the order of the page. */
extern const mdg_figure mdg_figures[MDG_FIGURE_COUNT];

/* Fills an empty plot. */
mdg_status mdg_figure_gather(const mdg_figure *figure, const mdg_figure_source *source, mdg_plot *plot,
                             mdg_error *error);

/* Fills all of `key` but the axes' labels, for a panel that shows the name's system. */
mdg_status mdg_figure_key(const mdg_figure_source *source, const mdg_digest *run, const mdg_name_parts *name,
                          bool names_device, mdg_curve_key *key, mdg_error *error);
__attribute__((format(printf, 2, 3))) void mdg_extend_label(mdg_curve_key *key, const char *format, ...);

/* figures_speed.c */
mdg_gatherer mdg_gather_throughput, mdg_gather_speedup, mdg_gather_force_throughput, mdg_gather_force_speedup,
    mdg_gather_scaling, mdg_gather_kernels, mdg_gather_ceiling;

/* ranking.c */
mdg_gatherer mdg_gather_ranking;

/* figures_history.c. It takes all records at once, and chooses its own panels. */
mdg_status mdg_gather_history(const mdg_figure_source *source, mdg_plot *plot, mdg_error *error);

#endif
