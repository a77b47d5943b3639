/* Room for what `forces` gives. */
#ifndef MDG_HARNESS_MODEL_OUTPUTS_H
#define MDG_HARNESS_MODEL_OUTPUTS_H

#include "mdgauge/arena.h"
#include "mdgauge/backend.h"

enum {
  MDG_WANT_FORCE = 1,
  MDG_WANT_ENERGY = 2,
  MDG_WANT_VIRIAL = 4,
  MDG_WANT_ATOM_ENERGY = 8,
  MDG_WANT_ATOM_VIRIAL = 16,
  MDG_WANT_TORQUE = 32, /* neither written nor compared in a system without orientations */
  MDG_WANT_ALL = 63
};

/* Torques only where the system has orientations. */
static inline unsigned mdg_forces_and_torques(const mdg_system *system) {
  return MDG_WANT_FORCE | (system->state->orientation ? MDG_WANT_TORQUE : 0);
}

/* Allocates the `wanted` outputs, and leaves the others NULL. */
mdg_status mdg_outputs_new(mdg_arena *arena, int64_t atom_count, unsigned wanted, mdg_outputs *outputs,
                           mdg_error *error);

/* Copies the forces, and the torques if `to` has them. */
void mdg_forces_copy(const mdg_outputs *to, const mdg_outputs *from, int64_t atom_count);

/* Adds to each output of `sum` that of `part`. Without orientations there are no torques to add. */
void mdg_outputs_add(const mdg_system *system, const mdg_outputs *sum, const mdg_outputs *part);

/* Fills the outputs with NaN. */
void mdg_outputs_spoil(const mdg_system *system, const mdg_outputs *outputs);

/* The `wanted` ones of these outputs, and which of them there are. */
mdg_outputs mdg_outputs_select(const mdg_outputs *outputs, unsigned wanted);
unsigned mdg_outputs_held(const mdg_outputs *outputs);

/* The Frobenius norm of a - b. */
double mdg_matrix_distance(const mdg_mat3 *a, const mdg_mat3 *b);

#endif
