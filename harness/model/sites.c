/* Each construction is written once, on vectors that carry their rates of change. The oracle gets its derivatives from
 * that, where the back ends have theirs worked out by hand. */
#include "harness/model/sites.h"

#include "harness/model/connections.h"
#include "harness/model/model.h"

/* a u + b v */
static mdg_moving blend(double a, mdg_moving u, double b, mdg_moving v) {
  return (mdg_moving){mdg_add_scaled(mdg_scale(a, u.at), b, v.at), mdg_add_scaled(mdg_scale(a, u.rate), b, v.rate)};
}

static mdg_moving cross(mdg_moving u, mdg_moving v) {
  return (mdg_moving){mdg_cross(u.at, v.at), mdg_add(mdg_cross(u.rate, v.at), mdg_cross(u.at, v.rate))};
}

static mdg_moving with_length(double length, mdg_moving v) {
  const double scale = length / mdg_norm(v.at), stretch = mdg_dot(v.at, v.rate) / mdg_dot(v.at, v.at);
  return (mdg_moving){mdg_scale(scale, v.at), mdg_scale(scale, mdg_add_scaled(v.rate, -stretch, v.at))};
}

mdg_moving mdg_construct_site(const mdg_virtual_site *site, const mdg_moving arm[MDG_MOST_ARMS]) {
  const double a = site->parameter[0], b = site->parameter[1], c = site->parameter[2];
  switch (site->kind) {
    case MDG_SITE_2:
      return blend(a, arm[0], 0, arm[0]);
    case MDG_SITE_2FD:
      return with_length(a, arm[0]);
    case MDG_SITE_3:
      return blend(a, arm[0], b, arm[1]);
    case MDG_SITE_3FD:
      return with_length(b, blend(1 - a, arm[0], a, arm[1]));
    case MDG_SITE_3FAD: {
      const mdg_moving across = cross(cross(arm[0], arm[1]), arm[0]);
      return blend(cos(a), with_length(b, arm[0]), sin(a), with_length(b, across));
    }
    case MDG_SITE_3OUT:
      return blend(1, blend(a, arm[0], b, arm[1]), c, cross(arm[0], arm[1]));
    case MDG_SITE_4FD:
      return with_length(c, blend(1 - a - b, arm[0], 1, blend(a, arm[1], b, arm[2])));
    case MDG_SITE_4FDN:
      return with_length(c, cross(blend(a, arm[1], -1, arm[0]), blend(b, arm[2], -1, arm[0])));
    default:
      return (mdg_moving){0};
  }
}

mdg_vec3 mdg_site_arm(const mdg_system *system, const mdg_virtual_site *site, int32_t k) {
  const mdg_site_parent *parent = mdg_parents_of(system, site);
  const mdg_vec3 *position = system->state->position;
  return mdg_nearest_image(&system->box, mdg_sub(position[parent[k].atom], position[parent[0].atom]));
}

mdg_vec3 mdg_site_offset(const mdg_system *system, const mdg_virtual_site *site) {
  if (site->kind == MDG_SITE_N) {
    mdg_vec3 sum = {{0}};
    for (int32_t k = 1; k < site->parent_count; k++)
      sum = mdg_add_scaled(sum, mdg_parents_of(system, site)[k].weight, mdg_site_arm(system, site, k));
    return sum;
  }
  mdg_moving arm[MDG_MOST_ARMS] = {0};
  for (int32_t k = 1; k < site->parent_count; k++) arm[k - 1].at = mdg_site_arm(system, site, k);
  return mdg_construct_site(site, arm).at;
}

static mdg_vec3 place_of(const mdg_system *system, const mdg_virtual_site *site) {
  return mdg_add(system->state->position[mdg_parents_of(system, site)->atom], mdg_site_offset(system, site));
}

mdg_vec3 mdg_site_miss(const mdg_system *system, const mdg_virtual_site *site) {
  return mdg_nearest_image(&system->box, mdg_sub(system->state->position[site->atom], place_of(system, site)));
}

void mdg_place_sites(const mdg_system *system) {
  for (int64_t n = 0; n < mdg_site_count(system) && !system->topology->sites_as_given; n++) {
    const mdg_virtual_site *site = &system->topology->site[n];
    system->state->position[site->atom] = place_of(system, site);
  }
}

void mdg_release_site(const mdg_system *system, int64_t atom) {
  system->mass[atom] = 12; /* carbon's, which any time step suits */
  system->mobile[atom] = true;
}

mdg_status mdg_release_sites(mdg_arena *arena, mdg_system *system, mdg_error *error) {
  if (!mdg_site_count(system)) return MDG_OK;
  MDG_UNSHARE(arena, system->mass, system->atom_count, error);
  MDG_UNSHARE(arena, system->mobile, system->atom_count, error);
  MDG_UNSHARE(arena, system->topology, 1, error);
  mdg_topology *topology = system->topology;
  for (int64_t n = 0; n < topology->site_count; n++) mdg_release_site(system, topology->site[n].atom);
  topology->site_count = topology->site_parent_count = 0;
  return MDG_OK;
}
