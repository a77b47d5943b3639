/* A prefix sum inside a cooperative kernel. */
#pragma once

#include <cooperative_groups.h>

#include <cub/block/block_scan.cuh>

#include "gpu/numeric.cuh"

/* Writes the exclusive sums of `counts` to `sums`, and clears the counts. Each block scans one stretch, then adds the
 * totals of the stretches before. The sums are complete after the caller's next grid-wide barrier. */
template <int BLOCK>
MDG_INLINE void scan_counts(int *counts, int *sums, int length, int *block_sum,
                            const cooperative_groups::grid_group &grid) {
  typedef cub::BlockScan<int, BLOCK, cub::BLOCK_SCAN_WARP_SCANS> block_scan;
  __shared__ typename block_scan::TempStorage storage;
  const int stretch = (length + gridDim.x - 1) / gridDim.x, begin = blockIdx.x * stretch,
            end = min(begin + stretch, length);
  int sum = 0, before, total;
  for (int first = begin; first < end; first += BLOCK) {
    const int n = first + threadIdx.x;
    block_scan(storage).ExclusiveSum(n < end ? counts[n] : 0, before, total);
    if (n < end) sums[n] = sum + before, counts[n] = 0;
    sum += total;
    __syncthreads();
  }
  if (threadIdx.x == 0) block_sum[blockIdx.x] = sum;
  grid.sync();
  sum = 0;
  for (unsigned block = threadIdx.x; block < blockIdx.x; block += BLOCK) sum += block_sum[block];
  block_scan(storage).ExclusiveSum(sum, before, total);
  for (int n = begin + threadIdx.x; n < end; n += BLOCK) sums[n] += total;
}
