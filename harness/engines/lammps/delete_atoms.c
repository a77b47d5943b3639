/* The `delete_atoms` command. The last atom in storage takes the place of each that goes. */
#include <inttypes.h>

#include "harness/engines/lammps/reader.h"

/* Returns how many there are. `region` may be NULL. */
static int64_t mark_members(const mdg_lmp *lmp, uint32_t group, const mdg_lmp_region *region, bool *marked) {
  int64_t count = 0;
  MDG_LMP_FOR_GROUP(lmp, group, atom) {
    if (region && !mdg_lmp_in_region(region, atom->position)) continue;
    marked[atom - lmp->atoms.at] = true;
    count++;
  }
  return count;
}

typedef struct {
  int by_count;
  bool strict; /* the fraction is exact, or the count must be reached */
  double fraction;
  int64_t count, seed;
} portion;

/* Draws which of the `eligible` atoms go. */
static mdg_status draw(mdg_lmp *lmp, const mdg_words *words, const portion *wish, int64_t eligible, bool *drawn) {
  if (!wish->by_count && !wish->strict)
    return mdg_lmp_mark_fraction((int32_t)wish->seed, wish->fraction, eligible, drawn, lmp->error);
  int64_t wanted = wish->by_count ? wish->count : (int64_t)(wish->fraction * (double)eligible);
  if (wanted > eligible) {
    if (wish->strict) return MDG_BAD(words, "only %" PRId64 " atoms are in both group and region", eligible);
    wanted = eligible;
  }
  return mdg_lmp_mark_subset((int32_t)wish->seed, wanted, eligible, drawn, lmp->error);
}

static mdg_status mark_random(mdg_lmp *lmp, mdg_words *words, bool *marked) {
  portion wish = {0};
  uint32_t group;
  const mdg_lmp_region *region = NULL;
  MDG_TRY(mdg_take_choice(words, "style", "fraction|count", &wish.by_count));
  MDG_TRY(wish.by_count ? mdg_take_integer(words, "the count", 0, INT64_MAX, &wish.count)
                        : mdg_lmp_take_fraction(words, &wish.fraction));
  MDG_TRY(mdg_lmp_take_switch(words, "eflag", &wish.strict));
  MDG_TRY(mdg_lmp_take_group(lmp, words, &group));
  if (!mdg_take_if(words, "NULL")) MDG_TRY(mdg_lmp_take_region(lmp, words, &region));
  MDG_TRY(mdg_take_integer(words, "the seed", 1, MDG_LMP_MAX_SUBSET_SEED, &wish.seed));

  MDG_SCOPED_ARENA(scratch);
  const int64_t eligible = mark_members(lmp, group, region, marked);
  bool *drawn;
  MDG_NEW(&scratch, drawn, eligible, lmp->error);
  MDG_TRY(draw(lmp, words, &wish, eligible, drawn));
  for (int64_t i = 0; i < lmp->atoms.count; i++)
    if (marked[i]) marked[i] = *drawn++;
  return MDG_OK;
}

static mdg_status mark(mdg_lmp *lmp, mdg_words *words, bool *marked) {
  enum { GROUP, REGION, RANDOM };
  int style;
  uint32_t group = MDG_LMP_ALL;
  const mdg_lmp_region *region = NULL;
  MDG_TRY(mdg_take_choice(words, "style", "group|region|random", &style));
  if (style == RANDOM) return mark_random(lmp, words, marked);
  MDG_TRY(style == REGION ? mdg_lmp_take_region(lmp, words, &region) : mdg_lmp_take_group(lmp, words, &group));
  (void)mark_members(lmp, group, region, marked);
  return MDG_OK;
}

static void remove_marked(mdg_lmp_atoms *atoms, bool *marked, bool renumber) {
  atoms->largest_id = 0;
  atoms->ranked = false;
  for (int64_t i = 0; i < atoms->count;) {
    mdg_lmp_atom *atom = &atoms->at[i];
    if (marked[i]) {
      *atom = atoms->at[--atoms->count];
      marked[i] = marked[atoms->count];
      continue;
    }
    i++;
    if (renumber) atom->id = i;
    if (atom->id > atoms->largest_id) atoms->largest_id = atom->id;
  }
}

mdg_status mdg_lmp_delete_atoms(mdg_lmp *lmp, mdg_words *words) {
  if (lmp->bonds.count) return MDG_BAD(words, "not supported in a system with bonds");
  MDG_SCOPED_ARENA(scratch);
  bool *marked, compress = true;
  MDG_NEW(&scratch, marked, lmp->atoms.count, lmp->error);
  MDG_TRY(mark(lmp, words, marked));
  while (mdg_words_left(words)) {
    int keyword;
    MDG_TRY(mdg_take_choice(words, "keyword", "compress", &keyword));
    MDG_TRY(mdg_lmp_take_switch(words, "compress", &compress));
  }
  remove_marked(&lmp->atoms, marked, compress && !lmp->atom_style.molecular);
  return MDG_OK;
}
