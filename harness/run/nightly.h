/* What the parts of `nightly` share. */
#ifndef MDG_HARNESS_RUN_NIGHTLY_H
#define MDG_HARNESS_RUN_NIGHTLY_H

#include "core/files.h"
#include "harness/run/campaign.h"

/* Runs the request's task, files the record, and judges it against the machine's earlier ones. */
mdg_status mdg_perform_nightly(mdg_call *call, mdg_error *error);
/* Runs nothing, and accepts the machine's latest night. */
mdg_status mdg_accept_nightly(mdg_call *call, mdg_error *error);

/* nights.c. The caller holds the machine's `folder`. */

/* Files the record of a run that ended with `status`, and gives the verdict. `draft` may be NULL. Unless `*filed`, what
 * the record can be made from again must stay, as `draft` does. */
mdg_status mdg_night_conclude(mdg_call *call, const char *folder, json_t *record, mdg_status status, const char *draft,
                              bool *filed, mdg_error *error);
/* Files what another run left in `draft`, and removes that. */
mdg_status mdg_night_file_part(const mdg_call *call, const char *folder, json_t *record, const char *draft,
                               mdg_error *error);
/* Accepts the latest record there, and gives its verdict anew. */
mdg_status mdg_night_accept_latest(mdg_call *call, const char *folder, mdg_error *error);

/* resume.c */

enum { MDG_RUN_ID_SIZE = 17 };

/* The same only for runs with the same executable, libraries, plug-in, input files and options, on one
 * `device`, which may be empty. It reads each case of the plan. */
mdg_status mdg_run_id(const mdg_call *call, const mdg_plan *plan, const char *device, char id[MDG_RUN_ID_SIZE],
                      mdg_error *error);
/* Notes in the record that the run `id` has finished its first `jobs` jobs, and that all its rows are of those. */
mdg_status mdg_resume_mark(json_t *record, const char *id, int64_t jobs, mdg_error *error);
/* The jobs that the record says are finished; 0 without such a mark. */
int64_t mdg_resume_jobs(const json_t *record);
/* If the record is of the run `id`, takes it back to its mark and returns true. */
bool mdg_resume_rewind(json_t *record, const char *id);

/* slurm.c */

/* Where a shard keeps its record in `folder`, while it runs and when it has ended. */
mdg_status mdg_shard_path(const char *folder, int64_t index, bool finished, char path[PATH_MAX], mdg_error *error);
/* Runs the shards as a job array that works in `folder`, and merges what they left. The caller holds the folder. */
mdg_status mdg_slurm_run(const mdg_call *call, int64_t shards, const char *folder, json_t **record, mdg_error *error);
/* Removes the shards' records, so that the next run starts anew. Their logs stay. */
mdg_status mdg_slurm_clear(int64_t shards, const char *folder, mdg_error *error);

#endif
