/* Thermostats and barostats: what they measure, and the factors that they hand to the step. docs/dynamics.md has the
 * equations and the schedule. Steps are numbered from 0. */
#ifndef MDG_REF_STEP_COUPLING_H
#define MDG_REF_STEP_COUPLING_H

#include "mdgauge/system.h"

typedef struct {
  double kinetic;    /* as last measured, at a half step */
  double friction;   /* Nose-Hoover's xi; 1 / time */
  double keep, gain; /* of this step: v' = keep v + gain (dt F / m - drag v) */
} mdg_ref_group;

typedef struct {
  mdg_ref_group *group;
  mdg_mat3 motion;       /* sum of m v v at the last half step that was measured */
  mdg_mat3 pressure;     /* of the last step on which it was due */
  mdg_mat3 box_velocity; /* Parrinello-Rahman's */
  mdg_mat3 drag;         /* the box's strain over one interval; NaN on the steps that must not use it */
  double heat, work;     /* energy that the baths have taken from the atoms */
} mdg_ref_bath;

/* What is due on one step. */
typedef struct {
  bool thermostat, drag;            /* before the update */
  bool kinetic, pressure, momentum; /* after the constraints */
} mdg_ref_duties;

mdg_ref_duties mdg_ref_duties_of(const mdg_coupling *coupling, int64_t step);

/* Sets the factors of the update. */
void mdg_ref_bath_begin_step(const mdg_system *system, const mdg_box *box, int64_t step, mdg_ref_bath *bath);

/* Returns whether the box is deformed at the end of this step. Then x becomes x + x `strain`, with x a row. */
bool mdg_ref_bath_strain(const mdg_system *system, const mdg_box *box, int64_t step, mdg_ref_bath *bath,
                         mdg_mat3 *strain);

double mdg_ref_bath_energy(const mdg_system *system, const mdg_box *box, const mdg_ref_bath *bath);

#endif
