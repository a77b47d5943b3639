/* Host memory. An arena owns its blocks and frees them together, so an early return leaks nothing. */
#ifndef MDGAUGE_ARENA_H
#define MDGAUGE_ARENA_H

#include <stddef.h>
#include <stdint.h>

#include "mdgauge/error.h"

#ifdef __cplusplus
extern "C" {
#endif

/* All zeros is an empty arena. It may be moved by assignment. Not for two threads at once. */
typedef struct {
  struct mdg_block *newest;
  int64_t bytes, peak_bytes;
} mdg_arena;

/* Gives `block` (NULL for a new one) room for `count` items, keeping its contents and zeroing the rest.
 * On failure returns NULL, leaves `block` as it was, and names the size in `error`. */
void *mdg_arena_resize(mdg_arena *arena, void *block, int64_t count, size_t item_size, mdg_error *error);

/* Frees one block early. NULL is allowed. */
void mdg_arena_release(mdg_arena *arena, void *block);

/* Frees every block. The arena can be used again. */
void mdg_arena_clear(mdg_arena *arena);

#ifdef __cplusplus
}
#endif

/* Declares an arena that is cleared when it goes out of scope. */
#define MDG_SCOPED_ARENA(name) __attribute__((cleanup(mdg_arena_clear))) mdg_arena name = {NULL, 0, 0}

/* The three macros below return MDG_ERROR_MEMORY from the calling function when they fail. */

/* Resizes the array at `pointer` (NULL for a new one) to `count` items. */
#define MDG_RESIZE(arena, pointer, count, error)                                                                \
  do {                                                                                                          \
    void *mdg_resized = mdg_arena_resize((arena), (pointer), (count), sizeof(__typeof__(*(pointer))), (error)); \
    if (!mdg_resized) return MDG_ERROR_MEMORY;                                                                  \
    (pointer) = (__typeof__(pointer))mdg_resized;                                                               \
  } while (0)

/* Points `pointer` at `count` new zeroed items. */
#define MDG_NEW(arena, pointer, count, error) \
  do {                                        \
    (pointer) = NULL;                         \
    MDG_RESIZE(arena, pointer, count, error); \
  } while (0)

/* Makes room for `needed` items in a growing array whose room is the int64_t `capacity`. */
#define MDG_RESERVE(arena, pointer, capacity, needed, error)                  \
  do {                                                                        \
    if (!(pointer) || (needed) > (capacity)) {                                \
      const int64_t mdg_room = (int64_t)(needed) + (int64_t)(needed) / 2 + 8; \
      MDG_RESIZE(arena, pointer, mdg_room, error);                            \
      (capacity) = mdg_room;                                                  \
    }                                                                         \
  } while (0)

#endif
