/* Timing by the device's clock. */
#pragma once

#include "gpu/handle.cuh"

mdg_status mdg_gpu_time_kernels(mdg_gpu *gpu, uint64_t chosen, int32_t repeats, double *seconds, mdg_error *error);

/* The seconds of one of `repeats` launches in a graph, between two events. The graph runs twice: the first run, which
 * is not timed, keeps the device busy while the host queues the second, so that no launch latency is counted. */
mdg_status mdg_gpu_time_launches(const mdg_gpu *gpu, void (*launch)(const mdg_gpu *gpu, uint64_t argument),
                                 uint64_t argument, int repeats, double *seconds, mdg_error *error);
