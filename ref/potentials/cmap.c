/* Between grid points the energy is the bicubic Hermite patch that matches E, dE/dphi, dE/dpsi and d2E/dphi dpsi at
 * the four corners. Those derivatives are GROMACS's: the slopes of a natural cubic spline through two periods of a
 * row or column, read in the middle period. */
#include "ref/potentials/cmap.h"

#include <gsl/gsl_interp.h>

typedef struct {
  int32_t size;
  double *x, *y; /* [2 size] */
  gsl_interp *spline;
} periodic_line;

/* Raises by one the order of the derivative along `axis` in the nodes first, first + stride, ... */
static void differentiate(const periodic_line *line, mdg_ref_cmap_node *first, int64_t stride, int axis,
                          int phi_order) {
  const int32_t size = line->size, lead = size / 2;
  for (int32_t k = 0; k < 2 * size; k++) line->y[k] = first[(k + size - lead) % size * stride].derivative[phi_order][0];
  gsl_interp_init(line->spline, line->x, line->y, 2 * (size_t)size);
  for (int32_t k = 0; k < size; k++)
    first[k * stride].derivative[axis ? phi_order : 1][axis] =
        gsl_interp_eval_deriv(line->spline, line->x, line->y, k + lead, NULL);
}

mdg_status mdg_ref_cmap_create(mdg_arena *arena, const mdg_topology *topology, mdg_ref_cmap *cmap, mdg_error *error) {
  const int64_t size = topology->cmap_size, count = topology->cmap_count * size * size;
  *cmap = (mdg_ref_cmap){.size = topology->cmap_size};
  if (count == 0) return MDG_OK;
  MDG_NEW(arena, cmap->node, count, error);
  for (int64_t k = 0; k < count; k++) cmap->node[k].derivative[0][0] = topology->cmap[k];
  if (size == 1) return MDG_OK;

  MDG_SCOPED_ARENA(scratch);
  periodic_line line = {.size = cmap->size};
  MDG_NEW(&scratch, line.x, 2 * size, error);
  MDG_NEW(&scratch, line.y, 2 * size, error);
  for (int32_t k = 0; k < 2 * size; k++) line.x[k] = k;
  line.spline = gsl_interp_alloc(gsl_interp_cspline, 2 * (size_t)size);
  if (!line.spline) return MDG_FAIL(error, MDG_ERROR_MEMORY, "no memory for the splines of the correction maps");
  for (mdg_ref_cmap_node *map = cmap->node; map < cmap->node + count; map += size * size) {
    for (int64_t psi = 0; psi < size; psi++) differentiate(&line, map + psi, size, 0, 0);
    for (int64_t phi = 0; phi < size; phi++)
      for (int phi_order = 0; phi_order < 2; phi_order++) differentiate(&line, map + phi * size, 1, 1, phi_order);
  }
  gsl_interp_free(line.spline);
  return MDG_OK;
}

/* The cubic Hermite basis on the grid step that holds an angle. */
typedef struct {
  int64_t node[2];
  double weight[2][2], slope[2][2]; /* [end][order of the derivative there]; slopes are by the angle */
} hermite_basis;

static hermite_basis basis_at(double angle, int32_t size) {
  const double steps_per_radian = size / (2 * M_PI), steps = (angle + M_PI) * steps_per_radian;
  /* fmax ignores NaN, which then reaches the result through t and not the index. */
  const int64_t step = (int64_t)fmin(fmax(steps, 0), size - 1);
  const double t = steps - (double)step, u = 1 - t;
  hermite_basis basis = {{step, (step + 1) % size},
                         {{u * u * (1 + 2 * t), t * u * u}, {t * t * (1 + 2 * u), -t * t * u}},
                         {{-6 * t * u, u * (1 - 3 * t)}, {6 * t * u, t * (1 - 3 * u)}}};
  for (int end = 0; end < 2; end++)
    for (int order = 0; order < 2; order++) basis.slope[end][order] *= steps_per_radian;
  return basis;
}

double mdg_ref_cmap_energy(const mdg_ref_cmap *cmap, int64_t map, const double angle[2], double slope[2]) {
  const hermite_basis phi = basis_at(angle[0], cmap->size), psi = basis_at(angle[1], cmap->size);
  double energy = slope[0] = slope[1] = 0;
  for (int corner = 0; corner < 4; corner++) {
    const int i = corner / 2, j = corner % 2;
    const mdg_ref_cmap_node *node = &cmap->node[(map * cmap->size + phi.node[i]) * cmap->size + psi.node[j]];
    for (int m = 0; m < 2; m++)
      for (int n = 0; n < 2; n++) {
        energy += node->derivative[m][n] * phi.weight[i][m] * psi.weight[j][n];
        slope[0] += node->derivative[m][n] * phi.slope[i][m] * psi.weight[j][n];
        slope[1] += node->derivative[m][n] * phi.weight[i][m] * psi.slope[j][n];
      }
  }
  return energy;
}
