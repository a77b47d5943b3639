/* The `region` command. A region includes its surface. */
#include "harness/engines/lammps/reader.h"

/* What LAMMPS takes for INF. */
static const double unbounded = 1e20;

enum { MAX_PARTS = 10000 };

static bool in_cell(const mdg_lmp_cell *cell, bool prism, mdg_vec3 position) {
  const mdg_vec3 point = prism ? mdg_lmp_to_fraction(cell, position) : position;
  for (int a = 0; a < 3; a++)
    if (!(point.at[a] >= (prism ? 0 : cell->lo.at[a]) && point.at[a] <= (prism ? 1 : cell->hi.at[a]))) return false;
  return true;
}

/* A cylinder is a cone whose radii are equal. */
static bool in_cone(const mdg_lmp_region *cone, mdg_vec3 position) {
  const double along = position.at[cone->axis], lo = cone->cell.lo.at[cone->axis], hi = cone->cell.hi.at[cone->axis];
  mdg_vec3 across = mdg_sub(position, cone->centre);
  across.at[cone->axis] = 0;
  const double widening = cone->radius[1] - cone->radius[0];
  const double radius = cone->radius[0] + (widening == 0 ? 0 : (along - lo) * widening / (hi - lo));
  return along >= lo && along <= hi && mdg_norm(across) <= radius;
}

/* Multiplied out, so that an axis may be zero and a lattice site on the surface rounds as in LAMMPS. */
static bool in_ellipsoid(const mdg_lmp_region *ellipsoid, mdg_vec3 position) {
  const double a = ellipsoid->semi_axes.x, b = ellipsoid->semi_axes.y;
  const double c = ellipsoid->planar ? 1 : ellipsoid->semi_axes.z;
  const mdg_vec3 weight = mdg_vec(b * c, a * c, ellipsoid->planar ? 0 : a * b);
  const mdg_vec3 scaled = mdg_lmp_times(weight, mdg_sub(position, ellipsoid->centre));
  return mdg_dot(scaled, scaled) <= a * a * b * b * c * c;
}

static bool in_shape(const mdg_lmp_region *region, mdg_vec3 position) {
  switch (region->shape) {
    case MDG_LMP_BLOCK:
    case MDG_LMP_PRISM:
      return in_cell(&region->cell, region->shape == MDG_LMP_PRISM, position);
    case MDG_LMP_SPHERE:
      return mdg_norm(mdg_sub(position, region->centre)) <= region->radius[0];
    case MDG_LMP_ELLIPSOID:
      return in_ellipsoid(region, position);
    case MDG_LMP_CYLINDER:
    case MDG_LMP_CONE:
      return in_cone(region, position);
    case MDG_LMP_PLANE:
      return mdg_dot(mdg_sub(position, region->centre), region->normal) >= 0;
    default:
      break;
  }
  const bool any = region->shape == MDG_LMP_UNION;
  for (int64_t n = 0; n < region->part_count; n++)
    if (mdg_lmp_in_region(region->part[n], position) == any) return any;
  return !any;
}

bool mdg_lmp_in_region(const mdg_lmp_region *region, mdg_vec3 position) {
  return in_shape(region, position) != region->outside;
}

static bool is_whole(const mdg_lmp_region *region) {
  for (int64_t n = 0; n < region->part_count; n++)
    if (!is_whole(region->part[n])) return false;
  return !region->deleted;
}

/* The table holds pointers, since a part outlives its name. */
static mdg_status find_region(const mdg_lmp *lmp, const mdg_words *words, const char *name, mdg_lmp_region **region) {
  mdg_lmp_region *const *found = mdg_lmp_find(&lmp->regions, name);
  if (!found) return MDG_BAD(words, "there is no region '%.80s'", name);
  *region = *found;
  return MDG_OK;
}

mdg_status mdg_lmp_take_region(const mdg_lmp *lmp, mdg_words *words, const mdg_lmp_region **region) {
  const char *name;
  mdg_lmp_region *found;
  MDG_TRY(mdg_take_word(words, "the region", &name));
  MDG_TRY(find_region(lmp, words, name, &found));
  *region = found;
  return is_whole(found) ? MDG_OK : MDG_BAD(words, "a part of region '%.80s' has been deleted", name);
}

static mdg_status take_bound(const mdg_lmp *lmp, mdg_words *words, double unit, double edge, double infinite,
                             double *bound) {
  const bool is_edge = mdg_take_if(words, "EDGE");
  if (is_edge || mdg_take_if(words, "INF")) {
    *bound = is_edge ? edge : infinite;
    return lmp->box.defined ? MDG_OK : MDG_BAD(words, "INF and EDGE need a box");
  }
  MDG_TRY(mdg_take_real(words, "a bound", bound));
  *bound *= unit;
  return MDG_OK;
}

