/* Each kind of bonded term as a function of its coordinates, with the sizes that bound its rounding. */
#include "harness/oracle/bonded_term.h"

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

/* The curvature changes by k, `gap` from the coordinate's value. Each atom moves by up to half the sweep, and a strain,
 * which is sized by half the cut-off, moves a longer arm further. */
static void allow_kink(const term *t, const coordinate *q, double gap, double k) {
  double swept = 0;
  for (int n = 0; n < t->count; n++) {
    const double lever = fmax(1, 2 * mdg_norm(t->at[n]) / t->scene->system->cutoff);
    swept += mdg_norm(q->gradient[n]) * lever * t->scene->resolution.sweep / 2;
  }
  const double limit = mdg_kink_limit(k, gap, swept) * mdg_norm(q->gradient[t->own]);
  t->share->force_limit += limit;
  t->share->virial_limit += limit * mdg_norm(t->at[t->own]);
}

/* A distance less its value at rest, which is rounded too. */
static coordinate extension(const term *t, int a, int b, double rest) {
  coordinate q = distance(t, a, b);
  q.value -= rest;
  q.error += t->scene->resolution.roundoff * fabs(rest);
  return q;
}

/* The sum of coefficient[n] x^n. The sizes hold for any argument up to `reach` in magnitude. */
static function series(const double *coefficient, int degree, double x, double reach) {
  function f = {0};
  for (int n = 0; n <= degree; n++) {
    const double size = fabs(coefficient[n]);
    f.energy += coefficient[n] * pow(x, n), f.energy_size += size * pow(reach, n);
    if (n > 0) f.slope += n * coefficient[n] * pow(x, n - 1), f.slope_size += n * size * pow(reach, n - 1);
    if (n > 1) f.curvature += n * (n - 1) * size * pow(reach, n - 2);
  }
  return f;
}

/* The same of sign cos x. */
static function cosine_series(const double *coefficient, int degree, double sign, double x, double reach) {
  function f = series(coefficient, degree, sign * cos(x), reach);
  f.slope *= -sign * sin(x);
  f.curvature += f.slope_size;
  return f;
}

/* k times the product of one function of each coordinate. */
static void add_product(const term *t, double k, int count, const coordinate *q, const function *f) {
  for (int n = 0; n < count; n++) {
    double others = k, size = fabs(k), error = 0; /* of the other factors together */
    for (int m = 0; m < count; m++) {
      if (m == n) continue;
      const double own_error = (f[m].slope_size + f[m].curvature * q[m].error) * q[m].error;
      error = error * (f[m].energy_size + own_error) + size * own_error;
      others *= f[m].energy, size *= f[m].energy_size;
    }
    add(t, q[n],
        (function){others * f[n].energy / count, others * f[n].slope, size * f[n].energy_size, size * f[n].slope_size,
                   size * f[n].curvature + error * f[n].slope_size / q[n].error});
  }
}

/* k times the extensions of two distances. */
static void add_cross(const term *t, double k, coordinate first, coordinate second) {
  const function f[2] = {{first.value, 1, fabs(first.value), 1, 0}, {second.value, 1, fabs(second.value), 1, 0}};
  add_product(t, k, 2, (const coordinate[]){first, second}, f);
}

static void harmonic_bond(const term *t, const double *p) { add_harmonic(t, distance(t, 0, 1), p[0], p[1]); }

static void quartic_bond(const term *t, const double *p) {
  const coordinate r = distance(t, 0, 1);
  add(t, r, square(p[1] / 2, r.value * r.value - p[0] * p[0], 2 * r.value, 2 * r.value, 2));
}

static void morse_bond(const term *t, const double *p) {
  const coordinate q = extension(t, 0, 1, p[0]);
  const double rise = -expm1(-p[2] * q.value), rate = p[2] * (1 - rise);
  function f = square(2 * p[1], rise, rate, fabs(rate), fabs(p[2] * rate));
  /* The exponential is rounded before 1 is taken from it. */
  f.energy_size += fabs(2 * p[1] * rise * (1 - rise));
  f.slope_size += fabs(2 * p[1] * rate * (1 - rise));
  add(t, q, f);
}

static void cubic_bond(const term *t, const double *p) {
  const coordinate q = extension(t, 0, 1, p[0]);
  add(t, q, series((const double[]){0, 0, p[1], p[1] * p[2]}, 3, q.value, fabs(q.value)));
}

static void fene_bond(const term *t, const double *p) {
  coordinate r = distance(t, 0, 1);
  r.error += t->rounding * r.value;
  const double most2 = p[0] * p[0], left = (p[0] - r.value) * (p[0] + r.value) / most2, k = p[1];
  const double energy = -k * most2 * log(left) / 2, slope = k * r.value / left;
  add(t, r,
      (function){energy, slope, fabs(energy) + fabs(k) * most2, fabs(slope), fabs(k) * (2 - left) / (left * left)});
}

