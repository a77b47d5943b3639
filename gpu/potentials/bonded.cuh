/* Bonded terms, 1-4 pairs and restraints. Each of these adds a listed kernel, if the system has terms for it. */
#pragma once

#include "gpu/molecular.cuh"

mdg_status mdg_gpu_bonded_create(mdg_gpu *gpu, mdg_error *error);
mdg_status mdg_gpu_rare_bonded_create(mdg_gpu *gpu, mdg_error *error);
mdg_status mdg_gpu_restraints_create(mdg_gpu *gpu, mdg_error *error);
