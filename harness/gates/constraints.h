/* What the files of the constraints gate share. docs/limits.md argues its limits. */
#ifndef MDG_HARNESS_GATES_CONSTRAINTS_H
#define MDG_HARNESS_GATES_CONSTRAINTS_H

#include "harness/gates/each.h"
#include "harness/oracle/shake.h"

typedef enum { MDG_LINCS, MDG_SETTLE, MDG_SOLVERS } mdg_solver;

/* One step of a back end, taken stage by stage. */
typedef struct {
  mdg_state unsolved, solved; /* after `leapfrog`, and after the constraints */
  mdg_mat3 virial[MDG_SOLVERS];
} mdg_staged_step;

/* Lengths that a correct result keeps within, for one coupled group. */
typedef struct {
  double truncation; /* what LINCS leaves of a bond's error, times the root of its reduced mass; 0 for SETTLE */
  double rounding;   /* of one bond */
  double gain;       /* how much the coupling can magnify an error */
} mdg_group_limits;

/* One step under examination. */
typedef struct {
  const mdg_system *system; /* without coupling; its state is the one before the step */
  const mdg_shake *shake;
  mdg_resolution resolution;
  mdg_staged_step step;
  mdg_vec3 *exact; /* each atom's correction */
  mdg_group_limits *limits;
} mdg_examined_step;

/* The relative deviations of the lengths. */
typedef struct {
  double rms, worst;
} mdg_deviation;

static inline mdg_solver mdg_solver_of(const mdg_shake *shake, int64_t group) {
  const int32_t first = shake->groups.constraint[shake->groups.constraint_first[group]];
  return first < shake->system->topology->constraint_count ? MDG_LINCS : MDG_SETTLE;
}

static inline double mdg_reduced_mass(const mdg_shake *shake, int64_t c) {
  const double *mass = shake->system->mass;
  return 1 / (1 / mass[shake->constraint[c].atom[0]] + 1 / mass[shake->constraint[c].atom[1]]);
}

/* constraints_step.c */

mdg_status mdg_staged_step_new(mdg_arena *arena, const mdg_system *system, mdg_staged_step *step, mdg_error *error);
/* Gives `examined`, whose system and solver are set, arrays of its own. */
mdg_status mdg_examined_step_new(mdg_arena *arena, mdg_examined_step *examined, mdg_error *error);
/* Takes a step with the forces that the instance has. The virials are left NaN unless they are asked for. */
mdg_status mdg_take_staged_step(const mdg_instance *instance, bool virials, mdg_staged_step *step, mdg_error *error);
/* Opens an instance in the state of `examined`, and takes and bounds its step. */
mdg_status mdg_repeat_step(const mdg_target *target, bool virials, mdg_examined_step *examined, mdg_instance *instance,
                           mdg_error *error);

/* The examined step's constraints again, on a reference instance that has evaluated no forces. */
mdg_status mdg_follow_step(const mdg_instance *reference, const mdg_examined_step *examined, mdg_staged_step *expected,
                           mdg_error *error);
mdg_deviation mdg_measure_deviation(const mdg_shake *shake, const mdg_vec3 *position);

/* constraints_limits.c */

/* Fills `exact` and `limits` for the step. */
mdg_status mdg_bound_step(const mdg_examined_step *examined, mdg_error *error);

/* constraints_checks.c. Each adds comparisons to `worst`; `how` starts their text. */

void mdg_check_lengths(const mdg_examined_step *examined, const mdg_state *solved, const char *how, mdg_worst *worst);
void mdg_check_bond_velocities(const mdg_examined_step *examined, const mdg_state *solved, const char *how,
                               mdg_worst *worst);
void mdg_check_momentum(const mdg_examined_step *examined, mdg_worst *worst);
mdg_status mdg_check_virial(const mdg_examined_step *examined, mdg_worst *worst, mdg_error *error);
void mdg_check_sample(const mdg_examined_step *examined, const mdg_sample *sample, mdg_worst *worst);
/* The step's corrections of one solver's atoms against the reference's and the exact ones. Free atoms have none. */
void mdg_check_solver(const mdg_examined_step *examined, mdg_solver solver, const mdg_staged_step *reference,
                      const char *how, mdg_worst *worst);
void mdg_check_solver_virial(const mdg_examined_step *examined, mdg_solver solver, const mdg_staged_step *reference,
                             mdg_worst *worst);
double mdg_rms_limit(const mdg_examined_step *examined);

/* constraints_orders.c: the checks iterations-N, and their figure. */
mdg_status mdg_gate_lincs_orders(const mdg_trial *trial, const mdg_examined_step *examined, mdg_error *error);

#endif
