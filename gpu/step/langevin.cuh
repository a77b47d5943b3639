/* Langevin friction and noise, which follow the constrained move of a step. */
#pragma once

#include "gpu/step/coupling.cuh"

/* Empty without Langevin dynamics. */
struct mdg_gpu_langevin {
  mdg_gpu_buffer factors; /* by group */
  mdg_gpu_buffer earlier; /* the velocities before the friction; only with constraints */
};

mdg_status mdg_gpu_langevin_create(mdg_gpu *gpu, mdg_gpu_langevin *langevin, mdg_error *error);

/* With `earlier`, the first leaves a move for the solvers to constrain in place, and the second must follow them. */
void mdg_gpu_launch_friction(const mdg_gpu *gpu, const mdg_gpu_langevin *langevin, const mdg_gpu_coupler *coupler);
void mdg_gpu_launch_end_friction(const mdg_gpu *gpu, const mdg_gpu_langevin *langevin, const mdg_gpu_coupler *coupler);
