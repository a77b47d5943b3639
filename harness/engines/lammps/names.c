/* Variables, regions, fixes and labels by name, each found in a time that does not grow with their number. */
#include <string.h>
#include <zlib.h>

#include "harness/engines/lammps/reader.h"

/* The link that holds the entry of this name, or else the 0 that ends its chain. */
static int32_t *link_to(const mdg_lmp_names *names, const char *name) {
  int32_t *link = &names->chain[crc32_z(0, (const Bytef *)name, strlen(name)) % (uLong)names->capacity];
  while (*link && strcmp(names->entry[*link - 1].name, name) != 0) link = &names->entry[*link - 1].next;
  return link;
}

void *mdg_lmp_find(const mdg_lmp_names *names, const char *name) {
  const int32_t found = names->count ? *link_to(names, name) : 0;
  return found ? names->entry[found - 1].value : NULL;
}

bool mdg_lmp_forget(mdg_lmp *lmp, mdg_lmp_names *names, const char *name) {
  int32_t *link = names->count ? link_to(names, name) : NULL;
  if (!link || !*link) return false;
  const int32_t i = *link - 1;
  *link = names->entry[i].next;
  mdg_arena_release(&lmp->arena, names->entry[i].name);
  mdg_arena_release(&lmp->arena, names->entry[i].value);
  if (i == --names->count) return true;
  *link_to(names, names->entry[names->count].name) = i + 1;
  names->entry[i] = names->entry[names->count];
  return true;
}

static void chain_entry(mdg_lmp_names *names, int64_t i) {
  names->entry[i].next = 0;
  *link_to(names, names->entry[i].name) = (int32_t)i + 1;
}

static mdg_status grow(mdg_lmp *lmp, mdg_lmp_names *names) {
  MDG_RESERVE(&lmp->arena, names->entry, names->capacity, names->count + 1, lmp->error);
  mdg_arena_release(&lmp->arena, names->chain);
  MDG_NEW(&lmp->arena, names->chain, names->capacity, lmp->error);
  for (int64_t i = 0; i < names->count; i++) chain_entry(names, i);
  return MDG_OK;
}

mdg_status mdg_lmp_define(mdg_lmp *lmp, const mdg_words *words, mdg_lmp_names *names, const char *name,
                          const void *value, size_t size) {
  (void)mdg_lmp_forget(lmp, names, name);
  if (names->count == MDG_LMP_MAX_NAMES) return MDG_BAD(words, "more than %d are defined", MDG_LMP_MAX_NAMES);
  if (names->count == names->capacity) MDG_TRY(grow(lmp, names));
  MDG_TRY(mdg_text_printf(&lmp->arena, &names->entry[names->count].name, lmp->error, "%s", name));
  char *copy;
  MDG_NEW(&lmp->arena, copy, (int64_t)size, lmp->error);
  names->entry[names->count].value = memcpy(copy, value, size);
  chain_entry(names, names->count++);
  return MDG_OK;
}
