/* The step of a system with coupling, which a molecular one always has: the free move, constraints, then the box. */
#ifndef MDG_REF_STEP_DYNAMICS_H
#define MDG_REF_STEP_DYNAMICS_H

#include "ref/handle.h"

extern const mdg_ref_integrator mdg_ref_dynamics;

#endif
