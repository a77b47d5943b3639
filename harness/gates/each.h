/* The entry of each gate, for the table. */
#ifndef MDG_HARNESS_GATES_EACH_H
#define MDG_HARNESS_GATES_EACH_H

#include "harness/gates/evaluate.h"
#include "harness/gates/gates.h"
#include "harness/gates/verdict.h"

/* Above this many atoms the gates take samples and shorter runs. */
enum { MDG_LARGE_SYSTEM = 20000 };

static inline bool mdg_is_large(const mdg_system *system) { return system->atom_count > MDG_LARGE_SYSTEM; }

mdg_status mdg_gate_forces(const mdg_trial *trial, mdg_error *error);
mdg_status mdg_gate_pairs(const mdg_trial *trial, mdg_error *error);
mdg_status mdg_gate_gradient(const mdg_trial *trial, mdg_error *error);
mdg_status mdg_gate_invariance(const mdg_trial *trial, mdg_error *error);
mdg_status mdg_gate_energy(const mdg_trial *trial, mdg_error *error);
mdg_status mdg_gate_constraints(const mdg_trial *trial, mdg_error *error);
mdg_status mdg_gate_ensemble(const mdg_trial *trial, mdg_error *error);
mdg_status mdg_ensemble_applies(const mdg_trial *trial, mdg_error *error);

/* The trial's warm state or its smooth variant, with its direct sum at the target's resolution. */
mdg_status mdg_gate_subject(const mdg_trial *trial, bool smooth, mdg_subject **subject, mdg_error *error);

/* The check forces/.../owned, for a back end other than the reference that can own a range of these atoms. */
mdg_status mdg_gate_owned(const mdg_trial *trial, mdg_error *error);

/* The check energy. */
mdg_status mdg_gate_drift(const mdg_trial *trial, mdg_error *error);

/* The data of that check's figure: the change of the energy per atom over time. */
mdg_status mdg_add_energy_series(const mdg_trial *trial, const mdg_system *system, int64_t count, const double *time,
                                 const double *change, mdg_error *error);

/* The check energy/.../order. */
mdg_status mdg_gate_order(const mdg_trial *trial, mdg_error *error);

/* The check energy/.../leapfrog. */
mdg_status mdg_gate_leapfrog(const mdg_trial *trial, mdg_error *error);

/* The same comparisons under the case's own integrator and thermostat, with no group coupled, which must change
 * nothing. */
mdg_status mdg_compare_idle_step(const mdg_trial *trial, mdg_worst *worst, mdg_error *error);

/* The check energy/.../integrator, for velocity Verlet and Langevin dynamics. */
mdg_status mdg_gate_integrator(const mdg_trial *trial, mdg_error *error);

/* The check energy/.../noise, for Langevin dynamics. */
mdg_status mdg_gate_noise(const mdg_trial *trial, mdg_error *error);

/* The check energy/.../coupled, for a system with a thermostat, a barostat or groups for the centre of mass. */
mdg_status mdg_gate_coupled(const mdg_trial *trial, mdg_error *error);

/* Adds the check whose value is the worst error over its limit. `details` may be NULL, and is released. */
mdg_status mdg_gate_judge_worst(const mdg_trial *trial, const char *gate, const char *part, const mdg_worst *worst,
                                json_t *details, mdg_error *error);

/* The same for a gate's first check, if it would have failed forces with a relative error of `seen`. Where that is
 * too large, the check could not tell. */
mdg_status mdg_gate_judge_forces(const mdg_trial *trial, const char *gate, const mdg_worst *worst, double seen,
                                 json_t *details, mdg_error *error);

/* approach.c. Forces after the atoms have moved. A back end is opened elsewhere and brought to the warm state through
 * `set_state`, so that whatever it kept from before, such as a stale list, shows against the answers that the gate
 * already has. */

typedef mdg_status mdg_arrival(void *context, const mdg_outputs *outputs, const char *occasion, mdg_error *error);

/* Calls `arrived` once for each way in, with `outputs` evaluated at the warm state. */
mdg_status mdg_approach_warm_state(const mdg_trial *trial, const mdg_outputs *outputs, mdg_arrival *arrived,
                                   void *context, mdg_error *error);

/* A whole back end may rebuild its list at each `set_state`, and never in `run`. So it also comes in by its own steps.
 * They end only near the warm state, so `outputs` are compared with a direct sum there. */
mdg_status mdg_approach_by_steps(const mdg_trial *trial, const mdg_outputs *outputs, mdg_worst *worst,
                                 mdg_error *error);

/* method.c. What the gates that take steps need to tell the case's method from the kernel: runs of the reference with
 * the same settings. */

/* Whether a run of the target is a run of the reference. */
bool mdg_target_is_reference(const mdg_trial *trial);

/* Points `*run` at the `bytes` that the trial's cache keeps under the formatted name, for every target of the warm
 * state. They are zeros when the name is new. */
__attribute__((format(printf, 5, 6))) mdg_status mdg_reference_memo(const mdg_trial *trial, size_t bytes, void **run,
                                                                    mdg_error *error, const char *format, ...);

/* Adds a check, or fails with the reason in `error`. */
typedef mdg_status mdg_gate_check(const mdg_trial *trial, mdg_error *error);

/* Runs `check` and settles its status as mdg_gate_settle does, but a blow-up that the reference has too is a finding
 * about the case, on a check that could not tell. */
mdg_status mdg_gate_attempt(const mdg_trial *trial, const char *gate, const char *part, mdg_gate_check *check,
                            mdg_error *error);

__attribute__((format(printf, 2, 3))) void mdg_set_finding(json_t *details, const char *format, ...);

#endif
