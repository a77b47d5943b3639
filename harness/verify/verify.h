/* Another engine's forces against the reference. docs/verify.md derives the limits. */
#ifndef MDG_HARNESS_VERIFY_VERIFY_H
#define MDG_HARNESS_VERIFY_VERIFY_H

#include "harness/gates/evaluate.h"
#include "harness/log.h"

typedef struct {
  const char *path;
  const mdg_system *system;
  const mdg_target *reference;
  mdg_precision precision; /* of the engine; 0 to go by the file */
  const mdg_log *log;
} mdg_verification;

typedef struct {
  const char *format;
  mdg_precision precision;
  int64_t frames, failed_frames;
  bool has_torques;
  double atom_limit; /* the RMS of the atoms' force limits over the RMS force, in the frame where that is largest */
  mdg_worst worst;   /* of all frames */

  /* Of the worst frame. The ratios are to its RMS force or torque, and NaN where that is within rounding of zero. */
  int64_t step, atoms_at_jumps;
  double rms_error, rms_limit, rms_torque_error;
  mdg_system system; /* only if it failed */
} mdg_verified;

mdg_status mdg_verify(mdg_arena *arena, const mdg_verification *task, mdg_verified *result, mdg_error *error);

#endif
