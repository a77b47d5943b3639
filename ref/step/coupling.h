/* Thermostats and barostats: what they measure, and the factors that they hand to the step. docs/dynamics.md has the
 * equations and the schedule. Steps are numbered from 0. */
#ifndef MDG_REF_STEP_COUPLING_H
#define MDG_REF_STEP_COUPLING_H

#include "mdgauge/arena.h"
#include "ref/step/chain.h"

typedef struct {
  double kinetic;    /* as last measured */
  double friction;   /* Nose-Hoover's xi under leap-frog; 1 / time */
  double keep, gain; /* of this step: v' = keep v + gain (dt F / m - drag v) */
} mdg_ref_group;

typedef struct {
  mdg_ref_group *group;
  mdg_ref_link *link;        /* [group][link]; NULL without chains */
  mdg_mat3 motion;           /* sum of m v v, as last measured */
  mdg_mat3 pressure, virial; /* of the last step on which they were due */
  mdg_mat3 box_velocity;     /* Parrinello-Rahman's */
  mdg_mat3 drag;             /* the box's strain over one interval; NaN on the steps that must not use it */
  double heat, work;         /* energy that the baths have taken from the atoms */
} mdg_ref_bath;

/* A bath at rest, or a copy of `original` unless that is NULL. */
mdg_status mdg_ref_bath_new(mdg_arena *arena, const mdg_coupling *coupling, const mdg_ref_bath *original,
                            mdg_ref_bath *bath, mdg_error *error);

/* What is due on one step. Velocity Verlet measures `kinetic` and removes `momentum` before the thermostat acts. */
typedef struct {
  bool thermostat, drag;            /* before the update */
  bool kinetic, pressure, momentum; /* after the constraints */
  bool closing;                     /* a chain ends the interval that it began on the step before */
} mdg_ref_duties;

mdg_ref_duties mdg_ref_duties_of(const mdg_coupling *coupling, int64_t step);

/* Moves the chains through the second half of an interval, and sets each `keep` to the velocities' factor. */
void mdg_ref_bath_close_chains(const mdg_system *system, mdg_ref_bath *bath);

/* Sets the factors of the update. */
void mdg_ref_bath_begin_step(const mdg_system *system, const mdg_box *box, int64_t step, mdg_ref_bath *bath);

/* Returns whether the box is deformed at the end of this step. Then x becomes x + x `strain`, with x a row. */
bool mdg_ref_bath_strain(const mdg_system *system, const mdg_box *box, int64_t step, mdg_ref_bath *bath,
                         mdg_mat3 *strain);

double mdg_ref_bath_energy(const mdg_system *system, const mdg_box *box, const mdg_ref_bath *bath);

#endif
