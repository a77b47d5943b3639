/* Smooth particle-mesh Ewald for charges and for dispersion, as five kernels that run in this order. */
#ifndef MDG_REF_POTENTIALS_PME_H
#define MDG_REF_POTENTIALS_PME_H

#include "ref/handle.h"

enum { MDG_REF_PME_KERNELS = 5 };
extern const mdg_ref_potential mdg_ref_pme[MDG_REF_PME_KERNELS];
uint32_t mdg_ref_pme_terms(const mdg_system *system);

bool mdg_ref_has_mesh(const mdg_system *system);

#endif
