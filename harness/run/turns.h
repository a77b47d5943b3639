/* Timing several back ends by turns, so that a drift in clocks or load falls on all alike. docs/timing.md has the
 * method. */
#ifndef MDG_HARNESS_RUN_TURNS_H
#define MDG_HARNESS_RUN_TURNS_H

#include "harness/gates/gates.h"
#include "harness/run/campaign.h"
#include "harness/timing/timing.h"

/* A target of the case. One that is not `timed` needs only `trial`, and is named as unranked. */
typedef struct {
  mdg_trial trial;
  bool timed;
  mdg_bench bench;
  int32_t scaling_threads; /* as for mdg_time_job */
} mdg_rival;

/* Adds their rows, with a repetition for each round. One that fails in a turn gets a `timing` check and no rows, and
 * the others go on. The case's checks start at number `first_check`. */
mdg_status mdg_time_by_turns(const mdg_call *call, const mdg_job *job, const mdg_rival *rivals, int32_t count,
                             size_t first_check, mdg_error *error);

#endif
