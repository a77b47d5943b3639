/* One instance being timed: what the files of this folder share. */
#ifndef MDG_HARNESS_TIMING_SESSION_H
#define MDG_HARNESS_TIMING_SESSION_H

#include "harness/timing/samples.h"
#include "harness/timing/timing.h"

typedef struct {
  const mdg_bench *bench;
  const mdg_instance *instance;
  int32_t threads; /* on the host */
  mdg_samples step;
  double builds_per_step; /* of the list, while `step` was sampled */
  double prunes_per_step;
  mdg_counters counters; /* when `step` ended; zeros where the back end has none */
  int32_t kernel_count;
  mdg_kernel kernels[MDG_MAX_KERNELS];
  bool by_host; /* the kernels are a plug-in's stages, timed by the host's clock around each call */
} mdg_session;

/* What one MD step must move and compute. */
typedef struct {
  double bytes, flops;
} mdg_work;

typedef struct {
  const char *name;
  const char *stage; /* that a kernel belongs to; NULL in a stage's own row */
  const mdg_samples *samples;
  mdg_work work;
} mdg_row;

typedef struct {
  double real_seconds, cpu_seconds;
} mdg_duration;

/* step.c: the clocks around one call of `run`. */
mdg_status mdg_time_run(const mdg_instance *instance, int64_t steps, mdg_duration *took, mdg_error *error);
/* Fills `step`, `builds_per_step`, `prunes_per_step` and `counters`, in about `budget` seconds. */
mdg_status mdg_sample_steps(mdg_session *session, double budget, mdg_error *error);
/* Times one more batch as the sample `index` of `step`, whose count stays. */
mdg_status mdg_take_step_sample(mdg_session *session, int32_t index, mdg_error *error);
/* After a pause: runs one batch to warm up, and adds `count` samples, for which there must be room. */
mdg_status mdg_sample_steps_again(mdg_session *session, int32_t count, mdg_error *error);

/* timing.c: starts `instance`, which the caller closes, and samples its steps for about `budget` seconds. */
mdg_status mdg_session_start(const mdg_bench *bench, double budget, mdg_instance *instance, mdg_session *session,
                             mdg_error *error);

/* kernels.c: samples each stage and kernel, in about `budget` seconds, and adds their rows. */
mdg_status mdg_sample_kernels(mdg_session *session, double budget, mdg_error *error);

/* session.c */

/* The session's device now; zeros where the back end does not describe it. */
mdg_status mdg_session_device(const mdg_session *session, mdg_device *device, mdg_error *error);
double mdg_calls_per_step(const mdg_session *session, int32_t kernel);
/* Of the kernels whose bits are set. */
mdg_work mdg_work_per_step(const mdg_session *session, uint64_t chosen);
/* Adds `time_step_fs` and `ns_per_day` to a whole step's counters, if the system's time is real. False on failure. */
bool mdg_add_simulated_time(json_t *counters, const mdg_system *system, const mdg_samples *step);
/* `suffix` is added to the row's name. */
mdg_status mdg_add_row(const mdg_session *session, const mdg_row *row, const char *suffix, mdg_error *error);
mdg_status mdg_add_step_row(const mdg_session *session, const char *suffix, mdg_error *error);

#endif
