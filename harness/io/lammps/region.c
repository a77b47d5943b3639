/* The `region` command. A region includes its surface. */
#include "harness/io/lammps/reader.h"

/* What LAMMPS takes for INF. */
static const double unbounded = 1e20;

bool mdg_lmp_in_region(const mdg_lmp_region *region, mdg_vec3 position) {
  if (region->shape == MDG_LMP_SPHERE)
    return (mdg_norm(mdg_sub(position, region->centre)) <= region->radius) != region->outside;
  const mdg_lmp_cell *cell = &region->cell;
  const bool prism = region->shape == MDG_LMP_PRISM;
  const mdg_vec3 point = prism ? mdg_lmp_to_fraction(cell, position) : position;
  for (int a = 0; a < 3; a++)
    if (!(point.at[a] >= (prism ? 0 : cell->lo.at[a]) && point.at[a] <= (prism ? 1 : cell->hi.at[a])))
      return region->outside;
  return !region->outside;
}

mdg_status mdg_lmp_take_region(const mdg_lmp *lmp, mdg_words *words, const mdg_lmp_region **region) {
  const char *name;
  MDG_TRY(mdg_take_word(words, "the region", &name));
  *region = mdg_lmp_find(&lmp->regions, name);
  return *region ? MDG_OK : MDG_BAD(words, "there is no region '%.80s'", name);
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

static mdg_status take_cell(const mdg_lmp *lmp, mdg_words *words, mdg_vec3 scale, mdg_lmp_region *region) {
  const bool prism = region->shape == MDG_LMP_PRISM;
  const mdg_lmp_cell *box = &lmp->box.cell;
  const mdg_lmp_bounds edges = prism ? (mdg_lmp_bounds){box->lo, box->hi} : mdg_lmp_cell_bounds(box);
  mdg_lmp_cell *cell = &region->cell;
  for (int a = 0; a < 3; a++) {
    MDG_TRY(take_bound(lmp, words, scale.at[a], edges.lo.at[a], -unbounded, &cell->lo.at[a]));
    MDG_TRY(take_bound(lmp, words, scale.at[a], edges.hi.at[a], unbounded, &cell->hi.at[a]));
    if (cell->lo.at[a] > cell->hi.at[a] || (prism && cell->lo.at[a] == cell->hi.at[a]))
      return MDG_BAD(words, "%clo must be below %chi", "xyz"[a], "xyz"[a]);
  }
  if (!prism) return MDG_OK;
  MDG_TRY(mdg_take_vec3(words, "a tilt", &cell->tilt));
  cell->tilt = mdg_lmp_times(mdg_vec(scale.x, scale.x, scale.y), cell->tilt);
  mdg_lmp_cell_update(cell);
  return MDG_OK;
}

static mdg_status take_sphere(mdg_words *words, mdg_vec3 scale, mdg_lmp_region *region) {
  MDG_TRY(mdg_take_vec3(words, "the centre", &region->centre));
  MDG_TRY(mdg_take_not_negative(words, "the radius", &region->radius));
  region->centre = mdg_lmp_times(scale, region->centre);
  region->radius *= scale.x;
  region->cell.lo = mdg_add_scaled(region->centre, -region->radius, mdg_vec(1, 1, 1));
  region->cell.hi = mdg_add_scaled(region->centre, region->radius, mdg_vec(1, 1, 1));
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

mdg_status mdg_lmp_region_command(mdg_lmp *lmp, mdg_words *words) {
  static const int number_count[] = {[MDG_LMP_BLOCK] = 6, [MDG_LMP_PRISM] = 9, [MDG_LMP_SPHERE] = 4};
  const char *name;
  MDG_TRY(mdg_take_word(words, "the name", &name));
  if (mdg_take_if(words, "delete"))
    return mdg_lmp_forget(lmp, &lmp->regions, name) ? MDG_OK : MDG_BAD(words, "there is no region '%.80s'", name);
  if (mdg_lmp_find(&lmp->regions, name)) return MDG_BAD(words, "'%.80s' exists already", name);
  int shape;
  MDG_TRY(mdg_take_choice(words, "style", "block|prism|sphere", &shape));
  if (mdg_words_left(words) < number_count[shape])
    return MDG_BAD(words, "this style takes %d numbers", number_count[shape]);

  /* The options follow the numbers, whose unit they set. */
  mdg_lmp_region region = {.shape = (mdg_lmp_shape)shape};
  mdg_vec3 scale = lmp->lattice.spacing;
  mdg_words options = *words;
  options.next += number_count[shape];
  MDG_TRY(take_options(lmp, &options, &scale, &region.outside));
  MDG_TRY(shape == MDG_LMP_SPHERE ? take_sphere(words, scale, &region) : take_cell(lmp, words, scale, &region));
  mdg_words_skip_rest(words);
  return mdg_lmp_define(lmp, words, &lmp->regions, name, &region, sizeof region);
}
