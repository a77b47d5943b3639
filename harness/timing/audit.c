#include "harness/timing/audit.h"

#include "core/clock.h"
#include "harness/model/model.h"
#include "harness/model/random.h"
#include "harness/records/record.h"

/* A launch and a wait on a GPU take about 10 us, and a copy with its own wait as long again. */
static const double GPU_LATENCY = 50e-6, HOST_LATENCY = 2e-6;
/* Bytes per second: a fifth of what a pageable copy to a GPU reaches, which leaves room to convert and to sort. */
static const double SLOWEST_COPY = 2e9;

mdg_status mdg_audit_open(mdg_bench *bench, const mdg_target *reference, mdg_audit *audit, mdg_error *error) {
  *audit = (mdg_audit){.bench = bench, .reference = reference};
  bench->audit = audit;
  MDG_TRY(mdg_system_copy(&audit->arena, bench->warm, &audit->before, error));
  MDG_TRY(mdg_system_copy(&audit->arena, bench->warm, &audit->after, error));
  return mdg_random_new(&audit->arena, bench->seed, &audit->random, error);
}

void mdg_audit_close(mdg_audit *audit) { mdg_arena_clear(&audit->arena); }

mdg_status mdg_audit_record(const mdg_audit *audit, mdg_error *error) {
  if (!audit->checked_calls) return MDG_OK;
  const mdg_bench *bench = audit->bench;
  char name[MDG_NAME_SIZE];
  mdg_record_name(name, bench->case_name, bench->warm->atom_count, "timing", bench->target);
  json_auto_t *details = json_pack("{s:I}", "checked_calls", (json_int_t)audit->checked_calls);
  const mdg_verdict verdict = *audit->doubt.message ? MDG_UNKNOWN : MDG_PASS;
  const mdg_check check = {name, verdict, mdg_worst_value(&audit->worst), 1, audit->doubt.message, details};
  return mdg_record_add_check(bench->record, &check, error);
}

/* A second wait, with nothing left to wait for, shows what the call itself takes. */
mdg_status mdg_audit_wait(const mdg_audit *audit, double *seconds, mdg_error *error) {
  enum { NOT_INITIALIZED = 3, NO_CONTEXT = 201 }; /* the driver's ways to say that this thread uses no device */
  if (!audit->synchronize) return MDG_OK;
  const double begun = mdg_wall_seconds();
  const int result = audit->synchronize();
  const double idle = mdg_wall_seconds();
  (void)audit->synchronize();
  *seconds += fmax(0, (idle - begun) - (mdg_wall_seconds() - idle));
  if (result == 0 || result == NOT_INITIALIZED || result == NO_CONTEXT) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_DEVICE, "work that the plug-in left on the device ended with CUDA error %d", result);
}

bool mdg_audit_is_on_gpu(const mdg_audit *audit) {
  return audit->bench->target->backend->uses_gpu || audit->synchronize;
}

double mdg_audit_latency(const mdg_audit *audit) { return mdg_audit_is_on_gpu(audit) ? GPU_LATENCY : HOST_LATENCY; }

double mdg_audit_beyond_copy(const mdg_audit *audit, double seconds, double bytes) {
  return fmax(0, seconds - mdg_audit_latency(audit) - bytes / SLOWEST_COPY);
}
