#include "harness/report/figures.h"

#include <math.h>
#include <string.h>

#include "harness/history/json.h"

/* Labels a curve by its record and back end, and finds its style. */
static mdg_status identify(const mdg_figure_source *source, const mdg_name_parts *name, mdg_curve_key *key,
                           mdg_error *error) {
  char record[32] = "";
  if (source->number) (void)snprintf(record, sizeof record, "record %d: ", source->number);
  (void)snprintf(key->label, sizeof key->label, "%s%s%s%s", record, name->target, *name->rest ? ", " : "", name->rest);
  json_t *styles = source->styles;
  if (!json_object_get(styles, key->label) &&
      json_object_set_new_nocheck(styles, key->label, json_integer((json_int_t)json_object_size(styles) + 1)) != 0)
    return MDG_FAIL(error, MDG_ERROR_MEMORY, "out of memory for a figure's styles");
  key->style = (int32_t)json_integer_value(json_object_get(styles, key->label));
  return MDG_OK;
}

/* The name of the device that a timing was taken on. */
static const char *device_of(const mdg_digest *digest, const mdg_timed *timed) {
  const json_t *devices = json_object_get(digest->context, "devices");
  for (size_t i = 0; i < json_array_size(devices); i++) {
    const char *backend = mdg_json_get_text(json_array_get(devices, i), "backend");
    if (strlen(backend) == strcspn(timed->name.target, "/") &&
        strncmp(backend, timed->name.target, strlen(backend)) == 0)
      return mdg_json_get_text(json_array_get(devices, i), "name");
  }
  return "";
}

static void extend_label(mdg_curve_key *key, const char *link, const char *text) {
  const size_t length = strlen(key->label);
  if (*text) (void)snprintf(key->label + length, sizeof key->label - length, "%s%s", link, text);
}

static bool same_case(const mdg_timed *a, const mdg_timed *b) {
  return strcmp(a->name.case_name, b->name.case_name) == 0;
}

/* Figures of timings show the cases that were timed at several sizes or, if there is none, the largest. */
static bool is_featured(const mdg_digest *digest, const mdg_timed *timed) {
  const mdg_timed *end = digest->timings + digest->timing_count, *largest = digest->timings;
  bool any_scanned = false;
  for (const mdg_timed *a = digest->timings; a < end; a++) {
    if (a->name.atom_count > largest->name.atom_count) largest = a;
    if (same_case(a, timed) && a->name.atom_count != timed->name.atom_count) return true;
  }
  if (!same_case(largest, timed)) return false;
  for (const mdg_timed *a = digest->timings; a < end; a++)
    for (const mdg_timed *b = a + 1; b < end; b++)
      any_scanned = any_scanned || (a->name.atom_count != b->name.atom_count && same_case(a, b));
  return !any_scanned;
}

static bool is_on_size_axis(const mdg_digest *digest, const mdg_timed *timed) {
  const bool is_main = strcmp(timed->name.part, "step") == 0 || strcmp(timed->name.part, "forces") == 0;
  return is_main && !timed->is_kernel && timed->name.atom_count > 0 && timed->median > 0 && is_featured(digest, timed);
}

static mdg_status place_by_size(const mdg_figure_source *source, const mdg_timed *timed, const char *y_label,
                                mdg_curve_key *key, mdg_error *error) {
  *key = (mdg_curve_key){.x_label = "system size (atoms)", .y_label = y_label};
  (void)snprintf(key->panel, sizeof key->panel, "%s: %s", timed->name.case_name, timed->name.part);
  MDG_TRY(identify(source, &timed->name, key, error));
  extend_label(key, " on ", device_of(source->digest, timed));
  return MDG_OK;
}

static mdg_status gather_speedup(const mdg_figure_source *source, mdg_plot *plot, mdg_error *error) {
  const mdg_digest *digest = source->digest;
  for (const mdg_timed *timed = digest->timings; timed < digest->timings + digest->timing_count; timed++) {
    const mdg_timed *base = timed->baseline;
    if (!base || !is_on_size_axis(digest, timed)) continue;
    mdg_curve_key key;
    char baseline[MDG_NAME_SIZE];
    MDG_TRY(place_by_size(source, timed, "speedup (ratio of times)", &key, error));
    mdg_describe_baseline(digest, base, baseline);
    extend_label(&key, ", over ", baseline);
    const mdg_point point = {(double)timed->name.atom_count, base->median / timed->median, base->lower / timed->upper,
                             base->upper / timed->lower, NULL};
    MDG_TRY(mdg_plot_add(plot, &key, point, error));
  }
  mdg_plot_sort(plot);
  return MDG_OK;
}

static mdg_status gather_throughput(const mdg_figure_source *source, mdg_plot *plot, mdg_error *error) {
  const mdg_digest *digest = source->digest;
  for (const mdg_timed *timed = digest->timings; timed < digest->timings + digest->timing_count; timed++) {
    if (!is_on_size_axis(digest, timed)) continue;
    mdg_curve_key key;
    MDG_TRY(place_by_size(source, timed, "throughput (atom-steps/s)", &key, error));
    if (strcmp(timed->name.target, MDG_BASELINE) == 0) {
      char baseline[MDG_NAME_SIZE];
      mdg_describe_baseline(digest, timed, baseline);
      MDG_TRY(identify(source, &timed->name, &key, error));
      extend_label(&key, "", baseline + strlen(MDG_BASELINE));
    }
    const double atoms = (double)timed->name.atom_count, work = 1e6 * atoms; /* times are in microseconds */
    const mdg_point point = {atoms, work / timed->median, work / timed->upper, work / timed->lower, NULL};
    MDG_TRY(mdg_plot_add(plot, &key, point, error));
  }
  mdg_plot_sort(plot);
  return MDG_OK;
}

