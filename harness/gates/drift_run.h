/* One run of the check `energy`, and the drift that it shows. */
#ifndef MDG_HARNESS_GATES_DRIFT_RUN_H
#define MDG_HARNESS_GATES_DRIFT_RUN_H

#include "harness/backends/instance.h"
#include "harness/oracle/potential.h"
#include "mdgauge/arena.h"
#include "mdgauge/system.h"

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

/* drift_remedies.c. What makes a correct kernel drift, and the changes to a case that take each cause away. */

typedef struct {
  const char *cause, *change;                /* to follow "the likely cause is" and "with" */
  bool (*applies)(const mdg_system *system); /* NULL for always */
  /* Does not write to what `system` points to. */
  mdg_status (*apply)(mdg_arena *arena, mdg_system *system, mdg_error *error);
} mdg_remedy;

/* Each is applied on top of those before it. Ends with a NULL cause. */
extern const mdg_remedy mdg_drift_remedies[];

/* ledger.c. The energy that pairs bring in and take out as they cross a cut-off at which it does not vanish. No force
 * does that work, so the total energy less this is what an integrator conserves. */

typedef struct {
  const mdg_oracle *oracle[MDG_MOST_ORACLES + 1];
  bool has_jumps;
  mdg_system before, after; /* the last state that was entered, and room for the next */
  int64_t stride, pending;  /* steps between entries, and since the last */
  double energy;            /* up to the last entry; always 0 unless `has_jumps` */
} mdg_ledger;

mdg_status mdg_ledger_open(mdg_arena *arena, const mdg_system *system, mdg_ledger *ledger, mdg_error *error);

/* Takes steps on an instance that started from the ledger's system, and makes the entries that fall due. */
mdg_status mdg_ledger_run(mdg_ledger *ledger, const mdg_instance *instance, int64_t steps, mdg_error *error);

/* Makes an entry now. */
mdg_status mdg_ledger_update(mdg_ledger *ledger, const mdg_instance *instance, mdg_error *error);

#endif
