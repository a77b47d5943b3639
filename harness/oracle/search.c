/* Two atoms within a radius R differ by at most R / width along each fractional axis. The box is cut into bins, which
 * repeat with it, and every atom of every bin in that span is tried. A small system has one bin, so that every image
 * of every atom is tried. */
#include "harness/oracle/search.h"

#include <inttypes.h>

enum { ALL_PAIRS_ATOMS = 1024, BATCH = 64, PARALLEL_ROWS = 100 };

static mdg_status wrap(const mdg_system *system, const mdg_sieve *s, mdg_error *error) {
  const mdg_box *box = &system->box;
  const mdg_mat3 reciprocal = mdg_reciprocal(&box->edges);
  int64_t lost = -1;
#pragma omp parallel for reduction(max : lost) if (system->atom_count > MDG_PARALLEL_ATOMS)
  for (int64_t i = 0; i < system->atom_count; i++) {
    const mdg_vec3 position = system->state->position[i];
    mdg_vec3 fraction = mdg_apply(&reciprocal, mdg_sub(position, box->origin)), whole;
    if (!isfinite(mdg_dot(fraction, fraction))) lost = i;
    for (int a = 0; a < 3; a++) {
      const double bins = (double)s->bins[a];
      whole.at[a] = box->periodic[a] ? floor(fraction.at[a]) : 0;
      /* Along an open axis the bins repeat too, so it does not matter how far the atoms have spread. */
      const double place = fraction.at[a] * (box->periodic[a] ? 1 : s->reach[a] > 0 ? 1 / s->reach[a] / bins : 0);
      s->place[i].at[a] = fmin((place - floor(place)) * bins, bins * (1 - 0x1p-52));
    }
    s->position[i] = mdg_sub(position, mdg_combine_rows(&box->edges, whole));
  }
  if (lost < 0) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_UNSTABLE, "the position of atom %" PRId64 " is not finite", system->id[lost]);
}

static mdg_status choose_bins(const mdg_system *system, double radius, mdg_sieve *s, mdg_error *error) {
  const mdg_mat3 reciprocal = mdg_reciprocal(&system->box.edges);
  /* Bins of some eight atoms, and at least half of the radius wide. */
  const double most = system->atom_count > ALL_PAIRS_ATOMS ? cbrt((double)system->atom_count / 8) : 1;
  for (int a = 0; a < 3; a++) {
    const bool periodic = system->box.periodic[a];
    s->reach[a] = radius * mdg_norm(reciprocal.row[a]);
    if (periodic && !(s->reach[a] < INT8_MAX - 2))
      return MDG_FAIL(error, MDG_ERROR_INPUT, "the box is %g wide, too narrow for a range of %g", radius / s->reach[a],
                      radius);
    s->bins[a] = (int64_t)fmax(1, periodic ? fmin(2 / s->reach[a], most) : most);
  }
  return MDG_OK;
}

static int64_t bin_of(const mdg_sieve *s, int64_t atom) {
  const mdg_vec3 place = s->place[atom];
  return ((int64_t)place.z * s->bins[1] + (int64_t)place.y) * s->bins[0] + (int64_t)place.x;
}

mdg_status mdg_sieve_new(mdg_arena *arena, const mdg_system *system, double radius, mdg_sieve *sieve,
                         mdg_error *error) {
  const int64_t count = system->atom_count;
  mdg_sieve *s = sieve;
  *s = (mdg_sieve){.box = system->box, .radius = radius};
  MDG_TRY(choose_bins(system, radius, s, error));
  const int64_t bin_count = s->bins[0] * s->bins[1] * s->bins[2];
  MDG_NEW(arena, s->position, count, error);
  MDG_NEW(arena, s->place, count, error);
  MDG_NEW(arena, s->sorted, count, error);
  MDG_NEW(arena, s->atom, count, error);
  MDG_NEW(arena, s->first, bin_count + 1, error);
  MDG_TRY(wrap(system, s, error));
  for (int64_t i = 0; i < count; i++) s->first[bin_of(s, i)]++;
  for (int64_t b = 0; b < bin_count; b++) s->first[b + 1] += s->first[b];
  for (int64_t i = count - 1; i >= 0; i--) s->atom[--s->first[bin_of(s, i)]] = (int32_t)i;
#pragma omp parallel for if (count > MDG_PARALLEL_ATOMS)
  for (int64_t n = 0; n < count; n++) s->sorted[n] = s->position[s->atom[n]];
  return MDG_OK;
}

typedef struct {
  const mdg_sieve *sieve;
  int64_t atom;
  double inner_squared;
  mdg_finder *found;
  void *context;
  int32_t hits[BATCH];
} query;

