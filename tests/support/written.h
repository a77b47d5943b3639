/* A system against what is read from the input that was written for it. A failure ends the test. */
#ifndef MDG_TESTS_SUPPORT_WRITTEN_H
#define MDG_TESTS_SUPPORT_WRITTEN_H

#include "mdgauge/system.h"

/* The same atoms, motion, forces and torques. It writes under the current folder. */
void test_assert_reads_back(const mdg_system *system);

#endif
