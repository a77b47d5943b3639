/* Constrained molecules in free flight, and the constraints gate run on them. A failure ends the test. */
#ifndef MDG_TESTS_SUPPORT_CONSTRAINED_H
#define MDG_TESTS_SUPPORT_CONSTRAINED_H

#include "harness/gates/gates.h"
#include "tests/support/molecules.h"

typedef enum {
  TEST_FREE_ATOMS,
  TEST_STAR,     /* hydrogens on one carbon, five atoms at most */
  TEST_CHAIN,    /* of carbons */
  TEST_BRANCHED, /* a chain with two hydrogens on each carbon */
  TEST_TRIANGLE, /* three constraints, and then a chain from the last corner */
  TEST_WATER,    /* for SETTLE */
  TEST_HEAVY_WATER
} test_skeleton;

typedef struct {
  test_skeleton skeleton;
  int atoms, copies;
} test_species;

/* `species` ends with a row of zeros. Molecules lie anywhere, with velocities of 300 K, and feel no force. LINCS has
 * order 4 and one iteration. The velocities are not yet constrained. */
mdg_system test_make_constrained(mdg_arena *arena, const test_species *species, test_shape shape);

/* A new record with the gate's checks. */
json_t *test_constraints_record(const mdg_target *target, const mdg_system *system);

#endif
