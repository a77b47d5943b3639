/* The commands that change chosen atoms: `set` and `displace_atoms`. */
#include <string.h>

#include "harness/engines/lammps/reader.h"

/* Chosen before any keyword acts, so that changing a type or position does not change the choice. */
typedef struct {
  int64_t *index;
  int64_t count, capacity;
} selection;

static mdg_status select_atom(mdg_arena *arena, selection *chosen, int64_t index, mdg_error *error) {
  MDG_RESERVE(arena, chosen->index, chosen->capacity, chosen->count + 1, error);
  chosen->index[chosen->count++] = index;
  return MDG_OK;
}

static mdg_status select_ids(mdg_lmp *lmp, mdg_words *words, mdg_arena *arena, selection *chosen) {
  int64_t ids[2];
  MDG_TRY(mdg_lmp_take_range(words, "the atom id", INT64_MAX, ids));
  MDG_TRY(mdg_lmp_rank_atoms(lmp));
  const mdg_lmp_atoms *atoms = &lmp->atoms;
  for (int64_t r = mdg_lmp_first_rank(atoms, ids[0]); r < atoms->count && atoms->by_id[r].id <= ids[1]; r++)
    MDG_TRY(select_atom(arena, chosen, atoms->by_id[r].index, lmp->error));
  return MDG_OK;
}

static mdg_status take_selection(mdg_lmp *lmp, mdg_words *words, mdg_arena *arena, selection *chosen) {
  enum { ATOM, TYPE, GROUP, REGION };
  int style;
  MDG_TRY(mdg_take_choice(words, "style", "atom|type|group|region", &style));
  if (style == ATOM) return select_ids(lmp, words, arena, chosen);
  int64_t types[2] = {1, lmp->type_count};
  uint32_t group = MDG_LMP_ALL;
  const mdg_lmp_region *region = NULL;
  if (style == TYPE) MDG_TRY(mdg_lmp_take_types(lmp, words, MDG_LMP_ATOM_TYPE, types));
  if (style == GROUP) MDG_TRY(mdg_lmp_take_group(lmp, words, &group));
  if (style == REGION) MDG_TRY(mdg_lmp_take_region(lmp, words, &region));
  MDG_LMP_FOR_GROUP(lmp, group, atom) {
    if (atom->type + 1 >= types[0] && atom->type < types[1] && (!region || mdg_lmp_in_region(region, atom->position)))
      MDG_TRY(select_atom(arena, chosen, atom - lmp->atoms.at, lmp->error));
  }
  return MDG_OK;
}

static mdg_status set_type(mdg_lmp *lmp, mdg_words *words, const selection *chosen, bool at_random) {
  int32_t type, seed = 0;
  double fraction = 1;
  MDG_TRY(mdg_lmp_take_type(lmp, words, &type));
  if (at_random) {
    MDG_TRY(mdg_lmp_take_fraction(words, &fraction));
    MDG_TRY(mdg_lmp_take_seed(words, &seed));
  }
  for (int64_t i = 0; i < chosen->count; i++) {
    mdg_lmp_atom *atom = &lmp->atoms.at[chosen->index[i]];
    if (at_random) mdg_lmp_seed_at(lmp, seed, atom->position);
    if (!at_random || mdg_lmp_uniform(lmp) <= fraction) atom->type = type;
  }
  return MDG_OK;
}

/* An exact number of the atoms, given as such or as a ratio. */
static mdg_status set_type_of_subset(mdg_lmp *lmp, mdg_words *words, const selection *chosen, bool as_ratio) {
  int32_t type;
  int64_t wanted, seed;
  MDG_TRY(mdg_lmp_take_type(lmp, words, &type));
  if (as_ratio) {
    double ratio;
    MDG_TRY(mdg_lmp_take_fraction(words, &ratio));
    wanted = (int64_t)(ratio * (double)chosen->count);
  } else {
    MDG_TRY(mdg_take_integer(words, "the number of atoms", 0, chosen->count, &wanted));
  }
  MDG_TRY(mdg_take_integer(words, "the seed", 1, MDG_LMP_MAX_SUBSET_SEED, &seed));
  MDG_SCOPED_ARENA(scratch);
  bool *marked;
  MDG_NEW(&scratch, marked, lmp->atoms.count, lmp->error);
  MDG_TRY(mdg_lmp_mark_subset((int32_t)seed, wanted, chosen->count, marked, lmp->error));
  /* The marks go to the atoms in storage order, which a choice by id is not in. */
  bool *is_chosen;
  MDG_NEW(&scratch, is_chosen, lmp->atoms.count, lmp->error);
  for (int64_t i = 0; i < chosen->count; i++) is_chosen[chosen->index[i]] = true;
  for (int64_t i = 0; i < lmp->atoms.count; i++)
    if (is_chosen[i] && *marked++) lmp->atoms.at[i].type = type;
  return MDG_OK;
}

