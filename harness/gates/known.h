/* The `known` gate: a back end against an engine's stored answers, and against published values. */
#ifndef MDG_HARNESS_GATES_KNOWN_H
#define MDG_HARNESS_GATES_KNOWN_H

#include "harness/engines/answers.h"
#include "harness/gates/gates.h"

/* Works on the case as read, not on the warm state. A case without stored answers is a skip. */
mdg_status mdg_gate_known(const mdg_trial *trial, mdg_error *error);

/* known_molecular.c. The `known` gate for molecular cases, whose answers are GROMACS's. */

/* Adds a check for the case as read, and one for each variant, for which the built-in case is read again. */
mdg_status mdg_known_molecular(const mdg_trial *trial, const mdg_answers *answers, mdg_error *error);

/* published.c. The part of the `known` gate that derives a crystal's properties from a back end and compares them with
 * print. */

/* The crystal that is strained: eight cubic cells of diamond with the potential of `source`, at rest. */
mdg_status mdg_published_crystal(mdg_arena *arena, const mdg_system *source, double lattice_constant,
                                 mdg_system *crystal, mdg_error *error);

/* Adds the checks cohesive_energy, c11, c12 and c44. `rounding`, in eV an atom, bounds the back end's error in the
 * crystal's energy and virial. */
mdg_status mdg_published_judge(const mdg_trial *trial, const mdg_system *crystal, const mdg_published *published,
                               double rounding, mdg_error *error);

#endif
