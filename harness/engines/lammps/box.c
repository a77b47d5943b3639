/* The simulation box: making and changing it, wrapping atoms into it, and shrinking it around them. */
#include <inttypes.h>
#include <string.h>

#include "harness/engines/lammps/reader.h"

void mdg_lmp_cell_update(mdg_lmp_cell *cell) {
  const mdg_vec3 l = mdg_sub(cell->hi, cell->lo);
  const double xy = cell->tilt.x, xz = cell->tilt.y, yz = cell->tilt.z;
  cell->h = (mdg_mat3){{{l.x, xy, xz}, {0, l.y, yz}, {0, 0, l.z}}};
  cell->inverse = (mdg_mat3){{{1 / l.x, -xy / (l.x * l.y), (yz * xy - l.y * xz) / (l.x * l.y * l.z)},
                              {0, 1 / l.y, -yz / (l.y * l.z)},
                              {0, 0, 1 / l.z}}};
}

mdg_lmp_bounds mdg_lmp_cell_bounds(const mdg_lmp_cell *cell) {
  const mdg_vec3 lo = cell->lo, hi = cell->hi, t = cell->tilt;
  return (mdg_lmp_bounds){mdg_vec(lo.x + fmin(t.x, 0) + fmin(t.y, 0), lo.y + fmin(t.z, 0), lo.z),
                          mdg_vec(hi.x + fmax(t.x, 0) + fmax(t.y, 0), hi.y + fmax(t.z, 0), hi.z)};
}

static mdg_vec3 from_fraction(const mdg_lmp_cell *cell, mdg_vec3 fraction) {
  return mdg_add(mdg_apply(&cell->h, fraction), cell->lo);
}

static mdg_vec3 from_frame(const mdg_lmp_box *box, mdg_vec3 point) {
  return box->triclinic ? from_fraction(&box->cell, point) : point;
}

mdg_lmp_bounds mdg_lmp_frame_bounds(const mdg_lmp_box *box) {
  if (box->triclinic) return (mdg_lmp_bounds){mdg_vec(0, 0, 0), mdg_vec(1, 1, 1)};
  return (mdg_lmp_bounds){box->cell.lo, box->cell.hi};
}

mdg_vec3 mdg_lmp_unwrapped(const mdg_lmp_box *box, const mdg_lmp_atom *atom) {
  mdg_vec3 position = atom->position;
  for (int a = 0; a < 3; a++)
    for (int b = a; b < 3; b++) position.at[a] += box->cell.h.at[a][b] * atom->image[b];
  return position;
}

static mdg_status update_checked(mdg_lmp_cell *cell, const mdg_words *words) {
  for (int a = 0; a < 3; a++)
    if (!(cell->lo.at[a] < cell->hi.at[a])) return MDG_BAD(words, "%clo must be below %chi", "xyz"[a], "xyz"[a]);
  mdg_lmp_cell_update(cell);
  bool usable = isnormal(mdg_determinant(&cell->h));
  for (int a = 0; a < 3; a++) usable &= isfinite(mdg_norm(cell->h.row[a]) + mdg_norm(cell->inverse.row[a])) != 0;
  for (int a = 0; a < 3; a++)
    if (fabs(cell->lo.at[a]) > 1e9 * cell->h.at[a][a])
      return MDG_BAD(words, "the box is over 1e9 of its lengths from the origin, where positions lose their digits");
  return usable ? MDG_OK : MDG_BAD(words, "the box is too large or too small to compute with");
}

mdg_status mdg_lmp_box_changed(mdg_lmp_box *box, const mdg_words *words) {
  mdg_lmp_cell *cell = &box->cell;
  box->margin = mdg_scale(1e-4, mdg_sub(cell->hi, cell->lo));
  box->least = (mdg_lmp_bounds){cell->lo, cell->hi};
  for (int a = 0; a < 3; a++) {
    if (box->boundary[a][0] == 's') cell->lo.at[a] -= box->margin.at[a];
    if (box->boundary[a][1] == 's') cell->hi.at[a] += box->margin.at[a];
  }
  return update_checked(cell, words);
}

