/* Virtual sites. Each function does nothing in a system without any. */
#pragma once

#include "gpu/molecular.cuh"

mdg_status mdg_gpu_sites_create(mdg_gpu *gpu, mdg_error *error);

/* Writes the sites' positions in the state, from their parents'. */
void mdg_gpu_launch_place_sites(const mdg_gpu *gpu);

/* Moves the forces on the sites to their parents, after every other force kernel. A second call changes nothing. */
void mdg_gpu_launch_spread_sites(const mdg_gpu *gpu, const mdg_gpu_tallies *tallies);

/* Of the spreading. The placing is a part of `commit`. */
void mdg_gpu_describe_sites(const mdg_gpu *gpu, mdg_kernel *kernel);
