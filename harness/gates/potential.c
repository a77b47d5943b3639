#include "harness/gates/potential.h"

static const mdg_gate_potential *const potentials[] = {&mdg_gate_sw, NULL};

mdg_status mdg_gate_potential_of(const mdg_system *system, const mdg_gate_potential **potential, mdg_error *error) {
  for (const mdg_gate_potential *const *entry = potentials; *entry; entry++) {
    *potential = *entry;
    if ((*entry)->applies(system)) return MDG_OK;
  }
  return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "the case has no potential that the gates know");
}
