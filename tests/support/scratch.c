#include "tests/support/scratch.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char home[PATH_MAX], scratch[PATH_MAX];

int test_enter_scratch(void **state) {
  (void)state;
  const char *parent = getenv("TMPDIR");
  (void)snprintf(scratch, sizeof scratch, "%s/mdgauge test XXXXXX", parent && *parent ? parent : "/tmp");
  return getcwd(home, sizeof home) && mkdtemp(scratch) ? chdir(scratch) : -1;
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place) {
  (void)about, (void)kind, (void)place;
  return remove(path);
}

int test_leave_scratch(void **state) {
  (void)state;
  return chdir(home) == 0 ? nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS) : -1;
}