static mdg_status set_image(mdg_lmp *lmp, mdg_words *words, const selection *chosen) {
  for (int a = 0; a < 3; a++) {
    if (mdg_take_if(words, "NULL")) continue;
    const int64_t most = mdg_lmp_periodic(&lmp->box, a) ? MDG_LMP_MAX_IMAGE : 0;
    int64_t image;
    MDG_TRY(mdg_take_integer(words, "an image flag", -most, most, &image));
    for (int64_t i = 0; i < chosen->count; i++) lmp->atoms.at[chosen->index[i]].image[a] = (int32_t)image;
  }
  return MDG_OK;
}

/* Charges and molecule numbers are checked and dropped, as in a data file. */
static mdg_status drop_property(mdg_lmp *lmp, mdg_words *words, const char *name, char column) {
  double value;
  if (strchr(lmp->atom_style.columns, column)) return mdg_lmp_take_value(lmp, words, "the value", &value);
  return MDG_BAD(words, "atom style %s has no %s", lmp->atom_style.name, name);
}

static mdg_status set_property(mdg_lmp *lmp, mdg_words *words, const selection *chosen) {
  enum { X, VX = X + 3, TYPE = VX + 3, TYPE_FRACTION, TYPE_RATIO, TYPE_SUBSET, IMAGE, CHARGE, MOL };
  if (mdg_choice_index(MDG_LMP_BODY_KEYWORDS, mdg_words_peek(words)) >= 0)
    return mdg_lmp_set_bodies(lmp, words, chosen->index, chosen->count);
  int keyword;
  MDG_TRY(mdg_take_choice(
      words, "keyword",
      "x|y|z|vx|vy|vz|type|type/fraction|type/ratio|type/subset|image|charge|mol|" MDG_LMP_BODY_KEYWORDS, &keyword));
  if (keyword == CHARGE) return drop_property(lmp, words, "charges", 'q');
  if (keyword == MOL) return drop_property(lmp, words, "molecules", 'm');
  if (keyword == IMAGE) return set_image(lmp, words, chosen);
  if (keyword >= TYPE_RATIO) return set_type_of_subset(lmp, words, chosen, keyword == TYPE_RATIO);
  if (keyword >= TYPE) return set_type(lmp, words, chosen, keyword == TYPE_FRACTION);
  double value;
  MDG_TRY(mdg_lmp_take_value(lmp, words, "the value", &value));
  for (int64_t i = 0; i < chosen->count; i++) {
    mdg_lmp_atom *atom = &lmp->atoms.at[chosen->index[i]];
    (keyword < VX ? &atom->position : &atom->velocity)->at[keyword % 3] = value;
  }
  return MDG_OK;
}

mdg_status mdg_lmp_set(mdg_lmp *lmp, mdg_words *words) {
  MDG_SCOPED_ARENA(scratch);
  selection chosen = {0};
  MDG_TRY(take_selection(lmp, words, &scratch, &chosen));
  do {
    MDG_TRY(set_property(lmp, words, &chosen));
  } while (mdg_words_left(words));
  return MDG_OK;
}

mdg_status mdg_lmp_displace_atoms(mdg_lmp *lmp, mdg_words *words) {
  uint32_t group;
  int at_random;
  int32_t seed = 0;
  mdg_vec3 distance, scale = lmp->lattice.spacing;
  MDG_TRY(mdg_lmp_take_group(lmp, words, &group));
  MDG_TRY(mdg_take_choice(words, "style", "move|random", &at_random));
  for (int a = 0; a < 3; a++) MDG_TRY(mdg_lmp_take_value(lmp, words, "a distance", &distance.at[a]));
  if (at_random) MDG_TRY(mdg_lmp_take_seed(words, &seed));
  if (mdg_take_if(words, "units")) MDG_TRY(mdg_lmp_take_scale(lmp, words, &scale));
  if (lmp->dimension == 2 && at_random && distance.z != 0)
    return MDG_BAD(words, "in two dimensions the distance along z must be 0");
  distance = mdg_lmp_times(scale, distance);
  MDG_LMP_FOR_GROUP(lmp, group, atom) {
    if (at_random) mdg_lmp_seed_at(lmp, seed, atom->position);
    for (int a = 0; a < lmp->dimension; a++)
      atom->position.at[a] += distance.at[a] * (at_random ? 2 * mdg_lmp_uniform(lmp) - 1 : 1);
  }
  return mdg_lmp_settle_moved(lmp, words);
}
