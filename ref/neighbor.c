/* The grid is laid in fractional coordinates. A cell index that runs off a periodic end of the grid stands for a cell
 * of the next image, so each (cell, image) is visited once however few cells there are. */
#include "ref/neighbor.h"

#include <string.h>

typedef struct {
  mdg_mat3 reciprocal;
  double low[3], span[3]; /* the fractional range that the grid covers */
  int64_t cells[3], reach[3];
  int64_t *cell_of, *cell_first;
  int32_t *member; /* atoms, cell by cell */
  mdg_vec3 *member_position;
} grid;

static mdg_vec3 fractional(const grid *g, const mdg_ref_frame *frame, int64_t i) {
  return mdg_apply(&g->reciprocal, mdg_sub(frame->position[i], frame->box.origin));
}

static void wrap(const grid *g, const mdg_ref_frame *frame) {
#pragma omp parallel for num_threads(frame->threads)
  for (int64_t i = 0; i < frame->system->atom_count; i++) {
    mdg_vec3 image = fractional(g, frame, i);
    for (int a = 0; a < 3; a++) image.at[a] = frame->box.periodic[a] ? floor(image.at[a]) : 0;
    frame->position[i] = mdg_sub(frame->position[i], mdg_combine_rows(&frame->box.edges, image));
  }
}

static mdg_status shape_grid(grid *g, const mdg_ref_frame *frame, double radius, mdg_error *error) {
  const int64_t count = frame->system->atom_count;
  double width[3], cells[3];
  for (int a = 0; a < 3; a++) {
    double low = 0, high = 1;
    for (int64_t i = 0; i < count && !frame->box.periodic[a]; i++) {
      low = fmin(low, fractional(g, frame, i).at[a]);
      high = fmax(high, fractional(g, frame, i).at[a]);
    }
    g->low[a] = low;
    g->span[a] = high - low;
    width[a] = g->span[a] / mdg_norm(g->reciprocal.row[a]);
    cells[a] = fmax(1, fmin(floor(width[a] / radius), 1e6));
  }
  /* A sparse system gets larger cells, so that the grid is never much larger than the system. */
  while (cells[0] * cells[1] * cells[2] > 4 * (double)count + 64) {
    const int a = cells[0] >= fmax(cells[1], cells[2]) ? 0 : cells[1] >= cells[2] ? 1 : 2;
    cells[a] = floor(cells[a] / 2);
  }
  for (int a = 0; a < 3; a++) {
    const double reach = frame->box.periodic[a] ? fmax(1, ceil(radius * cells[a] / width[a])) : 1;
    if (reach > INT8_MAX)
      return MDG_FAIL(error, MDG_ERROR_INPUT, "the box is %g wide, under 1/%d of the list's range %g", width[a],
                      INT8_MAX, radius);
    g->cells[a] = (int64_t)cells[a];
    g->reach[a] = (int64_t)reach;
  }
  return MDG_OK;
}

static mdg_status fill_grid(mdg_arena *arena, grid *g, const mdg_ref_frame *frame, mdg_error *error) {
  const int64_t count = frame->system->atom_count, cell_count = g->cells[0] * g->cells[1] * g->cells[2];
  MDG_NEW(arena, g->cell_of, count, error);
  MDG_NEW(arena, g->cell_first, cell_count + 1, error);
  MDG_NEW(arena, g->member, count, error);
  MDG_NEW(arena, g->member_position, count, error);
#pragma omp parallel for num_threads(frame->threads)
  for (int64_t i = 0; i < count; i++) {
    const mdg_vec3 s = fractional(g, frame, i);
    for (int a = 2; a >= 0; a--) {
      const double cells = (double)g->cells[a], cell = (s.at[a] - g->low[a]) / g->span[a] * cells;
      g->cell_of[i] = g->cell_of[i] * g->cells[a] + (int64_t)fmax(0, fmin(cell, cells - 1));
    }
  }
  /* A counting sort: offsets start at each cell's end and are counted down to its beginning. */
  for (int64_t i = 0; i < count; i++) g->cell_first[g->cell_of[i]]++;
  for (int64_t c = 0; c < cell_count; c++) g->cell_first[c + 1] += g->cell_first[c];
  for (int64_t i = count - 1; i >= 0; i--) g->member[--g->cell_first[g->cell_of[i]]] = (int32_t)i;
#pragma omp parallel for num_threads(frame->threads)
  for (int64_t m = 0; m < count; m++) g->member_position[m] = frame->position[g->member[m]];
  return MDG_OK;
}

