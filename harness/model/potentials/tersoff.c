#include "harness/model/potentials/tersoff.h"

#include "harness/model/model.h"
#include "ref/potentials/tersoff.h"

/* The partner may be the third atom of any other bond, with a cut-off for each. */
static double range(const mdg_system *system, int64_t atom, int64_t partner) {
  const mdg_tersoff *model = system->tersoff;
  const int64_t i = mdg_tersoff_element(system, atom), k = mdg_tersoff_element(system, partner);
  double longest = 0;
  for (int64_t j = 0; j < model->element_count && i >= 0 && k >= 0; j++) {
    const mdg_tersoff_entry *entry = mdg_tersoff_entry_of(model, i, j, k);
    if (entry->R > 0 && (j == k || !mdg_omits(system, MDG_TERM_BOND_ORDER)))
      longest = fmax(longest, entry->R + entry->D - model->shift);
  }
  return longest;
}

/* A bond is about three quarters of R long, and its attraction about twice its energy. */
static mdg_scales scales(const mdg_system *system) {
  const mdg_tersoff *model = system->tersoff;
  mdg_scales found = {.size = system->cutoff, .feature = system->cutoff / 100, .partners = 30, .gpu_cost = 2};
  for (int64_t n = 0; n < mdg_tersoff_entry_count(model); n++) {
    const mdg_tersoff_entry *entry = &model->entry[n];
    if (entry->D > 0) found.feature = fmin(found.feature, entry->D / 2);
    if (entry->R == 0 || n % model->element_count != n / model->element_count % model->element_count) continue;
    const double r = 0.75 * entry->R;
    found.energy =
        fmax(found.energy, fmax(entry->A * exp(-entry->lambda1 * r), entry->B * exp(-entry->lambda2 * r) / 2));
    found.size = fmin(found.size, r);
  }
  return found;
}

static mdg_status unshare(mdg_arena *arena, mdg_system *system, mdg_error *error) {
  MDG_UNSHARE(arena, system->tersoff, 1, error);
  MDG_UNSHARE(arena, system->tersoff->element_of_type, system->type_count, error);
  MDG_UNSHARE(arena, system->tersoff->entry, mdg_tersoff_entry_count(system->tersoff), error);
  return MDG_OK;
}

/* With D = 0 a term ends in a step. It then fades over the last tenth of its range. */
static mdg_status soften_steps(mdg_edit *edit) {
  const mdg_tersoff *model = edit->system->tersoff;
  for (mdg_tersoff_entry *entry = model->entry; entry < model->entry + mdg_tersoff_entry_count(model); entry++) {
    if (entry->R == 0 || entry->D > 0) continue;
    entry->D = entry->R / 20;
    entry->R -= entry->D;
    edit->changed = true;
  }
  return MDG_OK;
}

static mdg_status zero_energies(mdg_edit *edit) {
  const mdg_tersoff *model = edit->system->tersoff;
  for (int64_t n = 0; n < mdg_tersoff_entry_count(model); n++) model->entry[n].A = model->entry[n].B = 0;
  return MDG_OK;
}

const mdg_potential mdg_tersoff_kind = {
    .terms = mdg_ref_tersoff_terms,
    .many_body = 1u << MDG_TERM_BOND_ORDER,
    .traits = MDG_PIECEWISE,
    .range = range,
    .scales = scales,
    .unshare = unshare,
    .modify = {[MDG_SHIFTED] = soften_steps, [MDG_SMOOTH] = soften_steps, [MDG_IDEAL_GAS] = zero_energies}};
