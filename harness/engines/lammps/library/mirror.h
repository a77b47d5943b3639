/* A script runs in a temporary folder that stands for the root of the file system, on copies of the user's files. So
 * whatever it writes replaces nothing of theirs. */
#ifndef MDG_HARNESS_ENGINES_LAMMPS_LIBRARY_MIRROR_H
#define MDG_HARNESS_ENGINES_LAMMPS_LIBRARY_MIRROR_H

#include <jansson.h>
#include <limits.h>
#include <stdbool.h>

#include "mdgauge/error.h"

typedef struct {
  const char *root;
  const char *fallback; /* where a relative name is looked for if it is not beside the script */
  json_t *brought;      /* an object: for each path that a command has named, the user's file that it had, or null */
} mdg_mirror;

/* Copies the small files of the user's `folder`, an absolute path, and goes to that copy. */
mdg_status mdg_mirror_enter(const mdg_mirror *mirror, const char *folder, mdg_error *error);

/* Prepares for a command with this word, which may name a file or a folder. With `only_read`, the file is an input of
 * the case. `replacement` becomes what the command must say instead, or is empty if the word will do. */
mdg_status mdg_mirror_bring(const mdg_mirror *mirror, const char *word, bool only_read, char replacement[PATH_MAX],
                            mdg_error *error);

/* For a name whose * stands for a time step: brings the file of the latest. */
mdg_status mdg_mirror_bring_latest(const mdg_mirror *mirror, const char *word, mdg_error *error);

/* The user's file that a word has named; NULL if it named none. */
const char *mdg_mirror_original(const mdg_mirror *mirror, const char *word);

#endif
