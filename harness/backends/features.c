/* A plug-in that was written before a kind of term or of step existed would leave it out, or take it for another. */
#include "harness/backends/plugin.h"
#include "harness/model/potentials/eam.h"
#include "harness/model/potentials/lj_cut.h"
#include "harness/model/potentials/tersoff.h"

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
  /* Other potentials give the terms of lj/cut too, so to name those says nothing. */
  if (own & mdg_lj_cut_kind.terms(system) && !(entry->features & MDG_FEATURE_LJ_CUT))
    return decline(plugin, "lj/cut", "MDG_FEATURE_LJ_CUT", error);
  if (!entry->terms && mdg_is_active(&mdg_eam_kind, system) && !(entry->features & MDG_FEATURE_EAM))
    return decline(plugin, "EAM", "MDG_FEATURE_EAM", error);
  if (!entry->terms && mdg_is_active(&mdg_tersoff_kind, system) && !(entry->features & MDG_FEATURE_TERSOFF))
    return decline(plugin, "Tersoff's potential", "MDG_FEATURE_TERSOFF", error);
  return MDG_OK;
}

static mdg_status knows_steps(const mdg_loaded_plugin *plugin, const mdg_coupling *coupling, mdg_error *error) {
  const uint64_t features = plugin->entry.features;
  if (coupling->integrator == MDG_VELOCITY_VERLET && !(features & MDG_FEATURE_VELOCITY_VERLET))
    return decline(plugin, "velocity Verlet", "MDG_FEATURE_VELOCITY_VERLET", error);
  if (coupling->thermostat == MDG_LANGEVIN && !(features & MDG_FEATURE_LANGEVIN))
    return decline(plugin, "Langevin dynamics", "MDG_FEATURE_LANGEVIN", error);
  if (coupling->barostat == MDG_BERENDSEN_BAROSTAT && !(features & MDG_FEATURE_BERENDSEN_BAROSTAT))
    return decline(plugin, "Berendsen's barostat", "MDG_FEATURE_BERENDSEN_BAROSTAT", error);
  if (coupling->momentum_group_count && coupling->momentum_interval && !(features & MDG_FEATURE_MOMENTUM_GROUPS))
    return decline(plugin, "groups for the centre of mass", "MDG_FEATURE_MOMENTUM_GROUPS", error);
  return MDG_OK;
}

typedef struct {
  mdg_wrapper base;
  mdg_backend table;
  mdg_error reason;
} stepless;

static mdg_status decline_stage(void *handle, mdg_error *error) {
  *error = ((const stepless *)handle)->reason;
  return MDG_ERROR_NOT_PROVIDED;
}

static mdg_status decline_run(void *handle, int64_t steps, mdg_error *error) {
  (void)steps;
  return decline_stage(handle, error);
}

static mdg_status decline_sample(void *handle, mdg_sample *sample, mdg_error *error) {
  (void)sample;
  return decline_stage(handle, error);
}

mdg_status mdg_plugin_limit_steps(const mdg_loaded_plugin *plugin, mdg_instance *instance, mdg_error *error) {
  const mdg_instance inner = *instance;
  mdg_error reason;
  if (!inner.system->coupling || knows_steps(plugin, inner.system->coupling, &reason) == MDG_OK) return MDG_OK;
  MDG_TRY(mdg_wrapper_new(NULL, inner.system, sizeof(stepless), instance, error));
  stepless *own = instance->handle;
  own->base.inner = inner;
  own->reason = reason;
  own->table = *inner.backend;
  mdg_wrapper_inherit(&own->table, inner.backend);
  own->table.leapfrog = own->table.couple = decline_stage;
  own->table.run = decline_run;
  own->table.observe = decline_sample;
  own->table.get_level_velocities = NULL;
  instance->backend = &own->table;
  return MDG_OK;
}
