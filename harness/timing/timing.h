/* Timing a back end through its table. docs/timing.md gives the method. */
#ifndef MDG_HARNESS_TIMING_TIMING_H
#define MDG_HARNESS_TIMING_TIMING_H

#include <jansson.h>

#include "core/log.h"
#include "harness/backends/instance.h"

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

#endif
