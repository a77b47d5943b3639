/* A dump's force field and molecules as a topology, with every parameter and exclusion spelled out. */
#include <inttypes.h>
#include <string.h>

#include "harness/engines/gromacs/tpr/terms.h"

enum { MOST_TYPES = 2048, MOST_MAP_LINES = 1024, TYPE_NAME_BYTES = 48 };

/* A map goes by its atoms' bonded types. So the middle atom of a CMAP term has its map's number as its bonded type. */
typedef struct {
  int32_t type, map; /* the map counts from 1, and is 0 for any other atom */
  char particle;
} atom_type;

typedef struct {
  FILE *stream;
  const mdg_tpr *tpr;
  mdg_gmx *gmx;
  int32_t **map_of; /* [molecule][atom] */
  MDG_GMX_LIST(atom_type) types;
  int64_t map_lines;
} writer;

static bool is_map_term(const mdg_tpr *tpr, const mdg_tpr_term *term) {
  return strcmp(tpr->functions.at[term->function].name, "CMAP") == 0;
}

static mdg_status mark_maps(writer *out, int64_t number) {
  const mdg_tpr *tpr = out->tpr;
  const mdg_tpr_molecule *molecule = &tpr->molecules.at[number];
  MDG_NEW(&out->gmx->arena, out->map_of[number], molecule->atoms.count, out->gmx->error);
  for (int64_t n = 0; n < molecule->terms.count; n++) {
    const mdg_tpr_term *term = &molecule->terms.at[n];
    if (!is_map_term(tpr, term)) continue;
    const double map = tpr->functions.at[term->function].number[0];
    if (!(map >= 0 && map < (double)tpr->map_count) || term->atom_count != 5)
      return MDG_TPR_BAD(tpr, "its dump lacks a map, or an atom of a CMAP term");
    int32_t *marked = &out->map_of[number][term->atom[2]];
    if (*marked && *marked != (int32_t)map + 1)
      return MDG_TPR_BAD(tpr, "cmap: two maps around atom %d of %s are not supported", term->atom[2] + 1,
                         molecule->name);
    *marked = (int32_t)map + 1;
  }
  return MDG_OK;
}

static atom_type type_of(const writer *out, int64_t molecule, int64_t atom) {
  const mdg_tpr_atom *given = &out->tpr->molecules.at[molecule].atoms.at[atom];
  return (atom_type){given->type, out->map_of[molecule][atom], given->particle};
}

static const char *name_of(atom_type type, char name[TYPE_NAME_BYTES]) {
  (void)snprintf(name, TYPE_NAME_BYTES, "%c%d", type.particle, type.type);
  if (type.map) mdg_text_append(name, TYPE_NAME_BYTES, "M%d", type.map);
  return name;
}

/* Whether this is the first time that the name is met. */
static mdg_status meet(const writer *out, const char *name, bool *is_new) {
  *is_new = mdg_gmx_find(out->gmx, "dumped", &name, 1) < 0;
  return mdg_gmx_enter(out->gmx, &(mdg_words){.place = {out->tpr->path}, .error = out->gmx->error}, "dumped", &name, 1,
                       0);
}

static mdg_status list_types(writer *out) {
  const mdg_tpr *tpr = out->tpr;
  MDG_NEW(&out->gmx->arena, out->map_of, tpr->molecules.count, out->gmx->error);
  for (int64_t m = 0; m < tpr->molecules.count; m++) {
    MDG_TRY(mark_maps(out, m));
    for (int64_t i = 0; i < tpr->molecules.at[m].atoms.count; i++) {
      char name[TYPE_NAME_BYTES];
      bool is_new;
      MDG_TRY(meet(out, name_of(type_of(out, m, i), name), &is_new));
      if (is_new) MDG_GMX_PUSH(out->gmx, out->types, type_of(out, m, i));
      if (out->types.count > MOST_TYPES) return MDG_TPR_BAD(tpr, "the atoms are of over %d types", MOST_TYPES);
    }
  }
  return MDG_OK;
}

