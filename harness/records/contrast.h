/* One timing or error against the same in earlier records. docs/limits.md has the method. */
#ifndef MDG_HARNESS_RECORDS_CONTRAST_H
#define MDG_HARNESS_RECORDS_CONTRAST_H

#include "harness/records/rows.h"

/* From MDG_SLOWER on, each is a regression. */
typedef enum {
  MDG_SAME,
  MDG_FASTER,
  MDG_MORE_ACCURATE,
  MDG_MENDED,
  MDG_STILL_FAILS,
  MDG_ADDED,
  MDG_UNSURE, /* the noise could hide a slowdown */
  MDG_VANISHED,
  MDG_COULD_NOT_TELL, /* the check's own verdict */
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
  const char *reason; /* of a check that did not pass, or for an outcome that needs one; else empty */
  int side;           /* 1 if the value is past the threshold for the worse, -1 for the better, whatever the noise */
  bool excused;       /* it vanished for a reason that says nothing of the kernels */
} mdg_contrast;

/* A row that has only an outcome. */
mdg_contrast mdg_contrast_bare(const char *name, const char *quantity, mdg_outcome outcome);

typedef struct {
  double threshold; /* the least slowdown that counts, as a fraction */
  double level;     /* the chance of a false alarm in one row */
} mdg_tolerance;

/* In both of these `old` is a list of at least one, and the new row meets their median one. */

/* Timings are as mdg_timings_by_name gives them. */
mdg_status mdg_contrast_timing(const json_t *old, const json_t *timing, mdg_tolerance tolerance, mdg_contrast *row,
                               mdg_error *error);
/* Each check holds the measure. */
mdg_status mdg_contrast_error(const json_t *old, const json_t *check, const mdg_measure *measure,
                              mdg_tolerance tolerance, mdg_contrast *row, mdg_error *error);

/* The median one in such a list: of timings if `measure` is NULL. Of two in the middle it is the larger, which is the
 * slower to raise an alarm. */
mdg_status mdg_median_row(const json_t *rows, const mdg_measure *measure, json_t **median, mdg_error *error);

#endif
