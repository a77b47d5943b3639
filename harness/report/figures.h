/* The figures of a report. A new one is a script in plots/ and a row of the table in figure_table.c. */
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
  mdg_names cases, selected, renames; /* as in mdg_report_options */
  bool all_records;
  json_t *targets, *parts;         /* objects that number the back ends and the last parts of names, for all figures */
  json_t *renamed;                 /* an object that gets each of `renames` that was of use; may be NULL */
  const struct mdg_figure *figure; /* set by mdg_figure_gather */
} mdg_figure_source;

#define MDG_EACH_RUN(run, source) \
  for (const mdg_digest *(run) = (source)->runs; (run) < (source)->runs + (source)->run_count; (run)++)

/* Adds the points of one run. */
typedef mdg_status mdg_gatherer(const mdg_figure_source *source, const mdg_digest *run, mdg_plot *plot,
                                mdg_error *error);
/* Takes all runs at once, and chooses its own panels. */
typedef mdg_status mdg_composer(const mdg_figure_source *source, mdg_plot *plot, mdg_error *error);

/* The parts of the page. */
typedef enum { MDG_SPEEDUPS, MDG_PERFORMANCE, MDG_ACCURACY, MDG_HISTORY } mdg_topic;
typedef enum { MDG_ATOM_STEPS, MDG_NS_PER_DAY, MDG_SPEEDUP } mdg_rate;

typedef struct mdg_figure {
  const char *name; /* of its script, data and image */
  mdg_topic topic;
  const char *title, *caption;
  const char *shared; /* a script that its own loads, besides style.gp and panel.gp; may be NULL */
  /* With neither of these, it draws the series whose kind is `name`. */
  mdg_gatherer *gather;
  mdg_composer *compose;
  bool names_devices; /* in its labels, so that it can stand without a caption */
  bool fits_phones;   /* the page has it at the width of one column too */
  /* For mdg_gather_by_size: */
  mdg_rate rate;
  bool of_forces; /* else of the whole step */
} mdg_figure;

enum { MDG_FIGURE_COUNT = 22 };

/* In the order of the page. */
extern const mdg_figure mdg_figures[MDG_FIGURE_COUNT];

/* Fills an empty plot. */
mdg_status mdg_figure_gather(const mdg_figure *figure, const mdg_figure_source *source, mdg_plot *plot,
                             mdg_error *error);

/* The key of the name's back end in a panel that shows its system. */
mdg_curve_key mdg_figure_key(const mdg_figure_source *source, const mdg_digest *run, const mdg_name_parts *name,
                             const char *x_label, const char *y_label);
/* Whether --case leaves it in. */
bool mdg_is_wanted_case(const mdg_figure_source *source, const mdg_name_parts *name);
static inline mdg_plot_point mdg_point_at(double x, mdg_time y) {
  return (mdg_plot_point){x, y.median, y.lower, y.upper, .is_noisy = y.is_noisy};
}

/* legend.c. Which back ends are drawn, under what names and in what styles. */

/* Whether a word of --select names the run or the name's back end. */
bool mdg_selects(const char *word, const mdg_digest *run, const mdg_name_parts *name);
/* Whether --select leaves it in. */
bool mdg_is_selected(const mdg_figure_source *source, const mdg_digest *run, const mdg_name_parts *name);
/* Whether `run` is a side record beside `other`, which has the name's back end on the same device and far more. */
bool mdg_gives_way_to(const mdg_figure_source *source, const mdg_digest *run, const mdg_digest *other,
                      const mdg_name_parts *name);
/* The same, for any other run. */
bool mdg_gives_way(const mdg_figure_source *source, const mdg_digest *run, const mdg_name_parts *name);

/* "GPU, mixed", or what --rename makes of it. */
void mdg_label_back_end(const mdg_figure_source *source, const mdg_digest *run, const mdg_name_parts *name,
                        char label[MDG_NAME_SIZE]);
/* Gives the back ends' curves their labels and styles, and applies --rename to all text. */
mdg_status mdg_finish_legend(const mdg_figure_source *source, mdg_plot *plot, mdg_error *error);

/* figures_accuracy.c */
mdg_gatherer mdg_gather_series, mdg_gather_force_cost, mdg_gather_drift_cost;
/* figures_speed.c */
mdg_gatherer mdg_gather_by_size, mdg_gather_scaling, mdg_gather_kernels, mdg_gather_share_of_peak;
/* figures_speedups.c */
mdg_composer mdg_compose_summary, mdg_compose_plugins, mdg_compose_engines;
/* figures_anatomy.c */
mdg_composer mdg_compose_stages, mdg_compose_roofline;
/* ranking.c */
mdg_gatherer mdg_gather_ranking;
/* figures_history.c */
mdg_composer mdg_compose_history;

#endif
