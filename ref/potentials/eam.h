/* The embedded-atom method. */
#ifndef MDG_REF_POTENTIALS_EAM_H
#define MDG_REF_POTENTIALS_EAM_H

#include "ref/handle.h"

extern const mdg_ref_potential mdg_ref_eam;
uint32_t mdg_ref_eam_terms(const mdg_system *system);

#endif
