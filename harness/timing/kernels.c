/* Stages and kernels, by the device's clock, between stretches of real steps.
 *
 * A probe is a set of kernels that are timed together. Each kernel has one, and each stage one for its kernels of
 * each cadence: every step, each pruning and each list build. Rows with the same set share the probe. */
#include <string.h>

#include "core/clock.h"
#include "harness/model/random.h"
#include "harness/timing/audit.h"
#include "mdgauge/arena.h"

/* A batch of repeats is long against the microseconds that starting and stopping a device's clock takes. */
static const double BATCH_SECONDS = 1e-3, MAX_REPEATS = 200;
static const double STRETCH_SHARE = 0.25; /* of the budget */

enum { EVERY_STEP, AT_PRUNE, AT_LIST_BUILD, CADENCES };

typedef struct {
  uint64_t chosen;
  double calls_per_step;
  int32_t repeats;
  double real_seconds, cpu_seconds; /* per step, in the latest repetition */
} probe;

typedef struct {
  char name[48];
  const char *stage; /* NULL for a stage */
  uint64_t chosen;
  const probe *probes[CADENCES]; /* NULL where it has no such kernels */
  mdg_samples samples;
} subject;

typedef struct {
  const mdg_session *session;
  uint64_t of_cadence[CADENCES]; /* the kernels */
  int32_t probe_count, subject_count;
  probe probes[2 * MDG_MAX_KERNELS];
  subject subjects[2 * MDG_MAX_KERNELS];
} schedule;

static const probe *probe_for(schedule *plan, uint64_t chosen) {
  const double calls_per_step = chosen ? mdg_calls_per_step(plan->session, __builtin_ctzll(chosen)) : 0;
  if (calls_per_step == 0) return NULL;
  for (int32_t p = 0; p < plan->probe_count; p++)
    if (plan->probes[p].chosen == chosen) return &plan->probes[p];
  plan->probes[plan->probe_count] = (probe){.chosen = chosen, .calls_per_step = calls_per_step};
  return &plan->probes[plan->probe_count++];
}

static void add_subject(schedule *plan, const char *name, const char *suffix, const char *stage, uint64_t chosen) {
  subject made = {.stage = stage, .chosen = chosen};
  (void)snprintf(made.name, sizeof made.name, "%s%s", name, suffix);
  bool runs = false;
  for (int cadence = 0; cadence < CADENCES; cadence++) {
    made.probes[cadence] = probe_for(plan, chosen & plan->of_cadence[cadence]);
    runs |= made.probes[cadence] != NULL;
  }
  if (runs) plan->subjects[plan->subject_count++] = made;
}

static uint64_t kernels_of_stage(const mdg_session *session, const char *stage) {
  uint64_t chosen = 0;
  for (int32_t k = 0; k < session->kernel_count; k++)
    if (strcmp(session->kernels[k].stage, stage) == 0) chosen |= UINT64_C(1) << k;
  return chosen;
}

/* Each stage, followed by its kernels. Kernels without a stage are not added up. */
static void make_schedule(const mdg_session *session, schedule *plan) {
  const mdg_kernel *kernels = session->kernels;
  plan->session = session;
  for (int32_t k = 0; k < session->kernel_count; k++)
    plan->of_cadence[kernels[k].per_prune        ? AT_PRUNE
                     : kernels[k].per_list_build ? AT_LIST_BUILD
                                                 : EVERY_STEP] |= UINT64_C(1) << k;
  for (int32_t first = 0; first < session->kernel_count; first++) {
    const char *stage = kernels[first].stage;
    const uint64_t members = kernels_of_stage(session, stage);
    if (__builtin_ctzll(members) != first) continue;
    if (*stage) add_subject(plan, stage, "", NULL, members);
    for (int32_t k = first; k < session->kernel_count; k++) {
      /* Two rows must not share a name. */
      const bool taken = kernels_of_stage(session, kernels[k].name) || strcmp(kernels[k].name, "step") == 0;
      if (members >> k & 1) add_subject(plan, kernels[k].name, taken ? "-kernel" : "", stage, UINT64_C(1) << k);
    }
  }
}

