/* The limit of each atom's force and torque in another engine's frame. docs/verify-limits.md derives them. */
#ifndef MDG_HARNESS_VERIFY_ALLOWANCE_H
#define MDG_HARNESS_VERIFY_ALLOWANCE_H

#include "harness/oracle/direct.h"
#include "harness/verify/frames.h"

typedef struct {
  mdg_limits gate;   /* those of the `forces` gate */
  mdg_limits engine; /* with the engine's own ways, which need not average out */
  mdg_limits all;    /* with the file's digits too */
  bool *unresolved;  /* [atom]: digits leave one of its separations so unsure that no limit holds */
} mdg_allowance;

/* `is_exact` says that the engine was given the very parameters that the case has, even if those are from a print. */
mdg_status mdg_allowance_find(mdg_arena *arena, const mdg_frame *frame, const mdg_case *input, bool is_exact,
                              mdg_precision precision, mdg_allowance *allowance, mdg_error *error);

/* Whether an atom's force is a smooth function of all that rounding may have changed. */
static inline bool mdg_is_smooth(const mdg_allowance *allowance, int64_t atom) {
  return !allowance->unresolved[atom] && !allowance->all.atom[atom].at_jump;
}

/* These two allow for an error that may have one sign in every term. */
static inline void mdg_widen_energy(mdg_limits *limits, mdg_term term, double error) {
  limits->energy[term] += error;
  limits->energy_scatter[term] += error;
}

static inline void mdg_widen_virial(mdg_limits *limits, double error) {
  limits->virial += error;
  limits->virial_scatter += error;
}

/* uncertainty.c. How unsure the separations are that each atom's force depends on. */

/* Each is [atom], a length, and 0 for an atom without a partner. */
typedef struct {
  double *arithmetic; /* from floating-point coordinates in the engine */
  double *printed;    /* from the digits of the positions and the box */
} mdg_uncertainty;

/* `roundoff` is that of the engine's coordinates. */
mdg_status mdg_uncertainty_find(mdg_arena *arena, const mdg_frame *frame, double roundoff, mdg_uncertainty *uncertainty,
                                mdg_error *error);

#endif
