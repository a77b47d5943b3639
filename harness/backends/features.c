/* A plug-in that was written before a kind of term existed would leave it out, or take it for another. */
#include "harness/backends/plugin.h"
#include "harness/model/potential.h"

static bool has_rare_bonded(const mdg_system *system) {
  for (int64_t n = 0; system->topology && n < system->topology->bonded_count; n++)
    if (system->topology->bonded[n].kind > MDG_CMAP) return true;
  return false;
}

static mdg_status decline(const mdg_loaded_plugin *plugin, const char *what, const char *feature, mdg_error *error) {
  return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "the case has %s, and plug-in %s does not name %s in its `features`",
                  what, plugin->own.name, feature);
}

mdg_status mdg_plugin_knows_terms(const mdg_loaded_plugin *plugin, const mdg_system *system, mdg_error *error) {
  const mdg_plugin *entry = &plugin->entry;
  if (!plugin->own.forces && !plugin->own.run && !entry->launch) return MDG_OK;
  const uint32_t own = mdg_system_terms(system) & (entry->terms ? entry->terms : MDG_ALL_TERMS);
  /* All the bonded terms are in one list, which it reads for any of them. */
  uint32_t listed = 1U << MDG_TERM_COULOMB_14;
  for (mdg_bonded_kind kind = 0; kind < MDG_BONDED_KINDS; kind++) listed |= 1U << mdg_bonded_term(kind);
  if (own & listed && !(entry->features & MDG_FEATURE_RARE_BONDED) && has_rare_bonded(system))
    return decline(plugin, "kinds of bonded term after MDG_CMAP", "MDG_FEATURE_RARE_BONDED", error);
  if (own & 1U << MDG_TERM_POSITION_RESTRAINT && !(entry->features & MDG_FEATURE_POSITION_RESTRAINTS))
    return decline(plugin, "position restraints", "MDG_FEATURE_POSITION_RESTRAINTS", error);
  return MDG_OK;
}