static mdg_status take_bounds(const mdg_lmp *lmp, mdg_words *words, int a, double unit, mdg_lmp_region *region) {
  const bool prism = region->shape == MDG_LMP_PRISM;
  const mdg_lmp_cell *box = &lmp->box.cell;
  const mdg_lmp_bounds edges = prism ? (mdg_lmp_bounds){box->lo, box->hi} : mdg_lmp_cell_bounds(box);
  double *lo = &region->cell.lo.at[a], *hi = &region->cell.hi.at[a];
  MDG_TRY(take_bound(lmp, words, unit, edges.lo.at[a], -unbounded, lo));
  MDG_TRY(take_bound(lmp, words, unit, edges.hi.at[a], unbounded, hi));
  if (*lo < *hi || (*lo == *hi && !prism && region->shape != MDG_LMP_CONE)) return MDG_OK;
  return MDG_BAD(words, "%clo must be below %chi", "xyz"[a], "xyz"[a]);
}

static mdg_status take_cell(const mdg_lmp *lmp, mdg_words *words, mdg_vec3 scale, mdg_lmp_region *region) {
  for (int a = 0; a < 3; a++) MDG_TRY(take_bounds(lmp, words, a, scale.at[a], region));
  if (region->shape != MDG_LMP_PRISM) return MDG_OK;
  mdg_lmp_cell *cell = &region->cell;
  MDG_TRY(mdg_take_vec3(words, "a tilt", &cell->tilt));
  cell->tilt = mdg_lmp_times(mdg_vec(scale.x, scale.x, scale.y), cell->tilt);
  mdg_lmp_cell_update(cell);
  return MDG_OK;
}

/* Scales the centre and radii, and puts a cube around them. */
static void scale_round_shape(mdg_vec3 scale, double radius_unit, mdg_lmp_region *region) {
  region->centre = mdg_lmp_times(scale, region->centre);
  for (int end = 0; end < 2; end++) region->radius[end] *= radius_unit;
  const double reach = fmax(region->radius[0], region->radius[1]);
  region->cell.lo = mdg_add_scaled(region->centre, -reach, mdg_vec(1, 1, 1));
  region->cell.hi = mdg_add_scaled(region->centre, reach, mdg_vec(1, 1, 1));
}

static mdg_status take_sphere(const mdg_lmp *lmp, mdg_words *words, mdg_vec3 scale, mdg_lmp_region *region) {
  (void)lmp;
  MDG_TRY(mdg_take_vec3(words, "the centre", &region->centre));
  MDG_TRY(mdg_take_not_negative(words, "the radius", &region->radius[0]));
  scale_round_shape(scale, scale.x, region);
  return MDG_OK;
}

static mdg_status take_ellipsoid(const mdg_lmp *lmp, mdg_words *words, mdg_vec3 scale, mdg_lmp_region *region) {
  MDG_TRY(mdg_take_vec3(words, "the centre", &region->centre));
  for (int a = 0; a < 3; a++) MDG_TRY(mdg_take_not_negative(words, "a semi-axis", &region->semi_axes.at[a]));
  region->centre = mdg_lmp_times(scale, region->centre);
  region->semi_axes = mdg_lmp_times(scale, region->semi_axes);
  region->planar = lmp->dimension == 2;
  region->cell.lo = mdg_sub(region->centre, region->semi_axes);
  region->cell.hi = mdg_add(region->centre, region->semi_axes);
  return MDG_OK;
}

static mdg_status take_cone(const mdg_lmp *lmp, mdg_words *words, mdg_vec3 scale, mdg_lmp_region *region) {
  MDG_TRY(mdg_take_choice(words, "axis", "x|y|z", &region->axis));
  for (int a = 0; a < 3; a++)
    if (a != region->axis) MDG_TRY(mdg_take_real(words, "the centre", &region->centre.at[a]));
  MDG_TRY(mdg_take_not_negative(words, "the radius", &region->radius[0]));
  region->radius[1] = region->radius[0];
  if (region->shape == MDG_LMP_CONE) MDG_TRY(mdg_take_not_negative(words, "the radius", &region->radius[1]));
  scale_round_shape(scale, region->axis == 0 ? scale.y : scale.x, region);
  return take_bounds(lmp, words, region->axis, scale.at[region->axis], region);
}

static mdg_status take_plane(const mdg_lmp *lmp, mdg_words *words, mdg_vec3 scale, mdg_lmp_region *region) {
  (void)lmp;
  mdg_vec3 normal;
  MDG_TRY(mdg_take_vec3(words, "the point", &region->centre));
  MDG_TRY(mdg_take_vec3(words, "the normal", &normal));
  region->centre = mdg_lmp_times(scale, region->centre);
  normal = mdg_lmp_times(scale, normal);
  const double length = mdg_norm(normal);
  if (!isnormal(length)) return MDG_BAD(words, "the normal cannot be given a length of 1");
  region->normal = mdg_vec(normal.x / length, normal.y / length, normal.z / length);
  region->bounded = false;
  return MDG_OK;
}

