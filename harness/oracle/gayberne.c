/* Gay-Berne for the gates, one end of one pair at a time; docs/gayberne.md has the energy.
 *
 * The energy depends on a particle's axes e through G and B only, so the torque is -sum of e x dU/de, with
 *
 *   dU/de = 2 (a^2 dU/dG + w dU/dB) e
 *
 * for the axis's semi-axis a and its w = depth^(-1/mu). Beside each value goes a first-order bound on its error.
 *
 * With u the roundoff, delta the resolution of a separation, and the gap g = h + gamma sigma, the errors are:
 *
 *   the gap                    dg = delta |grad h| + 4 u (c_G contact + g)
 *   eta chi, relative          8 u (1 + upsilon c_G + mu c_B + |ln(eta chi)| / 2) + delta |grad ln chi|
 *   rho^n and its slope        (n + 1) dg / g, relative
 *   kappa's, iota's direction  (8 u + delta / r) max(c_G, c_B)
 *
 * c is how much inverting a sum M magnifies rounding: the larger of tr M tr M^-1 / 9 and M11 M22 M33 / det M. The
 * logarithm is for powers that are taken as exp2 of log2. A force's limit is the sum of these relative errors times
 * the summed sizes of its parts. A torque's is that at a lever of r / 2, with the part from eta added. */
#include "harness/model/potentials/gayberne.h"
#include "harness/oracle/potential.h"

/* Roundings in one stage of a term, in units of the roundoff. */
enum { ROUNDINGS = 8 };

typedef struct {
  mdg_vec3 axis[3];
  mdg_vec3 shape, well; /* the values of G and B along those axes */
  double size;
} particle;

/* The quadratic form d . M^-1 d of the sum M of two particles' matrices. */
typedef struct {
  mdg_mat3 inverse;
  mdg_vec3 solved; /* M^-1 d */
  double value, determinant;
  double stretch;   /* |M^-1 d| r / value, which is 1 for spheres */
  double condition; /* how much inverting M magnifies rounding; likewise */
} form;

/* The force and torque are on the particle that d starts from. */
typedef struct {
  mdg_term kind;
  double energy, energy_limit, force_limit, torque_limit;
  mdg_vec3 force, torque;
} term;

static particle particle_of(const mdg_system *system, int64_t atom) {
  const mdg_quaternion q = system->state->orientation[atom];
  const mdg_vec3 u = mdg_vec(q.x, q.y, q.z), s = mdg_gayberne_type_of(system, atom)->semi_axes;
  particle p = {.size = (s.x * s.y + s.z * s.z) * sqrt(s.x * s.y)};
  for (int a = 0; a < 3; a++) {
    const mdg_vec3 unit = mdg_vec(a == 0, a == 1, a == 2), twist = mdg_scale(2, mdg_cross(u, unit));
    p.axis[a] = mdg_add(mdg_add_scaled(unit, q.w, twist), mdg_cross(u, twist));
    p.shape.at[a] = s.at[a] * s.at[a];
    p.well.at[a] = pow(mdg_gayberne_type_of(system, atom)->well.at[a], -1 / system->gayberne->mu);
  }
  return p;
}

static double trace(const mdg_mat3 *m) { return m->at[0][0] + m->at[1][1] + m->at[2][2]; }

static form form_of(const particle *i, mdg_vec3 along_i, const particle *j, mdg_vec3 along_j, mdg_vec3 d) {
  mdg_mat3 m = {0};
  for (int a = 0; a < 3; a++) {
    mdg_add_outer(&m, along_i.at[a], i->axis[a], i->axis[a]);
    mdg_add_outer(&m, along_j.at[a], j->axis[a], j->axis[a]);
  }
  form f = {.inverse = mdg_reciprocal(&m), .determinant = mdg_determinant(&m)};
  f.solved = mdg_apply(&f.inverse, d);
  f.value = mdg_dot(d, f.solved);
  f.stretch = sqrt(mdg_dot(f.solved, f.solved) * mdg_dot(d, d)) / f.value;
  /* The first is for the rounding of M's elements, the second for cancellation among the cofactors. */
  f.condition = fmax(trace(&m) * trace(&f.inverse) / 9, m.at[0][0] * m.at[1][1] * m.at[2][2] / f.determinant);
  return f;
}

