/* Taking up a run that was killed. A job, one case at one size, is the unit: it is kept whole or done again. */
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/json.h"
#include "harness/backends/plugin.h"
#include "harness/records/hashes.h"
#include "harness/records/record.h"
#include "harness/run/nightly.h"

static mdg_status add_file(json_t *traits, const char *path, mdg_error *error) {
  char hash[MDG_HASH_SIZE];
  MDG_TRY(mdg_hash_file(path, hash, error));
  return mdg_json_append(traits, json_string(hash), error);
}

typedef struct {
  json_t *traits;
  mdg_error *error;
} library_walk;

/* A plug-in's kernels may lie in a library that it links. The executable and the vDSO have no path here. */
static int add_library(struct dl_phdr_info *library, size_t size, void *context) {
  (void)size;
  const library_walk *walk = context;
  return access(library->dlpi_name, R_OK) == 0 ? (int)add_file(walk->traits, library->dlpi_name, walk->error) : MDG_OK;
}

/* A case that cannot be read is reported when its turn comes; the files up to its fault count. Nothing tells whether a
 * pipe holds what it held before, so such a run is like no other. */
static mdg_status add_case(json_t *traits, const mdg_case_request *request, mdg_error *error) {
  if (mdg_names_pipe(request)) return mdg_json_append(traits, json_real(mdg_wall_seconds()), error);
  MDG_SCOPED_CASE(input);
  mdg_error unused;
  (void)mdg_case_load(request, NULL, &input, &unused);
  return mdg_hash_case(&input, traits, error);
}

static mdg_status add_options(json_t *traits, const mdg_call *call, const char *device, mdg_error *error) {
  const mdg_night_request *night = &call->night;
  MDG_TRY(mdg_json_append(traits, mdg_json_text(device), error));
  MDG_TRY(mdg_json_append(traits, mdg_json_text(call->request.shard ? call->request.shard : ""), error));
  MDG_TRY(mdg_json_append(traits, json_integer(night->shards), error));
  for (int64_t s = 0; s < night->sbatch.count; s++) {
    MDG_TRY(mdg_json_append(traits, mdg_json_text(night->sbatch.at[s].key), error));
    MDG_TRY(mdg_json_append(traits, mdg_json_text(night->sbatch.at[s].value), error));
  }
  for (int64_t w = 0; w < night->words.count; w++)
    MDG_TRY(mdg_json_append(traits, mdg_json_text(night->words.at[w]), error));
  return MDG_OK;
}

mdg_status mdg_run_id(const mdg_call *call, const mdg_plan *plan, const char *device, char id[MDG_RUN_ID_SIZE],
                      mdg_error *error) {
  json_auto_t *traits = json_array();
  MDG_TRY(add_options(traits, call, device, error));
  MDG_TRY(add_file(traits, "/proc/self/exe", error));
  MDG_TRY((mdg_status)dl_iterate_phdr(add_library, &(library_walk){traits, error}));
  /* The node that submits to Slurm does not load them. */
  const mdg_names *backends = &call->request.backends;
  for (int64_t b = 0; b < backends->count; b++)
    if (mdg_names_plugin(backends->at[b])) MDG_TRY(add_file(traits, backends->at[b], error));
  for (int64_t j = 0; j < plan->count; j++) MDG_TRY(add_case(traits, &plan->jobs[j].request, error));

  char hash[MDG_HASH_SIZE], *text = json_dumps(traits, JSON_COMPACT);
  if (!text) return MDG_FAIL(error, MDG_ERROR_MEMORY, "out of host memory for the description of the run");
  mdg_hash_text(text, hash);
  free(text);
  (void)snprintf(id, MDG_RUN_ID_SIZE, "%.*s", MDG_RUN_ID_SIZE - 1, hash);
  return MDG_OK;
}

mdg_status mdg_resume_mark(json_t *record, const char *id, int64_t jobs, mdg_error *error) {
  json_t *mark = json_pack("{ss sI}", "run", id, "jobs", (json_int_t)jobs);
  MDG_TRY(mdg_json_set(json_object_get(record, "context"), "resume", mark, error));
  for (const char *const *list = mdg_record_lists; *list; list++)
    MDG_TRY(
        mdg_json_set(mark, *list, json_integer((json_int_t)json_array_size(json_object_get(record, *list))), error));
  return MDG_OK;
}

int64_t mdg_resume_jobs(const json_t *record) {
  const int64_t jobs = json_integer_value(json_object_get(mdg_in_context(record, "resume"), "jobs"));
  return jobs > 0 ? jobs : 0;
}

bool mdg_resume_rewind(json_t *record, const char *id) {
  const json_t *mark = mdg_in_context(record, "resume");
  if (strcmp(mdg_json_get_text(mark, "run"), id) != 0) return false;
  for (const char *const *list = mdg_record_lists; *list; list++) {
    json_t *rows = json_object_get(record, *list);
    const size_t kept = (size_t)json_integer_value(json_object_get(mark, *list));
    while (json_array_size(rows) > kept) (void)json_array_remove(rows, json_array_size(rows) - 1);
  }
  (void)json_object_del(json_object_get(record, "context"), "cut_short");
  return true;
}
