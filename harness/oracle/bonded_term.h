/* For bonded.c and bonded_forms.c alone. A bonded term is a function of a few internal coordinates: distances, angles
 * and dihedrals. Each coordinate comes with its gradient and a bound on the error of both, and each function with its
 * slope and a bound on its curvature, which gives a first-order bound on the force. */
#ifndef MDG_HARNESS_ORACLE_BONDED_TERM_H
#define MDG_HARNESS_ORACLE_BONDED_TERM_H

#include "harness/oracle/potential.h"

enum { MAX_ATOMS = 5 };

/* One term, as seen by one of its atoms. */
typedef struct {
  const mdg_scene *scene;
  mdg_share *share;
  mdg_term kind;
  int count;
  int own;                /* which of its atoms is the one that gathers */
  mdg_vec3 at[MAX_ATOMS]; /* from the first */
  double rounding;
} term;

/* Each adds a term with these parameters to its share. A correction map has none. */
extern void (*const mdg_oracle_bonded_forms[MDG_BONDED_KINDS])(const term *t, const double *parameter);

typedef struct {
  double value, error;
  mdg_vec3 gradient[MAX_ATOMS];
  double size[MAX_ATOMS]; /* bounds each gradient, and the parts that it is summed from */
  double gradient_error;  /* the error of a gradient, over that size */
} coordinate;

typedef struct {
  double energy, slope;
  double energy_size, slope_size; /* of the parts that those two are summed from */
  double curvature;               /* a bound */
} function;

static inline double r_error_of(const term *t, double r) { return mdg_resolution_at(&t->scene->resolution, r); }
static inline double over(double numerator, double denominator) {
  return denominator > 0 ? numerator / denominator : 0;
}

/* From atom a to a later atom b, summed over the links between them. */
static inline coordinate distance(const term *t, int a, int b) {
  const mdg_vec3 d = mdg_sub(t->at[b], t->at[a]);
  coordinate q = {.value = mdg_norm(d)};
  for (int k = a; k < b; k++) q.error += r_error_of(t, mdg_norm(mdg_sub(t->at[k + 1], t->at[k])));
  q.gradient[b] = mdg_scale(over(1, q.value), d);
  q.gradient[a] = mdg_scale(-1, q.gradient[b]);
  q.size[a] = q.size[b] = 1;
  q.gradient_error = fmin(2, 2 * q.error / q.value);
  return q;
}

/* Two arms and the angle between them. */
typedef struct {
  mdg_vec3 unit[2], normal;
  double length[2], sine, cosine;
  double error, tilt; /* of the angle, and of the direction of the normal */
} corner;

static inline mdg_vec3 arm_of(const term *t, int from, int to) { return mdg_sub(t->at[to], t->at[from]); }

static inline corner corner_of(const term *t, mdg_vec3 first, mdg_vec3 second) {
  corner c = {.error = t->rounding};
  for (int side = 0; side < 2; side++) {
    const mdg_vec3 arm = side ? second : first;
    c.length[side] = mdg_norm(arm);
    c.unit[side] = mdg_scale(over(1, c.length[side]), arm);
    c.error += fmin(M_PI, r_error_of(t, c.length[side]) / c.length[side]);
  }
  const mdg_vec3 product = mdg_cross(c.unit[0], c.unit[1]);
  c.sine = mdg_norm(product);
  c.cosine = mdg_dot(c.unit[0], c.unit[1]);
  c.normal = mdg_scale(over(1, c.sine), product);
  c.tilt = fmin(M_PI, c.error / c.sine);
  return c;
}

static inline corner corner_at(const term *t, int vertex) {
  return corner_of(t, arm_of(t, vertex, vertex - 1), arm_of(t, vertex, vertex + 1));
}

/* The corner's angle, as yet with no gradient. */
static inline coordinate opening(const corner *c) {
  return (coordinate){.value = atan2(c->sine, c->cosine), .error = c->error, .gradient_error = c->error + c->tilt};
}

/* Adds the gradient by one of its arms, which runs between these two atoms. */
static inline void attach_arm(coordinate *q, const corner *c, int side, int from, int to) {
  const double size = over(1, c->length[side]);
  const mdg_vec3 gradient = mdg_scale(side ? -size : size, mdg_cross(c->unit[side], c->normal));
  q->gradient[to] = mdg_add(q->gradient[to], gradient);
  q->gradient[from] = mdg_sub(q->gradient[from], gradient);
  q->size[to] += size, q->size[from] += size;
}

static inline coordinate angle(const term *t, int vertex) {
  const corner c = corner_at(t, vertex);
  coordinate q = opening(&c);
  attach_arm(&q, &c, 0, vertex, vertex - 1);
  attach_arm(&q, &c, 1, vertex, vertex + 1);
  return q;
}

/* An end atom turns the angle by its move along its plane's normal over its distance from the axis. The two atoms on
 * the axis take the opposite by the lever rule. */
static inline coordinate dihedral(const term *t, int first) {
  const corner c[2] = {corner_at(t, first + 1), corner_at(t, first + 2)};
  const double sine = mdg_dot(c[0].unit[1], mdg_cross(c[0].normal, c[1].normal));
  coordinate q = {.error = c[0].tilt + c[1].tilt, .gradient_error = 2 * (c[0].tilt + c[1].tilt)};
  if (c[0].sine == 0 || c[1].sine == 0) return q;
  q.value = atan2(sine, mdg_dot(c[0].normal, c[1].normal));
  for (int side = 0; side < 2; side++) {
    const double arm = c[side].length[side], size = 1 / (arm * c[side].sine);
    const double foot = arm * c[side].cosine / c[0].length[1];
    const int atom[3] = {first + 3 * side, first + 1 + side, first + 2 - side};
    const double lever[3] = {1, foot - 1, -foot};
    for (int k = 0; k < 3; k++) {
      q.gradient[atom[k]] = mdg_add_scaled(q.gradient[atom[k]], (side ? -size : size) * lever[k], c[side].normal);
      q.size[atom[k]] += size * ((k < 2) + (k > 0) * arm / c[0].length[1]);
    }
  }
  return q;
}

static inline void add(const term *t, coordinate q, function f) {
  mdg_share *share = t->share;
  const double portion = 1.0 / t->count, slope_error = f.curvature * q.error + t->rounding * f.slope_size;
  share->energy[t->kind] += portion * f.energy;
  share->energy_limit[t->kind] += portion * (t->rounding * f.energy_size + (f.slope_size + slope_error) * q.error);
  for (int k = 0; k < t->count; k++) {
    const double limit = q.size[k] * (slope_error + fabs(f.slope) * q.gradient_error), arm = mdg_norm(t->at[k]);
    mdg_add_outer(&share->virial, -portion * f.slope, t->at[k], q.gradient[k]);
    share->virial_limit += portion * (arm * limit + r_error_of(t, arm) * fabs(f.slope) * q.size[k]);
    if (k != t->own) continue;
    share->force = mdg_add_scaled(share->force, -f.slope, q.gradient[k]);
    share->force_limit += limit;
  }
}

#endif
