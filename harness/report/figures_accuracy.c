/* The figures of the gates' measurements. */
#include <math.h>
#include <string.h>

#include "core/json.h"
#include "core/text.h"
#include "harness/report/figures.h"

static bool same_gate(const mdg_name_parts *a, const mdg_name_parts *b) {
  return mdg_same_run(a, b) && strcmp(a->part, b->part) == 0;
}

static bool is_evidence(const mdg_digest *run, const mdg_name_parts *series) {
  MDG_EACH_CHECK (check, run)
    if (mdg_needs_attention(check) && same_gate(&check->name, series)) return true;
  return false;
}

/* Logarithmic axes have no place for a value that is not positive. */
mdg_status mdg_gather_series(const mdg_figure_source *source, const mdg_digest *run, mdg_plot *plot, mdg_error *error) {
  const char *kind = source->figure->name;
  const bool logarithmic = strcmp(kind, "energy") != 0;
  MDG_JSON_EACH (series, json_object_get(run->record, "series")) {
    if (strcmp(mdg_json_get_text(series, "kind"), kind) != 0) continue;
    const mdg_name_parts name = mdg_name_in(series, "name");
    if (!mdg_is_selected(source, run, &name)) continue;
    mdg_curve_key key =
        mdg_figure_key(source, run, &name, mdg_json_get_text(series, "x_label"), mdg_json_get_text(series, "y_label"));
    key.is_evidence = is_evidence(run, &name);
    const json_t *x = json_object_get(series, "x"), *y = json_object_get(series, "y");
    for (size_t i = 0; i < json_array_size(x); i++) {
      const mdg_plot_point point = {mdg_json_as_number(json_array_get(x, i)), mdg_json_as_number(json_array_get(y, i)),
                                    NAN, NAN};
      if (!logarithmic || (point.x > 0 && point.y > 0)) MDG_TRY(mdg_plot_add(plot, &key, point, error));
    }
  }
  return MDG_OK;
}

/* The step on the system and back end of this gate's first check; NULL for any other check, or if it tells no cost. */
static const mdg_timed *step_beside(const mdg_figure_source *source, const mdg_digest *run, const mdg_checked *check,
                                    const char *gate) {
  const mdg_name_parts *name = &check->name;
  if (strcmp(name->part, gate) != 0 || *name->rest || !mdg_is_selected(source, run, name)) return NULL;
  const mdg_timed *step = mdg_find_timed(run, name->system, name->target, "step");
  return step && !step->includes_copies ? step : NULL;
}

mdg_status mdg_gather_force_cost(const mdg_figure_source *source, const mdg_digest *run, mdg_plot *plot,
                                 mdg_error *error) {
  MDG_EACH_CHECK (check, run) {
    const mdg_timed *step = step_beside(source, run, check, "forces");
    if (!step) continue;
    const mdg_plot_point point = {step->time.median, mdg_json_get_number(check->row, "rms_error"), NAN, NAN,
                                  .is_noisy = step->time.is_noisy};
    const mdg_curve_key key =
        mdg_figure_key(source, run, &check->name, "cost (µs/step)", "RMS force error / RMS force");
    if (point.x > 0 && point.y > 0) MDG_TRY(mdg_plot_add(plot, &key, point, error));
  }
  return MDG_OK;
}

/* Whether some run made the same check with another time step. */
static bool time_step_varies(const mdg_figure_source *source, const mdg_checked *check) {
  const double time_step = mdg_json_get_number(check->row, "time_step");
  MDG_EACH_RUN (run, source)
    MDG_EACH_CHECK (other, run)
      if (mdg_same_run(&other->name, &check->name) &&
          islessgreater(mdg_json_get_number(other->row, "time_step"), time_step))
        return true;
  return false;
}

mdg_status mdg_gather_drift_cost(const mdg_figure_source *source, const mdg_digest *run, mdg_plot *plot,
                                 mdg_error *error) {
  MDG_EACH_CHECK (check, run) {
    const mdg_timed *step = step_beside(source, run, check, "energy");
    if (!step) continue;
    const double time_step = mdg_json_get_number(check->row, "time_step");
    const double bound =
        fabs(mdg_json_get_number(check->row, "drift")) + mdg_json_get_number(check->row, "drift_interval");
    const mdg_plot_point point = {1e-3 * step->time.median / time_step, bound, NAN, NAN,
                                  .is_noisy = step->time.is_noisy};
    if (!(point.x > 0 && point.y > 0)) continue;
    const char *time_unit = mdg_json_get_text(check->row, "time_step_unit");
    char *x_label, *y_label;
    MDG_TRY(mdg_text_printf(plot->arena, &x_label, error, "cost (ms per simulated %s)", time_unit));
    MDG_TRY(mdg_text_printf(plot->arena, &y_label, error, "drift (%s)", mdg_json_get_text(check->row, "drift_unit")));
    mdg_curve_key key = mdg_figure_key(source, run, &check->name, x_label, y_label);
    if (time_step_varies(source, check))
      (void)snprintf(key.label, sizeof key.label, ", step %g %s", time_step, time_unit);
    MDG_TRY(mdg_plot_add(plot, &key, point, error));
  }
  return MDG_OK;
}
