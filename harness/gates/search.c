/* Two atoms within a radius R differ by at most R / width along each fractional axis, which gives the images to try.
 * In a small system every atom is a candidate. In a large one, only those in the same or the next bin along each axis
 * are; bins are at least R wide, and say nothing about images. */
#include "harness/gates/search.h"

#include <inttypes.h>

enum { ALL_PAIRS_ATOMS = 1024 };

typedef struct {
  const bool *periodic;
  double radius, reach[3]; /* reach is the radius in fractions of each edge */
  int64_t bins[3];         /* 1, or at least 3 */
  mdg_vec3 *fraction;
  int32_t *head, *next; /* each bin's atoms as a chain of indices plus one, which ends with 0 */
} sieve;

mdg_vec3 mdg_shortest_move(const mdg_box *box, const mdg_mat3 *reciprocal, mdg_vec3 move) {
  mdg_vec3 whole = mdg_apply(reciprocal, move);
  for (int a = 0; a < 3; a++) whole.at[a] = box->periodic[a] ? rint(whole.at[a]) : 0;
  return mdg_sub(move, mdg_combine_rows(&box->edges, whole));
}

/* Along an open axis the bins repeat without end, so it does not matter how far the atoms have spread. */
static int64_t bin_along(const sieve *s, int64_t atom, int axis) {
  const double bins = (double)s->bins[axis], fraction = s->fraction[atom].at[axis];
  const double index = s->periodic[axis] ? fraction * bins : fraction / s->reach[axis];
  return (int64_t)fmax(0, fmin(index - bins * floor(index / bins), bins - 1));
}

static mdg_status wrap(const mdg_system *system, const sieve *s, const mdg_neighbors *found, mdg_error *error) {
  const mdg_box *box = &system->box;
  const mdg_mat3 reciprocal = mdg_reciprocal(&box->edges);
  int64_t lost = -1;
#pragma omp parallel for reduction(max : lost) if (system->atom_count > MDG_PARALLEL_ATOMS)
  for (int64_t i = 0; i < system->atom_count; i++) {
    const mdg_vec3 position = system->state->position[i];
    const mdg_vec3 fraction = mdg_apply(&reciprocal, mdg_sub(position, box->origin));
    mdg_vec3 whole;
    for (int a = 0; a < 3; a++) whole.at[a] = box->periodic[a] ? floor(fraction.at[a]) : 0;
    s->fraction[i] = mdg_sub(fraction, whole);
    found->position[i] = mdg_sub(position, mdg_combine_rows(&box->edges, whole));
    if (!isfinite(mdg_dot(fraction, fraction))) lost = i;
  }
  if (lost < 0) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_UNSTABLE, "the position of atom %" PRId64 " is not finite", system->id[lost]);
}

static mdg_status fill_bins(mdg_arena *arena, const mdg_system *system, sieve *s, mdg_error *error) {
  const mdg_mat3 reciprocal = mdg_reciprocal(&system->box.edges);
  const double most = system->atom_count > ALL_PAIRS_ATOMS ? 2 * cbrt((double)system->atom_count) : 1;
  for (int a = 0; a < 3; a++) {
    s->reach[a] = s->radius * mdg_norm(reciprocal.row[a]);
    if (s->periodic[a] && !(s->reach[a] < INT8_MAX - 1))
      return MDG_FAIL(error, MDG_ERROR_INPUT, "the box is %g wide, too narrow for a range of %g",
                      s->radius / s->reach[a], s->radius);
    const double bins = s->periodic[a] ? fmin(1 / s->reach[a], most) : most;
    s->bins[a] = bins >= 3 ? (int64_t)bins : 1;
  }
  MDG_NEW(arena, s->head, s->bins[0] * s->bins[1] * s->bins[2], error);
  MDG_NEW(arena, s->next, system->atom_count, error);
  int64_t *bin;
  MDG_NEW(arena, bin, system->atom_count, error);
#pragma omp parallel for if (system->atom_count > MDG_PARALLEL_ATOMS)
  for (int64_t i = 0; i < system->atom_count; i++)
    bin[i] = (bin_along(s, i, 2) * s->bins[1] + bin_along(s, i, 1)) * s->bins[0] + bin_along(s, i, 0);
  for (int64_t i = 0; i < system->atom_count; i++) {
    s->next[i] = s->head[bin[i]];
    s->head[bin[i]] = (int32_t)(i + 1);
  }
  return MDG_OK;
}

