/* The Gay-Berne potential. */
#ifndef MDG_REF_POTENTIALS_GAYBERNE_H
#define MDG_REF_POTENTIALS_GAYBERNE_H

#include "ref/handle.h"

extern const mdg_ref_potential mdg_ref_gayberne;
uint32_t mdg_ref_gayberne_terms(const mdg_system *system);

#endif
