/* The parameters that a site's line leaves out, as after `pdb2gmx -vsite`. They put the site where the lengths of the
 * bonds and the angles round it would. Site i is bonded to its first parent j, whose other neighbours are k, l, m. */
#include <stdlib.h>
#include <strings.h>

#include "harness/engines/gromacs/sites.h"

enum { BOND = -1, CONSTRAINT = -2 };

static mdg_gmx_measure key_of(int32_t a, int32_t b, int32_t vertex) {
  return (mdg_gmx_measure){{a < b ? a : b, a < b ? b : a, vertex}};
}

static int by_atoms(const void *left, const void *right) {
  const int32_t *a = ((const mdg_gmx_measure *)left)->atom, *b = ((const mdg_gmx_measure *)right)->atom;
  for (int n = 0; n < 3; n++)
    if (a[n] != b[n]) return a[n] > b[n] ? 1 : -1;
  return 0;
}

static int by_atoms_and_order(const void *left, const void *right) {
  const int64_t a = ((const mdg_gmx_measure *)left)->order, b = ((const mdg_gmx_measure *)right)->order;
  return by_atoms(left, right) ? by_atoms(left, right) : (a > b) - (a < b);
}

static mdg_status add(mdg_gmx *gmx, mdg_gmx_geometry *geometry, mdg_gmx_measure measure, double value) {
  measure.order = geometry->count;
  measure.value = value;
  MDG_GMX_PUSH(gmx, *geometry, measure);
  return MDG_OK;
}

/* Of several on the same atoms, the first counts. */
static void keep_firsts(mdg_gmx_geometry *geometry) {
  if (geometry->count == 0) return;
  qsort(geometry->at, (size_t)geometry->count, sizeof *geometry->at, by_atoms_and_order);
  int64_t kept = 1;
  for (int64_t n = 1; n < geometry->count; n++)
    if (by_atoms(&geometry->at[n], &geometry->at[kept - 1]) != 0) geometry->at[kept++] = geometry->at[n];
  geometry->count = kept;
}

mdg_status mdg_gmx_list_geometry(mdg_gmx *gmx, const mdg_gmx_molecule *molecule, mdg_gmx_geometry *geometry) {
  for (int64_t n = 0; n < molecule->chemical_bonds.count; n++) {
    const mdg_bonded *bond = &molecule->bonded.at[molecule->chemical_bonds.at[n]];
    MDG_TRY(add(gmx, geometry, key_of(bond->atom[0], bond->atom[1], BOND), bond->parameter[0]));
  }
  for (int64_t n = 0; n < molecule->bonded.count; n++) {
    const mdg_bonded *term = &molecule->bonded.at[n];
    if (mdg_gmx_is_angle(term))
      MDG_TRY(add(gmx, geometry, key_of(term->atom[0], term->atom[2], term->atom[1]), term->parameter[0]));
  }
  for (int64_t n = 0; n < molecule->constraints.count; n++) {
    const mdg_constraint *held = &molecule->constraints.at[n];
    MDG_TRY(add(gmx, geometry, key_of(held->atom[0], held->atom[1], CONSTRAINT), held->length));
  }
  /* grompp takes a rigid water for a constraint between its first two atoms, and gets no length from it. */
  for (int64_t n = 0; n < molecule->settles.count; n++) {
    const int32_t *atom = molecule->settles.at[n].atom;
    MDG_TRY(add(gmx, geometry, key_of(atom[0], atom[1], CONSTRAINT), NAN));
  }
  keep_firsts(geometry);
  return MDG_OK;
}

static const mdg_gmx_measure *find(const mdg_gmx_geometry *geometry, int32_t a, int32_t b, int32_t vertex) {
  const mdg_gmx_measure key = key_of(a, b, vertex);
  return geometry->count ? bsearch(&key, geometry->at, (size_t)geometry->count, sizeof key, by_atoms) : NULL;
}

