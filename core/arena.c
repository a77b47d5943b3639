#include "mdgauge/arena.h"

#include <stdlib.h>
#include <string.h>

#include "core/memory.h"

struct mdg_block {
  _Alignas(max_align_t) struct mdg_block *older;
  struct mdg_block *newer;
  size_t bytes;
};

static struct mdg_block *header_of(void *block) { return block ? (struct mdg_block *)block - 1 : NULL; }

static void unlink_block(mdg_arena *arena, const struct mdg_block *block) {
  if (block->older) block->older->newer = block->newer;
  *(block->newer ? &block->newer->older : &arena->newest) = block->older;
  arena->bytes -= (int64_t)block->bytes;
}

static void link_block(mdg_arena *arena, struct mdg_block *block) {
  block->older = arena->newest;
  block->newer = NULL;
  if (block->older) block->older->newer = block;
  arena->newest = block;
  arena->bytes += (int64_t)block->bytes;
  if (arena->bytes > arena->peak_bytes) arena->peak_bytes = arena->bytes;
}

/* NULL on failure, with `old` as it was. */
static void *reallocate(mdg_arena *arena, struct mdg_block *old, size_t bytes) {
  const size_t old_bytes = old ? old->bytes : 0;
  const int64_t growth = (int64_t)bytes - (int64_t)old_bytes;
  if (!mdg_memory_claim(growth)) return NULL;
  if (old) unlink_block(arena, old);
  struct mdg_block *resized = old ? realloc(old, sizeof *old + bytes) : calloc(1, sizeof *old + bytes);
  if (!resized) {
    mdg_memory_return(growth);
    if (old) link_block(arena, old);
    return NULL;
  }
  if (old && growth > 0) memset((char *)(resized + 1) + old_bytes, 0, (size_t)growth);
  resized->bytes = bytes;
  link_block(arena, resized);
  return resized + 1;
}

void *mdg_arena_resize(mdg_arena *arena, void *block, int64_t count, size_t item_size, mdg_error *error) {
  const double wanted = (double)count * (double)item_size;
  void *resized = count >= 0 && wanted < 0x1p56 ? reallocate(arena, header_of(block), (size_t)count * item_size) : NULL;
  if (resized) return resized;
  mdg_error_write(error, "out of host memory: asked for %.0f bytes (%.1f GiB)", wanted, wanted / (1 << 30));
  return NULL;
}

void mdg_arena_release(mdg_arena *arena, void *block) {
  if (!block) return;
  unlink_block(arena, header_of(block));
  mdg_memory_return((int64_t)header_of(block)->bytes);
  free(header_of(block));
}

void mdg_arena_clear(mdg_arena *arena) {
  for (struct mdg_block *block = arena->newest, *older; block; block = older) {
    older = block->older;
    free(block);
  }
  mdg_memory_return(arena->bytes);
  arena->newest = NULL;
  arena->bytes = 0;
}
