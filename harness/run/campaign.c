/* Running a plan: for each case one warm-up, then for each target its gates and its timings. */
#include "harness/run/campaign.h"

#include <inttypes.h>
#include <string.h>

#include "core/json.h"
#include "core/words.h"
#include "harness/backends/adapter.h"
#include "harness/gates/each.h"
#include "harness/gates/gates.h"
#include "harness/records/record.h"
#include "harness/run/ahead.h"
#include "harness/run/isolate.h"
#include "harness/run/keep.h"
#include "harness/run/nightly.h"
#include "harness/run/processes.h"
#include "harness/run/provenance.h"
#include "harness/timing/audit.h"
#include "harness/timing/timing.h"

enum { MOST_ATOMS_WARMED_ON_REFERENCE = 20000 };

typedef struct {
  bool described;
  mdg_device device;
  mdg_ceilings ceilings;
} machine;

typedef struct {
  const mdg_call *call;
  mdg_peers *peers;
  const char *warm_path;
  mdg_ahead *ahead;
  mdg_shard shard;
  bool any_timed;
  mdg_target reference;
  mdg_candidate candidates[MDG_MAX_TARGETS];
  machine machines[MDG_MAX_TARGETS];
  int32_t target_count;
  json_t *record;
  json_t *finished; /* the arguments of each case so far, by the name that it has in the record */
} campaign;

/* A job under way. */
typedef struct {
  const mdg_job *job;
  mdg_case *input;
  int64_t atoms; /* those asked for, until the case is read */
  mdg_system warm;
  mdg_gate_cache *cache;
  mdg_checked_job *checked; /* NULL unless its gates have run ahead */
  /* What is being done, and on what: an error is recorded under these. */
  const char *part;
  const mdg_target *target;
  mdg_rival *rival; /* the target's place in the turns; NULL if it is timed at once */
} visit;

static bool is_chosen(const mdg_names *names, const mdg_gate *gate, const visit *at) {
  if (at->job->for_speedup && mdg_choice_index("forces|constraints", gate->name) < 0) return false;
  for (int64_t n = 0; n < names->count; n++)
    if (strcmp(names->at[n], gate->name) == 0) return true;
  return names->count == 0 && mdg_gate_is_usual(gate, at->target, &at->input->system);
}

static mdg_status check_gate_names(const mdg_names *names, mdg_error *error) {
  for (int64_t n = 0; n < names->count; n++)
    if (!mdg_gate_named(names->at[n])->name)
      return MDG_FAIL(error, MDG_ERROR_INPUT, "there is no gate '%s'; `mdgauge list` shows them", names->at[n]);
  return MDG_OK;
}

static void name_part(const visit *at, char name[MDG_NAME_SIZE]) {
  mdg_record_name(name, at->input->name, at->atoms, at->part, at->target);
}

/* Everything before this part has finished, and is kept if a signal comes. */
static mdg_status begin_part(const campaign *run, visit *at, const char *part, mdg_error *error) {
  char name[MDG_NAME_SIZE];
  at->part = part;
  name_part(at, name);
  return mdg_keep_with_untaken(run->ahead, run->record, name, error);
}

/* Adds a check for a part that gave no result of its own. `reason` must not be `error`'s message. */
static mdg_status record_part(const campaign *run, const visit *at, mdg_verdict verdict, const char *reason,
                              mdg_error *error) {
  char name[MDG_NAME_SIZE];
  name_part(at, name);
  return mdg_record_add_check(run->record, &(mdg_check){name, verdict, NAN, NAN, reason, NULL}, error);
}

/* A blow-up is a failure and a missing stage is a skip, and the run goes on. Any other error stops it. */
static mdg_status absorb(const campaign *run, const visit *at, mdg_status status, mdg_error *error) {
  if (status != MDG_ERROR_UNSTABLE && status != MDG_ERROR_NOT_PROVIDED) return status;
  const mdg_error cause = *error;
  return record_part(run, at, status == MDG_ERROR_UNSTABLE ? MDG_FAILED : MDG_SKIP, cause.message, error);
}

static mdg_status skip_gates(const campaign *run, visit *at, const mdg_candidate *candidate, mdg_error *error) {
  if (at->checked) return mdg_take_checks(at->checked, at->target, run->record, error);
  const char *reason = candidate->available ? "the warm-up failed" : candidate->reason.message;
  const mdg_verdict verdict = candidate->is_broken ? MDG_FAILED : MDG_SKIP;
  for (const mdg_gate *gate = mdg_gates; gate->name; gate++) {
    at->part = gate->name;
    if (is_chosen(&run->call->request.gates, gate, at)) MDG_TRY(record_part(run, at, verdict, reason, error));
  }
  return MDG_OK;
}

