#include "gpu/leapfrog.cuh"
#include "gpu/neighbor.cuh"
#include "gpu/sort.cuh"
#include "gpu/steps.cuh"
#include "gpu/timing.cuh"

/* DECIDE is what the sort and the search cost on a step that keeps its list. */
enum { DECIDE, SORT, SEARCH, POTENTIAL, UPDATE, KERNEL_COUNT };

mdg_status mdg_gpu_list_kernels(mdg_gpu *gpu, mdg_kernel *kernels, int32_t *count, mdg_error *error) {
  int64_t entries, in_range;
  MDG_TRY(mdg_gpu_update_list(gpu, error));
  MDG_TRY(mdg_gpu_count_entries(gpu, &entries, &in_range, error));
  const double column = (double)mdg_gpu_column_bytes(gpu), indices = (double)gpu->count * sizeof(int);
  kernels[DECIDE] = {"decide", "list", false, 0, 0};
  kernels[SORT] = {"sort", "list", true, (2 * MAX_COLUMNS + 1) * column + 2 * indices, 0};
  kernels[SEARCH] = {"search", "list", true, column + indices + (double)entries * sizeof(int), 8.0 * entries};
  kernels[POTENTIAL] = {"", "forces"};
  gpu->potential->describe(gpu, (double)entries, (double)in_range, &kernels[POTENTIAL]);
  kernels[UPDATE] = {"update", "leapfrog", false, 7 * column, 38.0 * gpu->count};
  *count = KERNEL_COUNT;
  return MDG_OK;
}

static void launch_chosen(const mdg_gpu *gpu, uint64_t chosen) {
  const mdg_gpu_tallies none = {};
  if (chosen >> DECIDE & 1) mdg_gpu_launch_sort(gpu, false), mdg_gpu_launch_search(gpu, false);
  if (chosen >> SORT & 1) mdg_gpu_launch_sort(gpu, true);
  if (chosen >> SEARCH & 1) mdg_gpu_launch_search(gpu, true);
  if (chosen >> POTENTIAL & 1) gpu->potential->launch(gpu, &none);
  if (chosen >> UPDATE & 1) mdg_gpu_launch_leapfrog(gpu, 0);
}

mdg_status mdg_gpu_time_graph(cudaGraphExec_t graph, cudaStream_t stream, double *seconds, mdg_error *error) {
  cudaEvent_t start = NULL, stop = NULL;
  float milliseconds = 0;
  cudaError_t timing = cudaEventCreate(&start);
  if (!timing) timing = cudaEventCreate(&stop);
  if (!timing) timing = cudaGraphLaunch(graph, stream);
  if (!timing) timing = cudaEventRecord(start, stream);
  if (!timing) timing = cudaGraphLaunch(graph, stream);
  if (!timing) timing = cudaEventRecord(stop, stream);
  if (!timing) timing = cudaEventSynchronize(stop);
  if (!timing) timing = cudaEventElapsedTime(&milliseconds, start, stop);
  if (start) (void)cudaEventDestroy(start);
  if (stop) (void)cudaEventDestroy(stop);
  *seconds = 1e-3 * milliseconds;
  return mdg_gpu_status(timing, "a timed graph", error);
}

mdg_status mdg_gpu_time_kernels(mdg_gpu *gpu, uint64_t chosen, int32_t repeats, double *seconds, mdg_error *error) {
  MDG_TRY(mdg_gpu_update_list(gpu, error));
  const mdg_gpu_control before = gpu->seen;
  /* A search needs atoms that are sorted for where they are now, and room for the lists that it will find. */
  const bool rebuilds = chosen & (1 << SORT | 1 << SEARCH);
  if (rebuilds) {
    MDG_TRY(mdg_gpu_expire_list(gpu, error));
    MDG_TRY(mdg_gpu_update_list(gpu, error));
  }
  cudaGraphExec_t graph;
  MDG_TRY(mdg_gpu_capture(gpu, launch_chosen, chosen, repeats, &graph, error));
  const mdg_status status = mdg_gpu_time_graph(graph, gpu->stream, seconds, error);
  (void)cudaGraphExecDestroy(graph);
  MDG_TRY(status);
  *seconds /= repeats;
  MDG_TRY(mdg_gpu_catch_up(gpu, error));
  gpu->seen.steps = before.steps;
  gpu->seen.list_builds = before.list_builds;
  return mdg_gpu_upload(&gpu->pool, &gpu->control, &gpu->seen, sizeof gpu->seen, gpu->stream, error);
}
