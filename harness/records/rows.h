/* A record's rows by name, and the errors that its checks measure. */
#ifndef MDG_HARNESS_RECORDS_ROWS_H
#define MDG_HARNESS_RECORDS_ROWS_H

#include "harness/records/record.h"

/* Of two checks with one name a failure counts first, then one that could not tell, a pass, and a skip. */
bool mdg_check_outranks(const json_t *check, const json_t *other);

/* Each of these makes an object, in the record's order, which the caller releases. NULL if memory runs out. */

/* The check of each name. */
json_t *mdg_checks_by_name(const json_t *record);
/* For each run_name, {"median": its median's row, if it has one, "repetitions": [the rows of those]}. */
json_t *mdg_timings_by_name(const json_t *record);

/* Of such a timing the median's row, or else its first. */
const json_t *mdg_timing_row(const json_t *timing);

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

/* The name of a member of the context that differs between two records, with both values. */
typedef struct {
  const char *key;
  bool is_hardware;
  char before[MDG_NAME_SIZE], after[MDG_NAME_SIZE];
} mdg_context_change;

enum { MDG_MAX_CONTEXT_CHANGES = 24 };

/* What differs between two contexts that could change a timing, the commit aside. Returns the count. */
int mdg_context_changes(const json_t *before, const json_t *after, mdg_context_change changes[MDG_MAX_CONTEXT_CHANGES]);
/* {KEY: [before, after], ...}; NULL if memory runs out. */
json_t *mdg_context_changes_json(const mdg_context_change *changes, int count);

/* ranking.c. The ranking of back ends that were timed by turns, from a record's rows. docs/timing.md has the method,
 * and docs/records.md the members. */

/* Appends to the list `ranking` a row for each back end in each stage of each system, the fastest first, and after a
 * system's stages one for each back end that is unranked there. Only rows and checks that have `rivals` take part. */
mdg_status mdg_rank(const json_t *record, json_t *ranking, mdg_error *error);

/* `times` has for each back end a list with its microseconds in each round. Appends their rows. */
mdg_status mdg_rank_stage(const char *system, const char *stage, json_t *times, json_t *ranking, mdg_error *error);

#endif
