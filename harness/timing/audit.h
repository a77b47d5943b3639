/* What is timed is what was checked. A plug-in's timed calls get inputs that it has not seen, their outputs are held
 * to the reference, and its clock to the host's. docs/timing.md has the method and its limits.
 *
 * Of many timed calls, the fastest is the one that is checked: if that did all the work, no other gained by doing less.
 * A wrong output or an impossible time is MDG_ERROR_UNSTABLE. */
#ifndef MDG_HARNESS_TIMING_AUDIT_H
#define MDG_HARNESS_TIMING_AUDIT_H

#include <gsl/gsl_rng.h>

#include "harness/backends/feed.h"
#include "harness/gates/evaluate.h"
#include "harness/timing/session.h"

/* One call of a stage. */
typedef struct {
  mdg_system input, result; /* only a stage that moves atoms has a result */
  mdg_vec3 *step_start;     /* of a constraint solver */
  mdg_outputs forces;       /* and torques: the result of `forces`, and an input of `leapfrog` */
  double seconds;           /* infinite while there is no such call to check */
} mdg_timed_call;

typedef struct {
  mdg_stage stage;
  mdg_timed_call latest, fastest;
  mdg_outputs outputs; /* that the plug-in writes to */
} mdg_stage_calls;

struct mdg_audit {
  mdg_arena arena;
  const mdg_bench *bench;
  const mdg_target *reference;
  gsl_rng random;
  mdg_system before, after;                /* the states around the latest `run` */
  bool moved;                              /* whether they differ */
  int (*synchronize)(void);                /* the CUDA driver's; NULL while the plug-in has not loaded that */
  mdg_stage_calls *calls[MDG_STAGE_COUNT]; /* NULL for a stage that has not been called */
  mdg_worst worst;
  int64_t checked_calls;
  mdg_error doubt; /* why times of the plug-in's own were replaced; empty if none were */
};

/* audit.c */

/* Sets `bench->audit`. */
mdg_status mdg_audit_open(mdg_bench *bench, const mdg_target *reference, mdg_audit *audit, mdg_error *error);
void mdg_audit_close(mdg_audit *audit);
#define MDG_SCOPED_AUDIT(name) __attribute__((cleanup(mdg_audit_close))) mdg_audit name = {0}

/* Adds the check CASE-ATOMS/timing/BACKEND/PRECISION, if anything was timed. */
mdg_status mdg_audit_record(const mdg_audit *audit, mdg_error *error);

/* Waits for the work that is left on any CUDA stream, and adds the time that it took to `*seconds`. */
mdg_status mdg_audit_wait(const mdg_audit *audit, double *seconds, mdg_error *error);

bool mdg_audit_is_on_gpu(const mdg_audit *audit);
/* The most that starting work on the plug-in's device and waiting for it may take. */
double mdg_audit_latency(const mdg_audit *audit);
/* What is left of `seconds` after the most that it may take to copy `bytes` to the device or from it. */
double mdg_audit_beyond_copy(const mdg_audit *audit, double seconds, double bytes);

/* A time may be this many times shorter than that of a checked call before it is doubted. */
#define MDG_AUDIT_SLACK 1.5
/* A checked call is repeated at least this often. */
enum { MDG_AUDIT_ROUNDS = 3 };
/* How often in all, by what its least times say so far. `needs_difference`: a claim stands only once the time of a
 * short call is taken off that of a longer one. Too much is taken off if the short one was held up in every round. */
static inline int mdg_audit_rounds(bool doubted, bool needs_difference) {
  return doubted ? MDG_MAX_REPETITIONS : needs_difference ? 3 * MDG_AUDIT_ROUNDS : MDG_AUDIT_ROUNDS;
}
/* Before each of the later rounds, so that one burst of other work on the machine does not slow them all. */
#define MDG_AUDIT_PAUSE_SECONDS 0.02

/* audit_outputs.c */

/* Holds `got` to `expected`, within `share` of how far that is from `start->state` after so many steps. */
mdg_status mdg_audit_motion(mdg_audit *audit, const mdg_system *start, int64_t steps, const mdg_state *got,
                            const mdg_state *expected, double share, const char *occasion, mdg_error *error);
/* Holds each stage's fastest and latest calls to the reference, and forgets them. */
mdg_status mdg_audit_calls(mdg_audit *audit, mdg_error *error);

/* audit_steps.c */

/* mdg_time_run, with the work that is left on the device, or put off until the state is read. */
mdg_status mdg_audit_run(mdg_audit *audit, const mdg_instance *instance, int64_t steps, mdg_duration *took,
                         mdg_error *error);
/* Holds the session's `step` samples against short runs that are checked, and replaces them if they are too good. */
mdg_status mdg_audit_steps(mdg_session *session, mdg_error *error);

/* audit_calls.c */

/* Makes the plug-in's stages the session's kernels. */
void mdg_audit_use_host_clock(mdg_session *session);
/* `time_kernels` for those. */
mdg_status mdg_audit_time_calls(const mdg_session *session, uint64_t chosen, int32_t repeats, double *seconds,
                                mdg_error *error);

typedef struct {
  double first_repeat;      /* on the new input, by the plug-in's clock */
  double one_repeat, batch; /* that call of `time_kernels` and one of many repeats, by the host's */
} mdg_new_input_times;

/* The plug-in's own `time_kernels` on a new input. Its first repeat is kept for checking if it gives its forces. */
mdg_status mdg_audit_time_new_input(const mdg_session *session, uint64_t chosen, int32_t repeats,
                                    mdg_new_input_times *times, mdg_error *error);
bool mdg_audit_gets_timed_forces(const mdg_session *session);
/* For a trusted clock: times batches like those of a row on new inputs, and checks the forces that they leave. */
mdg_status mdg_audit_batches(const mdg_session *session, uint64_t chosen, int32_t repeats, mdg_error *error);

/* audit_clock.c */

/* `time_kernels`, with the work that it leaves on the device. `*host_seconds` is for the whole call. */
mdg_status mdg_audit_time_kernels(const mdg_audit *audit, const mdg_instance *instance, uint64_t chosen,
                                  int32_t repeats, double *seconds, double *host_seconds, mdg_error *error);
/* Holds the seconds per step that the plug-in's clock gave against the host's. `doubt` says why they are too few, or
 * is empty. `every_step` has the kernels that run at every step. */
mdg_status mdg_audit_clock(const mdg_session *session, uint64_t every_step, double claimed, mdg_error *doubt,
                           mdg_error *error);

#endif
