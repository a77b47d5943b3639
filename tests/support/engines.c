#include "tests/support/engines.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/support/check.h"

static const char *existing(const char *path) {
  if (access(path, R_OK) == 0) return path;
  print_message("there is no %s: run ./run test with micromamba, or set MDGAUGE_GMX and MDGAUGE_LMP\n", path);
  skip();
  return path;
}

static const char *named_by(const char *variable, const char *installed) {
  const char *path = getenv(variable);
  return existing(path && *path ? path : installed);
}

const char *current_gmx(void) { return named_by("MDGAUGE_GMX", MDG_SOURCE_FOLDER "/build-engines/gromacs/bin/gmx"); }
const char *current_lmp(void) { return named_by("MDGAUGE_LMP", MDG_SOURCE_FOLDER "/build-engines/lammps/bin/lmp"); }

const char *current_liblammps(void) {
  static char path[PATH_MAX];
  const char *program = current_lmp(), *name = strrchr(program, '/');
  (void)snprintf(path, sizeof path, "%.*s/../lib/liblammps.so", name ? (int)(name - program) : 0, program);
  return existing(path);
}
