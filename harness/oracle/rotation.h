/* Quaternions, for turning ellipsoids in the gates. */
#ifndef MDG_HARNESS_ORACLE_ROTATION_H
#define MDG_HARNESS_ORACLE_ROTATION_H

#include "mdgauge/system.h"

static inline mdg_quaternion mdg_quaternion_of(double scalar, mdg_vec3 vector) {
  return (mdg_quaternion){scalar, vector.x, vector.y, vector.z};
}

static inline mdg_vec3 mdg_vector_part(mdg_quaternion q) { return mdg_vec(q.x, q.y, q.z); }

/* a + s b */
static inline mdg_quaternion mdg_quaternion_add(mdg_quaternion a, double s, mdg_quaternion b) {
  return (mdg_quaternion){a.w + s * b.w, a.x + s * b.x, a.y + s * b.y, a.z + s * b.z};
}

static inline double mdg_quaternion_norm(mdg_quaternion q) {
  return sqrt(q.w * q.w + q.x * q.x + q.y * q.y + q.z * q.z);
}

static inline mdg_quaternion mdg_quaternion_unit(mdg_quaternion q) {
  return mdg_quaternion_add((mdg_quaternion){0}, 1 / mdg_quaternion_norm(q), q);
}

/* q and -q are the same turn. */
static inline double mdg_turn_distance(mdg_quaternion a, mdg_quaternion b) {
  return fmin(mdg_quaternion_norm(mdg_quaternion_add(a, -1, b)), mdg_quaternion_norm(mdg_quaternion_add(a, 1, b)));
}

/* The turn b, and then the turn a. */
static inline mdg_quaternion mdg_quaternion_times(mdg_quaternion a, mdg_quaternion b) {
  const mdg_vec3 u = mdg_vector_part(a), v = mdg_vector_part(b);
  return mdg_quaternion_of(a.w * b.w - mdg_dot(u, v), mdg_add_scaled(mdg_add_scaled(mdg_cross(u, v), a.w, v), b.w, u));
}

static inline mdg_vec3 mdg_quaternion_turn(mdg_quaternion q, mdg_vec3 v) {
  const mdg_quaternion inverse = {q.w, -q.x, -q.y, -q.z};
  return mdg_vector_part(mdg_quaternion_times(mdg_quaternion_times(q, mdg_quaternion_of(0, v)), inverse));
}

/* The turn about `angle` by its length. */
static inline mdg_quaternion mdg_quaternion_from_angle(mdg_vec3 angle) {
  const double size = mdg_norm(angle);
  return mdg_quaternion_of(cos(size / 2), mdg_scale(size > 0 ? sin(size / 2) / size : 0, angle));
}

/* Each row of 4 q q^T is linear in the rotation matrix. The one with the largest diagonal is the best known. */
static inline mdg_quaternion mdg_quaternion_from_matrix(const mdg_mat3 *rotation) {
  const double(*r)[3] = rotation->at;
  const double trace = r[0][0] + r[1][1] + r[2][2];
  const mdg_vec3 axial = mdg_vec(r[2][1] - r[1][2], r[0][2] - r[2][0], r[1][0] - r[0][1]);
  mdg_quaternion best = mdg_quaternion_of(1 + trace, axial);
  double largest = best.w;
  for (int a = 0; a < 3; a++) {
    mdg_vec3 row = mdg_add(rotation->row[a], mdg_vec(r[0][a], r[1][a], r[2][a]));
    row.at[a] += 1 - trace;
    if (row.at[a] <= largest) continue;
    largest = row.at[a];
    best = mdg_quaternion_of(axial.at[a], row);
  }
  return mdg_quaternion_unit(best);
}

#endif
