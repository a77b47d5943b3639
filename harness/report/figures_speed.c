/* The figures of timings against size and threads, and of single kernels. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/json.h"
#include "core/text.h"
#include "harness/records/rows.h"
#include "harness/report/figures.h"

/* The figure's quantity; NaN for a timing that it does not show. */
static mdg_time rate_of(const mdg_figure_source *source, const mdg_digest *run, const mdg_timed *timed) {
  const mdg_figure *figure = source->figure;
  const bool is_forces = mdg_is_stage(timed, "forces") || mdg_is_stage(timed, "nonbonded");
  const bool is_step = mdg_is_stage(timed, "step") && !mdg_is_scaling(&timed->name) && !timed->includes_copies;
  if (!(figure->of_forces ? is_forces : is_step) || timed->name.atom_count < 1) return (mdg_time){NAN};
  if (!mdg_is_selected(source, run, &timed->name)) return (mdg_time){NAN};
  if (figure->rate == MDG_SPEEDUP) return mdg_speedup(timed);
  /* The rate at one microsecond per step. */
  const double unit =
      figure->rate == MDG_NS_PER_DAY ? mdg_ns_per_day(timed->time_step_fs, 1e-6) : 1e6 * (double)timed->name.atom_count;
  return mdg_time_ratio((mdg_time){unit, unit, unit}, timed->time);
}

/* Gives each case that has points the size of one of them, or 0 if they are at several. */
static mdg_status find_sizes(const mdg_figure_source *source, json_t *sizes, bool *any_several, mdg_error *error) {
  *any_several = false;
  MDG_EACH_RUN (run, source)
    MDG_EACH_TIMED (timed, run) {
      if (!(rate_of(source, run, timed).median > 0)) continue;
      const json_t *earlier = json_object_get(sizes, timed->name.case_name);
      const bool several = earlier && json_integer_value(earlier) != timed->name.atom_count;
      json_t *size = json_integer(several ? 0 : timed->name.atom_count);
      MDG_TRY(mdg_json_status(json_object_set_new_nocheck(sizes, timed->name.case_name, size), error));
      *any_several |= several;
    }
  return MDG_OK;
}

/* The potential, unless the case is named for it, and for ns/day the time step. */
static void describe_case(const mdg_figure *figure, const mdg_timed *timed, char note[MDG_NAME_SIZE]) {
  const bool is_named_for_it = strcasecmp(timed->potentials, timed->name.case_name) == 0;
  (void)snprintf(note, MDG_NAME_SIZE, "%s", is_named_for_it ? "" : timed->potentials);
  if (figure->rate == MDG_NS_PER_DAY)
    mdg_text_append(note, MDG_NAME_SIZE, "%s%g fs", *note ? ", " : "", timed->time_step_fs);
}

/* A curve at another time step than that of its panel says so. */
static void mind_time_step(const mdg_plot *plot, const mdg_timed *timed, mdg_curve_key *key) {
  const mdg_curve *first = plot->curves;
  while (first < plot->curves + plot->count && strcmp(first->key.panel, key->panel) != 0) first++;
  if (first == plot->curves + plot->count) return;
  const char *comma = strrchr(first->key.note, ',');
  char own[32];
  (void)snprintf(own, sizeof own, "%g fs", timed->time_step_fs);
  if (strcmp(comma ? comma + 2 : first->key.note, own) != 0) (void)snprintf(key->label, sizeof key->label, ", %s", own);
}

