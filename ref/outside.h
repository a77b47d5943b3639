/* The reference beside forces that are worked out elsewhere. */
#ifndef MDG_REF_OUTSIDE_H
#define MDG_REF_OUTSIDE_H

#include "mdgauge/backend.h"

typedef struct {
  /* `state` has the positions and orientations. Forces, and torques where there are any, are always asked for. */
  mdg_status (*evaluate)(void *context, const mdg_box *box, const mdg_state *state, const mdg_outputs *outputs,
                         mdg_error *error);
  void *context;
} mdg_force_source;

/* From now on `source` stands in for every potential of `handle`, which is one of the reference's. */
void mdg_ref_take_forces_from(void *handle, mdg_force_source source);

/* The stage in whose row the reference times `term` of this system, with all of that stage's terms. NULL if none. */
const char *mdg_ref_stage_of(const mdg_system *system, mdg_term term, uint32_t *terms);

#endif
