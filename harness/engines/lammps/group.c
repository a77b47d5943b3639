/* The `group` command. Naming an existing group adds to it. */
#include <string.h>

#include "harness/engines/lammps/reader.h"

uint32_t mdg_lmp_find_group(const mdg_lmp *lmp, const char *name) {
  for (int bit = 0; bit < MDG_LMP_MAX_GROUPS; bit++)
    if (lmp->group_name[bit] && strcmp(lmp->group_name[bit], name) == 0) return UINT32_C(1) << bit;
  return 0;
}

mdg_status mdg_lmp_take_group(const mdg_lmp *lmp, mdg_words *words, uint32_t *group) {
  const char *name;
  MDG_TRY(mdg_take_word(words, "the group", &name));
  *group = mdg_lmp_find_group(lmp, name);
  return *group ? MDG_OK : MDG_BAD(words, "there is no group '%.80s'", name);
}

mdg_status mdg_lmp_take_new_group(mdg_lmp *lmp, mdg_words *words, uint32_t *group) {
  const char *name;
  MDG_TRY(mdg_take_word(words, "the group", &name));
  *group = mdg_lmp_find_group(lmp, name);
  if (*group) return MDG_OK;
  for (int bit = 0; bit < MDG_LMP_MAX_GROUPS; bit++) {
    *group = UINT32_C(1) << bit;
    if (!lmp->group_name[bit]) return mdg_text_printf(&lmp->arena, &lmp->group_name[bit], lmp->error, "%s", name);
  }
  return MDG_BAD(words, "there are more than %d groups", MDG_LMP_MAX_GROUPS);
}

int64_t mdg_lmp_group_size(const mdg_lmp *lmp, uint32_t group) {
  int64_t size = 0;
  MDG_LMP_FOR_GROUP(lmp, group, atom) size++;
  return size;
}

/* The ids or types first, first + stride, ... up to last. */
typedef struct {
  int64_t first, last, stride;
} sequence;

static bool in_sequence(sequence numbers, int64_t number) {
  return number >= numbers.first && number <= numbers.last && (number - numbers.first) % numbers.stride == 0;
}

/* Ids are added to the group at once; types are marked, for one pass over the atoms. */
typedef struct {
  uint32_t group;
  bool by_type, type_chosen[MDG_LMP_MAX_TYPES];
} choice;

static void choose(mdg_lmp *lmp, choice *chosen, sequence numbers) {
  if (chosen->by_type) {
    for (int32_t type = 0; type < lmp->type_count; type++) chosen->type_chosen[type] |= in_sequence(numbers, type + 1);
    return;
  }
  const mdg_lmp_atoms *atoms = &lmp->atoms;
  for (int64_t r = mdg_lmp_first_rank(atoms, numbers.first); r < atoms->count && atoms->by_id[r].id <= numbers.last;
       r++)
    if (in_sequence(numbers, atoms->by_id[r].id)) atoms->at[atoms->by_id[r].index].groups |= chosen->group;
}

static bool label_is_next(const mdg_lmp *lmp, const mdg_words *words, const choice *chosen) {
  return chosen->by_type && mdg_lmp_label_is_next(lmp, words, MDG_LMP_ATOM_TYPE);
}

static mdg_status take_bound(const mdg_lmp *lmp, mdg_words *words, const choice *chosen, const char *what,
                             int64_t *bound) {
  if (label_is_next(lmp, words, chosen)) return mdg_lmp_take_label(lmp, words, MDG_LMP_ATOM_TYPE, bound);
  return mdg_take_integer(words, what, 0, INT64_MAX - 1, bound);
}

static const char relations[] = "<|<=|>|>=|==|!=|<>";

static mdg_status take_comparison(mdg_lmp *lmp, mdg_words *words, choice *chosen) {
  enum { LT, LE, GT, GE, EQ, NE, BETWEEN };
  int relation;
  int64_t bound, upper;
  MDG_TRY(mdg_take_choice(words, "comparison", relations, &relation));
  MDG_TRY(take_bound(lmp, words, chosen, "the bound", &bound));
  upper = bound;
  if (relation == BETWEEN) MDG_TRY(take_bound(lmp, words, chosen, "the upper bound", &upper));
  if (relation == LT || relation == LE || relation == NE) choose(lmp, chosen, (sequence){1, bound - 1, 1});
  if (relation == GT || relation == GE || relation == NE) choose(lmp, chosen, (sequence){bound + 1, INT64_MAX, 1});
  if (relation != LT && relation != GT && relation != NE) choose(lmp, chosen, (sequence){bound, upper, 1});
  return MDG_OK;
}

