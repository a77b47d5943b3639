/* Timing a back end through its table. docs/timing.md gives the method. */
#ifndef MDG_HARNESS_TIMING_TIMING_H
#define MDG_HARNESS_TIMING_TIMING_H

#include <jansson.h>

#include "core/log.h"
#include "harness/backends/instance.h"
#include "harness/gates/gates.h"
#include "mdgauge/arena.h"

typedef struct mdg_audit mdg_audit;

typedef struct {
  const char *case_name;
  const mdg_system *warm; /* from mdg_warm_up */
  const mdg_target *target;
  mdg_ceilings ceilings; /* zeros where the back end measures none */
  double time_limit;     /* seconds to aim for; the least number of repetitions may take longer */
  uint64_t seed;
  const mdg_log *log;
  json_t *record;          /* gets the rows */
  mdg_audit *audit;        /* holds a plug-in's timed calls to the reference; NULL for a built-in back end */
  const char *no_dynamics; /* the case's, for a gate's process: reading the case anew does not show a blow-up */
} mdg_bench;

/* Times the whole step, then each stage and each kernel. */
mdg_status mdg_time_target(const mdg_bench *bench, mdg_error *error);

/* Times the whole step on 1, 2, 4, ... threads and on `most_threads`, in rows whose names end in /threads=N. */
mdg_status mdg_time_scaling(const mdg_bench *bench, int32_t most_threads, mdg_error *error);

/* permit.c. Which checks a target must have passed to be timed. */

/* MDG_ERROR_NOT_PROVIDED, with the reason, unless the trial's checks allow it. They start at number `first`. */
mdg_status mdg_permit_timing(const mdg_trial *trial, size_t first, mdg_error *error);

/* tune.c. The search for a back end's fastest variants on one case. docs/timing.md gives the method. */

typedef struct {
  mdg_target target;     /* with the winning settings; it has yet to pass the gates */
  const char *set_line;  /* "--set KEY=VALUE ...", or "" where the defaults won */
  const char *no_effect; /* the keys that made no difference, with blanks between them */
  double speedup;        /* over the bench's own target */
} mdg_tuning;

/* Searches the variants that the bench's target leaves open. Adds nothing to the record. */
mdg_status mdg_tune(mdg_arena *arena, const mdg_bench *bench, mdg_tuning *tuning, mdg_error *error);

/* Adds the result to the list `tuned` of the record's context. */
mdg_status mdg_record_tuning(const mdg_bench *bench, const mdg_tuning *tuning, mdg_error *error);

#endif
