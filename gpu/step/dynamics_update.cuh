/* The kernels of gpu/step/dynamics.cu that visit every atom or constraint. */
#pragma once

#include "gpu/step/coupling.cuh"
#include "gpu/step/move.cuh"

/* The free move, from the arrays that `move` reads to those that it writes. A move in place counts as a step.
 * `bath` and `group_of` are read only as far as `duties` need them. */
void mdg_gpu_launch_update(const mdg_gpu *gpu, const mdg_gpu_move *move, double time_step, unsigned duties,
                           mdg_gpu_bath *bath, const int *group_of);

/* On the device. */
struct mdg_gpu_deviation {
  double squares;
  unsigned long long worst; /* the bits of a double, which order as it does */
};

/* Compares the handle's state with the one that `trial` wrote. Adds the two kinetic energies to `totals`, and the
 * relative errors of `count` lengths to `deviation`. */
void mdg_gpu_launch_survey(const mdg_gpu *gpu, const mdg_gpu_move *trial, const mdg_constraint *lengths, int64_t count,
                           double *totals, mdg_gpu_deviation *deviation);