mdg_status mdg_lmp_open_box(mdg_lmp *lmp, const mdg_words *words, int64_t type_count) {
  if (type_count < 1 || type_count > MDG_LMP_MAX_TYPES)
    return MDG_BAD(words, "there are %" PRId64 " atom types; there must be 1 to %d", type_count, MDG_LMP_MAX_TYPES);
  if (lmp->dimension == 2 && !(lmp->box.cell.lo.z < 0 && lmp->box.cell.hi.z > 0))
    return MDG_BAD(words, "in two dimensions zlo must be below 0 and zhi above 0");
  lmp->type_count = (int32_t)type_count;
  MDG_NEW(&lmp->arena, lmp->type_mass, type_count, lmp->error);
  MDG_NEW(&lmp->arena, lmp->atoms.at, 0, lmp->error);
  lmp->box.defined = true;
  return mdg_lmp_box_changed(&lmp->box, words);
}

/* Adds one period at a time, which rounds as LAMMPS does, over the distance that its image flags can hold. */
static void wrap_coordinate(double lo, double hi, double *x, int32_t *image) {
  const double period = hi - lo, periods = (*x - lo) / period;
  if (fabs(periods) > 1024) {
    *x -= floor(periods) * period;
    *image += (int32_t)floor(periods);
  }
  for (; *x < lo; --*image) *x += period;
  for (; *x >= hi; ++*image) *x -= period;
  if (!(*x > lo)) *x = lo;
}

/* `atom->position` is in the box's frame. */
static mdg_status wrap_in_frame(const mdg_lmp_box *box, const mdg_words *words, mdg_lmp_atom *atom) {
  const mdg_lmp_bounds frame = mdg_lmp_frame_bounds(box);
  for (int a = 0; a < 3; a++) {
    double *x = &atom->position.at[a];
    const double lo = frame.lo.at[a], hi = frame.hi.at[a];
    if (*x > lo && *x < hi) continue;
    if (!(fabs((*x - lo) / (hi - lo) + atom->image[a]) <= MDG_LMP_MAX_IMAGE))
      return MDG_BAD(words, "atom %" PRId64 " is over %d box lengths away along %c", atom->id, MDG_LMP_MAX_IMAGE,
                     "xyz"[a]);
    if (mdg_lmp_periodic(box, a))
      wrap_coordinate(lo, hi, x, &atom->image[a]);
    else if ((*x < lo && box->boundary[a][0] == 'f') || (*x >= hi && box->boundary[a][1] == 'f'))
      return MDG_BAD(words, "atom %" PRId64 " is beyond a fixed %c face of the box, where LAMMPS would lose it",
                     atom->id, "xyz"[a]);
  }
  return MDG_OK;
}

mdg_status mdg_lmp_wrap(const mdg_lmp_box *box, const mdg_words *words, mdg_lmp_atom *atom) {
  atom->position = mdg_lmp_to_frame(box, atom->position);
  MDG_TRY(wrap_in_frame(box, words, atom));
  atom->position = from_frame(box, atom->position);
  return MDG_OK;
}

bool mdg_lmp_shrinks(const mdg_lmp_box *box) {
  return memchr(box->boundary, 's', sizeof box->boundary) || memchr(box->boundary, 'm', sizeof box->boundary);
}

/* `extent` is that of the atoms, in the box's frame. */
static mdg_status fit_faces(mdg_lmp_box *box, const mdg_words *words, mdg_lmp_bounds extent) {
  const mdg_lmp_cell old = box->cell;
  for (int a = 0; a < 3; a++) {
    const double unit = box->triclinic ? old.h.at[a][a] : 1, zero = box->triclinic ? old.lo.at[a] : 0;
    const double lo = unit * extent.lo.at[a] + zero - box->margin.at[a];
    const double hi = unit * extent.hi.at[a] + zero + box->margin.at[a];
    if (box->boundary[a][0] == 's') box->cell.lo.at[a] = lo;
    if (box->boundary[a][1] == 's') box->cell.hi.at[a] = hi;
    if (box->boundary[a][0] == 'm') box->cell.lo.at[a] = fmin(lo, box->least.lo.at[a]);
    if (box->boundary[a][1] == 'm') box->cell.hi.at[a] = fmax(hi, box->least.hi.at[a]);
  }
  return update_checked(&box->cell, words);
}