static mdg_status run_probe(const mdg_session *session, probe *timed, double *call_seconds, mdg_error *error) {
  const mdg_instance *instance = session->instance;
  const double cpu_start = mdg_cpu_seconds();
  *call_seconds = NAN;
  if (session->by_host) {
    MDG_TRY(mdg_audit_time_calls(session, timed->chosen, timed->repeats, call_seconds, error));
  } else if (session->bench->audit) {
    double by_host;
    MDG_TRY(mdg_audit_time_kernels(session->bench->audit, instance, timed->chosen, timed->repeats, call_seconds,
                                   &by_host, error));
  } else {
    MDG_TRY(MDG_CALL(instance, time_kernels, error, timed->chosen, timed->repeats, call_seconds));
  }
  if (!(*call_seconds > 0 && isfinite(*call_seconds)))
    return MDG_FAIL(error, MDG_ERROR_DEVICE, "back end %s timed a kernel at %g s", instance->backend->name,
                    *call_seconds);
  timed->real_seconds = timed->calls_per_step * *call_seconds;
  timed->cpu_seconds = timed->calls_per_step * (mdg_cpu_seconds() - cpu_start) / timed->repeats;
  return MDG_OK;
}

/* Also the probe's warm-up. A short batch overstates a call, so the estimate is repeated until a batch is long. */
static mdg_status choose_repeats(const mdg_session *session, probe *timed, mdg_error *error) {
  double call_seconds;
  timed->repeats = 1;
  /* The first call may load the kernel. */
  MDG_TRY(run_probe(session, timed, &call_seconds, error));
  if (call_seconds > 100 * BATCH_SECONDS) return MDG_OK;
  for (;;) {
    MDG_TRY(run_probe(session, timed, &call_seconds, error));
    if (timed->repeats * call_seconds >= BATCH_SECONDS || timed->repeats >= MAX_REPEATS) return MDG_OK;
    timed->repeats = (int32_t)fmin(MAX_REPEATS, ceil(1.2 * BATCH_SECONDS / call_seconds));
  }
}

/* Building the list makes it new, so the kernels that must see it at its present age go first. */
static mdg_status run_probes(schedule *plan, mdg_error *error) {
  for (int cadence = 0; cadence < CADENCES; cadence++)
    for (int32_t p = 0; p < plan->probe_count; p++) {
      probe *timed = &plan->probes[p];
      double call_seconds;
      if (timed->chosen & plan->of_cadence[cadence]) MDG_TRY(run_probe(plan->session, timed, &call_seconds, error));
    }
  return MDG_OK;
}

static void take_sample(subject *row, bool throttled) {
  mdg_samples *samples = &row->samples;
  for (int cadence = 0; cadence < CADENCES; cadence++) {
    const probe *timed = row->probes[cadence];
    if (!timed) continue;
    samples->real_seconds[samples->count] += timed->real_seconds;
    samples->cpu_seconds[samples->count] += timed->cpu_seconds;
    if (!samples->iterations) samples->iterations = timed->repeats;
  }
  samples->throttled |= throttled;
  samples->count++;
}

/* One life of the list, so that a stretch of random length leaves it at a random age; less if time is short. */
static unsigned long longest_stretch(const mdg_session *session, double budget) {
  const double life = session->builds_per_step > 0 ? 1 / session->builds_per_step : (double)session->step.iterations;
  const double affordable = 2 * STRETCH_SHARE * budget / MDG_MIN_REPETITIONS / mdg_samples_median(&session->step);
  return (unsigned long)ceil(fmin(life, affordable));
}

static mdg_status sample(schedule *plan, const gsl_rng *random, double budget, mdg_error *error) {
  const mdg_session *session = plan->session;
  const double deadline = mdg_wall_seconds() + budget;
  for (int32_t p = 0; p < plan->probe_count; p++) MDG_TRY(choose_repeats(session, &plan->probes[p], error));
  for (bool enough = false; !enough;) {
    const unsigned long stretch = 1 + gsl_rng_uniform_int(random, longest_stretch(session, budget));
    mdg_device device;
    MDG_TRY(MDG_CALL(session->instance, run, error, (int64_t)stretch));
    MDG_TRY(run_probes(plan, error));
    MDG_TRY(mdg_session_device(session, &device, error));
    enough = true;
    for (int32_t s = 0; s < plan->subject_count; s++) {
      take_sample(&plan->subjects[s], device.throttled);
      enough &= mdg_samples_suffice(&plan->subjects[s].samples, mdg_wall_seconds() >= deadline);
    }
  }
  return MDG_OK;
}

