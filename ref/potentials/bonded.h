/* Bonds, angles, dihedrals, correction maps and 1-4 pairs. */
#ifndef MDG_REF_POTENTIALS_BONDED_H
#define MDG_REF_POTENTIALS_BONDED_H

#include "ref/handle.h"

extern const mdg_ref_potential mdg_ref_bonded;
uint32_t mdg_ref_bonded_terms(const mdg_system *system);

#endif