/* Turns an index along one axis into a cell and an image. False when it is past an open end. */
static bool locate(const grid *g, const mdg_box *box, int axis, int64_t index, int64_t *cell, int8_t *image) {
  *image = 0;
  for (; index < 0; index += g->cells[axis]) --*image;
  for (; index >= g->cells[axis]; index -= g->cells[axis]) ++*image;
  *cell = index;
  return box->periodic[axis] || *image == 0;
}

/* One thread's part of the list, until all parts are joined. */
typedef struct {
  mdg_arena arena;
  mdg_neighbor *neighbor;
  int64_t count, capacity;
} part;

static mdg_status search_cell(const grid *g, const mdg_ref_frame *frame, int64_t i, int64_t cell, mdg_neighbor entry,
                              double radius, part *found, mdg_error *error) {
  const int64_t begin = g->cell_first[cell], end = g->cell_first[cell + 1];
  MDG_RESERVE(&found->arena, found->neighbor, found->capacity, found->count + end - begin, error);
  const mdg_vec3 shift = mdg_combine_rows(&frame->box.edges, mdg_vec(entry.image[0], entry.image[1], entry.image[2]));
  const mdg_vec3 centre = mdg_sub(frame->position[i], shift);
  const int64_t itself = entry.image[0] | entry.image[1] | entry.image[2] ? -1 : i;
  mdg_neighbor *next = found->neighbor + found->count;
  for (int64_t m = begin; m < end; m++) {
    const mdg_vec3 d = mdg_sub(g->member_position[m], centre);
    /* Written always and kept sometimes, because a branch here cannot be predicted. */
    *next = entry;
    next->atom = g->member[m];
    next += (mdg_dot(d, d) <= radius * radius) & (g->member[m] != itself);
  }
  found->count = next - found->neighbor;
  return MDG_OK;
}

static mdg_status search_atom(const grid *g, const mdg_ref_frame *frame, int64_t i, double radius, part *found,
                              mdg_error *error) {
  const int64_t row = g->cell_of[i] / g->cells[0];
  const int64_t home[3] = {g->cell_of[i] % g->cells[0], row % g->cells[1], row / g->cells[1]};
  mdg_neighbor entry = {0};
  int64_t x, y, z;
  for (int64_t dz = -g->reach[2]; dz <= g->reach[2]; dz++) {
    if (!locate(g, &frame->box, 2, home[2] + dz, &z, &entry.image[2])) continue;
    for (int64_t dy = -g->reach[1]; dy <= g->reach[1]; dy++) {
      if (!locate(g, &frame->box, 1, home[1] + dy, &y, &entry.image[1])) continue;
      for (int64_t dx = -g->reach[0]; dx <= g->reach[0]; dx++) {
        if (!locate(g, &frame->box, 0, home[0] + dx, &x, &entry.image[0])) continue;
        MDG_TRY(search_cell(g, frame, i, (z * g->cells[1] + y) * g->cells[0] + x, entry, radius, found, error));
      }
    }
  }
  return MDG_OK;
}

/* Part p of `parts` takes the atoms from this one to that of part p + 1. */
static int64_t first_atom(const mdg_ref_frame *frame, int p) { return frame->system->atom_count * p / frame->threads; }

/* Leaves the offsets in `list` counted from the start of each part. */
static mdg_status search_parts(const grid *g, const mdg_ref_frame *frame, double radius, const mdg_ref_list *list,
                               part *parts, mdg_error *error) {
  mdg_status status = MDG_OK;
#pragma omp parallel for num_threads(frame->threads)
  for (int p = 0; p < frame->threads; p++) {
    part found = {0};
    mdg_error own_error;
    mdg_status own_status = MDG_OK;
    for (int64_t i = first_atom(frame, p); i < first_atom(frame, p + 1) && own_status == MDG_OK; i++) {
      list->first[i] = found.count;
      own_status = search_atom(g, frame, i, radius, &found, &own_error);
    }
    parts[p] = found;
    if (own_status != MDG_OK) {
#pragma omp critical
      status = own_status, *error = own_error;
    }
  }
  return status;
}

