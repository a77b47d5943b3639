/* The harness's own term-by-term sum, and how far rounding may move each of its results. */
#ifndef MDG_HARNESS_ORACLE_DIRECT_H
#define MDG_HARNESS_ORACLE_DIRECT_H

#include "mdgauge/arena.h"
#include "mdgauge/backend.h"

/* What a precision can resolve in one system. A separation r is known to `relative` r + `grid`. */
typedef struct {
  double roundoff; /* 2^-24 or 2^-53 */
  double relative;
  double grid;      /* length */
  double underflow; /* the share of a typical energy or force that may be flushed to zero */
  double fit;       /* the error of a fitted function, over its value at r = 0 */
  bool tabulated;   /* the Ewald force comes from a table, not from a fit */
  double sweep;     /* how far a numerical derivative changes a separation; 0 for the limits of one evaluation */
  /* For positions that are not all known alike: [atom], or NULL. It joins `grid` in all of that atom's terms. */
  const double *atom_grid;
  double mesh_grid; /* joins it on a mesh alone */
} mdg_resolution;

mdg_resolution mdg_resolution_of(const mdg_system *system, mdg_precision precision);

static inline double mdg_resolution_at(const mdg_resolution *resolution, double r) {
  return resolution->relative * r + resolution->grid;
}

/* Bounds on the error of a correct result: on a vector's length, and on a matrix's Frobenius norm. */
typedef struct {
  double force, torque, energy, virial;
  double fit;   /* what the documented error of a fit or a table adds to an RMS error */
  bool at_jump; /* one of the atom's terms is within rounding of a cut-off where it does not vanish */
} mdg_atom_limits;

typedef struct {
  mdg_atom_limits *atom;
  double energy[MDG_TERM_CAPACITY], virial;
  double energy_noise; /* the part of the total energy's error that changes as atoms move */
  /* Over the atoms: the sum of their shares' sizes, and the root of the sum of their limits' squares. */
  double energy_size[MDG_TERM_CAPACITY], virial_size, energy_scatter[MDG_TERM_CAPACITY], virial_scatter;
} mdg_limits;

typedef struct {
  mdg_outputs exact; /* all six */
  mdg_limits limits;
} mdg_direct;

/* The part of a sum that does not depend on the resolution. */
typedef struct mdg_groundwork mdg_groundwork;

/* `system` must outlive the groundwork, unchanged. */
mdg_status mdg_direct_prepare(mdg_arena *arena, const mdg_system *system, const mdg_groundwork **groundwork,
                              mdg_error *error);
mdg_status mdg_direct_finish(mdg_arena *arena, const mdg_groundwork *groundwork, mdg_resolution resolution,
                             mdg_direct *direct, mdg_error *error);

/* Both at once. */
mdg_status mdg_direct_sum(mdg_arena *arena, const mdg_system *system, mdg_resolution resolution, mdg_direct *direct,
                          mdg_error *error);

/* The RMS force over the RMS of its limits, leaving out atoms at a jump. At most 1 on a perfect lattice. */
double mdg_direct_force_signal(const mdg_direct *direct, int64_t atom_count);

#endif
