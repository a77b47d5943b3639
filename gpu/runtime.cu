#include "gpu/runtime.cuh"

mdg_status mdg_gpu_status(cudaError_t code, const char *call, mdg_error *error) {
  if (code == cudaSuccess) return MDG_OK;
  (void)cudaGetLastError();
  return MDG_FAIL(error, code == cudaErrorMemoryAllocation ? MDG_ERROR_MEMORY : MDG_ERROR_DEVICE, "GPU: %s, in %s",
                  cudaGetErrorString(code), call);
}

mdg_status mdg_gpu_reserve(mdg_gpu_pool *pool, mdg_gpu_buffer *buffer, size_t bytes, mdg_error *error) {
  if (buffer->data && bytes <= buffer->bytes) return MDG_OK;
  if (!buffer->pooled) {
    buffer->next = pool->first;
    pool->first = buffer;
    buffer->pooled = true;
  }
  MDG_CUDA(cudaFree(buffer->data));
  pool->bytes -= (int64_t)buffer->bytes;
  buffer->data = NULL;
  buffer->bytes = 0;

  const cudaError_t code = cudaMalloc(&buffer->data, bytes ? bytes : 1);
  if (code == cudaErrorMemoryAllocation) {
    size_t available = 0, total = 0;
    (void)cudaMemGetInfo(&available, &total);
    (void)cudaGetLastError();
    return MDG_FAIL(error, MDG_ERROR_MEMORY, "out of device memory: asked for %zu bytes with %zu of %zu free", bytes,
                    available, total);
  }
  MDG_TRY(mdg_gpu_status(code, "cudaMalloc", error));
  buffer->bytes = bytes;
  pool->bytes += (int64_t)bytes;
  if (pool->bytes > pool->peak_bytes) pool->peak_bytes = pool->bytes;
  return MDG_OK;
}

mdg_status mdg_gpu_zeroed(mdg_gpu_pool *pool, mdg_gpu_buffer *buffer, size_t bytes, cudaStream_t stream,
                          mdg_error *error) {
  MDG_TRY(mdg_gpu_reserve(pool, buffer, bytes, error));
  MDG_CUDA(cudaMemsetAsync(buffer->data, 0, bytes, stream));
  return MDG_OK;
}

mdg_status mdg_gpu_upload(mdg_gpu_pool *pool, mdg_gpu_buffer *buffer, const void *source, size_t bytes,
                          cudaStream_t stream, mdg_error *error) {
  MDG_TRY(mdg_gpu_reserve(pool, buffer, bytes, error));
  /* A copy from pageable memory has read its source by the time that it returns. */
  MDG_CUDA(cudaMemcpyAsync(buffer->data, source, bytes, cudaMemcpyHostToDevice, stream));
  return MDG_OK;
}

mdg_status mdg_gpu_download(void *target, const mdg_gpu_buffer *buffer, size_t bytes, cudaStream_t stream,
                            mdg_error *error) {
  MDG_CUDA(cudaGetLastError());
  MDG_CUDA(cudaMemcpyAsync(target, buffer->data, bytes, cudaMemcpyDeviceToHost, stream));
  MDG_CUDA(cudaStreamSynchronize(stream));
  return MDG_OK;
}

void mdg_gpu_pool_clear(mdg_gpu_pool *pool) {
  for (mdg_gpu_buffer *buffer = pool->first, *next; buffer; buffer = next) {
    next = buffer->next;
    (void)cudaFree(buffer->data);
    *buffer = {};
  }
  *pool = {};
}
