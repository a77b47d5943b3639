/* The search of variants, on the reference's table with steps whose cost is known. */
#include <string.h>

#include "core/clock.h"
#include "harness/engines/catalog.h"
#include "harness/timing/timing.h"
#include "tests/support/check.h"

static const mdg_variant variants[] = {{"tile", "small|large", ""}, {"team", "1|2|4|8", ""}, {NULL, NULL, NULL}};
static const mdg_variant idle_variants[] = {{"colour", "red|refused", ""}, {NULL, NULL, NULL}};
static long step_microseconds;

static bool has(const mdg_options *options, const char *key, const char *value) {
  const char *given = mdg_setting_value(options->settings, options->setting_count, key);
  return given && strcmp(given, value) == 0;
}

/* A large tile pays only with a team of 4, so the best takes a second sweep. A team of 8 is refused. */
static mdg_status create(const mdg_system *system, const mdg_options *options, void **handle, mdg_error *error) {
  if (has(options, "team", "8") || has(options, "colour", "refused"))
    return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "not for this case");
  const bool large = has(options, "tile", "large");
  step_microseconds = has(options, "team", "4") ? (large ? 1000 : 6000) : (large ? 30000 : 15000);
  return mdg_ref_backend()->create(system, &(mdg_options){.precision = MDG_DOUBLE, .threads = 1}, handle, error);
}

static mdg_status run(void *handle, int64_t steps, mdg_error *error) {
  (void)handle, (void)error;
  mdg_sleep(1e-6 * (double)(steps * step_microseconds));
  return MDG_OK;
}

static mdg_status tune(mdg_arena *arena, const mdg_variant *table, const mdg_setting *fixed, mdg_tuning *tuning) {
  mdg_error error;
  MDG_SCOPED_CASE(input);
  MDG_TRY(mdg_case_load(&(mdg_case_request){.name = "silicon", .atoms = 64}, NULL, &input, &error));
  mdg_backend backend = *mdg_ref_backend();
  backend.variants = table;
  backend.create = create;
  backend.run = run;
  const mdg_target target = {&backend, {.precision = MDG_DOUBLE, .setting_count = fixed ? 1 : 0, .settings = fixed}};
  const mdg_bench bench = {.case_name = "silicon", .warm = &input.system, .target = &target, .time_limit = 0.01};
  return mdg_tune(arena, &bench, tuning, &error);
}

static void finds_the_best_of_keys_that_interact(void **state) {
  (void)state;
  MDG_SCOPED_ARENA(arena);
  mdg_tuning tuning = {0};
  assert_int_equal(tune(&arena, variants, NULL, &tuning), MDG_OK);
  assert_string_equal(tuning.set_line, "--set tile=large --set team=4");
  assert_string_equal(tuning.no_effect, "");
  assert_true(tuning.speedup > 3);
}

static void keeps_what_the_user_set(void **state) {
  (void)state;
  MDG_SCOPED_ARENA(arena);
  mdg_tuning tuning = {0};
  assert_int_equal(tune(&arena, variants, &(mdg_setting){"team", "2"}, &tuning), MDG_OK);
  assert_string_equal(tuning.set_line, "--set team=2");
}

static void names_a_key_that_does_not_apply(void **state) {
  (void)state;
  MDG_SCOPED_ARENA(arena);
  mdg_tuning tuning = {0};
  assert_int_equal(tune(&arena, idle_variants, NULL, &tuning), MDG_OK);
  assert_string_equal(tuning.set_line, "");
  assert_string_equal(tuning.no_effect, "colour");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(finds_the_best_of_keys_that_interact),
                                     cmocka_unit_test(keeps_what_the_user_set),
                                     cmocka_unit_test(names_a_key_that_does_not_apply)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
