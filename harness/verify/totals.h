/* What a run of our own asking gives besides forces: its start, energies and virial. docs/verify-limits.md derives the
 * limits. */
#ifndef MDG_HARNESS_VERIFY_TOTALS_H
#define MDG_HARNESS_VERIFY_TOTALS_H

#include "harness/gates/evaluate.h"
#include "harness/verify/frames.h"

/* constraint_virial.c */

typedef struct {
  mdg_mat3 virial;
  double limit; /* on the Frobenius norm of its error */
} mdg_constraint_virial;

/* For each of the run's totals, what its constraints added to the virial. */
mdg_status mdg_find_constraint_virials(const mdg_frame_source *file, const mdg_own_run *run,
                                       mdg_constraint_virial result[MDG_MOST_TOTALS], mdg_error *error);

/* totals.c */

typedef struct {
  const mdg_own_run *run;
  const mdg_constraint_virial *constraints; /* [totals] */
  const mdg_frame *frame;
  mdg_precision precision;
  const mdg_target *reference;
  const mdg_outputs *expected;
  const mdg_limits *limits;
} mdg_totals_test;

/* The least errors that would have shown, as shares; infinite where nothing was compared. */
typedef struct {
  double energy;        /* of the sum of the terms' sizes */
  double virial;        /* of its Frobenius norm */
  bool has_known_error; /* the virial agrees only with the run's `background_error` */
} mdg_totals_seen;

/* Compares the start with the case's, and those of the run's totals that are the frame's, and sharpens `seen`. A wrong
 * force says more about a fault than a total does, so a failure that `worst` has already stays. */
mdg_status mdg_compare_totals(const mdg_totals_test *test, mdg_worst *worst, mdg_totals_seen *seen, mdg_error *error);

#endif
