/* A client's locale changes nothing that the library reads or writes. */
#include <ctype.h>
#include <locale.h>
#include <string.h>

#include "mdgauge/mdgauge.h"
#include "tests/support/check.h"
#include "tests/support/comma_locale.h"
#include "tests/support/scratch.h"

static bool has_between_digits(const char *text, char mark) {
  for (const char *at = text + 1; (at = strchr(at, mark)); at++)
    if (isdigit((unsigned char)at[-1]) && isdigit((unsigned char)at[1])) return true;
  return false;
}

static void a_decimal_comma_stays_the_callers(void **state) {
  (void)state;
  mdg_request request;
  mdg_default_request(&request, sizeof request);
  request.cases = (mdg_names){(const char *[]){"narrow-16"}, 1};
  request.gates = (mdg_names){(const char *[]){"forces"}, 1};
  request.threads = 1;
  mdg_result *result;
  const char *tables;
  test_enter_comma_locale();
  assert_ok(mdg_run(&request, &result, &test_error));
  assert_ok(mdg_result_text(result, MDG_AS_TABLES, &tables, &test_error));
  assert_string_equal(localeconv()->decimal_point, ",");
  test_leave_comma_locale();
  assert_that(has_between_digits(tables, '.') && !has_between_digits(tables, ','));
  mdg_result_free(result);
}

int main(void) {
  const struct CMUnitTest tests[] = {test_in_scratch(a_decimal_comma_stays_the_callers)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
