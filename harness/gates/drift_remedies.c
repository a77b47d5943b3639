/* No remedy takes a stage out of the step, so a kernel's own fault is still there after all of them. */
#include "harness/gates/drift_remedies.h"

#include "harness/oracle/shake.h"
#include "harness/oracle/variants.h"

enum { CONVERGED_ORDER = 12, CONVERGED_ITERATIONS = 4, THERMOSTAT_SLOWING = 100, STEP_DIVISOR = 4 };

static bool has_lincs(const mdg_system *system) { return system->topology && system->topology->constraint_count > 0; }

static mdg_status converge_lincs(mdg_arena *arena, mdg_system *system, mdg_error *error) {
  const mdg_topology *shared = system->topology;
  MDG_NEW(arena, system->topology, 1, error);
  *system->topology = *shared;
  if (shared->lincs_order < CONVERGED_ORDER) system->topology->lincs_order = CONVERGED_ORDER;
  if (shared->lincs_iterations < CONVERGED_ITERATIONS) system->topology->lincs_iterations = CONVERGED_ITERATIONS;
  system->unconstrained = true; /* or the first step would correct the old lengths with a kick */
  return MDG_OK;
}

static bool has_thermostat(const mdg_system *system) {
  return system->coupling && system->coupling->thermostat != MDG_NO_THERMOSTAT;
}

static mdg_status slow_thermostat(mdg_arena *arena, mdg_system *system, mdg_error *error) {
  const mdg_coupling *shared = system->coupling;
  MDG_NEW(arena, system->coupling, 1, error);
  mdg_coupling *coupling = system->coupling;
  *coupling = *shared;
  MDG_NEW(arena, coupling->group, coupling->group_count, error);
  for (int32_t g = 0; g < coupling->group_count; g++) {
    mdg_bath *group = &coupling->group[g];
    *group = shared->group[g];
    if (group->time == 0 && coupling->thermostat == MDG_V_RESCALE) group->time = system->time_step;
    group->time *= THERMOSTAT_SLOWING;
  }
  return MDG_OK;
}

static bool is_molecular(const mdg_system *system) { return system->nonbonded; }

static bool always(const mdg_system *system) {
  (void)system;
  return true;
}

static mdg_status shorten_step(mdg_arena *arena, mdg_system *system, mdg_error *error) {
  (void)arena, (void)error;
  system->time_step /= STEP_DIVISOR;
  system->unconstrained = mdg_has_constraints(system);
  return MDG_OK;
}

const mdg_remedy mdg_drift_remedies[] = {
    {"the LINCS order or iterations", "LINCS at order 12 and 4 iterations", has_lincs, converge_lincs},
    {"the thermostat", "the thermostat 100 times slower", has_thermostat, slow_thermostat},
    {"the time step", "1/4 of the time step", always, shorten_step},
    {"the force at the cut-off", "forces switched off at the cut-off", is_molecular, mdg_molecules_switch},
    {"the time step", "1/16 of the time step", always, shorten_step},
    {NULL}};
