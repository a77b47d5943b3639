/* Vectors and 3x3 matrices in double precision, for host code. */
#ifndef MDGAUGE_VECTOR_H
#define MDGAUGE_VECTOR_H

#include <math.h>

/* Laid out as double[3]. */
typedef union {
  double at[3];
  __extension__ struct { double x, y, z; };
} mdg_vec3;

/* Laid out as double[3][3]. */
typedef union {
  double at[3][3];
  mdg_vec3 row[3];
} mdg_mat3;

static inline mdg_vec3 mdg_vec(double x, double y, double z) {
  const mdg_vec3 v = {{x, y, z}};
  return v;
}
static inline mdg_vec3 mdg_add(mdg_vec3 a, mdg_vec3 b) { return mdg_vec(a.x + b.x, a.y + b.y, a.z + b.z); }
static inline mdg_vec3 mdg_sub(mdg_vec3 a, mdg_vec3 b) { return mdg_vec(a.x - b.x, a.y - b.y, a.z - b.z); }
static inline mdg_vec3 mdg_scale(double s, mdg_vec3 a) { return mdg_vec(s * a.x, s * a.y, s * a.z); }
/* a + s b */
static inline mdg_vec3 mdg_add_scaled(mdg_vec3 a, double s, mdg_vec3 b) { return mdg_add(a, mdg_scale(s, b)); }
static inline double mdg_dot(mdg_vec3 a, mdg_vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static inline double mdg_norm(mdg_vec3 a) { return sqrt(mdg_dot(a, a)); }
static inline mdg_vec3 mdg_cross(mdg_vec3 a, mdg_vec3 b) {
  return mdg_vec(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

/* M v */
static inline mdg_vec3 mdg_apply(const mdg_mat3 *m, mdg_vec3 v) {
  return mdg_vec(mdg_dot(m->row[0], v), mdg_dot(m->row[1], v), mdg_dot(m->row[2], v));
}
/* The rows of M weighted by v, which is M^T v. */
static inline mdg_vec3 mdg_combine_rows(const mdg_mat3 *m, mdg_vec3 v) {
  return mdg_add_scaled(mdg_add_scaled(mdg_scale(v.x, m->row[0]), v.y, m->row[1]), v.z, m->row[2]);
}
/* M[i][j] += s a[i] b[j] */
static inline void mdg_add_outer(mdg_mat3 *m, double s, mdg_vec3 a, mdg_vec3 b) {
  for (int i = 0; i < 3; i++) m->row[i] = mdg_add_scaled(m->row[i], s * a.at[i], b);
}
/* M += s A */
static inline void mdg_add_matrix(mdg_mat3 *m, double s, const mdg_mat3 *a) {
  for (int i = 0; i < 3; i++) m->row[i] = mdg_add_scaled(m->row[i], s, a->row[i]);
}
static inline double mdg_determinant(const mdg_mat3 *m) { return mdg_dot(m->row[0], mdg_cross(m->row[1], m->row[2])); }
/* The inverse of M^T. For box edges in rows, these rows are the reciprocal vectors: applying the result to a
 * position gives fractional coordinates, and one over a row's length is the box's width along that axis. */
static inline mdg_mat3 mdg_reciprocal(const mdg_mat3 *m) {
  const double inverse_determinant = 1 / mdg_determinant(m);
  mdg_mat3 result;
  for (int i = 0; i < 3; i++)
    result.row[i] = mdg_scale(inverse_determinant, mdg_cross(m->row[(i + 1) % 3], m->row[(i + 2) % 3]));
  return result;
}

#endif
