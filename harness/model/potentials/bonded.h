/* Bonded terms and 1-4 pairs in the model. */
#ifndef MDG_HARNESS_MODEL_POTENTIALS_BONDED_H
#define MDG_HARNESS_MODEL_POTENTIALS_BONDED_H

#include "harness/model/potential.h"

extern const mdg_potential mdg_bonded_terms_kind;

#endif
