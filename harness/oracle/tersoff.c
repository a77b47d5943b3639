/* Tersoff's potential for the gates. docs/tersoff.md has the equations.
 *
 * Each atom gathers the terms that it is in: as the centre, at the end of a bond, or as the third atom of a bond's
 * zeta. So no two threads write to one place. Every number carries a first-order bound on its error.
 *
 * The bounds allow for the forms of the paper, and for exponentials and logarithms that are good to 2 ulp. With u
 * the roundoff and delta the resolution of r:
 *
 *   exp(x)  relative: that of x, + 8 u (1 + |x| / 2)
 *   f, f'   4 u + |f'| delta, and 2 pi u / D + delta pi^2 / 8 D^2, from R - D to R + D
 *   g       8 u g + 4 u gamma c^2 / d^2, + |g'| times the error of the cosine
 *   zeta    the sum of its terms' errors, + 8 u (1 + |ln(beta zeta)| / 2) zeta for a power taken through logarithms
 *   b       |b'| times that, + 8 u (1 + 1 / n + |ln b| / 2) b; if zeta is not known to 1%, the range of b over it
 *   b'      relative: 1 + s / 2 + n (1 - s) times that of zeta, + the rounding of b; s = z^n / (1 + z^n), z = beta zeta
 */
#include "harness/model/potentials/tersoff.h"

#include "harness/oracle/bounded.h"

/* Roundings in one stage of a term, in units of the roundoff. */
enum { ROUNDINGS = 8 };

typedef struct {
  mdg_neighbor end;
  int64_t element;
  mdg_vec3 d, unit;
  double length, turn; /* the second is the error of the direction */
  mdg_bounded r;       /* with the shift */
} bond;

typedef struct {
  mdg_bounded value, slope;
} function;

typedef struct {
  function f;
  double near_end; /* its value no nearer to the end than the distance is known, or is swept */
  bool counts, at_step;
} cutoff;

/* As the square of a sine, which keeps its digits near the end. The paper's form does not, and a kernel may use it. */
static cutoff cutoff_at(const mdg_resolution *resolution, const mdg_tersoff_entry *p, mdg_bounded r) {
  const double u = resolution->roundoff, end = p->R + p->D, error = r.error + 2 * u * end, gap = end - r.value;
  const double margin = error + resolution->sweep;
  if (p->R == 0 || gap < -margin) return (cutoff){0};
  if (gap > 2 * p->D + margin) return (cutoff){{{1, 0}, {0, 0}}, 1, true};
  if (p->D == 0) return (cutoff){{{gap > 0, fabs(gap) <= error}, {0, 0}}, gap > 0, true, fabs(gap) <= error};
  const double rate = M_PI / (4 * p->D), phase = rate * fmin(fmax(gap, 0), 2 * p->D), curvature = 2 * rate * rate;
  const double slope = gap < 2 * p->D ? -rate * sin(2 * phase) : 0;
  const double rounded = gap >= -error && gap <= 2 * p->D + error;
  /* The curvature is discontinuous at both ends. An extrapolated difference of step s across one is off by up to s / 6
   * times that, and s is at most half of the sweep. */
  const double crossed = fmax(resolution->sweep - fmin(fabs(gap), fabs(gap - 2 * p->D)), 0);
  const mdg_bounded value = {pow(sin(phase), 2), rounded * (4 * u + (fabs(slope) + curvature * error) * error)};
  const double slope_error = rounded * (ROUNDINGS * u * rate + curvature * error) + curvature * crossed / 12;
  return (cutoff){{value, {slope, slope_error}}, fmax(value.value, pow(fmin(rate * margin / 4, 1), 2)), true};
}

