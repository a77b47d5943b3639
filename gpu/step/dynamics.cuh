/* How molecules move. Most of these are the entries of mdg_gpu_scheme that have the same names. */
#pragma once

#include "gpu/molecular.cuh"

mdg_status mdg_gpu_dynamics_create(mdg_gpu *gpu, const mdg_options *options, mdg_error *error);

mdg_status mdg_gpu_dynamics_leapfrog(mdg_gpu *gpu, mdg_error *error);
mdg_status mdg_gpu_dynamics_lincs(mdg_gpu *gpu, mdg_mat3 *virial, mdg_error *error);
mdg_status mdg_gpu_dynamics_settle(mdg_gpu *gpu, mdg_mat3 *virial, mdg_error *error);
mdg_status mdg_gpu_dynamics_couple(mdg_gpu *gpu, mdg_error *error);
mdg_status mdg_gpu_dynamics_queue_steps(mdg_gpu *gpu, int64_t steps, mdg_error *error);
mdg_status mdg_gpu_dynamics_observe(mdg_gpu *gpu, mdg_sample *sample, mdg_error *error);
mdg_status mdg_gpu_dynamics_get_level_velocities(mdg_gpu *gpu, mdg_vec3 *velocity, mdg_error *error);

/* Returns how many kernels it described. The bits of `chosen` count from the first of them. */
int mdg_gpu_dynamics_list_kernels(const mdg_gpu *gpu, mdg_kernel *kernels);
mdg_status mdg_gpu_dynamics_prepare_kernels(mdg_gpu *gpu, uint64_t chosen, mdg_error *error);
void mdg_gpu_dynamics_launch_kernels(const mdg_gpu *gpu, uint64_t chosen);