/* Shrinking takes long, and a stop meanwhile must not lose the failure. */
static mdg_status keep_failure(const campaign *run, visit at, size_t first, mdg_error *error) {
  if (!run->call->request.shrink || !mdg_first_failure(json_object_get(run->record, "checks"), first)) return MDG_OK;
  char name[MDG_NAME_SIZE];
  at.part = "shrinking";
  name_part(&at, name);
  return mdg_keep_apart(run->record, name, error);
}

static mdg_trial trial_of(const campaign *run, const visit *at) {
  const mdg_request *request = &run->call->request;
  return (mdg_trial){.input = at->input,
                     .warm = &at->warm,
                     .target = at->target,
                     .reference = &run->reference,
                     .seed = (uint64_t)request->seed,
                     .log = run->call->log,
                     .record = run->record,
                     .cache = at->cache,
                     .energy_steps = request->energy_steps};
}

/* The trial's checks start at number `first`. */
static mdg_status run_gates(const campaign *run, visit *at, size_t first, mdg_error *error) {
  if (at->checked) return mdg_take_checks(at->checked, at->target, run->record, error);
  const mdg_request *request = &run->call->request;
  const mdg_trial trial = trial_of(run, at);
  for (const mdg_gate *gate = mdg_gates; gate->name; gate++) {
    if (!is_chosen(&request->gates, gate, at)) continue;
    MDG_TRY(begin_part(run, at, gate->name, error));
    MDG_TRY(mdg_is_foreign(at->target) ? mdg_isolated_gate(run->call, at->job, gate, &trial, error)
                                       : mdg_gate_run(gate, &trial, error));
    MDG_TRY(keep_failure(run, *at, first, error));
    MDG_TRY(mdg_shrink_first_failure(run->call, gate, &trial, first, error));
  }
  return MDG_OK;
}

static mdg_status describe(const campaign *run, visit *at, machine *host, mdg_error *error) {
  const mdg_backend *backend = at->target->backend;
  if (host->described || !backend->describe_device) return MDG_OK;
  MDG_TRY(begin_part(run, at, "device", error));
  host->described = true;
  return mdg_record_measure_device(run->record, at->target, &host->device, run->any_timed ? &host->ceilings : NULL,
                                   error);
}

static mdg_bench bench_of(const campaign *run, const visit *at, const machine *host) {
  const mdg_request *request = &run->call->request;
  return (mdg_bench){.case_name = at->input->name,
                     .warm = &at->warm,
                     .target = at->target,
                     .ceilings = host->ceilings,
                     .time_limit = at->job->for_speedup ? request->time_limit / 2 : request->time_limit,
                     .seed = (uint64_t)request->seed,
                     .log = run->call->log,
                     .record = run->record};
}

static mdg_status time_with_peer(const campaign *run, const visit *at, mdg_bench bench, mdg_error *error) {
  MDG_SCOPED_AUDIT(audit);
  if (mdg_is_foreign(at->target)) MDG_TRY(mdg_audit_open(&bench, &run->reference, &audit, error));
  MDG_TRY(mdg_time_with_peer(&bench, at->input, run->peers, error));
  return mdg_audit_record(&audit, error);
}

static mdg_status time_target(const campaign *run, visit *at, const machine *host, mdg_error *error) {
  const mdg_bench bench = bench_of(run, at, host);
  const mdg_trial trial = trial_of(run, at);
  if (at->input->no_dynamics) return record_part(run, at, MDG_SKIP, at->input->no_dynamics, error);
  if (run->peers) return time_with_peer(run, at, bench, error);
  const int32_t threads = at->job->scaling && !at->target->backend->uses_gpu ? host->device.processor_count : 0;
  if (at->rival) {
    *at->rival = (mdg_rival){.timed = true, .bench = bench, .scaling_threads = threads};
    return MDG_OK;
  }
  if (mdg_is_foreign(at->target)) return mdg_isolated_part(run->call, at->job, "timing", &trial, error);
  return mdg_time_job(run->call, at->job, &bench, threads, error);
}

/* Replaces the target by its fastest variant. After a search that cannot finish it stays, and `*tuning` is NULL. */
static mdg_status tune(const campaign *run, visit *at, const mdg_bench *bench, const mdg_tuning **tuning,
                       mdg_error *error) {
  if (!run->call->request.tune || at->input->no_dynamics) return MDG_OK;
  mdg_tuning *found;
  MDG_NEW(&at->input->arena, found, 1, error);
  MDG_TRY(begin_part(run, at, "tuning", error));
  const mdg_status status = mdg_tune(&at->input->arena, bench, found, error);
  if (status == MDG_OK) *tuning = found, at->target = &found->target;
  return absorb(run, at, status, error);
}

