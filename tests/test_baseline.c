/* What a machine's nights establish, on made-up records with a noise of 0.3% between processes. */
#include "core/json.h"
#include "harness/records/compare.h"
#include "harness/records/series.h"
#include "tests/support/check.h"

enum { PROCESSES = 5, RECENT = 5, MOST_NIGHTS = 20 };

static const char FORCES[] = "a-1000/forces/gpu/mixed", OTHER[] = "b-1000/forces/gpu/mixed";

typedef struct {
  double time, other_time; /* 0 for no such row */
  double rms_error;        /* of FORCES; 0 for 1e-6 */
  double noise;            /* of `time`; 0 for 0.3% */
  mdg_verdict verdict;     /* of FORCES */
  bool accepted, cut_short;
} night;

static void add_case(json_t *record, const char *name, double time, double noise, mdg_verdict verdict, double error) {
  json_auto_t *details = json_pack("{sf}", "rms_error", error);
  assert_ok(mdg_record_add_check(record, &(mdg_check){name, verdict, 0.1, 1, "why", details}, &test_error));
  if (time == 0) return;
  const double deviates[PROCESSES] = {-1.3, 1, 0, -0.7, 1.3};
  double times[PROCESSES];
  for (int p = 0; p < PROCESSES; p++) times[p] = time * exp(noise * deviates[p]);
  assert_ok(mdg_record_add_timing(record, &(mdg_timing){name, 1, 1, PROCESSES, times, times, NULL}, &test_error));
}

static json_t *record_of(night n) {
  json_t *record = json_pack("{s{} s[] s[]}", "context", "checks", "benchmarks");
  add_case(record, FORCES, n.time, n.noise > 0 ? n.noise : 0.003, n.verdict, n.rms_error > 0 ? n.rms_error : 1e-6);
  if (n.other_time > 0) add_case(record, OTHER, n.other_time, 0.003, MDG_PASS, 1e-6);
  if (n.cut_short) assert_ok(mdg_record_cut_short(record, "b-1000/warm-up/ref/double", "stopped", &test_error));
  return record;
}

/* `expected` has a letter for each night's comparison, before any acceptance: . for none or a pass, R for a regression,
 * ? for could not tell. */
static void assert_nights(const night *nights, size_t count, const char *expected) {
  static const char letters[MDG_VERDICT_COUNT] = {[MDG_PASS] = '.', [MDG_FAILED] = 'R', [MDG_UNKNOWN] = '?'};
  const mdg_baseline_rules rules = {MDG_DEFAULT_THRESHOLD, RECENT};
  MDG_SCOPED_ARENA(arena);
  json_auto_t *records = json_array();
  MDG_SCOPED_BASELINE(baseline);
  char seen[MOST_NIGHTS + 1] = "";
  assert_that(count <= MOST_NIGHTS);
  for (size_t n = 0; n < count; n++) {
    json_t *record = record_of(nights[n]);
    assert_ok(mdg_json_append(records, record, &test_error));
    mdg_comparison comparison;
    assert_ok(mdg_compare_with(&arena, &baseline, record, rules.threshold, false, &comparison, &test_error));
    seen[n] = letters[mdg_comparison_verdict(&comparison)];
    assert_ok(mdg_baseline_add_night(&baseline, record, nights[n].accepted, rules, &test_error));
  }
  assert_string_equal(seen, expected);
}

#define ASSERT_NIGHTS(expected, ...) \
  assert_nights((night[]){__VA_ARGS__}, sizeof((night[]){__VA_ARGS__}) / sizeof(night), expected)

static void a_slowdown_stays_until_fixed_or_accepted(void **state) {
  (void)state;
  ASSERT_NIGHTS(".RRRRRRR.R", {1}, {2}, {2}, {2}, {2}, {2}, {2}, {2}, {1}, {2});
  ASSERT_NIGHTS("..RR..R", {1}, {1}, {2}, {2, .accepted = true}, {2}, {2}, {2.1});
}

static void so_does_a_loss_of_accuracy(void **state) {
  (void)state;
  const night worse = {1, .rms_error = 1e-5};
  ASSERT_NIGHTS(".RRRRRRR.", {1}, worse, worse, worse, worse, worse, worse, {1, .rms_error = 1e-5, .accepted = true},
                worse);
}

