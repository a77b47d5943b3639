/* The variants on which a kernel is judged when the case's own method drifts, each with the cause that it takes
 * away:
 *
 *  - LINCS at a high order: a truncated series, which cools or heats at a steady rate.
 *  - A slower thermostat: scaling the velocities changes the shadow energy's dt^2 terms, so in a few atoms it
 *    wanders.
 *  - A shorter step: the shadow energy's own error of order dt^4, or a blow-up.
 *  - Forces that are switched off at the cut-off: an error of order dt for each pair that crosses it.
 *
 * No remedy takes a stage out of the step, so a kernel's own fault is still there after all of them. */
#include "harness/gates/drift_run.h"

#include "harness/model/model.h"
#include "harness/model/variants.h"

enum { CONVERGED_ORDER = 12, CONVERGED_ITERATIONS = 4, THERMOSTAT_SLOWING = 100, STEP_DIVISOR = 4 };

static bool has_lincs(const mdg_system *system) { return system->topology && system->topology->constraint_count > 0; }

static mdg_status converge_lincs(mdg_arena *arena, mdg_system *system, mdg_error *error) {
  MDG_UNSHARE(arena, system->topology, 1, error);
  mdg_topology *topology = system->topology;
  if (topology->lincs_order < CONVERGED_ORDER) topology->lincs_order = CONVERGED_ORDER;
  if (topology->lincs_iterations < CONVERGED_ITERATIONS) topology->lincs_iterations = CONVERGED_ITERATIONS;
  system->unconstrained = true; /* or the first step would correct the old lengths with a kick */
  return MDG_OK;
}

static bool has_thermostat(const mdg_system *system) {
  return system->coupling && system->coupling->thermostat != MDG_NO_THERMOSTAT;
}

static mdg_status slow_thermostat(mdg_arena *arena, mdg_system *system, mdg_error *error) {
  MDG_TRY(mdg_system_unshare(arena, system, error));
  const mdg_coupling *coupling = system->coupling;
  for (int32_t g = 0; g < coupling->group_count; g++) {
    mdg_bath *group = &coupling->group[g];
    if (group->time == 0 && coupling->thermostat == MDG_V_RESCALE) group->time = system->time_step;
    group->time *= THERMOSTAT_SLOWING;
  }
  return MDG_OK;
}

static bool can_switch(const mdg_system *system) { return mdg_can_modify(system, MDG_SWITCHED); }

static mdg_status switch_forces(mdg_arena *arena, mdg_system *system, mdg_error *error) {
  return mdg_modify(arena, system, MDG_SWITCHED, NULL, error);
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
    {"the time step", "1/4 of the time step", NULL, shorten_step},
    {"the force at the cut-off", "forces switched off at the cut-off", can_switch, switch_forces},
    {"the time step", "1/16 of the time step", NULL, shorten_step},
    {NULL}};
