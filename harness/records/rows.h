/* A record's rows by name, and the errors that its checks measure. */
#ifndef MDG_HARNESS_RECORDS_ROWS_H
#define MDG_HARNESS_RECORDS_ROWS_H

#include "harness/records/record.h"

/* Each of these makes an object, in the record's order, which the caller releases. NULL if memory runs out. */

/* The check of each name. Of two a failure counts first, then one that could not tell, a pass, and a skip. */
json_t *mdg_checks_by_name(const json_t *record);
/* For each run_name, {"median", "q1", "q3": those of these rows that it has, "repetitions": [the rows of those]}. */
json_t *mdg_timings_by_name(const json_t *record);

/* Of such a timing the median's row, or else its first. */
const json_t *mdg_timing_row(const json_t *timing);

/* A time in the unit of this label, such as "ps", in femtoseconds. NaN for a reduced unit. */
double mdg_femtoseconds(double time, const char *unit);
static inline double mdg_ns_per_day(double time_step_fs, double seconds_per_step) {
  return 1e-6 * time_step_fs * 86400 / seconds_per_step;
}

/* Whether the check is of a gate, and not of the work around the gates: warm-up, timing, a missing shard and so on. */
bool mdg_is_gate_check(const json_t *check);

/* An error that the first check of a gate holds. */
typedef struct {
  const char *gate, *key, *label;
  const char *interval_key; /* of its uncertainty; NULL where the gate gives none */
  bool is_extreme;          /* the largest of many errors, and so less steady than their RMS */
} mdg_measure;

/* Ends with a NULL gate. */
extern const mdg_measure mdg_measures[];

/* Its size; NaN unless the check is of the measure's gate, holds it, and could tell. */
double mdg_measured(const json_t *check, const mdg_measure *measure);

/* Adds KEY: [before, after] to the object `changes` for each difference between two contexts that could change a
 * timing, the commit aside. */
mdg_status mdg_context_changes(const json_t *before, const json_t *after, json_t *changes, mdg_error *error);

/* ranking.c. The ranking of back ends that were timed by turns, from a record's rows. docs/timing.md has the method,
 * and docs/records.md the members. */

/* Appends to the list `ranking` a row for each back end in each stage of each system, the fastest first, and after a
 * system's stages one for each back end that is unranked there. Only rows and checks that have `rivals` take part. */
mdg_status mdg_rank(const json_t *record, json_t *ranking, mdg_error *error);

/* `times` has for each back end a list with its microseconds in each round. Appends their rows. */
mdg_status mdg_rank_stage(const char *system, const char *stage, json_t *times, json_t *ranking, mdg_error *error);

#endif
