/* The mdgauge program is started, since CUDA does not survive a fork. The child reads the case anew, takes the warm
 * state from one file, and leaves its rows in another. */
#include "harness/run/processes.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "core/files.h"
#include "core/home.h"
#include "core/json.h"
#include "core/words.h"
#include "harness/backends/adapter.h"
#include "harness/records/record.h"
#include "harness/run/choice.h"
#include "harness/run/handover.h"
#include "harness/run/isolate.h"

/* The warm state follows it. */
typedef struct {
  mdg_ceilings ceilings;
  int32_t scaling_threads;
  char gate[32];            /* of a plug-in; empty for timing */
  char name[MDG_NAME_SIZE]; /* of the back end in this run */
  char no_dynamics[256];
} handover;

static mdg_status time_here(const mdg_bench *bench, int32_t scaling_threads, mdg_error *error) {
  MDG_TRY(mdg_time_target(bench, error));
  return scaling_threads > 0 ? mdg_time_scaling(bench, scaling_threads, error) : MDG_OK;
}

/* The child */

/* `bench` has the state, the target, the record and any ceilings. */
static mdg_status do_part(const mdg_call *call, const mdg_case *input, mdg_bench bench, const char *gate,
                          int32_t scaling_threads, mdg_error *error) {
  MDG_TRY(mdg_json_set(bench.record, "notes", json_array(), error));
  const mdg_log notes = mdg_notes_into(json_object_get(bench.record, "notes"));
  bench.case_name = input->name;
  bench.time_limit = call->request.time_limit;
  bench.seed = (uint64_t)call->request.seed;
  bench.log = &notes;
  if (mdg_is_foreign(bench.target)) return mdg_do_isolated_part(call, input, &bench, gate, scaling_threads > 0, error);
  return time_here(&bench, scaling_threads, error);
}

static mdg_status time_handed_state(const mdg_call *call, const char *state_path, json_t *record, mdg_error *error) {
  const mdg_request *request = &call->request;
  MDG_SCOPED_CASE(input);
  mdg_target target;
  MDG_TRY(mdg_choose_one_target(call, &target, error));
  MDG_TRY(mdg_load_one_case(request, request->cases.at[0], NULL, &input, error)); /* the parent has given the notes */
  MDG_SCOPED_STREAM(stream) = fopen(state_path, "re");
  handover head;
  mdg_system warm;
  if (!stream || fread(&head, sizeof head, 1, stream) != 1)
    return MDG_FAIL(error, MDG_ERROR_INPUT, "%s holds no warm state", state_path);
  MDG_TRY(mdg_read_warm(stream, &input, &warm, error));
  if (mdg_is_foreign(&target)) MDG_TRY(mdg_rename_target(&input.arena, &target, head.name, error));
  if (!input.no_dynamics && *head.no_dynamics) input.no_dynamics = head.no_dynamics;
  const mdg_bench bench = {.warm = &warm, .target = &target, .ceilings = head.ceilings, .record = record};
  return do_part(call, &input, bench, head.gate, head.scaling_threads, error);
}

mdg_status mdg_serve_parent(const mdg_call *call, const char *state_path, const char *rows_path, mdg_error *error) {
  json_auto_t *record = NULL;
  MDG_TRY(mdg_record_new((uint64_t)call->request.seed, &record, error));
  mdg_error cause = {""};
  const mdg_status status = time_handed_state(call, state_path, record, &cause);
  return mdg_hand_back(record, status, &cause, rows_path, error);
}

/* The parent */

static mdg_status hand_over(const mdg_bench *bench, const char *gate, int32_t scaling_threads, FILE *stream,
                            mdg_error *error) {
  handover head = {bench->ceilings, scaling_threads};
  (void)snprintf(head.gate, sizeof head.gate, "%s", gate);
  (void)snprintf(head.name, sizeof head.name, "%s", bench->target->backend->name);
  if (bench->no_dynamics) (void)snprintf(head.no_dynamics, sizeof head.no_dynamics, "%s", bench->no_dynamics);
  if (fwrite(&head, sizeof head, 1, stream) == 1) return mdg_write_warm(stream, bench->warm, error);
  return MDG_FAIL(error, MDG_ERROR_MEMORY, "cannot hand the warm state to a timing process: %s", strerror(errno));
}

static mdg_status add_target(mdg_arena *arena, mdg_argv *words, const mdg_request *request, const mdg_target *target,
                             mdg_error *error) {
  const mdg_adapter *adapter = mdg_adapter_of(target);
  const mdg_options *options = &target->options;
  const bool has_rest = request->rest && adapter->rest && strcmp(adapter->rest->name, request->rest) == 0;
  const bool may_be_split = target->backend->uses_gpu && !adapter->is_foreign;
  MDG_TRY(mdg_add_option(arena, words, "--backend", adapter->file ? adapter->file : target->backend->name, error));
  MDG_TRY(mdg_add_option(arena, words, "--rest", has_rest ? request->rest : NULL, error));
  MDG_TRY(mdg_add_option(arena, words, "--gpu-split", may_be_split ? request->gpu_split : NULL, error));
  MDG_TRY(mdg_add_option(arena, words, "--precision", mdg_precision_name(options->precision), error));
  MDG_TRY(mdg_add_count(arena, words, "--threads", request->threads, error));
  MDG_TRY(mdg_add_count(arena, words, "--device", request->device, error));
  for (int32_t s = 0; s < options->setting_count; s++)
    MDG_TRY(mdg_add_word(arena, words, error, "--set=%s=%s", options->settings[s].key, options->settings[s].value));
  return MDG_OK;
}