/* The paper's form rounds at the size of c^2 / d^2, however small g is. */
static function angular_at(double u, const mdg_tersoff_entry *p, mdg_bounded cosine) {
  const double x = cosine.value - p->cos_theta0, x_error = cosine.error + 2 * u * (1 + fabs(p->cos_theta0));
  const double ratio = pow(p->c / p->d, 2), t = x / p->d, w = 1 / (1 + t * t);
  const double slope = 2 * p->gamma * ratio * t * w * w / p->d,
               curvature = 6 * p->gamma * ratio * w * w / (p->d * p->d);
  const double value = p->gamma * (1 + ratio * t * t * w);
  const double error = 4 * u * p->gamma * ratio + (fabs(slope) + curvature * x_error) * x_error;
  return (function){mdg_widened((mdg_bounded){value, error}, ROUNDINGS * u),
                    mdg_widened((mdg_bounded){slope, curvature * x_error}, 2 * ROUNDINGS * u)};
}

/* An error in an exponent, its own rounding included, is a relative one in the result. */
static mdg_bounded exponential(double u, mdg_bounded exponent) {
  const double relative = exponent.error + ROUNDINGS * u * (1 + fabs(exponent.value) / 2);
  return mdg_widened((mdg_bounded){fmin(exp(exponent.value), 1e30), 0}, relative);
}

/* One third atom's part of zeta, and its derivatives. */
typedef struct {
  mdg_bounded cosine, zeta, by_cosine, by_r_j, by_r_k;
  double zeta_near_end;
  bool counts, at_step;
} third;

static third third_of(const mdg_resolution *resolution, const mdg_tersoff_entry *p, const bond *j, const bond *k) {
  const double u = resolution->roundoff;
  const cutoff c = cutoff_at(resolution, p, k->r);
  if (j == k || !c.counts) return (third){0};
  const mdg_bounded cosine = {mdg_dot(j->unit, k->unit), j->turn + k->turn + 4 * u};
  const function g = angular_at(u, p, cosine);
  const mdg_bounded x = mdg_multiple(p->lambda3, mdg_plus(j->r, mdg_multiple(-1, k->r)));
  const mdg_bounded lower_power = p->m == 3 ? mdg_times(x, x) : (mdg_bounded){1, 0};
  const mdg_bounded e = exponential(u, mdg_times(lower_power, x)), ge = mdg_times(g.value, e);
  const mdg_bounded zeta = mdg_times(c.f.value, ge);
  const mdg_bounded by_r_j = mdg_times(zeta, mdg_multiple(p->m * p->lambda3, lower_power));
  return (third){.cosine = cosine,
                 .zeta = zeta,
                 .by_cosine = mdg_times(mdg_times(c.f.value, e), g.slope),
                 .by_r_j = by_r_j,
                 .by_r_k = mdg_plus(mdg_times(c.f.slope, ge), mdg_multiple(-1, by_r_j)),
                 .zeta_near_end = c.near_end * ge.value,
                 .counts = true,
                 .at_step = c.at_step};
}

typedef struct {
  double b, slope;   /* by zeta */
  double saturation; /* z^n / (1 + z^n), with z = beta zeta */
} order;

/* Through logarithms, since z^n overflows long before b stops changing. */
static order order_at(const mdg_tersoff_entry *p, double zeta) {
  if (p->beta * zeta < 1e-200) return (order){1, 0, 0};
  const double log_power = p->n * log(p->beta * zeta), saturation = 1 / (1 + exp(-log_power));
  const double b = exp(-(fmax(log_power, 0) + log1p(exp(-fabs(log_power)))) / (2 * p->n));
  return (order){b, -b * saturation / (2 * zeta), saturation};
}

/* For n under 1 the slope has a pole at zeta = 0, so where zeta is within its error of that, b is taken at both ends of
 * its interval, and the slope is as uncertain as it is large. */
