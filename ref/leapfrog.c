/*   v(t + dt/2) = v(t - dt/2) + dt F(t) / m
 *   x(t + dt)   = x(t) + dt v(t + dt/2) */
#include "ref/leapfrog.h"

static mdg_vec3 velocity_change(const mdg_system *system, const mdg_vec3 *force, int64_t i) {
  if (!system->mobile[i]) return mdg_vec(0, 0, 0);
  return mdg_scale(system->time_step / (system->mass[i] * system->units.mass_velocity2_to_energy), force[i]);
}

int64_t mdg_ref_leapfrog(const mdg_ref_frame *frame, const mdg_vec3 *force, const mdg_state *state) {
  const mdg_system *system = frame->system;
  int64_t runaway = INT64_MAX;
#pragma omp parallel for num_threads(frame->threads) reduction(min : runaway)
  for (int64_t i = 0; i < system->atom_count; i++) {
    if (!system->mobile[i]) continue;
    state->velocity[i] = mdg_add(state->velocity[i], velocity_change(system, force, i));
    const mdg_vec3 move = mdg_scale(system->time_step, state->velocity[i]);
    if (mdg_dot(move, move) <= system->cutoff * system->cutoff)
      state->position[i] = mdg_add(state->position[i], move);
    else if (i < runaway)
      runaway = i;
  }
  return runaway == INT64_MAX ? -1 : runaway;
}

void mdg_ref_kinetic(const mdg_ref_frame *frame, const mdg_vec3 *force, const mdg_state *state, mdg_sample *sample) {
  const mdg_system *system = frame->system;
  long double on_step = 0, half_step = 0;
#pragma omp parallel for num_threads(frame->threads) reduction(+ : on_step, half_step)
  for (int64_t i = 0; i < system->atom_count; i++) {
    const mdg_vec3 before = state->velocity[i], after = mdg_add(before, velocity_change(system, force, i));
    const mdg_vec3 now = mdg_scale(0.5, mdg_add(before, after));
    on_step += system->mass[i] * mdg_dot(now, now) / 2;
    half_step += system->mass[i] * (mdg_dot(before, before) + mdg_dot(after, after)) / 4;
  }
  sample->kinetic = system->units.mass_velocity2_to_energy * (double)on_step;
  sample->kinetic_half_step = system->units.mass_velocity2_to_energy * (double)half_step;
}
