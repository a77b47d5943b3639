/* What all figures go through: gathering, the choice of panels, and the legend. */
#include "harness/report/figures.h"

#include <string.h>

mdg_curve_key mdg_figure_key(const mdg_figure_source *source, const mdg_digest *run, const mdg_name_parts *name,
                             const char *x_label, const char *y_label) {
  mdg_curve_key key = {.x_label = x_label,
                       .y_label = y_label,
                       .atoms = name->atom_count,
                       .run = (int32_t)(run - source->runs) + 1,
                       .name = *name};
  memcpy(key.panel, name->system, MDG_NAME_SIZE);
  memcpy(key.case_name, name->case_name, MDG_NAME_SIZE);
  memcpy(key.title, name->case_name, MDG_NAME_SIZE);
  mdg_size_label(name, key.note);
  return key;
}

bool mdg_is_wanted_case(const mdg_figure_source *source, const mdg_name_parts *name) {
  for (int64_t c = 0; c < source->cases.count; c++)
    if (mdg_is_named(name, source->cases.at[c])) return true;
  return source->cases.count == 0;
}

static bool is_hidden(const mdg_figure_source *source, const mdg_plot *plot, const mdg_curve *curve) {
  const mdg_curve_key *key = &curve->key;
  for (const mdg_curve *other = plot->curves; other < plot->curves + plot->count; other++)
    if (other->panel == curve->panel && strcmp(other->key.name.target, key->name.target) == 0 &&
        mdg_gives_way_to(source, &source->runs[key->run - 1], &source->runs[other->key.run - 1], &key->name))
      return !key->is_evidence;
  return false;
}

/* A curve that gives way has a twin in its panel, so no panel is emptied. */
static void drop_side_records(const mdg_figure_source *source, mdg_plot *plot) {
  for (int64_t c = plot->count - 1; c >= 0; c--) {
    mdg_curve *curve = &plot->curves[c];
    if (!is_hidden(source, plot, curve)) continue;
    plot->count--;
    memmove(curve, curve + 1, (size_t)(plot->count - c) * sizeof *curve);
  }
}

static mdg_status gather_runs(const mdg_figure_source *source, mdg_plot *plot, mdg_error *error) {
  const mdg_figure *figure = source->figure;
  MDG_EACH_RUN (run, source) MDG_TRY((figure->gather ? figure->gather : mdg_gather_series)(source, run, plot, error));
  if (figure->gather != mdg_gather_ranking) drop_side_records(source, plot);
  return mdg_plot_choose(plot, source->cases, figure->topic != MDG_ACCURACY, error);
}

mdg_status mdg_figure_gather(const mdg_figure *figure, const mdg_figure_source *source, mdg_plot *plot,
                             mdg_error *error) {
  mdg_figure_source own = *source;
  own.figure = figure;
  MDG_TRY((figure->compose ? figure->compose : gather_runs)(&own, plot, error));
  return mdg_finish_legend(&own, plot, error);
}
