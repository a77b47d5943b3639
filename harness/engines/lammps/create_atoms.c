/* The `create_atoms` command. New atoms take the ids after the largest, in the order in which they are made. */
#include <inttypes.h>

#include "harness/engines/lammps/overlap.h"

enum {
  USUAL_TRIES = 1000,     /* for each random atom, after which LAMMPS leaves it out */
  MAX_OUTSIDE = 1000000,  /* random points in a row that miss the box or region */
  MAX_OVERLAPS = 10000000 /* or that are too near an atom */
};
static const double most_sites = 4.0 * MDG_MAX_ATOMS;

typedef enum { BOX, REGION, SINGLE, RANDOM } placement;

typedef struct {
  int32_t type, *basis_type;
  const mdg_lmp_region *region; /* NULL for the whole box */
  mdg_vec3 position, scale;
  bool remap;
  int64_t count, tries;
  int32_t seed;
  double overlap; /* the least distance from other atoms; 0 for none */
} request;

static mdg_status add(mdg_lmp *lmp, const mdg_words *words, int32_t type, mdg_vec3 position) {
  if (lmp->atoms.largest_id == INT64_MAX) return MDG_BAD(words, "no ids are left");
  const mdg_lmp_atom atom = {
      .id = lmp->atoms.largest_id + 1, .position = position, .type = type, .groups = MDG_LMP_ALL};
  return mdg_lmp_add_atom(lmp, words, &atom);
}

static bool admits(const mdg_lmp_box *box, const mdg_lmp_bounds *frame, const mdg_lmp_region *region,
                   mdg_vec3 position) {
  const mdg_vec3 point = mdg_lmp_to_frame(box, position);
  for (int a = 0; a < 3; a++)
    if (!(point.at[a] >= frame->lo.at[a] && point.at[a] < frame->hi.at[a])) return false;
  return !region || mdg_lmp_in_region(region, position);
}

/* The block around what the box and the region share. False if they share nothing. */
static bool search_block(const mdg_lmp_box *box, const mdg_lmp_region *region, mdg_lmp_bounds *block) {
  *block = mdg_lmp_cell_bounds(&box->cell);
  if (!region || !region->bounded) return true;
  const mdg_lmp_bounds inner = mdg_lmp_cell_bounds(&region->cell);
  bool overlap = true;
  for (int a = 0; a < 3; a++) {
    overlap &= inner.lo.at[a] <= block->hi.at[a] && inner.hi.at[a] >= block->lo.at[a];
    const double lo = block->lo.at[a], hi = block->hi.at[a];
    block->lo.at[a] = fmin(fmax(inner.lo.at[a], lo), hi);
    block->hi.at[a] = fmax(fmin(inner.hi.at[a], hi), lo);
  }
  return overlap;
}

/* A site on a periodic face must be taken once, whichever way it rounds: LAMMPS moves both faces down a little. */
static mdg_lmp_bounds lattice_frame(const mdg_lmp_box *box) {
  mdg_lmp_bounds frame = mdg_lmp_frame_bounds(box);
  for (int a = 0; a < 3; a++) {
    const double slack = mdg_lmp_periodic(box, a) ? 1e-6 * (frame.hi.at[a] - frame.lo.at[a]) : 0;
    frame.lo.at[a] -= slack;
    frame.hi.at[a] -= 2 * slack;
  }
  return frame;
}

static mdg_status cells_to_search(mdg_lmp *lmp, const mdg_words *words, const request *wish, int64_t first[3],
                                  int64_t last[3]) {
  const mdg_lmp_lattice *lattice = &lmp->lattice;
  mdg_lmp_bounds block;
  (void)search_block(&lmp->box, wish->region, &block);
  const mdg_lmp_bounds cover = mdg_lmp_lattice_cover(lattice, block);
  double sites = (double)lattice->basis_count;
  first[2] = last[2] = 0; /* two dimensions have one layer, however thick the box */
  const int axes = lmp->dimension == 2 ? 2 : 3;
  for (int a = 0; a < axes; a++) {
    sites *= cover.hi.at[a] - cover.lo.at[a] + 3;
    if (!(sites <= most_sites && fabs(cover.lo.at[a]) <= most_sites))
      return MDG_BAD(words, "over %.0f lattice sites would have to be searched", most_sites);
    first[a] = (int64_t)floor(cover.lo.at[a]) - 1;
    last[a] = (int64_t)floor(cover.hi.at[a]) + 1;
  }
  return MDG_OK;
}

