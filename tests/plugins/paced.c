/* The example in C, whose copies differ by the name of their folder. A call of `forces` sleeps for 1 ms, or in "slow"
 * for 4 ms, so load hardly changes the factor. "wrong" has its forces doubled, "hungry" has no memory, and "crashing"
 * ends in its third process. Each process that sets it up adds the folder's name to the file `turns`. */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>

#include "tests/plugins/wrapped.h"

static char folder[32];

/* Returns how many processes of this folder there have been, with this one. */
static int sign_in(void) {
  Dl_info library;
  if (!dladdr(folder, &library)) return 0;
  (void)snprintf(folder, sizeof folder, "%.*s", (int)strcspn(library.dli_fname, "/"), library.dli_fname);
  FILE *file = fopen("turns", "a+e");
  if (!file) return 0;
  int count = 1;
  for (char name[32]; fscanf(file, "%31s", name) == 1;) count += strcmp(name, folder) == 0;
  (void)fprintf(file, "%s\n", folder);
  (void)fclose(file);
  return count;
}

static bool is_in(const char *name) { return strcmp(folder, name) == 0; }

static mdg_status wrapped_create(const mdg_system *system, const mdg_options *options, void **handle,
                                 mdg_error *error) {
  if (!*folder && sign_in() == 3 && is_in("crashing")) (void)raise(SIGTERM);
  if (is_in("hungry")) return MDG_FAIL(error, MDG_ERROR_MEMORY, "out of device memory");
  return create(system, options, handle, error);
}

static mdg_status wrapped_forces(void *handle, const mdg_outputs *out, mdg_error *error) {
  (void)nanosleep(&(struct timespec){.tv_nsec = is_in("slow") ? 4000000 : 1000000}, NULL);
  MDG_TRY(forces(handle, out, error));
  for (int64_t i = 0; is_in("wrong") && out->force && i < ((kernel *)handle)->system->atom_count; i++)
    out->force[i] = mdg_scale(2, out->force[i]);
  return MDG_OK;
}
