/* The solve: each mode of the sources is multiplied by the influence function. */
#pragma once

#include "gpu/potentials/mesh.cuh"
#include "gpu/potentials/tally.cuh"

/* A mode's energy is `value` times half the product of its amplitudes. Its virial is the same of value 1 + bend m m. */
template <typename real>
struct influence {
  real value, bend;
  vec3<real> m;
};

template <typename real>
MDG_INLINE influence<real> influence_at(const mesh_arrays<real> &mesh, const triangle<real> &r, real weight,
                                        vec3<real> k) {
  const vec3<real> m = {r.xx * k.x, r.yx * k.x + r.yy * k.y, r.zx * k.x + r.zy * k.y + r.zz * k.z};
  const real m2 = dot(m, m), b2 = mesh.decay * m2, damping = exp(-b2);
  if (mesh.coefficients) {
    const real tail = sqrt(real(M_PI) * b2) * erfc(sqrt(b2));
    return {weight * ((1 - 2 * b2) * damping + 2 * b2 * tail), weight * 6 * mesh.decay * (tail - damping), m};
  }
  /* At m = 0 the part that diverges is cancelled by a uniform background, and this is left. */
  if (m2 == 0) return {-weight * mesh.decay, 0, m};
  const real value = weight * damping / m2;
  return {value, -2 * value * (mesh.decay + 1 / m2), m};
}

template <typename real>
MDG_INLINE real part_of(const influence<real> &g, int component) {
  const vec3<real> m = g.m;
  if (component < 3)
    return component == POTENTIAL ? g.value
                                  : g.value + g.bend * (component == 0   ? m.x * m.x
                                                        : component == 1 ? m.y * m.y
                                                                         : m.z * m.z);
  return g.bend * (component == 3 ? m.x * m.y : component == 4 ? m.x * m.z : m.y * m.z);
}

/* The upper half of an axis, with its middle point, stands for negative waves. */
MDG_INLINE int wave_number(int index, int points) { return 2 * index < points ? index : index - points; }

/* The reciprocal edges of the box. */
template <typename real>
MDG_INLINE triangle<real> reciprocal_of(const mdg_gpu_geometry *geometry) {
  return times(metric_in(geometry, real()).to_fixed, fixed_unit<real>);
}

template <typename real>
struct mode_weights {
  influence<real> g;
  real factor;   /* on the amplitude */
  bool mirrored; /* the spectrum also holds its mirror image */
};

template <typename real>
MDG_INLINE mode_weights<real> weigh_mode(const mesh_arrays<real> &mesh, const triangle<real> &r, int x, int y, int z,
                                         int component) {
  const int3 size = mesh.size;
  const real weight = mesh.scale * r.xx * r.yy * r.zz * __ldg(&mesh.inverse_moduli[x]) *
                      __ldg(&mesh.inverse_moduli[size.x + y]) * __ldg(&mesh.inverse_moduli[size.x + size.y + z]);
  const influence<real> g =
      influence_at(mesh, r, weight, {(real)wave_number(x, size.x), (real)wave_number(y, size.y), (real)z});
  /* Two planes hold each mode together with its mirror image. A real potential needs one factor for both, and they
   * differ on the middle point of an axis in a tilted box. */
  const bool mirrored = z == 0 || 2 * z == size.z;
  real factor = part_of(g, component);
  if (mirrored && (2 * x == size.x || 2 * y == size.y || z > 0)) {
    const vec3<real> mirror = {(real)wave_number(x ? size.x - x : 0, size.x),
                               (real)wave_number(y ? size.y - y : 0, size.y), (real)z};
    factor = (factor + part_of(influence_at(mesh, r, weight, mirror), component)) / 2;
  }
  return {g, factor, mirrored};
}

template <typename real>
struct mode_sums {
  real energy;
  symmetric3<real> bent; /* the virial, less the energy on its diagonal */
};

/* `product` is the real part of the one amplitude times the conjugate of the other. */
template <typename real>
MDG_INLINE void tally_mode(const mode_weights<real> &mode, real product, mode_sums<real> *sums) {
  if (mode.mirrored) product /= 2;
  sums->energy += product * mode.g.value;
  add_outer(sums->bent, mode.g.m, product * mode.g.bend * mode.g.m);
}

/* Every lane of the warp must call it. */
template <typename real>
MDG_INLINE void add_mode_totals(const mesh_arrays<real> &mesh, const mode_sums<real> &sums, double *totals) {
  const symmetric3<real> &b = sums.bent;
  const real e = sums.energy;
  add_total(totals, mesh.coefficients ? MDG_TERM_LJ_MESH : MDG_TERM_COULOMB_MESH, e);
  add_total_virial(totals, tensor<real>{{{e + b.xx, b.xy, b.xz}, {b.xy, e + b.yy, b.yz}, {b.xz, b.yz, e + b.zz}}});
}
