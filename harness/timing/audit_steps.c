/* A batch of steps is too long for the reference to follow: it is slower, and trajectories part. So short runs are
 * timed too, the fastest of them is checked, and a step in a batch must take about as long as a step there. */
#include <dlfcn.h>
#include <inttypes.h>
#include <string.h>

#include "core/clock.h"
#include "harness/gates/opaque/gates.h"
#include "harness/model/model.h"
#include "harness/model/potentials/opaque.h"
#include "harness/records/record.h"
#include "harness/timing/audit.h"

/* What a call of `run` costs whatever its length drops out of the difference from a run of one step. */
enum { SHORT_RUN = 5 };

/* A plug-in brings its own CUDA runtime, so the harness goes to the driver, which all of them share. */
static void find_driver(mdg_audit *audit) {
  void *driver = audit->synchronize ? NULL : dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (driver) audit->synchronize = __extension__(int (*)(void)) dlsym(driver, "cuCtxSynchronize");
}

mdg_status mdg_audit_run(mdg_audit *audit, const mdg_instance *instance, int64_t steps, mdg_duration *took,
                         mdg_error *error) {
  find_driver(audit);
  MDG_TRY(MDG_CALL(instance, get_state, error, NULL, audit->before.state));
  MDG_TRY(mdg_time_run(instance, steps, took, error));
  MDG_TRY(mdg_audit_wait(audit, &took->real_seconds, error));
  const double begun = mdg_wall_seconds();
  MDG_TRY(MDG_CALL(instance, get_state, error, NULL, audit->after.state));
  took->real_seconds += mdg_audit_beyond_copy(audit, mdg_wall_seconds() - begun,
                                              mdg_state_bytes(audit->after.state, instance->system->atom_count));
  const size_t bytes = (size_t)instance->system->atom_count * sizeof(mdg_vec3);
  audit->moved = memcmp(audit->before.state->position, audit->after.state->position, bytes) != 0;
  return MDG_OK;
}

typedef struct {
  mdg_system start, end;      /* of the fastest short run */
  double one_step, short_run; /* the least seconds of each */
  mdg_samples samples;        /* per step of a short run */
} witness;

static mdg_status take_round(mdg_audit *audit, const mdg_instance *instance, witness *w, mdg_error *error) {
  mdg_duration took;
  MDG_TRY(mdg_audit_run(audit, instance, 1, &took, error));
  w->one_step = fmin(w->one_step, took.real_seconds);
  MDG_TRY(mdg_audit_run(audit, instance, SHORT_RUN, &took, error));
  w->samples.real_seconds[w->samples.count] = took.real_seconds / SHORT_RUN;
  w->samples.cpu_seconds[w->samples.count++] = took.cpu_seconds / SHORT_RUN;
  if (took.real_seconds >= w->short_run) return MDG_OK;
  w->short_run = took.real_seconds;
  mdg_state_copy(w->start.state, audit->before.state, w->start.atom_count);
  mdg_state_copy(w->end.state, audit->after.state, w->end.atom_count);
  return MDG_OK;
}

static double step_seconds(const witness *w) { return (w->short_run - w->one_step) / (SHORT_RUN - 1); }

static mdg_status follow_short_run(const mdg_audit *audit, const mdg_system *start, mdg_error *error) {
  if (mdg_is_opaque(start))
    return mdg_leapfrog_on_forces(audit->bench->target, start, SHORT_RUN, audit->after.state, error);
  MDG_SCOPED_INSTANCE(instance);
  MDG_TRY(mdg_instance_open(audit->reference, start, &instance, error));
  MDG_TRY(MDG_CALL(&instance, run, error, SHORT_RUN));
  return MDG_CALL(&instance, get_state, error, NULL, audit->after.state);
}

static mdg_status check_short_run(mdg_audit *audit, const witness *w, mdg_error *error) {
  MDG_TRY(follow_short_run(audit, &w->start, error));
  return mdg_audit_motion(audit, &w->start, SHORT_RUN, w->end.state, audit->after.state, MDG_LEAST_ERROR_SEEN,
                          "after its fastest timed run of five steps", error);
}

/* The short runs are without coupling, whose random numbers and phases the reference need not share. */
mdg_status mdg_audit_steps(mdg_session *session, mdg_error *error) {
  mdg_audit *audit = session->bench->audit;
  const bool batch_moved = audit->moved;
  MDG_SCOPED_ARENA(scratch);
  MDG_SCOPED_INSTANCE(instance);
  mdg_coupling coupling;
  const mdg_system system = mdg_uncoupled(session->bench->warm, &coupling);
  witness w = {.one_step = INFINITY, .short_run = INFINITY, .samples.iterations = SHORT_RUN};
  MDG_TRY(mdg_system_copy(&scratch, &system, &w.start, error));
  MDG_TRY(mdg_system_copy(&scratch, &system, &w.end, error));
  MDG_TRY(mdg_instance_start(session->bench->target, &system, &instance, error));
  bool doubted = false, needs_difference = false;
  while (w.samples.count < mdg_audit_rounds(doubted, needs_difference)) {
    if (w.samples.count >= MDG_AUDIT_ROUNDS) {
      mdg_sleep(MDG_AUDIT_PAUSE_SECONDS);
      /* The machine may have become busy since the batches were timed, so they are replaced by turns. */
      if (doubted) MDG_TRY(mdg_take_step_sample(session, w.samples.count % session->step.count, error));
    }
    MDG_TRY(take_round(audit, &instance, &w, error));
    const double allowed = MDG_AUDIT_SLACK * mdg_samples_median(&session->step) + mdg_audit_latency(audit);
    doubted = step_seconds(&w) > allowed;
    needs_difference = w.short_run / SHORT_RUN > allowed;
  }
  mdg_instance_close(&instance);
  MDG_TRY(check_short_run(audit, &w, error));
  if (audit->moved && !batch_moved)
    return MDG_FAIL(error, MDG_ERROR_UNSTABLE, "no atom moved in a timed run of %" PRId64 " steps",
                    session->step.iterations);
  if (!doubted) return MDG_OK;
  mdg_error_write(&audit->doubt,
                  "a step takes %.3g us in runs of %" PRId64
                  " steps, and %.3g us in runs of %d, which alone can be "
                  "checked. The row `step` is of those. A long run must do for each step what a short one does",
                  1e6 * mdg_samples_median(&session->step), session->step.iterations, 1e6 * step_seconds(&w),
                  SHORT_RUN);
  w.samples.count = session->step.count; /* which leaves the same room for later turns */
  session->step = w.samples;
  return MDG_OK;
}
