/* The Stillinger-Weber potential. */
#ifndef MDG_REF_POTENTIALS_SW_H
#define MDG_REF_POTENTIALS_SW_H

#include "ref/handle.h"

extern const mdg_ref_potential mdg_ref_sw;

#endif
