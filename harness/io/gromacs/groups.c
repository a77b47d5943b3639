/* Groups of atoms by name: those of an index file, or else those that GROMACS makes from the residues' names. */
#include <inttypes.h>
#include <string.h>

#include "harness/io/gromacs/reader.h"

static mdg_status add_member(const mdg_words *names, int64_t atom, int32_t number, int32_t *group) {
  if (group[atom] >= 0)
    return MDG_BAD(names, "atom %" PRId64 " is in %.80s and again in %.80s", atom + 1, names->word[group[atom]],
                   names->word[number]);
  group[atom] = number;
  return MDG_OK;
}

/* Of two groups with one name, GROMACS takes the first. */
static mdg_status read_indexed(mdg_gmx *gmx, const mdg_words *names, int32_t number, int32_t *group) {
  MDG_SCOPED_TEXT(file);
  MDG_TRY(mdg_text_open(gmx->input->files.index, &file, gmx->error));
  mdg_words line = {.error = gmx->error};
  for (bool within = false;;) {
    char *text;
    MDG_TRY(mdg_text_next(&file, &text, gmx->error));
    if (!text)
      return within ? MDG_OK : MDG_BAD(names, "there is no group %.80s in %s", names->word[number], file.place.path);
    line.place = file.place;
    text[strcspn(text, ";")] = '\0';
    text += strspn(text, MDG_BLANKS);
    if (*text == '[') {
      if (within) return MDG_OK;
      if (!strchr(text, ']')) return MDG_BAD(&line, "the group's name has no closing bracket");
      text += 1 + strspn(text + 1, MDG_BLANKS);
      text[strcspn(text, "]" MDG_BLANKS)] = '\0';
      within = mdg_gmx_same(text, names->word[number]);
    } else if (within) {
      MDG_TRY(mdg_words_split(&gmx->arena, &line, text));
      for (int64_t atom; mdg_words_left(&line);) {
        MDG_TRY(mdg_take_integer(&line, "an atom", 1, gmx->atom_count, &atom));
        MDG_TRY(add_member(names, atom - 1, number, group));
      }
    }
  }
}

typedef enum { PROTEIN, DNA, RNA, WATER, ION, OTHER } residue_class;

static const struct {
  const char *name;
  unsigned classes;
} class_groups[] = {{"Protein", 1U << PROTEIN},
                    {"non-Protein", ~(1U << PROTEIN)},
                    {"DNA", 1U << DNA},
                    {"RNA", 1U << RNA},
                    {"Water", 1U << WATER},
                    {"SOL", 1U << WATER},
                    {"non-Water", ~(1U << WATER)},
                    {"Ion", 1U << ION},
                    {"Water_and_ions", 1U << WATER | 1U << ION},
                    {"Other", 1U << OTHER}};

typedef struct {
  const char *name;
  residue_class class;
} residue_type;

typedef MDG_GMX_LIST(residue_type) residue_types;

static mdg_status read_residue_types(mdg_gmx *gmx, const char *path, residue_types *types) {
  MDG_SCOPED_TEXT(file);
  MDG_TRY(mdg_text_open(path, &file, gmx->error));
  mdg_words line = {.error = gmx->error};
  for (;;) {
    char *text;
    MDG_TRY(mdg_text_next(&file, &text, gmx->error));
    if (!text) return MDG_OK;
    text[strcspn(text, ";")] = '\0';
    line.place = file.place;
    MDG_TRY(mdg_words_split(&gmx->arena, &line, text));
    if (line.count == 0) continue;
    if (line.count != 2) return MDG_BAD(&line, "expected a residue's name and its type");
    const int class = mdg_gmx_choice_index("Protein|DNA|RNA|Water|Ion", line.word[1]);
    residue_type type = {.class = class < 0 ? OTHER : (residue_class) class};
    MDG_TRY(mdg_gmx_keep(gmx, line.word[0], &type.name));
    MDG_GMX_PUSH(gmx, *types, type);
  }
}

static residue_class class_of(const residue_types *types, const char *residue) {
  for (int64_t n = 0; n < types->count; n++)
    if (mdg_gmx_same(types->at[n].name, residue)) return types->at[n].class;
  return OTHER;
}

static mdg_status add_default(mdg_gmx *gmx, const mdg_words *names, int32_t number, int32_t *group) {
  const char *name = names->word[number], *path = NULL;
  const bool everything = mdg_gmx_same(name, "System");
  unsigned classes = 0;
  for (size_t n = 0; n < MDG_LENGTH_OF(class_groups); n++)
    if (mdg_gmx_same(name, class_groups[n].name)) classes = class_groups[n].classes;
  residue_types types = {0};
  if (classes) MDG_TRY(mdg_gmx_search(gmx, gmx->input->files.top, "residuetypes.dat", &path));
  if (path) MDG_TRY(read_residue_types(gmx, path, &types));

  bool found = false, member = everything;
  for (int64_t i = 0; i < gmx->atom_count; i++) {
    const char *residue = gmx->atom[i]->residue;
    if (!everything && (i == 0 || strcmp(residue, gmx->atom[i - 1]->residue) != 0))
      member = path ? classes >> class_of(&types, residue) & 1 : mdg_gmx_same(residue, name);
    if (member) MDG_TRY(add_member(names, i, number, group));
    found |= member;
  }
  if (found) return MDG_OK;
  if (classes && !path) return MDG_BAD(names, "the group %s needs GROMACS's residuetypes.dat, or --index", name);
  return MDG_BAD(names, "%.80s is not a default group of this system; name an index file with --index", name);
}

mdg_status mdg_gmx_assign_groups(mdg_gmx *gmx, const mdg_words *names, int32_t *group) {
  for (int64_t i = 0; i < gmx->atom_count; i++) group[i] = -1;
  for (int32_t number = 0; number < names->count; number++)
    MDG_TRY((gmx->input->files.index ? read_indexed : add_default)(gmx, names, number, group));
  return MDG_OK;
}
