/* How unsure the separations are that each atom's force depends on. */
#ifndef MDG_HARNESS_VERIFY_UNCERTAINTY_H
#define MDG_HARNESS_VERIFY_UNCERTAINTY_H

#include "harness/verify/frames.h"

/* Each is [atom], a length, and 0 for an atom without a partner. */
typedef struct {
  double *arithmetic; /* from floating-point coordinates in the engine */
  double *printed;    /* from the digits of the positions and the box */
} mdg_uncertainty;

/* `roundoff` is that of the engine's coordinates. */
mdg_status mdg_uncertainty_find(mdg_arena *arena, const mdg_frame *frame, double roundoff, mdg_uncertainty *uncertainty,
                                mdg_error *error);

#endif
