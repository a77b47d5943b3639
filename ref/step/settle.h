/* SETTLE, for the topology's rigid three-site molecules. */
#ifndef MDG_REF_STEP_SETTLE_H
#define MDG_REF_STEP_SETTLE_H

#include "ref/step/move.h"

/* Constrains the move. `virial`, unless NULL, is set to the sum of r_a F_b of the constraint forces at t.
 * MDG_ERROR_UNSTABLE, with the step and the atoms, when a molecule turns too far. A system may have none. */
mdg_status mdg_ref_settle_apply(const mdg_ref_move *move, mdg_mat3 *virial, mdg_error *error);

/* Takes out of the move's velocities what would change a length at `before`. Positions are left alone. */
void mdg_ref_settle_project(const mdg_ref_move *move);

/* The least that one call with velocities must move and compute. */
void mdg_ref_settle_cost(const mdg_system *system, double *bytes, double *flops);

#endif
