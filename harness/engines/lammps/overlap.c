/* Whether a point is near any atom, in a time that does not grow with their number. */
#include "harness/engines/lammps/overlap.h"

/* No bin is thinner than the distance, and there are no more bins than atoms. */
static void choose_bins(const mdg_lmp *lmp, double distance, int64_t room, int64_t count[3]) {
  double bins[3];
  for (int a = 0; a < 3; a++) {
    const double height = 1 / mdg_norm(lmp->box.cell.inverse.row[a]);
    bins[a] = fmax(1, fmin(floor(height / distance), (double)room));
  }
  if (lmp->dimension == 2) bins[2] = 1;
  while (bins[0] * bins[1] * bins[2] > fmax((double)room, 1))
    for (int a = 0; a < 3; a++) bins[a] = ceil(bins[a] / 2);
  for (int a = 0; a < 3; a++) count[a] = (int64_t)bins[a];
}

static void locate(const mdg_lmp_bins *bins, mdg_vec3 position, int64_t place[3]) {
  const mdg_lmp_box *box = &bins->lmp->box;
  mdg_vec3 fraction = mdg_lmp_to_fraction(&box->cell, position);
  for (int a = 0; a < 3; a++) {
    if (mdg_lmp_periodic(box, a)) fraction.at[a] -= floor(fraction.at[a]);
    const double count = (double)bins->count[a];
    place[a] = (int64_t)fmin(fmax(fraction.at[a] * count, 0), count - 1);
  }
}

static int32_t *first_of_bin(const mdg_lmp_bins *bins, const int64_t place[3]) {
  return &bins->first[(place[2] * bins->count[1] + place[1]) * bins->count[0] + place[0]];
}

void mdg_lmp_bins_add(mdg_lmp_bins *bins, int64_t index) {
  int64_t place[3];
  locate(bins, bins->lmp->atoms.at[index].position, place);
  int32_t *first = first_of_bin(bins, place);
  bins->next[index] = *first;
  *first = (int32_t)index + 1;
}

mdg_status mdg_lmp_bin_atoms(const mdg_lmp *lmp, mdg_arena *arena, double distance, int64_t room, mdg_lmp_bins *bins) {
  *bins = (mdg_lmp_bins){.lmp = lmp, .distance = distance};
  choose_bins(lmp, distance, room, bins->count);
  MDG_NEW(arena, bins->first, bins->count[0] * bins->count[1] * bins->count[2], lmp->error);
  MDG_NEW(arena, bins->next, room, lmp->error);
  for (int64_t i = 0; i < lmp->atoms.count; i++) mdg_lmp_bins_add(bins, i);
  return MDG_OK;
}

/* As in LAMMPS: along z, then y, then x. In a box with a large tilt this is not always the nearest image. */
static mdg_vec3 minimum_image(const mdg_lmp_box *box, mdg_vec3 separation) {
  const mdg_mat3 *h = &box->cell.h;
  for (int a = 2; a >= 0; a--) {
    if (!mdg_lmp_periodic(box, a) || fabs(separation.at[a]) <= h->at[a][a] / 2) continue;
    const double periods = round(separation.at[a] / h->at[a][a]);
    for (int b = 0; b <= a; b++) separation.at[b] -= periods * h->at[b][a];
  }
  return separation;
}

static bool overlaps_in_bin(const mdg_lmp_bins *bins, const int64_t place[3], mdg_vec3 position) {
  const mdg_lmp *lmp = bins->lmp;
  for (int32_t link = *first_of_bin(bins, place); link; link = bins->next[link - 1]) {
    const mdg_vec3 separation = minimum_image(&lmp->box, mdg_sub(position, lmp->atoms.at[link - 1].position));
    if (mdg_dot(separation, separation) < bins->distance * bins->distance) return true;
  }
  return false;
}

bool mdg_lmp_overlaps(const mdg_lmp_bins *bins, mdg_vec3 position) {
  int64_t centre[3], span[3];
  locate(bins, position, centre);
  for (int a = 0; a < 3; a++) span[a] = bins->count[a] < 3 ? bins->count[a] : 3;
  for (int64_t n = 0; n < span[0] * span[1] * span[2]; n++) {
    const int64_t step[3] = {n % span[0], n / span[0] % span[1], n / span[0] / span[1]};
    int64_t place[3];
    /* The centre comes first, as the likeliest: steps 0, 1 and 2 are the offsets 0, 1 and -1. */
    for (int a = 0; a < 3; a++) place[a] = (centre[a] + (step[a] == 2 ? bins->count[a] - 1 : step[a])) % bins->count[a];
    if (overlaps_in_bin(bins, place, position)) return true;
  }
  return false;
}
