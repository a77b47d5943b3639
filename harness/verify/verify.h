/* Another engine's forces against the reference. docs/verify-limits.md derives the limits. */
#ifndef MDG_HARNESS_VERIFY_VERIFY_H
#define MDG_HARNESS_VERIFY_VERIFY_H

#include "harness/engines/engine.h"
#include "harness/gates/evaluate.h"
#include "harness/oracle/parts.h"
#include "harness/verify/totals.h"

typedef struct {
  const char *path;
  const mdg_case *input;
  const mdg_target *reference;
  mdg_precision precision; /* of the engine; 0 to go by the file */
  const mdg_log *log;
  const mdg_own_run *run; /* that wrote the file, if mdgauge ran the engine; else NULL */
} mdg_verification;

/* What keeps an error in a part of the forces from showing. */
typedef enum {
  MDG_ABSENT,     /* the part is exactly zero on every atom */
  MDG_CANCELLED,  /* it is lost in the engine's own rounding, as where symmetry makes it zero */
  MDG_FEW_DIGITS, /* it is lost in that of the file */
} mdg_obstacle;

typedef struct {
  double smallest_error; /* that would show, as a share of the part; may be infinite */
  mdg_obstacle obstacle;
} mdg_sight;

typedef struct {
  const char *format;
  mdg_precision precision;
  int64_t frames, failed_frames;
  bool has_torques;
  double atom_limit; /* the RMS of the atoms' force limits over the RMS force, in the frame where that is largest */
  int64_t unresolved_atoms;        /* that have too few digits to be judged, in the frame that has most */
  mdg_sight sight[MDG_PART_COUNT]; /* each in the frame where it is sharpest */
  mdg_totals_seen totals;
  mdg_worst worst; /* of all frames */

  /* Of the worst frame. The ratios are to its RMS force or torque, and NaN where that is within rounding of zero. */
  int64_t step, atoms_at_jumps;
  double rms_error, rms_limit, rms_torque_error;
  mdg_system system; /* only if it failed */
} mdg_verified;

mdg_status mdg_verify(mdg_arena *arena, const mdg_verification *task, mdg_verified *result, mdg_error *error);

/* Runs the case's engine on its own files. The files that `run` names last until the runner is closed. */
mdg_status mdg_run_engine(const mdg_verification *task, mdg_runner *runner, mdg_own_run *run, mdg_error *error);

/* Of the parts in which a pass needs an error to show, the one where it shows least. */
mdg_part mdg_dimmest_part(const mdg_verified *result);

#endif
