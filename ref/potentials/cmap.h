/* Correction maps: an energy tabulated over two dihedral angles. */
#ifndef MDG_REF_POTENTIALS_CMAP_H
#define MDG_REF_POTENTIALS_CMAP_H

#include "mdgauge/arena.h"
#include "mdgauge/molecular.h"

/* The energy at a grid point and its derivatives, with angles counted in grid steps. */
typedef struct {
  double derivative[2][2]; /* [order in phi][order in psi] */
} mdg_ref_cmap_node;

typedef struct {
  int32_t size;
  mdg_ref_cmap_node *node; /* [map][phi][psi] */
} mdg_ref_cmap;

mdg_status mdg_ref_cmap_create(mdg_arena *arena, const mdg_topology *topology, mdg_ref_cmap *cmap, mdg_error *error);

/* The energy of one map at phi and psi, each from -pi to pi. `slope` gets its derivatives by them. */
double mdg_ref_cmap_energy(const mdg_ref_cmap *cmap, int64_t map, const double angle[2], double slope[2]);

#endif
