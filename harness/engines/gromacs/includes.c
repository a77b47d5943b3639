/* Where includes are looked for, and the allowance that stops includes and macros from multiplying a topology. */
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "harness/engines/gromacs/reader.h"

enum { FREE_MIB = 16, MOST_GROWTH = 16 };
enum { BYTES_OF_A_SEARCH = 64 }; /* looking for a file in a folder takes about as long as reading these */

void mdg_gmx_earn(mdg_gmx *gmx, size_t bytes) { gmx->added_bytes -= MOST_GROWTH * (int64_t)bytes; }

mdg_status mdg_gmx_spend(mdg_gmx *gmx, mdg_place place, size_t bytes) {
  gmx->added_bytes += (int64_t)bytes;
  if (gmx->added_bytes <= FREE_MIB << 20) return MDG_OK;
  return MDG_BAD_AT(gmx->error, place, "macros and repeated includes add over %d MiB and %d times the files' own text",
                    FREE_MIB, MOST_GROWTH);
}

mdg_status mdg_gmx_visit(mdg_gmx *gmx, const char *path, bool *again) {
  struct stat file = {0};
  (void)stat(path, &file);
  char identity[48];
  (void)snprintf(identity, sizeof identity, "%ju %ju", (uintmax_t)file.st_dev, (uintmax_t)file.st_ino);
  const char *name = identity;
  *again = mdg_gmx_find(gmx, "file", &name, 1) >= 0;
  return mdg_gmx_enter(gmx, &(mdg_words){.place = {path, 0}, .error = gmx->error}, "file", &name, 1, 0);
}

/* Not a pipe or a device, which may never end. */
static bool is_file(const char *path) {
  struct stat file;
  return stat(path, &file) == 0 && S_ISREG(file.st_mode);
}

/* The force fields of the GROMACS that the user has named. It is asked only once a file is not found nearer. */
static mdg_status ask_program(mdg_gmx *gmx, const char **folder) {
  __attribute__((cleanup(mdg_runner_close))) mdg_runner runner = {0};
  mdg_error unused; /* a program that does not run is reported where it is needed */
  const bool runs = mdg_runner_open(&runner, &mdg_gromacs, gmx->input->gmx, &unused) == MDG_OK;
  const char *prefix = runs ? mdg_output_after(runner.about, "Data prefix:") : "";
  const int line = mdg_length_before(prefix, "\n"), path = mdg_length_before(prefix, " (source tree)");
  char *made;
  MDG_TRY(mdg_text_printf(&gmx->arena, &made, gmx->error, "%.*s/share/%s", path < line ? path : line, prefix,
                          path < line ? "top" : "gromacs/top"));
  *folder = made;
  return MDG_OK;
}

mdg_status mdg_gmx_search(mdg_gmx *gmx, mdg_place beside, const char *name, const char **path) {
  const bool absolute = name[0] == '/';
  const char *slash = absolute ? NULL : strrchr(beside.path, '/');
  char tried[PATH_MAX];
  int length = snprintf(tried, sizeof tried, "%.*s%s", slash ? (int)(slash - beside.path + 1) : 0, beside.path, name);
  *path = NULL;
  for (int64_t n = 0;; n++) {
    MDG_TRY(mdg_gmx_spend(gmx, beside, BYTES_OF_A_SEARCH + (size_t)length));
    if (length < PATH_MAX && is_file(tried)) return mdg_gmx_keep(gmx, tried, path);
    if (absolute || n == gmx->folders.count) return MDG_OK;
    if (!gmx->folders.at[n]) MDG_TRY(ask_program(gmx, &gmx->folders.at[n]));
    length = snprintf(tried, sizeof tried, "%s/%s", gmx->folders.at[n], name);
  }
}

/* Adds each folder of the list in an environment variable, followed by `ending`. */
static mdg_status add_folders(mdg_gmx *gmx, const char *variable, const char *ending) {
  for (const char *list = getenv(variable); list && *list; list += *list == ':') {
    const size_t length = strcspn(list, ":");
    char *folder;
    MDG_TRY(mdg_text_printf(&gmx->arena, &folder, gmx->error, "%.*s%s", (int)length, list, ending));
    if (length > 0) MDG_GMX_PUSH(gmx, gmx->folders, folder);
    list += length;
  }
  return MDG_OK;
}

mdg_status mdg_gmx_list_folders(mdg_gmx *gmx) {
  const mdg_words include = mdg_gmx_option(gmx, "include");
  for (int64_t n = 0; n < include.count; n++) {
    const char *word = include.word[n];
    if (strncmp(word, "-I", 2) != 0 || !word[2]) return MDG_BAD(&include, "'%.80s' is not -IFOLDER", word);
    MDG_GMX_PUSH(gmx, gmx->folders, word + 2);
  }
  MDG_TRY(add_folders(gmx, "GMXLIB", ""));
  if (gmx->input->gmx) MDG_GMX_PUSH(gmx, gmx->folders, NULL);
  MDG_TRY(add_folders(gmx, "GMXDATA", "/top"));
  MDG_TRY(add_folders(gmx, "PATH", "/../share/gromacs/top"));
  MDG_GMX_PUSH(gmx, gmx->folders, "/usr/local/gromacs/share/gromacs/top");
  MDG_GMX_PUSH(gmx, gmx->folders, "/usr/share/gromacs/top");
  return MDG_OK;
}
