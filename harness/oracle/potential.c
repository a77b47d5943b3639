#include "harness/oracle/potential.h"

extern const mdg_oracle mdg_sw_oracle, mdg_nonbonded_oracle, mdg_mesh_oracle, mdg_gayberne_oracle, mdg_bonded_oracle,
    mdg_restraints_oracle, mdg_lj_cut_oracle, mdg_eam_oracle, mdg_tersoff_oracle;

static const mdg_oracle *const oracles[] = {
    &mdg_sw_oracle,  &mdg_nonbonded_oracle, &mdg_mesh_oracle,   &mdg_gayberne_oracle,   &mdg_lj_cut_oracle,
    &mdg_eam_oracle, &mdg_tersoff_oracle,   &mdg_bonded_oracle, &mdg_restraints_oracle, NULL,
};
_Static_assert(sizeof oracles <= sizeof(void * [MDG_MOST_ORACLES + 1]), "a system may have them all");

void mdg_oracles_of(const mdg_system *system, const mdg_oracle *found[MDG_MOST_ORACLES + 1]) {
  for (const mdg_oracle *const *row = oracles; *row; row++)
    if (mdg_is_active((*row)->kind, system)) *found++ = *row;
  *found = NULL;
}
