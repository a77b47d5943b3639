/* Leap-frog at constant energy, without constraints. */
#ifndef MDG_REF_STEP_LEAPFROG_H
#define MDG_REF_STEP_LEAPFROG_H

#include "ref/handle.h"

extern const mdg_ref_integrator mdg_ref_leapfrog;

#endif
