#include "harness/model/potentials/nonbonded.h"

#include "harness/model/model.h"
#include "ref/potentials/nonbonded.h"

static int64_t pair_count(const mdg_system *system) { return (int64_t)system->type_count * system->type_count; }

static bool is_zero(const mdg_system *system, int32_t first, int32_t second) {
  const mdg_lj lj = system->nonbonded->lj[(int64_t)first * system->type_count + second];
  return lj.c6 == 0 && lj.c12 == 0;
}

/* A bare charge and an uncharged atom, such as the hydrogen and the oxygen of four-site water. */
static bool never_meet(const mdg_system *system, int64_t bare, int64_t uncharged) {
  if (system->charge[uncharged] != 0 || system->charge[bare] == 0) return false;
  const int32_t type = system->type[bare];
  return is_zero(system, type, type) && is_zero(system, type, system->type[uncharged]);
}

static double range(const mdg_system *system, int64_t atom, int64_t partner) {
  if (!mdg_nonbonded_has_pairs(system) || never_meet(system, atom, partner) || never_meet(system, partner, atom))
    return 0;
  return mdg_omits(system, MDG_TERM_COULOMB) ? system->nonbonded->lj_cutoff : system->nonbonded->coulomb_cutoff;
}

/* The energy is that of the deepest well, or of two of the largest charges at the cut-off. */
static mdg_scales scales(const mdg_system *system) {
  const mdg_nonbonded *form = system->nonbonded;
  double well = 0, charge = 0;
  for (const mdg_lj *lj = form->lj; lj < form->lj + pair_count(system); lj++)
    if (lj->c12 > 0) well = fmax(well, lj->c6 * lj->c6 / (4 * lj->c12));
  for (int64_t i = 0; i < system->atom_count; i++) charge = fmax(charge, fabs(system->charge[i]));
  return (mdg_scales){.energy = fmax(well, form->coulomb_factor * charge * charge / form->coulomb_cutoff),
                      .feature = form->coulomb_cutoff / 100,
                      .partners = mdg_mean_partners(system),
                      .gpu_cost = 2};
}

static mdg_status unshare(mdg_arena *arena, mdg_system *system, mdg_error *error) {
  MDG_UNSHARE(arena, system->nonbonded, 1, error);
  MDG_UNSHARE(arena, system->nonbonded->lj, pair_count(system), error);
  MDG_UNSHARE(arena, system->charge, system->atom_count, error);
  return MDG_OK;
}

/* The mesh keeps its spacing. */
static void replicate(mdg_system *system, const int64_t copies[3]) {
  for (int a = 0; a < 3; a++) system->nonbonded->mesh[a] = (int32_t)(copies[a] * system->nonbonded->mesh[a]);
}

static double conductor_field(const mdg_nonbonded *form) { return 0.5 / pow(form->coulomb_cutoff, 3); }

static void shift_coulomb(mdg_nonbonded *form) {
  const double r = form->coulomb_cutoff;
  form->coulomb_shift = form->coulomb == MDG_EWALD ? erfc(form->beta * r) / r : 1 / r + form->k_rf * r * r;
}

/* A reaction field becomes a conductor's too, if its force at the cut-off is large. */
static mdg_status shift_energies(mdg_edit *edit) {
  mdg_nonbonded *form = edit->system->nonbonded;
  const mdg_nonbonded old = *form;
  if (form->lj_modifier == MDG_LJ_PLAIN) form->lj_modifier = MDG_LJ_POTENTIAL_SHIFT;
  if (form->coulomb == MDG_REACTION_FIELD && form->k_rf < 0.97 * conductor_field(form))
    form->k_rf = conductor_field(form);
  shift_coulomb(form);
  edit->changed |= form->lj_modifier != old.lj_modifier;
  edit->changed |= fabs(form->coulomb_shift - old.coulomb_shift) * form->coulomb_cutoff > 1e-12;
  return MDG_OK;
}

static mdg_status switch_forces(mdg_edit *edit) {
  MDG_TRY(shift_energies(edit));
  mdg_nonbonded *form = edit->system->nonbonded;
  const mdg_nonbonded shifted = *form;
  if (form->lj_modifier == MDG_LJ_POTENTIAL_SHIFT && form->lj_mesh == MDG_MIX_NONE) {
    form->lj_modifier = MDG_LJ_FORCE_SWITCH;
    form->lj_switch = 0.8 * form->lj_cutoff;
  }
  if (form->coulomb == MDG_REACTION_FIELD) form->k_rf = conductor_field(form);
  shift_coulomb(form);
  edit->changed |= form->lj_modifier != shifted.lj_modifier || form->k_rf != shifted.k_rf;
  return MDG_OK;
}

static void drop_meshes(mdg_nonbonded *form) {
  form->coulomb = MDG_REACTION_FIELD;
  form->lj_mesh = MDG_MIX_NONE;
}

static mdg_status replace_meshes(mdg_edit *edit) {
  drop_meshes(edit->system->nonbonded);
  return switch_forces(edit);
}

static mdg_status drop_tail(mdg_edit *edit) {
  mdg_nonbonded *form = edit->system->nonbonded;
  edit->changed |= (mdg_ref_nonbonded_terms(edit->system) & 1u << MDG_TERM_DISPERSION) != 0;
  form->dispersion_energy = form->dispersion_virial = form->dispersion_constant = 0;
  return MDG_OK;
}

static mdg_status smooth(mdg_edit *edit) {
  MDG_TRY(switch_forces(edit));
  return drop_tail(edit);
}

static mdg_status zero_parameters(mdg_edit *edit) {
  const mdg_system *system = edit->system;
  memset(system->nonbonded->lj, 0, (size_t)pair_count(system) * sizeof(mdg_lj));
  memset(system->charge, 0, (size_t)system->atom_count * sizeof(double));
  system->nonbonded->mixing = MDG_MIX_NONE;
  drop_meshes(system->nonbonded);
  return MDG_OK;
}

const mdg_potential mdg_nonbonded_kind = {.terms = mdg_ref_nonbonded_terms,
                                          .traits = MDG_CHARGES | MDG_EXCLUSIONS | MDG_MINIMUM_IMAGE | MDG_PIECEWISE,
                                          .range = range,
                                          .scales = scales,
                                          .unshare = unshare,
                                          .replicate = replicate,
                                          .modify = {[MDG_SHIFTED] = shift_energies,
                                                     [MDG_SWITCHED] = switch_forces,
                                                     [MDG_UNMESHED] = replace_meshes,
                                                     [MDG_TRUNCATED] = drop_tail,
                                                     [MDG_SMOOTH] = smooth,
                                                     [MDG_IDEAL_GAS] = zero_parameters}};
