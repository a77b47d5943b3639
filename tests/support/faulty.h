/* Back ends made from the reference by putting one fault into it, or by rounding as a mixed-precision GPU does. */
#ifndef MDG_TESTS_SUPPORT_FAULTY_H
#define MDG_TESTS_SUPPORT_FAULTY_H

#include "harness/engine.h"

typedef enum {
  TEST_NO_FAULT,
  TEST_ONE_FORCE_OFF,       /* by 0.1% */
  TEST_FORCES_SLIGHTLY_OFF, /* all by 6e-5, which only their RMS shows in mixed precision */
  TEST_OUTPUT_UNWRITTEN,    /* the atoms' virials, when no force is asked for */
  TEST_NAN_FORCE,
  TEST_VIRIAL_NEEDS_ENERGY,
  TEST_SECOND_CALL_WRONG,
  TEST_ATOM_ENERGY_MISPLACED, /* the total stays right */
  TEST_PAIR_DROPPED,
  TEST_PAIR_DOUBLED,
  TEST_PAIR_RARELY_DROPPED, /* only where two atoms are closer than they get in a crystal */
  TEST_LIST_EMPTY,
  TEST_LATE_REBUILD, /* at 0.6 of the skin in place of 0.5 */
  TEST_NO_REBUILD_IN_RUN,
  TEST_NOT_THE_GRADIENT, /* all forces 1% too large */
  TEST_SHEAR_WRONG,
  TEST_ORIGIN_DEPENDENCE,
  TEST_NET_FORCE,    /* a drag, which no move, turn or copy changes */
  TEST_HEATING,      /* 1e-6 of the kinetic energy a step */
  TEST_NOISY_ENERGY, /* samples scatter widely, with no trend */
  TEST_FIRST_ORDER,  /* velocities at the wrong time: symplectic Euler */
  TEST_BLOW_UP,
  TEST_FORCES_ONLY /* no fault, but the table has no other stage */
} test_fault;

/* The table is shared, so a target is good until the next call. */
mdg_target test_faulty_target(test_fault chosen, mdg_precision precision);

/* Stillinger-Weber in FP32 on 32-bit fixed-point positions, with the list of `engine`. All outputs must be there. */
mdg_status test_rounded_forces(const mdg_engine *engine, const mdg_outputs *outputs, mdg_error *error);

#endif