bool mdg_gmx_are_constrained(const mdg_gmx_geometry *geometry, int32_t a, int32_t b) {
  return find(geometry, a, b, CONSTRAINT) != NULL;
}

/* These two give NaN for what the topology lacks, and so then do the parameters. */

static double length(const mdg_gmx_geometry *geometry, int32_t a, int32_t b) {
  const mdg_gmx_measure *found = find(geometry, a, b, BOND);
  if (!found) found = find(geometry, a, b, CONSTRAINT);
  return found ? found->value : NAN;
}

static double angle(const mdg_gmx_geometry *geometry, int32_t a, int32_t vertex, int32_t b) {
  const mdg_gmx_measure *found = find(geometry, a, b, vertex);
  return found ? found->value : NAN;
}

typedef struct {
  const mdg_gmx_geometry *geometry;
  int32_t i, j, k, l, m;
  double *parameter;
} surroundings;

/* The bond from j to a neighbour: its part along the line from the site through j, and its part across that. */
typedef struct {
  double along, across;
} slant;

static slant slant_of(const surroundings *s, int32_t neighbour) {
  const double bond = length(s->geometry, s->j, neighbour), theta = angle(s->geometry, s->i, s->j, neighbour);
  return (slant){-bond * cos(theta), bond * sin(theta)};
}

/* The cosine of the angle between two neighbours, seen along the line from the site through j. */
static double twist_cosine(const surroundings *s, int32_t first, int32_t second) {
  const double to_first = angle(s->geometry, s->i, s->j, first), to_second = angle(s->geometry, s->i, s->j, second);
  const double between = angle(s->geometry, first, s->j, second);
  return (cos(between) - cos(to_first) * cos(to_second)) / (sin(to_first) * sin(to_second));
}

/* In a CH3, NH3 or NH2 group, k and l are two dummy masses that carry its inertia, and its heavy atom follows them.
 * They are equally far from j. A hydrogen is turned out of their plane by `turn` about the group's axis. */
static void derive_in_rotor(const surroundings *s, double turn) {
  const mdg_gmx_geometry *g = s->geometry;
  const int32_t heavy = (s->k > s->l ? s->k : s->l) + 1;
  const double side = length(g, s->j, s->k), half_base = length(g, s->k, s->l) / 2;
  const double height = (float)side == (float)length(g, s->j, s->l) ? sqrt(side * side - half_base * half_base) : NAN;
  double rise = length(g, s->j, heavy), radius = 0;
  if (s->i != heavy) {
    const double bond = length(g, heavy, s->i), theta = angle(g, s->j, heavy, s->i);
    rise -= bond * cos(theta);
    radius = bond * sin(theta);
  }
  s->parameter[0] = (rise / height + radius * cos(turn) / half_base) / 2;
  s->parameter[1] = (rise / height - radius * cos(turn) / half_base) / 2;
  s->parameter[2] = radius * sin(turn) / (2 * height * half_base);
}

/* The site's projections on the bonds to k and l fix it in their plane, and its own bond fixes its height. */
static void derive_out_of_plane(const surroundings *s) {
  const mdg_gmx_geometry *g = s->geometry;
  const double bond = length(g, s->i, s->j), to_k = length(g, s->j, s->k), to_l = length(g, s->j, s->l);
  const double on_k = bond * cos(angle(g, s->i, s->j, s->k)), on_l = bond * cos(angle(g, s->i, s->j, s->l));
  const double opening = angle(g, s->k, s->j, s->l), cosine = cos(opening), sine2 = pow(sin(opening), 2);
  const double in_plane2 = (on_k * on_k + on_l * on_l - 2 * on_k * on_l * cosine) / sine2;
  s->parameter[0] = (on_k - on_l * cosine) / (sine2 * to_k);
  s->parameter[1] = (on_l - on_k * cosine) / (sine2 * to_l);
  s->parameter[2] = -sqrt(bond * bond - in_plane2) / (to_k * to_l * sin(opening));
}

