#include "harness/run/ahead.h"

#include <inttypes.h>
#include <math.h>
#include <omp.h>
#include <string.h>

#include "core/files.h"
#include "core/home.h"
#include "core/json.h"
#include "core/words.h"
#include "harness/records/record.h"
#include "harness/run/keep.h"

/* The gates of a small case keep about four threads busy, and each process takes a context on the GPU. */
enum { THREADS_PER_JOB = 4, MOST_USUAL_JOBS = 8 };

/* What the options cannot say of a job. The state's file holds this until the child puts the warm state there. */
typedef struct {
  bool timed, gpu_only, for_speedup;
} job_traits;

void mdg_checked_job_clear(mdg_checked_job *job) {
  json_decref(job->record);
  job->record = NULL;
  mdg_shared_close(&job->state);
}

void mdg_ahead_clear(mdg_ahead *ahead) {
  for (int64_t j = 0; j < ahead->count; j++) mdg_checked_job_clear(&ahead->jobs[j]);
}

/* The child */

static mdg_status read_traits(const char *state_path, job_traits *traits, mdg_error *error) {
  MDG_SCOPED_STREAM(stream) = fopen(state_path, "re");
  if (stream && fread(traits, sizeof *traits, 1, stream) == 1) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_INPUT, "%s does not describe a job", state_path);
}

mdg_status mdg_check_for_parent(mdg_call *call, const char *state_path, const char *rows_path, mdg_error *error) {
  const mdg_request *request = &call->request;
  job_traits traits;
  MDG_TRY(read_traits(state_path, &traits, error));
  json_auto_t *record = NULL, *notes = json_array();
  const mdg_log log = mdg_notes_into(notes);
  mdg_call noting = *call;
  noting.log = &log;
  const int64_t atoms = request->sizes.count ? request->sizes.at[0] : 0;
  mdg_job job = {mdg_request_case(request, request->cases.at[0], atoms), .gpu_only = traits.gpu_only,
                 .for_speedup = traits.for_speedup};
  const mdg_plan plan = {.jobs = &job, .count = 1, .warm_path = traits.timed ? state_path : NULL};
  const mdg_status status = mdg_campaign_run(&noting, &plan, NULL, &record, error);
  mdg_keep_stop();
  MDG_TRY(status);
  MDG_TRY(mdg_json_set(record, "notes", json_incref(notes), error));
  return mdg_hand_back(record, MDG_OK, &(mdg_error){""}, rows_path, error);
}

/* The parent */

/* What needs the machine to itself before the timings, or cannot be asked of a child. NULL if there is nothing. */
static const char *obstacle(const mdg_request *request) {
  for (int64_t b = 0; b < request->backends.count; b++)
    if (mdg_choice_index("ref|gpu", request->backends.at[b]) < 0) return "a back end that is not built in";
  if (request->plugin) return "a plug-in";
  if (request->gpu_split) return "--gpu-split";
  if (request->tune) return "--tune";
  return request->shrink ? "--shrink" : NULL;
}

static mdg_status count_processes(const mdg_request *request, int *count, mdg_error *error) {
  const char *cause = obstacle(request);
  if (request->jobs > 1 && cause)
    return MDG_FAIL(error, MDG_ERROR_INPUT, "--jobs: with %s, cases are checked one at a time", cause);
  const bool is_suite = request->task == MDG_QUICK_SUITE || request->task == MDG_FULL_SUITE;
  const int fitting = omp_get_max_threads() / THREADS_PER_JOB;
  const int usual = is_suite && !cause ? (int)fmin(fitting, MOST_USUAL_JOBS) : 1;
  *count = request->jobs ? (int)request->jobs : usual;
  return MDG_OK;
}

