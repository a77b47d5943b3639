/* Sorting the atoms by cell, the first half of a list build. */
#pragma once

#include "gpu/handle.cuh"

/* Sizes the buffers for the present frame. */
mdg_status mdg_gpu_sort_prepare(mdg_gpu *gpu, mdg_error *error);

/* Does nothing unless the list is stale or `always` is set. */
void mdg_gpu_launch_sort(const mdg_gpu *gpu, bool always);

/* The cells that the sort counts in, for each class: those of the frame, sliced along x. */
static inline int3 sort_grid(const mdg_gpu *gpu) {
  return make_int3(gpu->frame.cells[0] * gpu->sort.slices, gpu->frame.cells[1], gpu->frame.cells[2]);
}