static mdg_lj pair_of(const mdg_tpr *tpr, int64_t a, int64_t b) {
  const double *number = tpr->functions.at[a * tpr->type_count + b].number;
  return (mdg_lj){number[0], number[1]};
}

static mdg_lj combined(const mdg_tpr *tpr, mdg_mixing rule, int64_t a, int64_t b) {
  return rule == MDG_MIX_NONE ? pair_of(tpr, a, b) : mdg_gmx_combine(rule, pair_of(tpr, a, a), pair_of(tpr, b, b));
}

/* Kernels that combine parameters are faster than those with a table, and need the rule to hold exactly. The allowance
 * is for a twelfth power of a float, or for nine digits. */
static bool obeys(const mdg_tpr *tpr, mdg_mixing rule) {
  const double share = tpr->is_single ? 2e-6 : 5e-8;
  for (int64_t a = 0; a < tpr->type_count; a++)
    for (int64_t b = 0; b <= a; b++) {
      const mdg_lj given = pair_of(tpr, a, b), mixed = combined(tpr, rule, a, b);
      if (!(fabs(given.c6 - mixed.c6) <= share * given.c6 && fabs(given.c12 - mixed.c12) <= share * given.c12))
        return false;
    }
  return true;
}

static void put_lj(FILE *stream, mdg_lj lj) {
  mdg_tpr_put_number(stream, lj.c6);
  mdg_tpr_put_number(stream, lj.c12);
  MDG_PUT(stream, "\n");
}

static void put_types(const writer *out) {
  const mdg_tpr *tpr = out->tpr;
  const atom_type *types = out->types.at;
  char first[TYPE_NAME_BYTES], second[TYPE_NAME_BYTES];
  MDG_PUT(out->stream, "[ atomtypes ]\n");
  for (int64_t a = 0; a < out->types.count; a++) {
    MDG_PUT(out->stream, "%s M%d 0 0 0 %c", name_of(types[a], first), types[a].map, types[a].particle);
    put_lj(out->stream, pair_of(tpr, types[a].type, types[a].type));
  }
  /* grompp wants the names in [ cmaptypes ] to be those of atom types too. */
  for (int64_t map = 0; tpr->map_count > 0 && map <= tpr->map_count; map++)
    MDG_PUT(out->stream, "M%" PRId64 " M%" PRId64 " 0 0 0 A 0 0\n", map, map);
  if (obeys(tpr, MDG_MIX_GEOMETRIC)) return;
  const mdg_mixing rule = obeys(tpr, MDG_MIX_LORENTZ_BERTHELOT) ? MDG_MIX_LORENTZ_BERTHELOT : MDG_MIX_NONE;
  MDG_PUT(out->stream, "[ nonbond_params ]\n");
  for (int64_t a = 0; a < out->types.count; a++)
    for (int64_t b = 0; b < a; b++) {
      MDG_PUT(out->stream, "%s %s 1", name_of(types[a], first), name_of(types[b], second));
      put_lj(out->stream, combined(tpr, rule, types[a].type, types[b].type));
    }
}

static mdg_status put_map(writer *out, const int32_t *map_of, const mdg_tpr_term *term) {
  const mdg_tpr *tpr = out->tpr;
  char names[5 * TYPE_NAME_BYTES] = "";
  for (int n = 0; n < 5; n++) mdg_text_append(names, sizeof names, "M%d ", map_of[term->atom[n]]);
  bool is_new;
  MDG_TRY(meet(out, names, &is_new));
  if (!is_new) return MDG_OK;
  if (++out->map_lines > MOST_MAP_LINES) return MDG_TPR_BAD(tpr, "cmap: over %d kinds of term", MOST_MAP_LINES);
  const int64_t points = tpr->maps.count / tpr->map_count, size = llround(sqrt((double)points));
  if (size == 0 || size * size * tpr->map_count != tpr->maps.count)
    return MDG_TPR_BAD(tpr, "the maps of its dump are not square");
  MDG_PUT(out->stream, "[ cmaptypes ]\n%s1 %" PRId64 " %" PRId64, names, size, size);
  for (int64_t n = 0; n < points; n++) {
    if (n % size == 0) MDG_PUT(out->stream, " \\\n");
    mdg_tpr_put_number(out->stream, tpr->maps.at[(map_of[term->atom[2]] - 1) * points + n]);
  }
  MDG_PUT(out->stream, "\n");
  return MDG_OK;
}

