#include "tests/support/gated.h"

#include <string.h>

#include "harness/records/record.h"
#include "tests/support/check.h"

test_bench test_gated;

mdg_target test_reference(void) { return (mdg_target){mdg_ref_backend(), {.precision = MDG_DOUBLE}}; }

int test_gated_release(void **state) {
  (void)state;
  if (test_gated.cache) mdg_gate_cache_clear(test_gated.cache);
  mdg_case_free(&test_gated.input);
  json_decref(test_gated.record);
  test_gated = (test_bench){0};
  return 0;
}

void test_gated_begin(int64_t warmup_steps, uint64_t seed) {
  (void)test_gated_release(NULL);
  test_gated.input = (mdg_case){.warmup_steps = warmup_steps, .name = "made", .arguments = "made.in"};
  test_gated.seed = seed;
}

void test_warm_up(void) {
  test_bench *b = &test_gated;
  const mdg_target target = test_reference();
  assert_ok(mdg_warm_up(&b->input.arena, &b->input, &target, b->seed, NULL, &b->warm, &test_error));
}

void test_run_gate(const char *name, mdg_target target) {
  test_bench *b = &test_gated;
  const mdg_gate *gate = mdg_gate_named(name);
  assert_that(gate->name);
  json_decref(b->record);
  assert_ok(mdg_record_new(b->seed, &b->record, &test_error));
  const mdg_target reference = test_reference();
  const mdg_trial trial = {&b->input, &b->warm,  &target,  &reference,     b->seed,
                           NULL,      b->record, b->cache, b->energy_steps};
  assert_ok(mdg_gate_run(gate, &trial, &test_error));
}

const json_t *test_check_at(size_t index) {
  return json_array_get(json_object_get(test_gated.record, "checks"), index);
}

double test_check_number(size_t index, const char *key) {
  const json_t *value = json_object_get(test_check_at(index), key);
  return json_is_number(value) ? json_number_value(value) : NAN;
}

static const char *text(size_t index, const char *key) {
  const char *value = json_string_value(json_object_get(test_check_at(index), key));
  return value ? value : "";
}

void test_expect(size_t index, const char *status, const char *phrase) {
  if (strcmp(text(index, "status"), status) != 0 || !strstr(text(index, "reason"), phrase))
    test_fail_at(__FILE__, __LINE__, "%s, seed %d: expected %s with '%s', got %s: %s", text(index, "name"),
                 (int)test_gated.seed, status, phrase, text(index, "status"), text(index, "reason"));
}

void test_expect_gate_passes(const char *name, mdg_target target) {
  test_run_gate(name, target);
  test_expect(0, "pass", "");
  for (size_t n = 1; test_check_at(n); n++)
    if (!strstr(text(n, "reason"), "has no order")) test_expect(n, "pass", "");
}
