/* What `check`, `bench` and `suite` share: gates, and timings of what passed, over cases and targets. */
#ifndef MDG_HARNESS_RUN_CAMPAIGN_H
#define MDG_HARNESS_RUN_CAMPAIGN_H

#include <jansson.h>

#include "harness/gates/gates.h"
#include "harness/peers/peers.h"
#include "harness/run/choice.h"

/* One case at one size. */
typedef struct {
  mdg_case_request request;
  bool timed, scaling, gpu_only;
  bool for_speedup; /* runs only if there is a GPU, with the gates of forces and constraints and half the time limit */
} mdg_job;

static inline bool mdg_job_covers(const mdg_job *job, const mdg_target *target) {
  return !job->gpu_only || target->backend->uses_gpu;
}

typedef struct {
  mdg_job *jobs;
  int64_t count, capacity;
  mdg_peers *peers;      /* NULL unless the timings take turns with an engine's */
  const char *run_id;    /* NULL, or the mark under which the record is saved after each job, to be resumed */
  const char *warm_path; /* NULL, or the file that gets the warm state, for the process that will time the job */
} mdg_plan;

/* The built-in cases that a record times, or checks if it times none. */
mdg_status mdg_plan_record(const mdg_call *call, const json_t *record, mdg_plan *plan, mdg_error *error);
/* The cases of the request's task. */
mdg_status mdg_plan_task(const mdg_call *call, mdg_plan *plan, mdg_error *error);

typedef struct {
  int64_t index, count; /* the index is from 1 */
} mdg_shard;

/* 1 of 1 without --shard. */
mdg_status mdg_shard_read(const mdg_request *request, mdg_shard *shard, mdg_error *error);
mdg_status mdg_shard_mark(json_t *record, mdg_shard shard, const mdg_plan *plan, mdg_error *error);

/* Runs the plan's shard. `*record` starts as NULL, or as a record to resume.
 * `*record`, which the caller releases, holds what finished even if the run was stopped.
 * From now until the run is concluded, a stop saves that to `record_path`, unless it is NULL. */
mdg_status mdg_campaign_run(mdg_call *call, const mdg_plan *plan, const char *record_path, json_t **record,
                            mdg_error *error);

/* Where the record goes; each may be NULL. */
typedef struct {
  const char *record_path, *report_folder;
  const json_t *against;                          /* a record to compare it with */
  const struct mdg_record_comparison *comparison; /* or a comparison that is made already */
  /* A report draws the history of the latest whole ones of these. The oldest is first. */
  json_t *const *earlier;
  int64_t earlier_count;
  bool replaces; /* the record takes the place of one at its path even if this run was stopped */
} mdg_destination;

/* Saves, reports, compares and shows the record of a run that ended with `status`, and fills the result. */
mdg_status mdg_campaign_conclude(mdg_call *call, json_t *record, mdg_status status, mdg_destination to,
                                 mdg_error *error);
/* Runs the plan, and concludes. */
mdg_status mdg_campaign_deliver(mdg_call *call, const mdg_plan *plan, mdg_destination to, mdg_error *error);

/* Plans the request's task, and delivers. */
mdg_status mdg_perform_task(mdg_call *call, mdg_error *error);
/* The same for `peers`: one target, whose timings take turns with an engine's. */
mdg_status mdg_perform_peers(mdg_call *call, mdg_error *error);

/* shrink.c. `check --shrink`. */

/* Finds out before any work whether --shrink could write its files in place of nothing that is the user's. */
mdg_status mdg_check_shrink_folder(const mdg_call *call, mdg_error *error);

/* For after each gate of a trial whose checks start at number `first`: under --shrink, shrinks the trial's first
 * failure if that is of this gate. */
mdg_status mdg_shrink_first_failure(const mdg_call *call, const mdg_gate *gate, const mdg_trial *trial, size_t first,
                                    mdg_error *error);

#endif
