#include "core/memory.h"

#include <limits.h>
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The system is asked again only when the arenas have grown by this much, or for a block of four times that. */
enum { STRIDE = 16 << 20, LARGE_BLOCK = 4 * STRIDE };

/* Left over for page tables, for what is not in an arena, and for saving the record. */
static const double SPARE_SHARE = 0.01, SPARE_BYTES = 2.0 * STRIDE;

static const double KIB = 1024;

/* The names of versions 2 and 1 of the kernel's memory controller. */
typedef struct {
  const char *controller; /* as in /proc/self/cgroup */
  const char *mount, *limit, *usage, *active_cache, *inactive_cache;
} hierarchy;

static const hierarchy hierarchies[] = {
    {"::", "/sys/fs/cgroup", "memory.max", "memory.current", "active_file ", "inactive_file "},
    {":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_active_file ",
     "total_inactive_file "}};

static FILE *open_in(const char *folder, const char *name) {
  char path[PATH_MAX];
  return snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX ? fopen(path, "re") : NULL;
}

/* The number on the first line that starts with `key`, or `otherwise`. */
static double read_number(const char *folder, const char *name, const char *key, double otherwise) {
  FILE *file = open_in(folder, name);
  if (!file) return otherwise;
  char line[256], *end = NULL;
  bool found = false;
  while (!found && fgets(line, sizeof line, file)) found = strncmp(line, key, strlen(key)) == 0;
  (void)fclose(file);
  const double number = found ? (double)strtoull(line + strlen(key), &end, 10) : 0;
  return found && end > line + strlen(key) ? number : otherwise;
}

/* Cached files count as used, but are given up on demand. */
static double room_in_group(const hierarchy *names, const char *folder) {
  const double limit = read_number(folder, names->limit, "", INFINITY);
  if (limit > 0x1p60) return INFINITY;
  return limit - read_number(folder, names->usage, "", 0) + read_number(folder, "memory.stat", names->active_cache, 0) +
         read_number(folder, "memory.stat", names->inactive_cache, 0);
}

/* The limit may be on any group above ours. A container sees its own group at the top. */
static double room_in_groups(const char *root, const hierarchy *names, char *group) {
  double room = INFINITY;
  for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
    char folder[PATH_MAX];
    *end = '\0';
    if (snprintf(folder, sizeof folder, "%s%s%s", root, names->mount, group) < PATH_MAX)
      room = fmin(room, room_in_group(names, folder));
  }
  return room;
}

double mdg_memory_available(const char *root) {
  double room = KIB * (read_number(root, "proc/meminfo", "MemAvailable:", INFINITY) +
                       read_number(root, "proc/meminfo", "SwapFree:", 0));
  FILE *groups = open_in(root, "proc/self/cgroup");
  if (!groups) return room;
  for (char line[PATH_MAX]; fgets(line, sizeof line, groups);) {
    char *rest = line + strcspn(line, ":");
    for (const hierarchy *names = hierarchies; names < hierarchies + 2; names++)
      if (strncmp(rest, names->controller, strlen(names->controller)) == 0)
        room = fmin(room, room_in_groups(root, names, rest + strlen(names->controller)));
  }
  (void)fclose(groups);
  return room;
}

static _Atomic int64_t held, unasked = STRIDE;

/* The system counts a block only as its pages are touched, so what the process has now is added to what is left. */
static bool fits(int64_t total) {
  const double touched =
      KIB * (read_number("/proc/self", "status", "RssAnon:", 0) + read_number("/proc/self", "status", "VmSwap:", 0));
  return (double)total * (1 + SPARE_SHARE) + SPARE_BYTES < mdg_memory_available("") + touched;
}

bool mdg_memory_claim(int64_t bytes) {
  const int64_t total = atomic_fetch_add(&held, bytes) + bytes;
  if (bytes <= 0 || (total <= unasked && bytes < LARGE_BLOCK)) return true;
  const bool granted = fits(total);
  if (granted)
    unasked = total + STRIDE;
  else
    mdg_memory_return(bytes);
  return granted;
}

void mdg_memory_return(int64_t bytes) { held -= bytes; }