/* Seen along the bond to the site, k is on the x axis with l above and m below it, and their weighted mean is at j. */
static void derive_opposite_three(const surroundings *s) {
  const double k = slant_of(s, s->k).across, l = slant_of(s, s->l).across, m = slant_of(s, s->m).across;
  const double cos_l = twist_cosine(s, s->k, s->l), cos_m = twist_cosine(s, s->k, s->m);
  const double l_y = l * sqrt(1 - cos_l * cos_l), m_y = m * sqrt(1 - cos_m * cos_m);
  const double area = (k - l * cos_l) * m_y + (k - m * cos_m) * l_y;
  s->parameter[0] = k * m_y / area;
  s->parameter[1] = k * l_y / area;
  s->parameter[2] = -length(s->geometry, s->i, s->j);
}

static bool have_types(const mdg_gmx *gmx, const mdg_gmx_molecule *molecule, const surroundings *s, const char *start,
                       size_t letters) {
  return strncasecmp(gmx->types.at[molecule->atoms.at[s->k].type].name, start, letters) == 0 &&
         strncasecmp(gmx->types.at[molecule->atoms.at[s->l].type].name, start, letters) == 0;
}

/* False for a kind that has no rule. */
static bool derive(const surroundings *s, const mdg_gmx_site *entry, bool in_rotor) {
  double *parameter = s->parameter;
  switch (entry->site.kind) {
    case MDG_SITE_3:
      if (in_rotor) derive_in_rotor(s, 0);
      return in_rotor;
    case MDG_SITE_3FD:
      parameter[0] = slant_of(s, s->k).across / (slant_of(s, s->k).across + slant_of(s, s->l).across);
      parameter[1] = -length(s->geometry, s->i, s->j);
      return true;
    case MDG_SITE_3FAD:
      parameter[0] = angle(s->geometry, s->i, s->j, s->k);
      parameter[1] = length(s->geometry, s->i, s->j);
      if (entry->is_mirrored) parameter[0] = 2 * M_PI - parameter[0];
      return true;
    case MDG_SITE_3OUT:
      if (in_rotor)
        derive_in_rotor(s, 2 * M_PI / 3);
      else
        derive_out_of_plane(s);
      if (entry->is_mirrored) parameter[2] = -parameter[2];
      return true;
    case MDG_SITE_4FD:
      derive_opposite_three(s);
      return true;
    case MDG_SITE_4FDN:
      parameter[0] = slant_of(s, s->k).along / slant_of(s, s->l).along;
      parameter[1] = slant_of(s, s->k).along / slant_of(s, s->m).along;
      parameter[2] = length(s->geometry, s->i, s->j);
      return true;
    default:
      return false;
  }
}

mdg_status mdg_gmx_derive_site(const mdg_gmx *gmx, const mdg_gmx_molecule *molecule, const mdg_gmx_geometry *geometry,
                               mdg_gmx_site *site) {
  int32_t atom[4] = {0};
  for (int32_t k = 0; k < site->site.parent_count; k++) atom[k] = mdg_gmx_parents(molecule, site)[k].atom;
  double *parameter = site->site.parameter;
  const surroundings s = {geometry, site->site.atom, atom[0], atom[1], atom[2], atom[3], parameter};
  const bool in_rotor = have_types(gmx, molecule, &s, "MNH", 3) || have_types(gmx, molecule, &s, "MCH3", 4);
  if (!derive(&s, site, in_rotor))
    return MDG_BAD_AT(gmx->error, site->place, "site %d needs its parameters; grompp derives none for this function",
                      s.i + 1);
  if (isfinite(parameter[0] + parameter[1] + parameter[2])) return MDG_OK;
  return MDG_BAD_AT(gmx->error, site->place,
                    "site %d has no parameters, and the bonds and angles round it are missing or do not fit together",
                    s.i + 1);
}
