/* The costly things that depend only on the warm state, made when a gate first asks and kept for the other gates and
 * targets. */
#ifndef MDG_HARNESS_GATES_CACHE_H
#define MDG_HARNESS_GATES_CACHE_H

#include "harness/backends/instance.h"
#include "harness/oracle/direct.h"

/* The warm state, or its smooth variant. */
typedef struct {
  const mdg_system *system;
  const mdg_groundwork *groundwork;
  mdg_arena arena; /* of `direct`, which is for the resolution that was last asked for */
  mdg_resolution resolution;
  mdg_direct direct;
} mdg_subject;

/* All zeros is an empty cache. It serves one warm state, which must not change. */
typedef struct {
  mdg_arena arena;
  mdg_subject warm, smooth;
  bool smooth_is_warm;
  mdg_outputs reference;
  struct mdg_memo *runs; /* of the reference; see each.h */
} mdg_gate_cache;

void mdg_gate_cache_clear(mdg_gate_cache *cache);

#define MDG_SCOPED_GATE_CACHE(name) __attribute__((cleanup(mdg_gate_cache_clear))) mdg_gate_cache name = {0}

/* `*subject` is `&cache->warm` if the smooth variant is not asked for, or is no different. */
mdg_status mdg_cached_subject(mdg_gate_cache *cache, const mdg_system *warm, bool smooth, mdg_subject **subject,
                              mdg_error *error);

/* Makes `subject->direct` the sum at this resolution. */
mdg_status mdg_cached_sum(mdg_gate_cache *cache, mdg_subject *subject, mdg_resolution resolution, mdg_error *error);

/* Every output of the reference. */
mdg_status mdg_cached_reference(mdg_gate_cache *cache, const mdg_target *reference, const mdg_system *warm,
                                mdg_outputs *outputs, mdg_error *error);

/* mdg_resolution_of, with what the target's settings change. */
mdg_resolution mdg_target_resolution(const mdg_target *target, const mdg_system *system);

#endif
