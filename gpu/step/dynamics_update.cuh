/* The kernels of gpu/step/dynamics.cu that visit every atom or constraint. */
#pragma once

#include "gpu/step/coupling.cuh"
#include "gpu/step/move.cuh"

/* Adds half a step of the forces to the handle's velocities, and writes the result where `move` does. */
void mdg_gpu_launch_half_kick(const mdg_gpu *gpu, const mdg_gpu_move *move);

/* The free move, from the handle's state to the arrays that `move` writes. A move in place counts as a step. If
 * `kicked` it goes on from the velocities of a half kick. `bath` and `group_of` are read only as far as `duties` need
 * them. */
void mdg_gpu_launch_update(const mdg_gpu *gpu, const mdg_gpu_move *move, double time_step, unsigned duties,
                           mdg_gpu_bath *bath, const int *group_of, bool kicked);

/* On the device. */
struct mdg_gpu_deviation {
  double squares;
  unsigned long long worst; /* the bits of a double, which order as it does */
};

/* Compares the handle's state with the one that `trial` wrote. Adds the two kinetic energies to `totals`, and the
 * relative errors of `count` lengths to `deviation`. */
void mdg_gpu_launch_survey(const mdg_gpu *gpu, const mdg_gpu_move *trial, const mdg_constraint *lengths, int64_t count,
                           double *totals, mdg_gpu_deviation *deviation);