static void bond_restraint(const term *t, const double *p) {
  coordinate r = distance(t, 0, 1);
  r.error += t->scene->resolution.roundoff * r.value;
  const double k = p[3], width = p[2] - p[1];
  function f = square(k, r.value - fmin(fmax(r.value, p[0]), p[1]), 1, 1, 0);
  if (r.value > p[2]) {
    f.slope = k * width, f.energy = f.slope * (r.value - p[2] + width / 2);
    f.slope_size = fabs(f.slope), f.energy_size = fabs(f.energy);
  }
  add(t, r, f);
  for (int n = 0; n < 3; n++) allow_kink(t, &r, r.value - p[n], k);
}

static void add_power(term t, mdg_term kind, double coefficient, int power) {
  if (mdg_omits(t.scene->system, kind)) return;
  const coordinate q = distance(&t, 0, 1);
  const double energy = coefficient * pow(q.value, -power), slope = -power * energy / q.value;
  t.kind = kind;
  add(&t, q, (function){energy, slope, fabs(energy), fabs(slope), fabs(slope) * (power + 1) / q.value});
}

static void pair_14(const term *t, const double *p) {
  add_power(*t, MDG_TERM_LJ_14, -p[0], 6);
  add_power(*t, MDG_TERM_LJ_14, p[1], 12);
  add_power(*t, MDG_TERM_COULOMB_14, p[2], 1);
}

static void harmonic_angle(const term *t, const double *p) { add_harmonic(t, angle(t, 1), p[0], p[1]); }

static void cosine_angle(const term *t, const double *p) {
  const coordinate theta = angle(t, 1);
  add(t, theta, square(p[1], cos(theta.value) - cos(p[0]), -sin(theta.value), 1, 1));
}

static void urey_bradley(const term *t, const double *p) {
  add_harmonic(t, distance(t, 0, 2), p[2], p[3]);
  harmonic_angle(t, p);
}

static void cross_bond_bond(const term *t, const double *p) {
  add_cross(t, p[2], extension(t, 0, 1, p[0]), extension(t, 1, 2, p[1]));
}

static void cross_bond_angle(const term *t, const double *p) {
  for (int n = 0; n < 2; n++) add_cross(t, p[3], extension(t, n, n + 1, p[n]), extension(t, 0, 2, p[2]));
}

static void quartic_angle(const term *t, const double *p) {
  coordinate theta = angle(t, 1);
  theta.error += t->scene->resolution.roundoff * fabs(p[0]);
  add(t, theta, series(p + 1, 4, theta.value - p[0], fabs(theta.value - p[0])));
}

/* The coordinate is the middle atom's distance from its place of rest. */
static void linear_angle(const term *t, const double *p) {
  const double weight[3] = {-p[0], 1, p[0] - 1};
  const mdg_vec3 astray = mdg_add_scaled(t->at[1], weight[2], t->at[2]);
  coordinate q = {.value = mdg_norm(astray)};
  for (int n = 0; n < 3; n++) {
    q.gradient[n] = mdg_scale(over(weight[n], q.value), astray);
    q.size[n] = n == 1 ? fabs(weight[0]) + fabs(weight[2]) : fabs(weight[n]);
  }
  for (int n = 0; n < 2; n++) q.error += q.size[1] * distance(t, n, n + 1).error;
  q.gradient_error = fmin(2, 2 * q.error / q.value);
  add(t, q, square(p[1], q.value, 1, 1, 0));
}

/* k g^2 / 2 with g = (cos x - cos x0) / sin x. A cosine's rounding is not relative to either difference. */
static void add_restricted(const term *t, coordinate q, double rest, double k) {
  const double sine = sin(q.value), g = cos(q.value) / sine - cos(rest) / sine;
  const double rate = (cos(q.value) * cos(rest) - 1) / (sine * sine);
  function f = square(k, g, rate, fabs(rate), (fabs(cos(rest)) + 2 * fabs(rate)) / fabs(sine));
  f.energy_size += fabs(k * g / sine);
  f.slope_size += fabs(k * rate / sine) + fabs(k * g) / (sine * sine);
  add(t, q, f);
}

static void restricted_angle(const term *t, const double *p) { add_restricted(t, angle(t, 1), p[0], p[1]); }

/* k + k cos(n q - phase) */
static void add_periodic(const term *t, coordinate q, double phase, double k, double n) {
  const double turn = n * q.value - phase;
  add(t, q, (function){k + k * cos(turn), -k * n * sin(turn), 2 * fabs(k), fabs(k * n), fabs(k) * n * n});
}

