#pragma once

#include "gpu/handle.cuh"

const mdg_gpu_potential *mdg_gpu_tersoff(void);
