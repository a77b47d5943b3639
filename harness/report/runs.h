/* Which of a report's records are shown in full, and which of those are parts of one run. */
#ifndef MDG_HARNESS_REPORT_RUNS_H
#define MDG_HARNESS_REPORT_RUNS_H

#include "harness/report/digest.h"

/* Appends records to the array `runs`. Records of the same kernels, compilers and machine and label that repeat no
 * result are joined into one, whose context lists any `other_commits`. Of four or more that repeat each other on one
 * machine only the newest is taken, unless `keep_all` is set; the others are appended to `older`. */
mdg_status mdg_gather_runs(json_t *const *records, int32_t count, bool keep_all, json_t *runs, json_t *older,
                           mdg_error *error);

bool mdg_same_machine(const json_t *record, const json_t *other);

#endif
