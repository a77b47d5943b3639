/* Turning a vector by a quaternion. */
#ifndef MDG_HARNESS_MODEL_ROTATION_H
#define MDG_HARNESS_MODEL_ROTATION_H

#include "mdgauge/system.h"

static inline mdg_vec3 mdg_turn_by(mdg_quaternion q, mdg_vec3 v) {
  const mdg_vec3 axis = mdg_vec(q.x, q.y, q.z), twist = mdg_scale(2, mdg_cross(axis, v));
  return mdg_add(mdg_add_scaled(v, q.w, twist), mdg_cross(axis, twist));
}

/* From the laboratory's axes into the body's. */
static inline mdg_vec3 mdg_turn_back_by(mdg_quaternion q, mdg_vec3 v) {
  return mdg_turn_by((mdg_quaternion){q.w, -q.x, -q.y, -q.z}, v);
}

#endif
