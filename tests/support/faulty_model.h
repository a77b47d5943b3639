/* The reference with one fault of the kind that a kernel for molecules or ellipsoids can have. */
#ifndef MDG_TESTS_SUPPORT_FAULTY_MODEL_H
#define MDG_TESTS_SUPPORT_FAULTY_MODEL_H

#include "harness/engine.h"

typedef enum {
  TEST_SOUND,
  TEST_LJ_AT_COULOMB_CUTOFF,
  TEST_MESH_OF_OTHER_ORDER,
  TEST_MESH_FOLLOWS_FIRST_ATOM, /* and not the box, so renumbering moves it */
  TEST_CHARGES_SLIGHTLY_OFF,    /* by 1e-3 */
  TEST_FORCES_TOO_LARGE,        /* by 1% */
  TEST_CLOSE_PAIRS_UNLISTED,    /* those under 0.12, which in a molecule are excluded */
  TEST_SELF_LISTED,
  TEST_BATH_FORGOTTEN,
  TEST_SLOW_HEATING,      /* 1e-5 of the energy of translation a step */
  TEST_TORQUES_TOO_LARGE, /* by 1% */
  TEST_TORQUES_SLIGHTLY_OFF,
  TEST_TORQUE_ABOUT_X_OFF,
  TEST_VIRIAL_SYMMETRISED,
  TEST_INERTIA_OFF, /* by 1% */
  TEST_LEAVES_PLANE,
  TEST_QUATERNIONS_GROW
} test_model_fault;

/* It computes in double, and claims `precision` only to be held to its limits. Good until the next call. */
mdg_target test_faulty_model(test_model_fault chosen, mdg_precision precision);

#endif