/* The words that all the processes share. A child that cannot have the GPU must not take that for a skip. */
static mdg_status start_command(mdg_arena *arena, const mdg_request *request, int threads, bool has_gpu,
                                mdg_argv *words, mdg_error *error) {
  char program[PATH_MAX];
  MDG_TRY(mdg_own_program(program, error));
  MDG_TRY(mdg_add_word(arena, words, error, "%s", program));
  MDG_TRY(mdg_add_word(arena, words, error, MDG_CHECKING_COMMAND));
  for (int64_t b = 0; b < request->backends.count; b++)
    MDG_TRY(mdg_add_option(arena, words, "--backend", request->backends.at[b], error));
  for (int64_t g = 0; g < request->gates.count; g++)
    MDG_TRY(mdg_add_option(arena, words, "--gate", request->gates.at[g], error));
  for (const mdg_setting *set = request->variants.at; set != request->variants.at + request->variants.count; set++)
    MDG_TRY(mdg_add_word(arena, words, error, "--set=%s=%s", set->key, set->value));
  if (has_gpu) MDG_TRY(mdg_add_word(arena, words, error, "--require-gpu"));
  MDG_TRY(mdg_add_option(arena, words, "--precision", request->precision, error));
  MDG_TRY(mdg_add_count(arena, words, "--threads", threads, error));
  MDG_TRY(mdg_add_count(arena, words, "--device", request->device, error));
  MDG_TRY(mdg_add_count(arena, words, "--energy-steps", request->energy_steps, error));
  return mdg_add_word(arena, words, error, "--seed=%" PRId64, request->seed);
}

/* The run deals with a warm-up that blew up, and with a case that cannot be had here. */
static bool reached_gates(const json_t *record) {
  const mdg_name_parts first = mdg_name_in(json_array_get(json_object_get(record, "checks"), 0), "name");
  return mdg_gate_named(first.part)->name;
}

static mdg_status check_in_child(const mdg_argv *start, const mdg_job *job, mdg_checked_job *checked,
                                 mdg_error *error) {
  if (mdg_names_pipe(&job->request)) return MDG_FAIL(error, MDG_ERROR_INPUT, "it is read from a pipe");
  MDG_SCOPED_ARENA(scratch);
  MDG_SCOPED_SHARED(rows);
  MDG_TRY(mdg_shared_open(&rows, error));
  MDG_TRY(mdg_shared_open(&checked->state, error));
  const job_traits traits = {job->timed, job->gpu_only, job->for_speedup};
  if (fwrite(&traits, sizeof traits, 1, checked->state.stream) != 1 || fflush(checked->state.stream) != 0)
    return MDG_FAIL(error, MDG_ERROR_MEMORY, "cannot describe the job to its process");

  mdg_argv command = {0};
  const char *const operands[] = {"--", job->request.name, checked->state.path, rows.path};
  MDG_TRY(mdg_add_words(&scratch, &command, start->at, start->count, error));
  MDG_TRY(mdg_add_case_options(&scratch, &command, &job->request, error));
  MDG_TRY(mdg_add_words(&scratch, &command, operands, MDG_LENGTH_OF(operands), error));
  mdg_child child;
  MDG_TRY(mdg_run_program(&scratch, command.at, NULL, &child, error));
  if (child.exit_status)
    return MDG_FAIL(error, MDG_ERROR_DEVICE, "its process ended with status %d", child.exit_status);
  if (!job->timed) mdg_shared_close(&checked->state);
  MDG_TRY(mdg_take_back(&rows, NULL, &checked->record, error));
  return reached_gates(checked->record) ? MDG_OK : MDG_FAIL(error, MDG_ERROR_UNSTABLE, "it did not reach its gates");
}

static void note_outcome(const mdg_call *call, const mdg_job *job, const mdg_checked_job *checked,
                         const mdg_error *cause) {
  const json_t *first = json_array_get(json_object_get(checked->record, "checks"), 0);
  if (!first) {
    MDG_PROGRESS(call->log, "%s will be checked alone: %s", job->request.name, cause->message);
    return;
  }
  const mdg_name_parts name = mdg_name_in(first, "name");
  MDG_PROGRESS(call->log, "checked %s", name.system);
}

