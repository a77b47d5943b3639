#include "tests/support/check.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

mdg_error test_error;
mdg_arena test_arena;

int test_clear_arena(void **unused) {
  (void)unused;
  mdg_arena_clear(&test_arena);
  return 0;
}

void test_fail_at(const char *file, int line, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vprint_error(format, arguments);
  va_end(arguments);
  print_error("\n");
  _fail(file, line);
  abort();
}

void test_assert_fails(mdg_status got, mdg_status expected, const char *text, const char *file, int line) {
  if (got != expected || !strstr(test_error.message, text))
    test_fail_at(file, line, "expected status %d with \"%s\", got %d with \"%s\"", expected, text, got,
                 test_error.message);
}

void test_assert_close(double got, double expected, double tolerance, const char *file, int line) {
  if (!(fabs(got - expected) <= tolerance))
    test_fail_at(file, line, "%.17g is not within %g of %.17g", got, tolerance, expected);
}
