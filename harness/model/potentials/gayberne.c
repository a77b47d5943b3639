#include "harness/model/potentials/gayberne.h"

#include "harness/model/model.h"
#include "ref/potentials/gayberne.h"

static int64_t pair_count(const mdg_system *system) { return (int64_t)system->type_count * system->type_count; }

static double range(const mdg_system *system, int64_t atom, int64_t partner) {
  if (mdg_gayberne_factor(system, atom, partner) == 0 || mdg_omits(system, mdg_gayberne_term(system, atom, partner)))
    return 0;
  return mdg_gayberne_pair_of(system, atom, partner)->cutoff;
}

static double cutoff_of(const mdg_system *system, int64_t atom, int64_t partner) {
  return mdg_gayberne_pair_of(system, atom, partner)->cutoff;
}

static bool feels_box(const mdg_system *system) {
  return mdg_specials_feel_box(system, system->gayberne->special_factor, cutoff_of);
}

static mdg_scales scales(const mdg_system *system) {
  mdg_scales found = {.size = INFINITY, .partners = mdg_mean_partners(system), .gpu_cost = 1};
  double cutoff = 0;
  for (int64_t n = 0; n < pair_count(system); n++) {
    const mdg_gayberne_pair *pair = &system->gayberne->pair[n];
    found.energy = fmax(found.energy, pair->epsilon);
    if (pair->sigma > 0) found.size = fmin(found.size, pair->sigma);
    cutoff = fmax(cutoff, pair->cutoff);
  }
  found.feature = fmin(cutoff / 20, found.size / 40);
  return found;
}

static mdg_body body(const mdg_system *system, int64_t atom) {
  const mdg_gayberne_type *type = mdg_gayberne_type_of(system, atom);
  return (mdg_body){fmax(type->semi_axes.x, fmax(type->semi_axes.y, type->semi_axes.z)), !type->spherical};
}

static mdg_status unshare(mdg_arena *arena, mdg_system *system, mdg_error *error) {
  MDG_UNSHARE(arena, system->gayberne, 1, error);
  MDG_UNSHARE(arena, system->gayberne->type, system->type_count, error);
  MDG_UNSHARE(arena, system->gayberne->pair, pair_count(system), error);
  return MDG_OK;
}

/* The system is a cluster by now, and its cut-off far outside it. */
static mdg_status reach_whole_cluster(mdg_edit *edit) {
  for (int64_t n = 0; n < pair_count(edit->system); n++) {
    mdg_gayberne_pair *pair = &edit->system->gayberne->pair[n];
    if (pair->cutoff > 0) pair->cutoff = edit->system->cutoff;
    pair->offset = 0;
  }
  return MDG_OK;
}

/* The energy is singular where two surfaces overlap by gamma sigma. That is made too thin a shell to be hit. */
static mdg_status thin_shells(mdg_edit *edit) {
  for (int64_t n = 0; n < pair_count(edit->system); n++) {
    mdg_gayberne_pair *pair = &edit->system->gayberne->pair[n];
    *pair = (mdg_gayberne_pair){1e-20 * pair->epsilon, 1e-12 * pair->sigma, pair->cutoff, 0};
  }
  return MDG_OK;
}

const mdg_potential mdg_gayberne_kind = {.terms = mdg_ref_gayberne_terms,
                                         .traits = MDG_ORIENTATIONS | MDG_DISCONTINUOUS,
                                         .range = range,
                                         .scales = scales,
                                         .body = body,
                                         .feels_box = feels_box,
                                         .unshare = unshare,
                                         .modify = {[MDG_SMOOTH] = reach_whole_cluster, [MDG_IDEAL_GAS] = thin_shells}};
