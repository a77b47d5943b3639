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

static bool is_wanted(mdg_names cases, const mdg_name_parts *name) {
  for (int64_t c = 0; c < cases.count; c++)
    if (mdg_is_named(name, cases.at[c])) return true;
  return cases.count == 0;
}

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
    if (track->count < LEAST_POINTS || !(is_step || changed) || !is_wanted(source->cases, &name)) continue;
    MDG_RESERVE(arena, all->at, all->capacity, all->count + 1, error);
    all->at[all->count++] = (candidate){track, 4 * changed + 2 * is_step + !mdg_is_reference(&name), name.atom_count};
  }
  return MDG_OK;
}

static mdg_status add_point(mdg_plot *plot, mdg_curve_key *key, int32_t style, double x, double y, const char *name,
                            mdg_error *error) {
  static const char *const labels[] = {[MEASURED] = "a record", [FITTED] = "fitted level", [CHANGE] = "change point"};
  key->style = style;
  (void)snprintf(key->label, sizeof key->label, "%s", labels[style]);
  return mdg_plot_add(plot, key, (mdg_plot_point){x, y, NAN, NAN, name}, error);
}

static mdg_status add_track(const mdg_track *track, bool names_machine, mdg_plot *plot, mdg_error *error) {
  const json_t *context = track->points[0].context;
  const char *gpu = mdg_json_get_text(context, "gpu");
  char *x_label, *y_label;
  MDG_TRY(mdg_text_printf(plot->arena, &x_label, error, "time since %.10s (days)", mdg_json_get_text(context, "date")));
  MDG_TRY(mdg_text_printf(plot->arena, &y_label, error, "%s%s", track->quantity, track->is_time ? " (µs/step)" : ""));
  mdg_curve_key key = {.x_label = x_label, .y_label = y_label};
  (void)snprintf(key.panel, sizeof key.panel, "%s%s%s%s%s", track->name, track->is_time ? "" : ": ",
                 track->is_time ? "" : track->quantity, names_machine ? ", " : "",
                 !names_machine ? ""
                 : *gpu         ? gpu
                                : mdg_json_get_text(context, "cpu"));
  const mdg_change *change = track->changes;
  for (int64_t n = 0; n < track->count; n++) {
    const double day = (track->points[n].date - track->points[0].date) / SECONDS_A_DAY;
    MDG_TRY(add_point(plot, &key, MEASURED, day, track->points[n].value, NULL, error));
    if (track->change_count > change - track->changes && change->first == n) {
      char *size;
      const double ratio = change++->ratio;
      MDG_TRY(mdg_text_printf(plot->arena, &size, error, ratio < 2 ? "%+.1f%%" : "×%.2g",
                              ratio < 2 ? 100 * (ratio - 1) : ratio));
      MDG_TRY(add_point(plot, &key, CHANGE, day, track->points[n].fitted, size, error));
      MDG_TRY(add_point(plot, &key, FITTED, day, track->points[n - 1].fitted, NULL, error));
    }
    MDG_TRY(add_point(plot, &key, FITTED, day, track->points[n].fitted, NULL, error));
  }
  return MDG_OK;
}

mdg_status mdg_gather_history(const mdg_figure_source *source, mdg_plot *plot, mdg_error *error) {
  candidates all = {0};
  for (int32_t r = 0; r < source->record_count; r++) MDG_TRY(add_machine(source, r, plot->arena, &all, error));
  for (int64_t drawn = 0; drawn < MDG_MOST_PANELS && drawn < all.count; drawn++) {
    candidate *best = all.at;
    for (candidate *c = all.at; c < all.at + all.count; c++)
      if (c->rank > best->rank || (c->rank == best->rank && c->atoms > best->atoms)) best = c;
    MDG_TRY(add_track(best->track, all.machine_count > 1, plot, error));
    best->rank = 0;
  }
  return MDG_OK;
}
