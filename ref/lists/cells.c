/* The grid is laid in fractional coordinates. A cell index that runs off a periodic end of the grid stands for a cell
 * of the next image, so each (cell, image) is visited once however few cells there are. Cells are short along x, and
 * a search takes from each row of them just the stretch that the sphere cuts. */
#include "ref/lists/cells.h"

#include <omp.h>

/* NaN becomes `low`. */
static double clamp(double x, double low, double high) { return x > low ? (x < high ? x : high) : low; }

static mdg_vec3 fractional(const mdg_ref_cells *g, mdg_vec3 position) {
  return mdg_apply(&g->reciprocal, mdg_sub(position, g->box.origin));
}

/* In cells from the grid's corner, and inside the grid. */
static mdg_vec3 grid_coordinates(const mdg_ref_cells *g, mdg_vec3 position) {
  mdg_vec3 u = fractional(g, position);
  for (int a = 0; a < 3; a++) u.at[a] = clamp((u.at[a] - g->low[a]) / g->span[a], 0, 1 - 0x1p-52) * (double)g->cells[a];
  return u;
}

static void cover_atoms(mdg_ref_cells *g, const mdg_ref_frame *frame, int axis) {
  double low = 0, high = 1;
  if (!g->box.periodic[axis]) {
#pragma omp parallel for num_threads(frame->threads) reduction(min : low) reduction(max : high)
    for (int64_t i = 0; i < frame->system->atom_count; i++) {
      const double s = fractional(g, frame->position[i]).at[axis];
      low = s < low ? s : low;
      high = s > high ? s : high;
    }
  }
  g->low[axis] = low;
  g->span[axis] = high - low;
}

static mdg_status shape_grid(mdg_ref_cells *g, const mdg_ref_frame *frame, mdg_error *error) {
  const double count = (double)frame->system->atom_count;
  for (int a = 0; a < 3; a++) cover_atoms(g, frame, a);
  g->density = count / (mdg_determinant(&g->box.edges) * g->span[0] * g->span[1] * g->span[2]);
  /* Finding a row's stretch costs as much as trying some ten atoms, so thinner rows pay only where there are many. */
  const double rows_per_radius = clamp(rint(g->radius * cbrt(g->density / 4)), 1, 4);
  double width[3], cells[3];
  for (int a = 0; a < 3; a++) {
    width[a] = g->span[a] / mdg_norm(g->reciprocal.row[a]);
    cells[a] = clamp(floor(width[a] / g->radius * rows_per_radius * (a ? 1 : 3)), 1, 1e6);
    if (g->box.periodic[a] && g->radius > INT8_MAX * width[a])
      return MDG_FAIL(error, MDG_ERROR_INPUT, "the box is %g wide, under 1/%d of the list's range %g", width[a],
                      INT8_MAX, g->radius);
  }
  /* A sparse system gets larger cells, so that the grid is never much larger than the system. */
  while (cells[0] * cells[1] * cells[2] > 4 * count + 64) {
    const int a = cells[0] >= fmax(cells[1], cells[2]) ? 0 : cells[1] >= cells[2] ? 1 : 2;
    cells[a] = floor(cells[a] / 2);
  }
  for (int a = 0; a < 3; a++) {
    g->cells[a] = (int64_t)cells[a];
    g->reach[a] = (int64_t)clamp(ceil(g->radius * cells[a] / width[a]), 1, INT8_MAX * cells[a]);
    g->cell_edges.row[a] = mdg_scale(g->span[a] / cells[a], g->box.edges.row[a]);
  }
  return MDG_OK;
}

static int64_t wrap_into_cell(const mdg_ref_cells *g, mdg_vec3 *position) {
  mdg_vec3 image = fractional(g, *position);
  for (int a = 0; a < 3; a++) image.at[a] = g->box.periodic[a] ? floor(image.at[a]) : 0;
  *position = mdg_sub(*position, mdg_combine_rows(&g->box.edges, image));
  const mdg_vec3 u = grid_coordinates(g, *position);
  return ((int64_t)u.z * g->cells[1] + (int64_t)u.y) * g->cells[0] + (int64_t)u.x;
}

/* Replaces each value by the sum up to and including it. Every thread of the team calls this. */
static void running_sum(int64_t *values, int64_t count, int64_t *thread_sum) {
  const int thread = omp_get_thread_num(), team = omp_get_num_threads();
  const int64_t begin = count * thread / team, end = count * (thread + 1) / team;
  int64_t sum = 0;
  for (int64_t c = begin; c < end; c++) sum += values[c];
  thread_sum[thread] = sum;
#pragma omp barrier
  sum = 0;
  for (int before = 0; before < thread; before++) sum += thread_sum[before];
  for (int64_t c = begin; c < end; c++) values[c] = sum += values[c];
#pragma omp barrier
}

/* Threads fill a cell in any order; sorting it makes the result repeat. */
static void finish_cell(const mdg_ref_cells *g, const mdg_ref_frame *frame, int64_t begin, int64_t end) {
  for (int64_t next = begin + 1; next < end; next++) {
    const int32_t atom = g->atom[next];
    int64_t slot = next;
    for (; slot > begin && g->atom[slot - 1] > atom; slot--) g->atom[slot] = g->atom[slot - 1];
    g->atom[slot] = atom;
  }
  for (int64_t slot = begin; slot < end; slot++) g->position[slot] = frame->position[g->atom[slot]];
}

