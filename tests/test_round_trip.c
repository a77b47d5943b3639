/* Random systems and records, written and read again. */
#include <float.h>
#include <string.h>

#include "core/json.h"
#include "harness/records/record.h"
#include "tests/support/check.h"
#include "tests/support/random_systems.h"
#include "tests/support/scratch.h"
#include "tests/support/written.h"

enum { SEEDS = 30, MOST_NUMBERS = 9, TEXT_BYTES = 40 };

static void reads_back(mdg_system system) { test_assert_reads_back(&system); }
static void sw(const gsl_rng *random) { reads_back(test_random_sw(random)); }
static void gayberne(const gsl_rng *random) { reads_back(test_random_gayberne(random)); }
static void molecules(const gsl_rng *random) { reads_back(test_random_molecules(random)); }

/* Any bytes but a slash, since a saved record drops the folders of a path. */
static const char *random_text(const gsl_rng *random, char text[TEXT_BYTES]) {
  const int length = test_between(random, 1, TEXT_BYTES - 1);
  for (int n = 0; n < length; n++) {
    text[n] = (char)test_between(random, 1, test_chance(random, 0.8) ? 127 : 255);
    if (text[n] == '/') text[n] = '\\';
  }
  text[length] = '\0';
  return text;
}

static double random_number(const gsl_rng *random) {
  static const double odd[] = {0, -0.0, NAN, INFINITY, -INFINITY, DBL_MAX, -DBL_MAX, DBL_MIN, DBL_TRUE_MIN, 0x1p53};
  if (test_chance(random, 0.2)) return odd[test_between(random, 0, sizeof odd / sizeof *odd - 1)];
  const int exponent = test_chance(random, 0.5) ? test_between(random, -30, 60) : test_between(random, -1000, 1000);
  return ldexp(gsl_ran_flat(random, -1, 1), exponent);
}

static void add_random_rows(const gsl_rng *random, json_t *record) {
  char name[TEXT_BYTES], text[TEXT_BYTES];
  double x[MOST_NUMBERS], y[MOST_NUMBERS], seconds[MOST_NUMBERS];
  for (int n = 0; n < MOST_NUMBERS; n++) {
    x[n] = random_number(random);
    y[n] = random_number(random);
    seconds[n] = exp(gsl_ran_flat(random, -25, 5));
  }
  const int count = test_between(random, 1, MOST_NUMBERS);
  const mdg_verdict verdict = (mdg_verdict)test_between(random, MDG_PASS, MDG_SKIP);
  json_auto_t *details =
      json_pack("{so so}", "number", mdg_json_number(y[1]), "text", mdg_json_text(random_text(random, text)));
  random_text(random, name);
  assert_ok(mdg_record_add_check(record, &(mdg_check){name, verdict, x[0], y[0], text, details}, &test_error));
  assert_ok(mdg_record_add_timing(record, &(mdg_timing){name, 7, 1, count, seconds, seconds, details}, &test_error));
  assert_ok(mdg_record_add_series(record, &(mdg_series){name, text, text, name, count, x, y}, &test_error));
}

static void record(const gsl_rng *random) {
  json_auto_t *made = NULL, *loaded = NULL;
  assert_ok(mdg_record_new(gsl_rng_get(random), &made, &test_error));
  for (int n = test_between(random, 0, 6); n > 0; n--) add_random_rows(random, made);
  assert_ok(mdg_record_save(made, "record.json", &test_error));
  assert_ok(mdg_record_load("record.json", &loaded, &test_error));
  assert_that(json_equal(made, loaded));
}

#define PROPERTY(name)                     \
  static void test_##name(void **unused) { \
    (void)unused;                          \
    test_for_seeds(SEEDS, name);           \
  }
PROPERTY(sw)
PROPERTY(gayberne)
PROPERTY(molecules)
PROPERTY(record)

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test_teardown(test_sw, test_name_seed),
                                     cmocka_unit_test_teardown(test_gayberne, test_name_seed),
                                     cmocka_unit_test_teardown(test_molecules, test_name_seed),
                                     cmocka_unit_test_teardown(test_record, test_name_seed)};
  return cmocka_run_group_tests(tests, test_enter_scratch, test_leave_scratch);
}
