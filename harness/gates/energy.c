/* The `energy` gate: the drift of a run, one step, the coupling, and the order of the integrator. */
#include "harness/gates/each.h"
#include "harness/model/model.h"

mdg_status mdg_gate_energy(const mdg_trial *trial, mdg_error *error) {
  if (mdg_feels_box(trial->warm))
    MDG_TRY(mdg_gate_skip(trial, "energy", NULL, "bonded pairs reach half the box, where their energy is discontinuous",
                          error));
  else
    MDG_TRY(mdg_gate_settle(trial, "energy", NULL, mdg_gate_drift(trial, error), error));
  MDG_TRY(mdg_gate_attempt(trial, "energy", "leapfrog", mdg_gate_leapfrog, error));
  const mdg_coupling *coupling = trial->warm->coupling;
  const bool langevin = coupling && coupling->thermostat == MDG_LANGEVIN;
  if (langevin || mdg_is_velocity_verlet(trial->warm))
    MDG_TRY(mdg_gate_attempt(trial, "energy", "integrator", mdg_gate_integrator, error));
  if (langevin) MDG_TRY(mdg_gate_attempt(trial, "energy", "noise", mdg_gate_noise, error));
  if (coupling && (coupling->thermostat != MDG_NO_THERMOSTAT || coupling->barostat != MDG_NO_BAROSTAT ||
                   coupling->momentum_group_count))
    MDG_TRY(mdg_gate_attempt(trial, "energy", "coupled", mdg_gate_coupled, error));
  if (trial->target->options.precision != MDG_DOUBLE) return MDG_OK;
  return mdg_gate_settle(trial, "energy", "order", mdg_gate_order(trial, error), error);
}