static mdg_status fill_lattice(mdg_lmp *lmp, const mdg_words *words, const request *wish) {
  const mdg_lmp_lattice *lattice = &lmp->lattice;
  if (lattice->basis_count == 0) return MDG_BAD(words, "no lattice is defined");
  if (!wish->region) {
    /* So that a box too large to fill fails at once. */
    const double cell_volume = fabs(mdg_determinant(&lattice->primitive)) * pow(lattice->scale, 3);
    double sites = mdg_determinant(&lmp->box.cell.h) / cell_volume * (double)lattice->basis_count;
    if (lmp->dimension == 2) sites *= fabs(lattice->primitive.at[2][2]) * lattice->scale / lmp->box.cell.h.at[2][2];
    MDG_TRY(mdg_lmp_reserve_atoms(lmp, words, (double)lmp->atoms.count + sites));
  }
  int64_t first[3], last[3];
  MDG_TRY(cells_to_search(lmp, words, wish, first, last));
  const mdg_lmp_bounds frame = lattice_frame(&lmp->box);
  for (int64_t k = first[2]; k <= last[2]; k++)
    for (int64_t j = first[1]; j <= last[1]; j++)
      for (int64_t i = first[0]; i <= last[0]; i++)
        for (int64_t b = 0; b < lattice->basis_count; b++) {
          const mdg_vec3 site = mdg_add(mdg_vec((double)i, (double)j, (double)k), lattice->basis[b]);
          const mdg_vec3 position = mdg_lmp_lattice_point(lattice, site);
          if (admits(&lmp->box, &frame, wish->region, position))
            MDG_TRY(add(lmp, words, wish->basis_type[b], position));
        }
  return MDG_OK;
}

static mdg_status place_single(mdg_lmp *lmp, const mdg_words *words, const request *wish) {
  if (lmp->dimension == 2 && wish->position.z != 0) return MDG_BAD(words, "in two dimensions z must be 0");
  mdg_lmp_atom atom = {.position = mdg_lmp_times(wish->position, wish->scale)};
  mdg_lmp_bounds frame = mdg_lmp_frame_bounds(&lmp->box);
  if (wish->remap) {
    MDG_TRY(mdg_lmp_wrap(&lmp->box, words, &atom));
    /* Wrapping in a tilted box can leave the atom a rounding error outside. */
    for (int a = 0; a < 3; a++)
      if (mdg_lmp_periodic(&lmp->box, a)) frame.lo.at[a] = -(frame.hi.at[a] = INFINITY);
  }
  if (admits(&lmp->box, &frame, NULL, atom.position)) return add(lmp, words, wish->type, atom.position);
  MDG_NOTE(lmp->log, "%s:%" PRId64 ": create_atoms: the point is outside the box, so no atom is made",
           words->place.path, words->place.line);
  return MDG_OK;
}

/* Where random atoms may go, and how the points have fared. */
typedef struct {
  mdg_lmp_bounds block, frame;
  mdg_lmp_bins bins;
  int64_t outside, overlapping; /* in a row */
} scattering;

static mdg_status refuse_region(const mdg_words *words, const scattering *state) {
  return MDG_BAD(words, "none of %" PRId64 " random points is in both box and region", state->outside);
}

static bool has_room(const mdg_lmp *lmp, const request *wish, scattering *state, mdg_vec3 position) {
  if (!admits(&lmp->box, &state->frame, wish->region, position)) {
    state->outside++;
    return false;
  }
  state->outside = 0;
  const bool overlaps = wish->overlap > 0 && mdg_lmp_overlaps(&state->bins, position);
  state->overlapping = overlaps ? state->overlapping + 1 : 0;
  return !overlaps;
}

/* Makes no atom if every try fails. */
static mdg_status place_random(mdg_lmp *lmp, const mdg_words *words, const request *wish, scattering *state) {
  const mdg_lmp_bounds *block = &state->block;
  for (int64_t tries = 0; tries < wish->tries; tries++) {
    mdg_vec3 position;
    for (int a = 0; a < 3; a++)
      position.at[a] = block->lo.at[a] + mdg_lmp_uniform(lmp) * (block->hi.at[a] - block->lo.at[a]);
    if (lmp->dimension == 2) position.z = 0;
    if (has_room(lmp, wish, state, position)) {
      MDG_TRY(add(lmp, words, wish->type, position));
      if (wish->overlap > 0) mdg_lmp_bins_add(&state->bins, lmp->atoms.count - 1);
      return MDG_OK;
    }
    if (state->outside == MAX_OUTSIDE) return refuse_region(words, state);
    if (state->overlapping == MAX_OVERLAPS)
      return MDG_BAD(words, "%d random points in a row overlap an atom: there is no room for more", MAX_OVERLAPS);
  }
  return MDG_OK;
}

