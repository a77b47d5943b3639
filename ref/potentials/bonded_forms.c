/* The bonded terms, as the GROMACS reference manual defines them. docs/bonded.md has the equations.
 *
 * For the links b1, b2, b3 of a chain, no angle is taken from its cosine, so straight angles and flat dihedrals keep
 * their digits:
 *
 *   N = b1 x b2,   theta = atan2(|N|, -b1 . b2)
 *   dtheta/db1 = N x b1 / (|N| b1^2),   dtheta/db2 = b2 x N / (|N| b2^2)
 *
 *   M = b2 x b3,   phi = atan2(|b2| b1 . M, N . M)
 *   dphi/db1 = |b2| N / N^2,   dphi/db3 = |b2| M / M^2,   dphi/db2 = -[(b1 . b2) dphi/db1 + (b3 . b2) dphi/db3] / b2^2
 */
#include "ref/potentials/bonded_forms.h"

typedef mdg_ref_chain chain;

/* A gradient has no direction where its denominator vanishes; such a term exerts no force. */
static double quotient(double numerator, double denominator) { return denominator == 0 ? 0 : numerator / denominator; }

static void add_gradient(chain *c, int link, double factor, mdg_vec3 direction) {
  c->gradient[link] = mdg_add_scaled(c->gradient[link], factor, direction);
}

/* From the start of link `first` to the end of link `last`, which is the same or the next. */
static mdg_vec3 span(const chain *c, int first, int last) {
  return first == last ? c->link[first] : mdg_add(c->link[first], c->link[last]);
}

/* Adds `slope` times the gradient of that span's length. */
static void stretch(chain *c, int first, int last, double slope) {
  const mdg_vec3 d = span(c, first, last);
  const double factor = quotient(slope, mdg_norm(d));
  for (int link = first; link <= last; link++) add_gradient(c, link, factor, d);
}

/* A harmonic spring across the first `links` links. */
static double spring(chain *c, int links, double length, double k) {
  const double excess = mdg_norm(span(c, 0, links - 1)) - length;
  stretch(c, 0, links - 1, k * excess);
  return k * excess * excess / 2;
}

/* The sum of coefficient[n] x^n, and its derivative. */
static double polynomial(const double *coefficient, int degree, double x, double *slope) {
  double sum = *slope = 0;
  for (int n = degree; n >= 0; n--) {
    *slope = *slope * x + sum;
    sum = sum * x + coefficient[n];
  }
  return sum;
}

static double harmonic_bond(const double *p, chain *c) { return spring(c, 1, p[0], p[1]); }

static double quartic_bond(const double *p, chain *c) {
  const double excess = mdg_dot(c->link[0], c->link[0]) - p[0] * p[0];
  add_gradient(c, 0, p[1] * excess, c->link[0]);
  return p[1] * excess * excess / 4;
}

static double morse_bond(const double *p, chain *c) {
  const double decay = exp(-p[2] * (mdg_norm(c->link[0]) - p[0]));
  stretch(c, 0, 0, 2 * p[1] * p[2] * decay * (1 - decay));
  return p[1] * (1 - decay) * (1 - decay);
}

static double cubic_bond(const double *p, chain *c) {
  const double excess = mdg_norm(c->link[0]) - p[0];
  stretch(c, 0, 0, p[1] * excess * (2 + 3 * p[2] * excess));
  return p[1] * excess * excess * (1 + p[2] * excess);
}

/* Past its greatest length it has neither an energy nor a force. */
static double fene_bond(const double *p, chain *c) {
  const double taken = mdg_dot(c->link[0], c->link[0]) / (p[0] * p[0]);
  add_gradient(c, 0, taken < 1 ? p[1] / (1 - taken) : NAN, c->link[0]);
  return -p[1] * p[0] * p[0] * log1p(-taken) / 2;
}

/* Flat from p[0] to p[1], harmonic on either side, and linear past p[2]. */
static double bond_restraint(const double *p, chain *c) {
  const double r = mdg_norm(c->link[0]), beyond = fmax(r - p[2], 0);
  const double excess = r < p[0] ? r - p[0] : fmax(r - beyond - p[1], 0);
  stretch(c, 0, 0, p[3] * excess);
  return p[3] * excess * (excess / 2 + beyond);
}

static double pair_14(const double *p, chain *c) {
  const double inverse_r2 = 1 / mdg_dot(c->link[0], c->link[0]), inverse_r6 = inverse_r2 * inverse_r2 * inverse_r2;
  const bool has_lj = !mdg_omits(c->system, MDG_TERM_LJ_14);
  const double dispersion = has_lj ? p[0] * inverse_r6 : 0, repulsion = has_lj ? p[1] * inverse_r6 * inverse_r6 : 0;
  c->coulomb = mdg_omits(c->system, MDG_TERM_COULOMB_14) ? 0 : p[2] * sqrt(inverse_r2);
  add_gradient(c, 0, (6 * dispersion - 12 * repulsion - c->coulomb) * inverse_r2, c->link[0]);
  return repulsion - dispersion;
}