static mdg_vec3 torque_on(const particle *p, const mdg_mat3 *by_shape, const mdg_mat3 *by_well) {
  mdg_vec3 torque = {0};
  for (int a = 0; a < 3; a++) {
    const mdg_vec3 by_axis = mdg_add_scaled(mdg_scale(2 * p->shape.at[a], mdg_apply(by_shape, p->axis[a])),
                                            2 * p->well.at[a], mdg_apply(by_well, p->axis[a]));
    torque = mdg_sub(torque, mdg_cross(p->axis[a], by_axis));
  }
  return torque;
}

static term ellipsoids(const mdg_gayberne *model, const mdg_gayberne_pair *pair, const particle *i, const particle *j,
                       mdg_vec3 d, const mdg_resolution *resolution) {
  const form shape = form_of(i, i->shape, j, j->shape, d), well = form_of(i, i->well, j, j->well, d);
  const double r = mdg_norm(d), contact = r / sqrt(shape.value / 2), gap = r - contact + model->gamma * pair->sigma;
  const double log_strength =
      model->upsilon / 2 * log(2 * i->size * j->size / shape.determinant) + model->mu * log(2 * well.value / (r * r));
  const double rho6 = pow(pair->sigma / gap, 6);
  const double attraction = 4 * pair->epsilon * exp(log_strength) * rho6, repulsion = attraction * rho6;
  const double energy = repulsion - attraction, by_gap = (6 * attraction - 12 * repulsion) / gap;

  const mdg_vec3 gap_gradient =
      mdg_add_scaled(mdg_scale((r - contact) / (r * r), d), contact / shape.value, shape.solved);
  const mdg_vec3 well_gradient = mdg_add_scaled(mdg_scale(2 / well.value, well.solved), -2 / (r * r), d);
  mdg_mat3 by_shape = {0}, by_well = {0};
  mdg_add_outer(&by_shape, -by_gap * contact / (2 * shape.value), shape.solved, shape.solved);
  mdg_add_matrix(&by_shape, -model->upsilon / 2 * energy, &shape.inverse);
  mdg_add_outer(&by_well, -model->mu * energy / well.value, well.solved, well.solved);
  term t = {.kind = MDG_TERM_GAY_BERNE,
            .energy = energy,
            .force = mdg_add_scaled(mdg_scale(by_gap, gap_gradient), model->mu * energy, well_gradient),
            .torque = torque_on(i, &by_shape, &by_well)};

  const double rounding = ROUNDINGS * resolution->roundoff, r_error = mdg_resolution_at(resolution, r);
  const double mu = fabs(model->mu), upsilon = fabs(model->upsilon);
  const double gap_error = r_error * mdg_norm(gap_gradient) + rounding * (shape.condition * contact + fabs(gap)) / 2;
  const double strength_error =
      rounding * (1 + upsilon * shape.condition + mu * well.condition + fabs(log_strength) / 2) +
      mu * mdg_norm(well_gradient) * r_error;
  const double direction_error = (rounding + r_error / r) * fmax(shape.condition, well.condition);
  const double gap_slope = (fabs(r - contact) + contact * shape.stretch) / r, well_slope = 2 * (1 + well.stretch) / r;
  /* Repulsion and attraction nearly cancel in the well, and their errors do not, so they are bounded apart. */
  for (int power = 6; power <= 12; power += 6) {
    const double size = fabs(power == 6 ? attraction : repulsion);
    const double relative = strength_error + (power + 1) * gap_error / fabs(gap);
    const double force = size * (power * gap_slope / fabs(gap) + mu * well_slope);
    t.energy_limit += size * relative;
    t.force_limit += force * (relative + direction_error);
    t.torque_limit += (r / 2 * force + 2 * upsilon * shape.condition * size) * (relative + direction_error);
  }
  return t;
}

