/* Each measurement of one machine's records as a series by date, with its change points. docs/tracking.md has the
 * method. A history points into its records, which must outlive it. */
#ifndef MDG_HARNESS_RECORDS_SERIES_H
#define MDG_HARNESS_RECORDS_SERIES_H

#include <jansson.h>
#include <stdbool.h>

#include "mdgauge/arena.h"

/* The least slowdown that counts, unless the user gives another; and the chance of any false alarm among all rows. */
#define MDG_DEFAULT_THRESHOLD 0.015
#define MDG_FALSE_ALARM_RATE 0.01

typedef struct {
  const json_t *context; /* of its record */
  double date;           /* seconds since 1970, UTC */
  double value;          /* the median, in microseconds a step; or an error */
  double fitted;         /* what the steps and the creep give here */
} mdg_point;

typedef struct {
  int64_t first; /* the first point at the new level; never 0 */
  double ratio;  /* the new level over the old */
} mdg_change;

typedef struct {
  const char *name;     /* a run_name, or a check's name */
  const char *quantity; /* "time", or the kind of error */
  bool is_time;
  int64_t count, change_count;
  mdg_point *points; /* oldest first */
  mdg_change *changes;
  double creep; /* the ratio that a steady trend adds from the first point to the last; 1 if there is none */
} mdg_track;

typedef struct {
  int64_t count;
  mdg_track *tracks;
} mdg_history;

/* `records` are of one machine, in any order. One without a valid date is left out. */
mdg_status mdg_history_make(mdg_arena *arena, json_t *const *records, int64_t record_count, double threshold,
                            mdg_history *history, mdg_error *error);

/* Fills a track's changes, creep and fitted values from its points. `level` is the chance of a false alarm. */
mdg_status mdg_find_changes(mdg_arena *arena, mdg_track *track, double threshold, double level, mdg_error *error);

/* `context.date` in seconds since 1970; NaN unless it is in ISO 8601. */
double mdg_record_date(const json_t *record);

#endif