static mdg_status wrap_all(mdg_lmp *lmp, const mdg_words *words) {
  MDG_LMP_FOR_GROUP(lmp, MDG_LMP_ALL, atom) MDG_TRY(mdg_lmp_wrap(&lmp->box, words, atom));
  return MDG_OK;
}

static mdg_status fit_box(mdg_lmp *lmp, const mdg_words *words, bool wrap_first) {
  mdg_lmp_box *box = &lmp->box;
  const bool shrinks = mdg_lmp_shrinks(box) && lmp->atoms.count > 0;
  mdg_lmp_bounds extent = {mdg_vec(INFINITY, INFINITY, INFINITY), mdg_vec(-INFINITY, -INFINITY, -INFINITY)};
  MDG_LMP_FOR_GROUP(lmp, MDG_LMP_ALL, atom) {
    atom->position = mdg_lmp_to_frame(box, atom->position);
    if (wrap_first) MDG_TRY(wrap_in_frame(box, words, atom));
    for (int a = 0; a < 3 && shrinks; a++) {
      extent.lo.at[a] = fmin(extent.lo.at[a], atom->position.at[a]);
      extent.hi.at[a] = fmax(extent.hi.at[a], atom->position.at[a]);
    }
    atom->position = from_frame(box, atom->position);
  }
  if (!shrinks) return MDG_OK;
  MDG_TRY(fit_faces(box, words, extent));
  return box->triclinic ? wrap_all(lmp, words) : MDG_OK;
}

mdg_status mdg_lmp_settle(mdg_lmp *lmp, const mdg_words *words) { return fit_box(lmp, words, true); }

mdg_status mdg_lmp_settle_moved(mdg_lmp *lmp, const mdg_words *words) {
  MDG_TRY(wrap_all(lmp, words));
  return fit_box(lmp, words, false);
}

mdg_status mdg_lmp_boundary(mdg_lmp *lmp, mdg_words *words) {
  for (int a = 0; a < 3; a++) {
    const char *word = mdg_words_peek(words);
    int index;
    MDG_TRY(mdg_take_choice(words, "style", "p|f|s|m|pp|ff|fs|fm|sf|ss|sm|mf|ms|mm", &index));
    lmp->box.boundary[a][0] = word[0];
    lmp->box.boundary[a][1] = word[word[1] != '\0'];
  }
  return MDG_OK;
}

/* Only the bond types matter: there are no angles, and memory follows the bonds that there are. */
static mdg_status take_topology_option(mdg_lmp *lmp, mdg_words *words) {
  enum { BOND_TYPES };
  int keyword;
  int64_t count;
  MDG_TRY(mdg_take_choice(words, "keyword",
                          "bond/types|angle/types|dihedral/types|improper/types|extra/bond/per/atom|"
                          "extra/angle/per/atom|extra/dihedral/per/atom|extra/improper/per/atom|extra/special/per/atom",
                          &keyword));
  MDG_TRY(mdg_take_integer(words, "the number", 0, keyword == BOND_TYPES ? MDG_LMP_MAX_TYPES : INT32_MAX, &count));
  if (keyword == BOND_TYPES) lmp->bonds.type_count = count;
  return MDG_OK;
}

mdg_status mdg_lmp_create_box(mdg_lmp *lmp, mdg_words *words) {
  int64_t type_count;
  const mdg_lmp_region *region;
  MDG_TRY(mdg_take_integer(words, "the number of atom types", 1, MDG_LMP_MAX_TYPES, &type_count));
  MDG_TRY(mdg_lmp_take_region(lmp, words, &region));
  while (mdg_words_left(words)) MDG_TRY(take_topology_option(lmp, words));
  if (!region->bounded) return MDG_BAD(words, "the region has no bounds");
  lmp->box.cell = region->cell;
  lmp->box.triclinic = region->shape == MDG_LMP_PRISM;
  return mdg_lmp_open_box(lmp, words, type_count);
}

enum { FINAL, DELTA, SCALE };

