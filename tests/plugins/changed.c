/* The example in C as the environment changes it. Its forces are multiplied by FORCE_SCALE and computed REPEATS times.
 * With EDITED=FILE it adds a line to that file when it is set up, as a user who works on during a run. */
#include <stdio.h>

#include "tests/plugins/wrapped.h"

static double setting(const char *name) {
  const char *text = getenv(name);
  return text ? strtod(text, NULL) : 1;
}

static mdg_status wrapped_create(const mdg_system *system, const mdg_options *options, void **handle,
                                 mdg_error *error) {
  const char *path = getenv("EDITED");
  FILE *file = path ? fopen(path, "ae") : NULL;
  if (file) (void)fputs("\n# more\n", file), (void)fclose(file);
  return create(system, options, handle, error);
}

static mdg_status wrapped_forces(void *handle, const mdg_outputs *out, mdg_error *error) {
  const double scale = setting("FORCE_SCALE");
  for (int left = (int)setting("REPEATS"); left > 0; left--) MDG_TRY(forces(handle, out, error));
  for (int64_t i = 0; out->force && i < ((kernel *)handle)->system->atom_count; i++)
    out->force[i] = mdg_scale(scale, out->force[i]);
  return MDG_OK;
}