/* Counts the images of j near i, and writes them to `row` unless that is NULL. */
static int64_t try_images(const sieve *s, const mdg_neighbors *found, int64_t i, int32_t j, mdg_neighbor *row) {
  const mdg_vec3 apart = mdg_sub(s->fraction[j], s->fraction[i]);
  int low[3] = {0}, high[3] = {0};
  for (int a = 0; a < 3; a++)
    if (fabs(apart.at[a]) > s->reach[a] && (!s->periodic[a] || 1 - fabs(apart.at[a]) > s->reach[a])) return 0;
  for (int a = 0; a < 3; a++) {
    if (!s->periodic[a]) continue;
    low[a] = (int)ceil(-apart.at[a] - s->reach[a]);
    high[a] = (int)floor(-apart.at[a] + s->reach[a]);
  }
  int64_t count = 0;
  for (int z = low[2]; z <= high[2]; z++) {
    for (int y = low[1]; y <= high[1]; y++) {
      for (int x = low[0]; x <= high[0]; x++) {
        const mdg_neighbor neighbor = {j, {(int8_t)x, (int8_t)y, (int8_t)z}};
        const mdg_vec3 d = mdg_neighbors_separation(found, i, neighbor);
        if (mdg_dot(d, d) > s->radius * s->radius || (i == j && !x && !y && !z)) continue;
        if (row) row[count] = neighbor;
        count++;
      }
    }
  }
  return count;
}

static int64_t search_row(const sieve *s, const mdg_neighbors *found, int64_t i, mdg_neighbor *row) {
  int64_t near[3][3];
  int near_count[3];
  for (int a = 0; a < 3; a++) {
    const int64_t home = bin_along(s, i, a);
    near[a][0] = home;
    near[a][1] = home + 1 < s->bins[a] ? home + 1 : 0;
    near[a][2] = home > 0 ? home - 1 : s->bins[a] - 1;
    near_count[a] = s->bins[a] > 1 ? 3 : 1;
  }
  int64_t count = 0;
  for (int z = 0; z < near_count[2]; z++)
    for (int y = 0; y < near_count[1]; y++)
      for (int x = 0; x < near_count[0]; x++)
        for (int32_t j = s->head[(near[2][z] * s->bins[1] + near[1][y]) * s->bins[0] + near[0][x]]; j;
             j = s->next[j - 1])
          count += try_images(s, found, i, j - 1, row ? row + count : NULL);
  return count;
}

mdg_status mdg_neighbors_find(mdg_arena *arena, const mdg_system *system, const int64_t *atoms, int64_t count,
                              double radius, mdg_neighbors *found, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  sieve s = {.periodic = system->box.periodic, .radius = radius};
  *found = (mdg_neighbors){.edges = system->box.edges};
  MDG_NEW(&scratch, s.fraction, system->atom_count, error);
  MDG_NEW(arena, found->position, system->atom_count, error);
  MDG_NEW(arena, found->first, count + 1, error);
  MDG_TRY(wrap(system, &s, found, error));
  MDG_TRY(fill_bins(&scratch, system, &s, error));

#pragma omp parallel for if (count > MDG_PARALLEL_ATOMS)
  for (int64_t n = 0; n < count; n++) found->first[n + 1] = search_row(&s, found, atoms ? atoms[n] : n, NULL);
  for (int64_t n = 0; n < count; n++) {
    if (found->first[n + 1] > found->longest_row) found->longest_row = found->first[n + 1];
    found->first[n + 1] += found->first[n];
  }
  MDG_NEW(arena, found->neighbor, found->first[count], error);
#pragma omp parallel for if (count > MDG_PARALLEL_ATOMS)
  for (int64_t n = 0; n < count; n++)
    (void)search_row(&s, found, atoms ? atoms[n] : n, found->neighbor + found->first[n]);
  return MDG_OK;
}
