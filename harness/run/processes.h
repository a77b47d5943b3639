/* Timing in fresh processes. Where memory lands and what the driver chooses stay fixed within a process, so its own
 * repetitions understate how far two runs differ. */
#ifndef MDG_HARNESS_RUN_PROCESSES_H
#define MDG_HARNESS_RUN_PROCESSES_H

#include "harness/gates/gates.h"
#include "harness/run/campaign.h"
#include "harness/timing/timing.h"

/* What a run takes when it is to be compared and --processes is not given. */
enum { MDG_TRACKING_PROCESSES = 5 };

/* The commands of the mdgauge program that it runs in those processes. */
#define MDG_PROBE_COMMAND "plugin-probe"
#define MDG_PROCESS_COMMAND "timing-process"

/* What the second does, with the request's first case, and the two files that it shares with its parent. */
mdg_status mdg_serve_parent(const mdg_call *call, const char *state_path, const char *rows_path, mdg_error *error);

/* Times the bench: here, or under --processes with each repetition from a process of its own.
 * `scaling_threads` is the most threads of the scaling rows, or 0 for none. */
mdg_status mdg_time_job(const mdg_call *call, const mdg_job *job, const mdg_bench *bench, int32_t scaling_threads,
                        mdg_error *error);

/* Appends to `records` one from each process. They time the bench; or, if `gate` is not empty, one runs that gate.
 * The request's own `plugin` has no file for a process to load, so its record is made here. */
mdg_status mdg_run_processes(const mdg_call *call, const mdg_job *job, const mdg_bench *bench, const char *gate,
                             int32_t scaling_threads, json_t *records, mdg_error *error);

/* turns.c. Timing several back ends by turns, so that a drift in clocks or load falls on all alike. docs/timing.md has
 * the method. */

/* A target of the case. One that is not `timed` needs only `trial`, and is named as unranked. */
typedef struct {
  mdg_trial trial;
  bool timed;
  mdg_bench bench;
  int32_t scaling_threads; /* as for mdg_time_job */
} mdg_rival;

/* Adds their rows, with a repetition for each round. One that fails in a turn gets a `timing` check and no rows, and
 * the others go on. The case's checks start at number `first_check`. */
mdg_status mdg_time_by_turns(const mdg_call *call, const mdg_job *job, const mdg_rival *rivals, int32_t count,
                             size_t first_check, mdg_error *error);

#endif
