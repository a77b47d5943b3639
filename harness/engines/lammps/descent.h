/* Minimisation of a system's potential energy over its positions, with the reference on one thread. */
#ifndef MDG_HARNESS_ENGINES_LAMMPS_DESCENT_H
#define MDG_HARNESS_ENGINES_LAMMPS_DESCENT_H

#include "mdgauge/backend.h"

typedef struct {
  double energy_tolerance; /* of the relative change in one iteration */
  double force_tolerance;  /* of the length of the vector of all forces */
  int64_t iterations, evaluations;
  double largest_move; /* of a coordinate in one iteration */
  double energy_unit;  /* what energies are divided by, before they are compared with absolute thresholds */
} mdg_descent_limits;

typedef struct {
  int64_t iterations, evaluations;
  double first_energy, last_energy;
} mdg_descent_result;

/* Moves the positions of `system->state`, and does not wrap them. MDG_ERROR_UNSTABLE if a force is not finite. */
mdg_status mdg_descend(const mdg_system *system, const mdg_descent_limits *limits, mdg_descent_result *result,
                       mdg_error *error);

#endif
