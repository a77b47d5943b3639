/* Velocity Verlet with Nose-Hoover chains on the Verlet scheme. It acts at every step, and comes down to one factor for
 * each group in the leap-frog kernel. */
#pragma once

#include "gpu/handle.cuh"

/* What a group's chain does in the next step. With h = F dt / 2m, the velocity at t is `closing` times v + h, and
 * v' = v + 2 h + growth (v + h). */
struct mdg_gpu_scaling {
  double growth; /* kept apart from 1 for the sake of FP32 */
  double closing;
  double kinetic_gain, half_step_gain, energy; /* what a sample has beyond plain leap-frog's */
};

struct mdg_gpu_thermostat {
  mdg_gpu_buffer wanted, scaling; /* an mdg_bath and an mdg_gpu_scaling for each group */
  mdg_gpu_buffer links;           /* [group][link] */
  mdg_gpu_buffer group_of;        /* by atom; empty with one group */
  mdg_gpu_buffer sums;            /* [group][block] */
  mdg_chain chain;
  int blocks;
};

struct scaling_arrays {
  const mdg_gpu_scaling *of_group;
  const int *group_of;
};

static inline scaling_arrays scaling_of(const mdg_gpu *gpu) {
  if (!gpu->thermostat) return {};
  return {(const mdg_gpu_scaling *)gpu->thermostat->scaling.data, (const int *)gpu->thermostat->group_of.data};
}

MDG_INLINE int group_at(const int *group_of, const int *atom_of, int64_t slot) {
  return group_of ? group_of[atom_of[slot]] : 0;
}

/* Sets `gpu->thermostat` if the system's coupling needs one. */
mdg_status mdg_gpu_thermostat_create(mdg_gpu *gpu, mdg_error *error);

/* Moves the chains on, and sets the scaling, from the present forces. A time step of zero changes nothing. */
void mdg_gpu_launch_thermostat(const mdg_gpu *gpu, double time_step);

/* Corrects the kinetic energies of plain leap-frog, and adds the chains' energy. The forces must be up to date. */
mdg_status mdg_gpu_thermostat_observe(mdg_gpu *gpu, mdg_sample *sample, mdg_error *error);

mdg_status mdg_gpu_thermostat_level_velocities(mdg_gpu *gpu, mdg_vec3 *velocity, mdg_error *error);
