/* Stopping the centres of mass of several groups. That of the system as a whole is part of gpu/step/coupling.cu. */
#pragma once

#include "gpu/molecular.cuh"

/* Empty without such groups. */
struct mdg_gpu_centres {
  mdg_gpu_buffer group_of; /* by atom */
  mdg_gpu_buffer sums;     /* each group's momentum and mass */
};

mdg_status mdg_gpu_centres_create(mdg_gpu *gpu, mdg_gpu_centres *centres, mdg_error *error);

/* Both pointers are on the device. `energy` gains the kinetic energy that is removed. */
void mdg_gpu_launch_stop_centres(const mdg_gpu *gpu, const mdg_gpu_centres *centres, void *velocity, double *energy);
