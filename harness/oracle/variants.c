#include "harness/oracle/variants.h"

#include "harness/oracle/search.h"

/* Atoms that constraints held may fall into each other, so the freed system covers less time in a run. */
enum { FREED_STEPS = 8 };
/* A mesh of up to CHEAP_MESH points is left as it is, and no edge is made coarser than LEAST_MESH_EDGE. */
enum { CHEAP_MESH = 24 * 24 * 24, LEAST_MESH_EDGE = 16 };

static mdg_status own_form(mdg_arena *arena, mdg_system *system, mdg_error *error) {
  const mdg_nonbonded *shared = system->nonbonded;
  MDG_NEW(arena, system->nonbonded, 1, error);
  *system->nonbonded = *shared;
  return MDG_OK;
}

static double conductor_field(const mdg_nonbonded *form) { return 0.5 / pow(form->coulomb_cutoff, 3); }

static void shift_coulomb(mdg_nonbonded *form) {
  const double r = form->coulomb_cutoff;
  form->coulomb_shift = form->coulomb == MDG_EWALD ? erfc(form->beta * r) / r : 1 / r + form->k_rf * r * r;
}

mdg_status mdg_molecules_shift(mdg_arena *arena, mdg_system *system, bool *changed, mdg_error *error) {
  const mdg_nonbonded *old = system->nonbonded;
  MDG_TRY(own_form(arena, system, error));
  mdg_nonbonded *form = system->nonbonded;
  if (form->lj_modifier == MDG_LJ_PLAIN) form->lj_modifier = MDG_LJ_POTENTIAL_SHIFT;
  if (form->coulomb == MDG_REACTION_FIELD && form->k_rf < 0.97 * conductor_field(form))
    form->k_rf = conductor_field(form);
  shift_coulomb(form);
  *changed = form->lj_modifier != old->lj_modifier ||
             fabs(form->coulomb_shift - old->coulomb_shift) * form->coulomb_cutoff > 1e-12;
  return MDG_OK;
}

/* Takes out the constraints and the coupling, and says whether there were any. */
static mdg_status set_free(mdg_arena *arena, mdg_system *system, bool *changed, mdg_error *error) {
  const mdg_topology *topology = system->topology;
  const mdg_coupling *coupling = system->coupling;
  MDG_NEW(arena, system->topology, 1, error);
  MDG_NEW(arena, system->coupling, 1, error);
  *system->topology = *topology;
  *system->coupling = *coupling;
  system->topology->constraint_count = system->topology->settle_count = 0;
  system->coupling->thermostat = MDG_NO_THERMOSTAT;
  system->coupling->barostat = MDG_NO_BAROSTAT;
  system->coupling->momentum_interval = 0;
  system->unconstrained = false;
  const bool constrained = topology->constraint_count || topology->settle_count;
  if (constrained) system->time_step /= FREED_STEPS;
  *changed = constrained || coupling->thermostat || coupling->barostat || coupling->momentum_interval;
  return MDG_OK;
}

static void switch_forces(mdg_nonbonded *form) {
  if (form->lj_modifier == MDG_LJ_POTENTIAL_SHIFT && form->lj_mesh == MDG_MIX_NONE) {
    form->lj_modifier = MDG_LJ_FORCE_SWITCH;
    form->lj_switch = 0.8 * form->lj_cutoff;
  }
  if (form->coulomb == MDG_REACTION_FIELD) form->k_rf = conductor_field(form);
  shift_coulomb(form);
}

mdg_status mdg_molecules_switch(mdg_arena *arena, mdg_system *system, mdg_error *error) {
  bool changed;
  MDG_TRY(mdg_molecules_shift(arena, system, &changed, error));
  switch_forces(system->nonbonded);
  return MDG_OK;
}

mdg_status mdg_molecules_unmesh(mdg_arena *arena, mdg_system *system, mdg_error *error) {
  MDG_TRY(own_form(arena, system, error));
  system->nonbonded->coulomb = MDG_REACTION_FIELD;
  system->nonbonded->lj_mesh = MDG_MIX_NONE;
  return mdg_molecules_switch(arena, system, error);
}

