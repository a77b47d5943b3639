/* What the two bonded kernels share. A term's atoms form a chain. With G_k the gradient of its energy by link k, atom k
 * feels G_k - G_(k-1). */
#pragma once

#include "gpu/molecular.cuh"
#include "gpu/potentials/tally.cuh"

enum { MAX_ATOMS = 5, LINKS = MAX_ATOMS - 1 };
enum { COMMON_KINDS = MDG_CMAP + 1 }; /* those of bonded.cu; bonded_rare.cu has the rest */

template <typename real>
struct chain {
  vec3<real> link[LINKS], gradient[LINKS];
  real energy, coulomb;
};

/* A gradient has no direction where this square vanishes; such a term exerts no force. */
template <typename real>
MDG_INLINE real inverse_root_or_zero(real square) {
  return square > real(1e-30) ? inverse_root(square) : 0;
}

/* A dihedral angle, and its gradient by its three links. The sine comes from a triple product, not from the cosine,
 * so both are accurate when the angle is flat. */
template <typename real>
struct torsion {
  real cosine, sine;
  vec3<real> by_link[3];
};

template <typename real>
MDG_INLINE torsion<real> torsion_of(vec3<real> a, vec3<real> axis, vec3<real> b) {
  const vec3<real> m = cross(a, axis), n = cross(axis, b);
  const real inverse_m = inverse_root_or_zero(dot(m, m)), inverse_n = inverse_root_or_zero(dot(n, n));
  if (inverse_m == 0 || inverse_n == 0) return {1};
  const real inverse_axis = inverse_root(dot(axis, axis)), length = dot(axis, axis) * inverse_axis;
  const vec3<real> by_a = length * inverse_m * inverse_m * m, by_b = length * inverse_n * inverse_n * n;
  const vec3<real> by_axis = -inverse_axis * inverse_axis * (dot(a, axis) * by_a + dot(b, axis) * by_b);
  return {dot(m, n) * inverse_m * inverse_n, length * dot(a, n) * inverse_m * inverse_n, {by_a, by_axis, by_b}};
}

template <int FIRST, typename real>
MDG_INLINE void twist(chain<real> &c, const torsion<real> &angle, real slope) {
#pragma unroll
  for (int k = 0; k < 3; k++) c.gradient[FIRST + k] += slope * angle.by_link[k];
}

/* Every lane of the warp must call it. One without a term has an empty chain and no atoms. */
template <typename real>
MDG_INLINE void tally(const mdg_gpu_tallies &tallies, int term, const chain<real> &c, const int (&atom)[MAX_ATOMS],
                      int count) {
  tensor<real> virial = {};
#pragma unroll
  for (int k = 0; k < LINKS; k++) add_outer(virial, c.link[k], -c.gradient[k]);
  if (tallies.totals) {
    add_total(tallies.totals, term, c.energy);
    if (term == MDG_TERM_LJ_14) add_total(tallies.totals, MDG_TERM_COULOMB_14, c.coulomb);
    add_total_virial(tallies.totals, virial);
  }
#pragma unroll
  for (int k = 0; k < MAX_ATOMS; k++) {
    if (k >= count) break;
    if (tallies.atom_energy) atomicAdd(&tallies.atom_energy[atom[k]], ((double)c.energy + c.coulomb) / count);
#pragma unroll
    for (int n = 0; n < LINKS; n++)
      if (tallies.atom_virial && n + 1 < count)
        add_atom_virial(tallies.atom_virial, atom[k], -1.0 / count, c.link[n], c.gradient[n]);
  }
}
