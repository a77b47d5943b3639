/* Small Gay-Berne systems made in code, in LJ units. A failure ends the test. */
#ifndef MDG_TESTS_SUPPORT_ELLIPSOIDS_H
#define MDG_TESTS_SUPPORT_ELLIPSOIDS_H

#include "mdgauge/arena.h"
#include "mdgauge/system.h"

typedef struct {
  int cells[3]; /* of a simple lattice, one particle each; the cut-off is nearly two cells */
  int atoms;    /* keep only the first so many; 0 for all */
  int types;    /* 1 (or 0) for biaxial ellipsoids; further types are a sphere, a disc, a rod, and so on round */
  bool whole_exponents; /* upsilon = 3 and mu = 1; else neither is whole */
  bool bonds;           /* chains of five, with special factors 0, 0.5 and 0.8 */
  bool frozen;          /* every seventh particle is not mobile, and every fifth does not turn */
  bool planar;          /* takes cells[2] = 1 */
  bool triclinic;
  bool open[3];
  unsigned long seed;
} test_ellipsoids;

/* A disordered lattice with random orientations and thermal motion. No parameter is 1, save a whole mu. */
mdg_system test_make_ellipsoids(mdg_arena *arena, test_ellipsoids shape);

#endif
