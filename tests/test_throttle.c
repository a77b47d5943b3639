/* The numbers are those of nvml.h. */
#include "gpu/throttle.h"
#include "tests/support/check.h"

enum { DEFAULT_LIMIT = 700000 };

static void the_normal_power_cap_is_not_throttling(void **unused) {
  (void)unused;
  assert_false(mdg_gpu_is_throttled(0x4, DEFAULT_LIMIT, DEFAULT_LIMIT));
  assert_false(mdg_gpu_is_throttled(0x4, DEFAULT_LIMIT + 1, DEFAULT_LIMIT));
  assert_false(mdg_gpu_is_throttled(0x4, 0, 0));
}

static void a_lowered_cap_is_throttling_only_when_it_is_met(void **unused) {
  (void)unused;
  assert_true(mdg_gpu_is_throttled(0x4, DEFAULT_LIMIT / 2, DEFAULT_LIMIT));
  assert_false(mdg_gpu_is_throttled(0, DEFAULT_LIMIT / 2, DEFAULT_LIMIT));
}

static void heat_and_the_power_brake_are_throttling_and_chosen_clocks_are_not(void **unused) {
  (void)unused;
  for (unsigned reason = 0x1; reason <= 0x100; reason *= 2) {
    const bool expected = reason == 0x8 || reason == 0x20 || reason == 0x40 || reason == 0x80;
    assert_int_equal(mdg_gpu_is_throttled(reason, DEFAULT_LIMIT, DEFAULT_LIMIT), expected);
    assert_int_equal(mdg_gpu_is_throttled(reason | 0x4, DEFAULT_LIMIT, DEFAULT_LIMIT), expected);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_normal_power_cap_is_not_throttling),
      cmocka_unit_test(a_lowered_cap_is_throttling_only_when_it_is_met),
      cmocka_unit_test(heat_and_the_power_brake_are_throttling_and_chosen_clocks_are_not)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