/* One size makes no curve, so it is drawn only when asked for, or when there is nothing else. */
mdg_status mdg_gather_by_size(const mdg_figure_source *source, const mdg_digest *run, mdg_plot *plot,
                              mdg_error *error) {
  static const char *const y_labels[] = {[MDG_ATOM_STEPS] = "atom-steps/s",
                                         [MDG_NS_PER_DAY] = "performance (ns/day)",
                                         [MDG_SPEEDUP] = "speedup over CPU reference"};
  json_auto_t *sizes = json_object();
  bool any_several;
  MDG_TRY(find_sizes(source, sizes, &any_several, error));
  MDG_EACH_TIMED (timed, run) {
    const mdg_time rate = rate_of(source, run, timed);
    const bool is_alone = json_integer_value(json_object_get(sizes, timed->name.case_name)) > 0;
    if (!(rate.median > 0) || (is_alone && any_several && source->cases.count == 0)) continue;
    mdg_curve_key key = mdg_figure_key(source, run, &timed->name, "atoms", y_labels[source->figure->rate]);
    memcpy(key.panel, key.case_name, MDG_NAME_SIZE);
    describe_case(source->figure, timed, key.note);
    if (source->figure->rate == MDG_NS_PER_DAY) mind_time_step(plot, timed, &key);
    MDG_TRY(mdg_plot_add(plot, &key, mdg_point_at((double)timed->name.atom_count, rate), error));
  }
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
  MDG_EACH_TIMED (serial, run) {
    mdg_name_parts name = serial->name;
    if (take_threads(&name) != 1 || !mdg_is_selected(source, run, &name)) continue;
    const mdg_curve_key key = mdg_figure_key(source, run, &name, "OpenMP threads", "speedup over one thread");
    MDG_EACH_TIMED (timed, run) {
      mdg_name_parts other = timed->name;
      const long threads = take_threads(&other);
      if (threads < 1 || !mdg_same_run(&name, &other) || strcmp(name.part, other.part) != 0) continue;
      MDG_TRY(
          mdg_plot_add(plot, &key, mdg_point_at((double)threads, mdg_time_ratio(serial->time, timed->time)), error));
    }
  }
  mdg_plot_sort(plot);
  return MDG_OK;
}

static bool is_candidate_kernel(const mdg_figure_source *source, const mdg_digest *run, const mdg_timed *timed) {
  return timed->is_kernel && timed->time.median > 0 && mdg_is_selected(source, run, &timed->name);
}

/* The reference would stretch the axis of a GPU's kernels, so there it is drawn only if it is asked for. */
static bool is_shown_kernel(const mdg_figure_source *source, const mdg_digest *run, const mdg_timed *timed) {
  if (!is_candidate_kernel(source, run, timed)) return false;
  if (!mdg_is_reference(&timed->name) || source->selected.count > 0) return true;
  MDG_EACH_TIMED (other, run)
    if (other->is_kernel && strncmp(other->name.target, "gpu/", strlen("gpu/")) == 0) return false;
  return true;
}

static mdg_status add_row(const mdg_figure_source *source, const mdg_digest *run, const mdg_timed *timed,
                          const char *label, mdg_plot_point point, mdg_plot *plot, mdg_error *error) {
  const mdg_curve_key key = mdg_figure_key(source, run, &timed->name, "", label);
  point.x = mdg_plot_row(plot, key.panel, point.name, NULL);
  return mdg_plot_add(plot, &key, point, error);
}

mdg_status mdg_gather_kernels(const mdg_figure_source *source, const mdg_digest *run, mdg_plot *plot,
                              mdg_error *error) {
  MDG_EACH_TIMED (timed, run) {
    if (!is_shown_kernel(source, run, timed)) continue;
    mdg_plot_point point = mdg_point_at(0, timed->time);
    point.name = mdg_timed_label(timed);
    if (!(point.low > 0)) point.low = NAN;
    MDG_TRY(add_row(source, run, timed, "time (µs/step)", point, plot, error));
  }
  return MDG_OK;
}

mdg_status mdg_gather_share_of_peak(const mdg_figure_source *source, const mdg_digest *run, mdg_plot *plot,
                                    mdg_error *error) {
  MDG_EACH_TIMED (timed, run) {
    if (!is_shown_kernel(source, run, timed)) continue;
    const double work = 100 * mdg_json_get_number(timed->row, "ceiling_share") * timed->time.median;
    mdg_plot_point point = mdg_point_at(0, mdg_time_ratio((mdg_time){work, work, work}, timed->time));
    char *name;
    MDG_TRY(mdg_text_printf(plot->arena, &name, error, "%s (%s)", mdg_timed_label(timed),
                            mdg_is_bound_by_bandwidth(timed) ? "B/s" : "FLOP/s"));
    point.name = name;
    MDG_TRY(add_row(source, run, timed, "share of peak (%)", point, plot, error));
  }
  return MDG_OK;
}
