#include "ref/threads.h"

#include <omp.h>

mdg_status mdg_ref_run_tasks(int threads, int count, mdg_ref_task task, void *context, mdg_error *error) {
  mdg_status status = MDG_OK;
  int handed_out = 0, first_failed = count;
#pragma omp parallel num_threads(threads)
  {
    const int team = omp_get_num_threads();
    for (int index = omp_get_thread_num(); index < count; index += team) {
      mdg_error own_error;
      const mdg_status own_status = task(context, index, &own_error);
      if (own_status != MDG_OK) {
#pragma omp critical
        if (index < first_failed) first_failed = index, status = own_status, *error = own_error;
      }
#pragma omp atomic capture
      index = handed_out++;
    }
  }
  return status;
}

mdg_status mdg_ref_resize(mdg_arena *arena, mdg_ref_buffer *buffer, int64_t capacity, size_t item_size,
                          mdg_error *error) {
  void *items;
#pragma omp critical
  items = mdg_arena_resize(arena, buffer->items, capacity, item_size, error);
  if (!items) return MDG_ERROR_MEMORY;
  *buffer = (mdg_ref_buffer){items, capacity};
  return MDG_OK;
}
