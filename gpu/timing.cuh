/* The kernels of a step, each timed alone. */
#pragma once

#include "gpu/handle.cuh"

mdg_status mdg_gpu_list_kernels(mdg_gpu *gpu, mdg_kernel *kernels, int32_t *count, mdg_error *error);
mdg_status mdg_gpu_time_kernels(mdg_gpu *gpu, uint64_t chosen, int32_t repeats, double *seconds, mdg_error *error);

/* The seconds that a graph takes, between two events. It runs twice: the first run, which is not timed, keeps the
 * device busy while the host queues the second, so that no launch latency is counted. */
mdg_status mdg_gpu_time_graph(cudaGraphExec_t graph, cudaStream_t stream, double *seconds, mdg_error *error);
