/* One Gay-Berne pair (Everaers and Ejtehadi, Phys. Rev. E 67, 041710; Brown et al., J. Chem. Phys. 130, 044901),
 * in the axes of one of its bodies, where that body's shape matrix G1 and well matrix B1 are diagonal.
 * With d from the centre to its partner, G = G1 + G2 and B = B1 + B2:
 *
 *   kappa = G^-1 d    contact = r sqrt(2 / d.kappa)    h = r - contact    rho = sigma / (h + gamma sigma)
 *   iota  = B^-1 d    U = 4 epsilon (rho^12 - rho^6) (2 s1 s2 / det G)^(upsilon / 2) (2 d.iota / r^2)^mu
 *
 * With a = (dU/dh) contact / d.kappa and b = 2 mu U / d.iota, the force on the centre and the torque on body 1 are
 *
 *   F        = a kappa + b iota + (h dU/dh - 2 mu U) d / r^2
 *   torque_x = (G1_yy - G1_zz) (a kappa_y kappa_z + upsilon U G^-1_yz) + (B1_yy - B1_zz) b iota_y iota_z
 *
 * and so on round the axes. The two differences, the levers, are the body's own, so they multiply only the sums. */
#pragma once

#include "gpu/step/rotation.cuh"

/* Of a centre's type and a partner's. Body 1 is the centre, unless that is a sphere. Body 2 is taken as the sphere of
 * its shortest axis, which is the same in any frame, and what its other two axes add to that. Shapes are doubled and
 * wells are halved, which takes the factors of two out of the equations. */
template <typename real>
struct alignas(16) pair_parameters {
  vec3<real> shape, well; /* the diagonals of body 1 plus that sphere */
  real sizes;             /* eta's numerator */
  real four_epsilon, sigma, gamma_sigma;
  real shape_extra[2], well_extra[2];
  int relabellings; /* of body 2's axes, y as x and so on round, that make z its shortest */
  real cutoff2, offset;
  vec3<real> shape_lever, well_lever;
};

template <typename real>
struct exponents {
  real upsilon, mu, half_upsilon, two_mu;
  int eta_roots, chi_powers; /* upsilon and mu where both are small whole numbers; else -1 */
};

template <typename real>
struct pair_terms {
  real energy;
  vec3<real> force;
  vec3<real> shape_twist, well_twist; /* what the levers multiply */
  bool invertible;
};

/* eta^(upsilon / 2) chi^mu. In FP32 any exponents take five instructions, fewer than a loop over whole ones would. */
MDG_INLINE float strength(const exponents<float> &e, float eta, float chi) {
  return two_to_the(e.half_upsilon * log_two(eta) + e.mu * log_two(chi));
}
MDG_INLINE double strength(const exponents<double> &e, double eta, double chi) {
  if (e.eta_roots < 0) return exp2(e.half_upsilon * log2(eta) + e.mu * log2(chi));
  double result = e.eta_roots % 2 ? sqrt(eta) : 1;
  for (int n = 0; n < e.eta_roots / 2; n++) result *= eta;
  for (int n = 0; n < e.chi_powers; n++) result *= chi;
  return result;
}

/* Of M x = d. */
template <typename real>
struct solution {
  vec3<real> x;
  real scale;           /* positive and finite only if M can be inverted */
  vec3<real> cofactors; /* yz, zx and xy */
};

/* `scale` is one over the determinant. */
template <typename real>
MDG_INLINE solution<real> solve_diagonal(const symmetric3<real> &m, vec3<real> d) {
  const vec3<real> minors = {m.yy * m.zz, m.xx * m.zz, m.xx * m.yy};
  const real scale = inverse(m.xx * minors.x);
  return {scale * by_element(minors, d), scale};
}

/* The same, so that it turns the cofactors into elements of the inverse. */
template <typename real>
MDG_INLINE solution<real> solve_by_adjugate(const symmetric3<real> &m, vec3<real> d) {
  const symmetric3<real> adjugate = {m.yy * m.zz - m.yz * m.yz, m.xx * m.zz - m.xz * m.xz, m.xx * m.yy - m.xy * m.xy,
                                     m.xz * m.yz - m.zz * m.xy, m.xy * m.yz - m.yy * m.xz, m.xy * m.xz - m.xx * m.yz};
  const real scale = inverse(m.xx * adjugate.xx + m.xy * adjugate.xy + m.xz * adjugate.xz);
  return {scale * (adjugate * d), scale, {adjugate.yz, adjugate.xz, adjugate.xy}};
}

