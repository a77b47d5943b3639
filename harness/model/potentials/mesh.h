/* The mesh of PME and LJ-PME in the model. Its parameters lie with those of the pairs, whose variants change both. */
#ifndef MDG_HARNESS_MODEL_POTENTIALS_MESH_H
#define MDG_HARNESS_MODEL_POTENTIALS_MESH_H

#include "harness/model/potential.h"

extern const mdg_potential mdg_mesh_kind;

static inline bool mdg_has_mesh(const mdg_system *system) { return mdg_is_active(&mdg_mesh_kind, system); }

/* The work of a step in pair terms; 0 without a mesh. A point, with its two transforms, costs a CPU about one. */
double mdg_mesh_work(const mdg_system *system);

/* Makes a mesh that costs more than the pairs do, as around a small molecule in a big box, coarser until it does not.
 * The potential is then another, but its forces are still its gradient. For any system. */
mdg_status mdg_coarsen_mesh(mdg_arena *arena, mdg_system *system, mdg_error *error);

/* The rest are for a system that has a mesh. */

/* The fractions of the box's edges that are whole cells, and nearest to `fraction`. */
mdg_vec3 mdg_mesh_whole_cells(const mdg_system *system, mdg_vec3 fraction);

/* For a box whose first two edges have changed places. */
mdg_status mdg_mesh_swap_axes(mdg_arena *arena, mdg_system *system, mdg_error *error);

/* Whether copies along this axis have the forces of the original. */
bool mdg_mesh_repeats(const mdg_system *system, int64_t axis);

#endif
