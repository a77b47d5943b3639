#include "harness/gates/cache.h"

#include <string.h>

#include "harness/gates/evaluate.h"
#include "harness/model/variants.h"

void mdg_gate_cache_clear(mdg_gate_cache *cache) {
  mdg_arena_clear(&cache->warm.arena);
  mdg_arena_clear(&cache->smooth.arena);
  mdg_arena_clear(&cache->arena);
  *cache = (mdg_gate_cache){0};
}

mdg_status mdg_cached_subject(mdg_gate_cache *cache, const mdg_system *warm, bool smooth, mdg_subject **subject,
                              mdg_error *error) {
  cache->warm.system = warm;
  if (smooth && !cache->smooth.system) {
    mdg_system *variant;
    bool changed;
    MDG_NEW(&cache->arena, variant, 1, error);
    *variant = *warm;
    MDG_TRY(mdg_modify(&cache->arena, variant, MDG_SMOOTH, &changed, error));
    cache->smooth.system = variant;
    cache->smooth_is_warm = !changed;
  }
  *subject = smooth && !cache->smooth_is_warm ? &cache->smooth : &cache->warm;
  return MDG_OK;
}

static bool same_resolution(mdg_resolution a, mdg_resolution b) {
  return a.roundoff == b.roundoff && a.relative == b.relative && a.grid == b.grid && a.sweep == b.sweep &&
         a.tabulated == b.tabulated;
}

mdg_status mdg_cached_sum(mdg_gate_cache *cache, mdg_subject *subject, mdg_resolution resolution, mdg_error *error) {
  if (same_resolution(subject->resolution, resolution)) return MDG_OK;
  if (!subject->groundwork) MDG_TRY(mdg_direct_prepare(&cache->arena, subject->system, &subject->groundwork, error));
  mdg_arena_clear(&subject->arena);
  subject->resolution = (mdg_resolution){0};
  MDG_TRY(mdg_direct_finish(&subject->arena, subject->groundwork, resolution, &subject->direct, error));
  subject->resolution = resolution;
  return MDG_OK;
}

mdg_status mdg_cached_reference(mdg_gate_cache *cache, const mdg_target *reference, const mdg_system *warm,
                                mdg_outputs *outputs, mdg_error *error) {
  *outputs = cache->reference;
  if (!outputs->force) MDG_TRY(mdg_evaluate_once(&cache->arena, reference, warm, MDG_WANT_ALL, outputs, error));
  cache->reference = *outputs;
  return MDG_OK;
}

mdg_resolution mdg_target_resolution(const mdg_target *target, const mdg_system *system) {
  mdg_resolution resolution = mdg_resolution_of(system, target->options.precision);
  const char *ewald = mdg_chosen_value(&target->options, "ewald");
  if (*ewald) resolution.tabulated = strcmp(ewald, "table") == 0;
  return resolution;
}