static void angle_restraint(const term *t, const double *p) {
  const bool to_z = t->count == 2;
  const corner c = corner_of(t, arm_of(t, 0, 1), to_z ? mdg_vec(0, 0, 1) : arm_of(t, 2, 3));
  coordinate q = opening(&c);
  attach_arm(&q, &c, 0, 0, 1);
  if (!to_z) attach_arm(&q, &c, 1, 2, 3);
  add_periodic(t, q, p[2] * p[0] + M_PI, p[1], p[2]);
}

static void periodic_dihedral(const term *t, const double *p) { add_periodic(t, dihedral(t, 0), p[0], p[1], p[2]); }

/* Harmonic outside a flat bottom that reaches `flat` to either side of rest. */
static void add_held_dihedral(const term *t, const coordinate *q, double rest, double flat, double k) {
  const double astray = atan2(sin(q->value - rest), cos(q->value - rest));
  function f = square(k, astray - fmin(fmax(astray, -flat), flat), 1, 1, 0);
  /* Half a turn from rest, the force changes sign. */
  if (M_PI - fabs(astray) <= q->error) f.curvature += 2 * fabs(f.slope) / q->error, t->share->at_jump = true;
  add(t, *q, f);
  if (flat > 0) allow_kink(t, q, fabs(astray) - flat, k);
}

static void harmonic_improper(const term *t, const double *p) {
  const coordinate phi = dihedral(t, 0);
  add_held_dihedral(t, &phi, p[0], 0, p[1]);
}

static void dihedral_restraint(const term *t, const double *p) {
  const coordinate phi = dihedral(t, 0);
  add_held_dihedral(t, &phi, p[0], p[1], p[2]);
}

static void ryckaert_bellemans(const term *t, const double *p) {
  const coordinate phi = dihedral(t, 0);
  add(t, phi, cosine_series(p, 5, -1, phi.value, 1));
}

static void restricted_dihedral(const term *t, const double *p) { add_restricted(t, dihedral(t, 0), p[0], p[1]); }

static function sine_cubed(double x) {
  const double sine = sin(x), size = fabs(sine);
  return (function){pow(sine, 3), 3 * sine * sine * cos(x), pow(size, 3), 3 * size * size, 6 * size};
}

static void bending_torsion(const term *t, const double *p) {
  const coordinate q[3] = {angle(t, 1), angle(t, 2), dihedral(t, 0)};
  const function torsion = cosine_series(p + 1, 4, 1, q[2].value, fabs(cos(q[2].value)) + q[2].error);
  const function f[3] = {sine_cubed(q[0].value), sine_cubed(q[1].value), torsion};
  add_product(t, p[0], 3, q, f);
}

void (*const mdg_oracle_bonded_forms[MDG_BONDED_KINDS])(const term *, const double *) = {
    [MDG_HARMONIC_BOND] = harmonic_bond,
    [MDG_QUARTIC_BOND] = quartic_bond,
    [MDG_HARMONIC_ANGLE] = harmonic_angle,
    [MDG_COSINE_ANGLE] = cosine_angle,
    [MDG_UREY_BRADLEY] = urey_bradley,
    [MDG_PROPER_DIHEDRAL] = periodic_dihedral,
    [MDG_PERIODIC_IMPROPER] = periodic_dihedral,
    [MDG_HARMONIC_IMPROPER] = harmonic_improper,
    [MDG_RYCKAERT_BELLEMANS] = ryckaert_bellemans,
    [MDG_PAIR_14] = pair_14,
    [MDG_MORSE_BOND] = morse_bond,
    [MDG_CUBIC_BOND] = cubic_bond,
    [MDG_FENE_BOND] = fene_bond,
    [MDG_CROSS_BOND_BOND] = cross_bond_bond,
    [MDG_CROSS_BOND_ANGLE] = cross_bond_angle,
    [MDG_QUARTIC_ANGLE] = quartic_angle,
    [MDG_LINEAR_ANGLE] = linear_angle,
    [MDG_RESTRICTED_ANGLE] = restricted_angle,
    [MDG_RESTRICTED_DIHEDRAL] = restricted_dihedral,
    [MDG_BENDING_TORSION] = bending_torsion,
    [MDG_BOND_RESTRAINT] = bond_restraint,
    [MDG_ANGLE_RESTRAINT] = angle_restraint,
    [MDG_Z_ANGLE_RESTRAINT] = angle_restraint,
    [MDG_DIHEDRAL_RESTRAINT] = dihedral_restraint,
};
