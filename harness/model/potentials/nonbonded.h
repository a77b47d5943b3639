/* The pairs of a molecular force field in the model: Lennard-Jones, Coulomb and the dispersion correction. */
#ifndef MDG_HARNESS_MODEL_POTENTIALS_NONBONDED_H
#define MDG_HARNESS_MODEL_POTENTIALS_NONBONDED_H

#include "harness/model/potential.h"

extern const mdg_potential mdg_nonbonded_kind;

static inline bool mdg_nonbonded_has_pairs(const mdg_system *system) {
  return !mdg_omits(system, MDG_TERM_LJ) || !mdg_omits(system, MDG_TERM_COULOMB);
}

#endif