static function bond_order(double u, const mdg_tersoff_entry *p, mdg_bounded zeta, double zeta_near_end) {
  const order at = order_at(p, zeta.value);
  const double z = p->beta * zeta.value, logarithm = z > 0 ? ROUNDINGS * u * (1 + fabs(log(z)) / 2) : 0;
  const double error = zeta.error + logarithm * zeta.value, relative = error < zeta.value ? error / zeta.value : 1;
  const double own = ROUNDINGS * u * (1 + 1 / p->n + fabs(log(fmax(at.b, 1e-300))) / 2);
  const double b_error = relative < 0.01
                             ? fabs(at.slope) * error
                             : order_at(p, fmax(zeta.value - error, 0)).b - order_at(p, zeta.value + error).b;
  const double condition = 1 + at.saturation / 2 + p->n * (1 - at.saturation); /* of the slope, on zeta */
  const double near_end = zeta_near_end > zeta.value ? fabs(order_at(p, zeta_near_end).slope - at.slope) : 0;
  return (function){{at.b, b_error + own * at.b}, {at.slope, fabs(at.slope) * (condition * relative + own) + near_end}};
}

/* The terms of one centre, as one atom gathers them. */
typedef struct {
  const mdg_scene *scene;
  mdg_share *share;
  int64_t element;
  const bond *bonds;
  int64_t count;
  const bond *own; /* that ends at the atom; NULL if the atom is the centre */
} star;

/* Adds a force on the far end of one bond, of a term that is shared among so many atoms. */
static void add_force(const star *s, const bond *leg, mdg_vec3 force, double limit, int atoms) {
  mdg_add_outer(&s->share->virial, 1.0 / atoms, leg->d, force);
  s->share->virial_limit += leg->length * (limit + leg->turn * mdg_norm(force)) / atoms;
  if (s->own && s->own != leg) return;
  s->share->force = mdg_add_scaled(s->share->force, s->own ? 1 : -1, force);
  s->share->force_limit += limit;
}

/* The term f c exp(-lambda r), at a fixed c. */
static void add_radial(const star *s, mdg_term term, const bond *j, const cutoff *c, mdg_bounded bare, double lambda) {
  if (s->own && s->own != j) return;
  const mdg_bounded energy = mdg_times(c->f.value, bare);
  const mdg_bounded slope = mdg_plus(mdg_times(c->f.slope, bare), mdg_multiple(-lambda, energy));
  mdg_share_energy(s->share, term, mdg_multiple(0.5, energy));
  add_force(s, j, mdg_scale(-slope.value, j->unit), slope.error + 2 * j->turn * fabs(slope.value), 2);
}

/* The force on `leg` of an energy with these derivatives by its length and by its cosine with `other`. */
static void add_leg(const star *s, const bond *leg, const bond *other, mdg_bounded cosine, mdg_bounded by_r,
                    mdg_bounded by_cosine) {
  const mdg_vec3 across = mdg_scale(1 / leg->length, mdg_add_scaled(other->unit, -cosine.value, leg->unit));
  const double radial = by_r.error + 2 * leg->turn * fabs(by_r.value);
  const double angular = (by_cosine.error + 3 * cosine.error * fabs(by_cosine.value)) / leg->length;
  add_force(s, leg, mdg_add_scaled(mdg_scale(-by_r.value, leg->unit), -by_cosine.value, across), radial + angular, 3);
}