static mdg_status run_target(const campaign *run, visit *at, machine *host, mdg_error *error) {
  MDG_TRY(describe(run, at, host, error));
  const mdg_bench untuned = bench_of(run, at, host);
  const mdg_tuning *tuning = NULL;
  MDG_TRY(tune(run, at, &untuned, &tuning, error));
  const size_t first = json_array_size(json_object_get(run->record, "checks"));
  MDG_TRY(run_gates(run, at, first, error));
  if (!at->job->timed) return MDG_OK;
  const mdg_trial trial = trial_of(run, at);
  mdg_error refusal;
  const bool permitted = mdg_permit_timing(&trial, first, &refusal) == MDG_OK;
  if (permitted && tuning) MDG_TRY(mdg_record_tuning(&untuned, tuning, error));
  MDG_TRY(begin_part(run, at, "timing", error));
  if (!permitted) return record_part(run, at, MDG_SKIP, refusal.message, error);
  const mdg_status status = time_target(run, at, host, error);
  if (status != MDG_ERROR_UNSTABLE) return absorb(run, at, status, error);
  const mdg_error cause = *error;
  bool settled;
  MDG_TRY(mdg_settle_unstable_timing(&trial, cause.message, &settled, error));
  return settled ? MDG_OK : record_part(run, at, MDG_FAILED, cause.message, error);
}

/* Two sizes asked for may be nearest to the same one. Two different cases must not share a name. */
static mdg_status check_repeat(const campaign *run, const mdg_case *input, bool *repeated, mdg_error *error) {
  char name[MDG_NAME_SIZE];
  (void)snprintf(name, sizeof name, "%s-%" PRId64, input->name, input->system.atom_count);
  const char *earlier = json_string_value(json_object_get(run->finished, name));
  char prefix[MDG_NAME_SIZE + 1];
  (void)snprintf(prefix, sizeof prefix, "%s/", name);
  /* A resumed run knows its earlier cases only from the record. */
  *repeated = earlier || mdg_record_count_checks(run->record, prefix, MDG_PASS) > 0;
  if (earlier && strcmp(earlier, input->arguments) != 0)
    return MDG_FAIL(error, MDG_ERROR_INPUT, "%s and %s would both be %s in the record; rename one or run them apart",
                    earlier, input->arguments, name);
  return mdg_json_status(json_object_set_new_nocheck(run->finished, name, json_string_nocheck(input->arguments)),
                         error);
}

/* The last target of the built-in GPU back end that can run; NULL if there is none. */
static const mdg_target *built_in_gpu(const campaign *run) {
  for (int32_t t = run->target_count - 1; t >= 0; t--) {
    const mdg_target *target = &run->candidates[t].target;
    if (run->candidates[t].available && target->backend->uses_gpu && !mdg_is_foreign(target)) return target;
  }
  return NULL;
}

/* The reference, unless it would take minutes and a GPU is among the targets. The warm state only has to be thermal:
 * every answer on it is worked out afresh. */
static const mdg_target *warm_up_target(const campaign *run, int64_t atoms) {
  const mdg_target *gpu = built_in_gpu(run);
  return gpu && atoms > MOST_ATOMS_WARMED_ON_REFERENCE ? gpu : &run->reference;
}

static bool all_start_cold(const mdg_names *names) {
  for (int64_t n = 0; n < names->count; n++)
    if (!mdg_gate_named(names->at[n])->cold) return false;
  return names->count > 0;
}

/* `error` holds the warm-up's blow-up, which stands unless the input never asked for those steps. */
static mdg_status forgo_steps(const campaign *run, visit *at, mdg_error *error) {
  const mdg_error cause = *error;
  bool unasked;
  MDG_TRY(mdg_blows_up_unasked(at->input, &run->reference, &unasked, error));
  if (!unasked) return MDG_FAIL(error, MDG_ERROR_UNSTABLE, "%s", cause.message);
  at->input->no_dynamics = "the case blows up in steps that its input does not ask for";
  at->target = &run->reference;
  char name[MDG_NAME_SIZE];
  name_part(at, name);
  json_auto_t *details = json_object();
  mdg_set_finding(details,
                  "the warm-up blows up on the reference, in steps that the input does not ask for (%s). The case is "
                  "gated as read, without steps or timings; a relaxed start or a shorter time step would allow those",
                  cause.message);
  const mdg_check check = {name, MDG_SKIP, NAN, NAN, at->input->no_dynamics, details};
  MDG_TRY(mdg_record_add_check(run->record, &check, error));
  return mdg_warm_up(&at->input->arena, at->input, at->target, (uint64_t)run->call->request.seed, run->call->log,
                     &at->warm, error);
}

