/* The figure of a machine's records by date, with their change points. */
#include <math.h>
#include <string.h>

#include "core/json.h"
#include "core/text.h"
#include "harness/records/series.h"
#include "harness/report/digest.h"
#include "harness/report/figures.h"

enum { LEAST_POINTS = 3, SECONDS_A_DAY = 86400 };
enum { MEASURED = 1, FITTED, CHANGE }; /* the styles, by which history.gp tells the curves apart */

typedef struct {
  const mdg_track *track;
  int rank; /* the higher the sooner; 0 once it is drawn */
  int64_t atoms;
} candidate;

typedef struct {
  candidate *at;
  int64_t count, capacity;
  int32_t machine_count; /* of those that have a history */
} candidates;

static mdg_status add_machine(const mdg_figure_source *source, int32_t first, mdg_arena *arena, candidates *all,
                              mdg_error *error) {
  json_t **records;
  int64_t count = 0;
  MDG_NEW(arena, records, source->record_count, error);
  for (int32_t r = 0; r < source->record_count; r++) {
    if (!mdg_same_machine(source->records[r], source->records[first])) continue;
    if (r < first) return MDG_OK;
    records[count++] = source->records[r];
  }
  if (count < LEAST_POINTS) return MDG_OK;
  mdg_history history;
  MDG_TRY(mdg_history_make(arena, records, count, MDG_DEFAULT_THRESHOLD, &history, error));
  all->machine_count++;
  for (const mdg_track *track = history.tracks; track < history.tracks + history.count; track++) {
    const mdg_name_parts name = mdg_parse_name(track->name);
    const bool is_step = track->is_time && strcmp(name.part, "step") == 0 && !mdg_is_scaling(&name);
    const bool changed = track->change_count > 0 || track->creep != 1;
    if (track->count < LEAST_POINTS || !(is_step || changed) || !mdg_is_wanted_case(source, &name)) continue;
    if (!mdg_is_selected(source, &(mdg_digest){.context = track->points[track->count - 1].context}, &name)) continue;
    MDG_RESERVE(arena, all->at, all->capacity, all->count + 1, error);
    all->at[all->count++] = (candidate){track, 4 * changed + 2 * is_step + !mdg_is_reference(&name), name.atom_count};
  }
  return MDG_OK;
}

static mdg_status add_point(mdg_plot *plot, mdg_curve_key *key, int32_t style, mdg_plot_point point, mdg_error *error) {
  static const char *const labels[] = {[MEASURED] = "a record", [FITTED] = "fitted level", [CHANGE] = "change point"};
  key->style = style;
  (void)snprintf(key->label, sizeof key->label, "%s", labels[style]);
  point.low = point.high = NAN;
  return mdg_plot_add(plot, key, point, error);
}

/* The timing of a track's name in the record of one of its points, as in mdg_timings_by_name. */
static mdg_status find_timing(const mdg_figure_source *source, const mdg_track *track, int64_t point, json_t *timing,
                              mdg_error *error) {
  int32_t r = 0;
  while (json_object_get(source->records[r], "context") != track->points[point].context) r++;
  MDG_JSON_EACH (row, json_object_get(source->records[r], "benchmarks"))
    if (strcmp(mdg_json_get_text(row, "run_name"), track->name) == 0)
      MDG_TRY(mdg_json_set(timing, mdg_json_get_text(row, "aggregate_name"), json_incref(row), error));
  return MDG_OK;
}

static mdg_status name_track(const mdg_figure_source *source, const mdg_track *track, bool names_machine,
                             mdg_curve_key *key, mdg_error *error) {
  const json_t *context = track->points[0].context;
  const mdg_name_parts name = mdg_parse_name(track->name);
  json_auto_t *timing = json_object();
  MDG_TRY(find_timing(source, track, 0, timing, error));
  const char *stage = mdg_json_get_text(json_object_get(timing, "median"), "stage");
  char what[MDG_NAME_SIZE], machine[MDG_NAME_SIZE];
  mdg_stage_label(name.part, what);
  if (*stage) (void)snprintf(what, sizeof what, "%s kernel", mdg_kernel_label(stage, name.part));
  const char *gpu = mdg_json_get_text(context, "gpu");
  mdg_short_device_name(*gpu ? gpu : mdg_json_get_text(context, "cpu"), machine);
  mdg_system_label(&name, key->title);
  mdg_text_append(key->note, MDG_NAME_SIZE, "%s, %s", track->is_time ? what : track->quantity, name.target);
  if (names_machine) mdg_text_append(key->note, MDG_NAME_SIZE, ", %s", machine);
  return MDG_OK;
}

/* x is in days since 1970. */
static mdg_status add_track(const mdg_figure_source *source, const mdg_track *track, bool names_machine, mdg_plot *plot,
                            mdg_error *error) {
  mdg_curve_key key = {.x_label = "UTC", .y_label = track->is_time ? "time (µs/step)" : track->quantity};
  (void)snprintf(key.panel, sizeof key.panel, "%d", plot->panel_count + 1);
  MDG_TRY(name_track(source, track, names_machine, &key, error));
  const mdg_change *change = track->changes;
  for (int64_t n = 0; n < track->count; n++) {
    const mdg_point *point = &track->points[n];
    const double day = point->date / SECONDS_A_DAY;
    json_auto_t *timing = json_object();
    MDG_TRY(find_timing(source, track, n, timing, error));
    const mdg_plot_point measured = {day, point->value, .is_noisy = mdg_time_of_timing(timing).is_noisy};
    MDG_TRY(add_point(plot, &key, MEASURED, measured, error));
    if (track->change_count > change - track->changes && change->first == n) {
      char *size;
      const double ratio = change++->ratio;
      MDG_TRY(mdg_text_printf(plot->arena, &size, error, ratio < 2 ? "%+.1f%%" : "×%.2g",
                              ratio < 2 ? 100 * (ratio - 1) : ratio));
      MDG_TRY(add_point(plot, &key, CHANGE, (mdg_plot_point){day, point->fitted, .name = size}, error));
      MDG_TRY(add_point(plot, &key, FITTED, (mdg_plot_point){day, point[-1].fitted}, error));
    }
    MDG_TRY(add_point(plot, &key, FITTED, (mdg_plot_point){day, point->fitted}, error));
  }
  return MDG_OK;
}

mdg_status mdg_compose_history(const mdg_figure_source *source, mdg_plot *plot, mdg_error *error) {
  candidates all = {0};
  for (int32_t r = 0; r < source->record_count; r++) MDG_TRY(add_machine(source, r, plot->arena, &all, error));
  for (int64_t drawn = 0; drawn < MDG_MOST_PANELS && drawn < all.count; drawn++) {
    candidate *best = all.at;
    for (candidate *c = all.at; c < all.at + all.count; c++)
      if (c->rank > best->rank || (c->rank == best->rank && c->atoms > best->atoms)) best = c;
    MDG_TRY(add_track(source, best->track, all.machine_count > 1, plot, error));
    best->rank = 0;
  }
  return MDG_OK;
}
