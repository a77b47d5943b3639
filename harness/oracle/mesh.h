/* What the sum over pairs needs to know about a mesh. */
#ifndef MDG_HARNESS_ORACLE_MESH_H
#define MDG_HARNESS_ORACLE_MESH_H

#include "mdgauge/system.h"

/* The dispersion coefficient that LJ-PME's mesh gives two types. */
double mdg_mesh_c6(const mdg_system *system, int32_t first, int32_t second);

#endif
