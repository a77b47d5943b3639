/* Faults in placing virtual sites and in spreading their forces. */
#include "harness/model/sites.h"
#include "harness/selftest/faulty.h"

static void mirror(mdg_system *system) {
  for (int64_t n = 0; n < mdg_site_count(system); n++)
    if (system->topology->site[n].kind == MDG_SITE_3OUT) system->topology->site[n].parameter[2] *= -1;
}

static void ignore_weights(mdg_system *system) {
  for (int64_t n = 0; n < mdg_site_count(system); n++) {
    const mdg_virtual_site *site = &system->topology->site[n];
    for (int32_t k = 0; k < site->parent_count; k++)
      system->topology->site_parent[site->first_parent + k].weight = 1.0 / site->parent_count;
  }
}

static void reverse_order(mdg_system *system) {
  mdg_virtual_site *site = system->topology->site;
  for (int64_t low = 0, high = mdg_site_count(system) - 1; low < high; low++, high--) {
    const mdg_virtual_site kept = site[low];
    site[low] = site[high];
    site[high] = kept;
  }
}

static void never_place(mdg_system *system) { system->topology->sites_as_given = true; }

/* The twin has the forces before they are spread. */
static void never_spread(mdg_system *system) { system->topology->site_count = 0; }

/* As if the site were at a fixed fraction of its arm: the force along the arm is shared too. */
static mdg_status spread_as_linear(mdg_faulty *f, const mdg_outputs *outputs, mdg_error *error) {
  if (!outputs->force) return MDG_OK;
  MDG_SCOPED_ARENA(scratch);
  mdg_outputs raw;
  MDG_TRY(mdg_faulty_twin(&scratch, f, &raw, error));
  for (int64_t n = 0; n < mdg_site_count(&f->now); n++) {
    const mdg_virtual_site *site = &f->now.topology->site[n];
    if (site->kind != MDG_SITE_2FD) continue;
    const mdg_site_parent *parent = mdg_parents_of(&f->now, site);
    const mdg_vec3 arm = mdg_site_arm(&f->now, site, 1);
    const double along = site->parameter[0] * mdg_dot(raw.force[site->atom], arm) / pow(mdg_norm(arm), 3);
    outputs->force[parent[0].atom] = mdg_add_scaled(outputs->force[parent[0].atom], -along, arm);
    outputs->force[parent[1].atom] = mdg_add_scaled(outputs->force[parent[1].atom], along, arm);
  }
  return MDG_OK;
}

static mdg_status keep_force(mdg_faulty *f, const mdg_outputs *outputs, mdg_error *error) {
  if (!outputs->force) return MDG_OK;
  MDG_SCOPED_ARENA(scratch);
  mdg_outputs raw;
  MDG_TRY(mdg_faulty_twin(&scratch, f, &raw, error));
  for (int64_t i = 0; i < f->now.atom_count; i++)
    if (mdg_is_site(&f->now, i)) outputs->force[i] = raw.force[i];
  return MDG_OK;
}

static mdg_status unspread_virial(mdg_faulty *f, const mdg_outputs *outputs, mdg_error *error) {
  if (!outputs->virial) return MDG_OK;
  MDG_TRY(MDG_CALL(&f->twin, set_state, error, &f->now.box, f->now.state));
  return MDG_CALL(&f->twin, forces, error, &(mdg_outputs){.virial = outputs->virial});
}

static void report_old_places(const mdg_faulty *f, const mdg_state *state) {
  for (int64_t i = 0; i < f->before.atom_count && state->position; i++)
    if (mdg_is_site(&f->before, i)) state->position[i] = f->before.state->position[i];
}

const mdg_fault mdg_site_faults[] = {
    {"site-mirrored", "a site out of the plane is on its other side", "sites", "forces", .model = mirror},
    {"site-weights-ignored", "a centre of mass is taken for a centre of geometry", "sites", "forces",
     .model = ignore_weights},
    {"site-before-parent", "a site is handled before the site that it is built on", "sites", "forces",
     .model = reverse_order},
    {"site-not-placed", "sites stay where they were given", "sites", "gradient", .model = never_place},
    {"site-spread-as-linear", "a site at a fixed distance spreads its force as a linear one does", "sites", "forces",
     .twin = never_spread, .forces = spread_as_linear},
    {"site-keeps-force", "a site's force is spread and not cleared", "sites", "forces", .twin = never_spread,
     .forces = keep_force},
    {"site-virial", "the virial lacks what spreading adds to it", "sites", "forces", .twin = never_spread,
     .forces = unspread_virial},
    {"site-lags", "the state has the sites of the step before", "sites", "energy", .get_state = report_old_places},
    {NULL}};
