/* Sums over atoms that many threads add to, without atomics, so that a result repeats to the bit.
 * Each share of the work has its own copy and marks the blocks of atoms that it touches; only those are summed and
 * cleared. */
#ifndef MDG_REF_POTENTIALS_TALLY_H
#define MDG_REF_POTENTIALS_TALLY_H

#include "ref/lists/neighbor.h"

enum { MDG_REF_TALLY_BLOCK = 128 };

/* One share's sums. The per-atom arrays other than these two are NULL unless they were asked for. */
typedef struct {
  mdg_vec3 *force, *torque; /* torques where the system has orientations */
  double *atom_energy;
  mdg_mat3 *atom_virial;
  bool *touched;
  bool want_totals;
  int share;
  /* Extended precision keeps the rounding of a total from growing with the number of atoms. */
  long double energy[MDG_TERM_COUNT], virial[3][3];
  /* Kept from call to call. */
  mdg_arena *arena;
  mdg_ref_buffer scratch; /* bytes */
  double *energy_store;
  mdg_mat3 *virial_store;
} mdg_ref_tally;

/* Readies one tally for each of the frame's shares for the outputs that are asked for. */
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

/* An energy that belongs wholly to one atom, which must be given a force too. */
static inline void mdg_ref_tally_energy(mdg_ref_tally *tally, mdg_term term, int64_t atom, double energy) {
  tally->energy[term] += energy;
  if (tally->atom_energy) tally->atom_energy[atom] += energy;
}

/* To the total alone. */
static inline void mdg_ref_tally_virial(mdg_ref_tally *tally, const mdg_mat3 *virial) {
  for (int a = 0; a < 3; a++)
    for (int b = 0; b < 3; b++) tally->virial[a][b] += virial->at[a][b];
}

/* Working memory of the thread's own, good until the next call; NULL when memory has run out. */
static inline void *mdg_ref_tally_scratch(mdg_ref_tally *tally, int64_t count, size_t item_size, mdg_error *error) {
  const mdg_status status = mdg_ref_reserve(tally->arena, &tally->scratch, count * (int64_t)item_size, 1, error);
  return status == MDG_OK ? tally->scratch.items : NULL;
}

/* Adds one term's energy and virial, shared equally among its atoms. Each of them must be given a force too. */
void mdg_ref_tally_term(mdg_ref_tally *tally, mdg_term term, const int64_t *atoms, int atom_count, double energy,
                        const mdg_mat3 *virial);

#endif
