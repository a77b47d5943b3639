/* Atoms whose numbers may have been rounded alike, as those of a lattice or of a replicated system are. */
#ifndef MDG_HARNESS_VERIFY_TWINS_H
#define MDG_HARNESS_VERIFY_TWINS_H

#include "mdgauge/arena.h"
#include "mdgauge/vector.h"

/* Gives each atom the number of its twins, itself included: the atoms that have about its `width`, and its `vector` to
 * about that width, but for the signs and the order of the components. */
mdg_status mdg_count_twins(const mdg_vec3 *vector, const double *width, int64_t atom_count, double *twins,
                           mdg_error *error);

#endif
