/* What "still fails" means: for a back end a gate, and for an engine its forces. */
#include <errno.h>
#include <libgen.h>
#include <string.h>

#include "core/json.h"
#include "harness/backends/adapter.h"
#include "harness/engines/lammps/library/library.h"
#include "harness/records/record.h"
#include "harness/verify/shrink.h"

typedef struct {
  const mdg_gate_test *test;
  mdg_name_parts name; /* of the check that failed */
} check_test;

/* The gate's other checks may fail for other causes. */
static const char *same_failure(const json_t *record, const mdg_name_parts *failed) {
  MDG_JSON_EACH (check, json_object_get(record, "checks")) {
    const mdg_name_parts name = mdg_name_in(check, "name");
    if (mdg_record_verdict(check) == MDG_FAILED && strcmp(name.rest, failed->rest) == 0)
      return mdg_json_get_text(check, "reason");
  }
  return "";
}

static mdg_status run_gate(const check_test *which, const mdg_target *target, const char *path,
                           const mdg_case *candidate, char failure[MDG_FAILURE_SIZE], mdg_error *error) {
  const mdg_gate_test *test = which->test;
  json_auto_t *record = NULL;
  MDG_TRY(mdg_record_new(test->trial->seed, &record, error));
  mdg_trial trial = *test->trial;
  trial.input = candidate;
  trial.warm = &candidate->system;
  trial.target = target;
  trial.log = NULL;
  trial.record = record;
  trial.cache = NULL;
  MDG_TRY(test->run && target == test->trial->target ? test->run(test->context, path, test->gate, &trial, error)
                                                     : mdg_gate_run(test->gate, &trial, error));
  (void)snprintf(failure, MDG_FAILURE_SIZE, "%s", same_failure(record, &which->name));
  return MDG_OK;
}

/* A piece of a system may fail by itself, as when it flies apart. Then the reference fails too. */
static mdg_status fails_gate(const void *context, const char *path, const mdg_case *candidate,
                             char failure[MDG_FAILURE_SIZE], mdg_error *error) {
  const check_test *which = context;
  const mdg_trial *trial = which->test->trial;
  MDG_TRY(run_gate(which, trial->target, path, candidate, failure, error));
  if (!*failure || trial->target->backend == trial->reference->backend) return MDG_OK;
  char own[MDG_FAILURE_SIZE] = "";
  MDG_TRY(run_gate(which, trial->reference, path, candidate, own, error));
  if (*own) *failure = '\0';
  return MDG_OK;
}

mdg_status mdg_shrink_gate(const mdg_gate_test *test, const char *folder, json_t *check, mdg_error *error) {
  const mdg_gate *gate = test->gate;
  const mdg_trial *trial = test->trial;
  if (!gate->shrinks) {
    MDG_NOTE(trial->log, "the gate %s is about the whole case, so its failure is not shrunk", gate->name);
    return MDG_OK;
  }
  const check_test which = {test, mdg_name_in(check, "name")};
  mdg_shrinking shrinking = {trial->input->engine, trial->warm, folder, fails_gate, &which, trial->log};
  if (mdg_adapter_of(trial->target)->reads_input) {
    shrinking.engine = &mdg_lammps_library;
    shrinking.library = test->library;
  }
  return mdg_shrink(&shrinking, check, error);
}

typedef struct {
  const mdg_verification *task;
  const char *program;
  mdg_names options;
} engine_test;

/* Runs the written `input` in its folder. `forces` becomes the path of what that leaves. */
static mdg_status run_engine(const mdg_engine *engine, const engine_test *test, const char *input,
                             char forces[PATH_MAX], mdg_error *error) {
  __attribute__((cleanup(mdg_runner_close))) mdg_runner runner = {.options = test->options};
  char folder[PATH_MAX];
  MDG_TRY(mdg_path(folder, error, "%s", input));
  MDG_TRY(mdg_runner_open_in(&runner, test->program, dirname(folder), error));
  MDG_TRY(mdg_path(forces, error, "%s/%s", runner.folder, engine->forces_file));
  if (remove(forces) != 0 && errno != ENOENT)
    return MDG_FAIL(error, MDG_ERROR_FILE, "cannot replace %s: %s", forces, strerror(errno));
  return engine->run_forces(&runner, error);
}

static mdg_status fails_in_engine(const void *context, const char *input, const mdg_case *candidate,
                                  char failure[MDG_FAILURE_SIZE], mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  const engine_test *test = context;
  char path[PATH_MAX];
  MDG_TRY(run_engine(candidate->engine, test, input, path, error));
  const mdg_verification task = {path, candidate, test->task->reference, test->task->precision, NULL};
  mdg_verified result;
  MDG_TRY(mdg_verify(&scratch, &task, &result, error));
  if (result.failed_frames) (void)snprintf(failure, MDG_FAILURE_SIZE, "%s", result.worst.text);
  return MDG_OK;
}

mdg_status mdg_shrink_engine(const mdg_verification *task, const mdg_verified *result, const mdg_programs *programs,
                             mdg_names options, const char *folder, json_t *check, mdg_error *error) {
  const mdg_engine *engine = task->input->engine;
  const char *named = mdg_named_program(engine, programs);
  const char *usual = result->precision == MDG_DOUBLE ? engine->double_program : engine->programs[0];
  const engine_test test = {task, named ? named : usual, options};
  return mdg_shrink(&(mdg_shrinking){engine, &result->system, folder, fails_in_engine, &test, task->log}, check, error);
}
