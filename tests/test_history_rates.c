/* How often the tests of `compare` and `history` are wrong, on seeded normal noise. */
#include <gsl/gsl_randist.h>

#include "harness/model/random.h"
#include "harness/records/compare.h"
#include "harness/records/series.h"
#include "tests/support/check.h"

enum { NIGHTS = 60, SERIES = 1000, PROCESSES = 5, ROWS = 9, COMPARISONS = 1000 };

typedef struct {
  int quiet, one_step, at_night, only_creep;
} tally;

/* Series with 1% noise, a step at night 37 that lasts for `duration`, and a creep over all nights. */
static tally search(double step, int duration, double creep) {
  MDG_SCOPED_ARENA(arena);
  gsl_rng random;
  assert_ok(mdg_random_new(&arena, 1, &random, &test_error));
  tally seen = {0};
  for (int s = 0; s < SERIES; s++) {
    mdg_point points[NIGHTS];
    for (int n = 0; n < NIGHTS; n++)
      points[n].value = (n >= 37 && n < 37 + duration ? 1 + step : 1) * (1 + creep * n / (NIGHTS - 1)) *
                        (1 + gsl_ran_gaussian(&random, 0.01));
    mdg_track track = {.count = NIGHTS, .points = points};
    assert_ok(mdg_find_changes(&arena, &track, MDG_DEFAULT_THRESHOLD, MDG_FALSE_ALARM_RATE, &test_error));
    seen.quiet += track.change_count == 0 && track.creep == 1;
    seen.only_creep += track.change_count == 0 && track.creep > 1;
    seen.one_step += track.change_count == 1 && track.creep == 1;
    seen.at_night += track.change_count > 0 && track.changes[0].first == 37;
  }
  print_message("step %g for %d nights, creep %g: of %d, %d quiet, %d one step, %d at its night, %d only creep\n", step,
                duration, creep, SERIES, seen.quiet, seen.one_step, seen.at_night, seen.only_creep);
  return seen;
}

static void history_tells_steps_from_creep_and_noise(void **state) {
  (void)state;
  assert_that(search(0, 0, 0).quiet >= 0.99 * SERIES);
  /* A night lies nearer the other level once in 160, and a step has a night on each side. */
  const tally step = search(0.05, NIGHTS, 0);
  assert_that(step.one_step >= 0.98 * SERIES && step.at_night >= 0.97 * SERIES);
  assert_that(search(0.05, 8, 0).at_night >= 0.95 * SERIES);
  assert_that(search(0, 0, 0.06).only_creep >= 0.95 * SERIES);
}

static json_t *noisy_record(const gsl_rng *random, double noise, double slowdown) {
  json_t *record = json_pack("{s{} s[] s[]}", "context", "checks", "benchmarks");
  for (int row = 0; row < ROWS; row++) {
    double times[PROCESSES];
    const char name[] = {(char)('a' + row), '\0'};
    for (int p = 0; p < PROCESSES; p++) times[p] = (row ? 1 : 1 + slowdown) * exp(gsl_ran_gaussian(random, noise));
    assert_ok(mdg_record_add_timing(record, &(mdg_timing){name, 1, 1, PROCESSES, times, times, NULL}, &test_error));
  }
  return record;
}

static int alarms(double noise, double slowdown) {
  MDG_SCOPED_ARENA(arena);
  gsl_rng random;
  assert_ok(mdg_random_new(&arena, 1, &random, &test_error));
  int count = 0;
  for (int c = 0; c < COMPARISONS; c++) {
    json_auto_t *old = noisy_record(&random, noise, 0), *fresh = noisy_record(&random, noise, slowdown);
    mdg_comparison result;
    assert_ok(mdg_compare(&arena, old, fresh, MDG_DEFAULT_THRESHOLD, false, &result, &test_error));
    count += slowdown > 0 ? result.timings.at[0].outcome == MDG_SLOWER : mdg_regressions(&result) > 0;
  }
  print_message("noise %g, slowdown %g: %d alarms in %d\n", noise, slowdown, count, COMPARISONS);
  return count;
}

static void compare_keeps_its_rates(void **state) {
  (void)state;
  /* Noise far above the threshold leaves it all to the tests. A rate of 1% exceeds 18 in 1000 less than once in 100. */
  assert_that(alarms(0.05, 0) <= 18);
  assert_that(alarms(0.005, 0) == 0);
  assert_that(alarms(0.005, 0.03) >= 0.95 * COMPARISONS);
}

/* Over years of nights, a baseline that kept the luckiest of them would raise ever more alarms. */
static void an_unchanged_machine_stays_quiet(void **state) {
  (void)state;
  const mdg_baseline_rules rules = {MDG_DEFAULT_THRESHOLD, 5};
  MDG_SCOPED_ARENA(arena);
  gsl_rng random;
  assert_ok(mdg_random_new(&arena, 1, &random, &test_error));
  json_auto_t *records = json_array();
  MDG_SCOPED_BASELINE(baseline);
  int verdicts[MDG_VERDICT_COUNT] = {0};
  for (int night = 0; night < COMPARISONS; night++) {
    json_t *record = noisy_record(&random, 0.005, 0);
    assert_int_equal(json_array_append_new(records, record), 0);
    mdg_comparison result;
    assert_ok(mdg_compare_with(&arena, &baseline, record, rules.threshold, false, &result, &test_error));
    verdicts[mdg_comparison_verdict(&result)]++;
    assert_ok(mdg_baseline_add_night(&baseline, record, false, rules, &test_error));
  }
  print_message("of %d nights, %d had a regression and %d could not tell\n", COMPARISONS, verdicts[MDG_FAILED],
                verdicts[MDG_UNKNOWN]);
  assert_that(verdicts[MDG_PASS] >= 0.99 * COMPARISONS);
}

/* U is 3 here. Of the 20 orders of three and three, 1, 1, 2 and 3 have U of 0, 1, 2 and 3. */
static void the_rank_test_counts_orders(void **state) {
  (void)state;
  double old[] = {1, 2, 6}, fresh[] = {3, 4, 5.9};
  const mdg_difference difference = mdg_logs_differ((mdg_logs){old, 3}, (mdg_logs){fresh, 3}, 10, 0.01);
  assert_close(difference.rank_p, 7.0 / 20, 1e-15);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(history_tells_steps_from_creep_and_noise), cmocka_unit_test(compare_keeps_its_rates),
      cmocka_unit_test(an_unchanged_machine_stays_quiet), cmocka_unit_test(the_rank_test_counts_orders)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
