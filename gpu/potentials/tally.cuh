/* Energies and virials. Threads sum in their own precision; everything past a thread is summed in double. */
#pragma once

#include "gpu/handle.cuh"

/* A row of totals. There are many rows, which the host adds up, so that atomics do not queue on one address. */
enum {
  TOTAL_VIRIAL = MDG_TERM_COUNT,
  TOTAL_KINETIC = TOTAL_VIRIAL + 9,
  TOTAL_KINETIC_HALF_STEP,
  TOTAL_ROTATIONAL,
  TOTAL_COUNT,
  TOTAL_ROWS = 64
};

/* r_a F_b */
template <typename real>
struct tensor {
  vec3<real> row[3];
};

template <typename real>
MDG_INLINE void add_outer(tensor<real> &t, vec3<real> r, vec3<real> force) {
  t.row[0] += r.x * force, t.row[1] += r.y * force, t.row[2] += r.z * force;
}

/* Every lane of the warp must call these two. */
MDG_INLINE void add_total(double *totals, int column, double value) {
  value = warp_sum(value);
  if (lane_index() == 0) atomicAdd(&totals[blockIdx.x % TOTAL_ROWS * TOTAL_COUNT + column], value);
}

template <typename real>
MDG_INLINE void add_total_virial(double *totals, const tensor<real> &virial) {
#pragma unroll
  for (int a = 0; a < 3; a++) {
    add_total(totals, TOTAL_VIRIAL + 3 * a, virial.row[a].x);
    add_total(totals, TOTAL_VIRIAL + 3 * a + 1, virial.row[a].y);
    add_total(totals, TOTAL_VIRIAL + 3 * a + 2, virial.row[a].z);
  }
}

/* Adds `share` of r F to one atom's virial. */
template <typename real>
MDG_INLINE void add_atom_virial(double *atom_virial, int atom, double share, vec3<real> r, vec3<real> force) {
  const double rs[3] = {r.x, r.y, r.z}, fs[3] = {force.x, force.y, force.z};
#pragma unroll
  for (int n = 0; n < 9; n++) atomicAdd(&atom_virial[9 * (int64_t)atom + n], share * rs[n / 3] * fs[n % 3]);
}

/* Clears and points `tallies` at the outputs that are asked for. */
mdg_status mdg_gpu_tally_begin(mdg_gpu *gpu, const mdg_outputs *outputs, mdg_gpu_tallies *tallies, mdg_error *error);

/* Fetches those outputs, and the two kinetic energies unless `sample` is NULL. */
mdg_status mdg_gpu_tally_end(mdg_gpu *gpu, const mdg_outputs *outputs, mdg_sample *sample, mdg_error *error);
