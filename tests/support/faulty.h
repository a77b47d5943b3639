/* Back ends made from the reference by putting one fault into it, or by rounding as a mixed-precision GPU does. */
#ifndef MDG_TESTS_SUPPORT_FAULTY_H
#define MDG_TESTS_SUPPORT_FAULTY_H

#include "harness/selftest/faulty.h"

/* It computes in double, and claims `precision` only to be held to its limits. NULL is no fault. The target is good
 * until the next call. */
mdg_target test_faulty_target(const mdg_fault *fault, mdg_precision precision);

/* One of the self-test's. */
const mdg_fault *test_fault_named(const char *name);

/* A correct back end for Stillinger-Weber in mixed precision. */
mdg_target test_rounded_target(void);

/* Stillinger-Weber in FP32 on 32-bit fixed-point positions, with the list of `engine`. All outputs must be there. */
mdg_status test_rounded_forces(const mdg_instance *instance, const mdg_outputs *outputs, mdg_error *error);

#endif
