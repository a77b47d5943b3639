/* The `lattice` command. A point p, in cells, lies at  rotation (scale (p . primitive)) + spacing origin. */
#include <string.h>

#include "harness/engines/lammps/reader.h"

typedef struct {
  const char *name;
  double height2, depth2; /* squared lengths of a2 and a3 */
  int basis_count;
  double basis[8][3];
} lattice_style;

static const lattice_style styles[] = {
    {"custom", 1, 1, 0, {{0}}},
    {"sq", 1, 1, 1, {{0, 0, 0}}},
    {"sq2", 1, 1, 2, {{0, 0, 0}, {.5, .5, 0}}},
    {"hex", 3, 1, 2, {{0, 0, 0}, {.5, .5, 0}}},
    {"sc", 1, 1, 1, {{0, 0, 0}}},
    {"bcc", 1, 1, 2, {{0, 0, 0}, {.5, .5, .5}}},
    {"fcc", 1, 1, 4, {{0, 0, 0}, {.5, .5, 0}, {.5, 0, .5}, {0, .5, .5}}},
    {"hcp", 3, 8.0 / 3, 4, {{0, 0, 0}, {.5, .5, 0}, {.5, 5.0 / 6, .5}, {0, 1.0 / 3, .5}}},
    {"diamond",
     1,
     1,
     8,
     {{0, 0, 0},
      {0, .5, .5},
      {.5, 0, .5},
      {.5, .5, 0},
      {.25, .25, .25},
      {.25, .75, .75},
      {.75, .25, .75},
      {.75, .75, .25}}},
};

mdg_vec3 mdg_lmp_lattice_point(const mdg_lmp_lattice *lattice, mdg_vec3 in_cells) {
  const mdg_vec3 unturned = mdg_scale(lattice->scale, mdg_combine_rows(&lattice->primitive, in_cells));
  return mdg_add(mdg_apply(&lattice->rotation, unturned), mdg_lmp_times(lattice->spacing, lattice->origin));
}

static mdg_vec3 to_cells(const mdg_lmp_lattice *lattice, mdg_vec3 position) {
  const mdg_vec3 turned = mdg_sub(position, mdg_lmp_times(lattice->spacing, lattice->origin));
  const mdg_mat3 reciprocal = mdg_reciprocal(&lattice->primitive);
  return mdg_scale(1 / lattice->scale, mdg_apply(&reciprocal, mdg_combine_rows(&lattice->rotation, turned)));
}

static mdg_lmp_bounds map_bounds(const mdg_lmp_lattice *lattice, mdg_vec3 (*map)(const mdg_lmp_lattice *, mdg_vec3),
                                 mdg_lmp_bounds block) {
  mdg_lmp_bounds bounds = {map(lattice, block.lo), map(lattice, block.lo)};
  for (int corner = 1; corner < 8; corner++) {
    mdg_vec3 point;
    for (int a = 0; a < 3; a++) point.at[a] = corner >> a & 1 ? block.hi.at[a] : block.lo.at[a];
    point = map(lattice, point);
    for (int a = 0; a < 3; a++) {
      bounds.lo.at[a] = fmin(bounds.lo.at[a], point.at[a]);
      bounds.hi.at[a] = fmax(bounds.hi.at[a], point.at[a]);
    }
  }
  return bounds;
}

mdg_lmp_bounds mdg_lmp_lattice_cover(const mdg_lmp_lattice *lattice, mdg_lmp_bounds block) {
  return map_bounds(lattice, to_cells, block);
}

static mdg_status add_basis(mdg_lmp *lmp, mdg_vec3 site) {
  mdg_lmp_lattice *lattice = &lmp->lattice;
  MDG_RESERVE(&lmp->arena, lattice->basis, lattice->basis_capacity, lattice->basis_count + 1, lmp->error);
  lattice->basis[lattice->basis_count++] = site;
  return MDG_OK;
}

static mdg_status take_fractions(mdg_words *words, const char *what, mdg_vec3 *fractions) {
  MDG_TRY(mdg_take_vec3(words, what, fractions));
  for (int a = 0; a < 3; a++)
    if (fractions->at[a] < 0 || fractions->at[a] >= 1) return MDG_BAD(words, "%s must be from 0 to below 1", what);
  return MDG_OK;
}

static mdg_status take_orient(mdg_words *words, mdg_mat3 *orient) {
  int axis;
  MDG_TRY(mdg_take_choice(words, "axis", "x|y|z", &axis));
  for (int a = 0; a < 3; a++) {
    int64_t index;
    MDG_TRY(mdg_take_integer(words, "orient", -INT16_MAX, INT16_MAX, &index));
    orient->at[axis][a] = (double)index;
  }
  return MDG_OK;
}

