#include "harness/model/potentials/lj_cut.h"

#include "harness/model/model.h"
#include "ref/potentials/lj_cut.h"

static int64_t pair_count(const mdg_system *system) { return (int64_t)system->type_count * system->type_count; }

static double cutoff_of(const mdg_system *system, int64_t atom, int64_t partner) {
  return mdg_lj_cut_pair_of(system, atom, partner)->cutoff;
}

static double range(const mdg_system *system, int64_t atom, int64_t partner) {
  if (mdg_omits(system, MDG_TERM_LJ) || mdg_lj_cut_factor(system, atom, partner) == 0) return 0;
  return cutoff_of(system, atom, partner);
}

static bool feels_box(const mdg_system *system) {
  return mdg_specials_feel_box(system, system->lj_cut->special_factor, cutoff_of);
}

static mdg_scales scales(const mdg_system *system) {
  mdg_scales found = {.size = system->cutoff, .partners = mdg_mean_partners(system) / 2, .gpu_cost = 1};
  for (int64_t n = 0; n < pair_count(system); n++) {
    const mdg_lj_cut_pair *pair = &system->lj_cut->pair[n];
    if (pair->epsilon * pair->sigma * pair->cutoff == 0) continue;
    found.energy = fmax(found.energy, fabs(pair->epsilon));
    found.size = fmin(found.size, pair->sigma);
  }
  found.feature = fmin(found.size / 40, system->cutoff / 100);
  return found;
}

static mdg_status unshare(mdg_arena *arena, mdg_system *system, mdg_error *error) {
  MDG_UNSHARE(arena, system->lj_cut, 1, error);
  MDG_UNSHARE(arena, system->lj_cut->pair, pair_count(system), error);
  return MDG_OK;
}

static mdg_status drop_tail(mdg_edit *edit) {
  edit->changed |= edit->system->lj_cut->tail;
  edit->system->lj_cut->tail = false;
  return MDG_OK;
}

/* The tail goes too: it is that of the unshifted pairs, and its virial is no derivative of its energy. */
static mdg_status shift(mdg_edit *edit) {
  for (int64_t n = 0; n < pair_count(edit->system); n++) {
    mdg_lj_cut_pair *pair = &edit->system->lj_cut->pair[n];
    if (pair->offset != 0 || pair->cutoff == 0) continue;
    const double x = pow(pair->sigma / pair->cutoff, 6);
    pair->offset = 4 * pair->epsilon * x * (x - 1);
    edit->changed |= pair->offset != 0;
  }
  return drop_tail(edit);
}

static mdg_status keep_cutoffs_only(mdg_edit *edit) {
  for (int64_t n = 0; n < pair_count(edit->system); n++) {
    mdg_lj_cut_pair *pair = &edit->system->lj_cut->pair[n];
    *pair = (mdg_lj_cut_pair){.cutoff = pair->cutoff};
  }
  return MDG_OK;
}

const mdg_potential mdg_lj_cut_kind = {
    .terms = mdg_ref_lj_cut_terms,
    .traits = MDG_PIECEWISE,
    .range = range,
    .scales = scales,
    .feels_box = feels_box,
    .unshare = unshare,
    .modify = {
        [MDG_SHIFTED] = shift, [MDG_TRUNCATED] = drop_tail, [MDG_SMOOTH] = shift, [MDG_IDEAL_GAS] = keep_cutoffs_only}};