static mdg_status scatter(mdg_lmp *lmp, const mdg_words *words, const request *wish) {
  enum { DISCARDED = 30 };
  MDG_SCOPED_ARENA(scratch);
  const int64_t before = lmp->atoms.count;
  scattering state = {.frame = mdg_lmp_frame_bounds(&lmp->box)};
  if (!search_block(&lmp->box, wish->region, &state.block)) return MDG_BAD(words, "the region is outside the box");
  MDG_TRY(mdg_lmp_reserve_atoms(lmp, words, (double)(before + wish->count)));
  if (wish->overlap > 0) MDG_TRY(mdg_lmp_bin_atoms(lmp, &scratch, wish->overlap, before + wish->count, &state.bins));
  mdg_lmp_seed(lmp, wish->seed, DISCARDED);
  for (int64_t i = 0; i < wish->count; i++) MDG_TRY(place_random(lmp, words, wish, &state));
  const int64_t made = lmp->atoms.count - before;
  if (made == wish->count) return MDG_OK;
  if (made == 0 && state.overlapping == 0 && state.outside >= USUAL_TRIES) return refuse_region(words, &state);
  MDG_NOTE(lmp->log,
           "%s:%" PRId64 ": create_atoms: only %" PRId64 " of %" PRId64
           " atoms are made; the others found no place in %" PRId64 " tries",
           words->place.path, words->place.line, made, wish->count, wish->tries);
  return MDG_OK;
}

static mdg_status take_placement(const mdg_lmp *lmp, mdg_words *words, placement style, request *wish) {
  if (style == BOX) return MDG_OK;
  if (style == SINGLE) return mdg_take_vec3(words, "a coordinate", &wish->position);
  if (style == RANDOM) {
    MDG_TRY(mdg_take_integer(words, "the number of atoms", 0, MDG_MAX_ATOMS, &wish->count));
    MDG_TRY(mdg_lmp_take_seed(words, &wish->seed));
    if (mdg_take_if(words, "NULL")) return MDG_OK;
  }
  return mdg_lmp_take_region(lmp, words, &wish->region);
}

static mdg_status take_option(const mdg_lmp *lmp, mdg_words *words, placement style, request *wish) {
  enum { BASIS, REMAP, UNITS, OVERLAP, MAXTRY };
  int keyword;
  MDG_TRY(mdg_take_choice(words, "keyword", style == RANDOM ? "basis|remap|units|overlap|maxtry" : "basis|remap|units",
                          &keyword));
  if (keyword == OVERLAP) return mdg_take_positive(words, "the overlap distance", &wish->overlap);
  if (keyword == MAXTRY) return mdg_take_integer(words, "maxtry", 1, INT32_MAX, &wish->tries);
  if (keyword == REMAP) return mdg_lmp_take_switch(words, "remap", &wish->remap);
  if (keyword == UNITS) return mdg_lmp_take_scale(lmp, words, &wish->scale);
  int64_t site;
  MDG_TRY(mdg_take_integer(words, "the basis atom", 1, lmp->lattice.basis_count, &site));
  return mdg_lmp_take_type(lmp, words, &wish->basis_type[site - 1]);
}

mdg_status mdg_lmp_create_atoms(mdg_lmp *lmp, mdg_words *words) {
  MDG_SCOPED_ARENA(scratch);
  request wish = {.scale = lmp->lattice.spacing, .tries = USUAL_TRIES};
  int style;
  MDG_TRY(mdg_lmp_take_type(lmp, words, &wish.type));
  MDG_TRY(mdg_take_choice(words, "style", "box|region|single|random", &style));
  MDG_TRY(take_placement(lmp, words, (placement)style, &wish));
  MDG_NEW(&scratch, wish.basis_type, lmp->lattice.basis_count, lmp->error);
  for (int64_t b = 0; b < lmp->lattice.basis_count; b++) wish.basis_type[b] = wish.type;
  while (mdg_words_left(words)) MDG_TRY(take_option(lmp, words, (placement)style, &wish));
  wish.overlap *= wish.scale.x;
  if (style == SINGLE) return place_single(lmp, words, &wish);
  return style == RANDOM ? scatter(lmp, words, &wish) : fill_lattice(lmp, words, &wish);
}
