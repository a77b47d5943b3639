/* The table of figures, what they share, and those of accuracy. */
#include "harness/report/figures.h"

#include <math.h>
#include <string.h>

#include "core/json.h"
#include "core/text.h"

/* Numbers the keys of `numbers`, from 0, as they first come. */
static mdg_status find_number(json_t *numbers, const char *key, int32_t *number, mdg_error *error) {
  if (!json_object_get(numbers, key) &&
      json_object_set_new_nocheck(numbers, key, json_integer((json_int_t)json_object_size(numbers))) != 0)
    return MDG_FAIL(error, MDG_ERROR_MEMORY, "out of memory for a figure's styles");
  *number = (int32_t)json_integer_value(json_object_get(numbers, key));
  return MDG_OK;
}

/* The built-in back ends of the first run look the same in every report. */
static mdg_status find_style(const mdg_figure_source *source, const mdg_digest *run, const mdg_name_parts *name,
                             int32_t *style, mdg_error *error) {
  static const char *const usual[] = {"0 gpu/mixed", "0 gpu/double", "0 ref/double"};
  int32_t target, part;
  for (size_t u = 0; u < sizeof usual / sizeof *usual; u++)
    MDG_TRY(find_number(source->targets, usual[u], &target, error));
  char key[2 * MDG_NAME_SIZE];
  (void)snprintf(key, sizeof key, "%td %s", run - source->runs, name->target);
  MDG_TRY(find_number(source->targets, key, &target, error));
  MDG_TRY(find_number(source->parts, "", &part, error));
  MDG_TRY(find_number(source->parts, name->rest, &part, error));
  *style = 1 + target + MDG_STYLES_A_PART * part;
  return MDG_OK;
}

/* By its label, and by its number unless the label is its alone. */
static void name_run(const mdg_figure_source *source, const mdg_digest *run, mdg_curve_key *key) {
  const char *label = mdg_json_get_text(run->context, "label");
  int32_t alike = 0;
  for (const mdg_digest *other = source->runs; other < source->runs + source->run_count; other++)
    alike += strcmp(mdg_json_get_text(other->context, "label"), label) == 0;
  if (!*label || alike > 1)
    mdg_text_append(key->label, sizeof key->label, "run %td%s", run - source->runs + 1, *label ? ", " : "");
  mdg_text_append(key->label, sizeof key->label, "%s: ", label);
}

mdg_status mdg_figure_key(const mdg_figure_source *source, const mdg_digest *run, const mdg_name_parts *name,
                          bool names_device, mdg_curve_key *key, mdg_error *error) {
  (void)snprintf(key->panel, sizeof key->panel, "%s", name->system);
  (void)snprintf(key->case_name, sizeof key->case_name, "%s", name->case_name);
  key->atoms = name->atom_count;
  key->label[0] = '\0';
  const char *device = mdg_json_get_text(mdg_device_of(run, name), "name");
  bool is_ambiguous = false, has_rival = false;
  for (const mdg_digest *other = source->runs; other < source->runs + source->run_count; other++) {
    if (other == run) continue;
    const bool same = strcmp(mdg_json_get_text(mdg_device_of(other, name), "name"), device) == 0;
    is_ambiguous = is_ambiguous || same;
    has_rival = has_rival || (!same && mdg_device_of(other, name));
  }
  if (is_ambiguous) name_run(source, run, key);
  mdg_text_append(key->label, sizeof key->label, "%s%s%s", name->target, *name->rest ? ", " : "", name->rest);
  if (*device && (names_device || has_rival)) mdg_text_append(key->label, sizeof key->label, " on %s", device);
  return find_style(source, run, name, &key->style, error);
}

