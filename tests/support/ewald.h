/* Ewald's sums over waves, atom by atom and with no mesh. */
#ifndef MDG_TESTS_SUPPORT_EWALD_H
#define MDG_TESTS_SUPPORT_EWALD_H

#include "mdgauge/system.h"

/* The waves whose index along each axis is at most `index`, and whose wave vector, with its 2 pi, has a square under
 * `k2`. */
typedef struct {
  int index;
  double k2;
} test_waves;

/* What MDG_TERM_COULOMB_MESH or MDG_TERM_LJ_MESH tends to on a fine mesh. Adds to `force` unless it is NULL. */
double test_ewald_sum(const mdg_system *system, mdg_term term, test_waves waves, mdg_vec3 *force);

/* LJ-PME's coefficient for two types. */
double test_mesh_c6(const mdg_system *system, int one, int other);

#endif
