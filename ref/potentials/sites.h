/* Virtual sites. Both functions do nothing in a system without any. */
#ifndef MDG_REF_POTENTIALS_SITES_H
#define MDG_REF_POTENTIALS_SITES_H

#include "ref/frame.h"

/* Puts each site where its parents have it, at the image nearest to where it was, so that a list stays valid. */
void mdg_ref_place_sites(const mdg_ref_frame *frame);

/* Moves the force on each site to its parents, and adds what that changes to the virials that `outputs` has. */
void mdg_ref_spread_sites(const mdg_ref_frame *frame, mdg_vec3 *force, const mdg_outputs *outputs);

#endif