/* Tries one image of the sorted atoms from `begin` up to `end`. Hits are gathered first, which takes no branch. */
static void try_atoms(query *q, const int64_t image[3], int64_t begin, int64_t end) {
  const mdg_sieve *s = q->sieve;
  const mdg_vec3 home = s->position[q->atom];
  const mdg_vec3 shift = mdg_combine_rows(&s->box.edges, mdg_vec((double)image[0], (double)image[1], (double)image[2]));
  const bool shifted = image[0] || image[1] || image[2];
  const double outer_squared = s->radius * s->radius, inner_squared = q->inner_squared;
  for (; begin < end; begin += BATCH) {
    int count = 0;
    for (int64_t n = begin; n < end && n < begin + BATCH; n++) {
      const mdg_vec3 d = mdg_add(mdg_sub(s->sorted[n], home), shift);
      const double squared = mdg_dot(d, d);
      q->hits[count] = (int32_t)n;
      count += (squared <= outer_squared) & (squared >= inner_squared);
    }
    for (int h = 0; h < count; h++) {
      const mdg_neighbor neighbor = {s->atom[q->hits[h]], {(int8_t)image[0], (int8_t)image[1], (int8_t)image[2]}};
      if (shifted || neighbor.atom != q->atom)
        q->found(q->context, neighbor, mdg_add(mdg_sub(s->sorted[q->hits[h]], home), shift));
    }
  }
}

/* The bin that `index` repeats, and the image that it stands for. */
static int64_t fold(const mdg_sieve *s, int axis, int64_t index, int64_t *image) {
  int64_t turns = 0;
  for (; index < 0; index += s->bins[axis]) turns--;
  for (; index >= s->bins[axis]; index -= s->bins[axis]) turns++;
  *image = s->box.periodic[axis] ? turns : 0;
  return index;
}

void mdg_sieve_search(const mdg_sieve *sieve, int64_t atom, double inner, mdg_finder *found, void *context) {
  const mdg_sieve *s = sieve;
  query q = {s, atom, inner > 0 ? inner * inner : 0, found, context, {0}};
  int64_t low[3], high[3], image[3];
  for (int a = 0; a < 3; a++) {
    const double span = s->box.periodic[a] ? s->reach[a] * (double)s->bins[a] : 1;
    low[a] = (int64_t)floor(s->place[atom].at[a] - span);
    high[a] = (int64_t)floor(s->place[atom].at[a] + span);
    if (!s->box.periodic[a] && high[a] >= low[a] + s->bins[a]) high[a] = low[a] + s->bins[a] - 1;
  }
  for (int64_t z = low[2]; z <= high[2]; z++) {
    const int64_t layer = fold(s, 2, z, &image[2]);
    for (int64_t y = low[1]; y <= high[1]; y++) {
      const int32_t *row = &s->first[(layer * s->bins[1] + fold(s, 1, y, &image[1])) * s->bins[0]];
      for (int64_t x = low[0], length = 0; x <= high[0]; x += length) {
        const int64_t bin = fold(s, 0, x, &image[0]);
        length = high[0] + 1 - x < s->bins[0] - bin ? high[0] + 1 - x : s->bins[0] - bin;
        try_atoms(&q, image, row[bin], row[bin + length]);
      }
    }
  }
}

static void count_neighbor(void *count, mdg_neighbor neighbor, mdg_vec3 separation) {
  (void)neighbor, (void)separation;
  ++*(int64_t *)count;
}

static void store_neighbor(void *cursor, mdg_neighbor neighbor, mdg_vec3 separation) {
  (void)separation;
  *(*(mdg_neighbor **)cursor)++ = neighbor;
}

mdg_status mdg_neighbors_find(mdg_arena *arena, const mdg_system *system, const int64_t *atoms, int64_t count,
                              double radius, mdg_neighbors *found, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  mdg_sieve s;
  MDG_TRY(mdg_sieve_new(&scratch, system, radius, &s, error));
  *found = (mdg_neighbors){.edges = system->box.edges};
  MDG_NEW(arena, found->position, system->atom_count, error);
  MDG_NEW(arena, found->first, count + 1, error);
#pragma omp parallel for if (system->atom_count > MDG_PARALLEL_ATOMS)
  for (int64_t i = 0; i < system->atom_count; i++) found->position[i] = s.position[i];

  /* A whole small list is made within timed steps, where idle threads would have to be woken. A gate asks for chosen
   * rows, hundreds of times in a row. */
  const bool parallel = count > (atoms ? PARALLEL_ROWS : MDG_PARALLEL_ATOMS);
#pragma omp parallel for if (parallel)
  for (int64_t n = 0; n < count; n++)
    mdg_sieve_search(&s, atoms ? atoms[n] : n, 0, count_neighbor, &found->first[n + 1]);
  for (int64_t n = 0; n < count; n++) {
    if (found->first[n + 1] > found->longest_row) found->longest_row = found->first[n + 1];
    found->first[n + 1] += found->first[n];
  }
  MDG_NEW(arena, found->neighbor, found->first[count], error);
#pragma omp parallel for if (parallel)
  for (int64_t n = 0; n < count; n++) {
    mdg_neighbor *cursor = found->neighbor + found->first[n];
    mdg_sieve_search(&s, atoms ? atoms[n] : n, 0, store_neighbor, (void *)&cursor);
  }
  return MDG_OK;
}