static mdg_status change_length(mdg_lmp_cell *cell, mdg_words *words, int axis, double unit) {
  double *lo = &cell->lo.at[axis], *hi = &cell->hi.at[axis], first, second;
  int how;
  MDG_TRY(mdg_take_choice(words, "style", "final|delta|scale", &how));
  MDG_TRY(mdg_take_real(words, "the amount", &first));
  if (how == SCALE) {
    const double middle = (*lo + *hi) / 2;
    *lo = middle + first * (*lo - middle);
    *hi = middle + first * (*hi - middle);
    return MDG_OK;
  }
  MDG_TRY(mdg_take_real(words, "the amount", &second));
  *lo = (how == DELTA ? *lo : 0) + unit * first;
  *hi = (how == DELTA ? *hi : 0) + unit * second;
  return MDG_OK;
}

static mdg_status change_tilt(mdg_lmp_box *box, mdg_words *words, int which, double unit) {
  if (!box->triclinic) return MDG_BAD(words, "the box must be made triclinic before it is tilted");
  int how;
  double amount;
  MDG_TRY(mdg_take_choice(words, "style", "final|delta", &how));
  MDG_TRY(mdg_take_real(words, "the tilt", &amount));
  box->cell.tilt.at[which] = (how == DELTA ? box->cell.tilt.at[which] : 0) + unit * amount;
  return MDG_OK;
}

/* An axis that is not periodic has no images. */
static mdg_status change_boundary(mdg_lmp *lmp, mdg_words *words) {
  MDG_TRY(mdg_lmp_boundary(lmp, words));
  for (int a = 0; a < 3; a++) {
    if (mdg_lmp_periodic(&lmp->box, a)) continue;
    MDG_LMP_FOR_GROUP(lmp, MDG_LMP_ALL, atom) atom->image[a] = 0;
  }
  return MDG_OK;
}

enum { X, Y, Z, XY, XZ, YZ, BOUNDARY, ORTHO, TRICLINIC, SET, REMAP };

static mdg_status change_shape(mdg_lmp *lmp, mdg_words *words, int change, mdg_vec3 scale) {
  mdg_lmp_box *box = &lmp->box;
  if (change <= Z) return change_length(&box->cell, words, change, scale.at[change]);
  if (change <= YZ) return change_tilt(box, words, change - XY, change == YZ ? scale.y : scale.x);
  if (change == BOUNDARY) return change_boundary(lmp, words);
  box->triclinic = change == TRICLINIC;
  return box->triclinic || mdg_norm(box->cell.tilt) == 0 ? MDG_OK : MDG_BAD(words, "a tilted box cannot be ortho");
}

mdg_status mdg_lmp_change_box(mdg_lmp *lmp, mdg_words *words) {
  uint32_t group;
  MDG_TRY(mdg_lmp_take_group(lmp, words, &group));
  /* `units` comes last, and applies to all before it. */
  mdg_vec3 scale = lmp->lattice.spacing;
  mdg_words tail = *words;
  tail.next = words->count - 2;
  if (tail.next >= words->next && mdg_take_if(&tail, "units")) {
    MDG_TRY(mdg_lmp_take_scale(lmp, &tail, &scale));
    words->count -= 2;
  }

  MDG_TRY(mdg_lmp_settle(lmp, words));
  mdg_lmp_cell saved = lmp->box.cell;
  bool moved = false;
  do {
    int change;
    MDG_TRY(mdg_take_choice(words, "parameter", "x|y|z|xy|xz|yz|boundary|ortho|triclinic|set|remap", &change));
    moved |= change != ORTHO && change != TRICLINIC;
    if (change < SET) {
      MDG_TRY(change_shape(lmp, words, change, scale));
      MDG_TRY(mdg_lmp_box_changed(&lmp->box, words));
      continue;
    }
    MDG_LMP_FOR_GROUP(lmp, change == REMAP ? group : 0, atom) {
      atom->position = from_fraction(&lmp->box.cell, mdg_lmp_to_fraction(&saved, atom->position));
    }
    saved = lmp->box.cell;
  } while (mdg_words_left(words));
  if (mdg_lmp_shrinks(&lmp->box)) MDG_TRY(fit_box(lmp, words, false));
  return moved ? mdg_lmp_settle_moved(lmp, words) : MDG_OK;
}
