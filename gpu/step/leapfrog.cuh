/* The leap-frog integrator. */
#pragma once

#include "gpu/handle.cuh"

template <typename real>
MDG_INLINE vec3<real> acting(vec4<real> force, bool planar) {
  return {force.x, force.y, planar ? 0 : force.z};
}

/* Takes a step, clears the forces for the next, and notes whether the list has gone stale. A time step of zero does
 * the same work and changes neither positions nor velocities. */
void mdg_gpu_launch_leapfrog(const mdg_gpu *gpu, double time_step);

/* Adds the kinetic energies to the totals. */
void mdg_gpu_launch_kinetic(const mdg_gpu *gpu, double *totals);
