/* The exact answer that LINCS approaches and SETTLE gives: SHAKE, iterated until only rounding is left. */
#ifndef MDG_HARNESS_ORACLE_SHAKE_H
#define MDG_HARNESS_ORACLE_SHAKE_H

#include "core/groups.h"
#include "harness/model/model.h"

typedef struct {
  const mdg_system *system; /* for its masses and its box */
  mdg_mat3 reciprocal;
  int64_t count;
  mdg_constraint *constraint; /* the topology's, then three for each rigid molecule */
  mdg_groups groups;
} mdg_shake;

/* `system` must have a topology, and outlive the result. */
mdg_status mdg_shake_prepare(mdg_arena *arena, const mdg_system *system, mdg_shake *shake, mdg_error *error);

/* From the constraint's second atom to the nearest image of its first. */
mdg_vec3 mdg_shake_bond(const mdg_shake *shake, const mdg_vec3 *position, int64_t constraint);

/* Sets each atom's `correction`: what forces along the bonds at `before` must add to `position` for every length to be
 * right. MDG_ERROR_UNSTABLE, with the atoms, where there is none. */
mdg_status mdg_shake_solve(const mdg_shake *shake, const mdg_vec3 *before, const mdg_vec3 *position,
                           mdg_vec3 *correction, mdg_error *error);

/* RATTLE: takes out of `velocity` what would change a length at `position`. */
mdg_status mdg_shake_project(const mdg_shake *shake, const mdg_vec3 *position, mdg_vec3 *velocity, mdg_error *error);

/* Constrains the system's positions, and then its velocities: staggered ones so that a step back in time keeps the
 * lengths too, and others by mdg_shake_project. */
mdg_status mdg_shake_start(const mdg_system *system, mdg_error *error);

#endif
