/* What the other gates need to know about a mesh. */
#ifndef MDG_HARNESS_ORACLE_MESH_H
#define MDG_HARNESS_ORACLE_MESH_H

#include "mdgauge/system.h"

static inline bool mdg_has_mesh(const mdg_system *system) {
  return system->nonbonded && (system->nonbonded->coulomb == MDG_EWALD || system->nonbonded->lj_mesh != MDG_MIX_NONE);
}

/* The dispersion coefficient that LJ-PME's mesh gives two types. */
double mdg_mesh_c6(const mdg_system *system, int32_t first, int32_t second);

#endif
