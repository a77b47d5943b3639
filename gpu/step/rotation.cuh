/* Quaternions, and the free rotation of a rigid body. A quaternion is a vec4 whose fourth lane is its scalar part. */
#pragma once

#include "gpu/numeric.cuh"

template <typename real>
MDG_INLINE real norm2(vec4<real> q) {
  return q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w;
}
template <typename real>
MDG_INLINE vec4<real> scaled(real s, vec4<real> q) {
  return {s * q.x, s * q.y, s * q.z, s * q.w};
}
template <typename real>
MDG_INLINE vec4<real> normalised(vec4<real> q) {
  return scaled(inverse_root(norm2(q)), q);
}
template <typename real>
MDG_INLINE vec4<real> conjugate(vec4<real> q) {
  return {-q.x, -q.y, -q.z, q.w};
}
template <typename real>
MDG_INLINE vec4<real> product(vec4<real> p, vec4<real> q) {
  return {p.w * q.x + p.x * q.w + p.y * q.z - p.z * q.y, p.w * q.y + p.y * q.w + p.z * q.x - p.x * q.z,
          p.w * q.z + p.z * q.w + p.x * q.y - p.y * q.x, p.w * q.w - p.x * q.x - p.y * q.y - p.z * q.z};
}

/* From the body's axes to the laboratory's. The conjugate turns back. */
template <typename real>
MDG_INLINE vec3<real> turned(vec4<real> q, vec3<real> v) {
  const vec3<real> twice = real(2) * cross(xyz(q), v);
  return v + q.w * twice + cross(xyz(q), twice);
}

/* One of the body's axes, from its quaternion times the square root of two. */
template <typename real>
MDG_INLINE vec3<real> body_axis(vec4<real> q, int axis) {
  if (axis == 0) return {1 - q.y * q.y - q.z * q.z, q.x * q.y + q.w * q.z, q.x * q.z - q.w * q.y};
  if (axis == 1) return {q.x * q.y - q.w * q.z, 1 - q.x * q.x - q.z * q.z, q.y * q.z + q.w * q.x};
  return {q.x * q.z + q.w * q.y, q.y * q.z - q.w * q.x, 1 - q.x * q.x - q.y * q.y};
}

template <typename real>
MDG_INLINE vec3<real> by_element(vec3<real> a, vec3<real> b) {
  return {a.x * b.x, a.y * b.y, a.z * b.z};
}

template <typename real>
MDG_INLINE real rotational_energy(vec4<real> q, vec3<real> inverse_inertia, vec3<real> momentum) {
  const vec3<real> in_body = turned(conjugate(q), momentum);
  return dot(in_body, by_element(inverse_inertia, in_body)) / 2;
}

/* dq/dt = q (omega, 0) / 2, with omega in the body's axes. */
template <typename real>
MDG_INLINE vec4<real> rate_of(vec4<real> q, vec3<real> inverse_inertia, vec3<real> momentum) {
  return product(q, with_w(real(0.5) * by_element(inverse_inertia, turned(conjugate(q), momentum)), real(0)));
}

/* The unit quaternion along a + s b. */
template <typename real>
MDG_INLINE vec4<real> along(vec4<real> a, real s, vec4<real> b) {
  return normalised(vec4<real>{a.x + s * b.x, a.y + s * b.y, a.z + s * b.z, a.w + s * b.w});
}

/* LAMMPS's fix nve/asphere: at constant angular momentum, twice the result of two half Euler steps, less that of a
 * whole one. */
template <typename real>
MDG_INLINE vec4<real> rotated_freely(vec4<real> q, vec3<real> inverse_inertia, vec3<real> momentum, real time_step) {
  const vec4<real> rate = rate_of(q, inverse_inertia, momentum), half = along(q, time_step / 2, rate);
  const vec4<real> halves = along(half, time_step / 2, rate_of(half, inverse_inertia, momentum));
  return along(halves, real(-0.5), along(q, time_step, rate));
}
