#include "core/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/build.h"
#include "core/home.h"

mdg_status mdg_path(char path[PATH_MAX], mdg_error *error, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int length = vsnprintf(path, PATH_MAX, format, arguments);
  va_end(arguments);
  if (length < 0 || length >= PATH_MAX) return MDG_FAIL(error, MDG_ERROR_INPUT, "%.200s...: path too long", path);
  return MDG_OK;
}

bool mdg_is_folder(const char *path) {
  struct stat about;
  return stat(path, &about) == 0 && S_ISDIR(about.st_mode);
}

/* Drops the last part of a path; false if it has only one. The root becomes the empty string. */
static bool go_up(char *path) {
  char *slash = strrchr(path, '/');
  if (slash) *slash = '\0';
  return slash != NULL;
}

mdg_status mdg_make_folders(const char *path, mdg_error *error) {
  if (!*path) return MDG_FAIL(error, MDG_ERROR_INPUT, "a folder's name cannot be empty");
  char part[PATH_MAX];
  for (const char *end = path; *end;) {
    end = strchrnul(end + 1, '/');
    MDG_TRY(mdg_path(part, error, "%.*s", (int)(end - path), path));
    const int cause = mkdir(part, 0777) == 0 ? 0 : errno;
    if (cause && !mdg_is_folder(part))
      return MDG_FAIL(error, MDG_ERROR_FILE, "%s: cannot make this folder: %s", part, strerror(cause));
  }
  return MDG_OK;
}

mdg_status mdg_read_to_end(mdg_arena *arena, int descriptor, const char *name, char **bytes, int64_t *size,
                           mdg_error *error) {
  enum { CHUNK = 1 << 14 };
  int64_t capacity = 0;
  *bytes = NULL;
  *size = 0;
  for (;;) {
    MDG_RESERVE(arena, *bytes, capacity, *size + CHUNK + 1, error);
    const ssize_t count = read(descriptor, *bytes + *size, (size_t)(capacity - *size - 1));
    if (count == 0) return MDG_OK;
    if (count > 0)
      *size += count;
    else if (errno != EINTR)
      return MDG_FAIL(error, MDG_ERROR_INPUT, "%s: cannot read: %s", name, strerror(errno));
  }
}

mdg_status mdg_read_file(mdg_arena *arena, const char *path, char **bytes, int64_t *size, mdg_error *error) {
  const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return MDG_FAIL(error, MDG_ERROR_INPUT, "%s: cannot read: %s", path, strerror(errno));
  const mdg_status status = mdg_read_to_end(arena, descriptor, path, bytes, size, error);
  (void)close(descriptor);
  return status;
}

static bool find_in(const char *parent, const char *between, const char *name, char path[PATH_MAX]) {
  char joined[PATH_MAX];
  mdg_error unused;
  return mdg_path(joined, &unused, "%s/%s%s", parent, between, name) == MDG_OK && mdg_is_folder(joined) &&
         realpath(joined, path);
}

static bool find_from_home(const char *name, char path[PATH_MAX]) {
  char folder[PATH_MAX];
  (void)snprintf(folder, sizeof folder, "%s", mdg_home_folder());
  if (find_in(folder, "../share/mdgauge/", name, path)) return true;
  /* Asking for both keeps a user's own "plots" or "datasets" from being taken for ours. */
  do {
    if (find_in(folder, "", "datasets", path) && find_in(folder, "", "plots", path))
      return find_in(folder, "", name, path);
  } while (go_up(folder));
  return false;
}

mdg_status mdg_data_folder(const char *name, char path[PATH_MAX], mdg_error *error) {
  const char *chosen = getenv("MDGAUGE_DATA");
  if (chosen && *chosen) {
    if (find_in(chosen, "", name, path)) return MDG_OK;
    return MDG_FAIL(error, MDG_ERROR_INPUT, "MDGAUGE_DATA is %s, which has no folder '%s'", chosen, name);
  }
  if (find_from_home(name, path) || find_in(mdg_build.source_folder, "", name, path)) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_INPUT, "cannot find mdgauge's '%s' folder; set MDGAUGE_DATA to its parent", name);
}