static mdg_status take_warm_state(visit *at, mdg_error *error) {
  MDG_SCOPED_STREAM(stream) = fopen(at->checked->state.path, "re");
  return mdg_read_warm(stream, at->input, &at->warm, error);
}

static mdg_status give_warm_state(const campaign *run, const visit *at, mdg_error *error) {
  MDG_SCOPED_STREAM(stream) = fopen(run->warm_path, "we");
  return mdg_write_warm(stream, &at->warm, error);
}

/* `*ready` stays false if no target can run, or if the warm-up fails. */
static mdg_status warm_up(const campaign *run, visit *at, bool *ready, mdg_error *error) {
  bool needed = false;
  for (int32_t t = 0; t < run->target_count; t++)
    needed |= run->candidates[t].available && mdg_job_covers(at->job, &run->candidates[t].target);
  if (!needed) return MDG_OK;
  const bool will_be_timed = at->job->timed || run->warm_path;
  if (!will_be_timed && (at->checked || all_start_cold(&run->call->request.gates))) {
    at->warm = at->input->system;
    *ready = true;
    return MDG_OK;
  }
  if (at->checked) {
    *ready = true;
    return take_warm_state(at, error);
  }
  at->target = warm_up_target(run, at->atoms);
  MDG_TRY(begin_part(run, at, "warm-up", error));
  mdg_status status = mdg_warm_up(&at->input->arena, at->input, at->target, (uint64_t)run->call->request.seed,
                                  run->call->log, &at->warm, error);
  if (status == MDG_ERROR_UNSTABLE) status = forgo_steps(run, at, error);
  *ready = status == MDG_OK;
  if (*ready && run->warm_path) return give_warm_state(run, at, error);
  return absorb(run, at, status, error);
}

/* Several back ends that were named are all gated first, and then timed by turns. */
static mdg_status run_targets(campaign *run, visit *at, bool ready, mdg_error *error) {
  bool has_rivals = mdg_has_several_backends(&run->call->request);
  for (int32_t t = 0; t < run->target_count; t++) has_rivals |= mdg_is_variant(&run->candidates[t].target);
  const bool by_turns = at->job->timed && has_rivals;
  const size_t first_check = json_array_size(json_object_get(run->record, "checks"));
  mdg_rival *rivals;
  int32_t rival_count = 0;
  MDG_NEW(&at->input->arena, rivals, run->target_count, error);
  for (int32_t t = 0; t < run->target_count; t++) {
    const mdg_candidate *candidate = &run->candidates[t];
    if (!mdg_job_covers(at->job, &candidate->target)) continue;
    at->target = &candidate->target;
    at->rival = by_turns ? &rivals[rival_count++] : NULL;
    MDG_TRY(candidate->available && ready ? run_target(run, at, &run->machines[t], error)
                                          : skip_gates(run, at, candidate, error));
    if (at->rival) at->rival->trial = trial_of(run, at);
  }
  if (!rival_count) return MDG_OK;
  MDG_TRY(begin_part(run, at, "timing", error));
  return mdg_time_by_turns(run->call, at->job, rivals, rival_count, first_check, error);
}

static mdg_status run_job(campaign *run, visit *at, mdg_error *error) {
  if (at->job->for_speedup && !built_in_gpu(run)) return MDG_OK;
  bool repeated, ready = false;
  const mdg_status loaded = mdg_case_load(&at->job->request, at->checked ? NULL : run->call->log, at->input, error);
  if (loaded == MDG_ERROR_UNAVAILABLE) return absorb(run, at, MDG_ERROR_NOT_PROVIDED, error);
  MDG_TRY(loaded);
  at->atoms = at->input->system.atom_count;
  MDG_TRY(check_repeat(run, at->input, &repeated, error));
  if (repeated) return MDG_OK;
  MDG_TRY(mdg_note_inputs(at->input, run->record, error));
  if (at->checked) {
    MDG_TRY(mdg_require_same_inputs(at->checked, at->input, run->record, error));
    mdg_give_notes(run->call->log, at->checked->record);
  }
  MDG_TRY(warm_up(run, at, &ready, error));
  MDG_TRY(run_targets(run, at, ready, error));
  /* A check that is named for none of the targets still counts. */
  if (at->checked) MDG_TRY(mdg_add_untaken(&(mdg_ahead){at->checked, 1}, run->record, error));
  at->part = "input";
  return mdg_require_unchanged(run->candidates, run->target_count, at->input, run->record, error);
}