static bool is_largest_of_its_run(const mdg_digest *digest, const mdg_timed *timed) {
  for (const mdg_timed *other = digest->timings; other < digest->timings + digest->timing_count; other++)
    if (other->is_kernel && other->name.atom_count > timed->name.atom_count && same_case(other, timed) &&
        strcmp(other->name.target, timed->name.target) == 0)
      return false;
  return true;
}

static mdg_status gather_kernels(const mdg_figure_source *source, mdg_plot *plot, mdg_error *error) {
  const mdg_digest *digest = source->digest;
  for (const mdg_timed *timed = digest->timings; timed < digest->timings + digest->timing_count; timed++) {
    if (!timed->is_kernel || !is_largest_of_its_run(digest, timed) || !is_featured(digest, timed)) continue;
    mdg_curve_key key = {.x_label = "", .y_label = "time (µs/step)"};
    MDG_TRY(identify(source, &timed->name, &key, error));
    (void)snprintf(key.panel, sizeof key.panel, "%s, %s", timed->name.system, key.label);
    int64_t position = 1;
    for (const mdg_timed *other = digest->timings; other < timed; other++)
      position += other->is_kernel && mdg_same_run(&other->name, &timed->name);
    const mdg_point point = {(double)position, timed->median, timed->lower, timed->upper, timed->name.part};
    MDG_TRY(mdg_plot_add(plot, &key, point, error));
  }
  return MDG_OK;
}

/* A panel for each system. Logarithmic axes have no place for a value that is not positive. */
static mdg_status gather_series(const mdg_figure_source *source, const char *kind, bool logarithmic, mdg_plot *plot,
                                mdg_error *error) {
  const json_t *all = json_object_get(source->digest->record, "series");
  for (size_t s = 0; s < json_array_size(all); s++) {
    const json_t *series = json_array_get(all, s), *x = json_object_get(series, "x"), *y = json_object_get(series, "y");
    if (strcmp(mdg_json_get_text(series, "kind"), kind) != 0) continue;
    mdg_name_parts name;
    mdg_record_split_name(mdg_json_get_text(series, "name"), &name);
    mdg_curve_key key = {.x_label = mdg_json_get_text(series, "x_label"),
                         .y_label = mdg_json_get_text(series, "y_label")};
    (void)snprintf(key.panel, sizeof key.panel, "%s", name.system);
    MDG_TRY(identify(source, &name, &key, error));
    for (size_t i = 0; i < json_array_size(x); i++) {
      const mdg_point point = {mdg_json_as_number(json_array_get(x, i)), mdg_json_as_number(json_array_get(y, i)), NAN,
                               NAN, NULL};
      if (!logarithmic || (point.x > 0 && point.y > 0)) MDG_TRY(mdg_plot_add(plot, &key, point, error));
    }
  }
  return MDG_OK;
}

static mdg_status gather_energy(const mdg_figure_source *source, mdg_plot *plot, mdg_error *error) {
  return gather_series(source, "energy", false, plot, error);
}

static mdg_status gather_force_error(const mdg_figure_source *source, mdg_plot *plot, mdg_error *error) {
  return gather_series(source, "force_error", true, plot, error);
}

static mdg_status gather_constraint_deviation(const mdg_figure_source *source, mdg_plot *plot, mdg_error *error) {
  return gather_series(source, "constraint_deviation", true, plot, error);
}

static mdg_status gather_constraint_cost(const mdg_figure_source *source, mdg_plot *plot, mdg_error *error) {
  return gather_series(source, "constraint_cost", true, plot, error);
}

const mdg_figure mdg_figures[MDG_FIGURE_COUNT] = {
    {"speedup", "Speedup",
     "The reference's median time over the back end's, for a whole step and for the forces alone. Bars set the "
     "quartiles of one against the opposite quartiles of the other.",
     gather_speedup},
    {"throughput", "Throughput", "Atoms over the median time of a step, or of its forces. Bars span the quartiles.",
     gather_throughput},
    {"kernels", "Time per kernel",
     "Medians at the largest size timed. A kernel that runs only when the list is rebuilt is spread over the steps "
     "between builds. Bars span the quartiles.",
     gather_kernels},
    {"energy", "Energy against time", "Total energy for each atom at constant energy, less its value at the start.",
     gather_energy},
    {"force_error", "Force error",
     "The share of atoms whose force error, over the RMS force, is at least a given size. Errors of exactly zero are "
     "not drawn.",
     gather_force_error},
    {"constraint_deviation", "Constraint deviation against time",
     "The RMS and the worst relative deviation of the constrained lengths, in a run without coupling.",
     gather_constraint_deviation},
    {"constraint_cost", "Constraint error against cost",
     "The RMS distance of the bonds from the exact solution after one step of LINCS, over their lengths. Each curve is "
     "a number of iterations; its points are the orders 2, 4 and 8.",
     gather_constraint_cost}};
