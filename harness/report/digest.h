/* A record arranged for tables and figures. It points into the record, which must outlive it. */
#ifndef MDG_HARNESS_REPORT_DIGEST_H
#define MDG_HARNESS_REPORT_DIGEST_H

#include "harness/report/words.h"
#include "mdgauge/arena.h"

/* What speedups are measured against. */
#define MDG_BASELINE "ref/double"
#define MDG_THREADS_PART "/threads="

typedef struct {
  mdg_name_parts name;
  mdg_verdict verdict;
  const json_t *row;
} mdg_checked;

/* Microseconds per step, or a ratio of two such. */
typedef struct {
  double median, lower, upper; /* the quartiles are NaN if the record lacks them */
  bool is_noisy;               /* its spread is over MDG_NOISY_SPREAD, or that of a time in it */
} mdg_time;

typedef struct mdg_timed {
  mdg_name_parts name;
  mdg_time time;
  mdg_time baseline; /* of the same stage and system on `ref`; NaN if there is none, and for `ref` */
  bool is_kernel;
  const json_t *row;               /* the median's, with the counters */
  int64_t place;                   /* orders the timings of one system */
  char potentials[MDG_NAME_SIZE];  /* of the system's stage `forces`; empty if no built-in kernel tells them */
  char stage_label[MDG_NAME_SIZE]; /* of itself, or of a kernel's stage. `forces` goes by the potentials */
  /* Of a whole step: */
  double time_step_fs;            /* NaN in reduced units */
  bool includes_copies;           /* it is of a plug-in whose stages are fed through the host */
  const struct mdg_timed *engine; /* that took turns with it; may be NULL */
} mdg_timed;

typedef struct {
  const json_t *record, *context;
  int64_t check_count, timing_count;
  mdg_checked *checks;
  mdg_timed *timings; /* by case and size */
  int64_t verdict_count[MDG_VERDICT_COUNT];
} mdg_digest;

#define MDG_EACH_CHECK(check, digest) \
  for (const mdg_checked *(check) = (digest)->checks; (check) < (digest)->checks + (digest)->check_count; (check)++)
#define MDG_EACH_TIMED(timed, digest) \
  for (const mdg_timed *(timed) = (digest)->timings; (timed) < (digest)->timings + (digest)->timing_count; (timed)++)

mdg_status mdg_digest_make(mdg_arena *arena, const json_t *record, mdg_digest *digest, mdg_error *error);

/* Numbers the keys of the object `numbers`, from 0, as they first come. */
mdg_status mdg_number_key(json_t *numbers, const char *key, int32_t *number, mdg_error *error);

/* Whether two names are of one system on one back end, in one precision and variant. */
bool mdg_same_run(const mdg_name_parts *a, const mdg_name_parts *b);

/* Whether `wanted` is its CASE or its CASE-ATOMS. */
bool mdg_is_named(const mdg_name_parts *name, const char *wanted);
bool mdg_is_reference(const mdg_name_parts *name);
/* Whether it was timed at another number of threads, to show scaling. */
bool mdg_is_scaling(const mdg_name_parts *name);
bool mdg_is_stage(const mdg_timed *timed, const char *stage);
/* Its own name, or that of a kernel's stage. */
const char *mdg_stage_of(const mdg_timed *timed);
/* Whether it is a plug-in's stage by the host's clock around each call. */
bool mdg_is_host_timed(const mdg_timed *timed);
/* The field's name for the stage or kernel. */
const char *mdg_timed_label(const mdg_timed *timed);
/* Whether it is the step of GROMACS or LAMMPS under `peers`. */
bool mdg_is_engine(const mdg_timed *timed);
/* Whether it failed or could not tell. */
bool mdg_needs_attention(const mdg_checked *check);
/* The smallest relative error that the first check of the forces gate would have seen; NaN for any other check. */
double mdg_force_error_seen(const mdg_checked *check);
/* Whether it is nearer to peak bandwidth than to peak FLOP/s. */
bool mdg_is_bound_by_bandwidth(const mdg_timed *timed);
/* The context's row for the name's back end, in its precision if there is one; NULL if it has none. */
const json_t *mdg_device_of(const mdg_digest *digest, const mdg_name_parts *name);
/* The context's entry for the name's back end; NULL unless that is a plug-in. */
const json_t *mdg_plugin_of(const mdg_digest *digest, const mdg_name_parts *name);
/* The back end that does what such a plug-in lacks. Empty if it takes whole steps, or if the entry does not say. */
const char *mdg_rest_of(const json_t *plugin);
/* The threads of the first timing on this BACKEND/PRECISION; NaN if there is none. */
double mdg_threads_of(const mdg_digest *digest, const char *target);

/* "ref/double with 16 threads on CPU NAME". */
void mdg_describe_baseline(const mdg_digest *digest, char text[MDG_NAME_SIZE]);

/* The verdict on all these records, and a sentence that gives it. It is a skip when every check was skipped. */
mdg_verdict mdg_overall_verdict(const mdg_digest *digests, int32_t count, char sentence[MDG_NAME_SIZE]);

/* timed.c */

/* Fills the timings of a digest that has its checks. */
mdg_status mdg_digest_timings(mdg_arena *arena, mdg_digest *digest, mdg_error *error);

/* By case, then by size. */
int mdg_compare_systems(const mdg_name_parts *a, const mdg_name_parts *b);
/* NULL if the digest lacks it. */
const mdg_timed *mdg_find_timed(const mdg_digest *digest, const char *system, const char *target, const char *part);
/* Of a member of mdg_timings_by_name. */
mdg_time mdg_time_of_timing(const json_t *timing);
/* A plug-in's stage may be several of a built-in back end's, which are then added. NaN if the digest lacks it. */
mdg_time mdg_time_of_stage(const mdg_digest *digest, const char *system, const char *target, const char *stage);

/* Its bounds are the widest that the quartiles give. */
mdg_time mdg_time_ratio(mdg_time above, mdg_time below);
static inline mdg_time mdg_speedup(const mdg_timed *timed) { return mdg_time_ratio(timed->baseline, timed->time); }
/* NaN unless an engine took turns with it. */
mdg_time mdg_speedup_over_engine(const mdg_timed *step);
/* Whether it is a back end's stage or step that the reference has too. */
bool mdg_has_speedup(const mdg_timed *timed);
/* Whether it stands better for its algorithm: it is of a larger system, or as large and not noisy. */
bool mdg_shows_more(const mdg_timed *timed, const mdg_timed *other);

/* methods.c. A paper's methods paragraph, from a record's provenance. */

enum { MDG_METHODS_SIZE = 8192 };

/* Plain text, which says nothing of what the record does not hold. */
void mdg_describe_methods(const mdg_digest *digest, char text[MDG_METHODS_SIZE]);

/* runs.c. Which of a report's records are shown in full, and which of those are parts of one run. */

/* Appends records to the array `runs`. Records of the same kernels, compilers, machine and label are joined into one,
 * unless they are repeats of each other. Its context lists any `other_commits`, and counts as `repeated_timings` those
 * of which only the newest was kept. Of four or more records that repeat each other on one machine only the newest is
 * taken, and the others are appended to `older`. With `keep_all`, no record and no timing is left out. */
mdg_status mdg_gather_runs(json_t *const *records, int32_t count, bool keep_all, json_t *runs, json_t *older,
                           mdg_error *error);

bool mdg_same_machine(const json_t *record, const json_t *other);

#endif
