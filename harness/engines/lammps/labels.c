/* Type labels: the `labelmap` command, and the words that name a type or a range of types. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "harness/engines/lammps/reader.h"

static const char *const type_names[] = {[MDG_LMP_ATOM_TYPE] = "the atom type", [MDG_LMP_BOND_TYPE] = "the bond type"};

static int64_t type_count(const mdg_lmp *lmp, mdg_lmp_type_kind kind) {
  return kind == MDG_LMP_ATOM_TYPE ? lmp->type_count : lmp->bonds.type_count;
}

bool mdg_lmp_is_label(const char *word) {
  for (const char *at = word; *at; at++)
    if (!isascii(*at) || strchr(MDG_BLANKS, *at)) return false;
  return *word && !strchr(MDG_DIGITS "*#", *word);
}

int64_t mdg_lmp_find_label(const mdg_lmp *lmp, mdg_lmp_type_kind kind, const char *label) {
  const int64_t *type = mdg_lmp_find(&lmp->labels[kind], label);
  return type ? *type : 0;
}

/* NULL if the type has none. */
static const char *label_of(const mdg_lmp_names *labels, int64_t type) {
  for (int64_t n = 0; n < labels->count; n++)
    if (*(const int64_t *)labels->entry[n].value == type) return labels->entry[n].name;
  return NULL;
}

/* A negative number has the form of a label, but is better reported as a number. */
static bool names_label(const mdg_lmp *lmp, mdg_lmp_type_kind kind, const char *word) {
  double number;
  return mdg_lmp_is_label(word) && (mdg_lmp_find_label(lmp, kind, word) || !mdg_text_to_real(word, &number));
}

bool mdg_lmp_label_is_next(const mdg_lmp *lmp, const mdg_words *words, mdg_lmp_type_kind kind) {
  return names_label(lmp, kind, mdg_words_peek(words));
}

mdg_status mdg_lmp_take_label(const mdg_lmp *lmp, mdg_words *words, mdg_lmp_type_kind kind, int64_t *type) {
  const char *label;
  MDG_TRY(mdg_take_word(words, type_names[kind], &label));
  *type = mdg_lmp_find_label(lmp, kind, label);
  return *type ? MDG_OK : MDG_BAD(words, "%s '%.80s' is neither a number nor a type label", type_names[kind], label);
}

mdg_status mdg_lmp_take_types(const mdg_lmp *lmp, mdg_words *words, mdg_lmp_type_kind kind, int64_t range[2]) {
  if (!mdg_lmp_label_is_next(lmp, words, kind))
    return mdg_lmp_take_range(words, type_names[kind], type_count(lmp, kind), range);
  MDG_TRY(mdg_lmp_take_label(lmp, words, kind, &range[0]));
  range[1] = range[0];
  return MDG_OK;
}

mdg_status mdg_lmp_take_type(const mdg_lmp *lmp, mdg_words *words, int32_t *type) {
  int64_t number;
  if (mdg_lmp_label_is_next(lmp, words, MDG_LMP_ATOM_TYPE))
    MDG_TRY(mdg_lmp_take_label(lmp, words, MDG_LMP_ATOM_TYPE, &number));
  else
    MDG_TRY(mdg_take_integer(words, type_names[MDG_LMP_ATOM_TYPE], 1, lmp->type_count, &number));
  *type = (int32_t)number - 1;
  return MDG_OK;
}

mdg_status mdg_lmp_take_new_label(mdg_words *words, const char **label) {
  MDG_TRY(mdg_take_word(words, "the label", label));
  /* `labelmap write` puts blanks inside the quotes. */
  char *word = words->word[words->next - 1];
  size_t length = strlen(word);
  while (length > 0 && strchr(MDG_BLANKS, word[length - 1])) length--;
  word[length] = '\0';
  *label = word + strspn(word, MDG_BLANKS);
  if (mdg_lmp_is_label(*label)) return MDG_OK;
  return MDG_BAD(words, "the label '%.80s' must be one ASCII word that does not start with a digit, * or #", *label);
}

mdg_status mdg_lmp_merge_label(mdg_lmp *lmp, const mdg_words *words, mdg_lmp_type_kind kind, const char *label,
                               int64_t *type) {
  mdg_lmp_names *labels = &lmp->labels[kind];
  *type = mdg_lmp_find_label(lmp, kind, label);
  if (*type) return MDG_OK;
  *type = labels->count + 1;
  if (*type > type_count(lmp, kind)) return MDG_BAD(words, "no type is left for the label '%.80s'", label);
  const char *other = label_of(labels, *type);
  if (other)
    return MDG_BAD(words, "LAMMPS would give the label '%.80s' to type %" PRId64 ", which is '%.80s' already", label,
                   *type, other);
  return mdg_lmp_define(lmp, words, labels, label, type, sizeof *type);
}

static mdg_status take_assignment(mdg_lmp *lmp, mdg_words *words, mdg_lmp_type_kind kind) {
  mdg_lmp_names *labels = &lmp->labels[kind];
  int64_t type;
  const char *label;
  MDG_TRY(mdg_take_integer(words, type_names[kind], 1, type_count(lmp, kind), &type));
  MDG_TRY(mdg_lmp_take_new_label(words, &label));
  const int64_t owner = mdg_lmp_find_label(lmp, kind, label);
  if (owner && owner != type) return MDG_BAD(words, "'%.80s' is the label of type %" PRId64 " already", label, owner);
  const char *old = label_of(labels, type);
  if (old) (void)mdg_lmp_forget(lmp, labels, old);
  return mdg_lmp_define(lmp, words, labels, label, &type, sizeof type);
}

static void clear_labels(mdg_lmp *lmp) {
  for (mdg_lmp_names *labels = lmp->labels; labels < lmp->labels + MDG_LMP_TYPE_KINDS; labels++)
    while (labels->count) (void)mdg_lmp_forget(lmp, labels, labels->entry[0].name);
}

static mdg_status ignore_writing(mdg_lmp *lmp, mdg_words *words) {
  const char *file;
  MDG_TRY(mdg_take_word(words, "the file's name", &file));
  mdg_lmp_skip(&lmp->tuning, words->place, "labelmap write");
  lmp->only_output = true;
  return mdg_lmp_define(lmp, words, &lmp->written, file, &words->place, sizeof words->place);
}

mdg_status mdg_lmp_labelmap(mdg_lmp *lmp, mdg_words *words) {
  enum { CLEAR = MDG_LMP_TYPE_KINDS, WRITE };
  int keyword;
  MDG_TRY(mdg_take_choice(words, "keyword", MDG_LMP_TYPE_KIND_NAMES "|clear|write", &keyword));
  if (keyword == WRITE) return ignore_writing(lmp, words);
  if (keyword == CLEAR) {
    clear_labels(lmp);
    return MDG_OK;
  }
  do {
    MDG_TRY(take_assignment(lmp, words, (mdg_lmp_type_kind)keyword));
  } while (mdg_words_left(words));
  return MDG_OK;
}
