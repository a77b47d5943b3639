/* The step of a molecular system: coupled leap-frog, constraints, then the box. */
#ifndef MDG_REF_STEP_DYNAMICS_H
#define MDG_REF_STEP_DYNAMICS_H

#include "ref/handle.h"

extern const mdg_ref_integrator mdg_ref_dynamics;

#endif
