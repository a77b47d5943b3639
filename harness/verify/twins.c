#include "harness/verify/probes.h"

#include <gsl/gsl_sort.h>
#include <stdlib.h>

typedef struct {
  double side, place[3];
  int64_t atom;
} cell;

static int compare_cells(const void *left, const void *right) {
  const cell *a = left, *b = right;
  if (a->side != b->side) return a->side < b->side ? -1 : 1;
  for (int n = 0; n < 3; n++)
    if (a->place[n] != b->place[n]) return a->place[n] < b->place[n] ? -1 : 1;
  return 0;
}

static cell cell_of(mdg_vec3 vector, double width, int64_t atom) {
  cell c = {.atom = atom};
  if (!(width > 0 && isfinite(width + mdg_norm(vector)))) return c;
  c.side = exp2(round(log2(width)));
  for (int a = 0; a < 3; a++) c.place[a] = floor(fabs(vector.at[a]) / c.side);
  gsl_sort(c.place, 1, 3);
  return c;
}

mdg_status mdg_count_twins(const mdg_vec3 *vector, const double *width, int64_t atom_count, double *twins,
                           mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  cell *cells;
  MDG_NEW(&scratch, cells, atom_count, error);
  for (int64_t i = 0; i < atom_count; i++) cells[i] = cell_of(vector[i], width[i], i);
  qsort(cells, (size_t)atom_count, sizeof *cells, compare_cells);
  for (int64_t first = 0, end = 0; first < atom_count; first = end) {
    while (end < atom_count && compare_cells(&cells[first], &cells[end]) == 0) end++;
    for (int64_t n = first; n < end; n++) twins[cells[n].atom] = (double)(end - first);
  }
  return MDG_OK;
}
