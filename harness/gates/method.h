/* What the gates that take steps need to tell the case's method from the kernel: runs of the reference with the same
 * settings. */
#ifndef MDG_HARNESS_GATES_METHOD_H
#define MDG_HARNESS_GATES_METHOD_H

#include "harness/gates/verdict.h"

/* Whether a run of the target is a run of the reference. */
bool mdg_target_is_reference(const mdg_trial *trial);

/* Points `*run` at the `bytes` that the trial's cache keeps under the formatted name, for every target of the warm
 * state. They are zeros when the name is new. */
__attribute__((format(printf, 5, 6))) mdg_status mdg_reference_memo(const mdg_trial *trial, size_t bytes, void **run,
                                                                    mdg_error *error, const char *format, ...);

/* Adds a check, or fails with the reason in `error`. */
typedef mdg_status mdg_gate_check(const mdg_trial *trial, mdg_error *error);

/* Whether `check` blows up on the reference. Nothing is recorded. */
mdg_status mdg_reference_blows_up(const mdg_trial *trial, mdg_gate_check *check, bool *blows_up, mdg_error *error);

/* Runs `check` and settles its status as mdg_gate_settle does, but a blow-up that the reference has too is a finding
 * about the case, on a check that could not tell. */
mdg_status mdg_gate_attempt(const mdg_trial *trial, const char *gate, const char *part, mdg_gate_check *check,
                            mdg_error *error);

__attribute__((format(printf, 2, 3))) void mdg_set_finding(json_t *details, const char *format, ...);

#endif
