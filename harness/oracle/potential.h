/* The gates' own sum of one kind of potential. Adding one takes a file and a row in potential.c. All of a system's
 * potentials add to the same share of each atom. */
#ifndef MDG_HARNESS_ORACLE_POTENTIAL_H
#define MDG_HARNESS_ORACLE_POTENTIAL_H

#include "harness/oracle/direct.h"
#include "harness/oracle/search.h"
#include "mdgauge/system.h"

/* One atom's share of every term that it is in, and the limits of that share. */
typedef struct {
  mdg_vec3 force, torque;
  mdg_mat3 virial;
  double energy[MDG_TERM_COUNT];
  double force_limit, torque_limit, virial_limit, energy_limit[MDG_TERM_COUNT];
  double fit_limit;     /* what the documented error of a fit or a table adds to the limit of an RMS force error */
  double energy_steady; /* the part of the energy limits that is not noise, because many terms' errors average out */
  bool at_jump;
} mdg_share;

typedef struct {
  const mdg_system *system;
  mdg_neighbors neighbors; /* of every atom, to a little past the cut-off; empty for a potential with `prepare` */
  mdg_resolution resolution;
  const void *tables; /* from the potential's `prepare` or `tabulate` */
} mdg_scene;

typedef struct {
  const mdg_potential *kind;
  /* May be NULL. Makes, in place of the neighbour lists, what `sum_atom` needs at any resolution. */
  mdg_status (*prepare)(mdg_arena *arena, const mdg_system *system, const void **tables, mdg_error *error);
  /* May be NULL. The same from a scene that has its neighbour lists, which it keeps. */
  mdg_status (*tabulate)(mdg_arena *arena, mdg_scene *scene, mdg_error *error);
  /* Adds the terms that the system does not omit to `share`, from any thread. `scratch` has `scratch_bytes` for each
   * entry of the longest row. */
  void (*sum_atom)(const mdg_scene *scene, int64_t atom, void *scratch, mdg_share *share);
  size_t scratch_bytes;
  /* For a kind that is MDG_DISCONTINUOUS: the energy that a pair has just inside its range, at its present orientations
   * and along the unit vector from `atom` to `partner`. */
  double (*jump)(const mdg_system *system, int64_t atom, int64_t partner, mdg_vec3 direction);
} mdg_oracle;

/* How far the `gradient` gate's slope may be off where the curvature changes by k at a distance `gap`, and the longer
 * of its two differences reaches `swept` each way. The extrapolation leaves at most k (swept - gap) / 12. That is
 * doubled, since the gate adds the limits of a term's four atoms as a random walk. */
static inline double mdg_kink_limit(double k, double gap, double swept) {
  return fabs(k) * fmax(swept - fabs(gap), 0) / 6;
}

enum { MDG_MOST_ORACLES = 16 };

/* Those of the potentials that the system does not omit, and then NULL. */
void mdg_oracles_of(const mdg_system *system, const mdg_oracle *found[MDG_MOST_ORACLES + 1]);

/* mesh.c. What the sum over pairs needs to know about a mesh. */

/* The dispersion coefficient that LJ-PME's mesh gives two types. */
double mdg_mesh_c6(const mdg_system *system, int32_t first, int32_t second);

#endif
