/* CUDA errors as statuses, and device memory that is counted. */
#pragma once

#include <cuda_runtime.h>
#include <stdint.h>

#include "mdgauge/error.h"

mdg_status mdg_gpu_status(cudaError_t code, const char *call, mdg_error *error);

#define MDG_CUDA(call) MDG_TRY(mdg_gpu_status((call), #call, error))

struct mdg_gpu_buffer {
  void *data;
  size_t bytes;
  mdg_gpu_buffer *next; /* in its pool */
  bool pooled;
};

/* Owns the buffers that were reserved through it. */
struct mdg_gpu_pool {
  mdg_gpu_buffer *first;
  int64_t bytes, peak_bytes;
};

/* Makes the buffer at least `bytes` long. If it has to grow, it moves and loses its contents. */
mdg_status mdg_gpu_reserve(mdg_gpu_pool *pool, mdg_gpu_buffer *buffer, size_t bytes, mdg_error *error);

/* mdg_gpu_reserve, then zeros. */
mdg_status mdg_gpu_zeroed(mdg_gpu_pool *pool, mdg_gpu_buffer *buffer, size_t bytes, cudaStream_t stream,
                          mdg_error *error);

/* mdg_gpu_reserve, then a copy from the host. `source` may be freed on return. */
mdg_status mdg_gpu_upload(mdg_gpu_pool *pool, mdg_gpu_buffer *buffer, const void *source, size_t bytes,
                          cudaStream_t stream, mdg_error *error);

/* Waits for the stream, and reports any launch that failed since the last wait. */
mdg_status mdg_gpu_download(void *target, const mdg_gpu_buffer *buffer, size_t bytes, cudaStream_t stream,
                            mdg_error *error);

void mdg_gpu_pool_clear(mdg_gpu_pool *pool);

/* At least one, since an empty grid is an error. */
static inline unsigned mdg_gpu_blocks(int64_t threads, int block) {
  return threads > block ? (unsigned)((threads + block - 1) / block) : 1;
}
