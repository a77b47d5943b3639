/* A record against a baseline: what got slower or less accurate, and what is gone. docs/tracking.md has the method.
 * A comparison points into the records, which must outlive it. */
#ifndef MDG_HARNESS_RECORDS_COMPARE_H
#define MDG_HARNESS_RECORDS_COMPARE_H

#include "harness/records/baseline.h"
#include "harness/records/statistics.h"

typedef struct {
  mdg_contrast *at;
  int64_t count, capacity;
} mdg_contrasts;

/* The tag lets a file point to one without this header, whose mdg_comparison is not that of the gates. */
typedef struct mdg_record_comparison {
  double threshold;
  int64_t baseline_count; /* the most records behind any one row */
  const json_t *old_context, *new_context;
  mdg_contrasts timings, accuracy, checks; /* of the checks, only those that do not pass or that changed */
  int64_t outcomes[MDG_OUTCOME_COUNT], common_rows, common_timings;
  int64_t unknowns; /* rows that leave the verdict open */
  bool other_hardware, other_inputs, throttled, one_process, cut_short;
  bool accepted; /* set by the caller: only the record's own checks count */
} mdg_comparison;

/* With `subset` the run chose its own cases, gates and back ends, so a row that it lacks is excused. Against an empty
 * baseline the result has no rows. */
mdg_status mdg_compare_with(mdg_arena *arena, const mdg_baseline *baseline, const json_t *fresh, double threshold,
                            bool subset, mdg_comparison *result, mdg_error *error);
/* The same against one record. */
mdg_status mdg_compare(mdg_arena *arena, const json_t *old, const json_t *fresh, double threshold, bool subset,
                       mdg_comparison *result, mdg_error *error);
/* Adds to the checks one that vanished. Both texts must outlive the comparison. */
mdg_status mdg_comparison_add_vanished(mdg_arena *arena, mdg_comparison *comparison, const char *name,
                                       const char *reason, mdg_error *error);

/* Whether the row is no regression, but could hide one. */
bool mdg_is_unknown(const mdg_contrast *row);
int64_t mdg_regressions(const mdg_comparison *comparison);
/* MDG_FAILED on a regression, else MDG_UNKNOWN if a row is unknown, else MDG_PASS. */
mdg_verdict mdg_comparison_verdict(const mdg_comparison *comparison);
#endif
