/* The Stillinger-Weber potential. */
#ifndef MDG_REF_POTENTIALS_SW_H
#define MDG_REF_POTENTIALS_SW_H

#include "ref/handle.h"

extern const mdg_ref_potential mdg_ref_sw;
uint32_t mdg_ref_sw_terms(const mdg_system *system);

#endif
