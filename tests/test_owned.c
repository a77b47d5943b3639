/* The check forces/.../owned passes a back end that owns the atoms it is told to, and fails one that owns others. */
#include "harness/engines/catalog.h"
#include "tests/support/check.h"
#include "tests/support/gated.h"

static const char *const cases[] = {"narrow-280",   "narrow-pure-280",  "bonded-images", "lj-bonded",
                                    "eam-alloy-12", "tersoff-alloy-16", "rings",         "tethers"};

/* What the back end under test adds to the range that it is given. */
static int64_t first_error, count_error;

static mdg_status set_owned(void *handle, int64_t first, int64_t count, mdg_error *error) {
  return mdg_ref_backend()->set_owned(handle, first + first_error, count + count_error, error);
}

static void run_forces_gate(const char *name) {
  mdg_backend table = *mdg_ref_backend();
  table.set_owned = set_owned;
  (void)test_gated_release(NULL);
  assert_ok(mdg_case_load(&(mdg_case_request){.name = name}, NULL, &test_gated.input, &test_error));
  test_warm_up();
  test_run_gate("forces", (mdg_target){&table, test_reference().options});
  test_expect(0, "pass", "");
}

static void assert_verdicts(int64_t first, int64_t count, const char *status, const char *phrase) {
  first_error = first, count_error = count;
  for (size_t n = 0; n < sizeof cases / sizeof *cases; n++) {
    run_forces_gate(cases[n]);
    test_expect(1, status, phrase);
  }
}

static void the_right_range_passes(void **unused) {
  (void)unused;
  assert_verdicts(0, 0, "pass", "");
}

static void a_range_that_is_one_atom_off_fails(void **unused) {
  (void)unused;
  assert_verdicts(1, 0, "fail", "after set_owned(");
  assert_verdicts(0, -1, "fail", "after set_owned(");
}

static void a_mesh_is_not_divided_and_gets_no_check(void **unused) {
  (void)unused;
  run_forces_gate("salt");
  assert_null(test_check_at(1));
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_right_range_passes),
                                     cmocka_unit_test(a_range_that_is_one_atom_off_fails),
                                     cmocka_unit_test(a_mesh_is_not_divided_and_gets_no_check)};
  return cmocka_run_group_tests(tests, NULL, test_gated_release);
}
