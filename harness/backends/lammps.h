/* The user's own LAMMPS as a back end, for a case that it has read itself. docs/potentials.md describes it. */
#ifndef MDG_HARNESS_BACKENDS_LAMMPS_H
#define MDG_HARNESS_BACKENDS_LAMMPS_H

#include "harness/backends/adapter.h"

extern const mdg_adapter mdg_lammps_adapter;

#endif
