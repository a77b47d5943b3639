/* Lennard-Jones and Coulomb terms within the cut-off, their self terms, and the dispersion correction. */
#ifndef MDG_REF_POTENTIALS_NONBONDED_H
#define MDG_REF_POTENTIALS_NONBONDED_H

#include "ref/handle.h"

extern const mdg_ref_potential mdg_ref_nonbonded, mdg_ref_dispersion;
uint32_t mdg_ref_nonbonded_terms(const mdg_system *system);

#endif