/* Unlike acos, atan2 keeps its digits at a straight angle. */
static double angle_between(mdg_vec3 u, mdg_vec3 v) { return atan2(mdg_norm(mdg_cross(u, v)), mdg_dot(u, v)); }

/* Adds `slope` times the gradient of the angle between a link and `v`, which lies in their plane, across the link. */
static void swing(chain *c, int link, mdg_vec3 v, double slope) {
  const mdg_vec3 u = c->link[link], normal = mdg_cross(u, v);
  add_gradient(c, link, quotient(slope, mdg_norm(normal) * mdg_dot(u, u)), mdg_cross(u, normal));
}

/* At the atom after link `first`. */
static double bend_angle(const chain *c, int first) {
  return angle_between(mdg_scale(-1, c->link[first]), c->link[first + 1]);
}

/* Adds `slope` times the gradient of that angle, which is pi less the one between the links. */
static void bend(chain *c, int first, double slope) {
  swing(c, first, c->link[first + 1], -slope);
  swing(c, first + 1, c->link[first], -slope);
}

static double harmonic_angle(const double *p, chain *c) {
  const double excess = bend_angle(c, 0) - p[0];
  bend(c, 0, p[1] * excess);
  return p[1] * excess * excess / 2;
}

static double cosine_angle(const double *p, chain *c) {
  const double theta = bend_angle(c, 0), excess = cos(theta) - cos(p[0]);
  bend(c, 0, -p[1] * excess * sin(theta));
  return p[1] * excess * excess / 2;
}

static double urey_bradley(const double *p, chain *c) { return harmonic_angle(p, c) + spring(c, 2, p[2], p[3]); }

static double cross_bond_bond(const double *p, chain *c) {
  const double first = mdg_norm(c->link[0]) - p[0], second = mdg_norm(c->link[1]) - p[1];
  stretch(c, 0, 0, p[2] * second);
  stretch(c, 1, 1, p[2] * first);
  return p[2] * first * second;
}

static double cross_bond_angle(const double *p, chain *c) {
  const double bonds = mdg_norm(c->link[0]) - p[0] + mdg_norm(c->link[1]) - p[1];
  const double ends = mdg_norm(span(c, 0, 1)) - p[2];
  stretch(c, 0, 0, p[3] * ends);
  stretch(c, 1, 1, p[3] * ends);
  stretch(c, 0, 1, p[3] * bonds);
  return p[3] * ends * bonds;
}

static double quartic_angle(const double *p, chain *c) {
  double slope;
  const double energy = polynomial(p + 1, 4, bend_angle(c, 0) - p[0], &slope);
  bend(c, 0, slope);
  return energy;
}

/* The middle atom is tied to a x_i + (1 - a) x_k. */
static double linear_angle(const double *p, chain *c) {
  const mdg_vec3 astray = mdg_add_scaled(mdg_scale(p[0], c->link[0]), p[0] - 1, c->link[1]);
  add_gradient(c, 0, p[1] * p[0], astray);
  add_gradient(c, 1, p[1] * (p[0] - 1), astray);
  return p[1] * mdg_dot(astray, astray) / 2;
}

/* k (cos x - cos x0)^2 / (2 sin^2 x), and its derivative. */
static double restricted(const double *p, double x, double *slope) {
  const double sine = sin(x), ratio = (cos(x) - cos(p[0])) / sine;
  *slope = -p[1] * ratio * (1 - cos(x) * cos(p[0])) / (sine * sine);
  return p[1] * ratio * ratio / 2;
}

static double restricted_angle(const double *p, chain *c) {
  double slope;
  const double energy = restricted(p, bend_angle(c, 0), &slope);
  bend(c, 0, slope);
  return energy;
}

/* Of the angle between the first link and `v`. */
static double hold_angle(const double *p, chain *c, mdg_vec3 v, double *slope) {
  const double phase = p[2] * (angle_between(c->link[0], v) - p[0]);
  *slope = p[1] * p[2] * sin(phase);
  swing(c, 0, v, *slope);
  return p[1] * (1 - cos(phase));
}

static double angle_restraint(const double *p, chain *c) {
  double slope;
  const double energy = hold_angle(p, c, c->link[2], &slope);
  swing(c, 2, c->link[0], slope);
  return energy;
}

static double z_angle_restraint(const double *p, chain *c) { return hold_angle(p, c, mdg_vec(0, 0, 1), &(double){0}); }

/* Of the three links from `first`. Zero is cis, and the sign is IUPAC's. */
static double dihedral_angle(const chain *c, int first) {
  const mdg_vec3 *b = c->link + first, m = mdg_cross(b[0], b[1]), n = mdg_cross(b[1], b[2]);
  return atan2(mdg_norm(b[1]) * mdg_dot(b[0], n), mdg_dot(m, n));
}