double mdg_pair_work(const mdg_system *system) {
  return (double)system->atom_count * (system->sw ? 10 : 10 + mdg_mean_partners(system));
}

double mdg_mesh_work(const mdg_system *system) {
  const mdg_nonbonded *form = system->nonbonded;
  if (!form) return 0;
  const double meshes =
      mdg_system_has_term(system, MDG_TERM_COULOMB_MESH) + mdg_system_has_term(system, MDG_TERM_LJ_MESH);
  return meshes * form->mesh[0] * form->mesh[1] * form->mesh[2];
}

mdg_status mdg_coarsen_mesh(mdg_arena *arena, mdg_system *system, mdg_error *error) {
  if (mdg_mesh_work(system) <= fmax(CHEAP_MESH, mdg_pair_work(system))) return MDG_OK;
  MDG_TRY(own_form(arena, system, error));
  int32_t *mesh = system->nonbonded->mesh;
  while (mdg_mesh_work(system) > mdg_pair_work(system)) {
    int32_t *longest = &mesh[mesh[1] > mesh[0]];
    if (mesh[2] > *longest) longest = &mesh[2];
    if (*longest <= LEAST_MESH_EDGE) break;
    *longest = 1 << ilogb(*longest - 1); /* the next power of two down */
  }
  return MDG_OK;
}

mdg_status mdg_molecules_smooth(mdg_arena *arena, mdg_system *system, bool *changed, mdg_error *error) {
  bool freed;
  MDG_TRY(set_free(arena, system, &freed, error));
  MDG_TRY(mdg_molecules_shift(arena, system, changed, error));
  mdg_nonbonded *form = system->nonbonded;
  const mdg_nonbonded shifted = *form;
  switch_forces(form);
  form->dispersion_energy = form->dispersion_virial = form->dispersion_constant = 0;
  *changed |= freed || form->lj_modifier != shifted.lj_modifier || form->k_rf != shifted.k_rf ||
              shifted.dispersion_energy != 0 || shifted.dispersion_virial != 0 || shifted.dispersion_constant != 0;
  return MDG_OK;
}

static mdg_status disarm_molecules(mdg_arena *arena, mdg_system *system, mdg_error *error) {
  bool changed;
  MDG_TRY(set_free(arena, system, &changed, error));
  MDG_TRY(own_form(arena, system, error));
  MDG_NEW(arena, system->nonbonded->lj, (int64_t)system->type_count * system->type_count, error);
  MDG_NEW(arena, system->charge, system->atom_count, error);
  system->nonbonded->coulomb = MDG_REACTION_FIELD;
  system->nonbonded->mixing = system->nonbonded->lj_mesh = MDG_MIX_NONE;
  system->topology->bonded_count = 0;
  return MDG_OK;
}

/* The energy is singular where two surfaces overlap by gamma sigma. That is made too thin a shell to be hit. */
static mdg_status disarm_ellipsoids(mdg_arena *arena, mdg_system *system, mdg_error *error) {
  const mdg_gayberne *shared = system->gayberne;
  const int64_t pairs = (int64_t)system->type_count * system->type_count;
  MDG_NEW(arena, system->gayberne, 1, error);
  *system->gayberne = *shared;
  MDG_NEW(arena, system->gayberne->pair, pairs, error);
  for (int64_t n = 0; n < pairs; n++) {
    const mdg_gayberne_pair old = shared->pair[n];
    system->gayberne->pair[n] = (mdg_gayberne_pair){1e-20 * old.epsilon, 1e-12 * old.sigma, old.cutoff, 0};
  }
  return MDG_OK;
}

mdg_status mdg_disarm(mdg_arena *arena, mdg_system *system, mdg_error *error) {
  if (system->gayberne) return disarm_ellipsoids(arena, system, error);
  return system->nonbonded ? disarm_molecules(arena, system, error) : MDG_OK;
}
