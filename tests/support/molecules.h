/* Molecular systems made in code, in GROMACS's units. A failure ends the test. */
#ifndef MDG_TESTS_SUPPORT_MOLECULES_H
#define MDG_TESTS_SUPPORT_MOLECULES_H

#include "mdgauge/arena.h"
#include "mdgauge/system.h"

typedef enum { TEST_CUBE, TEST_BRICK, TEST_TRICLINIC, TEST_DODECAHEDRON, TEST_OCTAHEDRON, TEST_SHAPES } test_shape;

typedef enum {
  TEST_LJ_SHIFT,
  TEST_LJ_PLAIN,
  TEST_LJ_FORCE_SWITCH,
  TEST_LJ_POTENTIAL_SWITCH,
  TEST_LJ_PME_GEOMETRIC, /* shifted */
  TEST_LJ_PME_LORENTZ_BERTHELOT,
  TEST_LJ_FORMS
} test_lj_form;

typedef enum { TEST_REACTION_FIELD, TEST_CUT_OFF, TEST_EWALD, TEST_COULOMB_FORMS } test_coulomb_form;

enum { TEST_TYPES = 4, TEST_TYPE_WITHOUT_LJ = 2 };

/* Every field but `atoms` may be left zero. */
typedef struct {
  int64_t atoms; /* the last molecule is cut short if need be */
  int chain;     /* atoms in a molecule, a zigzag of 0.11 nm bonds; 0 for 3. Up to three bonds apart are excluded */
  test_shape shape;
  double edge; /* the box's first edge; 0 for the least that holds the molecules and twice the list's range */
  test_lj_form lj;
  test_coulomb_form coulomb;
  mdg_mixing mixing;
  double cutoff;    /* 0 for 0.7 nm */
  double lj_cutoff; /* 0 for the same */
  int order;        /* of the mesh, whose spacing is at most 0.12 nm; 0 for 4 */
  bool uncharged;   /* otherwise whole molecules are neutral */
  bool net_charge;  /* the first atom has 0.8 e more */
  bool dispersion_correction;
  int groups; /* of the thermostat, which is off; molecules take turns. 0 for 1 */
  unsigned long seed;
} test_molecules;

/* Molecules turned at random on a disordered lattice, some across the boundary, with velocities of 300 K. There are
 * no bonded terms or constraints. The system shares nothing with another, so a test may change any part of it. */
mdg_system test_make_molecules(mdg_arena *arena, test_molecules wanted);

#endif
