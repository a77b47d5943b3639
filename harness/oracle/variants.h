/* Systems with other parameters, on which the gates can tell a kernel's faults from the model's. None of these
 * functions writes to what `system` points to. */
#ifndef MDG_HARNESS_ORACLE_VARIANTS_H
#define MDG_HARNESS_ORACLE_VARIANTS_H

#include "mdgauge/arena.h"
#include "mdgauge/system.h"

/* Shifts the pair energies to zero at their cut-offs, and makes a reaction field a conductor's if its force there is
 * large. Constraints and coupling stay. */
mdg_status mdg_molecules_shift(mdg_arena *arena, mdg_system *system, bool *changed, mdg_error *error);

/* Forces vanish at the cut-offs too, but for what a mesh leaves. No dispersion correction, constraints or coupling. */
mdg_status mdg_molecules_smooth(mdg_arena *arena, mdg_system *system, bool *changed, mdg_error *error);

/* Forces vanish at the cut-offs, but for what a mesh leaves. Constraints and coupling stay. */
mdg_status mdg_molecules_switch(mdg_arena *arena, mdg_system *system, mdg_error *error);

/* Forces vanish at the cut-offs exactly: a conductor's reaction field and a force switch take the place of a mesh. */
mdg_status mdg_molecules_unmesh(mdg_arena *arena, mdg_system *system, mdg_error *error);

/* The work of a step, in pair terms. A mesh point, with its two transforms, costs a CPU about as much as one. */
double mdg_pair_work(const mdg_system *system);
double mdg_mesh_work(const mdg_system *system);

/* Makes a mesh that costs more than the pairs do, as around a small molecule in a big box, coarser until it does not.
 * The potential is then another, but its forces are still its gradient. For any system. */
mdg_status mdg_coarsen_mesh(mdg_arena *arena, mdg_system *system, mdg_error *error);

/* The same cut-offs and exclusions, with atoms that may pass through each other. For any system. */
mdg_status mdg_disarm(mdg_arena *arena, mdg_system *system, mdg_error *error);

#endif
