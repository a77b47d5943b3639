/* The part of the `known` gate that derives a crystal's properties from a back end and compares them with print. */
#ifndef MDG_HARNESS_GATES_PUBLISHED_H
#define MDG_HARNESS_GATES_PUBLISHED_H

#include "harness/engines/answers.h"
#include "harness/gates/gates.h"

/* The crystal that is strained: eight cubic cells of diamond with the potential of `source`, at rest. */
mdg_status mdg_published_crystal(mdg_arena *arena, const mdg_system *source, double lattice_constant,
                                 mdg_system *crystal, mdg_error *error);

/* Adds the checks cohesive_energy, c11, c12 and c44. `rounding`, in eV an atom, bounds the back end's error in the
 * crystal's energy and virial. */
mdg_status mdg_published_judge(const mdg_trial *trial, const mdg_system *crystal, const mdg_published *published,
                               double rounding, mdg_error *error);

#endif