static mdg_status put_force_field(writer *out) {
  const mdg_tpr *tpr = out->tpr;
  const bool is_buckingham = tpr->functions.count && strcmp(tpr->functions.at[0].name, "BHAM") == 0;
  MDG_PUT(out->stream, "[ defaults ]\n%d 1 no 1", is_buckingham ? 2 : 1);
  mdg_tpr_put_number(out->stream, tpr->fudge_qq);
  mdg_tpr_put_number(out->stream, tpr->power);
  MDG_PUT(out->stream, "\n");
  put_types(out);
  for (int64_t m = 0; m < tpr->molecules.count; m++)
    for (int64_t n = 0; n < tpr->molecules.at[m].terms.count; n++) {
      const mdg_tpr_term *term = &tpr->molecules.at[m].terms.at[n];
      if (is_map_term(tpr, term)) MDG_TRY(put_map(out, out->map_of[m], term));
    }
  return MDG_OK;
}

static mdg_status put_molecule(const writer *out, int64_t number) {
  const mdg_tpr_molecule *molecule = &out->tpr->molecules.at[number];
  FILE *stream = out->stream;
  MDG_PUT(stream, "[ moleculetype ]\n%s 0\n[ atoms ]\n", molecule->name);
  for (int64_t i = 0; i < molecule->atoms.count; i++) {
    const mdg_tpr_atom *atom = &molecule->atoms.at[i];
    const char *residue = atom->residue < molecule->residues.count ? molecule->residues.at[atom->residue] : "_";
    char type[TYPE_NAME_BYTES];
    MDG_PUT(stream, "%" PRId64 " %s %d %s %s %" PRId64, i + 1, name_of(type_of(out, number, i), type),
            atom->residue + 1, residue, atom->name, i + 1);
    mdg_tpr_put_number(stream, atom->charge);
    mdg_tpr_put_number(stream, atom->mass);
    MDG_PUT(stream, "\n");
  }
  /* grompp takes exclusions only after a section of bonds or constraints, which may be empty. */
  MDG_PUT(stream, "[ bonds ]\n[ exclusions ]\n");
  for (int64_t n = 0; n < molecule->exclusions.count; n++)
    MDG_PUT(stream, "%d %d\n", molecule->exclusions.at[n].from + 1, molecule->exclusions.at[n].to + 1);
  return mdg_tpr_put_terms(stream, out->tpr, molecule);
}

mdg_status mdg_tpr_write_topology(FILE *stream, const void *context, mdg_error *error) {
  (void)error;
  const mdg_tpr *tpr = context;
  writer out = {stream, tpr, tpr->gmx};
  MDG_TRY(list_types(&out));
  MDG_TRY(put_force_field(&out));
  for (int64_t m = 0; m < tpr->molecules.count; m++) MDG_TRY(put_molecule(&out, m));
  MDG_PUT(stream, "[ system ]\nFrom a .tpr\n[ molecules ]\n");
  for (int64_t b = 0; b < tpr->blocks.count; b++)
    MDG_PUT(stream, "%s %" PRId64 "\n", tpr->molecules.at[tpr->blocks.at[b].molecule].name, tpr->blocks.at[b].count);
  if (tpr->has_intermolecular) MDG_PUT(stream, "[ intermolecular_interactions ]\n");
  return MDG_OK;
}
