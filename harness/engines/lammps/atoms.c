/* The store of atoms, and the commands that change it as a whole. */
#include <stdlib.h>
#include <string.h>

#include "harness/engines/lammps/reader.h"

/* Charges and molecule numbers are checked and dropped: no supported term reads them. */
bool mdg_lmp_find_atom_style(const char *name, mdg_lmp_atom_style *style) {
  static const struct layout {
    const char *names, *columns;
  } layouts[] = {{"atomic|hybrid", "itx"},
                 {"charge", "itqx"},
                 {"bond|angle|molecular", "imtx"},
                 {"full", "imtqx"},
                 {"ellipsoid", "itedx"}};
  const struct layout *found = MDG_FIND_ROW(layouts, name);
  if (!found) return false;
  *style = (mdg_lmp_atom_style){.molecular = strchr(found->columns, 'm'), .ellipsoid = strchr(found->columns, 'e')};
  (void)snprintf(style->name, sizeof style->name, "%s", name);
  (void)snprintf(style->columns, sizeof style->columns, "%s", found->columns);
  return true;
}

static mdg_status take_atom_style(mdg_words *words, mdg_lmp_atom_style *style) {
  const char *name;
  MDG_TRY(mdg_lmp_take_style(words, &name));
  return mdg_lmp_find_atom_style(name, style) ? MDG_OK : MDG_BAD(words, "style '%.80s' is not supported", name);
}

static bool is_hybrid(const mdg_lmp_atom_style *style) { return strcmp(style->name, "hybrid") == 0; }

mdg_status mdg_lmp_atom_style_command(mdg_lmp *lmp, mdg_words *words) {
  mdg_lmp_atom_style *style = &lmp->atom_style, part;
  MDG_TRY(take_atom_style(words, style));
  if (!is_hybrid(style)) return MDG_OK;
  do {
    MDG_TRY(take_atom_style(words, &part));
    if (is_hybrid(&part)) return MDG_BAD(words, "hybrid cannot be part of a hybrid");
    style->molecular |= part.molecular;
    style->ellipsoid |= part.ellipsoid;
    for (const char *column = part.columns; *column; column++)
      if (!strchr(style->columns, *column)) style->columns[strlen(style->columns)] = *column;
  } while (mdg_words_left(words));
  return MDG_OK;
}

mdg_status mdg_lmp_reserve_atoms(mdg_lmp *lmp, const mdg_words *words, double total) {
  if (!(total <= MDG_MAX_ATOMS)) return MDG_BAD(words, "that makes %.0f atoms; the limit is %d", total, MDG_MAX_ATOMS);
  mdg_lmp_atoms *atoms = &lmp->atoms;
  if (atoms->count == 0 && total > (double)atoms->capacity) {
    /* A new block comes zeroed from the system, so the spare room costs nothing until it is used. */
    mdg_arena_release(&lmp->arena, atoms->at);
    atoms->at = NULL;
  }
  MDG_RESERVE(&lmp->arena, atoms->at, atoms->capacity, (int64_t)total, lmp->error);
  return MDG_OK;
}

static mdg_status add_body(mdg_lmp *lmp, mdg_lmp_body body, mdg_lmp_atom *atom) {
  MDG_RESERVE(&lmp->arena, lmp->bodies, lmp->body_capacity, lmp->body_count + 1, lmp->error);
  lmp->bodies[lmp->body_count++] = body;
  atom->body = lmp->body_count;
  return MDG_OK;
}

