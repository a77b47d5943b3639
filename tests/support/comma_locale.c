#include "tests/support/comma_locale.h"

#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/files.h"
#include "tests/support/check.h"
#include "tests/support/scripts.h"

void test_enter_comma_locale(void) {
  test_write("numbers", "LC_NUMERIC\ndecimal_point \"<U002C>\"\nthousands_sep \"\"\ngrouping -1\nEND LC_NUMERIC\n");
  mdg_arena arena = {0};
  mdg_child child;
  (void)mdg_run_program(&arena, (const char *const[]){"localedef", "-c", "-i", "./numbers", "./comma", NULL}, NULL,
                        &child, &test_error);
  mdg_arena_clear(&arena);
  char folder[PATH_MAX];
  assert_that(getcwd(folder, sizeof folder) && setenv("LOCPATH", folder, 1) == 0);
  if (setlocale(LC_NUMERIC, "comma") && *localeconv()->decimal_point == ',') return;
  test_leave_comma_locale();
  skip();
}

void test_leave_comma_locale(void) { assert_that(setlocale(LC_NUMERIC, "C") && unsetenv("LOCPATH") == 0); }
