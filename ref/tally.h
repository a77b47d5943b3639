/* Sums over atoms that many threads add to, without atomics, so that a result repeats to the bit.
 * Each thread has its own copy and marks the blocks of atoms that it touches; only those are summed and cleared. */
#ifndef MDG_REF_TALLY_H
#define MDG_REF_TALLY_H

#include "ref/neighbor.h"

enum { MDG_REF_TALLY_BLOCK = 128 };

/* One thread's sums. The per-atom arrays other than these two are NULL unless they were asked for. */
typedef struct {
  mdg_vec3 *force, *torque; /* torques where the system has orientations */
  double *atom_energy;
  mdg_mat3 *atom_virial;
  bool *touched;
  bool want_totals;
  /* Extended precision keeps the rounding of a total from growing with the number of atoms. */
  long double energy[MDG_TERM_COUNT], virial[3][3];
} mdg_ref_tally;

/* Readies one tally for each of the frame's threads for the outputs that are asked for. */
mdg_status mdg_ref_tally_begin(mdg_arena *arena, const mdg_ref_frame *frame, const mdg_outputs *outputs,
                               mdg_ref_tally *tallies, mdg_error *error);

/* Sums the tallies into `outputs`, which must have room for those forces and torques, and clears them. */
void mdg_ref_tally_end(const mdg_ref_frame *frame, const mdg_ref_tally *tallies, const mdg_outputs *outputs);

static inline void mdg_ref_tally_force(const mdg_ref_tally *tally, int64_t atom, mdg_vec3 force) {
  tally->force[atom] = mdg_add(tally->force[atom], force);
  tally->touched[atom / MDG_REF_TALLY_BLOCK] = true;
}

/* The atom must be given a force too. */
static inline void mdg_ref_tally_torque(const mdg_ref_tally *tally, int64_t atom, mdg_vec3 torque) {
  tally->torque[atom] = mdg_add(tally->torque[atom], torque);
}

/* Adds one term's energy and virial, shared equally among its atoms. Each of them must be given a force too. */
void mdg_ref_tally_term(mdg_ref_tally *tally, mdg_term term, const int64_t *atoms, int atom_count, double energy,
                        const mdg_mat3 *virial);

#endif
