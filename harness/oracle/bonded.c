/* Bonded terms for the gates. A term is a function of one or two internal coordinates: distances, angles and dihedrals.
 * Each coordinate comes with its gradient and a bound on the error of both, and each function with its slope and a
 * bound on its curvature, which gives a first-order bound on the force. Each atom gathers the terms that it is in. */
#include <gsl/gsl_spline.h>

#include "harness/model/potentials/bonded.h"
#include "harness/oracle/potential.h"

/* Roundings in one term and in the sum that it joins, in units of the roundoff. */
enum { ROUNDINGS = 8, MAX_ATOMS = 5 };

typedef struct {
  int64_t *first, *term; /* the terms of each atom */
  double *slope_weight;  /* [i][j]: a map's slope at grid point i, a step, for a unit value at point j */
} tables;

/* One term, as seen by one of its atoms. */
typedef struct {
  const mdg_scene *scene;
  mdg_share *share;
  mdg_term kind;
  int count;
  bool own[MAX_ATOMS];    /* which of its atoms is the one that gathers */
  mdg_vec3 at[MAX_ATOMS]; /* from the first */
  double rounding;
} term;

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

static double r_error_of(const term *t, double r) { return mdg_resolution_at(&t->scene->resolution, r); }
static double over(double numerator, double denominator) { return denominator > 0 ? numerator / denominator : 0; }

/* From atom a to a later atom b, summed over the links between them. */
static coordinate distance(const term *t, int a, int b) {
  const mdg_vec3 d = mdg_sub(t->at[b], t->at[a]);
  coordinate q = {.value = mdg_norm(d)};
  for (int k = a; k < b; k++) q.error += r_error_of(t, mdg_norm(mdg_sub(t->at[k + 1], t->at[k])));
  q.gradient[b] = mdg_scale(over(1, q.value), d);
  q.gradient[a] = mdg_scale(-1, q.gradient[b]);
  q.size[a] = q.size[b] = 1;
  q.gradient_error = fmin(2, 2 * q.error / q.value);
  return q;
}

/* The two arms from one atom to its neighbours in the chain. */
typedef struct {
  mdg_vec3 unit[2], normal;
  double length[2], sine, cosine;
  double error, tilt; /* of the angle, and of the direction of the normal */
} corner;

