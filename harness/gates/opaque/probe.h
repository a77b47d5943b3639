/* A back end at one state, with the noise of its results measured there. */
#ifndef MDG_HARNESS_GATES_OPAQUE_PROBE_H
#define MDG_HARNESS_GATES_OPAQUE_PROBE_H

#include "harness/gates/deform.h"
#include "harness/gates/evaluate.h"
#include "harness/model/random.h"

typedef struct {
  mdg_arena arena;
  const mdg_target *target;
  mdg_system system;
  mdg_instance instance;
  mdg_box box;      /* the instance's */
  mdg_outputs rest; /* at the system's state: forces and energy, and the virial and torques if they are provided */
  mdg_outputs now;  /* room for the same, and where they were last evaluated */
  mdg_state moved;
  gsl_rng random;
  uint64_t seed;
  int64_t evaluations;

  double spacing;                       /* of the atoms */
  double typical_force, typical_torque; /* RMS */
  double energy_noise, virial_noise;    /* standard deviations */
  double *force_noise, torque_noise;    /* [atom], and of any atom */

  double widen; /* multiplies every limit */
  bool is_last; /* no finer form of the potential is left to try, so a mismatch must be explained here */
} mdg_probe;

/* `probe` starts as zeros, and must not be moved. The caller closes it even on failure. */
mdg_status mdg_probe_open(mdg_probe *probe, const mdg_target *target, const mdg_system *system, uint64_t seed,
                          mdg_error *error);
void mdg_probe_close(mdg_probe *probe);
#define MDG_SCOPED_PROBE(name) __attribute__((cleanup(mdg_probe_close))) mdg_probe name = {0}

/* mdg_evaluate, with all of the energy under MDG_TERM_OPAQUE. MDG_ERROR_UNSTABLE if an output is not finite. */
mdg_status mdg_evaluate_whole(const mdg_instance *instance, const mdg_outputs *outputs, mdg_error *error);

/* The same on the probe's instance, in the box and state of `there`. */
mdg_status mdg_probe_evaluate(mdg_probe *probe, const mdg_system *there, const mdg_outputs *outputs, mdg_error *error);

/* A direction that keeps a planar system in its plane; or an axis that does. */
mdg_vec3 mdg_probe_direction(const mdg_probe *probe, bool turning);

typedef struct {
  const mdg_system *start;
  mdg_deformation deformation;
  const char *name; /* such as "as atom 3 moves" */
  double lever;     /* how far atoms move against each other for a unit of the path's parameter t */
  double scale;     /* of dE/dt: what a relative error is relative to */
} mdg_probe_path;

/* The energy at t, and dE/dt as the forces, torques or virial give it. The outputs are left in `now`. */
typedef struct {
  double energy, slope;
} mdg_point;

mdg_status mdg_probe_point(mdg_probe *probe, const mdg_probe_path *path, double t, mdg_point *point, mdg_error *error);

enum { MDG_STENCIL_POINTS = 7, MDG_STENCIL_SEGMENTS = MDG_STENCIL_POINTS - 1 };

/* Of evenly spaced points: the change of the energy over a segment, less the integral of the slope. */
double mdg_segment_residual(const mdg_point points[MDG_STENCIL_POINTS], int segment, double step);
/* A bound on the error of that integral, over the step. */
double mdg_quadrature_error(const mdg_point points[MDG_STENCIL_POINTS]);

#endif
