#include "ref/step/velocities.h"

#include "ref/step/random.h"

double mdg_ref_kinetic_energy(const mdg_system *system, const mdg_vec3 *velocity) {
  double kinetic = 0;
  for (int64_t i = 0; i < system->atom_count; i++)
    kinetic += mdg_ref_moving_mass(system, i) * mdg_dot(velocity[i], velocity[i]) / 2;
  return kinetic;
}

void mdg_ref_measure(const mdg_system *system, const mdg_vec3 *velocity, mdg_ref_bath *bath) {
  bath->motion = (mdg_mat3){0};
  for (int32_t g = 0; g < system->coupling->group_count; g++) bath->group[g].kinetic = 0;
  for (int64_t i = 0; i < system->atom_count; i++) {
    const double mass = mdg_ref_moving_mass(system, i);
    mdg_add_outer(&bath->motion, mass, velocity[i], velocity[i]);
    bath->group[system->group[i]].kinetic += mass * mdg_dot(velocity[i], velocity[i]) / 2;
  }
}

/* -1 for an atom whose velocity is left alone. */
static int32_t centre_of(const mdg_system *system, int64_t i) {
  if (!system->mobile[i]) return -1;
  return system->coupling->momentum_group_count ? system->momentum_group[i] : 0;
}

mdg_status mdg_ref_remove_momentum(const mdg_system *system, mdg_vec3 *velocity, double *heat, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  const int32_t count = system->coupling->momentum_group_count ? system->coupling->momentum_group_count : 1;
  mdg_vec3 *momentum;
  double *mass;
  MDG_NEW(&scratch, momentum, count, error);
  MDG_NEW(&scratch, mass, count, error);
  for (int64_t i = 0; i < system->atom_count; i++) {
    const int32_t c = centre_of(system, i);
    if (c < 0) continue;
    momentum[c] = mdg_add_scaled(momentum[c], mdg_ref_moving_mass(system, i), velocity[i]);
    mass[c] += mdg_ref_moving_mass(system, i);
  }
  for (int64_t i = 0; i < system->atom_count; i++) {
    const int32_t c = centre_of(system, i);
    if (c >= 0) velocity[i] = mdg_add_scaled(velocity[i], -1 / mass[c], momentum[c]);
  }
  for (int32_t c = 0; c < count; c++)
    if (mass[c] > 0) *heat += mdg_dot(momentum[c], momentum[c]) / (2 * mass[c]);
  return MDG_OK;
}

/* Goga, Rzepiela, de Vries, Marrink and Berendsen, J. Chem. Theory Comput. 8, 3637 (2012), with c = exp(-dt / tau):
 *
 *   dv = (c - 1) v + R sqrt((1 - c^2) k T / m),   dx = dv dt / 2 */
void mdg_ref_apply_friction(const mdg_ref_move *move, int64_t step) {
  const mdg_system *system = move->system;
#pragma omp parallel for num_threads(move->threads)
  for (int64_t i = 0; i < system->atom_count; i++) {
    const mdg_bath *bath = &system->coupling->group[system->group[i]];
    if (!system->mobile[i] || bath->time <= 0) continue;
    const double loss = -expm1(-system->time_step / bath->time);
    const double thermal = system->units.boltzmann * bath->temperature / mdg_ref_moving_mass(system, i);
    const double spread = sqrt(loss * (2 - loss) * thermal);
    mdg_ref_stream random = mdg_ref_open_stream(system->coupling->seed, step, 1 + i);
    for (int a = 0; a < 3; a++) {
      const double change = spread * mdg_ref_normal(&random) - loss * move->velocity[i].at[a];
      move->velocity[i].at[a] += change;
      move->position[i].at[a] += change * system->time_step / 2;
    }
  }
}
