#include "harness/timing/timing.h"

#include <inttypes.h>

#include "harness/records/record.h"
#include "harness/timing/audit.h"

static const double STEP_SHARE = 0.65; /* of the time limit; the kernels get the rest */

mdg_status mdg_session_start(const mdg_bench *bench, double budget, mdg_instance *instance, mdg_session *session,
                             mdg_error *error) {
  const mdg_backend *backend = bench->target->backend;
  *session = (mdg_session){.bench = bench, .instance = instance};
  mdg_device device;
  MDG_TRY(mdg_session_device(session, &device, error));
  session->threads = !backend->uses_gpu && device.processor_count > 0 ? device.processor_count : 1;
  MDG_TRY(mdg_instance_start(bench->target, bench->warm, instance, error));
  MDG_TRY(mdg_sample_steps(session, budget, error));
  if (backend->list_kernels) MDG_TRY(MDG_CALL(instance, list_kernels, error, session->kernels, &session->kernel_count));
  return MDG_OK;
}

/* Starts `instance`, samples its steps, and adds their row, whose name ends in `suffix`. */
static mdg_status time_steps(const mdg_bench *bench, const char *suffix, mdg_instance *instance, mdg_session *session,
                             mdg_error *error) {
  char name[MDG_NAME_SIZE];
  mdg_record_name(name, bench->case_name, bench->warm->atom_count, "step", bench->target);
  MDG_PROGRESS(bench->log, "timing %s%s", name, suffix);
  MDG_TRY(mdg_session_start(bench, STEP_SHARE * bench->time_limit, instance, session, error));
  return mdg_add_step_row(session, suffix, error);
}

mdg_status mdg_time_target(const mdg_bench *bench, mdg_error *error) {
  const mdg_backend *backend = bench->target->backend;
  MDG_SCOPED_INSTANCE(instance);
  mdg_session session;
  MDG_TRY(time_steps(bench, "", &instance, &session, error));
  if (session.step.throttled) MDG_NOTE(bench->log, "the device was throttled while it was timed");
  if (session.builds_per_step > 0 && session.builds_per_step * (double)session.step.iterations < 1)
    MDG_NOTE(bench->log, "a batch of %" PRId64 " steps is shorter than a list's life; a longer --time-limit helps",
             session.step.iterations);
  if (bench->audit && mdg_adapter_of(bench->target)->rest && !backend->time_kernels) mdg_audit_use_host_clock(&session);
  if (session.kernel_count > 0 && (session.by_host || backend->time_kernels))
    return mdg_sample_kernels(&session, (1 - STEP_SHARE) * bench->time_limit, error);
  MDG_NOTE(bench->log, "back end %s does not time its kernels", backend->name);
  return MDG_OK;
}

static mdg_status time_on_threads(const mdg_bench *bench, int32_t threads, mdg_error *error) {
  mdg_target target = *bench->target;
  target.options.threads = threads;
  mdg_bench narrowed = *bench;
  narrowed.target = &target;
  narrowed.ceilings = (mdg_ceilings){0, 0}; /* they were measured on another number of threads */
  char suffix[32];
  (void)snprintf(suffix, sizeof suffix, "/threads=%d", threads);
  MDG_SCOPED_INSTANCE(instance);
  mdg_session session;
  return time_steps(&narrowed, suffix, &instance, &session, error);
}

mdg_status mdg_time_scaling(const mdg_bench *bench, int32_t most_threads, mdg_error *error) {
  for (int32_t threads = 1; threads < most_threads; threads *= 2) MDG_TRY(time_on_threads(bench, threads, error));
  return time_on_threads(bench, most_threads, error);
}
