#include "harness/cli/shrink.h"

#include <string.h>

#include "harness/files.h"
#include "harness/history/json.h"
#include "harness/history/record.h"
#include "harness/verify/shrink.h"

typedef struct {
  const mdg_call *call;
  mdg_distant_gate *run;
} distant_test;

/* The options that changed the case are already part of a candidate's files. */
static mdg_status run_distant(const void *context, const char *path, const mdg_gate *gate, const mdg_trial *trial,
                              mdg_error *error) {
  const distant_test *test = context;
  mdg_call call = *test->call;
  call.arguments.replicate = 0;
  call.arguments.conf = call.arguments.top = call.arguments.index = NULL;
  call.arguments.variables = call.arguments.overrides = (mdg_settings){0};
  return test->run(&call, &(mdg_job){.request.name = path}, gate, trial, error);
}

mdg_status mdg_shrink_first_failure(const mdg_call *call, mdg_distant_gate *distant, const mdg_gate *gate,
                                    const mdg_trial *trial, size_t first, mdg_error *error) {
  json_t *check = call->arguments.shrink ? mdg_record_first_failure(trial->record, first) : NULL;
  if (!check) return MDG_OK;
  mdg_name_parts name;
  mdg_record_split_name(mdg_json_get_text(check, "name"), &name);
  if (strcmp(name.part, gate->name) != 0) return MDG_OK;
  char folder[PATH_MAX];
  MDG_TRY(mdg_path(folder, error, "%s/%s/%s", call->arguments.shrink_folder, name.system, name.target));
  const distant_test context = {call, distant};
  return mdg_shrink_gate(&(mdg_gate_test){gate, trial, distant ? run_distant : NULL, &context}, folder, check, error);
}
