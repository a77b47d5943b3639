/* The whole step: the wall clock around batches of `run`. */
#include "core/clock.h"
#include "harness/timing/audit.h"

/* A batch is long against the clock and the wait for the device, and holds enough list builds that one more or fewer
 * hardly shows. */
static const double BATCH_SECONDS = 0.02, BATCH_STEPS = 200, BATCH_BUILDS = 10;
/* A slow target may overrun its budget by this factor to keep so many steps in a batch. */
static const double OVERRUN = 3.5, SHORT_BATCH_STEPS = 16;
static const double WARM_UP_SHARE = 0.15;

typedef struct {
  double real_seconds, cpu_seconds; /* per step */
  int64_t list_builds;
} batch;

mdg_status mdg_time_run(const mdg_instance *instance, int64_t steps, mdg_duration *took, mdg_error *error) {
  const double cpu_start = mdg_cpu_seconds(), start = mdg_wall_seconds();
  MDG_TRY(MDG_CALL(instance, run, error, steps));
  took->real_seconds = mdg_wall_seconds() - start;
  took->cpu_seconds = mdg_cpu_seconds() - cpu_start;
  return MDG_OK;
}

static mdg_status run_batch(mdg_session *session, int64_t steps, batch *result, mdg_error *error) {
  const mdg_instance *instance = session->instance;
  const int64_t earlier_builds = session->counters.list_builds;
  mdg_duration took;
  MDG_TRY(session->bench->audit ? mdg_audit_run(session->bench->audit, instance, steps, &took, error)
                                : mdg_time_run(instance, steps, &took, error));
  result->real_seconds = fmax(took.real_seconds, 1e-9) / (double)steps;
  result->cpu_seconds = took.cpu_seconds / (double)steps;
  if (instance->backend->get_counters) MDG_TRY(MDG_CALL(instance, get_counters, error, &session->counters));
  result->list_builds = session->counters.list_builds - earlier_builds;
  return MDG_OK;
}

static int64_t batch_length(double step_seconds, double list_life, double budget) {
  const double affordable = budget / MDG_MIN_REPETITIONS / step_seconds;
  const double wanted = fmax(BATCH_STEPS, BATCH_BUILDS * list_life);
  const double least = fmax(BATCH_SECONDS / step_seconds, fmin(SHORT_BATCH_STEPS, OVERRUN * affordable));
  return (int64_t)ceil(fmax(least, fmin(wanted, affordable)));
}

/* Runs ever longer batches, which raises the clocks and fills the caches, and chooses a length from the last. */
static mdg_status warm_up(mdg_session *session, double budget, int64_t *length, mdg_error *error) {
  batch last;
  /* The first step may compile, allocate or record a graph, so its time says nothing. */
  MDG_TRY(run_batch(session, 1, &last, error));
  const double deadline = mdg_wall_seconds() + WARM_UP_SHARE * budget;
  for (int64_t steps = 1;; steps *= 2) {
    MDG_TRY(run_batch(session, steps, &last, error));
    const double seconds = (double)steps * last.real_seconds;
    const bool long_enough = (double)steps >= BATCH_STEPS && seconds >= BATCH_SECONDS;
    if (!long_enough && mdg_wall_seconds() + seconds < deadline) continue;
    const double list_life = (double)steps / fmax((double)last.list_builds, 1);
    *length = batch_length(last.real_seconds, list_life, (1 - WARM_UP_SHARE) * budget);
    return MDG_OK;
  }
}

mdg_status mdg_take_step_sample(mdg_session *session, int32_t index, mdg_error *error) {
  mdg_samples *samples = &session->step;
  batch timed;
  mdg_device device;
  MDG_TRY(run_batch(session, samples->iterations, &timed, error));
  MDG_TRY(mdg_session_device(session, &device, error));
  samples->real_seconds[index] = timed.real_seconds;
  samples->cpu_seconds[index] = timed.cpu_seconds;
  samples->throttled |= device.throttled;
  return MDG_OK;
}

static mdg_status add_sample(mdg_session *session, mdg_error *error) {
  MDG_TRY(mdg_take_step_sample(session, session->step.count, error));
  session->step.count++;
  return MDG_OK;
}

/* Replaces any earlier samples. */
static mdg_status sample_until(mdg_session *session, double deadline, mdg_error *error) {
  mdg_samples *samples = &session->step;
  *samples = (mdg_samples){.iterations = samples->iterations};
  const mdg_counters before = session->counters;
  do {
    MDG_TRY(add_sample(session, error));
  } while (!mdg_samples_suffice(samples, mdg_wall_seconds() >= deadline));
  const double steps = (double)(samples->count * samples->iterations);
  session->builds_per_step = (double)(session->counters.list_builds - before.list_builds) / steps;
  session->prunes_per_step = (double)(session->counters.prunes - before.prunes) / steps;
  return MDG_OK;
}

mdg_status mdg_sample_steps(mdg_session *session, double budget, mdg_error *error) {
  const double start = mdg_wall_seconds();
  MDG_TRY(warm_up(session, budget, &session->step.iterations, error));
  MDG_TRY(sample_until(session, start + budget, error));
  if (mdg_samples_want_repeating(&session->step, mdg_wall_seconds() - start, budget)) {
    const mdg_samples first = session->step;
    MDG_TRY(sample_until(session, mdg_wall_seconds() + budget, error));
    if (mdg_samples_spread(&first) < mdg_samples_spread(&session->step)) session->step = first;
  }
  return session->bench->audit ? mdg_audit_steps(session, error) : MDG_OK;
}

mdg_status mdg_sample_steps_again(mdg_session *session, int32_t count, mdg_error *error) {
  batch unused;
  MDG_TRY(run_batch(session, session->step.iterations, &unused, error));
  for (int32_t n = 0; n < count; n++) MDG_TRY(add_sample(session, error));
  return session->bench->audit ? mdg_audit_steps(session, error) : MDG_OK;
}
