/* The paths along which the gates differentiate an energy. */
#ifndef MDG_HARNESS_GATES_DEFORM_H
#define MDG_HARNESS_GATES_DEFORM_H

#include "mdgauge/system.h"

typedef struct {
  const mdg_mat3 *strain; /* x + t S x. The box follows if S is upper triangular. NULL for a path along `direction` */
  const mdg_vec3 *direction; /* x + t d, for each atom */
  bool turning;              /* `direction` holds axes of rotation instead */
} mdg_deformation;

/* Writes the box, positions and any orientations that `rest` has after going `t` along the path. True if the box is
 * not the system's own. */
bool mdg_deform(const mdg_system *rest, const mdg_deformation *path, double t, mdg_box *box, const mdg_state *moved);

#endif
