#include "harness/run/provenance.h"

#include <inttypes.h>
#include <string.h>

#include "core/json.h"
#include "harness/backends/adapter.h"
#include "harness/records/hashes.h"
#include "harness/records/record.h"

json_t *mdg_noted_plugin(const json_t *record, const mdg_target *target) {
  json_auto_t *name = mdg_json_text(target->backend->name);
  return json_object_get(mdg_in_context(record, "plugins"), json_string_value(name));
}

static mdg_status note_plugin(const mdg_target *target, json_t *context, mdg_error *error) {
  const char *file = target->adapter->file;
  char hash[MDG_HASH_SIZE] = "";
  if (file) MDG_TRY(mdg_hash_file(file, hash, error));
  if (!json_object_get(context, "plugins")) MDG_TRY(mdg_json_set(context, "plugins", json_object(), error));
  json_t *plugins = json_object_get(context, "plugins");
  json_auto_t *name = mdg_json_text(target->backend->name);
  json_t *entry = json_pack("{so so}", "file", mdg_json_text(file ? basename(file) : ""), "hash", mdg_json_text(hash));
  MDG_TRY(mdg_json_set(plugins, json_string_value(name), entry, error));
  if (json_object_size(plugins) == 1) return mdg_json_set(context, "plugin_hash", mdg_json_text(hash), error);
  (void)json_object_del(context, "plugin_hash");
  return MDG_OK;
}

mdg_status mdg_note_run(const mdg_request *request, const mdg_candidate *candidates, int32_t count, json_t *record,
                        mdg_error *error) {
  json_t *context = json_object_get(record, "context");
  if (request->label) MDG_TRY(mdg_json_set(context, "label", mdg_json_text(request->label), error));
  for (const mdg_candidate *c = candidates; c < candidates + count; c++)
    if (mdg_is_foreign(&c->target) && !mdg_noted_plugin(record, &c->target))
      MDG_TRY(note_plugin(&c->target, context, error));
  return MDG_OK;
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

mdg_status mdg_require_unchanged(const mdg_candidate *candidates, int32_t count, const mdg_case *input,
                                 const json_t *record, mdg_error *error) {
  for (const mdg_candidate *c = candidates; c < candidates + count; c++) {
    const char *file = mdg_adapter_of(&c->target)->file;
    char hash[MDG_HASH_SIZE];
    if (!file) continue;
    MDG_TRY(mdg_hash_file(file, hash, error));
    if (strcmp(hash, mdg_json_get_text(mdg_noted_plugin(record, &c->target), "hash")) != 0) return changed(file, error);
  }

  json_auto_t *name = system_name(input), *files = json_array();
  const json_t *noted = json_object_get(mdg_in_context(record, "inputs"), json_string_value(name));
  MDG_TRY(mdg_hash_case(input, files, error));
  for (size_t f = 0; f < json_array_size(noted); f++) {
    const json_t *file = json_array_get(noted, f);
    if (!json_equal(file, json_array_get(files, f))) return changed(mdg_json_get_text(file, "file"), error);
  }
  return MDG_OK;
}
