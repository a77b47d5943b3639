/* The figures of timings. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/json.h"
#include "core/text.h"
#include "harness/report/figures.h"

static bool is_whole_step(const mdg_timed *timed) {
  return mdg_is_stage(timed, "step") && !mdg_is_scaling(&timed->name);
}

static bool is_force_stage(const mdg_timed *timed) {
  return mdg_is_stage(timed, "forces") || mdg_is_stage(timed, "nonbonded");
}

/* Whether some case has steps timed at two sizes; with `only`, whether that case has. */
static bool is_scanned(const mdg_figure_source *source, const char *only) {
  for (const mdg_digest *run = source->runs; run < source->runs + source->run_count; run++) {
    const mdg_timed *end = run->timings + run->timing_count;
    for (const mdg_timed *a = run->timings; a < end; a++) {
      if (!is_whole_step(a) || (only && strcmp(a->name.case_name, only) != 0)) continue;
      for (const mdg_timed *b = a + 1; b < end; b++)
        if (a->name.atom_count != b->name.atom_count && strcmp(a->name.case_name, b->name.case_name) == 0) return true;
    }
  }
  return false;
}

/* One size makes no curve, so it is drawn only when asked for, or when there is nothing else. */
static bool is_on_size_axis(const mdg_figure_source *source, const mdg_timed *timed) {
  return timed->name.atom_count > 0 && timed->median > 0 &&
         (source->cases.count > 0 || is_scanned(source, timed->name.case_name) || !is_scanned(source, NULL));
}

/* The ratio of two times, with the widest bar that their quartiles give. */
static mdg_plot_point ratio(double x, const mdg_timed *above, const mdg_timed *below) {
  return (mdg_plot_point){x, above->median / below->median, above->lower / below->upper, above->upper / below->lower,
                          NULL};
}

static mdg_status add_by_size(const mdg_figure_source *source, const mdg_digest *run, const mdg_timed *timed,
                              bool as_speedup, mdg_plot *plot, mdg_error *error) {
  mdg_curve_key key = {.x_label = "system size (atoms)",
                       .y_label = as_speedup ? "speedup (ratio of times)" : "throughput (atom-steps/s)"};
  MDG_TRY(mdg_figure_key(source, run, &timed->name, true, &key, error));
  (void)snprintf(key.panel, sizeof key.panel, "%s", timed->name.case_name);
  const double atoms = (double)timed->name.atom_count, work = 1e6 * atoms; /* times are in microseconds */
  if (as_speedup) {
    char baseline[MDG_NAME_SIZE];
    mdg_describe_baseline(run, timed->baseline, baseline);
    mdg_text_append(key.label, sizeof key.label, ", over %s", baseline);
    return mdg_plot_add(plot, &key, ratio(atoms, timed->baseline, timed), error);
  }
  const double threads = mdg_json_get_number(timed->row, "threads");
  if (mdg_is_reference(&timed->name))
    mdg_text_append(key.label, sizeof key.label, ", %g thread%s", threads, threads == 1 ? "" : "s");
  return mdg_plot_add(
      plot, &key, (mdg_plot_point){atoms, work / timed->median, work / timed->upper, work / timed->lower, NULL}, error);
}

mdg_status mdg_gather_by_size(const mdg_figure_source *source, const mdg_digest *run, mdg_plot *plot,
                              mdg_error *error) {
  bool (*is_wanted)(const mdg_timed *) = source->figure->of_forces ? is_force_stage : is_whole_step;
  const bool as_speedup = source->figure->as_speedup;
  for (const mdg_timed *timed = run->timings; timed < run->timings + run->timing_count; timed++)
    if (is_wanted(timed) && (timed->baseline || !as_speedup) && is_on_size_axis(source, timed))
      MDG_TRY(add_by_size(source, run, timed, as_speedup, plot, error));
  mdg_plot_sort(plot);
  return MDG_OK;
}

/* Takes /threads=N off the name, and returns N; 0 if it has none. */
static long take_threads(mdg_name_parts *name) {
  char *suffix = strstr(name->target, MDG_THREADS_PART);
  if (!suffix) return 0;
  *suffix = '\0';
  return strtol(suffix + strlen(MDG_THREADS_PART), NULL, 10);
}

mdg_status mdg_gather_scaling(const mdg_figure_source *source, const mdg_digest *run, mdg_plot *plot,
                              mdg_error *error) {
  const mdg_timed *end = run->timings + run->timing_count;
  for (const mdg_timed *serial = run->timings; serial < end; serial++) {
    mdg_name_parts name = serial->name;
    if (take_threads(&name) != 1) continue;
    mdg_curve_key key = {.x_label = "OpenMP threads", .y_label = "speedup (ratio of times)"};
    MDG_TRY(mdg_figure_key(source, run, &name, true, &key, error));
    for (const mdg_timed *timed = run->timings; timed < end; timed++) {
      mdg_name_parts other = timed->name;
      const long threads = take_threads(&other);
      if (threads > 0 && mdg_same_run(&name, &other) && strcmp(name.part, other.part) == 0)
        MDG_TRY(mdg_plot_add(plot, &key, ratio((double)threads, serial, timed), error));
    }
  }
  mdg_plot_sort(plot);
  return MDG_OK;
}

/* The reference divides its work into other kernels, so it is drawn only where it is alone. */
static bool is_shown_kernel(const mdg_digest *run, const mdg_timed *timed) {
  if (!timed->is_kernel || !(timed->median > 0)) return false;
  if (!mdg_is_reference(&timed->name)) return true;
  for (const mdg_timed *other = run->timings; other < run->timings + run->timing_count; other++)
    if (other->is_kernel && !mdg_is_reference(&other->name)) return false;
  return true;
}

static mdg_status add_row(const mdg_figure_source *source, const mdg_digest *run, const mdg_timed *timed,
                          const char *label, mdg_plot_point point, mdg_plot *plot, mdg_error *error) {
  mdg_curve_key key = {.x_label = "", .y_label = label};
  MDG_TRY(mdg_figure_key(source, run, &timed->name, true, &key, error));
  point.x = mdg_plot_row(plot, key.panel, point.name);
  return mdg_plot_add(plot, &key, point, error);
}

mdg_status mdg_gather_kernels(const mdg_figure_source *source, const mdg_digest *run, mdg_plot *plot,
                              mdg_error *error) {
  for (const mdg_timed *timed = run->timings; timed < run->timings + run->timing_count; timed++) {
    if (!is_shown_kernel(run, timed)) continue;
    const mdg_plot_point point = {0, timed->median, timed->lower > 0 ? timed->lower : NAN, timed->upper,
                                  timed->name.part};
    MDG_TRY(add_row(source, run, timed, "time (µs/step)", point, plot, error));
  }
  return MDG_OK;
}

mdg_status mdg_gather_ceiling(const mdg_figure_source *source, const mdg_digest *run, mdg_plot *plot,
                              mdg_error *error) {
  for (const mdg_timed *timed = run->timings; timed < run->timings + run->timing_count; timed++) {
    if (!is_shown_kernel(run, timed)) continue;
    const double percent = 100 * mdg_json_get_number(timed->row, "ceiling_share"), work = percent * timed->median;
    char *name;
    MDG_TRY(mdg_text_printf(plot->arena, &name, error, "%s (%s)", timed->name.part, mdg_ceiling_letter(timed)));
    const mdg_plot_point point = {0, percent, work / timed->upper, work / timed->lower, name};
    MDG_TRY(add_row(source, run, timed, "share of the ceiling (%)", point, plot, error));
  }
  return MDG_OK;
}
