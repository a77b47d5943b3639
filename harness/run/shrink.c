#include "harness/run/campaign.h"

#include <string.h>

#include "harness/backends/adapter.h"
#include "harness/records/record.h"
#include "harness/records/shelf.h"
#include "harness/run/destination.h"
#include "harness/run/isolate.h"
#include "harness/verify/shrink.h"

/* Below a system's folder come its back end, its precision, and each of its settings. */
enum { TARGET_DEPTH = 2, GREATEST_DEPTH = 16 };

/* Shrinking a shrunk case into its own folder would overwrite it. */
static mdg_status check_input(const mdg_call *call, const char *folder, bool is_written, mdg_error *error) {
  for (int n = 0; n < MDG_ENGINE_COUNT; n++) {
    MDG_SCOPED_ARENA(scratch);
    mdg_product product = {&scratch, folder};
    MDG_TRY(mdg_list_written_files(mdg_engines[n], &product, error));
    for (int64_t f = 0; f < product.count; f++) {
      char path[PATH_MAX];
      MDG_TRY(mdg_path(path, error, "%s/%s", folder, product.files[f]));
      MDG_TRY(mdg_guard_inputs(call, path, error));
    }
    if (is_written) MDG_TRY(mdg_product_check(&product, error));
  }
  mdg_guard_output("");
  return MDG_OK;
}

static mdg_status check_below(const mdg_call *call, const char *folder, int depth, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  char **subfolders;
  int64_t count = 0;
  if (depth >= TARGET_DEPTH) MDG_TRY(check_input(call, folder, true, error));
  if (depth < GREATEST_DEPTH) MDG_TRY(mdg_list_folder(&scratch, folder, true, &subfolders, &count, error));
  for (int64_t s = 0; s < count; s++) MDG_TRY(check_below(call, subfolders[s], depth + 1, error));
  return MDG_OK;
}

/* Whether `system` is CASE-ATOMS for one of the command's cases. The number of atoms is not known yet. */
static bool may_be_checked(const mdg_names *cases, const char *system) {
  const mdg_name_parts parts = mdg_parse_name(system);
  const size_t length = strlen(parts.case_name);
  if (!parts.atom_count) return false;
  for (int64_t c = 0; c < cases->count; c++) {
    const char *name = basename(cases->at[c]);
    if (strcmp(name, system) == 0 || (strncmp(name, system, length) == 0 && strchr(".", name[length]))) return true;
  }
  return cases->count == 0;
}

mdg_status mdg_check_shrink_folder(const mdg_call *call, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  const char *folder = call->request.shrink_folder;
  const bool is_verify = call->engine.forces != NULL;
  MDG_TRY(mdg_check_folder(folder, error));
  MDG_TRY(check_input(call, folder, is_verify, error));
  if (is_verify || !mdg_is_folder(folder)) return MDG_OK;
  char **systems;
  int64_t count;
  MDG_TRY(mdg_list_folder(&scratch, folder, true, &systems, &count, error));
  for (int64_t s = 0; s < count; s++)
    if (may_be_checked(&call->request.cases, basename(systems[s]))) MDG_TRY(check_below(call, systems[s], 0, error));
  return MDG_OK;
}

/* The options that changed the case are already part of a candidate's files. */
static mdg_status run_distant(const void *call, const char *path, const mdg_gate *gate, const mdg_trial *trial,
                              mdg_error *error) {
  return mdg_isolated_gate(call, &(mdg_job){.request.name = path}, gate, trial, error);
}

mdg_status mdg_shrink_first_failure(const mdg_call *call, const mdg_gate *gate, const mdg_trial *trial, size_t first,
                                    mdg_error *error) {
  json_t *check = call->request.shrink ? mdg_first_failure(json_object_get(trial->record, "checks"), first) : NULL;
  if (!check) return MDG_OK;
  const mdg_name_parts name = mdg_name_in(check, "name");
  if (strcmp(name.part, gate->name) != 0) return MDG_OK;
  char folder[PATH_MAX];
  MDG_TRY(mdg_path(folder, error, "%s/%s/%s", call->request.shrink_folder, name.system, name.target));
  const mdg_gate_test test = {gate, trial, mdg_is_foreign(trial->target) ? run_distant : NULL, call,
                              mdg_library_of(&call->request)};
  return mdg_shrink_gate(&test, folder, check, error);
}