/* A union has bounds if all of its parts have, an intersection if any has. */
static void bound_parts(mdg_lmp_region *region) {
  const bool widens = region->shape == MDG_LMP_UNION;
  int64_t bounded = 0;
  for (int64_t n = 0; n < region->part_count; n++) {
    if (!region->part[n]->bounded) continue;
    const mdg_lmp_bounds part = mdg_lmp_cell_bounds(&region->part[n]->cell);
    for (int a = 0; a < 3; a++) {
      double *lo = &region->cell.lo.at[a], *hi = &region->cell.hi.at[a];
      *lo = bounded ? (widens ? fmin : fmax)(*lo, part.lo.at[a]) : part.lo.at[a];
      *hi = bounded ? (widens ? fmax : fmin)(*hi, part.hi.at[a]) : part.hi.at[a];
    }
    bounded++;
  }
  region->bounded &= widens ? bounded == region->part_count : bounded > 0;
}

static mdg_status take_parts(const mdg_lmp *lmp, mdg_words *words, mdg_vec3 scale, mdg_lmp_region *region) {
  (void)scale;
  for (int64_t n = 0; n < region->part_count; n++) {
    MDG_TRY(find_region(lmp, words, words->word[words->next++], &region->part[n]));
    region->part[n]->is_part = true;
    region->all_parts += 1 + region->part[n]->all_parts;
  }
  if (region->all_parts > MAX_PARTS) return MDG_BAD(words, "with their own, its parts number over %d", MAX_PARTS);
  bound_parts(region);
  return MDG_OK;
}

static mdg_status take_options(const mdg_lmp *lmp, mdg_words *words, mdg_vec3 *scale, bool *outside) {
  while (mdg_words_left(words)) {
    int is_side, side = *outside;
    MDG_TRY(mdg_take_choice(words, "keyword", "units|side", &is_side));
    MDG_TRY(is_side ? mdg_take_choice(words, "side", "in|out", &side) : mdg_lmp_take_scale(lmp, words, scale));
    *outside = side;
  }
  return MDG_OK;
}

static mdg_status take_shape(mdg_lmp *lmp, mdg_words *words, mdg_lmp_region *region) {
  static const struct {
    int value_count; /* 0 where the first value gives it */
    mdg_status (*take)(const mdg_lmp *lmp, mdg_words *words, mdg_vec3 scale, mdg_lmp_region *region);
  } shapes[] = {
      [MDG_LMP_BLOCK] = {6, take_cell},      [MDG_LMP_PRISM] = {9, take_cell},
      [MDG_LMP_SPHERE] = {4, take_sphere},   [MDG_LMP_ELLIPSOID] = {6, take_ellipsoid},
      [MDG_LMP_CYLINDER] = {6, take_cone},   [MDG_LMP_CONE] = {7, take_cone},
      [MDG_LMP_PLANE] = {6, take_plane},     [MDG_LMP_UNION] = {0, take_parts},
      [MDG_LMP_INTERSECT] = {0, take_parts},
  };
  int shape;
  MDG_TRY(mdg_take_choice(words, "style", "block|prism|sphere|ellipsoid|cylinder|cone|plane|union|intersect", &shape));
  region->shape = (mdg_lmp_shape)shape;
  int value_count = shapes[shape].value_count;
  if (value_count == 0) {
    MDG_TRY(mdg_take_integer(words, "the number of parts", 2, MAX_PARTS, &region->part_count));
    MDG_NEW(&lmp->arena, region->part, region->part_count, lmp->error);
    value_count = (int)region->part_count;
  }
  if (mdg_words_left(words) < value_count) return MDG_BAD(words, "this style takes %d values", value_count);

  /* The options follow the numbers, whose unit they set. */
  mdg_vec3 scale = lmp->lattice.spacing;
  mdg_words options = *words;
  options.next += value_count;
  MDG_TRY(take_options(lmp, &options, &scale, &region->outside));
  region->bounded = !region->outside;
  MDG_TRY(shapes[shape].take(lmp, words, scale, region));
  mdg_words_skip_rest(words);
  return MDG_OK;
}

static mdg_status delete_region(mdg_lmp *lmp, const mdg_words *words, const char *name) {
  mdg_lmp_region *region;
  MDG_TRY(find_region(lmp, words, name, &region));
  (void)mdg_lmp_forget(lmp, &lmp->regions, name);
  region->deleted = true;
  if (region->is_part) return MDG_OK;
  mdg_arena_release(&lmp->arena, (void *)region->part);
  mdg_arena_release(&lmp->arena, region);
  return MDG_OK;
}

mdg_status mdg_lmp_region_command(mdg_lmp *lmp, mdg_words *words) {
  const char *name;
  MDG_TRY(mdg_take_word(words, "the name", &name));
  if (mdg_take_if(words, "delete")) return delete_region(lmp, words, name);
  if (mdg_lmp_find(&lmp->regions, name)) return MDG_BAD(words, "'%.80s' exists already", name);
  mdg_lmp_region *region;
  MDG_NEW(&lmp->arena, region, 1, lmp->error);
  MDG_TRY(take_shape(lmp, words, region));
  return mdg_lmp_define(lmp, words, &lmp->regions, name, (const void *)&region, sizeof(mdg_lmp_region *));
}
