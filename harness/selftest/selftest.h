/* Tests of the gates themselves. docs/self-test.md gives the results' keys. */
#ifndef MDG_HARNESS_SELFTEST_SELFTEST_H
#define MDG_HARNESS_SELFTEST_SELFTEST_H

#include "harness/selftest/subjects.h"

typedef struct {
  const mdg_target *targets; /* with no fault */
  int32_t target_count;
  const char *const *cases; /* the names of those to run; none for all */
  int64_t case_count;
  uint64_t first_seed, last_seed;
  bool every_gate; /* a fault also meets the slow gates that are not there for it */
  int32_t threads; /* jobs that run side by side; 0 for all that OpenMP offers */
  const mdg_log *log;
} mdg_self_test;

/* Each of these three adds its members to the object `result`. */

/* Seeds each fault in the reference. */
mdg_status mdg_self_test_faults(const mdg_self_test *test, json_t *result, mdg_error *error);
/* Runs the targets through the gates at each seed. `with_control` adds the faults' wrapper, with no fault in it. */
mdg_status mdg_self_test_alarms(const mdg_self_test *test, bool with_control, json_t *result, mdg_error *error);
/* Finds the smallest errors that the gates catch in each target. */
mdg_status mdg_self_test_sensitivity(const mdg_self_test *test, json_t *result, mdg_error *error);

bool mdg_self_test_covers(const mdg_self_test *test, const char *case_name);

/* Appends what it finds to the array `rows`. */
typedef mdg_status mdg_self_job(const mdg_self_test *test, int64_t index, json_t *rows, mdg_error *error);

/* Runs jobs 0 to count - 1 side by side, and appends their rows to `rows` in that order. */
mdg_status mdg_self_test_jobs(const mdg_self_test *test, int64_t count, mdg_self_job *job, json_t *rows,
                              mdg_error *error);

#endif
