/* What the other gates need to know about a mesh. */
#ifndef MDG_HARNESS_ORACLE_MESH_H
#define MDG_HARNESS_ORACLE_MESH_H

#include "harness/model/model.h"

static inline bool mdg_has_mesh(const mdg_system *system) {
  return mdg_system_terms(system) & (1u << MDG_TERM_LJ_MESH | 1u << MDG_TERM_COULOMB_MESH);
}

/* The dispersion coefficient that LJ-PME's mesh gives two types. */
double mdg_mesh_c6(const mdg_system *system, int32_t first, int32_t second);

#endif