static void add_attraction(const star *s, const mdg_tersoff_entry *row, const bond *j, const cutoff *c) {
  const mdg_resolution *resolution = &s->scene->resolution;
  const double u = resolution->roundoff;
  mdg_bounded zeta = {0};
  double zeta_near_end = 0;
  for (const bond *k = s->bonds; k < s->bonds + s->count; k++) {
    const third t = third_of(resolution, &row[k->element], j, k);
    zeta = mdg_plus(zeta, t.zeta);
    zeta_near_end += t.zeta_near_end;
    s->share->at_jump |= t.at_step;
  }
  const mdg_tersoff_entry *p = &row[j->element];
  const function b = bond_order(u, p, zeta, zeta_near_end);
  const mdg_bounded bare = mdg_multiple(-p->B / 2, exponential(u, mdg_multiple(-p->lambda2, j->r)));
  add_radial(s, MDG_TERM_BOND_ORDER, j, c, mdg_times(b.value, bare), p->lambda2);
  const mdg_bounded by_zeta = mdg_times(mdg_times(c->f.value, bare), b.slope);
  for (const bond *k = s->bonds; k < s->bonds + s->count; k++) {
    if (s->own && s->own != j && s->own != k) continue;
    const third t = third_of(resolution, &row[k->element], j, k);
    if (!t.counts) continue;
    const mdg_bounded by_cosine = mdg_times(by_zeta, t.by_cosine);
    add_leg(s, j, k, t.cosine, mdg_times(by_zeta, t.by_r_j), by_cosine);
    add_leg(s, k, j, t.cosine, mdg_times(by_zeta, t.by_r_k), by_cosine);
  }
}

static void add_star(const star *s) {
  const mdg_system *system = s->scene->system;
  const mdg_resolution *resolution = &s->scene->resolution;
  for (const bond *j = s->bonds; j < s->bonds + s->count; j++) {
    const mdg_tersoff_entry *row = mdg_tersoff_entry_of(system->tersoff, s->element, j->element, 0),
                            *p = &row[j->element];
    const cutoff c = cutoff_at(resolution, p, j->r);
    if (!c.counts) continue;
    s->share->at_jump |= c.at_step;
    const mdg_bounded repulsion = exponential(resolution->roundoff, mdg_multiple(-p->lambda1, j->r));
    if (!mdg_omits(system, MDG_TERM_REPULSIVE))
      add_radial(s, MDG_TERM_REPULSIVE, j, &c, mdg_multiple(p->A / 2, repulsion), p->lambda1);
    if (!mdg_omits(system, MDG_TERM_BOND_ORDER)) add_attraction(s, row, j, &c);
  }
}

/* Those that some term of the centre's may have. */
static star find_bonds(const mdg_scene *scene, int64_t centre, bond *bonds, mdg_share *share) {
  const mdg_neighbors *neighbors = &scene->neighbors;
  const mdg_resolution *resolution = &scene->resolution;
  const double shift = scene->system->tersoff->shift;
  star s = {scene, share, mdg_tersoff_element(scene->system, centre), bonds};
  for (int64_t n = neighbors->first[centre]; n < neighbors->first[centre + 1]; n++) {
    const mdg_neighbor end = neighbors->neighbor[n];
    const mdg_vec3 d = mdg_neighbors_separation(neighbors, centre, end);
    const double length = mdg_norm(d), range = mdg_tersoff_kind.range(scene->system, centre, end.atom);
    const double error = mdg_resolution_at(resolution, length) + resolution->roundoff * fabs(shift);
    if (range == 0 || length > range + 4 * error + resolution->sweep) continue;
    const int64_t element = mdg_tersoff_element(scene->system, end.atom);
    bonds[s.count++] =
        (bond){end, element, d, mdg_scale(1 / length, d), length, error / length, {length + shift, error}};
  }
  return s;
}

static void sum_atom(const mdg_scene *scene, int64_t atom, void *scratch, mdg_share *share) {
  if (mdg_tersoff_element(scene->system, atom) < 0) return;
  star s = find_bonds(scene, atom, scratch, share);
  add_star(&s);
  for (int64_t n = scene->neighbors.first[atom]; n < scene->neighbors.first[atom + 1]; n++) {
    const mdg_neighbor centre = scene->neighbors.neighbor[n];
    s = find_bonds(scene, centre.atom, scratch, share);
    for (s.own = s.bonds; s.own < s.bonds + s.count; s.own++)
      if (mdg_leads_back(centre, s.own->end, atom)) add_star(&s);
  }
}

const mdg_oracle mdg_tersoff_oracle = {.kind = &mdg_tersoff_kind, .sum_atom = sum_atom, .scratch_bytes = sizeof(bond)};
