/* Lennard-Jones and Coulomb terms within the cut-off, and the dispersion correction. */
#pragma once

#include "gpu/molecular.cuh"

/* After the clusters and the state. Gives the atoms their charges and Lennard-Jones parameters. */
mdg_status mdg_gpu_pair_create(mdg_gpu *gpu, const mdg_options *options, mdg_error *error);
void mdg_gpu_pair_destroy(const mdg_gpu *gpu);

/* False where both of its terms are omitted. */
static inline bool mdg_gpu_has_pair_kernel(const mdg_gpu *gpu) {
  return !mdg_omits(gpu->system, MDG_TERM_LJ) || !mdg_omits(gpu->system, MDG_TERM_COULOMB);
}

/* For the counters' path. NULL if forces alone take the fastest kernel. */
const char *mdg_gpu_why_slower_pair(const mdg_gpu *gpu);

/* That kernel and the dispersion correction. */
void mdg_gpu_launch_pair(const mdg_gpu *gpu, const mdg_gpu_tallies *tallies, cudaStream_t stream);

/* The arithmetic of one pair's force, without Lennard-Jones terms. */
double mdg_gpu_pair_flops(const mdg_gpu *gpu);

/* The mesh's c6 of two types. */
double mdg_gpu_mesh_c6(const mdg_system *system, int type_i, int type_j);
