/* A record against earlier ones: what got slower or less accurate. docs/tracking.md has the method.
 * A comparison points into the records, which must outlive it. */
#ifndef MDG_HARNESS_HISTORY_COMPARE_H
#define MDG_HARNESS_HISTORY_COMPARE_H

#include "harness/history/rows.h"
#include "harness/history/statistics.h"

/* From MDG_SLOWER on, each is a regression. */
typedef enum {
  MDG_SAME,
  MDG_UNSURE, /* past the threshold, but within the noise */
  MDG_FASTER,
  MDG_MORE_ACCURATE,
  MDG_MENDED,
  MDG_STILL_FAILS,
  MDG_ADDED,
  MDG_VANISHED,
  MDG_SLOWER,
  MDG_LESS_ACCURATE,
  MDG_NOW_FAILS,
  MDG_NOW_SKIPPED,
  MDG_OUTCOME_COUNT
} mdg_outcome;

/* One row in both records, or in one. What does not apply is NaN. */
typedef struct {
  const char *name;
  const char *quantity; /* "time", in microseconds a step; a measure's label; or "status" */
  mdg_outcome outcome;
  double old_value, new_value;
  double ratio, lower, upper;
  double t_p, rank_p;
  const char *reason; /* of a check that did not pass; else empty */
} mdg_contrast;

typedef struct {
  mdg_contrast *at;
  int64_t count, capacity;
} mdg_contrasts;

typedef struct {
  double threshold;
  int64_t baseline_count;
  mdg_contrasts timings, accuracy, checks; /* of the checks, only those that fail or changed */
  int64_t outcomes[MDG_OUTCOME_COUNT], common_rows, common_timings;
  bool other_hardware, throttled, one_process, cut_short;
  int change_count;
  mdg_context_change changes[MDG_MAX_CONTEXT_CHANGES]; /* since the last of the old records */
} mdg_comparison;

/* `old` holds at least one record, the oldest first. Of several, each row meets its median one. */
mdg_status mdg_compare(mdg_arena *arena, json_t *const *old, int64_t old_count, const json_t *fresh, double threshold,
                       mdg_comparison *result, mdg_error *error);

int64_t mdg_regressions(const mdg_comparison *comparison);
/* Why the timings cannot be taken at their word; NULL if they can. */
const char *mdg_comparison_doubt(const mdg_comparison *comparison);

/* compare_output.c */

/* NULL if memory runs out. */
json_t *mdg_comparison_json(const mdg_comparison *comparison);
/* Adds a failed check, SYSTEM/compare/TARGET/PART, for each regression that is not one already. For a report. */
mdg_status mdg_comparison_add_checks(const mdg_comparison *comparison, json_t *record, mdg_error *error);
/* Without `all_rows` it leaves out those that stayed the same. The verdict comes last. */
mdg_status mdg_comparison_print(const mdg_comparison *comparison, bool markdown, bool all_rows, FILE *stream,
                                mdg_error *error);

#endif
