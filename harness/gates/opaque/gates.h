/* The gates for a potential that has no reference. docs/potentials.md says what each checks, and
 * docs/potential-limits.md why its limit is what it is. */
#ifndef MDG_HARNESS_GATES_OPAQUE_GATES_H
#define MDG_HARNESS_GATES_OPAQUE_GATES_H

#include "harness/gates/evaluate.h"
#include "harness/gates/gates.h"

mdg_status mdg_opaque_forces(const mdg_trial *trial, mdg_error *error);
mdg_status mdg_opaque_gradient(const mdg_trial *trial, mdg_error *error);
mdg_status mdg_opaque_invariance(const mdg_trial *trial, mdg_error *error);
mdg_status mdg_opaque_energy(const mdg_trial *trial, mdg_error *error);
mdg_status mdg_opaque_continuity(const mdg_trial *trial, mdg_error *error);

/* Moves each atom by `distance` in a random direction. */
mdg_status mdg_scatter_atoms(const mdg_system *system, double distance, uint64_t seed, mdg_error *error);

/* What stands in for the reference's steps: leap-frog on the forces of a new instance of `target`, from the state of
 * `start`, whose velocities are half a step behind, to `end`. Orientations stay as they are. */
mdg_status mdg_leapfrog_on_forces(const mdg_target *target, const mdg_system *start, int64_t steps,
                                  const mdg_state *end, mdg_error *error);

/* What stands in for the reference's forces: holds `timed` against those of a new instance, which the gates passed. */
mdg_status mdg_compare_with_untimed(const mdg_target *target, const mdg_system *system, const mdg_outputs *timed,
                                    const char *occasion, mdg_worst *worst, mdg_error *error);

#endif