static mdg_status take_option(mdg_lmp *lmp, mdg_words *words, bool custom) {
  enum { ORIGIN, ORIENT, SPACING, BASIS, A1 };
  mdg_lmp_lattice *lattice = &lmp->lattice;
  mdg_vec3 site;
  int keyword;
  MDG_TRY(mdg_take_choice(words, "keyword", custom ? "origin|orient|spacing|basis|a1|a2|a3" : "origin|orient|spacing",
                          &keyword));
  switch (keyword) {
    case ORIGIN:
      return take_fractions(words, "origin", &lattice->origin);
    case ORIENT:
      return take_orient(words, &lattice->rotation);
    case SPACING:
      for (int a = 0; a < 3; a++) MDG_TRY(mdg_take_positive(words, "spacing", &lattice->spacing.at[a]));
      return MDG_OK;
    case BASIS:
      MDG_TRY(take_fractions(words, "basis", &site));
      if (lmp->dimension == 2 && site.z != 0) return MDG_BAD(words, "in two dimensions a basis atom's z must be 0");
      return add_basis(lmp, site);
    default:
      return mdg_take_vec3(words, "a cell vector", &lattice->primitive.row[keyword - A1]);
  }
}

static mdg_status normalise_orient(const mdg_words *words, mdg_mat3 *orient) {
  for (int a = 0; a < 3; a++)
    if (mdg_dot(orient->row[a], orient->row[(a + 1) % 3]) != 0 || mdg_determinant(orient) <= 0)
      return MDG_BAD(words, "the orient vectors must be orthogonal and right-handed");
  for (int a = 0; a < 3; a++) {
    const double length = mdg_norm(orient->row[a]);
    for (int b = 0; b < 3; b++) orient->at[a][b] /= length;
  }
  return MDG_OK;
}

static bool mixes_in_z(const mdg_mat3 *m) {
  return m->at[0][2] != 0 || m->at[1][2] != 0 || m->at[2][0] != 0 || m->at[2][1] != 0;
}

static mdg_status complete(mdg_lmp *lmp, const mdg_words *words) {
  mdg_lmp_lattice *lattice = &lmp->lattice;
  const double volume = fabs(mdg_determinant(&lattice->primitive));
  if (lattice->basis_count == 0) return MDG_BAD(words, "a custom lattice needs a basis");
  if (!isnormal(volume)) return MDG_BAD(words, "the cell vectors span no volume");
  MDG_TRY(normalise_orient(words, &lattice->rotation));
  if (lmp->dimension == 2 &&
      (lattice->origin.z != 0 || mixes_in_z(&lattice->rotation) || mixes_in_z(&lattice->primitive)))
    return MDG_BAD(words, "in two dimensions the origin and the first two vectors must lie in the xy plane");
  /* In reduced units the number given is a density. */
  if (strcmp(lmp->units.name, "lj") == 0)
    lattice->scale = pow((double)lattice->basis_count / volume / lattice->scale, 1.0 / lmp->dimension);
  if (lattice->spacing.x > 0) {
    lattice->spacing = mdg_scale(lattice->scale, lattice->spacing);
  } else {
    const mdg_lmp_bounds cell = map_bounds(lattice, mdg_lmp_lattice_point, (mdg_lmp_bounds){.hi = mdg_vec(1, 1, 1)});
    lattice->spacing = mdg_sub(cell.hi, cell.lo);
  }
  const mdg_vec3 spacing = lattice->spacing;
  return isnormal(spacing.x * spacing.y * spacing.z) ? MDG_OK : MDG_BAD(words, "the cell is too large or too small");
}

mdg_status mdg_lmp_lattice_command(mdg_lmp *lmp, mdg_words *words) {
  const char *name;
  double scale;
  MDG_TRY(mdg_take_word(words, "the style", &name));
  MDG_TRY(mdg_take_positive(words, "the scale", &scale));
  mdg_lmp_lattice *lattice = &lmp->lattice;
  mdg_arena_release(&lmp->arena, lattice->basis);
  *lattice = (mdg_lmp_lattice){.scale = scale, .rotation = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}};
  if (strcmp(name, "none") == 0) {
    lattice->spacing = mdg_vec(scale, scale, scale);
    return MDG_OK;
  }
  const lattice_style *style = MDG_FIND_ROW(styles, name);
  if (!style) return MDG_BAD(words, "style '%.80s' is not supported", name);
  const bool flat = mdg_choice_index("sq|sq2|hex", name) >= 0;
  if (style->basis_count && flat != (lmp->dimension == 2))
    return MDG_BAD(words, "style %s needs %s dimensions", name, flat ? "two" : "three");
  lattice->primitive = (mdg_mat3){{{1, 0, 0}, {0, sqrt(style->height2), 0}, {0, 0, sqrt(style->depth2)}}};
  for (int i = 0; i < style->basis_count; i++)
    MDG_TRY(add_basis(lmp, mdg_vec(style->basis[i][0], style->basis[i][1], style->basis[i][2])));
  while (mdg_words_left(words)) MDG_TRY(take_option(lmp, words, style->basis_count == 0));
  return complete(lmp, words);
}
