/* A restart file brings styles that no command of the script names. */
#include <string.h>

#include "core/files.h"
#include "core/words.h"
#include "harness/engines/lammps/library/session.h"

/* Where `info system` has them: at the start of a line, and then after a mark in it. A hybrid's sub-styles come later
 * than its own name, so they go first here. */
static const struct {
  const char *command, *line, *mark;
} places[] = {{"atom_style", "\nAtom style", "="},          {"pair_style", "\nHybrid sub-styles", ":"},
              {"pair_style", "\nAtoms ", "style ="},        {"bond_style", "\nBonds ", "style ="},
              {"angle_style", "\nAngles ", "style ="},      {"dihedral_style", "\nDihedrals ", "style ="},
              {"improper_style", "\nImpropers ", "style ="}};

static void drop_suffix(char *style, const char *suffix) {
  char *slash = strrchr(style, '/');
  if (slash && strcmp(slash + 1, suffix) == 0) *slash = '\0';
}

static mdg_status add_styles(mdg_lmp_session *session, const char *name, const char *styles, mdg_error *error) {
  mdg_arena *arena = &session->arena;
  mdg_lmp_transcript *transcript = &session->transcript;
  mdg_words words = {.error = error};
  char *line;
  MDG_TRY(mdg_text_printf(arena, &line, error, "%s %.*s", name, (int)strcspn(styles, "\n"), styles));
  MDG_TRY(mdg_words_split(arena, &words, line));
  for (int64_t w = 1; w < words.count; w++) drop_suffix(words.word[w], session->suffix);
  MDG_RESERVE(arena, transcript->at, transcript->capacity, transcript->count + 1, error);
  transcript->at[transcript->count++] = (mdg_lmp_command){words.word, .count = words.count, .is_restored = true};
  return MDG_OK;
}

mdg_status mdg_lmp_add_restored_styles(mdg_lmp_session *session, mdg_error *error) {
  if (!mdg_lmp_last(&session->transcript, "read_restart")) return MDG_OK;
  char path[PATH_MAX], *info;
  int64_t size;
  MDG_TRY(mdg_path(path, error, "%s/mdgauge.info", session->mirror.root));
  MDG_SAY(session, "info system out overwrite \"%s\"", path);
  MDG_TRY(mdg_read_file(&session->arena, path, &info, &size, error));
  for (size_t p = 0; p < MDG_LENGTH_OF(places); p++) {
    const mdg_lmp_command *given = mdg_lmp_last(&session->transcript, places[p].command);
    if (given && !given->before_box) continue;
    const char *line = strstr(info, places[p].line), *mark = line ? strstr(line, places[p].mark) : NULL;
    if (mark) MDG_TRY(add_styles(session, places[p].command, mark + strlen(places[p].mark), error));
  }
  return MDG_OK;
}
