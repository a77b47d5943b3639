/* A fix as the reader keeps it: fix.c says which atoms move, and nvt.c which have a thermostat. */
#ifndef MDG_HARNESS_ENGINES_LAMMPS_FIX_H
#define MDG_HARNESS_ENGINES_LAMMPS_FIX_H

#include "harness/engines/lammps/reader.h"

typedef enum {
  INTEGRATOR,
  THERMOSTATTED_INTEGRATOR,
  TURNING_INTEGRATOR,
  PLANE,
  OTHER_DYNAMICS, /* an integrator, thermostat, barostat or varying time step that leaves the potential alone */
  OUTPUT
} fix_role;

typedef struct {
  double temperature, damping_time;
  mdg_chain chain;
  const char *lacking; /* what it asks for that is not supported; NULL if nothing */
  char compute[128];   /* that gives its temperature */
} nvt_settings;

typedef struct {
  fix_role role;
  char style[32];
  uint32_t group;
  mdg_place place;
  nvt_settings nvt;
} fix;

static inline const mdg_lmp_atom *mdg_lmp_atom_of_rank(const mdg_lmp *lmp, int64_t rank) {
  return &lmp->atoms.at[lmp->atoms.by_id[rank].index];
}

/* Gives the case a reason to take no steps, unless it has one. */
mdg_status mdg_lmp_forbid_dynamics(mdg_lmp *lmp, mdg_place place, const char *subject, const char *cause);

/* The words after the style of the fix `name`. */
mdg_status mdg_lmp_take_nvt(mdg_lmp *lmp, mdg_words *words, const char *name, fix *made);
/* Forbids dynamics if the thermostats are not supported as they stand. */
mdg_status mdg_lmp_check_thermostats(mdg_lmp *lmp);
/* Sets `coupling` and `group` of the result, if there is a thermostat. */
mdg_status mdg_lmp_export_thermostats(mdg_lmp *lmp);

#endif