/* The request, narrowed to one case and one target. */
static mdg_status child_command(mdg_arena *arena, const mdg_request *request, const mdg_job *job,
                                const mdg_target *target, const char *const files[2], mdg_argv *words,
                                mdg_error *error) {
  char program[PATH_MAX];
  const double seconds = fmax(0.001, request->time_limit / fmax(1, (double)request->processes));
  MDG_TRY(mdg_own_program(program, error));
  MDG_TRY(mdg_add_word(arena, words, error, "%s", program));
  MDG_TRY(mdg_add_word(arena, words, error, MDG_PROCESS_COMMAND));
  mdg_case_request input = job->request;
  input.library.is_wanted &= mdg_adapter_of(target)->reads_input;
  MDG_TRY(mdg_add_case_options(arena, words, &input, error));
  MDG_TRY(add_target(arena, words, request, target, error));
  MDG_TRY(mdg_add_count(arena, words, "--energy-steps", request->energy_steps, error));
  MDG_TRY(mdg_add_word(arena, words, error, "--seed=%" PRId64, request->seed));
  MDG_TRY(mdg_add_word(arena, words, error, "--time-limit=%.15g", seconds));
  const char *const operands[] = {"--", job->request.name, files[0], files[1]};
  return mdg_add_words(arena, words, operands, MDG_LENGTH_OF(operands), error);
}

static mdg_status run_process(const mdg_argv *command, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  mdg_child child;
  if (mdg_run_program(&scratch, command->at, NULL, &child, error) != MDG_OK) return MDG_ERROR_MEMORY;
  if (child.exit_status != 0) {
    const size_t length = strlen(child.output);
    return MDG_FAIL(error, MDG_ERROR_DEVICE, "a timing process ended with status %d: %s", child.exit_status,
                    child.output + (length > 600 ? length - 600 : 0));
  }
  return MDG_OK;
}

static mdg_status run_here(const mdg_call *call, const mdg_job *job, const mdg_bench *bench, const char *gate,
                           bool scaling, json_t *records, mdg_error *error) {
  MDG_SCOPED_CASE(input);
  json_auto_t *record = NULL;
  MDG_TRY(mdg_case_load(&job->request, NULL, &input, error));
  MDG_TRY(mdg_record_new((uint64_t)call->request.seed, &record, error));
  if (bench->no_dynamics) input.no_dynamics = bench->no_dynamics;
  const mdg_bench own = {.warm = bench->warm, .target = bench->target, .record = record};
  const mdg_status status = do_part(call, &input, own, gate, scaling, error);
  mdg_give_notes(bench->log, record);
  return status == MDG_OK ? mdg_json_append(records, json_incref(record), error) : status;
}

mdg_status mdg_run_processes(const mdg_call *call, const mdg_job *job, const mdg_bench *bench, const char *gate,
                             int32_t scaling_threads, json_t *records, mdg_error *error) {
  const mdg_adapter *adapter = mdg_adapter_of(bench->target);
  if (adapter->is_foreign && !adapter->file)
    return run_here(call, job, bench, gate, scaling_threads > 0, records, error);
  MDG_SCOPED_SHARED(state);
  MDG_SCOPED_SHARED(rows);
  const char *const files[] = {state.path, rows.path};
  MDG_TRY(mdg_shared_open(&state, error));
  MDG_TRY(mdg_shared_open(&rows, error));
  MDG_TRY(hand_over(bench, gate, scaling_threads, state.stream, error));
  MDG_SCOPED_ARENA(scratch);
  mdg_argv command = {0};
  MDG_TRY(child_command(&scratch, &call->request, job, bench->target, files, &command, error));
  for (int64_t p = 0; p == 0 || (!*gate && p < call->request.processes); p++) {
    MDG_TRY(adapter->is_foreign ? mdg_run_isolated(call, command.at, error) : run_process(&command, error));
    json_auto_t *record = NULL;
    MDG_TRY(mdg_take_back(&rows, p == 0 ? bench->log : NULL, &record, error));
    MDG_TRY(mdg_json_append(records, json_incref(record), error));
  }
  return MDG_OK;
}

mdg_status mdg_time_job(const mdg_call *call, const mdg_job *job, const mdg_bench *bench, int32_t scaling_threads,
                        mdg_error *error) {
  const int64_t count = call->request.processes;
  if (count < 2) return time_here(bench, scaling_threads, error);
  char name[MDG_NAME_SIZE];
  mdg_record_name(name, bench->case_name, bench->warm->atom_count, "step", bench->target);
  MDG_PROGRESS(bench->log, "timing %s in %" PRId64 " processes", name, count);
  json_auto_t *records = json_array();
  MDG_TRY(mdg_run_processes(call, job, bench, "", scaling_threads, records, error));
  return mdg_record_add_processes(bench->record, records, error);
}
