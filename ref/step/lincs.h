/* LINCS, for the topology's constraints, at its order and number of iterations. */
#ifndef MDG_REF_STEP_LINCS_H
#define MDG_REF_STEP_LINCS_H

#include "ref/step/move.h"

typedef struct mdg_ref_lincs mdg_ref_lincs;

/* Finds which constraints are coupled. The arena owns the result. A system may have no constraints. */
mdg_status mdg_ref_lincs_create(mdg_arena *arena, const mdg_system *system, mdg_ref_lincs **result, mdg_error *error);

/* Constrains the move. `virial`, unless NULL, is set to the sum of r_a F_b of the constraint forces at t.
 * MDG_ERROR_UNSTABLE, with the step and the atoms, when a bond turns too far. */
mdg_status mdg_ref_lincs_apply(mdg_ref_lincs *lincs, const mdg_ref_move *move, mdg_mat3 *virial, mdg_error *error);

/* Takes out of the move's velocities what would change a length at `before`. Positions are left alone. */
void mdg_ref_lincs_project(const mdg_ref_lincs *lincs, const mdg_ref_move *move);

/* The least that one call with velocities must move and compute. */
void mdg_ref_lincs_cost(const mdg_ref_lincs *lincs, double *bytes, double *flops);

#endif