mdg_status mdg_lmp_add_atom(mdg_lmp *lmp, const mdg_words *words, const mdg_lmp_atom *atom) {
  mdg_lmp_atoms *atoms = &lmp->atoms;
  MDG_TRY(mdg_lmp_reserve_atoms(lmp, words, (double)atoms->count + 1));
  const int64_t i = atoms->count++;
  atoms->at[i] = *atom;
  if (lmp->atom_style.ellipsoid && !atom->body)
    MDG_TRY(add_body(lmp, (mdg_lmp_body){.mass = 1, .orientation.w = 1}, &atoms->at[i]));
  atoms->ranked &= atom->id > atoms->largest_id;
  if (atom->id > atoms->largest_id) atoms->largest_id = atom->id;
  if (!atoms->ranked) return MDG_OK;
  /* A script that makes and sets its atoms one by one must not rank them all each time. */
  MDG_RESERVE(&lmp->arena, atoms->by_id, atoms->rank_capacity, atoms->count, lmp->error);
  atoms->by_id[i] = (mdg_lmp_rank){atom->id, i};
  return MDG_OK;
}

static int compare_ranks(const void *left, const void *right) {
  const mdg_lmp_rank *a = left, *b = right;
  return a->id != b->id ? (a->id > b->id) - (a->id < b->id) : (a->index > b->index) - (a->index < b->index);
}

/* Ids from 1 to the number of atoms need no sorting. False if they turn out to be others. */
static bool rank_consecutive(mdg_lmp_atoms *atoms) {
  if (atoms->largest_id != atoms->count) return false;
  for (int64_t i = 0; i < atoms->count; i++) {
    mdg_lmp_rank *rank = &atoms->by_id[atoms->at[i].id - 1];
    if (rank->id) return false;
    *rank = (mdg_lmp_rank){atoms->at[i].id, i};
  }
  return true;
}

mdg_status mdg_lmp_rank_atoms(mdg_lmp *lmp) {
  mdg_lmp_atoms *atoms = &lmp->atoms;
  if (atoms->ranked) return MDG_OK;
  mdg_arena_release(&lmp->arena, atoms->by_id);
  MDG_NEW(&lmp->arena, atoms->by_id, atoms->count, lmp->error);
  atoms->rank_capacity = atoms->count;
  atoms->ranked = true;
  if (rank_consecutive(atoms)) return MDG_OK;
  for (int64_t i = 0; i < atoms->count; i++) atoms->by_id[i] = (mdg_lmp_rank){atoms->at[i].id, i};
  qsort(atoms->by_id, (size_t)atoms->count, sizeof *atoms->by_id, compare_ranks);
  return MDG_OK;
}

/* Ids are mostly spread evenly, so the search widens from a guess: halving the whole range would miss the cache. */
int64_t mdg_lmp_first_rank(const mdg_lmp_atoms *atoms, int64_t id) {
  if (atoms->count == 0 || id > atoms->largest_id) return atoms->count;
  const int64_t least = atoms->by_id[0].id;
  if (id <= least) return 0;
  int64_t begin = (int64_t)((double)(id - least) / (double)(atoms->largest_id - least) * (double)(atoms->count - 1));
  int64_t end = begin;
  for (int64_t step = 1; atoms->by_id[begin].id >= id; step *= 2) begin = begin > step ? begin - step : 0;
  for (int64_t step = 1; end < atoms->count && atoms->by_id[end].id < id; step *= 2)
    end = end + step < atoms->count ? end + step : atoms->count;
  while (begin < end) {
    const int64_t middle = (begin + end) / 2;
    if (atoms->by_id[middle].id < id)
      begin = middle + 1;
    else
      end = middle;
  }
  return begin;
}

mdg_status mdg_lmp_take_mass(mdg_lmp *lmp, mdg_words *words, const int64_t types[2]) {
  double mass;
  /* A hybrid style has masses per type as well, which LAMMPS asks for and does not use. */
  if (lmp->atom_style.ellipsoid && !is_hybrid(&lmp->atom_style))
    return MDG_BAD(words, "atom style ellipsoid has a mass for each atom, not for each type; use 'set'");
  MDG_TRY(mdg_take_positive(words, "the mass", &mass));
  if (!isnormal(mass)) return MDG_BAD(words, "the mass is too small to compute with");
  for (int64_t type = types[0]; type <= types[1]; type++) lmp->type_mass[type - 1] = mass;
  return MDG_OK;
}

