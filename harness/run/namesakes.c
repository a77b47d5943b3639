#include "harness/run/choice.h"

#include <string.h>
#include <sys/stat.h>

#include "core/text.h"

mdg_status mdg_rename_target(mdg_arena *arena, mdg_target *target, const char *name, mdg_error *error) {
  mdg_adapter *renamed;
  MDG_NEW(arena, renamed, 1, error);
  *renamed = *target->adapter;
  renamed->table.name = name;
  *target = mdg_adapter_target(renamed, target->options);
  return MDG_OK;
}

static bool are_same(const mdg_target *a, const mdg_target *b) {
  const char *a_file = mdg_adapter_of(a)->file, *b_file = mdg_adapter_of(b)->file;
  if (!a_file || !b_file) return a->backend == b->backend;
  struct stat first, second;
  return stat(a_file, &first) == 0 && stat(b_file, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

/* The part of a path at `depth` from its end, without ".so". Before its start, and for ".", it is "here". */
static void path_part(const char *path, int depth, char part[NAME_MAX + 1]) {
  const char *end = path + strlen(path), *slash = memrchr(path, '/', (size_t)(end - path));
  for (; depth > 0; depth--) {
    end = slash ? slash : path;
    slash = memrchr(path, '/', (size_t)(end - path));
  }
  const char *start = slash ? slash + 1 : path;
  (void)snprintf(part, NAME_MAX + 1, "%.*s", (int)(end - start), start);
  char *suffix = strrchr(part, '.');
  if (suffix && strcmp(suffix, ".so") == 0) *suffix = '\0';
  if (!*part || strcmp(part, ".") == 0) (void)snprintf(part, NAME_MAX + 1, "here");
}

static bool differ_at(mdg_target *const *group, int32_t count, int depth) {
  for (int32_t i = 0; i < count; i++)
    for (int32_t j = 0; j < i; j++) {
      char a[NAME_MAX + 1], b[NAME_MAX + 1];
      path_part(group[i]->adapter->file, depth, a);
      path_part(group[j]->adapter->file, depth, b);
      if (strcmp(a, b) == 0) return false;
    }
  return true;
}

static mdg_status rename_group(mdg_arena *arena, mdg_target *const *group, int32_t count, mdg_error *error) {
  enum { DEEPEST = 16 };
  int depth = 0;
  while (depth < DEEPEST && !differ_at(group, count, depth)) depth++;
  for (int32_t i = 0; i < count; i++) {
    char part[NAME_MAX + 1], *name;
    (void)snprintf(part, sizeof part, "%d", i + 1);
    if (depth < DEEPEST) path_part(group[i]->adapter->file, depth, part);
    MDG_TRY(mdg_text_printf(arena, &name, error, "%s@%s", group[i]->backend->name, part));
    MDG_TRY(mdg_rename_target(arena, group[i], name, error));
  }
  return MDG_OK;
}

mdg_status mdg_tell_apart(mdg_arena *arena, mdg_target *targets, int32_t count, mdg_error *error) {
  mdg_target **group, *end = targets + count;
  MDG_NEW(arena, group, count, error);
  for (mdg_target *first = targets; first < end; first++) {
    const char *file = mdg_adapter_of(first)->file;
    int32_t size = 0;
    for (mdg_target *other = first; other < end; other++) {
      if (other > first && are_same(first, other))
        return MDG_FAIL(error, MDG_ERROR_INPUT, "--backend %s is given twice", file ? file : first->backend->name);
      if (file && mdg_adapter_of(other)->file && strcmp(first->backend->name, other->backend->name) == 0)
        group[size++] = other;
    }
    if (size > 1) MDG_TRY(rename_group(arena, group, size, error));
  }
  return MDG_OK;
}
