/* Files, folders and child processes. */
#ifndef MDG_CORE_FILES_H
#define MDG_CORE_FILES_H

#include <dirent.h>
#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

#include "core/stop.h"
#include "mdgauge/arena.h"

/* Makes a path printf-style, and fails where that would cut it short. */
__attribute__((format(printf, 3, 4))) mdg_status mdg_path(char path[PATH_MAX], mdg_error *error, const char *format,
                                                          ...);

bool mdg_is_folder(const char *path);
/* Makes the folder and its missing parents. */
mdg_status mdg_make_folders(const char *path, mdg_error *error);

/* For the cleanup attribute. */
void mdg_close_folder(DIR **folder);

typedef struct {
  char *at;
  int64_t size;
} mdg_bytes;

/* writing.c */

/* Need not check its writes: a stream remembers a failure. */
typedef mdg_status (*mdg_file_writer)(FILE *stream, const void *context, mdg_error *error);

/* Writes the whole file or leaves the old one, making missing folders. A symbolic link is followed; a device, a
 * pipe or one of our standard streams is written to directly. A file keeps its permissions. */
mdg_status mdg_write_file(const char *path, mdg_file_writer writer, const void *context, mdg_error *error);
/* Writers whose context is a string, and an mdg_bytes. */
mdg_status mdg_write_string(FILE *stream, const void *text, mdg_error *error);
mdg_status mdg_write_bytes(FILE *stream, const void *bytes, mdg_error *error);
/* Tries whether mdg_write_file could start now, and leaves nothing. */
mdg_status mdg_check_writable(const char *path, mdg_error *error);
/* The same for a new file in this folder. */
mdg_status mdg_check_folder(const char *folder, mdg_error *error);
/* Whether mdg_write_file would write straight to it, and replace nothing. */
bool mdg_is_stream(const char *path);
/* Whether `path` is what `descriptor` writes to. */
bool mdg_is_open_as(const char *path, int descriptor);

/* Names the one file that the command is going to replace. A reader gives mdg_guard_input each path that it opens. If
 * that is the same file it fails, and so from then on does writing the file. */
void mdg_guard_output(const char *path);
mdg_status mdg_guard_input(const char *path, mdg_error *error);

/* $TMPDIR, or /tmp. */
const char *mdg_temporary_parent(void);
/* A new folder in that, or a hidden one in `parent`, which is made, unless that is NULL. It is removed with its
 * contents at a stop, or when `removal` is given to mdg_stop_finish. */
mdg_status mdg_make_temporary_folder(const char *parent, char path[PATH_MAX], mdg_stop_task *removal, mdg_error *error);
/* As mdg_write_file, with the bytes of `from`, which may be gone afterwards. */
mdg_status mdg_move_file(const char *from, const char *to, mdg_error *error);

/* files.c */

/* The whole file, with a zero byte after its `size` bytes. */
mdg_status mdg_read_file(mdg_arena *arena, const char *path, char **bytes, int64_t *size, mdg_error *error);
/* The same from an open file, which errors call `name`. */
mdg_status mdg_read_to_end(mdg_arena *arena, int descriptor, const char *name, char **bytes, int64_t *size,
                           mdg_error *error);

/* Finds the "datasets" or "plots" folder: in $MDGAUGE_DATA if that is set; else in ../share/mdgauge from the
 * executable, in the nearest folder above the executable that has both, or in the sources that it was built from. */
mdg_status mdg_data_folder(const char *name, char path[PATH_MAX], mdg_error *error);

/* programs.c. A stop kills the child and all that it has started. */

typedef struct {
  int exit_status; /* 128 plus the signal, if one ended it */
  char *output;    /* standard output and standard error together */
} mdg_child;

/* Runs a program from PATH, without a shell or standard input, in `folder` (NULL for here), and waits for it.
 * `arguments` ends with NULL. MDG_ERROR_UNAVAILABLE if it cannot be started. */
mdg_status mdg_run_program(mdg_arena *arena, const char *const *arguments, const char *folder, mdg_child *child,
                           mdg_error *error);
/* The same with the file `input` in that folder as its standard input, unless that is NULL. */
mdg_status mdg_run_program_on(mdg_arena *arena, const char *const *arguments, const char *folder, const char *input,
                              mdg_child *child, mdg_error *error);
/* As mdg_run_program with its standard output apart, in `product`, which a zero byte follows. */
mdg_status mdg_run_program_for(mdg_arena *arena, const char *const *arguments, const char *folder, mdg_bytes *product,
                               mdg_child *child, mdg_error *error);

typedef struct {
  bool timed_out;
  int signal, exit_status; /* each 0 unless the program ended that way */
} mdg_ending;

/* The same with both of its outputs on our standard error. It is killed after `seconds`. */
mdg_status mdg_run_program_within(const char *const *arguments, double seconds, mdg_ending *ending, mdg_error *error);

/* A program that runs beside us. It must not be moved. */
typedef struct {
  pid_t id;
  mdg_stop_task killing;
} mdg_process;

/* Starts it with both of its outputs on the descriptor `output`. */
mdg_status mdg_start_process(const char *const *arguments, int output, mdg_process *child, mdg_error *error);
/* Waits for it to end, and kills it after `seconds`. */
void mdg_end_process(mdg_process *child, double seconds, mdg_ending *ending);

#endif
