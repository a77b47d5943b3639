/* Position restraints. */
#ifndef MDG_REF_POTENTIALS_RESTRAINTS_H
#define MDG_REF_POTENTIALS_RESTRAINTS_H

#include "ref/handle.h"

extern const mdg_ref_potential mdg_ref_restraints;
uint32_t mdg_ref_restraints_terms(const mdg_system *system);

#endif