static corner corner_at(const term *t, int vertex) {
  corner c = {.error = t->rounding};
  for (int side = 0; side < 2; side++) {
    const mdg_vec3 arm = mdg_sub(t->at[vertex + 2 * side - 1], t->at[vertex]);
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

static coordinate angle(const term *t) {
  const corner c = corner_at(t, 1);
  coordinate q = {.value = atan2(c.sine, c.cosine), .error = c.error, .gradient_error = c.error + c.tilt};
  q.size[0] = over(1, c.length[0]), q.size[2] = over(1, c.length[1]), q.size[1] = q.size[0] + q.size[2];
  q.gradient[0] = mdg_scale(q.size[0], mdg_cross(c.unit[0], c.normal));
  q.gradient[2] = mdg_scale(q.size[2], mdg_cross(c.normal, c.unit[1]));
  q.gradient[1] = mdg_scale(-1, mdg_add(q.gradient[0], q.gradient[2]));
  return q;
}

/* An end atom turns the angle by its move along its plane's normal over its distance from the axis. The two atoms on
 * the axis take the opposite by the lever rule. */
static coordinate dihedral(const term *t, int first) {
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

static void add(const term *t, coordinate q, function f) {
  mdg_share *share = t->share;
  const double portion = 1.0 / t->count, slope_error = f.curvature * q.error + t->rounding * f.slope_size;
  share->energy[t->kind] += portion * f.energy;
  share->energy_limit[t->kind] += portion * (t->rounding * f.energy_size + (f.slope_size + slope_error) * q.error);
  for (int k = 0; k < t->count; k++) {
    const double limit = q.size[k] * (slope_error + fabs(f.slope) * q.gradient_error), arm = mdg_norm(t->at[k]);
    mdg_add_outer(&share->virial, -portion * f.slope, t->at[k], q.gradient[k]);
    share->virial_limit += portion * (arm * limit + r_error_of(t, arm) * fabs(f.slope) * q.size[k]);
    if (!t->own[k]) continue;
    share->force = mdg_add_scaled(share->force, -f.slope, q.gradient[k]);
    share->force_limit += limit;
  }
}

/* k excess^2 / 2, where the excess has the slope `rate`, and no more than `bound` and `bend` for its two derivatives.
 */
static function square(double k, double excess, double rate, double bound, double bend) {
  const double energy = k * excess * excess / 2;
  return (function){energy, k * excess * rate, fabs(energy), fabs(k * excess) * bound,
                    fabs(k) * (fabs(rate) * bound + fabs(excess) * bend)};
}

static void add_harmonic(const term *t, coordinate q, double rest, double k) {
  q.error += t->scene->resolution.roundoff * fabs(rest);
  add(t, q, square(k, q.value - rest, 1, 1, 0));
}

static void add_harmonic_improper(const term *t, double rest, double k) {
  const coordinate q = dihedral(t, 0);
  const double excess = atan2(sin(q.value - rest), cos(q.value - rest));
  function f = square(k, excess, 1, 1, 0);
  /* Half a turn from rest, the force changes sign. */
  if (M_PI - fabs(excess) <= q.error) f.curvature += 2 * fabs(f.slope) / q.error, t->share->at_jump = true;
  add(t, q, f);
}

static void add_power(term t, mdg_term kind, double coefficient, int power) {
  if (mdg_omits(t.scene->system, kind)) return;
  const coordinate q = distance(&t, 0, 1);
  const double energy = coefficient * pow(q.value, -power), slope = -power * energy / q.value;
  t.kind = kind;
  add(&t, q, (function){energy, slope, fabs(energy), fabs(slope), fabs(slope) * (power + 1) / q.value});
}

static void add_periodic(const term *t, double phase, double k, double n) {
  const coordinate q = dihedral(t, 0);
  const double turn = n * q.value - phase;
  add(t, q, (function){k + k * cos(turn), -k * n * sin(turn), 2 * fabs(k), fabs(k * n), fabs(k) * n * n});
}

static void add_ryckaert_bellemans(const term *t, const double *coefficient) {
  const coordinate q = dihedral(t, 0);
  function f = {0};
  for (int n = 0; n < 6; n++) {
    const double size = fabs(coefficient[n]);
    f.energy += coefficient[n] * pow(-cos(q.value), n);
    if (n > 0) f.slope += n * coefficient[n] * pow(-cos(q.value), n - 1) * sin(q.value);
    f.energy_size += size, f.slope_size += n * size, f.curvature += n * n * size;
  }
  add(t, q, f);
}

/* The weight of grid point j in a map's value at an angle, and the weight's first two derivatives. */
static void weigh(const term *t, double at, int64_t j, double weight[3]) {
  const int64_t size = t->scene->system->topology->cmap_size;
  const double rate = (double)size / (2 * M_PI), x = (at + M_PI) * rate, s = x - floor(x);
  const int64_t from = isfinite(x) ? (int64_t)x % size : 0, to = (from + 1) % size;
  const double *slope = ((const tables *)t->scene->tables)->slope_weight + j;
  const double start = slope[from * size], rise = (to == j) - (from == j), cubic = start + slope[to * size] - 2 * rise;
  const double quadratic = rise - start - cubic;
  weight[0] = (from == j) + s * (start + s * (quadratic + s * cubic));
  weight[1] = rate * (start + s * (2 * quadratic + 3 * s * cubic));
  weight[2] = rate * rate * (2 * quadratic + 6 * s * cubic);
}

static void add_map(const term *t, int64_t map) {
  const mdg_topology *topology = t->scene->system->topology;
  const int64_t size = topology->cmap_size;
  const coordinate q[2] = {dihedral(t, 0), dihedral(t, 1)};
  double derivative[3][3] = {0}, largest = 0, by_phi[3], by_psi[3];
  for (int64_t i = 0; i < size; i++) {
    weigh(t, q[0].value, i, by_phi);
    for (int64_t j = 0; j < size; j++) {
      const double value = topology->cmap[(map * size + i) * size + j];
      weigh(t, q[1].value, j, by_psi);
      largest = fmax(largest, fabs(value));
      for (int n = 0; n < 9; n++) derivative[n / 3][n % 3] += value * by_phi[n / 3] * by_psi[n % 3];
    }
  }
  const double steepest = largest * (double)size / (2 * M_PI), mixed = fabs(derivative[1][1]);
  add(t, q[0],
      (function){derivative[0][0], derivative[1][0], largest, steepest,
                 fabs(derivative[2][0]) + mixed * q[1].error / q[0].error});
  add(t, q[1], (function){0, derivative[0][1], 0, steepest, fabs(derivative[0][2]) + mixed * q[0].error / q[1].error});
}

static void add_term(const term *t, mdg_bonded_kind kind, const double *p) {
  switch (kind) {
    case MDG_HARMONIC_BOND:
      add_harmonic(t, distance(t, 0, 1), p[0], p[1]);
      break;
    case MDG_QUARTIC_BOND: {
      const coordinate r = distance(t, 0, 1);
      add(t, r, square(p[1] / 2, r.value * r.value - p[0] * p[0], 2 * r.value, 2 * r.value, 2));
      break;
    }
    case MDG_UREY_BRADLEY:
      add_harmonic(t, distance(t, 0, 2), p[2], p[3]);
      __attribute__((fallthrough));
    case MDG_HARMONIC_ANGLE:
      add_harmonic(t, angle(t), p[0], p[1]);
      break;
    case MDG_COSINE_ANGLE: {
      const coordinate theta = angle(t);
      add(t, theta, square(p[1], cos(theta.value) - cos(p[0]), -sin(theta.value), 1, 1));
      break;
    }
    case MDG_PROPER_DIHEDRAL:
    case MDG_PERIODIC_IMPROPER:
      add_periodic(t, p[0], p[1], p[2]);
      break;
    case MDG_HARMONIC_IMPROPER:
      add_harmonic_improper(t, p[0], p[1]);
      break;
    case MDG_RYCKAERT_BELLEMANS:
      add_ryckaert_bellemans(t, p);
      break;
    case MDG_PAIR_14:
      add_power(*t, MDG_TERM_LJ_14, -p[0], 6);
      add_power(*t, MDG_TERM_LJ_14, p[1], 12);
      add_power(*t, MDG_TERM_COULOMB_14, p[2], 1);
      break;
    default:
      add_map(t, (int64_t)p[0]);
  }
}

static void sum_atom(const mdg_scene *scene, int64_t atom, void *scratch, mdg_share *share) {
  (void)scratch;
  const tables *index = scene->tables;
  const mdg_system *system = scene->system;
  const mdg_vec3 *position = system->state->position;
  const mdg_mat3 reciprocal = mdg_reciprocal(&system->box.edges);
  for (int64_t n = index->first[atom]; n < index->first[atom + 1]; n++) {
    const mdg_bonded *bonded = &system->topology->bonded[index->term[n]];
    if (bonded->kind != MDG_PAIR_14 && mdg_omits(system, mdg_bonded_term(bonded->kind))) continue;
    term t = {scene, share, mdg_bonded_term(bonded->kind), .rounding = ROUNDINGS * scene->resolution.roundoff};
    for (int k = 0; k < MAX_ATOMS && bonded->atom[k] >= 0; k++, t.count++) {
      t.own[k] = bonded->atom[k] == atom;
      if (k == 0) continue;
      const mdg_vec3 link = mdg_sub(position[bonded->atom[k]], position[bonded->atom[k - 1]]);
      t.at[k] = mdg_add(t.at[k - 1], mdg_shortest_move(&system->box, &reciprocal, link));
    }
    add_term(&t, bonded->kind, bonded->parameter);
  }
}

/* GROMACS takes the slopes from a natural spline through two periods, half of one before the map and half after. */
static mdg_status weigh_slopes(mdg_arena *arena, int64_t size, tables *made, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  double *x, *y;
  MDG_NEW(&scratch, x, 2 * size, error);
  MDG_NEW(&scratch, y, 2 * size, error);
  MDG_NEW(arena, made->slope_weight, size * size, error);
  if (size < 2) return MDG_OK;
  gsl_spline *spline = gsl_spline_alloc(gsl_interp_cspline, 2 * (size_t)size);
  if (!spline) return MDG_FAIL(error, MDG_ERROR_MEMORY, "no memory for a spline");
  for (int64_t j = 0; j < size; j++) {
    for (int64_t k = 0, point = -(size / 2); k < 2 * size; k++, point++)
      x[k] = (double)point, y[k] = (point - j) % size == 0;
    gsl_spline_init(spline, x, y, 2 * (size_t)size);
    for (int64_t i = 0; i < size; i++)
      made->slope_weight[i * size + j] = gsl_spline_eval_deriv(spline, (double)i, NULL);
  }
  gsl_spline_free(spline);
  return MDG_OK;
}

static mdg_status prepare(mdg_arena *arena, const mdg_system *system, const void **result, mdg_error *error) {
  const mdg_topology *topology = system->topology;
  tables *made;
  MDG_NEW(arena, made, 1, error);
  MDG_NEW(arena, made->first, system->atom_count + 1, error);
  for (int64_t n = 0; n < topology->bonded_count; n++)
    for (int k = 0; k < MAX_ATOMS && topology->bonded[n].atom[k] >= 0; k++) made->first[topology->bonded[n].atom[k]]++;
  for (int64_t i = 0; i < system->atom_count; i++) made->first[i + 1] += made->first[i];
  MDG_NEW(arena, made->term, made->first[system->atom_count], error);
  for (int64_t n = 0; n < topology->bonded_count; n++)
    for (int k = 0; k < MAX_ATOMS && topology->bonded[n].atom[k] >= 0; k++)
      made->term[--made->first[topology->bonded[n].atom[k]]] = n;
  *result = made;
  return weigh_slopes(arena, topology->cmap_size, made, error);
}

const mdg_oracle mdg_bonded_oracle = {.kind = &mdg_bonded_terms_kind, .prepare = prepare, .sum_atom = sum_atom};
