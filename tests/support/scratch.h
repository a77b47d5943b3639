/* A folder for a test's files. */
#ifndef MDG_TESTS_SUPPORT_SCRATCH_H
#define MDG_TESTS_SUPPORT_SCRATCH_H

/* cmocka fixtures: the test runs in a new, empty folder, which is removed afterwards. */
int test_enter_scratch(void **state);
int test_leave_scratch(void **state);

#define test_in_scratch(test) cmocka_unit_test_setup_teardown(test, test_enter_scratch, test_leave_scratch)

#endif
