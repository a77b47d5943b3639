/* `check --shrink`. */
#ifndef MDG_HARNESS_RUN_SHRINK_H
#define MDG_HARNESS_RUN_SHRINK_H

#include "harness/gates/gates.h"
#include "harness/run/campaign.h"

/* mdg_gate_run in another process, which reads the job's case for itself. */
typedef mdg_status mdg_distant_gate(const mdg_call *call, const mdg_job *job, const mdg_gate *gate,
                                    const mdg_trial *trial, mdg_error *error);

/* Finds out before any work whether --shrink could write its files in place of nothing that is the user's. */
mdg_status mdg_check_shrink_folder(const mdg_call *call, mdg_error *error);

/* For after each gate of a trial whose checks start at number `first`: under --shrink, shrinks the trial's first
 * failure if that is of this gate. `distant` may be NULL. */
mdg_status mdg_shrink_first_failure(const mdg_call *call, mdg_distant_gate *distant, const mdg_gate *gate,
                                    const mdg_trial *trial, size_t first, mdg_error *error);

#endif
