/* Tersoff's potential. */
#ifndef MDG_REF_POTENTIALS_TERSOFF_H
#define MDG_REF_POTENTIALS_TERSOFF_H

#include "ref/handle.h"

extern const mdg_ref_potential mdg_ref_tersoff;
uint32_t mdg_ref_tersoff_terms(const mdg_system *system);

#endif