static void nights_without_timings_push_nothing_out(void **state) {
  (void)state;
  const night failed = {.verdict = MDG_FAILED}, unknown = {.verdict = MDG_UNKNOWN}, bare = {0};
  const night cut = {2, .cut_short = true, .accepted = true};
  ASSERT_NIGHTS(".RRRRRRR", {1}, failed, failed, failed, failed, failed, failed, {2});
  ASSERT_NIGHTS(".??????R", {1}, unknown, unknown, unknown, bare, bare, bare, {2});
  ASSERT_NIGHTS(".RRRR.", {1}, cut, cut, cut, {2}, {1});
}

static void a_failure_is_not_accepted_and_its_rows_are_not_forgotten(void **state) {
  (void)state;
  ASSERT_NIGHTS(".RRR.", {1, 1}, {0, 2, .verdict = MDG_FAILED, .accepted = true}, {0, 2, .verdict = MDG_FAILED}, {2, 2},
                {1, 2});
  /* A wrong kernel's speed sets no mark. */
  ASSERT_NIGHTS("..", {0.1, .verdict = MDG_FAILED}, {1});
}

static void what_is_gone_stays_reported(void **state) {
  (void)state;
  ASSERT_NIGHTS(".???????.", {1, 1}, {1}, {1}, {1}, {1}, {1}, {1}, {1, .accepted = true}, {1});
  const night skipped = {0, 1, .verdict = MDG_SKIP};
  ASSERT_NIGHTS(".RRR.", {1, 1}, skipped, skipped, {0, 1, .verdict = MDG_SKIP, .accepted = true}, skipped);
}

static void each_row_has_its_own_baseline(void **state) {
  (void)state;
  /* While one row is slow the other gets faster, and then loses that again. */
  ASSERT_NIGHTS(".RRRR.R", {1, 2}, {2, 1}, {2, 1}, {2, 1}, {2, 1}, {1, 1}, {1, 2});
  /* An acceptance leaves alone a row that was not reported, so its small losses still add up. */
  ASSERT_NIGHTS("...RR", {1, 1}, {1, 1}, {1, 1}, {2, 1.012, .accepted = true}, {2, 1.024});
}

static void creep_adds_up(void **state) {
  (void)state;
  night nights[20];
  for (int n = 0; n < 20; n++) nights[n] = (night){1 + 0.002 * n};
  /* The baseline is night 2, which night 10 is the first to exceed by 1.5%. */
  assert_nights(nights, 20, "..........RRRRRRRRRR");
}

static void a_lasting_gain_is_kept_and_a_lucky_night_is_not(void **state) {
  (void)state;
  ASSERT_NIGHTS("..........", {1}, {0.5}, {1}, {1}, {1}, {1}, {0.5}, {1}, {0.5}, {1});
  ASSERT_NIGHTS("........R", {1}, {1}, {1}, {1}, {1}, {0.5}, {0.5}, {0.5}, {1});
}

static void noise_is_no_baseline(void **state) {
  (void)state;
  const night noisy = {1, .noise = 0.3}, noisy_and_slow = {1.2, .noise = 0.3};
  ASSERT_NIGHTS(".?????R", {1}, noisy_and_slow, noisy_and_slow, noisy_and_slow, noisy, noisy, {1.05});
  ASSERT_NIGHTS(".?.R", noisy, {1}, {1}, {1.05});
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_slowdown_stays_until_fixed_or_accepted),
                                     cmocka_unit_test(so_does_a_loss_of_accuracy),
                                     cmocka_unit_test(nights_without_timings_push_nothing_out),
                                     cmocka_unit_test(a_failure_is_not_accepted_and_its_rows_are_not_forgotten),
                                     cmocka_unit_test(what_is_gone_stays_reported),
                                     cmocka_unit_test(each_row_has_its_own_baseline),
                                     cmocka_unit_test(creep_adds_up),
                                     cmocka_unit_test(a_lasting_gain_is_kept_and_a_lucky_night_is_not),
                                     cmocka_unit_test(noise_is_no_baseline)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
