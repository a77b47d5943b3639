/* A potential's parameters as tables over the kinds of atom. */
#pragma once

#include "gpu/handle.cuh"

template <typename parameters>
static mdg_status mdg_gpu_upload_pairs(mdg_gpu *gpu, parameters (*make)(const mdg_gpu *gpu, int i, int j),
                                       mdg_gpu_buffer *buffer, mdg_error *error) {
  const int64_t kinds = gpu->kinds.count, count = kinds * kinds;
  MDG_SCOPED_ARENA(scratch);
  parameters *table;
  MDG_NEW(&scratch, table, count, error);
  for (int64_t n = 0; n < count; n++) table[n] = make(gpu, (int)(n / kinds), (int)(n % kinds));
  return mdg_gpu_upload(&gpu->pool, buffer, table, count * sizeof *table, gpu->stream, error);
}

template <typename parameters>
static mdg_status mdg_gpu_upload_triplets(mdg_gpu *gpu, parameters (*make)(const mdg_gpu *gpu, int i, int j, int k),
                                          mdg_gpu_buffer *buffer, mdg_error *error) {
  const int64_t kinds = gpu->kinds.count, count = kinds * kinds * kinds;
  MDG_SCOPED_ARENA(scratch);
  parameters *table;
  MDG_NEW(&scratch, table, count, error);
  for (int64_t n = 0; n < count; n++)
    table[n] = make(gpu, (int)(n / kinds / kinds), (int)(n / kinds % kinds), (int)(n % kinds));
  return mdg_gpu_upload(&gpu->pool, buffer, table, count * sizeof *table, gpu->stream, error);
}

/* By the kinds of a centre and its partner. */
template <typename parameters>
struct kind_table {
  parameters only; /* of a system with one kind */
  const parameters *pairs;
  int kinds;
};

template <typename parameters>
static kind_table<parameters> table_of(const mdg_gpu *gpu, parameters (*make)(const mdg_gpu *gpu, int i, int j),
                                       const mdg_gpu_buffer *buffer) {
  kind_table<parameters> table = {{}, (const parameters *)buffer->data, gpu->kinds.count};
  if (gpu->kinds.only >= 0) table.only = make(gpu, gpu->kinds.only, gpu->kinds.only);
  return table;
}
