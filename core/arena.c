#include "mdgauge/arena.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

void *mdg_arena_resize(mdg_arena *arena, void *block, int64_t count, size_t item_size, mdg_error *error) {
  struct mdg_block *old = header_of(block), *resized = NULL;
  const size_t old_bytes = old ? old->bytes : 0;
  const double wanted = (double)count * (double)item_size;
  /* Linux grants more than it has and kills the process on first use, so refuse what cannot fit. */
  static _Thread_local double installed; /* asking for it is a system call */
  if (installed == 0) installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
  if (count >= 0 && wanted - (double)old_bytes + (double)arena->bytes < installed) {
    const size_t bytes = (size_t)count * item_size;
    if (old) unlink_block(arena, old);
    resized = old ? realloc(old, sizeof *old + bytes) : calloc(1, sizeof *old + bytes);
    if (resized) {
      if (block && bytes > old_bytes) memset((char *)(resized + 1) + old_bytes, 0, bytes - old_bytes);
      resized->bytes = bytes;
      link_block(arena, resized);
      return resized + 1;
    }
    if (old) link_block(arena, old);
  }
  mdg_error_write(error, "out of host memory: asked for %.0f bytes (%.1f GiB)", wanted, wanted / (1 << 30));
  return NULL;
}

void mdg_arena_release(mdg_arena *arena, void *block) {
  if (!block) return;
  unlink_block(arena, header_of(block));
  free(header_of(block));
}

void mdg_arena_clear(mdg_arena *arena) {
  for (struct mdg_block *block = arena->newest, *older; block; block = older) {
    older = block->older;
    free(block);
  }
  arena->newest = NULL;
  arena->bytes = 0;
}