mdg_status mdg_check_ahead(const mdg_call *call, const mdg_plan *plan, mdg_shard shard, bool has_gpu,
                           const json_t *record, mdg_ahead *ahead, mdg_error *error) {
  int processes;
  MDG_TRY(count_processes(&call->request, &processes, error));
  const int64_t own_jobs = (plan->count + shard.count - shard.index) / shard.count;
  if (processes > own_jobs) processes = (int)own_jobs;
  /* A run that can be resumed finishes its jobs in their order. */
  if (processes < 2 || plan->run_id) return MDG_OK;
  const int share = omp_get_max_threads() / processes;
  mdg_argv start = {0};
  MDG_TRY(start_command(call->arena, &call->request, share > 1 ? share : 1, has_gpu, &start, error));
  MDG_NEW(call->arena, ahead->jobs, plan->count, error);
  ahead->count = plan->count;
  MDG_PROGRESS(call->log, "checking %" PRId64 " cases, %d at a time", own_jobs, processes);

  /* Plans end with their largest cases, which would leave the other processes idle if they came last. */
#pragma omp parallel for schedule(dynamic) num_threads(processes)
  for (int64_t n = own_jobs - 1; n >= 0; n--) {
    const int64_t j = shard.index - 1 + n * shard.count;
    if (plan->jobs[j].for_speedup && !has_gpu) continue;
    mdg_checked_job checked = {0};
    mdg_error cause;
    if (check_in_child(&start, &plan->jobs[j], &checked, &cause) != MDG_OK) mdg_checked_job_clear(&checked);
#pragma omp critical(mdg_ahead)
    {
      ahead->jobs[j] = checked;
      mdg_error ignored; /* the last update stands */
      (void)mdg_keep_with_untaken(ahead, record, "gates", &ignored);
      note_outcome(call, &plan->jobs[j], &checked, &cause);
    }
  }
  return MDG_OK;
}

mdg_status mdg_require_same_inputs(const mdg_checked_job *job, const mdg_case *input, const json_t *record,
                                   mdg_error *error) {
  MDG_JSON_MEMBERS (system, files, mdg_in_context(job->record, "inputs"))
    if (!json_equal(files, json_object_get(mdg_in_context(record, "inputs"), system)))
      return MDG_FAIL(error, MDG_ERROR_INPUT, "%s changed while the run was under way; run it again", input->name);
  return MDG_OK;
}

mdg_status mdg_take_checks(mdg_checked_job *job, const mdg_target *target, json_t *record, mdg_error *error) {
  char name[MDG_NAME_SIZE];
  mdg_record_name(name, "case", 0, "gates", target);
  const mdg_name_parts wanted = mdg_parse_name(name);
  for (const char *const *list = mdg_record_lists; *list; list++) {
    json_t *rows = json_object_get(job->record, *list);
    for (size_t r = 0; r < json_array_size(rows);) {
      json_t *row = json_array_get(rows, r);
      const mdg_name_parts parts = mdg_name_in(row, "name");
      if (strcmp(parts.target, wanted.target) != 0) {
        r++;
        continue;
      }
      MDG_TRY(mdg_json_append(json_object_get(record, *list), json_incref(row), error));
      (void)json_array_remove(rows, r);
    }
  }
  return MDG_OK;
}

mdg_status mdg_add_untaken(const mdg_ahead *ahead, json_t *record, mdg_error *error) {
  for (int64_t j = 0; j < ahead->count; j++)
    for (const char *const *list = mdg_record_lists; *list && ahead->jobs[j].record; list++) {
      json_t *rows = json_object_get(ahead->jobs[j].record, *list);
      MDG_TRY(mdg_json_status(json_array_extend(json_object_get(record, *list), rows), error));
    }
  return MDG_OK;
}

mdg_status mdg_keep_with_untaken(const mdg_ahead *ahead, const json_t *record, const char *under_way,
                                 mdg_error *error) {
  if (ahead->count == 0) return mdg_keep_update(record, under_way, error);
  json_auto_t *all = json_copy((json_t *)record);
  for (const char *const *list = mdg_record_lists; *list; list++)
    MDG_TRY(mdg_json_set(all, *list, json_copy(json_object_get(record, *list)), error));
  MDG_TRY(mdg_add_untaken(ahead, all, error));
  return mdg_keep_update(all, under_way, error);
}
