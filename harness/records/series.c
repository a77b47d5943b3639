#include "harness/records/series.h"

#include <math.h>
#include <string.h>
#include <time.h>

#include "core/json.h"
#include "harness/records/rows.h"

/* An error must double to count as changed. */
static const double ERROR_THRESHOLD = 1;

double mdg_record_date(const json_t *record) {
  struct tm date = {0}, zone = {0};
  const char *rest = strptime(mdg_context_text(record, "date"), "%Y-%m-%d", &date);
  if (rest && *rest) rest = *rest == 'T' || *rest == ' ' ? strptime(rest + 1, "%H:%M:%S", &date) : NULL;
  if (rest && *rest == '.') rest += 1 + strspn(rest + 1, "0123456789");
  if (rest && *rest) rest = strptime(rest, "%z", &zone);
  return rest && !*rest ? (double)(timegm(&date) - zone.tm_gmtoff) : NAN;
}

typedef struct {
  const json_t *record;
  double date;
  int64_t position;
} dated;

static int by_date(const void *a, const void *b) {
  const dated *left = a, *right = b;
  if (left->date != right->date) return left->date > right->date ? 1 : -1;
  return left->position > right->position ? 1 : -1;
}

typedef struct {
  mdg_arena *arena;
  mdg_history *history;
  int64_t capacity, record_count;
  json_t *positions; /* of each track, by its quantity and name */
} collector;

static mdg_status add_point(collector *c, const dated *from, const char *name, const char *quantity, double value,
                            mdg_error *error) {
  if (!(value > 0)) return MDG_OK;
  char key[2 * MDG_NAME_SIZE];
  (void)snprintf(key, sizeof key, "%s/%s", quantity, name);
  mdg_history *history = c->history;
  const json_t *position = json_object_get(c->positions, key);
  const int64_t t = position ? json_integer_value(position) : history->count;
  if (!position) {
    MDG_TRY(mdg_json_status(json_object_set_new_nocheck(c->positions, key, json_integer(t)), error));
    MDG_RESERVE(c->arena, history->tracks, c->capacity, t + 1, error);
    history->count++;
  }
  mdg_track *track = &history->tracks[t];
  if (!position) {
    *track = (mdg_track){.name = name, .quantity = quantity, .is_time = strcmp(quantity, "time") == 0};
    MDG_NEW(c->arena, track->points, c->record_count, error);
  }
  const json_t *context = json_object_get(from->record, "context");
  const bool repeated =
      track->count == c->record_count || (track->count && track->points[track->count - 1].context == context);
  if (!repeated) track->points[track->count++] = (mdg_point){context, from->date, value, value};
  return MDG_OK;
}

/* A drift is mostly within its own interval, and an extreme is too unsteady, to make a series. */
static mdg_status add_record(collector *c, const dated *from, mdg_error *error) {
  const json_t *rows = json_object_get(from->record, "benchmarks"), *checks = json_object_get(from->record, "checks");
  MDG_JSON_EACH (row, rows) {
    if (strcmp(mdg_json_get_text(row, "aggregate_name"), "median") == 0)
      MDG_TRY(add_point(c, from, mdg_json_get_text(row, "run_name"), "time", mdg_record_microseconds(row), error));
  }
  MDG_JSON_EACH (check, checks)
    for (const mdg_measure *measure = mdg_measures; measure->gate; measure++) {
      if (measure->interval_key || measure->is_extreme) continue;
      MDG_TRY(
          add_point(c, from, mdg_json_get_text(check, "name"), measure->label, mdg_measured(check, measure), error));
    }
  return MDG_OK;
}

mdg_status mdg_history_make(mdg_arena *arena, json_t *const *records, int64_t record_count, double threshold,
                            mdg_history *history, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  json_auto_t *positions = json_object();
  collector c = {.arena = arena, .history = history, .positions = positions};
  *history = (mdg_history){0, NULL};
  dated *order;
  MDG_NEW(&scratch, order, record_count, error);
  for (int64_t r = 0; r < record_count; r++) {
    order[c.record_count] = (dated){records[r], mdg_record_date(records[r]), r};
    c.record_count += !isnan(order[c.record_count].date);
  }
  qsort(order, (size_t)c.record_count, sizeof *order, by_date);
  for (int64_t r = 0; r < c.record_count; r++) MDG_TRY(add_record(&c, &order[r], error));
  for (int64_t t = 0; t < history->count; t++) {
    mdg_track *track = &history->tracks[t];
    MDG_TRY(mdg_find_changes(arena, track, track->is_time ? threshold : ERROR_THRESHOLD,
                             MDG_FALSE_ALARM_RATE / (double)history->count, error));
  }
  return MDG_OK;
}
