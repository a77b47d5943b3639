/* One run of the check `energy`, and the drift that it shows. */
#ifndef MDG_HARNESS_GATES_DRIFT_RUN_H
#define MDG_HARNESS_GATES_DRIFT_RUN_H

#include "harness/backends/instance.h"

enum { MDG_DRIFT_BLOCKS = 12, MDG_MOST_DRIFT_SAMPLES = 4 * MDG_DRIFT_BLOCKS };

typedef struct {
  int64_t sample_count, stride; /* samples are `stride` steps apart */
} mdg_drift_plan;

typedef struct {
  mdg_drift_plan plan;
  double total[MDG_MOST_DRIFT_SAMPLES], shadow[MDG_MOST_DRIFT_SAMPLES];
  double mean_kinetic;
  bool blew_up; /* the figures below are then NaN */
  mdg_error blow_up;

  /* Of the shadow energy, in the unit of the limit. */
  double slope;
  double interval; /* if the energy scatters about a line */
  double wander;   /* the interval if it may also be a random walk; never the narrower */
  double unit;     /* in energy per step */
} mdg_drift_run;

static inline int64_t mdg_drift_steps(mdg_drift_plan plan) { return (plan.sample_count - 1) * plan.stride + 2; }

/* A blow-up is a result, and returns MDG_OK. */
mdg_status mdg_drift_record(const mdg_target *target, const mdg_system *system, mdg_drift_plan plan, mdg_drift_run *run,
                            mdg_error *error);

/* The drift of the difference between two runs of one plan. */
mdg_drift_run mdg_drift_difference(const mdg_drift_run *run, const mdg_drift_run *other);

/* This quantile, from 0 to 1, of the sizes of the shadow energy's changes between samples. */
double mdg_drift_change(const mdg_drift_run *run, double quantile);

/* Whether a drift is in kJ/mol/ps per atom, as force fields in those units state it, and not a share of the kinetic
 * energy per step. */
bool mdg_drift_is_per_atom(const mdg_system *system);

#endif
