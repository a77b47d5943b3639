/* Files, folders and child processes. */
#ifndef MDG_HARNESS_FILES_H
#define MDG_HARNESS_FILES_H

#include <limits.h>
#include <stdbool.h>

#include "mdgauge/arena.h"

/* Makes a path printf-style, and fails where that would cut it short. */
__attribute__((format(printf, 3, 4))) mdg_status mdg_path(char path[PATH_MAX], mdg_error *error, const char *format,
                                                          ...);

/* Makes the folder and its missing parents. */
mdg_status mdg_make_folders(const char *path, mdg_error *error);

/* Need not check its writes: a stream remembers a failure. */
typedef mdg_status (*mdg_file_writer)(FILE *stream, const void *context, mdg_error *error);

/* Writes the whole file or leaves the old one, making missing folders. A symbolic link is followed; a device or a
 * pipe is written to directly. */
mdg_status mdg_write_file(const char *path, mdg_file_writer writer, const void *context, mdg_error *error);
/* A writer whose context is a string. */
mdg_status mdg_write_string(FILE *stream, const void *text, mdg_error *error);

/* The whole file, with a zero byte after its `size` bytes. */
mdg_status mdg_read_file(mdg_arena *arena, const char *path, char **bytes, int64_t *size, mdg_error *error);

typedef struct {
  int exit_status; /* 128 plus the signal, if one ended it */
  char *output;    /* standard output and standard error together */
} mdg_child;

/* Runs a program from PATH, without a shell or standard input, in `folder` (NULL for here), and waits for it.
 * `arguments` ends with NULL. MDG_ERROR_UNAVAILABLE if it cannot be started. */
mdg_status mdg_run_program(mdg_arena *arena, const char *const *arguments, const char *folder, mdg_child *child,
                           mdg_error *error);

typedef struct {
  bool timed_out;
  int signal, exit_status; /* each 0 unless the program ended that way */
} mdg_ending;

/* The same with both of its outputs on our standard error. It is killed after `seconds`. */
mdg_status mdg_run_program_within(const char *const *arguments, double seconds, mdg_ending *ending, mdg_error *error);

/* Finds the "datasets" or "plots" folder: in $MDGAUGE_DATA if that is set; else in ../share/mdgauge from the
 * executable, in the nearest folder above the executable that has both, or in the sources that it was built from. */
mdg_status mdg_data_folder(const char *name, char path[PATH_MAX], mdg_error *error);

#endif
