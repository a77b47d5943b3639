/* A record arranged for tables and figures. It points into the record, which must outlive it. */
#ifndef MDG_HARNESS_REPORT_DIGEST_H
#define MDG_HARNESS_REPORT_DIGEST_H

#include "harness/records/record.h"
#include "mdgauge/arena.h"

/* What speedups are measured against. */
#define MDG_BASELINE "ref/double"
#define MDG_THREADS_PART "/threads="

typedef struct {
  mdg_name_parts name;
  mdg_verdict verdict;
  const json_t *row;
} mdg_checked;

typedef struct mdg_timed {
  mdg_name_parts name;
  double median, lower, upper; /* microseconds a step; the quartiles are NaN if the record lacks them */
  bool is_kernel;
  const json_t *row;                /* the median's, with the counters */
  const struct mdg_timed *baseline; /* the same stage of the same system on `ref`; NULL if none, and for `ref` */
} mdg_timed;

typedef struct {
  const json_t *record, *context;
  int64_t check_count, timing_count;
  mdg_checked *checks;
  mdg_timed *timings;
  int64_t verdict_count[MDG_VERDICT_COUNT];
} mdg_digest;

mdg_status mdg_digest_make(mdg_arena *arena, const json_t *record, mdg_digest *digest, mdg_error *error);

/* Whether two names are of one system on one back end, in one precision and variant. */
bool mdg_same_run(const mdg_name_parts *a, const mdg_name_parts *b);

/* Whether `wanted` is its CASE or its CASE-ATOMS. */
bool mdg_is_named(const mdg_name_parts *name, const char *wanted);
bool mdg_is_reference(const mdg_name_parts *name);
/* Whether it was timed at another number of threads, to show scaling. */
bool mdg_is_scaling(const mdg_name_parts *name);
bool mdg_is_stage(const mdg_timed *timed, const char *stage);
/* Whether it failed or could not tell. */
bool mdg_needs_attention(const mdg_checked *check);
/* The smallest relative error that the first check of the forces gate would have seen; NaN for any other check. */
double mdg_force_error_seen(const mdg_checked *check);
/* "B" if the ceiling that it is nearer to is bandwidth, "A" if arithmetic, "" if it has none. */
const char *mdg_ceiling_letter(const mdg_timed *timed);
/* The context's first row for the name's back end; NULL if it has none. */
const json_t *mdg_device_of(const mdg_digest *digest, const mdg_name_parts *name);

/* "ref/double with 16 threads on CPU NAME". */
void mdg_describe_baseline(const mdg_digest *digest, const mdg_timed *baseline, char text[MDG_NAME_SIZE]);

/* The verdict on all these records, and a sentence that gives it. It is a skip when every check was skipped. */
mdg_verdict mdg_overall_verdict(const mdg_digest *digests, int32_t count, char sentence[MDG_NAME_SIZE]);

/* methods.c. A paper's methods paragraph, from a record's provenance. */

enum { MDG_METHODS_SIZE = 8192 };

/* Plain text, which says nothing of what the record does not hold. */
void mdg_describe_methods(const mdg_digest *digest, char text[MDG_METHODS_SIZE]);

/* runs.c. Which of a report's records are shown in full, and which of those are parts of one run. */

/* Appends records to the array `runs`. Records of the same kernels, compilers and machine and label that repeat no
 * result are joined into one, whose context lists any `other_commits`. Of four or more that repeat each other on one
 * machine only the newest is taken, unless `keep_all` is set; the others are appended to `older`. */
mdg_status mdg_gather_runs(json_t *const *records, int32_t count, bool keep_all, json_t *runs, json_t *older,
                           mdg_error *error);

bool mdg_same_machine(const json_t *record, const json_t *other);

#endif
