/* Lennard-Jones with a cut-off for each pair of types. */
#ifndef MDG_REF_POTENTIALS_LJ_CUT_H
#define MDG_REF_POTENTIALS_LJ_CUT_H

#include "ref/handle.h"

extern const mdg_ref_potential mdg_ref_lj_cut;
uint32_t mdg_ref_lj_cut_terms(const mdg_system *system);

#endif
