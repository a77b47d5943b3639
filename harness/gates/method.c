#include "harness/gates/each.h"

#include <string.h>

#include "core/json.h"
#include "core/text.h"

enum { MEMO_NAME_SIZE = 64, FINDING_SIZE = 2048 };

struct mdg_memo {
  struct mdg_memo *next;
  char name[MEMO_NAME_SIZE];
  char *run;
};

bool mdg_target_is_reference(const mdg_trial *trial) {
  return trial->target->backend == trial->reference->backend && trial->target->options.setting_count == 0;
}

mdg_status mdg_reference_memo(const mdg_trial *trial, size_t bytes, void **run, mdg_error *error, const char *format,
                              ...) {
  struct mdg_memo wanted = {.next = trial->cache->runs}, *memo = trial->cache->runs;
  MDG_PRINT_ARGUMENTS(wanted.name, sizeof wanted.name, format);
  while (memo && strcmp(memo->name, wanted.name) != 0) memo = memo->next;
  if (!memo) {
    MDG_NEW(&trial->cache->arena, wanted.run, (int64_t)bytes, error);
    MDG_NEW(&trial->cache->arena, memo, 1, error);
    *memo = wanted;
    trial->cache->runs = memo;
  }
  *run = memo->run;
  return MDG_OK;
}

/* Whether `check` blows up on the reference. Nothing is recorded. */
static mdg_status reference_blows_up(const mdg_trial *trial, mdg_gate_check *check, bool *blows_up, mdg_error *error) {
  *blows_up = mdg_target_is_reference(trial);
  if (*blows_up) return MDG_OK;
  json_auto_t *record = json_pack("{s:[], s:[]}", "checks", "series");
  if (!record) return MDG_FAIL(error, MDG_ERROR_MEMORY, "out of host memory for the checks");
  mdg_trial rehearsal = *trial;
  rehearsal.target = trial->reference;
  rehearsal.record = record;
  const mdg_status status = check(&rehearsal, error);
  *blows_up = status == MDG_ERROR_UNSTABLE;
  return *blows_up ? MDG_OK : status;
}

mdg_status mdg_gate_attempt(const mdg_trial *trial, const char *gate, const char *part, mdg_gate_check *check,
                            mdg_error *error) {
  const mdg_status status = check(trial, error);
  if (status != MDG_ERROR_UNSTABLE) return mdg_gate_settle(trial, gate, part, status, error);
  const mdg_error cause = *error;
  bool shared;
  MDG_TRY(reference_blows_up(trial, check, &shared, error));
  *error = cause;
  if (!shared) return mdg_gate_settle(trial, gate, part, status, error);
  json_t *details = json_object();
  mdg_set_finding(details, "the run blows up on the reference too (%s)", cause.message);
  return mdg_gate_cannot_tell(trial, (mdg_measurement){gate, part, NAN, NAN, details}, error,
                              "the run blows up on the reference too; a shorter time step or a relaxed start would let "
                              "it tell");
}

void mdg_set_finding(json_t *details, const char *format, ...) {
  char finding[FINDING_SIZE];
  MDG_PRINT_ARGUMENTS(finding, sizeof finding, format);
  (void)json_object_set_new(details, "finding", mdg_json_text(finding));
}
