/* The reference's series for erfc, against libm in extended precision. */
#include <float.h>
#include <math.h>

#include "ref/potentials/erfc.h"
#include "tests/support/check.h"

/* Up to z = 3, as far as usual tolerances go, the error is relative. Beyond, it is held to that at 3. */
static void the_series_is_right_to_rounding(void **unused) {
  (void)unused;
  enum { SAMPLES = 50021 };
  const double largest = 6.007;
  mdg_ref_erfc_series *series;
  assert_ok(mdg_ref_erfc_expand(&test_arena, largest, &series, &test_error));
  for (int n = 0; n <= SAMPLES; n++) {
    const double z = largest * n / SAMPLES, scale = fmin(z, 3);
    const mdg_ref_erfc_result got = mdg_ref_erfc(series, z);
    const long double slope = -2 * expl(-(long double)z * z) / sqrtl(M_PIl);
    assert_close((double)(got.value - erfcl(z)), 0, 3 * DBL_EPSILON * erfc(scale));
    assert_close((double)(got.slope - slope), 0, 3 * DBL_EPSILON * M_2_SQRTPI * exp(-scale * scale));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_series_is_right_to_rounding)};
  return cmocka_run_group_tests(tests, NULL, test_clear_arena);
}
