/* Running one gate on a case made in code, and reading its checks. A failure ends the test. */
#ifndef MDG_TESTS_SUPPORT_GATED_H
#define MDG_TESTS_SUPPORT_GATED_H

#include "harness/gates/gates.h"

/* The case in hand, and the record of the last gate that ran on it. */
typedef struct {
  mdg_case input;
  mdg_system warm;
  uint64_t seed;
  int64_t energy_steps;
  mdg_gate_cache *cache; /* may be NULL */
  json_t *record;
} test_bench;

extern test_bench test_gated;

mdg_target test_reference(void);

/* Frees the case and the record. It suits cmocka as a teardown. */
int test_gated_release(void **state);

/* Starts a case whose system is yet to be made, in `test_gated.input.arena`. */
void test_gated_begin(int64_t warmup_steps, uint64_t seed);
void test_warm_up(void);
void test_run_gate(const char *name, mdg_target target);

/* NULL past the last check. */
const json_t *test_check_at(size_t index);
double test_check_number(size_t index, const char *key);
void test_expect(size_t index, const char *status, const char *phrase);

/* Only the order may be skipped, where nothing accelerates. */
void test_expect_gate_passes(const char *name, mdg_target target);

#endif
