/* Virtual sites: where they lie, and how that changes as their parents move. docs/sites.md has the equations. */
#ifndef MDG_HARNESS_MODEL_SITES_H
#define MDG_HARNESS_MODEL_SITES_H

#include "mdgauge/arena.h"
#include "mdgauge/system.h"

static inline int64_t mdg_site_count(const mdg_system *system) {
  return system->topology ? system->topology->site_count : 0;
}

/* Nothing else is without mass. */
static inline bool mdg_is_site(const mdg_system *system, int64_t atom) { return system->mass[atom] == 0; }

static inline const mdg_site_parent *mdg_parents_of(const mdg_system *system, const mdg_virtual_site *site) {
  return system->topology->site_parent + site->first_parent;
}

/* From the site's first parent to the nearest image of parent `k`. */
mdg_vec3 mdg_site_arm(const mdg_system *system, const mdg_virtual_site *site, int32_t k);

/* From its first parent to where the site belongs. */
mdg_vec3 mdg_site_offset(const mdg_system *system, const mdg_virtual_site *site);

/* From where the site belongs to the nearest image of where the state has it. */
mdg_vec3 mdg_site_miss(const mdg_system *system, const mdg_virtual_site *site);

/* Puts each site of `system->state` where it belongs, unless the topology has them as given. */
void mdg_place_sites(const mdg_system *system);

enum { MDG_MOST_ARMS = 3 }; /* of every kind but MDG_SITE_N */

/* A vector, and its rate of change along some path. */
typedef struct {
  mdg_vec3 at, rate;
} mdg_moving;

/* The offset of a site of any kind but MDG_SITE_N, from the arms to its second, third and fourth parents. */
mdg_moving mdg_construct_site(const mdg_virtual_site *site, const mdg_moving arm[MDG_MOST_ARMS]);

/* Makes a site an ordinary atom, in the system's own arrays. The topology is the caller's to change. */
void mdg_release_site(const mdg_system *system, int64_t atom);

/* Makes all sites ordinary atoms, in new arrays and a new topology. The state stays shared. */
mdg_status mdg_release_sites(mdg_arena *arena, mdg_system *system, mdg_error *error);

#endif