/* The jobs before this one have finished. */
static mdg_status begin_job(const campaign *run, const mdg_plan *plan, int64_t j, const char *name, mdg_error *error) {
  if (plan->run_id) MDG_TRY(mdg_resume_mark(run->record, plan->run_id, j, error));
  MDG_TRY(mdg_keep_with_untaken(run->ahead, run->record, name, error));
  if (plan->run_id && mdg_keep_draft(error) != MDG_OK)
    MDG_NOTE(run->call->log, "%s; if killed, the run will not resume from here", error->message);
  return MDG_OK;
}

static mdg_status run_jobs(campaign *run, const mdg_plan *plan, mdg_error *error) {
  for (int64_t j = mdg_resume_jobs(run->record); j < plan->count; j++) {
    if (j % run->shard.count != run->shard.index - 1) continue;
    MDG_SCOPED_CASE(input);
    MDG_SCOPED_GATE_CACHE(cache);
    const mdg_job *job = &plan->jobs[j];
    visit at = {.job = job,
                .input = &input,
                .atoms = job->request.atoms,
                .cache = &cache,
                .part = "input",
                .target = &run->reference};
    if (run->ahead->count && run->ahead->jobs[j].record) at.checked = &run->ahead->jobs[j];
    char name[MDG_NAME_SIZE];
    mdg_record_name(name, basename(job->request.name), at.atoms, at.part, at.target);
    MDG_TRY(begin_job(run, plan, j, name, error));
    const mdg_status status = run_job(run, &at, error);
    if (at.checked) mdg_checked_job_clear(at.checked);
    if (status == MDG_OK) continue;
    mdg_error ignored;
    (void)mdg_add_untaken(run->ahead, run->record, &ignored);
    /* The record of a run that was cut short must not read as a pass. */
    if (input.name) name_part(&at, name);
    if (json_array_size(json_object_get(run->record, "checks")) > 0)
      (void)mdg_record_cut_short(run->record, name, error->message, &ignored);
    return status;
  }
  return MDG_OK;
}

mdg_status mdg_campaign_run(mdg_call *call, const mdg_plan *plan, const char *record_path, json_t **record,
                            mdg_error *error) {
  json_auto_t *finished = json_object();
  __attribute__((cleanup(mdg_ahead_clear))) mdg_ahead ahead = {0};
  campaign run = {.call = call,
                  .peers = plan->peers,
                  .warm_path = plan->warm_path,
                  .ahead = &ahead,
                  .reference = mdg_reference_target(&call->request),
                  .finished = finished};
  for (int64_t j = 0; j < plan->count; j++) run.any_timed |= plan->jobs[j].timed;
  MDG_TRY(mdg_shard_read(&call->request, &run.shard, error));
  MDG_TRY(check_gate_names(&call->request.gates, error));
  MDG_TRY(mdg_choose_targets(call, run.candidates, &run.target_count, error));
  bool has_cpu = false;
  for (int32_t t = 0; t < run.target_count; t++) has_cpu |= !run.candidates[t].target.backend->uses_gpu;
  if (call->request.scaling && !has_cpu)
    return MDG_FAIL(error, MDG_ERROR_INPUT, "--scaling times a back end on the CPU, and this run has none");
  if (!*record) MDG_TRY(mdg_record_new((uint64_t)call->request.seed, record, error));
  run.record = *record;
  MDG_TRY(mdg_note_run(&call->request, run.candidates, run.target_count, run.record, error));
  if (call->request.shard) MDG_TRY(mdg_shard_mark(run.record, run.shard, plan, error));
  mdg_keep_start(call, record_path, plan->run_id != NULL);
  MDG_TRY(mdg_check_ahead(call, plan, run.shard, built_in_gpu(&run) != NULL, run.record, &ahead, error));
  const mdg_status status = run_jobs(&run, plan, error);
  mdg_error ignored; /* the last update stands */
  if (status == MDG_OK && plan->run_id) (void)mdg_resume_mark(run.record, plan->run_id, plan->count, &ignored);
  (void)mdg_keep_update(run.record, NULL, &ignored);
  (void)json_object_del(json_object_get(run.record, "context"), "resume");
  return status;
}