/* Logarithmic axes have no place for a value that is not positive. */
static mdg_status gather_series(const mdg_figure_source *source, const mdg_digest *run, mdg_plot *plot,
                                mdg_error *error) {
  const char *kind = source->figure->name;
  const bool logarithmic = strcmp(kind, "energy") != 0;
  MDG_JSON_EACH (series, json_object_get(run->record, "series")) {
    const json_t *x = json_object_get(series, "x"), *y = json_object_get(series, "y");
    if (strcmp(mdg_json_get_text(series, "kind"), kind) != 0) continue;
    const mdg_name_parts name = mdg_name_in(series, "name");
    mdg_curve_key key = {.x_label = mdg_json_get_text(series, "x_label"),
                         .y_label = mdg_json_get_text(series, "y_label")};
    MDG_TRY(mdg_figure_key(source, run, &name, false, &key, error));
    for (size_t i = 0; i < json_array_size(x); i++) {
      const mdg_plot_point point = {mdg_json_as_number(json_array_get(x, i)), mdg_json_as_number(json_array_get(y, i)),
                                    NAN, NAN, NULL};
      if (!logarithmic || (point.x > 0 && point.y > 0)) MDG_TRY(mdg_plot_add(plot, &key, point, error));
    }
  }
  return MDG_OK;
}

static bool is_gate(const mdg_checked *check, const char *gate) {
  return strcmp(check->name.part, gate) == 0 && !*check->name.rest;
}

/* NaN unless the check's system was timed on its back end. */
static double step_microseconds(const mdg_digest *run, const mdg_checked *check) {
  for (int64_t t = 0; t < run->timing_count; t++)
    if (mdg_is_stage(&run->timings[t], "step") && mdg_same_run(&run->timings[t].name, &check->name))
      return run->timings[t].median;
  return NAN;
}

static mdg_status gather_force_cost(const mdg_figure_source *source, const mdg_digest *run, mdg_plot *plot,
                                    mdg_error *error) {
  for (const mdg_checked *check = run->checks; check < run->checks + run->check_count; check++) {
    if (!is_gate(check, "forces")) continue;
    const mdg_plot_point point = {step_microseconds(run, check), mdg_json_get_number(check->row, "rms_error"), NAN, NAN,
                                  NULL};
    if (!(point.x > 0 && point.y > 0)) continue;
    mdg_curve_key key = {.x_label = "cost (µs/step)", .y_label = "RMS force error / RMS force"};
    MDG_TRY(mdg_figure_key(source, run, &check->name, false, &key, error));
    MDG_TRY(mdg_plot_add(plot, &key, point, error));
  }
  return MDG_OK;
}

/* Whether some run made the same check with another time step. */
static bool time_step_varies(const mdg_figure_source *source, const mdg_checked *check) {
  const double time_step = mdg_json_get_number(check->row, "time_step");
  for (const mdg_digest *run = source->runs; run < source->runs + source->run_count; run++)
    for (const mdg_checked *other = run->checks; other < run->checks + run->check_count; other++)
      if (mdg_same_run(&other->name, &check->name) &&
          islessgreater(mdg_json_get_number(other->row, "time_step"), time_step))
        return true;
  return false;
}

static mdg_status gather_drift_cost(const mdg_figure_source *source, const mdg_digest *run, mdg_plot *plot,
                                    mdg_error *error) {
  for (const mdg_checked *check = run->checks; check < run->checks + run->check_count; check++) {
    if (!is_gate(check, "energy")) continue;
    const double time_step = mdg_json_get_number(check->row, "time_step");
    const double bound =
        fabs(mdg_json_get_number(check->row, "drift")) + mdg_json_get_number(check->row, "drift_interval");
    const mdg_plot_point point = {1e-3 * step_microseconds(run, check) / time_step, bound, NAN, NAN, NULL};
    if (!(point.x > 0 && point.y > 0)) continue;
    const char *time_unit = mdg_json_get_text(check->row, "time_step_unit");
    char *x_label, *y_label;
    MDG_TRY(mdg_text_printf(plot->arena, &x_label, error, "cost (ms per simulated %s)", time_unit));
    MDG_TRY(mdg_text_printf(plot->arena, &y_label, error, "drift (%s)", mdg_json_get_text(check->row, "drift_unit")));
    mdg_curve_key key = {.x_label = x_label, .y_label = y_label};
    MDG_TRY(mdg_figure_key(source, run, &check->name, false, &key, error));
    if (time_step_varies(source, check))
      mdg_text_append(key.label, sizeof key.label, ", step %g %s", time_step, time_unit);
    MDG_TRY(mdg_plot_add(plot, &key, point, error));
  }
  return MDG_OK;
}

