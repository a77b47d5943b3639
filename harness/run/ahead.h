/* --jobs: checking several cases at a time, each in a process of its own, ahead of the run.
 *
 * The run then goes through its plan as ever. It takes a case's checks and warm state from here, and times it with the
 * machine to itself. A case whose process met any trouble is left to the run, which deals with it in the usual way. So
 * a GPU that admits one process, or has memory for one case, costs time and changes no verdict. */
#ifndef MDG_HARNESS_RUN_AHEAD_H
#define MDG_HARNESS_RUN_AHEAD_H

#include "harness/run/campaign.h"
#include "harness/run/handover.h"

#define MDG_CHECKING_COMMAND "checking-process"

typedef struct {
  json_t *record;        /* the rows that the run has yet to take; NULL if it must check the case itself */
  mdg_shared_file state; /* the warm state, if the case is timed */
} mdg_checked_job;

/* One for each job of the plan, or none. */
typedef struct {
  mdg_checked_job *jobs;
  int64_t count;
} mdg_ahead;

void mdg_ahead_clear(mdg_ahead *ahead);
void mdg_checked_job_clear(mdg_checked_job *job);

/* Checks the shard's jobs, if the request lets several run at a time. A stop meanwhile saves them with `record`. */
mdg_status mdg_check_ahead(const mdg_call *call, const mdg_plan *plan, mdg_shard shard, bool has_gpu,
                           const json_t *record, mdg_ahead *ahead, mdg_error *error);

/* Fails unless the job was checked on the files that `record` notes for its case. */
mdg_status mdg_require_same_inputs(const mdg_checked_job *job, const mdg_case *input, const json_t *record,
                                   mdg_error *error);

/* Moves the rows of one target to `record`. */
mdg_status mdg_take_checks(mdg_checked_job *job, const mdg_target *target, json_t *record, mdg_error *error);

/* For a run that ends early: adds the rows that it has not taken. */
mdg_status mdg_add_untaken(const mdg_ahead *ahead, json_t *record, mdg_error *error);
/* mdg_keep_update, with those rows. */
mdg_status mdg_keep_with_untaken(const mdg_ahead *ahead, const json_t *record, const char *under_way, mdg_error *error);

/* What each process does, with the request's first case, and the two files that it shares with its parent. */
mdg_status mdg_check_for_parent(mdg_call *call, const char *state_path, const char *rows_path, mdg_error *error);

#endif
