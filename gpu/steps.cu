/* A step is four kernels: sort, search, forces, leap-frog. The first two return at once while the list is good.
 * When a kernel meets something that only the host can mend, such as a full list, it halts the steps: those already
 * queued then change nothing, and the host finds out how many were taken when it next looks. */
#include <inttypes.h>

#include "gpu/leapfrog.cuh"
#include "gpu/neighbor.cuh"
#include "gpu/sort.cuh"
#include "gpu/state.cuh"
#include "gpu/steps.cuh"
#include "mdgauge/arena.h"

enum { STEPS_PER_GRAPH = 20, STEPS_PER_LOOK = 1000 };

void mdg_gpu_drop_graphs(mdg_gpu *gpu) {
  for (cudaGraphExec_t &graph : gpu->graph) {
    if (graph) (void)cudaGraphExecDestroy(graph);
    graph = NULL;
  }
}

mdg_status mdg_gpu_expire_list(mdg_gpu *gpu, mdg_error *error) {
  mdg_gpu_control fresh = {};
  fresh.stale = 1;
  fresh.steps = gpu->seen.steps;
  fresh.list_builds = gpu->seen.list_builds;
  gpu->seen = fresh;
  return mdg_gpu_upload(&gpu->pool, &gpu->control, &fresh, sizeof fresh, gpu->stream, error);
}

mdg_status mdg_gpu_reframe(mdg_gpu *gpu, const mdg_box *box, const mdg_vec3 *position, mdg_error *error) {
  MDG_TRY(mdg_gpu_make_frame(gpu->system, box, position, &gpu->frame, error));
  mdg_gpu_drop_graphs(gpu);
  MDG_TRY(mdg_gpu_expire_list(gpu, error));
  MDG_TRY(mdg_gpu_sort_prepare(gpu, error));
  MDG_TRY(mdg_gpu_list_prepare(gpu, max(gpu->list.capacity, (int)GROUP), error));
  return mdg_gpu_put_positions(gpu, position, error);
}

mdg_status mdg_gpu_catch_up(mdg_gpu *gpu, mdg_error *error) {
  MDG_TRY(mdg_gpu_download(&gpu->seen, &gpu->control, sizeof gpu->seen, gpu->stream, error));
  if (gpu->seen.runaway)
    return MDG_FAIL(error, MDG_ERROR_UNSTABLE,
                    "step %lld: atom %" PRId64 " moved further than the cut-off; the system has blown up",
                    gpu->seen.steps, gpu->system->id[gpu->seen.runaway - 1]);
  if (gpu->seen.escaped) {
    MDG_SCOPED_ARENA(scratch);
    mdg_vec3 *position;
    MDG_NEW(&scratch, position, gpu->count, error);
    MDG_TRY(mdg_gpu_get_positions(gpu, position, error));
    return mdg_gpu_reframe(gpu, &gpu->frame.box, position, error);
  }
  if (!gpu->seen.halted) return MDG_OK;
  const int longest = gpu->seen.longest_list;
  gpu->seen.list_builds--; /* that one is done again */
  mdg_gpu_drop_graphs(gpu);
  MDG_TRY(mdg_gpu_list_prepare(gpu, longest + longest / 8 + GROUP, error));
  return mdg_gpu_expire_list(gpu, error);
}

mdg_status mdg_gpu_update_list(mdg_gpu *gpu, mdg_error *error) {
  do {
    mdg_gpu_launch_sort(gpu, false);
    mdg_gpu_launch_search(gpu, false);
    MDG_TRY(mdg_gpu_catch_up(gpu, error));
  } while (gpu->seen.stale);
  return MDG_OK;
}

mdg_status mdg_gpu_clear_forces(mdg_gpu *gpu, mdg_error *error) {
  return mdg_gpu_zeroed(&gpu->pool, &gpu->force, mdg_gpu_column_bytes(gpu), gpu->stream, error);
}

mdg_status mdg_gpu_capture(const mdg_gpu *gpu, void (*launch)(const mdg_gpu *gpu, uint64_t argument), uint64_t argument,
                           int repeats, cudaGraphExec_t *graph, mdg_error *error) {
  cudaGraph_t captured;
  MDG_CUDA(cudaStreamBeginCapture(gpu->stream, cudaStreamCaptureModeThreadLocal));
  for (int repeat = 0; repeat < repeats; repeat++) launch(gpu, argument);
  MDG_CUDA(cudaStreamEndCapture(gpu->stream, &captured));
  const cudaError_t instantiation = cudaGraphInstantiateWithFlags(graph, captured, 0);
  (void)cudaGraphDestroy(captured);
  MDG_CUDA(instantiation);
  return MDG_OK;
}

static void launch_step(const mdg_gpu *gpu, uint64_t) {
  const mdg_gpu_tallies none = {};
  mdg_gpu_launch_sort(gpu, false);
  mdg_gpu_launch_search(gpu, false);
  gpu->potential->launch(gpu, &none);
  mdg_gpu_launch_leapfrog(gpu, gpu->system->time_step);
}

static mdg_status queue_steps(mdg_gpu *gpu, int64_t steps, mdg_error *error) {
  while (steps > 0) {
    const bool many = steps >= STEPS_PER_GRAPH;
    const int taken = many ? STEPS_PER_GRAPH : 1;
    if (!gpu->graph[many]) MDG_TRY(mdg_gpu_capture(gpu, launch_step, 0, taken, &gpu->graph[many], error));
    MDG_CUDA(cudaGraphLaunch(gpu->graph[many], gpu->stream));
    steps -= taken;
  }
  return MDG_OK;
}

mdg_status mdg_gpu_run(mdg_gpu *gpu, int64_t steps, mdg_error *error) {
  const int64_t last = gpu->seen.steps + steps;
  if (gpu->count == 0) gpu->seen.steps = last;
  while (gpu->seen.steps < last) {
    /* A first list is the one most likely to halt, and every step queued behind a halt is wasted. */
    if (gpu->seen.stale) MDG_TRY(mdg_gpu_update_list(gpu, error));
    MDG_TRY(mdg_gpu_clear_forces(gpu, error));
    MDG_TRY(queue_steps(gpu, min(last - (int64_t)gpu->seen.steps, (int64_t)STEPS_PER_LOOK), error));
    MDG_TRY(mdg_gpu_catch_up(gpu, error));
  }
  return MDG_OK;
}
