/* The `reset_atoms` command: new ids, and image flags that centre each molecule on the box. */
#include <stdlib.h>

#include "harness/engines/lammps/reader.h"

typedef struct {
  int64_t bin, index;
  mdg_vec3 position;
} sort_key;

static int compare_keys(const void *left, const void *right) {
  const sort_key *p = left, *q = right;
  if (p->bin != q->bin) return p->bin < q->bin ? -1 : 1;
  for (int a = 0; a < 3; a++)
    if (p->position.at[a] != q->position.at[a]) return p->position.at[a] < q->position.at[a] ? -1 : 1;
  return (p->index > q->index) - (p->index < q->index);
}

/* The block around the atoms, a little widened. The upper margin is a share of the block that has the lower one. */
static mdg_lmp_bounds block_around_atoms(const mdg_lmp *lmp) {
  mdg_lmp_bounds block;
  for (int a = 0; a < 3; a++) {
    double lo = INFINITY, hi = -INFINITY;
    MDG_LMP_FOR_GROUP(lmp, MDG_LMP_ALL, atom) {
      lo = fmin(lo, atom->position.at[a]);
      hi = fmax(hi, atom->position.at[a]);
    }
    const double padding = lo == hi ? 0.5 : 0;
    lo -= padding;
    hi += padding;
    block.lo.at[a] = lo - 1e-4 * (hi - lo);
    block.hi.at[a] = hi + 1e-4 * (hi - block.lo.at[a]);
  }
  return block;
}

/* By cubic bins of about ten atoms, with x changing fastest, and within a bin by x, y and z. */
static mdg_status sort_in_space(const mdg_lmp *lmp, const mdg_words *words, sort_key *keys) {
  enum { ATOMS_PER_BIN = 10 };
  const mdg_lmp_bounds block = block_around_atoms(lmp);
  const mdg_vec3 length = mdg_sub(block.hi, block.lo);
  const double volume = length.x * length.y * (lmp->dimension == 2 ? 1 : length.z);
  const int64_t wanted_bins = lmp->atoms.count / ATOMS_PER_BIN + 1;
  const double width = pow(volume / (double)wanted_bins, 1.0 / lmp->dimension);
  mdg_vec3 bins = mdg_vec(1, 1, 1);
  for (int a = 0; a < lmp->dimension; a++) bins.at[a] += floor(length.at[a] / width);
  if (!(bins.x * bins.y * bins.z <= INT32_MAX)) return MDG_BAD(words, "the atoms span too thin a block to be sorted");
  for (sort_key *key = keys; key < keys + lmp->atoms.count; key++)
    for (int a = lmp->dimension - 1; a >= 0; a--) {
      const double along = (key->position.at[a] - block.lo.at[a]) * (1 / length.at[a]) * bins.at[a];
      key->bin = key->bin * (int64_t)bins.at[a] + (int64_t)along;
    }
  qsort(keys, (size_t)lmp->atoms.count, sizeof *keys, compare_keys);
  return MDG_OK;
}

/* The place in storage of an atom that exists. */
static int64_t index_of(const mdg_lmp *lmp, int64_t id) {
  return lmp->atoms.by_id[mdg_lmp_first_rank(&lmp->atoms, id)].index;
}

static mdg_status reset_ids(mdg_lmp *lmp, mdg_words *words) {
  mdg_lmp_atoms *atoms = &lmp->atoms;
  bool sorts = false;
  while (mdg_take_if(words, "sort")) MDG_TRY(mdg_lmp_take_switch(words, "sort", &sorts));
  MDG_SCOPED_ARENA(scratch);
  sort_key *keys;
  MDG_NEW(&scratch, keys, atoms->count, lmp->error);
  for (int64_t i = 0; i < atoms->count; i++) keys[i] = (sort_key){.index = i, .position = atoms->at[i].position};
  if (sorts && atoms->count) MDG_TRY(sort_in_space(lmp, words, keys));
  for (int64_t rank = 0; rank < atoms->count; rank++) atoms->at[keys[rank].index].id = rank + 1;
  /* The ranks still hold the old ids. */
  for (int64_t b = 0; b < lmp->bonds.count; b++)
    for (int end = 0; end < 2; end++) lmp->bonds.ids[b][end] = atoms->at[index_of(lmp, lmp->bonds.ids[b][end])].id;
  atoms->largest_id = atoms->count;
  atoms->ranked = false;
  return MDG_OK;
}

/* Atoms that bonds join, as a tree. Its root has the range of their image flags. */
typedef struct {
  int64_t parent;
  int32_t least[3], most[3];
} fragment;

static fragment *root_of(fragment *fragments, int64_t i) {
  while (fragments[i].parent != i) {
    fragments[i].parent = fragments[fragments[i].parent].parent;
    i = fragments[i].parent;
  }
  return &fragments[i];
}

static void join(fragment *kept, fragment *joined) {
  joined->parent = kept->parent;
  for (int a = 0; a < 3; a++) {
    if (joined->least[a] < kept->least[a]) kept->least[a] = joined->least[a];
    if (joined->most[a] > kept->most[a]) kept->most[a] = joined->most[a];
  }
}

static mdg_status reset_images(mdg_lmp *lmp, mdg_words *words) {
  uint32_t group;
  MDG_TRY(mdg_lmp_take_group(lmp, words, &group));
  MDG_SCOPED_ARENA(scratch);
  fragment *fragments;
  MDG_NEW(&scratch, fragments, lmp->atoms.count, lmp->error);
  for (int64_t i = 0; i < lmp->atoms.count; i++) {
    fragments[i].parent = i;
    for (int a = 0; a < 3; a++) fragments[i].least[a] = fragments[i].most[a] = lmp->atoms.at[i].image[a];
  }
  for (int64_t b = 0; b < lmp->bonds.count; b++)
    join(root_of(fragments, index_of(lmp, lmp->bonds.ids[b][0])),
         root_of(fragments, index_of(lmp, lmp->bonds.ids[b][1])));
  MDG_LMP_FOR_GROUP(lmp, group, atom) {
    const fragment *root = root_of(fragments, atom - lmp->atoms.at);
    for (int a = 0; a < 3; a++) atom->image[a] -= (int32_t)floor(0.5 * (root->least[a] + root->most[a]));
  }
  return MDG_OK;
}

/* Molecule numbers are not kept, so the words are only checked. */
static mdg_status reset_molecules(const mdg_lmp *lmp, mdg_words *words) {
  uint32_t group;
  MDG_TRY(mdg_lmp_take_group(lmp, words, &group));
  while (mdg_words_left(words)) {
    int keyword;
    const char *value;
    MDG_TRY(mdg_take_choice(words, "keyword", "compress|offset|single", &keyword));
    MDG_TRY(mdg_take_word(words, "the keyword's value", &value));
  }
  return MDG_OK;
}

mdg_status mdg_lmp_reset_atoms(mdg_lmp *lmp, mdg_words *words) {
  enum { ID, MOL, IMAGE };
  /* LAMMPS still takes the names that the first two had as commands. */
  int property = mdg_choice_index("reset_atom_ids|reset_mol_ids", words->subject);
  if (property < 0) MDG_TRY(mdg_take_choice(words, "property", "id|mol|image", &property));
  if (property != ID && !lmp->atom_style.molecular)
    return MDG_BAD(words, "atom style %s has no molecules", lmp->atom_style.name);
  MDG_TRY(mdg_lmp_settle(lmp, words));
  MDG_TRY(mdg_lmp_rank_atoms(lmp));
  if (property == MOL) return reset_molecules(lmp, words);
  return property == ID ? reset_ids(lmp, words) : reset_images(lmp, words);
}
