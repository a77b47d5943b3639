/* Each turn is a fresh process, so a crash ends only that back end, and the rounds vary as two runs would. */
#include "harness/run/processes.h"

#include <inttypes.h>
#include <string.h>

#include "core/json.h"
#include "harness/backends/adapter.h"
#include "harness/records/record.h"
#include "harness/run/isolate.h"

/* The fewest whose range holds the median with 99% confidence: 1 - 2 / 2^8. */
enum { DEFAULT_ROUNDS = 8 };

typedef struct {
  json_t *records; /* one for each turn so far */
  mdg_status status;
  mdg_error cause;
} progress;

/* An odd round reverses the one before it, which cancels a steady drift. Each such pair starts two places on. */
static int32_t whose_turn(int64_t round, int32_t place, int32_t count) {
  const bool is_reversed = round % 2;
  const int64_t start = round - is_reversed;
  return (int32_t)((start + (is_reversed ? count - 1 - place : place)) % count);
}

static void take_turn(const mdg_call *call, const mdg_job *job, const mdg_rival *rival, int64_t round, progress *own) {
  mdg_bench bench = rival->bench;
  char name[MDG_NAME_SIZE];
  mdg_record_name(name, bench.case_name, bench.warm->atom_count, "timing", bench.target);
  MDG_PROGRESS(bench.log, "round %" PRId64 " of %s", round + 1, name);
  if (round > 0) bench.log = NULL; /* its notes have been given */
  const int32_t threads =
      mdg_is_foreign(bench.target) ? job->scaling && !bench.target->backend->uses_gpu : rival->scaling_threads;
  own->status = mdg_run_processes(call, job, &bench, "", threads, own->records, &own->cause);
}

static void take_rounds(const mdg_call *call, const mdg_job *job, const mdg_rival *rivals, int32_t count,
                        int64_t rounds, progress *all) {
  mdg_call one_turn = *call;
  one_turn.request.processes = 1;
  one_turn.request.time_limit /= (double)rounds;
  int32_t timed[MDG_MAX_TARGETS], timed_count = 0;
  for (int32_t r = 0; r < count; r++)
    if (rivals[r].timed) timed[timed_count++] = r;
  for (int64_t round = 0; round < rounds; round++)
    for (int32_t place = 0; place < timed_count; place++) {
      const int32_t r = timed[whose_turn(round, place, timed_count)];
      if (all[r].status == MDG_OK) take_turn(&one_turn, job, &rivals[r], round, &all[r]);
    }
}

/* Kernels of two back ends need not do the same work, and a row that missed a round cannot be paired. The step of a
 * plug-in whose stages are fed through the host measures mostly the copies. */
static bool is_comparable(const json_t *row, const mdg_target *target, int64_t rounds) {
  const mdg_name_parts name = mdg_name_in(row, "run_name");
  const bool is_composed_step = strcmp(name.part, "step") == 0 && mdg_adapter_of(target)->stage_input;
  return strcmp(mdg_json_get_text(row, "kind"), "stage") == 0 && !is_composed_step &&
         !strstr(name.target, "/threads=") && json_integer_value(json_object_get(row, "processes")) == rounds;
}

static mdg_status add_rows(const mdg_call *call, const mdg_trial *trial, const progress *own, json_t *names,
                           mdg_error *error) {
  const json_t *rows = json_object_get(trial->record, "benchmarks");
  const size_t first = json_array_size(rows);
  MDG_TRY(mdg_take_outcome(call, trial, "timing", own->status, &own->cause, own->records, error));
  for (size_t i = first; i < json_array_size(rows); i++)
    if (is_comparable(json_array_get(rows, i), trial->target, (int64_t)json_array_size(own->records)))
      MDG_TRY(mdg_json_set(json_array_get(rows, i), "rivals", json_incref(names), error));
  return MDG_OK;
}

static mdg_status name_rivals(const mdg_rival *rivals, int32_t count, json_t *names, mdg_error *error) {
  for (const mdg_rival *rival = rivals; rival < rivals + count; rival++) {
    char name[MDG_NAME_SIZE];
    mdg_record_name(name, rival->trial.input->name, 0, "timing", rival->trial.target);
    const mdg_name_parts parts = mdg_parse_name(name);
    MDG_TRY(mdg_json_append(names, mdg_json_text(parts.target), error));
  }
  return MDG_OK;
}

/* So that the ranking names them even if none was timed. */
static mdg_status mark_failure(const json_t *record, size_t first, json_t *names, mdg_error *error) {
  json_t *failure = mdg_first_failure(json_object_get(record, "checks"), first);
  return failure ? mdg_json_set(failure, "rivals", json_incref(names), error) : MDG_OK;
}

mdg_status mdg_time_by_turns(const mdg_call *call, const mdg_job *job, const mdg_rival *rivals, int32_t count,
                             size_t first_check, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  json_auto_t *names = json_array(), *owner = json_array();
  progress *all;
  MDG_NEW(&scratch, all, count, error);
  MDG_TRY(name_rivals(rivals, count, names, error));
  for (int32_t r = 0; r < count; r++) {
    all[r].records = json_array();
    MDG_TRY(mdg_json_append(owner, all[r].records, error));
  }
  take_rounds(call, job, rivals, count, call->request.processes > 1 ? call->request.processes : DEFAULT_ROUNDS, all);
  for (int32_t r = 0; r < count; r++)
    if (rivals[r].timed) MDG_TRY(add_rows(call, &rivals[r].trial, &all[r], names, error));
  return mark_failure(rivals[0].trial.record, first_check, names, error);
}