/* The seconds per step that the rows claim: the lesser of what the stages and the kernels add up to. */
static double claimed_seconds(const schedule *plan) {
  double stages = 0, kernels = 0;
  for (const subject *row = plan->subjects; row < plan->subjects + plan->subject_count; row++) {
    const double seconds = mdg_samples_median(&row->samples);
    if (row->stage) kernels += seconds;
    if (!row->stage || !*row->stage) stages += seconds; /* no stage's row holds a kernel that names none */
  }
  return fmin(stages, kernels);
}

static mdg_status sample_once(mdg_arena *arena, const mdg_session *session, double budget, schedule **plan,
                              mdg_error *error) {
  gsl_rng random;
  MDG_TRY(mdg_random_new(arena, session->bench->seed, &random, error));
  MDG_NEW(arena, *plan, 1, error);
  make_schedule(session, *plan);
  return sample(*plan, &random, budget, error);
}

/* If a row is noisy, all are measured again, and a noisy one keeps the narrower of its two sets of samples. */
static mdg_status sample_anew(mdg_arena *arena, const mdg_session *session, double budget, schedule **plan,
                              mdg_error *error) {
  const double start = mdg_wall_seconds();
  MDG_TRY(sample_once(arena, session, budget, plan, error));
  const double seconds = mdg_wall_seconds() - start;
  schedule *again = NULL;
  for (int32_t s = 0; s < (*plan)->subject_count; s++) {
    mdg_samples *first = &(*plan)->subjects[s].samples;
    if (!mdg_samples_want_repeating(first, seconds, budget)) continue;
    if (!again) MDG_TRY(sample_once(arena, session, budget, &again, error));
    const mdg_samples *second = &again->subjects[s].samples;
    if (mdg_samples_spread(second) < mdg_samples_spread(first)) *first = *second;
  }
  return MDG_OK;
}

/* Times that the host's clock does not bear out are taken once more, since the machine may have become busy between
 * the two. After that, the session goes over to the host's clock. */
static mdg_status hold_to_host_clock(mdg_arena *arena, mdg_session *session, double budget, schedule **plan,
                                     mdg_error *error) {
  enum { ATTEMPTS = 2 };
  for (int attempt = 1; !session->by_host; attempt++) {
    mdg_error doubt;
    MDG_TRY(mdg_audit_clock(session, (*plan)->of_cadence[EVERY_STEP], claimed_seconds(*plan), &doubt, error));
    if (!*doubt.message) break;
    if (attempt == ATTEMPTS) {
      session->bench->audit->doubt = doubt;
      mdg_audit_use_host_clock(session);
    }
    MDG_TRY(sample_anew(arena, session, budget, plan, error));
  }
  return MDG_OK;
}

mdg_status mdg_sample_kernels(mdg_session *session, double budget, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  schedule *plan;
  MDG_TRY(sample_anew(&scratch, session, budget, &plan, error));
  if (session->bench->audit && mdg_adapter_of(session->bench->target)->has_trusted_clock) {
    MDG_TRY(mdg_audit_batches(session, plan->probes[0].chosen, plan->probes[0].repeats, error));
  } else if (session->bench->audit) {
    MDG_TRY(hold_to_host_clock(&scratch, session, budget, &plan, error));
  }
  if (session->by_host) MDG_TRY(mdg_audit_calls(session->bench->audit, error));
  if (plan->of_cadence[AT_LIST_BUILD] && session->builds_per_step == 0)
    MDG_NOTE(session->bench->log, "no list was built during the timed steps, so no row holds the cost of a build");

  for (int32_t s = 0; s < plan->subject_count; s++) {
    const subject *timed = &plan->subjects[s];
    const mdg_row row = {timed->name, timed->stage, &timed->samples, mdg_work_per_step(session, timed->chosen)};
    MDG_TRY(mdg_add_row(session, &row, "", error));
  }
  return MDG_OK;
}
