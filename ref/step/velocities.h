/* What coupling does to the velocities of all atoms. */
#ifndef MDG_REF_STEP_VELOCITIES_H
#define MDG_REF_STEP_VELOCITIES_H

#include "ref/step/coupling.h"
#include "ref/step/move.h"

/* In the units of energy; an atom that does not move counts for nothing. */
static inline double mdg_ref_moving_mass(const mdg_system *system, int64_t i) {
  return system->mobile[i] ? system->mass[i] * system->units.mass_velocity2_to_energy : 0;
}

double mdg_ref_kinetic_energy(const mdg_system *system, const mdg_vec3 *velocity);

/* Sets the bath's `motion`, and each group's `kinetic`. */
void mdg_ref_measure(const mdg_system *system, const mdg_vec3 *velocity, mdg_ref_bath *bath);

/* Stops each centre of mass, and adds the kinetic energy that it removed to `heat`. */
mdg_status mdg_ref_remove_momentum(const mdg_system *system, mdg_vec3 *velocity, double *heat, mdg_error *error);

/* Langevin friction and noise on the move of step number `step`. They change the velocities at its middle, and so the
 * positions by half as much as a whole step would. */
void mdg_ref_apply_friction(const mdg_ref_move *move, int64_t step);

#endif
