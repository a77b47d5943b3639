/* What the test_backend programs share. Each runs as PROGRAM BACKEND PRECISION. */
#ifndef MDG_TESTS_SUPPORT_BACKEND_H
#define MDG_TESTS_SUPPORT_BACKEND_H

#include "harness/backends/instance.h"

/* The back end under test, and the reference on one thread. */
extern mdg_target test_target, test_plain_ref;

/* Sets the two targets. Ends the program as skipped if the back end cannot run here. */
void test_choose_target(int argc, char **argv, int threads);

#endif