mdg_status mdg_lmp_mass(mdg_lmp *lmp, mdg_words *words) {
  int64_t types[2];
  MDG_TRY(mdg_lmp_take_types(lmp, words, MDG_LMP_ATOM_TYPE, types));
  return mdg_lmp_take_mass(lmp, words, types);
}

mdg_status mdg_lmp_require_masses(const mdg_lmp *lmp, const mdg_words *words) {
  for (int32_t type = 0; type < lmp->type_count && !lmp->atom_style.ellipsoid; type++)
    if (lmp->type_mass[type] == 0) return MDG_BAD(words, "atom type %d has no mass", type + 1);
  return MDG_OK;
}

/* Copies are stored with z changing fastest, and numbered with x changing fastest. */
static mdg_status add_copy(mdg_lmp *lmp, const mdg_words *words, const mdg_lmp_atoms *source, const mdg_lmp_box *old,
                           const int64_t copies[3], int64_t copy) {
  const int64_t cell[3] = {copy / copies[2] / copies[1], copy / copies[2] % copies[1], copy % copies[2]};
  const int64_t id_offset = ((cell[2] * copies[1] + cell[1]) * copies[0] + cell[0]) * source->largest_id;
  for (int64_t i = 0; i < source->count; i++) {
    mdg_lmp_atom atom = source->at[i];
    atom.id += id_offset;
    atom.position = mdg_lmp_unwrapped(old, &atom);
    for (int a = 0; a < 3; a++) {
      atom.image[a] = 0;
      for (int b = a; b < 3; b++) atom.position.at[a] += (double)cell[b] * old->cell.h.at[a][b];
    }
    MDG_TRY(mdg_lmp_wrap(&lmp->box, words, &atom));
    if (atom.body && copy > 0) MDG_TRY(add_body(lmp, *mdg_lmp_body_of(lmp, &atom), &atom));
    MDG_TRY(mdg_lmp_add_atom(lmp, words, &atom));
  }
  return MDG_OK;
}

mdg_status mdg_lmp_replicate(mdg_lmp *lmp, mdg_words *words) {
  int64_t copies[3], last_id;
  for (int a = 0; a < 3; a++) MDG_TRY(mdg_take_integer(words, "the number of copies", 1, INT32_MAX, &copies[a]));
  (void)mdg_take_if(words, "bbox");
  if (lmp->dimension == 2 && copies[2] > 1) return MDG_BAD(words, "two dimensions allow no copies along z");
  const mdg_vec3 factor = mdg_vec((double)copies[0], (double)copies[1], (double)copies[2]);
  const mdg_lmp_box old = lmp->box;
  mdg_lmp_cell *cell = &lmp->box.cell;
  cell->hi = mdg_add(cell->lo, mdg_lmp_times(factor, mdg_sub(cell->hi, cell->lo)));
  cell->tilt = mdg_lmp_times(mdg_vec(factor.y, factor.z, factor.z), cell->tilt);
  MDG_TRY(mdg_lmp_box_changed(&lmp->box, words));

  const mdg_lmp_atoms source = lmp->atoms;
  if (source.count == 0) return MDG_OK;
  lmp->atoms = (mdg_lmp_atoms){.by_id = source.by_id};
  MDG_TRY(mdg_lmp_reserve_atoms(lmp, words, (double)source.count * factor.x * factor.y * factor.z));
  const int64_t copy_count = copies[0] * copies[1] * copies[2];
  if (__builtin_mul_overflow(source.largest_id, copy_count, &last_id))
    return MDG_BAD(words, "the ids of the copies would not fit in 64 bits");
  for (int64_t copy = 0; copy < copy_count; copy++) MDG_TRY(add_copy(lmp, words, &source, &old, copies, copy));
  mdg_arena_release(&lmp->arena, source.at);
  return mdg_lmp_replicate_bonds(lmp, copy_count, source.largest_id);
}
