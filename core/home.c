#include "core/home.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/files.h"

static const char EXECUTABLE[] = "/proc/self/exe";

static struct {
  bool is_shared;
  char file[PATH_MAX], folder[PATH_MAX];
  struct stat loaded;
} home;

/* At loading, since the loader's path may be relative to a folder that the program then leaves. */
__attribute__((constructor)) static void find_home(void) {
  Dl_info unused;
  struct link_map *object;
  home.is_shared = dladdr1(&home, &unused, (void **)&object, RTLD_DL_LINKMAP) && *object->l_name;
  if (!realpath(home.is_shared ? object->l_name : EXECUTABLE, home.file)) return;
  (void)stat(home.file, &home.loaded);
  memcpy(home.folder, home.file, (size_t)(strrchr(home.file, '/') - home.file));
}

const char *mdg_home_folder(void) { return home.folder; }

/* A child would load the new file, so one build would be checked and another timed. */
static bool is_replaced(void) {
  struct stat now;
  return stat(home.file, &now) != 0 || now.st_ino != home.loaded.st_ino ||
         now.st_mtim.tv_sec != home.loaded.st_mtim.tv_sec || now.st_mtim.tv_nsec != home.loaded.st_mtim.tv_nsec;
}

mdg_status mdg_own_program(char path[PATH_MAX], mdg_error *error) {
  if (!home.is_shared) return mdg_path(path, error, "%s", EXECUTABLE);
  if (is_replaced())
    return MDG_FAIL(error, MDG_ERROR_MEMORY, "%.800s changed after it was loaded; start the program again", home.file);
  /* In the build tree, then in an installed one. */
  static const char *const places[] = {"mdgauge", "../bin/mdgauge"};
  for (size_t p = 0; p < sizeof places / sizeof *places; p++) {
    MDG_TRY(mdg_path(path, error, "%s/%s", home.folder, places[p]));
    if (access(path, X_OK) == 0 && !mdg_is_folder(path)) return MDG_OK;
  }
  return MDG_FAIL(error, MDG_ERROR_MEMORY, "cannot start %.800s, which runs plug-ins and timing processes", path);
}
