#include "harness/run/provenance.h"

#include <inttypes.h>
#include <string.h>

#include "core/json.h"
#include "harness/backends/plugin.h"
#include "harness/records/hashes.h"
#include "harness/records/record.h"

mdg_status mdg_note_run(const mdg_request *request, json_t *record, mdg_error *error) {
  json_t *context = json_object_get(record, "context");
  char hash[MDG_HASH_SIZE];
  if (request->label) MDG_TRY(mdg_json_set(context, "label", mdg_json_text(request->label), error));
  if (!mdg_names_plugin(request->backend)) return MDG_OK;
  MDG_TRY(mdg_hash_file(request->backend, hash, error));
  return mdg_json_set(context, "plugin_hash", mdg_json_text(hash), error);
}

/* CASE-ATOMS, as in the names of its rows. */
static json_t *system_name(const mdg_case *input) {
  char name[MDG_NAME_SIZE];
  (void)snprintf(name, sizeof name, "%s-%" PRId64, input->name, input->system.atom_count);
  return mdg_json_text(name);
}

mdg_status mdg_note_inputs(const mdg_case *input, json_t *record, mdg_error *error) {
  json_t *context = json_object_get(record, "context");
  json_auto_t *name = system_name(input), *files = json_array();
  MDG_TRY(mdg_hash_case(input, files, error));
  if (!json_object_get(context, "inputs")) MDG_TRY(mdg_json_set(context, "inputs", json_object(), error));
  return mdg_json_set(json_object_get(context, "inputs"), json_string_value(name), json_incref(files), error);
}

static mdg_status changed(const char *file, mdg_error *error) {
  return MDG_FAIL(error, MDG_ERROR_INPUT, "%s changed while the run was under way; run it again", file);
}

mdg_status mdg_require_unchanged(const mdg_request *request, const mdg_case *input, const json_t *record,
                                 mdg_error *error) {
  const json_t *context = json_object_get(record, "context");
  char hash[MDG_HASH_SIZE] = "";
  if (mdg_names_plugin(request->backend)) MDG_TRY(mdg_hash_file(request->backend, hash, error));
  if (strcmp(hash, mdg_json_get_text(context, "plugin_hash")) != 0) return changed(request->backend, error);

  json_auto_t *name = system_name(input), *files = json_array();
  const json_t *noted = json_object_get(json_object_get(context, "inputs"), json_string_value(name));
  MDG_TRY(mdg_hash_case(input, files, error));
  for (size_t f = 0; f < json_array_size(noted); f++) {
    const json_t *file = json_array_get(noted, f);
    if (!json_equal(file, json_array_get(files, f))) return changed(mdg_json_get_text(file, "file"), error);
  }
  return MDG_OK;
}
