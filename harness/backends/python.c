#include "harness/backends/python.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/build.h"
#include "core/files.h"
#include "core/home.h"

static mdg_python_loader *package_loader;

bool mdg_names_python(const char *backend) {
  const char *suffix = backend ? strrchr(backend, '.') : NULL;
  return suffix && strcmp(suffix, ".py") == 0;
}

void mdg_set_python_loader(mdg_python_loader *loader) { package_loader = loader; }

mdg_status mdg_python_load(const char *path, const mdg_plugin **entry, mdg_error *error) {
  if (package_loader) return package_loader(path, entry, error);
  return MDG_FAIL(error, MDG_ERROR_INPUT, "%s: a kernel in Python needs the mdgauge command, or the Python package",
                  path);
}

/* In a wheel the installed tree lies within the package. */
static mdg_status find_host(char path[PATH_MAX], mdg_error *error) {
  char folder[PATH_MAX];
  MDG_TRY(mdg_path(path, error, "%s/../../_host.py", mdg_home_folder()));
  if (access(path, R_OK) == 0) return MDG_OK;
  MDG_TRY(mdg_data_folder("python", folder, error));
  return mdg_path(path, error, "%s/mdgauge/_host.py", folder);
}

mdg_status mdg_enter_python(int count, char *const *words, mdg_error *error) {
  enum { BEFORE_WORDS = 3 };
  if (package_loader) return MDG_OK;
  char host[PATH_MAX], library[PATH_MAX];
  MDG_TRY(mdg_path(library, error, "%s/libmdgauge-command-%s.so", mdg_home_folder(), mdg_build.version));
  if (access(library, R_OK) != 0)
    return MDG_FAIL(error, MDG_ERROR_INPUT, "a kernel in Python needs %.800s; a static build has none", library);
  MDG_TRY(find_host(host, error));
  MDG_SCOPED_ARENA(scratch);
  const char **command, *python = getenv("MDGAUGE_PYTHON");
  MDG_NEW(&scratch, command, BEFORE_WORDS + count + 1, error);
  command[0] = python && *python ? python : "python3";
  command[1] = host;
  command[2] = library;
  for (int w = 0; w < count; w++) command[BEFORE_WORDS + w] = words[w];
  (void)execvp(command[0], (char *const *)command);
  return MDG_FAIL(error, MDG_ERROR_INPUT, "cannot start %s for a kernel in Python: %s; name one in MDGAUGE_PYTHON",
                  command[0], strerror(errno));
}
