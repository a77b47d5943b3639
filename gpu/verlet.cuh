/* The scheme of Verlet lists and plain leap-frog. */
#pragma once

#include "gpu/handle.cuh"

const mdg_gpu_scheme *mdg_gpu_verlet_scheme(void);
