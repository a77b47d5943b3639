/* The ranking of back ends that were timed by turns, from a record's rows. docs/timing.md has the method, and
 * docs/records.md the members. */
#ifndef MDG_HARNESS_RECORDS_RANKING_H
#define MDG_HARNESS_RECORDS_RANKING_H

#include "harness/records/record.h"

/* Appends to the list `ranking` a row for each back end in each stage of each system, the fastest first, and after a
 * system's stages one for each back end that is unranked there. Only rows and checks that have `rivals` take part. */
mdg_status mdg_rank(const json_t *record, json_t *ranking, mdg_error *error);

/* `times` has for each back end a list with its microseconds in each round. Appends their rows. */
mdg_status mdg_rank_stage(const char *system, const char *stage, json_t *times, json_t *ranking, mdg_error *error);

#endif
