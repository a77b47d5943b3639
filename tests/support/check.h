/* cmocka, and the assertions that the tests share. */
#ifndef MDG_TESTS_SUPPORT_CHECK_H
#define MDG_TESTS_SUPPORT_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "mdgauge/arena.h"

enum { TEST_SKIPPED = 77 };

/* Where calls under test write their message. */
extern mdg_error test_error;

/* Memory that lasts until the cmocka teardown below. */
extern mdg_arena test_arena;
int test_clear_arena(void **unused);

/* Unlike cmocka's own, this failure is declared not to return, so the analyzer follows no path past it. */
__attribute__((format(printf, 3, 4))) _Noreturn void test_fail_at(const char *file, int line, const char *format, ...);

#define assert_that(condition)                                            \
  do {                                                                    \
    if (!(condition)) test_fail_at(__FILE__, __LINE__, "%s", #condition); \
  } while (0)

#define assert_ok(call)                                                                          \
  do {                                                                                           \
    if ((call) != MDG_OK) test_fail_at(__FILE__, __LINE__, "%s: %s", #call, test_error.message); \
  } while (0)

/* The call returns `status`, with `text` in its message. */
#define assert_fails(call, status, text) test_assert_fails((call), (status), (text), __FILE__, __LINE__)
void test_assert_fails(mdg_status got, mdg_status expected, const char *text, const char *file, int line);

/* NaN is close to nothing. */
#define assert_close(got, expected, tolerance) test_assert_close((got), (expected), (tolerance), __FILE__, __LINE__)
void test_assert_close(double got, double expected, double tolerance, const char *file, int line);

#endif
