/* Smooth particle-mesh Ewald, for Coulomb and for dispersion. */
#pragma once

#include "gpu/molecular.cuh"

enum { COULOMB_MESH, LJ_MESH_SUM };
enum { PME_SPREAD, PME_FORWARD, PME_SOLVE, PME_BACKWARD, PME_GATHER, PME_KERNELS };

/* Makes the meshes that the case has. */
mdg_status mdg_gpu_pme_create(mdg_gpu *gpu, mdg_error *error);
void mdg_gpu_pme_destroy(const mdg_gpu *gpu);

void mdg_gpu_launch_pme(const mdg_gpu *gpu, const mdg_gpu_pme *pme, const mdg_gpu_tallies *tallies,
                        cudaStream_t stream);

/* One of the five kernels of a force-only evaluation, and its description. */
void mdg_gpu_launch_pme_kernel(const mdg_gpu *gpu, const mdg_gpu_pme *pme, int kernel);
mdg_kernel mdg_gpu_describe_pme_kernel(const mdg_gpu *gpu, const mdg_gpu_pme *pme, int kernel);
