/* The bar charts of speedups: over the reference, over a built-in kernel, and over an engine. */
#include <math.h>
#include <string.h>

#include "core/json.h"
#include "core/text.h"
#include "harness/report/figures.h"

/* A timing, and the run that it is of. */
typedef struct {
  const mdg_digest *run;
  const mdg_timed *timed;
} sample;

typedef struct {
  const char *title, *axis;
  const char *name; /* of the row, which is also told by its system */
} place;

/* A row without a name of its own goes by its case. */
static mdg_status add_bar(const mdg_figure_source *source, sample at, place where, mdg_time speedup, mdg_plot *plot,
                          mdg_error *error) {
  if (!(speedup.median > 0)) return MDG_OK;
  const mdg_name_parts *name = &at.timed->name;
  char *system, *value;
  MDG_NEW(plot->arena, system, MDG_NAME_SIZE, error);
  MDG_NEW(plot->arena, value, MDG_NAME_SIZE, error);
  (where.name ? mdg_system_label : mdg_size_label)(name, system);
  mdg_format_speedup(speedup.median, value);
  mdg_plot_point point = mdg_point_at(0, speedup);
  if (!(point.low > 0)) point.low = NAN;
  point.name = where.name ? where.name : name->case_name;
  point.note = system;
  point.value = value;

  mdg_curve_key key = mdg_figure_key(source, at.run, name, "", where.axis);
  (void)snprintf(key.panel, sizeof key.panel, "%s", where.title);
  (void)snprintf(key.title, sizeof key.title, "%s", where.title);
  key.note[0] = '\0';
  point.x = mdg_plot_row(plot, key.panel, point.name, point.note);
  return mdg_plot_add(plot, &key, point, error);
}

static bool is_wanted(const mdg_figure_source *source, const mdg_digest *run, const mdg_timed *timed) {
  return mdg_is_selected(source, run, &timed->name) && mdg_is_wanted_case(source, &timed->name);
}

/* The summary */

static bool is_summarised(const mdg_figure_source *source, const mdg_digest *run, const mdg_timed *timed) {
  return mdg_has_speedup(timed) && is_wanted(source, run, timed);
}

static bool stands_before(const mdg_figure_source *source, sample a, sample b) {
  const bool a_is_aside = mdg_gives_way(source, a.run, &a.timed->name);
  const bool b_is_aside = mdg_gives_way(source, b.run, &b.timed->name);
  return a_is_aside == b_is_aside ? mdg_shows_more(a.timed, b.timed) : b_is_aside;
}

typedef struct {
  sample *at; /* the timing that stands for each algorithm */
  int64_t count, capacity;
} algorithms;

static mdg_status consider(const mdg_figure_source *source, sample next, mdg_arena *arena, algorithms *all,
                           mdg_error *error) {
  const char *label = next.timed->stage_label;
  int64_t n = 0;
  while (n < all->count && strcmp(all->at[n].timed->stage_label, label) != 0) n++;
  if (n < all->count) {
    if (stands_before(source, next, all->at[n])) all->at[n] = next;
    return MDG_OK;
  }
  MDG_RESERVE(arena, all->at, all->capacity, all->count + 1, error);
  for (; n > 0 && mdg_algorithm_place(all->at[n - 1].timed->stage_label) > mdg_algorithm_place(label); n--)
    all->at[n] = all->at[n - 1];
  all->at[n] = next;
  all->count++;
  return MDG_OK;
}

/* Runs on several CPUs have each its own baseline, so the axis then names none. */
static mdg_status name_baseline(const mdg_figure_source *source, mdg_plot *plot, mdg_error *error) {
  char first[MDG_NAME_SIZE], other[MDG_NAME_SIZE], cpu[MDG_NAME_SIZE], *axis;
  const mdg_digest *run = &source->runs[plot->curves[0].key.run - 1];
  mdg_describe_baseline(run, first);
  for (const mdg_curve *curve = plot->curves; curve < plot->curves + plot->count; curve++) {
    mdg_describe_baseline(&source->runs[curve->key.run - 1], other);
    if (strcmp(first, other) != 0) return MDG_OK;
  }
  mdg_short_device_name(mdg_json_get_text(run->context, "cpu"), cpu);
  const double threads = mdg_threads_of(run, MDG_BASELINE);
  MDG_TRY(mdg_text_printf(plot->arena, &axis, error, "speedup over the reference on %s, %g thread%s", cpu, threads,
                          threads == 1 ? "" : "s"));
  for (mdg_curve *curve = plot->curves; curve < plot->curves + plot->count; curve++) curve->key.y_label = axis;
  return MDG_OK;
}

/* Adds a bar for each back end that has this stage on the system of `chosen`. */
static mdg_status add_bars(const mdg_figure_source *source, sample chosen, const char *stage, place where,
                           mdg_plot *plot, mdg_error *error) {
  MDG_EACH_RUN (run, source)
    MDG_EACH_TIMED (timed, run) {
      if (!mdg_is_stage(timed, stage) || strcmp(timed->name.system, chosen.timed->name.system) != 0) continue;
      if (!is_summarised(source, run, timed) || (run != chosen.run && mdg_gives_way(source, run, &timed->name)))
        continue;
      MDG_TRY(add_bar(source, (sample){run, timed}, where, mdg_speedup(timed), plot, error));
    }
  return MDG_OK;
}

