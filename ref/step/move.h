/* What the two constraint solvers are given, and what they share. */
#ifndef MDG_REF_STEP_MOVE_H
#define MDG_REF_STEP_MOVE_H

#include <inttypes.h>

#include "mdgauge/arena.h"
#include "mdgauge/system.h"

/* One step's free move. The constraint forces act along the bonds at `before`. */
typedef struct {
  const mdg_system *system;
  const mdg_box *box;
  const mdg_vec3 *before; /* at t */
  mdg_vec3 *position;     /* at t + dt; corrected in place */
  mdg_vec3 *velocity;     /* at t + dt/2; gains the correction over dt, unless NULL */
  int64_t step;           /* for messages */
  int threads;
  bool from_halfway; /* the constraint forces act from t + dt/2, so a velocity gains the correction over dt/2 */
} mdg_ref_move;

/* From atom j to the nearest image of atom i. A bond is far shorter than any width of the box. */
static inline mdg_vec3 mdg_ref_bond(const mdg_ref_move *move, const mdg_vec3 *position, int32_t i, int32_t j) {
  mdg_vec3 bond = mdg_sub(position[i], position[j]);
  for (int axis = 2; axis >= 0; axis--) {
    const mdg_vec3 edge = move->box->edges.row[axis];
    if (move->box->periodic[axis] && fabs(bond.at[axis]) > edge.at[axis] / 2)
      bond = mdg_add_scaled(bond, -round(bond.at[axis] / edge.at[axis]), edge);
  }
  return bond;
}

static inline void mdg_ref_correct(const mdg_ref_move *move, int32_t atom, mdg_vec3 correction) {
  move->position[atom] = mdg_add(move->position[atom], correction);
  const double rate = (move->from_halfway ? 2 : 1) / move->system->time_step;
  if (move->velocity) move->velocity[atom] = mdg_add_scaled(move->velocity[atom], rate, correction);
}

/* The force that moves a unit mass by a unit length in one step. */
static inline double mdg_ref_force_per_move(const mdg_system *system) {
  return system->units.mass_velocity2_to_energy / (system->time_step * system->time_step);
}

/* True of NaN too. */
static inline bool mdg_ref_turned_too_far(mdg_vec3 before, mdg_vec3 after, double least_cosine) {
  return !(mdg_dot(before, after) >= least_cosine * mdg_norm(before) * mdg_norm(after));
}

static inline mdg_status mdg_ref_fail_rotation(const mdg_ref_move *move, int32_t i, int32_t j, mdg_error *error) {
  const mdg_system *system = move->system;
  return MDG_FAIL(error, MDG_ERROR_UNSTABLE,
                  "step %" PRId64 ": the bond between atoms %" PRId64 " and %" PRId64
                  " turned more than %.3g degrees; the system has blown up",
                  move->step, system->id[i], system->id[j], system->topology->max_rotation * 180 / M_PI);
}

#endif
