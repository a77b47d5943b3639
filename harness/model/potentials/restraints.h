/* Position restraints in the model. */
#ifndef MDG_HARNESS_MODEL_POTENTIALS_RESTRAINTS_H
#define MDG_HARNESS_MODEL_POTENTIALS_RESTRAINTS_H

#include "harness/model/potential.h"

extern const mdg_potential mdg_restraints_kind;

/* The point that the restraint ties its atom to in this box. */
static inline mdg_vec3 mdg_restraint_point(const mdg_box *box, const mdg_position_restraint *restraint) {
  return mdg_add(mdg_add(box->origin, mdg_combine_rows(&box->edges, restraint->fraction)), restraint->offset);
}

#endif
