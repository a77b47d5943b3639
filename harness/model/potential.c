#include "harness/model/potential.h"

#include "harness/model/potentials/bonded.h"
#include "harness/model/potentials/eam.h"
#include "harness/model/potentials/gayberne.h"
#include "harness/model/potentials/lj_cut.h"
#include "harness/model/potentials/mesh.h"
#include "harness/model/potentials/nonbonded.h"
#include "harness/model/potentials/opaque.h"
#include "harness/model/potentials/restraints.h"
#include "harness/model/potentials/sw.h"
#include "harness/model/potentials/tersoff.h"

const mdg_potential *const mdg_potentials[] = {
    &mdg_sw_kind,
    &mdg_gayberne_kind,
    &mdg_lj_cut_kind,
    &mdg_eam_kind,
    &mdg_tersoff_kind,
    &mdg_nonbonded_kind,
    &mdg_mesh_kind,
    &mdg_bonded_terms_kind,
    &mdg_restraints_kind,
    &mdg_opaque_kind,
    NULL,
};

const char *mdg_term_name(mdg_term term) {
  static const char *const names[] = {"two_body",   "three_body",        "gay_berne",    "lj",         "lj_mesh",
                                      "dispersion", "coulomb",           "coulomb_mesh", "bond",       "angle",
                                      "proper",     "improper",          "cmap",         "lj_14",      "coulomb_14",
                                      "embedding",  "eam_pair",          "repulsive",    "bond_order", "opaque",
                                      "restraint",  "position_restraint"};
  _Static_assert(sizeof names / sizeof *names == MDG_TERM_COUNT, "each term has a name");
  return names[term];
}

uint32_t mdg_system_terms(const mdg_system *system) {
  uint32_t terms = 0;
  for (const mdg_potential *const *kind = mdg_potentials; *kind; kind++) terms |= (*kind)->terms(system);
  return terms & ~system->omitted_terms;
}

mdg_status mdg_require_potential(const mdg_system *system, mdg_error *error) {
  for (const mdg_potential *const *kind = mdg_potentials; *kind; kind++)
    if ((*kind)->terms(system)) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "the case has no potential that the gates know");
}

/* Here and below a kind's terms are asked for last, since the bonded ones have to be looked through. */
bool mdg_has_trait(const mdg_system *system, mdg_trait trait) {
  for (const mdg_potential *const *kind = mdg_potentials; *kind; kind++)
    if ((*kind)->traits & trait && (*kind)->terms(system)) return true;
  return false;
}

mdg_scales mdg_scales_of(const mdg_system *system) {
  mdg_scales all = {.size = INFINITY, .feature = INFINITY};
  for (const mdg_potential *const *kind = mdg_potentials; *kind; kind++) {
    if (!(*kind)->scales || !(*kind)->terms(system)) continue;
    const mdg_scales own = (*kind)->scales(system);
    all.energy = fmax(all.energy, own.energy);
    if (own.size > 0) all.size = fmin(all.size, own.size);
    if (own.feature > 0) all.feature = fmin(all.feature, own.feature);
    if (!mdg_is_active(*kind, system)) continue;
    all.partners += own.partners;
    all.gpu_cost += own.gpu_cost;
  }
  return all;
}

mdg_body mdg_body_of(const mdg_system *system, int64_t atom) {
  mdg_body all = {0};
  for (const mdg_potential *const *kind = mdg_potentials; *kind; kind++) {
    if (!(*kind)->body || !(*kind)->terms(system)) continue;
    const mdg_body own = (*kind)->body(system, atom);
    all = (mdg_body){fmax(all.radius, own.radius), all.aspherical || own.aspherical};
  }
  return all;
}

bool mdg_feels_box(const mdg_system *system) {
  for (const mdg_potential *const *kind = mdg_potentials; *kind; kind++)
    if ((*kind)->feels_box && (*kind)->terms(system) && (*kind)->feels_box(system)) return true;
  return false;
}

bool mdg_is_external(const mdg_system *system) {
  for (const mdg_potential *const *kind = mdg_potentials; *kind; kind++)
    if ((*kind)->is_external && (*kind)->terms(system) && (*kind)->is_external(system)) return true;
  return false;
}

double mdg_pair_range(const mdg_system *system, int64_t atom, int64_t partner) {
  double longest = 0;
  for (const mdg_potential *const *kind = mdg_potentials; *kind; kind++) {
    if (!(*kind)->range || !mdg_is_active(*kind, system)) continue;
    const double range = (*kind)->range(system, atom, partner);
    if (range > longest) longest = range;
  }
  return longest;
}

bool mdg_is_many_body(const mdg_system *system) {
  for (const mdg_potential *const *kind = mdg_potentials; *kind; kind++)
    if ((*kind)->many_body && (*kind)->many_body & (*kind)->terms(system) & ~system->omitted_terms) return true;
  return false;
}

double mdg_mean_partners(const mdg_system *system) {
  const double r = system->cutoff;
  const double within = M_PI * r * r * (system->planar ? system->box.edges.at[2][2] : 4 * r / 3);
  return within * (double)system->atom_count / mdg_determinant(&system->box.edges);
}
