/* Bonds, angles, dihedrals, correction maps and 1-4 pairs. */
#pragma once

#include "gpu/molecular.cuh"

/* Leaves gpu->molecular->bonded NULL for a system without such terms. The other two need it set. */
mdg_status mdg_gpu_bonded_create(mdg_gpu *gpu, mdg_error *error);

/* Adds to the forces. */
void mdg_gpu_launch_bonded(const mdg_gpu *gpu, const mdg_gpu_tallies *tallies, cudaStream_t stream);

void mdg_gpu_describe_bonded(const mdg_gpu *gpu, mdg_kernel *kernel);
