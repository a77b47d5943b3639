/* Finding the files that a script names. */
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "harness/engines/lammps/lammps.h"
#include "harness/engines/lammps/reader.h"

/* Sets `path`, unless it is set already, if the first `length` bytes of `folder` name a folder with that file. */
static mdg_status look_in(mdg_lmp *lmp, const char *folder, size_t length, const char *name, const char **path) {
  if (*path) return MDG_OK;
  char *candidate;
  const char *separator = length > 0 && folder[length - 1] != '/' ? "/" : "";
  MDG_TRY(mdg_text_printf(&lmp->arena, &candidate, lmp->error, "%.*s%s%s", (int)length, folder, separator, name));
  struct stat status;
  if (stat(candidate, &status) == 0 && !S_ISDIR(status.st_mode))
    *path = candidate;
  else
    mdg_arena_release(&lmp->arena, candidate);
  return MDG_OK;
}

static size_t folder_length(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? (size_t)(slash - path) + 1 : 0;
}

static bool is_in_folder(const char *folder, size_t length, const char *more, const char *name, char path[PATH_MAX]) {
  const char *separator = length > 0 && folder[length - 1] != '/' ? "/" : "";
  struct stat status;
  return snprintf(path, PATH_MAX, "%.*s%s%s%s", (int)length, folder, separator, more, name) < PATH_MAX &&
         stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

bool mdg_lmp_find_potential(const char *name, char path[PATH_MAX]) {
  static const char installed[] = "/usr/share/lammps/potentials";
  name += folder_length(name);
  for (const char *folders = getenv("LAMMPS_POTENTIALS"); folders && *folders;) {
    const size_t length = strcspn(folders, ":");
    if (is_in_folder(folders, length, "", name, path)) return true;
    folders += length + (folders[length] != '\0');
  }
  const char *truth = getenv("MDGAUGE_TRUTH");
  return is_in_folder(installed, strlen(installed), "", name, path) ||
         (truth && is_in_folder(truth, strlen(truth), "lammps-metals/", name, path));
}

static mdg_status look_for_potential(mdg_lmp *lmp, const char *name, const char **path) {
  char found[PATH_MAX];
  return mdg_lmp_find_potential(name, found) ? look_in(lmp, "", 0, found, path) : MDG_OK;
}

mdg_status mdg_lmp_take_file(mdg_lmp *lmp, mdg_words *words, bool potential, const char **path) {
  const char *name;
  MDG_TRY(mdg_take_word(words, "the file's name", &name));
  const mdg_place *writer = mdg_lmp_find(&lmp->written, name);
  if (writer && !lmp->has_run)
    return MDG_BAD(words, "'%.300s' is to be written by %s:%" PRId64 ", but no file is written here", name,
                   writer->path, writer->line);
  *path = NULL;
  if (name[0] != '/') {
    /* LAMMPS resolves every name against one folder, so the main script's comes before an included script's. */
    MDG_TRY(look_in(lmp, lmp->script, folder_length(lmp->script), name, path));
    MDG_TRY(look_in(lmp, words->place.path, folder_length(words->place.path), name, path));
  }
  MDG_TRY(look_in(lmp, "", 0, name, path));
  if (potential) MDG_TRY(look_for_potential(lmp, name, path));
  char absolute[PATH_MAX];
  if (*path && realpath(*path, absolute))
    MDG_TRY(mdg_text_printf(&lmp->arena, &words->word[words->next - 1], lmp->error, "%s", absolute));
  if (*path) return MDG_OK;
  return MDG_BAD(words, "there is no file '%.300s' beside the script or in the working folder%s", name,
                 potential ? ", nor in $LAMMPS_POTENTIALS or /usr/share/lammps/potentials" : "");
}

mdg_status mdg_lmp_note_output(mdg_lmp *lmp, mdg_place place, const char *line) {
  MDG_SCOPED_ARENA(scratch);
  mdg_words words = {.place = place, .error = lmp->error};
  char *copy, *name;
  MDG_TRY(mdg_text_printf(&scratch, &copy, lmp->error, "%s", line));
  mdg_status status = mdg_lmp_split_command(&scratch, &words, copy);
  if (status == MDG_OK) {
    const bool prints = mdg_take_if(&words, "print");
    words.next++;
    while (prints && words.next < words.count && !mdg_take_if(&words, "file|append")) words.next++;
    if (words.next >= words.count) return MDG_OK;
    status = mdg_lmp_substitute(lmp, &words, mdg_words_peek(&words), &scratch, &name);
  }
  if (status == MDG_OK) return mdg_lmp_define(lmp, &words, &lmp->written, name, &place, sizeof place);
  /* Output may name what only a running LAMMPS knows. */
  return status == MDG_ERROR_INPUT ? MDG_OK : status;
}