static mdg_status join_parts(mdg_arena *arena, const mdg_ref_frame *frame, const part *parts, mdg_ref_list *list,
                             mdg_error *error) {
  int64_t total = 0;
  for (int p = 0; p < frame->threads; p++) total += parts[p].count;
  if (!list->neighbor || total > list->capacity) {
    mdg_arena_release(arena, list->neighbor);
    MDG_NEW(arena, list->neighbor, total + total / 8, error);
    list->capacity = total + total / 8;
  }
  list->first[frame->system->atom_count] = total;
#pragma omp parallel for num_threads(frame->threads)
  for (int p = 0; p < frame->threads; p++) {
    int64_t offset = 0;
    for (int before = 0; before < p; before++) offset += parts[before].count;
    if (parts[p].count)
      memcpy(list->neighbor + offset, parts[p].neighbor, (size_t)parts[p].count * sizeof(mdg_neighbor));
    for (int64_t i = first_atom(frame, p); i < first_atom(frame, p + 1); i++) {
      list->first[i] += offset;
      list->built_at[i] = frame->position[i];
    }
  }
  return MDG_OK;
}

mdg_status mdg_ref_list_build(mdg_arena *arena, mdg_ref_frame *frame, mdg_ref_list *list, mdg_error *error) {
  const mdg_system *system = frame->system;
  const double radius = system->cutoff + system->skin;
  MDG_RESIZE(arena, list->first, system->atom_count + 1, error);
  MDG_RESIZE(arena, list->built_at, system->atom_count, error);
  list->shrinkage = 0;

  MDG_SCOPED_ARENA(scratch);
  grid g = {.reciprocal = mdg_reciprocal(&frame->box.edges)};
  wrap(&g, frame);
  MDG_TRY(shape_grid(&g, frame, radius, error));
  MDG_TRY(fill_grid(&scratch, &g, frame, error));

  part *parts;
  MDG_NEW(&scratch, parts, frame->threads, error);
  mdg_status status = search_parts(&g, frame, radius, list, parts, error);
  if (status == MDG_OK) status = join_parts(arena, frame, parts, list, error);
  int64_t peak = arena->bytes + scratch.bytes;
  for (int p = 0; p < frame->threads; p++) {
    peak += parts[p].arena.bytes;
    mdg_arena_clear(&parts[p].arena);
  }
  if (peak > arena->peak_bytes) arena->peak_bytes = peak;
  frame->list = (mdg_list){list->first, list->neighbor};
  return status;
}

bool mdg_ref_list_is_exact(const mdg_ref_frame *frame, const mdg_ref_list *list) {
  const double allowed = (frame->system->skin - list->shrinkage) / 2;
  int moved = allowed < 0;
#pragma omp parallel for num_threads(frame->threads) reduction(| : moved)
  for (int64_t i = 0; i < frame->system->atom_count; i++) {
    const mdg_vec3 d = mdg_sub(frame->position[i], list->built_at[i]);
    moved |= mdg_dot(d, d) > allowed * allowed;
  }
  return !moved;
}

/* A strain brings no pair closer by more than its norm times their distance. */
void mdg_ref_list_deform(const mdg_ref_frame *frame, const mdg_mat3 *strain, mdg_ref_list *list) {
  const mdg_system *system = frame->system;
  for (int64_t i = 0; i < system->atom_count; i++) {
    mdg_vec3 *copies[] = {&frame->position[i], list ? &list->built_at[i] : NULL};
    for (int n = 0; n < 2 && copies[n]; n++)
      *copies[n] = mdg_add(*copies[n], mdg_combine_rows(strain, mdg_sub(*copies[n], frame->box.origin)));
  }
  const mdg_vec3 norms = mdg_vec(mdg_norm(strain->row[0]), mdg_norm(strain->row[1]), mdg_norm(strain->row[2]));
  if (list) list->shrinkage += mdg_norm(norms) * (system->cutoff + system->skin);
}
