/* Holds one target against another on one system. A failure ends the test. */
#ifndef MDG_TESTS_SUPPORT_LIKENESS_H
#define MDG_TESTS_SUPPORT_LIKENESS_H

#include "harness/backends/instance.h"

/* Every output; then forces and torques alone, which may take other kernels; then the state and a sample after
 * `steps`. The tolerance follows the target's precision. */
void test_assert_alike(const mdg_target *target, const mdg_target *reference, const mdg_system *system, int64_t steps);

#endif
