#include "harness/engines/lammps/library/api.h"

#include <dlfcn.h>
#include <link.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "core/text.h"

#define ENTRY(name) \
  { "lammps_" #name, offsetof(mdg_liblammps, name) }

static const struct {
  const char *symbol;
  size_t offset;
} entries[] = {ENTRY(open_no_mpi),
               ENTRY(close),
               ENTRY(mpi_finalize),
               ENTRY(command),
               ENTRY(has_error),
               ENTRY(get_last_error_message),
               ENTRY(version),
               ENTRY(extract_setting),
               ENTRY(extract_global),
               ENTRY(extract_atom),
               ENTRY(extract_compute),
               ENTRY(extract_variable),
               ENTRY(extract_box),
               ENTRY(has_id),
               ENTRY(has_style),
               ENTRY(config_has_exceptions),
               ENTRY(config_has_package),
               ENTRY(config_accelerator)};

/* LAMMPS's own plug-ins, MPI's and Python's modules look for its symbols and for those of what it links to. */
enum { MODE = RTLD_LAZY | RTLD_GLOBAL };

static mdg_status open_library(const char *path, void **library, mdg_error *error) {
  *library = dlopen(path ? path : "liblammps.so", MODE);
  if (*library) return MDG_OK;
  if (path) return MDG_FAIL(error, MDG_ERROR_INPUT, "--liblammps: %s", dlerror());
  /* The name without a number comes only with the headers. */
  *library = dlopen("liblammps.so.0", MODE);
  if (*library) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_UNAVAILABLE, "%s; --liblammps names LAMMPS's shared library", dlerror());
}

mdg_status mdg_liblammps_load(const char *path, mdg_liblammps *library, mdg_error *error) {
  void *loaded;
  struct link_map *map;
  MDG_TRY(open_library(path, &loaded, error));
  if (dlinfo(loaded, RTLD_DI_LINKMAP, (void *)&map) != 0 || !realpath(map->l_name, library->path))
    return MDG_FAIL(error, MDG_ERROR_INPUT, "cannot tell which file liblammps was loaded from");
  for (size_t n = 0; n < sizeof entries / sizeof *entries; n++) {
    void *function = dlsym(loaded, entries[n].symbol);
    if (!function)
      return MDG_FAIL(error, MDG_ERROR_INPUT, "%.800s has no %s, so it is not a liblammps of September 2021 or later",
                      library->path, entries[n].symbol);
    memcpy((char *)library + entries[n].offset, (const void *)&function, sizeof function);
  }
  return MDG_OK;
}

mdg_status mdg_liblammps_obey(const mdg_liblammps *library, const char *line, mdg_error *error) {
  (void)library->command(library->handle, line);
  if (!library->has_error(library->handle)) return MDG_OK;
  char message[sizeof error->message] = "";
  (void)library->get_last_error_message(library->handle, message, sizeof message);
  const char *cause = strstr(message, ": ");
  cause = cause ? cause + strlen(": ") : message; /* after "ERROR" or "ERROR on proc 0" */
  return MDG_FAIL(error, MDG_ERROR_INPUT, "LAMMPS says: %.*s", (int)strcspn(cause, "\n"), cause);
}

mdg_status mdg_liblammps_say(const mdg_liblammps *library, mdg_error *error, const char *format, ...) {
  MDG_SCOPED_ARENA(scratch);
  char *line;
  va_list arguments;
  va_start(arguments, format);
  const mdg_status status = mdg_text_vprintf(&scratch, &line, error, format, arguments);
  va_end(arguments);
  return status == MDG_OK ? mdg_liblammps_obey(library, line, error) : status;
}
