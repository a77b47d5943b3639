/* The leap-frog integrator. */
#ifndef MDG_REF_LEAPFROG_H
#define MDG_REF_LEAPFROG_H

#include "ref/neighbor.h"

/* Takes one step. Returns the first atom that moved further than the cut-off, or by no number at all; else -1. */
int64_t mdg_ref_leapfrog(const mdg_ref_frame *frame, const mdg_vec3 *force, const mdg_state *state);

/* Fills the two kinetic energies of `sample`. */
void mdg_ref_kinetic(const mdg_ref_frame *frame, const mdg_vec3 *force, const mdg_state *state, mdg_sample *sample);

#endif