/* Adds `slope` times the gradient of that angle, in a form that has no sine to divide by. */
static void twist(chain *c, int first, double slope) {
  const mdg_vec3 *b = c->link + first, m = mdg_cross(b[0], b[1]), n = mdg_cross(b[1], b[2]);
  const double axis2 = mdg_dot(b[1], b[1]), m2 = mdg_dot(m, m), n2 = mdg_dot(n, n);
  if (m2 == 0 || n2 == 0) return;
  const double along_m = slope * sqrt(axis2) / m2, along_n = slope * sqrt(axis2) / n2;
  add_gradient(c, first, along_m, m);
  add_gradient(c, first + 1, -along_m * mdg_dot(b[0], b[1]) / axis2, m);
  add_gradient(c, first + 1, -along_n * mdg_dot(b[2], b[1]) / axis2, n);
  add_gradient(c, first + 2, along_n, n);
}

static double periodic_dihedral(const double *p, chain *c) {
  const double phase = p[2] * dihedral_angle(c, 0) - p[0];
  twist(c, 0, -p[1] * p[2] * sin(phase));
  return p[1] * (1 + cos(phase));
}

static double harmonic_improper(const double *p, chain *c) {
  const double excess = remainder(dihedral_angle(c, 0) - p[0], 2 * M_PI);
  twist(c, 0, p[1] * excess);
  return p[1] * excess * excess / 2;
}

static double ryckaert_bellemans(const double *p, chain *c) {
  const double psi = dihedral_angle(c, 0) - M_PI;
  double by_cosine;
  const double energy = polynomial(p, 5, cos(psi), &by_cosine);
  twist(c, 0, -by_cosine * sin(psi));
  return energy;
}

static double restricted_dihedral(const double *p, chain *c) {
  double slope;
  const double energy = restricted(p, dihedral_angle(c, 0), &slope);
  twist(c, 0, slope);
  return energy;
}

static double bending_torsion(const double *p, chain *c) {
  const double phi = dihedral_angle(c, 0), theta[2] = {bend_angle(c, 0), bend_angle(c, 1)};
  const double sines = sin(theta[0]) * sin(theta[1]), factor = p[0] * sines * sines;
  double by_cosine;
  const double torsion = polynomial(p + 1, 4, cos(phi), &by_cosine);
  twist(c, 0, -factor * sines * by_cosine * sin(phi));
  for (int k = 0; k < 2; k++) bend(c, k, 3 * factor * cos(theta[k]) * sin(theta[1 - k]) * torsion);
  return factor * sines * torsion;
}

static double dihedral_restraint(const double *p, chain *c) {
  const double astray = remainder(dihedral_angle(c, 0) - p[0], 2 * M_PI);
  const double excess = copysign(fmax(fabs(astray) - p[1], 0), astray);
  twist(c, 0, p[2] * excess);
  return p[2] * excess * excess / 2;
}

static double correction_map(const double *p, chain *c) {
  const double angle[2] = {dihedral_angle(c, 0), dihedral_angle(c, 1)};
  double slope[2];
  const double energy = mdg_ref_cmap_energy(c->cmap, (int64_t)p[0], angle, slope);
  for (int k = 0; k < 2; k++) twist(c, k, slope[k]);
  return energy;
}

const mdg_ref_bonded_form mdg_ref_bonded_forms[MDG_BONDED_KINDS] = {
    [MDG_HARMONIC_BOND] = {harmonic_bond, 2, 45},
    [MDG_QUARTIC_BOND] = {quartic_bond, 2, 45},
    [MDG_HARMONIC_ANGLE] = {harmonic_angle, 3, 135},
    [MDG_COSINE_ANGLE] = {cosine_angle, 3, 140},
    [MDG_UREY_BRADLEY] = {urey_bradley, 3, 165},
    [MDG_PROPER_DIHEDRAL] = {periodic_dihedral, 4, 200},
    [MDG_PERIODIC_IMPROPER] = {periodic_dihedral, 4, 200},
    [MDG_HARMONIC_IMPROPER] = {harmonic_improper, 4, 200},
    [MDG_RYCKAERT_BELLEMANS] = {ryckaert_bellemans, 4, 220},
    [MDG_PAIR_14] = {pair_14, 2, 55},
    [MDG_CMAP] = {correction_map, 5, 510},
    [MDG_MORSE_BOND] = {morse_bond, 2, 50},
    [MDG_CUBIC_BOND] = {cubic_bond, 2, 50},
    [MDG_FENE_BOND] = {fene_bond, 2, 45},
    [MDG_CROSS_BOND_BOND] = {cross_bond_bond, 3, 95},
    [MDG_CROSS_BOND_ANGLE] = {cross_bond_angle, 3, 125},
    [MDG_QUARTIC_ANGLE] = {quartic_angle, 3, 150},
    [MDG_LINEAR_ANGLE] = {linear_angle, 3, 80},
    [MDG_RESTRICTED_ANGLE] = {restricted_angle, 3, 150},
    [MDG_RESTRICTED_DIHEDRAL] = {restricted_dihedral, 4, 210},
    [MDG_BENDING_TORSION] = {bending_torsion, 4, 400},
    [MDG_BOND_RESTRAINT] = {bond_restraint, 2, 50},
    [MDG_ANGLE_RESTRAINT] = {angle_restraint, 4, 165},
    [MDG_Z_ANGLE_RESTRAINT] = {z_angle_restraint, 2, 90},
    [MDG_DIHEDRAL_RESTRAINT] = {dihedral_restraint, 4, 205},
};
