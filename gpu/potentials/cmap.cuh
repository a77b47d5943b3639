/* Correction maps, as a bicubic polynomial for each cell of the grid. */
#pragma once

#include "gpu/handle.cuh"

/* Fills `cells` with [map][phi][psi][power of s] vec4s of the powers of t, where s and t run from 0 to 1 over a cell.
 */
mdg_status mdg_gpu_upload_cmap(mdg_gpu *gpu, mdg_gpu_buffer *cells, mdg_error *error);

/* The energy of one map, and its slopes by the two angles. */
template <typename real>
MDG_INLINE real cmap_energy(const vec4<real> *cells, int size, int map, real phi, real psi, real *by_phi,
                            real *by_psi) {
  const real per_radian = size * real(0.5 / M_PI), x = phi * per_radian + real(0.5) * size,
             y = psi * per_radian + real(0.5) * size;
  const int i = max(0, min((int)x, size - 1)), j = max(0, min((int)y, size - 1));
  const real s = x - i, t = y - j;
  real energy = 0, by_s = 0, by_t = 0;
#pragma unroll
  for (int power = 3; power >= 0; power--) {
    const vec4<real> c = cells[4 * (((int64_t)map * size + i) * size + j) + power];
    by_s = by_s * s + energy;
    energy = energy * s + ((c.w * t + c.z) * t + c.y) * t + c.x;
    by_t = by_t * s + (3 * c.w * t + 2 * c.z) * t + c.y;
  }
  *by_phi = by_s * per_radian, *by_psi = by_t * per_radian;
  return energy;
}