static bool has_system_earlier(const algorithms *all, const sample *chosen) {
  for (const sample *s = all->at; s < chosen; s++)
    if (strcmp(s->timed->name.system, chosen->timed->name.system) == 0) return true;
  return false;
}

mdg_status mdg_compose_summary(const mdg_figure_source *source, mdg_plot *plot, mdg_error *error) {
  static const char AXIS[] = "speedup over the CPU reference";
  algorithms all = {0};
  MDG_EACH_RUN (run, source)
    MDG_EACH_TIMED (timed, run)
      if (!mdg_is_stage(timed, "step") && is_summarised(source, run, timed))
        MDG_TRY(consider(source, (sample){run, timed}, plot->arena, &all, error));
  for (const sample *s = all.at; s < all.at + all.count; s++)
    MDG_TRY(add_bars(source, *s, s->timed->name.part, (place){"Kernels", AXIS, s->timed->stage_label}, plot, error));
  for (const sample *s = all.at; s < all.at + all.count; s++)
    if (!has_system_earlier(&all, s)) MDG_TRY(add_bars(source, *s, "step", (place){"Whole step", AXIS}, plot, error));
  return plot->count ? name_baseline(source, plot, error) : MDG_OK;
}

/* Plug-ins */

/* In the plug-in's own run, or else in another on the same machine. */
static mdg_time built_in_time(const mdg_figure_source *source, sample at, const char *target) {
  const mdg_name_parts *name = &at.timed->name;
  mdg_time time = mdg_time_of_stage(at.run, name->system, target, name->part);
  MDG_EACH_RUN (run, source)
    if (isnan(time.median) && mdg_same_machine(run->record, at.run->record))
      time = mdg_time_of_stage(run, name->system, target, name->part);
  return time;
}

static mdg_status add_plugin_bar(const mdg_figure_source *source, sample at, mdg_plot *plot, mdg_error *error) {
  const mdg_timed *timed = at.timed;
  const mdg_name_parts *name = &timed->name;
  const char *target = strstr(name->target, "/mixed") ? "gpu/mixed" : "gpu/double";
  const bool is_on_gpu = json_is_true(json_object_get(mdg_device_of(at.run, name), "is_gpu"));
  mdg_time speedup = mdg_time_ratio(built_in_time(source, at, target), timed->time);
  /* One that stays on the device has the built-in kernel among its own rows. */
  const mdg_timed *own = mdg_find_timed(at.run, name->system, name->target, "launch");
  const mdg_timed *beside = mdg_find_timed(at.run, name->system, name->target, "built_in");
  if (isnan(speedup.median) && own && beside && mdg_is_stage(timed, mdg_stage_of(own)))
    speedup = mdg_time_ratio(beside->time, own->time);
  place where = {"Against the built-in GPU kernels", "speedup", timed->stage_label};
  if (is_on_gpu && speedup.median > 0) return add_bar(source, at, where, speedup, plot, error);
  where.title = "Against the CPU reference";
  speedup = mdg_time_ratio(built_in_time(source, at, MDG_BASELINE), timed->time);
  return add_bar(source, at, where, speedup, plot, error);
}

static bool has_larger_size(const mdg_digest *run, const mdg_timed *timed) {
  MDG_EACH_TIMED (other, run)
    if (other->name.atom_count > timed->name.atom_count && strcmp(other->name.case_name, timed->name.case_name) == 0 &&
        strcmp(other->name.target, timed->name.target) == 0)
      return true;
  return false;
}

mdg_status mdg_compose_plugins(const mdg_figure_source *source, mdg_plot *plot, mdg_error *error) {
  MDG_EACH_RUN (run, source)
    MDG_EACH_TIMED (timed, run) {
      if (timed->is_kernel || timed->includes_copies || !mdg_plugin_of(run, &timed->name)) continue;
      if (mdg_is_scaling(&timed->name) || !is_wanted(source, run, timed)) continue;
      if (source->cases.count == 0 && has_larger_size(run, timed)) continue;
      MDG_TRY(add_plugin_bar(source, (sample){run, timed}, plot, error));
    }
  return MDG_OK;
}

/* Engines */

mdg_status mdg_compose_engines(const mdg_figure_source *source, mdg_plot *plot, mdg_error *error) {
  MDG_EACH_RUN (run, source)
    MDG_EACH_TIMED (timed, run) {
      if (!timed->engine || timed->includes_copies || !is_wanted(source, run, timed)) continue;
      char engine[MDG_NAME_SIZE], title[MDG_NAME_SIZE] = "";
      mdg_label_back_end(source, run, &timed->engine->name, engine);
      const bool is_on_gpu = strcmp(mdg_json_get_text(timed->engine->row, "runs_on"), "gpu") == 0;
      mdg_text_append(title, sizeof title, "Against %s, on the %s", engine, is_on_gpu ? "GPU" : "CPU");
      const place where = {title, "speedup of the whole step"};
      MDG_TRY(add_bar(source, (sample){run, timed}, where, mdg_speedup_over_engine(timed), plot, error));
    }
  return MDG_OK;
}
