/* One run of the `ensemble` gate, and the scores of its samples. */
#ifndef MDG_HARNESS_GATES_ENSEMBLE_RUN_H
#define MDG_HARNESS_GATES_ENSEMBLE_RUN_H

#include "harness/backends/instance.h"
#include "mdgauge/arena.h"

/* Samples are MDG_ENSEMBLE_STRIDE steps apart. Their number doubles from look to look. */
enum { MDG_ENSEMBLE_STRIDE = 10, MDG_FIRST_SAMPLES = 1200, MDG_ENSEMBLE_LOOKS = 5 };

typedef enum { MDG_WIDTH, MDG_CENTRE, MDG_VOLUME, MDG_PRESSURE, MDG_SCORES } mdg_score;

typedef struct {
  double mean, interval;
  double allowance;  /* for the error of finite steps */
  double resolution; /* the widest interval that counts as a result */
} mdg_estimate;

typedef struct {
  unsigned score_count; /* without a barostat, those before MDG_VOLUME */
  int looks;            /* that were completed */
  mdg_estimate estimate[MDG_ENSEMBLE_LOOKS][MDG_SCORES];
  bool blew_up;
  mdg_error blow_up;
  bool cramped; /* the box came so near to twice the cut-off that another run may reach it */
} mdg_ensemble_run;

/* The steps that are sampled in this many looks. */
static inline int64_t mdg_ensemble_steps(int looks) {
  return looks > 0 ? (int64_t)MDG_ENSEMBLE_STRIDE * MDG_FIRST_SAMPLES << (looks - 1) : 0;
}

/* Not so for NaN. */
static inline bool mdg_is_within(mdg_estimate e) { return fabs(e.mean) <= e.allowance + e.interval; }
static inline bool mdg_is_undecided(mdg_estimate e) { return mdg_is_within(e) && e.interval > e.resolution; }

/* The one temperature that the coupled groups have; 0 if there is none. */
double mdg_common_temperature(const mdg_coupling *coupling);

/* Of the atoms whose kinetic energy is ranked. */
double mdg_ranked_freedoms(const mdg_system *system);

/* Takes that many looks, or with 0 as many as it takes to decide every score. `seed` is added to the coupling's.
 * A blow-up is a result, and returns MDG_OK. */
mdg_status mdg_ensemble_sample(const mdg_target *target, const mdg_system *system, uint64_t seed, int looks,
                               mdg_ensemble_run *run, mdg_error *error);

#endif
