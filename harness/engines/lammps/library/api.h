/* The functions of LAMMPS's library.h that are used, from whichever liblammps the user has. */
#ifndef MDG_HARNESS_ENGINES_LAMMPS_LIBRARY_API_H
#define MDG_HARNESS_ENGINES_LAMMPS_LIBRARY_API_H

#include <limits.h>
#include <stdbool.h>

#include "mdgauge/error.h"

/* Each is named as there, without "lammps_". */
typedef struct {
  void *(*open_no_mpi)(int count, char **arguments, void **unused);
  void (*close)(void *handle);
  void (*mpi_finalize)(void);
  char *(*command)(void *handle, const char *line);
  int (*has_error)(void *handle);
  int (*get_last_error_message)(void *handle, char *text, int size);
  int (*version)(void *handle);
  int (*extract_setting)(void *handle, const char *name);
  void *(*extract_global)(void *handle, const char *name);
  void *(*extract_atom)(void *handle, const char *name);
  void *(*extract_compute)(void *handle, const char *id, int style, int type);
  void *(*extract_variable)(void *handle, const char *name, const char *group);
  void (*extract_box)(void *handle, double *low, double *high, double *xy, double *yz, double *xz, int *periodic,
                      int *changes);
  int (*has_id)(void *handle, const char *category, const char *id);
  int (*has_style)(void *handle, const char *category, const char *name);
  int (*config_has_exceptions)(void);
  int (*config_has_package)(const char *name);
  int (*config_accelerator)(const char *package, const char *category, const char *setting);

  char path[PATH_MAX]; /* of the file that was loaded */
  void *handle;        /* the one LAMMPS of this process; NULL while there is none */
} mdg_liblammps;

/* The styles and types of lammps_extract_compute. */
enum { MDG_LMP_GLOBAL = 0, MDG_LMP_PER_ATOM = 1, MDG_LMP_SCALAR = 0, MDG_LMP_VECTOR = 1, MDG_LMP_ARRAY = 2 };

/* Versions from which a command has another name, or is not needed. */
enum { MDG_LMP_RESET_ATOMS_VERSION = 20221222, MDG_LMP_ANY_TILT_VERSION = 20221222 };

/* Loads `path`, or for NULL what the loader finds, for the rest of the process. MDG_ERROR_UNAVAILABLE if that is none.
 */
mdg_status mdg_liblammps_load(const char *path, mdg_liblammps *library, mdg_error *error);

/* Runs a command. One that LAMMPS refuses is MDG_ERROR_INPUT, with its message. */
mdg_status mdg_liblammps_obey(const mdg_liblammps *library, const char *line, mdg_error *error);
__attribute__((format(printf, 3, 4))) mdg_status mdg_liblammps_say(const mdg_liblammps *library, mdg_error *error,
                                                                   const char *format, ...);

static inline int mdg_liblammps_setting(const mdg_liblammps *library, const char *name) {
  return library->extract_setting(library->handle, name);
}

/* An array of the local atoms; NULL if the atom style lacks it. It may move at the next command. */
static inline void *mdg_liblammps_atoms(const mdg_liblammps *library, const char *name) {
  return library->extract_atom(library->handle, name);
}

#endif
