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
  mdg_names cases;
  json_t *targets, *parts;         /* objects that number the back ends and the last parts of names, for all figures */
  const struct mdg_figure *figure; /* set by mdg_figure_gather */
} mdg_figure_source;

/* Adds the points of one run. */
typedef mdg_status mdg_gatherer(const mdg_figure_source *source, const mdg_digest *run, mdg_plot *plot,
                                mdg_error *error);

typedef struct mdg_figure {
  const char *name;     /* of its script, data and image */
  const char *shared;   /* a script that its own loads, besides style.gp and panel.gp; may be NULL */
  bool by_size;         /* as for mdg_plot_choose */
  mdg_gatherer *gather; /* NULL to take the series whose kind is `name` */
  const char *title, *caption;
  bool of_forces, as_speedup; /* for mdg_gather_by_size; else of the whole step, and as throughput */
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

/* figures_speed.c */
mdg_gatherer mdg_gather_by_size, mdg_gather_scaling, mdg_gather_kernels, mdg_gather_ceiling;

/* ranking.c */
mdg_gatherer mdg_gather_ranking;

/* figures_history.c. It takes all records at once, and chooses its own panels. */
mdg_status mdg_gather_history(const mdg_figure_source *source, mdg_plot *plot, mdg_error *error);

/* page.c. The report as one HTML file that needs no other. */

typedef struct {
  const mdg_digest *digests;
  int32_t run_count;                      /* the first digests, which are shown in full */
  int32_t judged_count;                   /* all of them; the rest are of older records that count in the verdict */
  int32_t left_out;                       /* older records, which are in no figure but the history */
  const char *images[MDG_FIGURE_COUNT];   /* SVG text; NULL where there is none */
  const char *problems[MDG_FIGURE_COUNT]; /* why a figure that has data was not drawn */
} mdg_page;

/* An mdg_file_writer whose context is an mdg_page. */
mdg_status mdg_page_write(FILE *stream, const void *context, mdg_error *error);

#endif