static term spheres(const mdg_gayberne_pair *pair, mdg_vec3 d, const mdg_resolution *resolution) {
  const double rounding = ROUNDINGS * resolution->roundoff, r = mdg_norm(d);
  const double r_error = mdg_resolution_at(resolution, r) / r + rounding / 4;
  term t = {.kind = MDG_TERM_LJ, .energy = -pair->offset, .energy_limit = rounding * fabs(pair->offset)};
  for (int power = 6; power <= 12; power += 6) {
    const double energy = (power == 6 ? -4 : 4) * pair->epsilon * pow(pair->sigma / r, power);
    t.energy += energy;
    t.force = mdg_add_scaled(t.force, -power * energy / (r * r), d);
    t.energy_limit += fabs(energy) * (rounding + power * r_error);
    t.force_limit += fabs(energy) * power / r * (rounding + (power + 2) * r_error);
  }
  return t;
}

/* `own` is the particle of `atom`. */
static term term_of(const mdg_system *system, int64_t atom, const particle *own, int64_t partner, mdg_vec3 d,
                    const mdg_resolution *resolution) {
  const mdg_gayberne_pair *pair = mdg_gayberne_pair_of(system, atom, partner);
  if (mdg_gayberne_term(system, atom, partner) == MDG_TERM_LJ) return spheres(pair, d, resolution);
  const particle other = particle_of(system, partner);
  return ellipsoids(system->gayberne, pair, own, &other, d, resolution);
}

static void sum_atom(const mdg_scene *scene, int64_t atom, void *scratch, mdg_share *share) {
  (void)scratch;
  const mdg_system *system = scene->system;
  const particle own = particle_of(system, atom);
  for (int64_t n = scene->neighbors.first[atom]; n < scene->neighbors.first[atom + 1]; n++) {
    const int64_t partner = scene->neighbors.neighbor[n].atom;
    const mdg_vec3 d = mdg_neighbors_separation(&scene->neighbors, atom, scene->neighbors.neighbor[n]);
    const double r = mdg_norm(d), r_error = mdg_resolution_at(&scene->resolution, r);
    const double outside = r - mdg_gayberne_pair_of(system, atom, partner)->cutoff;
    if (outside > r_error || mdg_omits(system, mdg_gayberne_term(system, atom, partner))) continue;
    const double bonded = mdg_gayberne_factor(system, atom, partner), beyond = mdg_beyond_nearest(&system->box, d);
    const double factor = beyond > 0 ? 1 : bonded, counted = outside < 0 ? factor : 0;
    /* The part of the term that rounding may switch on or off. */
    const double doubtful = fmax(outside >= -r_error ? factor : 0, fabs(beyond) <= r_error ? 1 - bonded : 0);
    if (counted + doubtful == 0) continue;

    const term t = term_of(system, atom, &own, partner, d, &scene->resolution);
    const double weight = counted + doubtful, force = mdg_norm(t.force);
    const double force_limit = weight * t.force_limit + doubtful * force;
    share->force = mdg_add_scaled(share->force, counted, t.force);
    share->torque = mdg_add_scaled(share->torque, counted, t.torque);
    share->energy[t.kind] += counted * t.energy / 2;
    mdg_add_outer(&share->virial, -counted / 2, d, t.force);
    share->force_limit += force_limit;
    share->torque_limit += weight * t.torque_limit + doubtful * mdg_norm(t.torque);
    share->energy_limit[t.kind] += (weight * t.energy_limit + doubtful * fabs(t.energy)) / 2;
    share->virial_limit += (r * force_limit + r_error * weight * force) / 2;
    share->at_jump |= doubtful * force > 0;
  }
}

static double jump(const mdg_system *system, int64_t atom, int64_t partner, mdg_vec3 direction) {
  const mdg_vec3 d = mdg_scale(mdg_gayberne_pair_of(system, atom, partner)->cutoff, direction);
  const double factor = mdg_beyond_nearest(&system->box, d) > 0 ? 1 : mdg_gayberne_factor(system, atom, partner);
  const particle own = particle_of(system, atom);
  return factor == 0 ? 0 : factor * term_of(system, atom, &own, partner, d, &(mdg_resolution){0}).energy;
}

const mdg_oracle mdg_gayberne_oracle = {.kind = &mdg_gayberne_kind, .sum_atom = sum_atom, .jump = jump};
