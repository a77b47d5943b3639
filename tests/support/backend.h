/* What the test_backend programs share. Each runs as PROGRAM BACKEND PRECISION. */
#ifndef MDG_TESTS_SUPPORT_BACKEND_H
#define MDG_TESTS_SUPPORT_BACKEND_H

#include "harness/engine.h"
#include "mdgauge/arena.h"

/* The back end under test, the reference on one thread, and memory that lasts until test_clear_arena. */
extern mdg_target test_target, test_plain_ref;
extern mdg_arena test_arena;

/* Sets the two targets. Ends the program as skipped if the back end cannot run here. */
void test_choose_target(int argc, char **argv, int threads);

/* A cmocka teardown. */
int test_clear_arena(void **unused);

#endif