/* Shorter where only x is needed. `scale` is one over the last pivot. */
template <typename real>
MDG_INLINE solution<real> solve_by_elimination(const symmetric3<real> &m, vec3<real> d) {
  const real first = inverse(m.xx), yx = m.xy * first, zx = m.xz * first;
  const real second = inverse(m.yy - yx * m.xy), reduced_yz = m.yz - yx * m.xz, zy = reduced_yz * second;
  const real third = inverse(m.zz - zx * m.xz - zy * reduced_yz), reduced_d = d.y - yx * d.x;
  const real z = (d.z - zx * d.x - zy * reduced_d) * third, y = reduced_d * second - zy * z;
  return {{d.x * first - yx * y - zx * z, y, z}, third};
}

/* The products yz, zx and xy of one vector's elements with another's. */
template <typename real>
MDG_INLINE vec3<real> off_diagonal(vec3<real> a, vec3<real> b) {
  return {a.y * b.z, a.z * b.x, a.x * b.y};
}

template <typename real>
MDG_INLINE pair_terms<real> from_solutions(const pair_parameters<real> &pair, const exponents<real> &e,
                                           const solution<real> &shape, const solution<real> &well, vec3<real> d) {
  const vec3<real> kappa = shape.x, iota = well.x;
  const real r2 = dot(d, d), inverse_r = inverse_root(r2), inverse_r2 = inverse_r * inverse_r, r = r2 * inverse_r;
  const real reach = inverse_root(dot(d, kappa)), d_iota = dot(d, iota); /* reach is contact / r */
  const real contact = r * reach, h = r - contact, inverse_gap = inverse(h + pair.gamma_sigma);
  const real rho = pair.sigma * inverse_gap, rho3 = rho * rho * rho, rho6 = rho3 * rho3;
  const real attraction = pair.four_epsilon * rho6 * strength(e, pair.sizes * shape.scale, d_iota * inverse_r2);
  const real energy = attraction * rho6 - attraction, slope = attraction * inverse_gap * (6 - 12 * rho6);
  const real by_chi = e.two_mu * energy, scales = shape.scale * well.scale;
  const vec3<real> shape_force = (slope * contact * reach * reach) * kappa;
  const vec3<real> well_force = (by_chi * inverse(d_iota)) * iota;
  return {energy, shape_force + well_force + ((slope * h - by_chi) * inverse_r2) * d, off_diagonal(shape_force, kappa),
          off_diagonal(well_force, iota), scales > 0 && scales < real(INFINITY)};
}

template <typename real>
MDG_INLINE symmetric3<real> diagonal(vec3<real> v) {
  /* Adding to a negative zero changes nothing, so the compiler may leave the addition out. */
  return {v.x, v.y, v.z, real(-0.0), real(-0.0), real(-0.0)};
}

/* `relative` turns body 2's axes into body 1's, and is as long as the square root of two. */
template <typename real>
MDG_INLINE pair_terms<real> two_ellipsoids(const pair_parameters<real> &pair, const exponents<real> &e,
                                           vec4<real> relative, vec3<real> d) {
  /* Each is a third of a turn about (1, 1, 1). */
#pragma unroll 1
  for (int n = pair.relabellings; n > 0; n--) relative = product(relative, {0.5, 0.5, 0.5, 0.5});
  symmetric3<real> shape_sum = diagonal(pair.shape), well_sum = diagonal(pair.well);
#pragma unroll
  for (int a = 0; a < 2; a++) {
    const vec3<real> axis = body_axis(relative, a);
    add_outer(shape_sum, pair.shape_extra[a] * axis, axis);
    add_outer(well_sum, pair.well_extra[a] * axis, axis);
  }
  const solution<real> shape = solve_by_adjugate(shape_sum, d);
  pair_terms<real> terms = from_solutions(pair, e, shape, solve_by_elimination(well_sum, d), d);
  terms.shape_twist += (e.upsilon * terms.energy * shape.scale) * shape.cofactors;
  return terms;
}

template <typename real>
MDG_INLINE pair_terms<real> ellipsoid_and_sphere(const pair_parameters<real> &pair, const exponents<real> &e,
                                                 vec3<real> d) {
  return from_solutions(pair, e, solve_diagonal(diagonal(pair.shape), d), solve_diagonal(diagonal(pair.well), d), d);
}

/* Lennard-Jones. */
template <typename real>
MDG_INLINE pair_terms<real> two_spheres(const pair_parameters<real> &pair, vec3<real> d) {
  const real inverse_r2 = inverse(dot(d, d)), rho2 = pair.sigma * pair.sigma * inverse_r2, rho6 = rho2 * rho2 * rho2;
  const real attraction = pair.four_epsilon * rho6;
  return {attraction * (rho6 - 1) - pair.offset, (attraction * inverse_r2 * (6 - 12 * rho6)) * d, {}, {}, true};
}
