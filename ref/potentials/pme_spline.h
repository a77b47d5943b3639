/* Cardinal B-splines: how an atom is spread over the mesh, and how a potential on the mesh is read back. */
#ifndef MDG_REF_POTENTIALS_PME_SPLINE_H
#define MDG_REF_POTENTIALS_PME_SPLINE_H

#include <stdint.h>

#include "mdgauge/vector.h"

enum { MDG_REF_MIN_ORDER = 4, MDG_REF_MAX_ORDER = 6 };

/* The points that an atom touches along each axis. */
typedef struct {
  int order;
  int64_t offset[3][MDG_REF_MAX_ORDER]; /* the three of a point add up to its index; z runs fastest */
  double weight[3][MDG_REF_MAX_ORDER], slope[3][MDG_REF_MAX_ORDER];
} mdg_ref_stencil;

/* The point at or below a fractional coordinate. A stencil runs down from there. */
int32_t mdg_ref_spline_home(double fraction, int32_t points, double *remainder);

void mdg_ref_stencil_at(mdg_vec3 fraction, const int32_t points[3], int order, mdg_ref_stencil *stencil);

/* Adds to those planes of constant x that start at an index from `begin` up to `end`. */
void mdg_ref_stencil_spread(const mdg_ref_stencil *stencil, double coefficient, int64_t begin, int64_t end,
                            double *grid);

/* The interpolated value, and its gradient by the position in mesh spacings. */
double mdg_ref_stencil_gather(const mdg_ref_stencil *stencil, const double *grid, mdg_vec3 *gradient);

/* D(m), the squared modulus of the spline's transform, for each index along an axis. */
void mdg_ref_spline_moduli(int32_t points, int order, double *modulus);

#endif
