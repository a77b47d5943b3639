/* Taking up a run that was killed. A job, one case at one size, is the unit: it is kept whole or done again. */
#include <string.h>

#include "harness/cli/nightly.h"
#include "harness/history/json.h"
#include "harness/history/record.h"

mdg_status mdg_run_id(const mdg_call *call, const char *device, char id[MDG_CHECKSUM_SIZE], mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  char *program;
  int64_t size;
  mdg_words words = {0};
  const uint64_t options = MDG_NIGHTLY_RUN_OPTIONS | MDG_TAKES(SHARD) | MDG_TAKES(SHARDS) | MDG_TAKES(SBATCH);
  MDG_TRY(mdg_read_file(&scratch, "/proc/self/exe", &program, &size, error));
  MDG_TRY(mdg_arguments_spell(&scratch, device, "", &call->arguments, options, &words, error));
  mdg_checksum(&words, program, (size_t)size, id);
  return MDG_OK;
}

static json_t *mark_of(const json_t *record) { return json_object_get(json_object_get(record, "context"), "resume"); }

mdg_status mdg_resume_mark(json_t *record, const char *id, int64_t jobs, mdg_error *error) {
  json_t *mark = json_pack("{ss sI}", "run", id, "jobs", (json_int_t)jobs);
  MDG_TRY(mdg_json_set(json_object_get(record, "context"), "resume", mark, error));
  for (const char *const *list = mdg_record_lists; *list; list++)
    MDG_TRY(
        mdg_json_set(mark, *list, json_integer((json_int_t)json_array_size(json_object_get(record, *list))), error));
  return MDG_OK;
}

int64_t mdg_resume_jobs(const json_t *record) {
  const int64_t jobs = json_integer_value(json_object_get(mark_of(record), "jobs"));
  return jobs > 0 ? jobs : 0;
}

bool mdg_resume_rewind(json_t *record, const char *id) {
  const json_t *mark = mark_of(record);
  if (strcmp(mdg_json_get_text(mark, "run"), id) != 0) return false;
  for (const char *const *list = mdg_record_lists; *list; list++) {
    json_t *rows = json_object_get(record, *list);
    const size_t kept = (size_t)json_integer_value(json_object_get(mark, *list));
    while (json_array_size(rows) > kept) (void)json_array_remove(rows, json_array_size(rows) - 1);
  }
  (void)json_object_del(json_object_get(record, "context"), "cut_short");
  return true;
}
