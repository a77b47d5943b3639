/* The order that AMBER's LEaP gives the atoms of an improper dihedral, as grompp reproduces it.
 *
 * The names that count are those of the matching line of [ dihedraltypes ], where a wildcard sorts first. The improper
 * is turned to the direction whose names sort first. Then the atoms around the third are sorted by name and number,
 * except in the topology's first improper with those names.
 *
 * grompp turns proper dihedrals too, which leaves their angles as they are. */
#include <stdlib.h>
#include <string.h>

#include "harness/engines/gromacs/reader.h"

typedef struct {
  const char *name;
  int32_t atom;
} corner;

static int by_name_and_number(const void *left, const void *right) {
  const corner *a = left, *b = right;
  const int order = strcmp(a->name, b->name);
  return order ? order : (a->atom > b->atom) - (a->atom < b->atom);
}

static bool is_wildcard(const char *name) { return strcmp(name, "X") == 0; }

/* grompp takes the number of a bonded type for that of an atom type. They differ once atom types share a bonded one. */
static const char *sorting_name(const mdg_gmx *gmx, const char *name) {
  const int64_t number = is_wildcard(name) ? -1 : mdg_gmx_find(gmx, "bonded", &name, 1);
  return number >= 0 && number < gmx->types.count ? gmx->types.at[number].name : " ";
}

static bool matches_forwards(const mdg_gmx *gmx, const mdg_gmx_parameters *entry, const int32_t *type) {
  for (int n = 0; n < 4; n++)
    if (!is_wildcard(entry->name[n]) && strcmp(entry->name[n], gmx->types.at[type[n]].bonded_name) != 0) return false;
  return true;
}

static void turn_to_sort_first(corner corners[4]) {
  const int ends = strcmp(corners[0].name, corners[3].name), middle = strcmp(corners[1].name, corners[2].name);
  if ((ends ? ends : middle) <= 0) return;
  const corner turned[4] = {corners[3], corners[2], corners[1], corners[0]};
  memcpy(corners, turned, sizeof turned);
}

/* An improper is not the first of its kind if an earlier first, in any molecule, had its names or its atoms' numbers.
 */
static mdg_status register_kind(mdg_gmx *gmx, const mdg_words *line, const mdg_gmx_function *function,
                                const corner corners[4], bool *is_first) {
  const char *table = function->kind == MDG_HARMONIC_IMPROPER ? "harmonic-improper" : "periodic-improper";
  const char *names[4] = {corners[0].name, corners[1].name, corners[2].name, corners[3].name};
  char text[64];
  (void)snprintf(text, sizeof text, "%d,%d,%d,%d", corners[0].atom, corners[1].atom, corners[2].atom, corners[3].atom);
  const char *numbers = text;
  *is_first = mdg_gmx_find(gmx, table, names, 4) < 0 && mdg_gmx_find(gmx, table, &numbers, 1) < 0;
  if (!*is_first) return MDG_OK;
  MDG_TRY(mdg_gmx_enter(gmx, line, table, names, 4, 0));
  return mdg_gmx_enter(gmx, line, table, &numbers, 1, 0);
}

static void sort_around_third(mdg_gmx_molecule *molecule, corner corners[4]) {
  corner outer[3] = {corners[0], corners[1], corners[3]};
  qsort(outer, 3, sizeof *outer, by_name_and_number);
  if (outer[0].atom != corners[0].atom || outer[1].atom != corners[1].atom)
    mdg_gmx_need_version(&molecule->least_version, (mdg_least_version){2026, "ignores _FF_AMBER_LEAP_ATOM_REORDERING"});
  corners[0] = outer[0];
  corners[1] = outer[1];
  corners[3] = outer[2];
}

mdg_status mdg_gmx_order_as_leap(mdg_gmx *gmx, const mdg_words *line, const mdg_gmx_function *function,
                                 const int32_t *type, int32_t *atom) {
  if (function->kind != MDG_HARMONIC_IMPROPER && function->kind != MDG_PERIODIC_IMPROPER) return MDG_OK;
  if (!mdg_gmx_is_defined(gmx, "_FF_AMBER_LEAP_ATOM_REORDERING")) return MDG_OK;
  const int64_t found = mdg_gmx_find_parameters(gmx, function, type);
  if (found < 0) return MDG_OK;

  const mdg_gmx_parameters *entry = &gmx->parameters.at[found];
  const bool forwards = matches_forwards(gmx, entry, type);
  corner corners[4];
  for (int n = 0; n < 4; n++) corners[n] = (corner){sorting_name(gmx, entry->name[forwards ? n : 3 - n]), atom[n]};
  const double force_constant = entry->parameter[1];
  if (force_constant != 0) turn_to_sort_first(corners);
  bool is_first;
  MDG_TRY(register_kind(gmx, line, function, corners, &is_first));
  if (!is_first) sort_around_third(&gmx->molecules.at[gmx->molecules.count - 1], corners);
  for (int n = 0; n < 4; n++) atom[n] = corners[n].atom;
  return MDG_OK;
}
