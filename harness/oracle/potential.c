#include "harness/oracle/potential.h"

const mdg_gate_potential *const mdg_gate_potentials[] = {&mdg_gate_sw,       &mdg_gate_nonbonded, &mdg_gate_mesh,
                                                         &mdg_gate_gayberne, &mdg_gate_bonded,    NULL};

mdg_status mdg_gate_potential_of(const mdg_system *system, const mdg_gate_potential **potential, mdg_error *error) {
  for (const mdg_gate_potential *const *entry = mdg_gate_potentials; *entry; entry++) {
    *potential = *entry;
    if ((*entry)->range && (*entry)->applies(system)) return MDG_OK;
  }
  return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "the case has no potential that the gates know");
}

mdg_status mdg_gate_smooth(mdg_arena *arena, mdg_system *system, bool *changed, mdg_error *error) {
  *changed = false;
  for (const mdg_gate_potential *const *entry = mdg_gate_potentials; *entry; entry++) {
    bool differs = false;
    if ((*entry)->smooth && (*entry)->applies(system)) MDG_TRY((*entry)->smooth(arena, system, &differs, error));
    *changed |= differs;
  }
  return MDG_OK;
}
