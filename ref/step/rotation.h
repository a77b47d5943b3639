/* The rotation of rigid bodies. */
#ifndef MDG_REF_STEP_ROTATION_H
#define MDG_REF_STEP_ROTATION_H

#include "ref/lists/neighbor.h"

/* The rows are the body's three axes, as the laboratory sees them. */
mdg_mat3 mdg_ref_body_axes(mdg_quaternion q);

/* One leap-frog step of the angular momenta and orientations in `state`. */
void mdg_ref_rotate(const mdg_ref_frame *frame, const mdg_vec3 *torque, const mdg_state *state);

/* Adds to both kinetic energies of `sample`, and sets its `rotational`. */
void mdg_ref_add_rotational_energy(const mdg_ref_frame *frame, const mdg_vec3 *torque, const mdg_state *state,
                                   mdg_sample *sample);

#endif