/* A counting sort: offsets start at each cell's end and are counted down to its beginning. */
static void sort_atoms(const mdg_ref_cells *g, const mdg_ref_frame *frame, int64_t cell_count) {
  const int64_t count = frame->system->atom_count;
  int64_t *first = g->first.items;
#pragma omp parallel num_threads(frame->threads)
  {
#pragma omp for
    for (int64_t c = 0; c <= cell_count; c++) first[c] = 0;
#pragma omp for
    for (int64_t i = 0; i < count; i++) {
      g->cell_of[i] = wrap_into_cell(g, &frame->position[i]);
#pragma omp atomic
      first[g->cell_of[i]]++;
    }
    running_sum(first, cell_count + 1, g->thread_sum);
#pragma omp for
    for (int64_t i = count - 1; i >= 0; i--) {
      int64_t slot;
#pragma omp atomic capture
      slot = --first[g->cell_of[i]];
      g->atom[slot] = (int32_t)i;
    }
#pragma omp for nowait
    for (int64_t c = 0; c < cell_count; c++) finish_cell(g, frame, first[c], first[c + 1]);
  }
}

mdg_status mdg_ref_cells_fill(mdg_arena *arena, const mdg_ref_frame *frame, double radius, mdg_ref_cells *grid,
                              mdg_error *error) {
  if (!grid->atom) MDG_NEW(arena, grid->atom, frame->system->atom_count, error);
  if (!grid->position) MDG_NEW(arena, grid->position, frame->system->atom_count, error);
  if (!grid->cell_of) MDG_NEW(arena, grid->cell_of, frame->system->atom_count, error);
  if (!grid->thread_sum) MDG_NEW(arena, grid->thread_sum, frame->threads, error);
  grid->radius = radius;
  grid->box = frame->box;
  grid->reciprocal = mdg_reciprocal(&frame->box.edges);
  MDG_TRY(shape_grid(grid, frame, error));
  const int64_t cell_count = grid->cells[0] * grid->cells[1] * grid->cells[2];
  MDG_TRY(mdg_ref_reserve(arena, &grid->first, cell_count + 1, sizeof(int64_t), error));
  sort_atoms(grid, frame, cell_count);
  return MDG_OK;
}

typedef struct {
  int64_t first, last;
} stretch;

/* The cells along an axis that reach within `distance` of the point `shift` past the grid coordinate u. */
static inline stretch cut_axis(const mdg_ref_cells *g, int axis, double u, double shift, double distance) {
  const int64_t home = (int64_t)u;
  const int64_t low = g->box.periodic[axis] ? home - g->reach[axis] : 0;
  const int64_t high = g->box.periodic[axis] ? home + g->reach[axis] : g->cells[axis] - 1;
  const double inverse_edge = 1 / g->cell_edges.at[axis][axis], start = u - (double)low, most = (double)(high - low);
  return (stretch){low + (int64_t)clamp(start + (shift - distance) * inverse_edge, 0, most),
                   low + (int64_t)clamp(start + (shift + distance) * inverse_edge, 0, most)};
}

/* Turns an index along one axis into a cell and an image. */
static int64_t locate(const mdg_ref_cells *g, int axis, int64_t index, int8_t *image) {
  *image = 0;
  for (; index < 0; index += g->cells[axis]) --*image;
  for (; index >= g->cells[axis]; index -= g->cells[axis]) ++*image;
  return index;
}

/* The radius of the widest circle that a sphere has in a slab, whose middle is `offset` from the centre. */
static double cut_radius(double radius, double offset, double half_thickness) {
  const double gap = clamp(fabs(offset) - half_thickness, 0, radius);
  return sqrt(radius * radius - gap * gap);
}

mdg_status mdg_ref_cells_search(const mdg_ref_cells *grid, mdg_vec3 position, int64_t own_slot,
                                mdg_ref_slot_visitor visit, void *context, mdg_error *error) {
  const mdg_vec3 u = grid_coordinates(grid, position), b = grid->cell_edges.row[1], c = grid->cell_edges.row[2];
  const double radius = grid->radius * (1 + 1e-9); /* covers the rounding of grid coordinates */
  const double tilt_y = fabs(c.y) / 2, tilt_x = (fabs(b.x) + fabs(c.x)) / 2;
  int8_t image[3];
  /* A half search starts at the atom itself and goes on in the order of the slots and images. */
  int64_t resume = own_slot < 0 ? 0 : own_slot + 1;
  stretch layers = cut_axis(grid, 2, u.z, 0, radius);
  if (resume) layers.first = (int64_t)u.z;
  for (int64_t z = layers.first; z <= layers.last; z++) {
    const int64_t layer = locate(grid, 2, z, &image[2]);
    const double dz = (double)z + 0.5 - u.z, circle = cut_radius(radius, dz * c.z, c.z / 2);
    stretch rows = cut_axis(grid, 1, u.y, -dz * c.y, circle + tilt_y);
    if (resume) rows.first = (int64_t)u.y;
    for (int64_t y = rows.first; y <= rows.last; y++) {
      const int64_t row = layer * grid->cells[1] + locate(grid, 1, y, &image[1]);
      const int64_t *first = (const int64_t *)grid->first.items + row * grid->cells[0];
      const double dy = (double)y + 0.5 - u.y, chord = cut_radius(circle, dy * b.y + dz * c.y, b.y / 2 + tilt_y);
      stretch along = cut_axis(grid, 0, u.x, -dy * b.x - dz * c.x, chord + tilt_x);
      if (resume) along.first = (int64_t)u.x;
      while (along.first <= along.last) {
        const int64_t cell = locate(grid, 0, along.first, &image[0]), wanted = cell + along.last + 1 - along.first;
        const int64_t past = wanted < grid->cells[0] ? wanted : grid->cells[0];
        MDG_TRY(visit(context, resume ? resume : first[cell], first[past], image, error));
        along.first += past - cell;
        resume = 0;
      }
    }
  }
  return MDG_OK;
}
