/* Work that threads share, and memory that they keep from call to call. A step in the steady state allocates nothing:
 * page faults and system calls do not scale with threads. */
#ifndef MDG_REF_THREADS_H
#define MDG_REF_THREADS_H

#include "mdgauge/arena.h"

typedef mdg_status (*mdg_ref_task)(void *context, int index, mdg_error *error);

/* Runs tasks 0 to count - 1. Thread t starts with task t; the rest go to whichever thread is free. */
mdg_status mdg_ref_run_tasks(int threads, int count, mdg_ref_task task, void *context, mdg_error *error);

/* All zeros is an empty buffer. */
typedef struct {
  void *items;
  int64_t capacity;
} mdg_ref_buffer;

/* Gives the buffer room for `capacity` items, keeping its contents. Threads may share the arena. */
mdg_status mdg_ref_resize(mdg_arena *arena, mdg_ref_buffer *buffer, int64_t capacity, size_t item_size,
                          mdg_error *error);

static inline mdg_status mdg_ref_reserve(mdg_arena *arena, mdg_ref_buffer *buffer, int64_t needed, size_t item_size,
                                         mdg_error *error) {
  if (buffer->items && needed <= buffer->capacity) return MDG_OK;
  return mdg_ref_resize(arena, buffer, needed + needed / 4 + 64, item_size, error);
}

#endif
