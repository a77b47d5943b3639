/* Correction maps: reading them, and choosing one by atom types and residues. */
#include <inttypes.h>
#include <string.h>

#include "harness/engines/gromacs/reader.h"

enum { ATOMS = 5 };

/* A map is entered under its five types and then its five residues. */
typedef struct {
  const char *name[2 * ATOMS];
} key;

static const char any_residue[] = "*";

static int64_t map_count(const mdg_gmx *gmx) {
  return gmx->cmap_size ? gmx->cmap.count / (gmx->cmap_size * gmx->cmap_size) : 0;
}

/* Each word is TYPE, or each is TYPE-RESIDUE. */
static mdg_status take_key(mdg_gmx *gmx, mdg_words *line, key *taken) {
  int residues = 0;
  for (int n = 0; n < ATOMS; n++) {
    const char *word;
    MDG_TRY(mdg_take_word(line, "a type", &word));
    const char *dash = strchrnul(word, '-');
    const bool has_residue = *dash && dash[1];
    if (has_residue && strchr(dash + 1, '-')) return MDG_BAD(line, "expected TYPE or TYPE-RESIDUE, not '%.80s'", word);
    char *type;
    MDG_TRY(mdg_text_printf(&gmx->arena, &type, gmx->error, "%.*s", (int)(dash - word), word));
    taken->name[n] = type;
    taken->name[ATOMS + n] = has_residue ? dash + 1 : any_residue;
    residues += has_residue;
  }
  return residues % ATOMS == 0 ? MDG_OK
                               : MDG_BAD(line, "all five types must have a residue, or none; * stands for any");
}

static mdg_status take_energies(mdg_gmx *gmx, mdg_words *line) {
  int64_t size, second_size;
  MDG_TRY(mdg_take_integer(line, "the map's size", 4, 720, &size));
  MDG_TRY(mdg_take_integer(line, "the map's second size", 4, 720, &second_size));
  if (size != second_size || (gmx->cmap_size && size != gmx->cmap_size))
    return MDG_BAD(line, "the maps must be square and of one size");
  if (mdg_words_left(line) != size * size)
    return MDG_BAD(line, "the map has %" PRId64 " values, not %" PRId64, mdg_words_left(line), size * size);
  gmx->cmap_size = size;
  while (mdg_words_left(line)) {
    double energy;
    MDG_TRY(mdg_take_real(line, "a value of the map", &energy));
    MDG_GMX_PUSH(gmx, gmx->cmap, energy);
  }
  return MDG_OK;
}

/* A map whose types have one already is kept, since a term may name it by number. */
mdg_status mdg_gmx_read_map(mdg_gmx *gmx, mdg_words *line) {
  const int64_t index = map_count(gmx);
  key names;
  int64_t function;
  MDG_TRY(take_key(gmx, line, &names));
  MDG_TRY(mdg_take_integer(line, "the function", 1, 1, &function));
  MDG_TRY(take_energies(gmx, line));
  if (mdg_gmx_find(gmx, "map", names.name, 2 * ATOMS) < 0)
    return mdg_gmx_enter(gmx, line, "map", names.name, 2 * ATOMS, index);
  mdg_gmx_note(gmx, line, "these types have a map already, which holds");
  return MDG_OK;
}

/* The first map that fits wins, however many of its residues are wildcards. */
static int64_t find_map(const mdg_gmx *gmx, const mdg_gmx_atom *const atom[ATOMS]) {
  int64_t first = -1;
  for (unsigned wild = 0; wild < 1 << ATOMS; wild++) {
    key names;
    for (int n = 0; n < ATOMS; n++) {
      names.name[n] = gmx->types.at[atom[n]->type].bonded_name;
      names.name[ATOMS + n] = wild >> n & 1 ? any_residue : atom[n]->residue;
    }
    const int64_t found = mdg_gmx_find(gmx, "map", names.name, 2 * ATOMS);
    if (found >= 0 && (first < 0 || found < first)) first = found;
  }
  return first;
}

mdg_status mdg_gmx_choose_map(const mdg_gmx *gmx, mdg_words *line, const mdg_gmx_atom *const atom[ATOMS],
                              int64_t *map) {
  int64_t number = 0;
  if (mdg_gmx_numbers_left(line))
    MDG_TRY(mdg_take_integer(line, "the map's number", INT32_MIN, map_count(gmx), &number));
  *map = number > 0 ? number - 1 : find_map(gmx, atom);
  return MDG_OK;
}

mdg_status mdg_gmx_export_maps(mdg_gmx *gmx, mdg_topology *topology) {
  const int64_t points = gmx->cmap_size * gmx->cmap_size;
  if (points == 0) return MDG_OK;
  int32_t *kept_as; /* from 1 */
  int64_t capacity = 0;
  MDG_NEW(&gmx->arena, kept_as, gmx->cmap.count / points, gmx->error);
  for (mdg_bonded *term = topology->bonded; term < topology->bonded + topology->bonded_count; term++) {
    if (term->kind != MDG_CMAP) continue;
    const int64_t map = (int64_t)term->parameter[0];
    if (!kept_as[map]) {
      MDG_RESERVE(&gmx->result->arena, topology->cmap, capacity, (topology->cmap_count + 1) * points, gmx->error);
      memcpy(topology->cmap + topology->cmap_count * points, gmx->cmap.at + map * points, points * sizeof(double));
      kept_as[map] = ++topology->cmap_count;
      topology->cmap_size = (int32_t)gmx->cmap_size;
    }
    term->parameter[0] = kept_as[map] - 1;
  }
  return MDG_OK;
}
