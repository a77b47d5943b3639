/* The entry of each gate, for the table. */
#ifndef MDG_HARNESS_GATES_EACH_H
#define MDG_HARNESS_GATES_EACH_H

#include "harness/gates/evaluate.h"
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

/* The check energy/.../order. */
mdg_status mdg_gate_order(const mdg_trial *trial, mdg_error *error);

/* The check energy/.../leapfrog. */
mdg_status mdg_gate_leapfrog(const mdg_trial *trial, const mdg_subject *subject, mdg_error *error);

/* The check energy/.../coupled, for a system with a thermostat or a barostat. */
mdg_status mdg_gate_coupled(const mdg_trial *trial, mdg_error *error);

/* Adds the check whose value is the worst error over its limit. `details` may be NULL, and is released. */
mdg_status mdg_gate_judge_worst(const mdg_trial *trial, const char *gate, const char *part, const mdg_worst *worst,
                                json_t *details, mdg_error *error);

/* The same for a gate's first check, if it would have failed forces with a relative error of `seen`. Where that is
 * too large, the check could not tell. */
mdg_status mdg_gate_judge_forces(const mdg_trial *trial, const char *gate, const mdg_worst *worst, double seen,
                                 json_t *details, mdg_error *error);

#endif