/* A, A:B, A:B:STRIDE or a type label */
static mdg_status take_sequence(const mdg_lmp *lmp, mdg_words *words, const choice *chosen, sequence *numbers) {
  if (label_is_next(lmp, words, chosen)) {
    int64_t type;
    MDG_TRY(mdg_lmp_take_label(lmp, words, MDG_LMP_ATOM_TYPE, &type));
    *numbers = (sequence){type, type, 1};
    return MDG_OK;
  }
  char *parts[3], *rest = words->word[words->next++];
  mdg_words split = {.place = words->place, .subject = words->subject, .error = words->error, .word = parts};
  while (rest && split.count < 3) parts[split.count++] = strsep(&rest, ":");
  if (rest) return MDG_BAD(words, "a sequence has at most three parts");
  MDG_TRY(mdg_take_integer(&split, "an id or type", 0, INT64_MAX, &numbers->first));
  numbers->last = numbers->first;
  numbers->stride = 1;
  if (split.count > 1) MDG_TRY(mdg_take_integer(&split, "the end of a sequence", 0, INT64_MAX, &numbers->last));
  return split.count > 2 ? mdg_take_integer(&split, "the stride", 1, INT64_MAX, &numbers->stride) : MDG_OK;
}

static mdg_status add_by_number(mdg_lmp *lmp, mdg_words *words, uint32_t group, bool by_type) {
  if (!mdg_words_left(words)) return MDG_BAD(words, "the ids or types are missing");
  choice chosen = {.group = group, .by_type = by_type};
  MDG_TRY(mdg_lmp_rank_atoms(lmp));
  if (mdg_choice_index(relations, mdg_words_peek(words)) >= 0) {
    MDG_TRY(take_comparison(lmp, words, &chosen));
  } else {
    while (mdg_words_left(words)) {
      sequence numbers;
      MDG_TRY(take_sequence(lmp, words, &chosen, &numbers));
      choose(lmp, &chosen, numbers);
    }
  }
  if (!by_type) return MDG_OK;
  MDG_LMP_FOR_GROUP(lmp, MDG_LMP_ALL, atom) atom->groups |= chosen.type_chosen[atom->type] ? group : 0;
  return MDG_OK;
}

static mdg_status add_by_region(mdg_lmp *lmp, mdg_words *words, uint32_t group) {
  const mdg_lmp_region *region;
  MDG_TRY(mdg_lmp_take_region(lmp, words, &region));
  MDG_LMP_FOR_GROUP(lmp, MDG_LMP_ALL, atom) atom->groups |= mdg_lmp_in_region(region, atom->position) ? group : 0;
  return MDG_OK;
}

typedef enum { ID, TYPE, REGION, UNION, INTERSECT, SUBTRACT, EMPTY, CLEAR, DELETE } group_style;

static mdg_status add_by_groups(mdg_lmp *lmp, mdg_words *words, uint32_t group, group_style style) {
  uint32_t first, others = 0;
  MDG_TRY(mdg_lmp_take_group(lmp, words, &first));
  while (mdg_words_left(words)) {
    uint32_t other;
    MDG_TRY(mdg_lmp_take_group(lmp, words, &other));
    others |= other;
  }
  MDG_LMP_FOR_GROUP(lmp, style == UNION ? first | others : first, atom) {
    if (style == UNION || (atom->groups & others) == (style == INTERSECT ? others : 0)) atom->groups |= group;
  }
  return MDG_OK;
}

static mdg_status clear_group(mdg_lmp *lmp, const mdg_words *words, uint32_t group, bool and_delete) {
  if (group == MDG_LMP_ALL) return MDG_BAD(words, "the group 'all' cannot be emptied");
  MDG_LMP_FOR_GROUP(lmp, group, atom) atom->groups &= ~group;
  if (!and_delete) return MDG_OK;
  if (mdg_lmp_fix_uses_group(lmp, group)) return MDG_BAD(words, "a fix uses this group");
  char **name = &lmp->group_name[__builtin_ctz(group)];
  mdg_arena_release(&lmp->arena, *name);
  *name = NULL;
  return MDG_OK;
}

mdg_status mdg_lmp_group(mdg_lmp *lmp, mdg_words *words) {
  uint32_t group;
  int style;
  MDG_TRY(mdg_lmp_take_new_group(lmp, words, &group));
  MDG_TRY(mdg_take_choice(words, "style", "id|type|region|union|intersect|subtract|empty|clear|delete", &style));
  switch (style) {
    case ID:
    case TYPE:
      return add_by_number(lmp, words, group, style == TYPE);
    case REGION:
      return add_by_region(lmp, words, group);
    case EMPTY:
      return MDG_OK;
    case CLEAR:
    case DELETE:
      return clear_group(lmp, words, group, style == DELETE);
    default:
      return add_by_groups(lmp, words, group, (group_style)style);
  }
}
