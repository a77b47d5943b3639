/* Who does what. A plug-in must get no pass for the work of the built-in back end. */
#include <string.h>

#include "core/json.h"
#include "harness/backends/plugin.h"

const char *const mdg_stage_names[MDG_STAGE_COUNT] = {"forces", "leapfrog", "settle", "lincs"};

bool mdg_plugin_provides(const mdg_loaded_plugin *plugin, mdg_stage stage) {
  const mdg_backend *own = &plugin->own;
  const bool provided[MDG_STAGE_COUNT] = {own->forces, own->leapfrog, own->settle, own->lincs};
  return provided[stage];
}

bool mdg_plugin_does(const mdg_loaded_plugin *plugin, const mdg_system *system, mdg_stage stage) {
  if (stage == MDG_STAGE_LINCS && !(system->topology && system->topology->constraint_count)) return false;
  if (stage == MDG_STAGE_SETTLE && !(system->topology && system->topology->settle_count)) return false;
  return mdg_plugin_provides(plugin, stage);
}

mdg_status mdg_plugin_takes_part(const mdg_loaded_plugin *plugin, const mdg_system *system, const char *gate,
                                 mdg_error *error) {
  if (!plugin->rest) return MDG_OK;
  bool takes_part = mdg_plugin_does(plugin, system, MDG_STAGE_FORCES);
  const bool constrains =
      mdg_plugin_does(plugin, system, MDG_STAGE_LINCS) || mdg_plugin_does(plugin, system, MDG_STAGE_SETTLE);
  if (strcmp(gate, "pairs") == 0) takes_part = plugin->table.visit_pairs;
  if (strcmp(gate, "constraints") == 0) takes_part = constrains;
  if (strcmp(gate, "energy") == 0 || strcmp(gate, "ensemble") == 0)
    takes_part |= constrains || mdg_plugin_does(plugin, system, MDG_STAGE_LEAPFROG);
  if (takes_part) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "plug-in %s provides nothing that this gate checks in this case",
                  plugin->own.name);
}

json_t *mdg_plugin_roles(const mdg_loaded_plugin *plugin) {
  const char *own = plugin->own.name, *rest = plugin->rest ? plugin->rest->name : own;
  const char *list = plugin->entry.list != MDG_OWN_LIST ? "harness" : plugin->own.forces ? own : rest;
  json_auto_t *stages = json_pack("{ss}", "list", list);
  for (mdg_stage stage = 0; stage < MDG_STAGE_COUNT; stage++)
    if (json_object_set_new(stages, mdg_stage_names[stage],
                            json_string(mdg_plugin_provides(plugin, stage) ? own : rest)))
      return NULL;
  if (json_object_set_new(stages, "couple", json_string(rest))) return NULL;
  return json_pack("{ss so sO}", "name", own, "file", mdg_json_text(basename(plugin->path)), "stages", stages);
}
