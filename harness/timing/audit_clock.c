/* A plug-in's own clock leaves out copies and launches, which is why it is wanted. It may also leave out the work. */
#include "core/clock.h"
#include "harness/timing/audit.h"

/* Clocks tick coarsely, and run a little apart. */
static const double TICK = 1e-6, RATE_ERROR = 0.01;
/* Each repeat may be launched twice, to warm up, and recorded in a graph first. */
static const double GPU_BATCH_SLACK = 2 * MDG_AUDIT_SLACK, RECORDING_SECONDS = 10e-6;
/* No GPU runs a kernel in less; back to back in a graph, an empty one takes about 1 us. */
static const double SHORTEST_KERNEL = 0.2e-6;
static const double BATCH_SECONDS = 1e-3, MOST_REPEATS = 50;

mdg_status mdg_audit_time_kernels(const mdg_audit *audit, const mdg_instance *instance, uint64_t chosen,
                                  int32_t repeats, double *seconds, double *host_seconds, mdg_error *error) {
  double left = 0;
  const double begun = mdg_wall_seconds();
  MDG_TRY(MDG_CALL(instance, time_kernels, error, chosen, repeats, seconds));
  *host_seconds = mdg_wall_seconds() - begun;
  MDG_TRY(mdg_audit_wait(audit, &left, error));
  *host_seconds += left;
  if (*seconds * repeats > (1 + RATE_ERROR) * *host_seconds + TICK)
    return MDG_FAIL(error, MDG_ERROR_UNSTABLE,
                    "its clock is false: `time_kernels` gave %.3g us for each of %d repeats, and the whole call took "
                    "%.3g us by the host's clock",
                    1e6 * *seconds, repeats, 1e6 * *host_seconds);
  if (left > mdg_audit_latency(audit)) *seconds += left / repeats;
  return MDG_OK;
}

/* The least seconds seen of each. */
typedef struct {
  double calls; /* one checked call of each stage, by the host's clock */
  mdg_new_input_times own;
} witness;

static mdg_status take_round(const mdg_session *session, uint64_t chosen, int32_t repeats, witness *least,
                             mdg_error *error) {
  witness w;
  MDG_TRY(mdg_audit_time_calls(session, UINT64_MAX, 1, &w.calls, error));
  MDG_TRY(mdg_audit_time_new_input(session, chosen, repeats, &w.own, error));
  least->calls = fmin(least->calls, w.calls);
  least->own.first_repeat = fmin(least->own.first_repeat, w.own.first_repeat);
  least->own.one_repeat = fmin(least->own.one_repeat, w.own.one_repeat);
  least->own.batch = fmin(least->own.batch, w.own.batch);
  return MDG_OK;
}

/* What speaks against the claim, or NULL. `per_repeat` is by the host's clock; `*seconds` is what was seen instead. */
static const char *objection(const mdg_session *session, const witness *w, double per_repeat, double claimed,
                             double *seconds) {
  const mdg_audit *audit = session->bench->audit;
  const bool on_gpu = mdg_audit_is_on_gpu(audit);
  *seconds = w->own.first_repeat;
  if (*seconds > MDG_AUDIT_SLACK * claimed + mdg_audit_latency(audit))
    return "for the first repeat on a new input. Each repeat must do the whole work, and none of it in `set_state`";

  *seconds = fmin(w->calls, per_repeat);
  const double recording = on_gpu ? RECORDING_SECONDS * session->kernel_count : mdg_audit_latency(audit);
  if (*seconds > (on_gpu ? GPU_BATCH_SLACK : MDG_AUDIT_SLACK) * claimed + recording)
    return "per repeat by the host's clock. Start and stop its clock on the stream that does the work, and wait for it";
  if (mdg_audit_gets_timed_forces(session)) return NULL;

  *seconds = w->calls;
  const double results =
      (double)session->bench->warm->atom_count * sizeof(mdg_vec3) * (session->bench->warm->inertia ? 2 : 1);
  const bool too_short = on_gpu && claimed < SHORTEST_KERNEL;
  if (too_short || mdg_audit_beyond_copy(audit, *seconds, results) > MDG_AUDIT_SLACK * claimed)
    return "for a checked call, which its copies do not explain. List all of the work as kernels, or provide "
           "`get_timed_forces` so that the timed kernels are checked themselves";
  return NULL;
}

mdg_status mdg_audit_clock(const mdg_session *session, uint64_t every_step, double claimed, mdg_error *doubt,
                           mdg_error *error) {
  mdg_audit *audit = session->bench->audit;
  const int32_t repeats = (int32_t)fmax(2, fmin(MOST_REPEATS, BATCH_SECONDS / claimed));
  witness w = {INFINITY, {INFINITY, INFINITY, INFINITY}};
  const char *against = NULL;
  bool needs_difference = false;
  double seen = 0;
  for (int round = 0; round < mdg_audit_rounds(against != NULL, needs_difference); round++) {
    if (round >= MDG_AUDIT_ROUNDS) mdg_sleep(MDG_AUDIT_PAUSE_SECONDS);
    MDG_TRY(take_round(session, every_step, repeats, &w, error));
    needs_difference = objection(session, &w, w.own.batch / repeats, claimed, &seen) != NULL;
    against = objection(session, &w, (w.own.batch - w.own.one_repeat) / (repeats - 1), claimed, &seen);
  }
  MDG_TRY(mdg_audit_calls(audit, error));
  *doubt->message = '\0';
  if (against)
    mdg_error_write(doubt, "its own clock gives %.3g us per step, against %.3g us %s. The rows are by the host's clock",
                    1e6 * claimed, 1e6 * seen, against);
  return MDG_OK;
}
