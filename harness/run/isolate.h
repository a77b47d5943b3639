/* Keeping a plug-in's faults away from the run: whatever calls into it does so in a process of its own. */
#ifndef MDG_HARNESS_RUN_ISOLATE_H
#define MDG_HARNESS_RUN_ISOLATE_H

#include "harness/gates/gates.h"
#include "harness/run/processes.h"

/* Loads a library, or for a NULL `path` takes the request's `plugin`, with the back end of this `name`, if not NULL, as
 * its --rest. With `isolated` it is first tried in a child, and the table leaves out the entries that would reach its
 * device. */
mdg_status mdg_load_named_plugin(const mdg_call *call, const char *path, const char *name, bool isolated,
                                 const mdg_adapter **adapter, mdg_error *error);

/* mdg_gate_run and mdg_time_job for a plug-in. A crash, a hang or an error of its own becomes a failed check.
 * MDG_ERROR_MEMORY says nothing of whether it is right: it stops the run, or beside other back ends
 * "could not tell". */
mdg_status mdg_isolated_gate(const mdg_call *call, const mdg_job *job, const mdg_gate *gate, const mdg_trial *trial,
                             mdg_error *error);
mdg_status mdg_isolated_part(const mdg_call *call, const mdg_job *job, const char *part, const mdg_trial *trial,
                             mdg_error *error);

/* Adds the records of a part's processes to the trial's; or, if they ended with an error, the part's check. */
mdg_status mdg_take_outcome(const mdg_call *call, const mdg_trial *trial, const char *part, mdg_status status,
                            const mdg_error *cause, const json_t *children, mdg_error *error);

/* Runs a command of our own program for at most --plugin-timeout. An error, with the cause, unless it exits with 0. */
mdg_status mdg_run_isolated(const mdg_call *call, const char *const *command, mdg_error *error);

/* What such a child does: the gate of this name, or with an empty name the timing. */
mdg_status mdg_do_isolated_part(const mdg_call *call, const mdg_case *input, const mdg_bench *bench, const char *gate,
                                bool scaling, mdg_error *error);

#endif