mdg_status mdg_figure_gather(const mdg_figure *figure, const mdg_figure_source *source, mdg_plot *plot,
                             mdg_error *error) {
  if (strcmp(figure->name, "history") == 0) return mdg_gather_history(source, plot, error);
  mdg_figure_source own = *source;
  own.figure = figure;
  for (const mdg_digest *run = source->runs; run < source->runs + source->run_count; run++)
    MDG_TRY((figure->gather ? figure->gather : gather_series)(&own, run, plot, error));
  return mdg_plot_choose(plot, source->cases, figure->by_size, error);
}

const mdg_figure mdg_figures[MDG_FIGURE_COUNT] = {
    {"ranking", NULL, true, mdg_gather_ranking, "Ranking",
     "Back ends that were timed by turns: the time of each over that of the fastest in the same stage, round by round. "
     "Bars are 99% intervals, and one that crosses the line at 1 is a tie with the fastest."},
    {"throughput", "loglog", true, mdg_gather_by_size, "Throughput",
     "Atoms over the median time of a whole step. Bars span the quartiles, and are mostly smaller than the symbols."},
    {"speedup", "ratio", true, mdg_gather_by_size, "Speedup",
     "The reference's median time for a whole step over the back end's, at the sizes where both were timed. Bars set "
     "the quartiles of one against the opposite quartiles of the other.",
     .as_speedup = true},
    {"force_throughput", "loglog", true, mdg_gather_by_size, "Throughput of the forces",
     "The same for the force kernels alone: the stage forces, or for molecules nonbonded.", .of_forces = true},
    {"force_speedup", "ratio", true, mdg_gather_by_size, "Speedup of the forces",
     "The same for the force kernels alone: the stage forces, or for molecules nonbonded.", .of_forces = true,
     .as_speedup = true},
    {"scaling", NULL, true, mdg_gather_scaling, "Scaling with threads",
     "The time of a step on one OpenMP thread over that on several. The grey line is perfect scaling."},
    {"kernels", "rows", true, mdg_gather_kernels, "Time per kernel",
     "Medians at the largest size timed. A kernel that runs only when the list is rebuilt is spread over the steps "
     "between builds. Bars span the quartiles."},
    {"ceiling", "rows", true, mdg_gather_ceiling, "Share of the hardware ceiling",
     "Each kernel's rate over the bandwidth (B) or the arithmetic rate (A) measured in the same run, whichever it is "
     "nearer to. Data that stay in a cache can pass the bandwidth of memory."},
    {"energy", NULL, false, NULL, "Energy against time",
     "Total energy for each atom, with that of any bath, less its value at the start."},
    {"force_error", NULL, false, NULL, "Force error",
     "The share of atoms whose force error, over the RMS force, is at least a given size. A symbol marks the worst "
     "atom. Errors of exactly zero are not drawn."},
    {"constraint_deviation", NULL, false, NULL, "Constraint deviation against time",
     "The RMS and the worst relative deviation of the constrained lengths, in a run without coupling."},
    {"force_cost", "loglog", false, gather_force_cost, "Force error against cost",
     "The RMS force error against the time of a whole step, for each precision and variant."},
    {"drift_cost", "loglog", false, gather_drift_cost, "Energy drift against cost",
     "An upper bound on the drift, which is the size of the fitted slope plus its interval, against the time that a "
     "unit of simulated time takes."},
    {"time_step", "loglog", false, NULL, "Energy error against time step",
     "The RMS change of the total energy over one span of time, at the case's time step and at half of it. A "
     "second-order method has a slope of -2."},
    {"constraint_cost", "loglog", false, NULL, "Constraint error against cost",
     "The RMS distance of the bonds from the exact solution after one step of LINCS, over their lengths. Each curve is "
     "a number of iterations; its points are the orders 2, 4 and 8."},
    {"history", NULL, false, NULL, "History",
     "Each record's median time. The line is the level between change points, and a dashed upright marks the first "
     "record after a change. Series that changed come first."}};
