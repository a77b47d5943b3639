/* Stillinger-Weber for the gates, one term at a time. With w(r) = sigma / (r - a sigma), a centre i has
 *
 *   for each bond j          A epsilon [B (sigma / r)^p - (sigma / r)^q] exp(w) / 2
 *   for each two bonds j, k  lambda epsilon (cos theta - cos theta0)^2 exp(gamma w_j + gamma w_k)
 *
 * Each atom gathers the terms that it is in, as the centre or at the end of a bond, so no two threads write to one
 * place and the result does not depend on their number. Beside each value goes a first-order bound on its error. */
#include "harness/model/potentials/sw.h"
#include "harness/oracle/potential.h"

/* Roundings in one term and in the sum that it joins, in units of the roundoff. */
enum { ROUNDINGS = 8 };

typedef struct {
  mdg_neighbor end;
  int32_t element;
  const mdg_sw_pair *pair;
  mdg_vec3 d;           /* from the centre */
  double r, r_error;    /* the error is the resolution of d */
  double w, dw, ddw;    /* w(r), and the sizes of its first two derivatives; w' is negative */
  double g;             /* exp(gamma w) */
  bool inside, on_edge; /* on the edge, rounding may put it on either side of the cut-off */
} bond;

typedef struct {
  mdg_term kind;
  int leg_count;
  const bond *leg[2];
  double energy, energy_limit;
  mdg_vec3 force[2]; /* on the end of each leg; the centre takes the opposite */
  double force_limit[2];
} term;

static int64_t find_bonds(const mdg_scene *scene, int64_t centre, bond *bonds) {
  const mdg_neighbors *neighbors = &scene->neighbors;
  int64_t count = 0;
  for (int64_t n = neighbors->first[centre]; n < neighbors->first[centre + 1]; n++) {
    bond b = {.end = neighbors->neighbor[n]};
    b.pair = mdg_sw_pair_of(scene->system, centre, b.end.atom);
    if (!b.pair || b.pair->cutoff <= 0) continue;
    b.element = mdg_sw_element(scene->system, b.end.atom);
    b.d = mdg_neighbors_separation(neighbors, centre, b.end);
    b.r = mdg_norm(b.d);
    b.r_error = mdg_resolution_at(&scene->resolution, b.r);
    b.inside = b.r < b.pair->cutoff;
    b.on_edge = fabs(b.r - b.pair->cutoff) <= b.r_error;
    if (!b.inside && !b.on_edge) continue;
    /* The exponentials have long underflowed at the smallest gap, and the derivatives of w stay finite. */
    const double gap = fmax(b.pair->a * b.pair->sigma - b.r, 1e-12 * b.pair->sigma);
    b.w = -b.pair->sigma / gap;
    b.dw = -b.w / gap;
    b.ddw = 2 * b.dw / gap;
    b.g = exp(b.pair->gamma * b.w);
    bonds[count++] = b;
  }
  return count;
}

/* Repulsion and attraction nearly cancel in a bond, and their errors do not, so they are bounded apart. */
static term two_body(const mdg_scene *scene, const bond *b) {
  const mdg_sw_pair *pair = b->pair;
  const double rounding = ROUNDINGS * scene->resolution.roundoff, envelope = pair->A * pair->epsilon * exp(b->w) / 2;
  const double weight[2] = {pair->B, -1}, power[2] = {pair->p, pair->q};
  term t = {.kind = MDG_TERM_TWO_BODY, .leg_count = 1, .leg = {b}};
  for (int part = 0; part < 2; part++) {
    const double energy = envelope * weight[part] * pow(pair->sigma / b->r, power[part]);
    const double decay = fabs(power[part]) / b->r + b->dw;
    const double force = fabs(energy) * decay;
    const double stiffness = force * (decay + 2 / b->r) + fabs(energy) * b->ddw;
    t.energy += energy;
    t.force[0] = mdg_add_scaled(t.force[0], energy * (power[part] / b->r + b->dw) / b->r, b->d);
    t.energy_limit += rounding * fabs(energy) + force * b->r_error;
    t.force_limit[0] += rounding * force + stiffness * b->r_error;
  }
  return t;
}

static double decay_of(const bond *b) { return b->pair->gamma * b->dw; }

/* A kernel may expand the square and sum its parts apart, as moments. Then it rounds at the size of this energy. */
static double expanded_size(const mdg_sw_triplet *triplet, const bond *j, const bond *k, double cosine) {
  const double sum = fabs(cosine) + fabs(triplet->cos_theta0);
  return fabs(triplet->lambda_epsilon) * j->g * k->g * sum * sum;
}

static term three_body(const mdg_scene *scene, const mdg_sw_triplet *triplet, const bond *j, const bond *k) {
  const double cosine = mdg_dot(j->d, k->d) / (j->r * k->r), bend = cosine - triplet->cos_theta0;
  const double strength = triplet->lambda_epsilon * j->g * k->g;
  term t = {.kind = MDG_TERM_THREE_BODY, .leg_count = 2, .leg = {j, k}, .energy = strength * bend * bend};

  const double rounded = ROUNDINGS * scene->resolution.roundoff * expanded_size(triplet, j, k, cosine);
  const double turn = j->r_error / j->r + k->r_error / k->r;                           /* the error of the cosine */
  const double fade = fabs(decay_of(j)) * j->r_error + fabs(decay_of(k)) * k->r_error; /* the relative error of g g */
  t.energy_limit = rounded + fabs(t.energy) * fade + 2 * fabs(strength * bend) * turn;
  for (int n = 0; n < 2; n++) {
    const bond *own = t.leg[n], *other = t.leg[1 - n];
    const mdg_vec3 cosine_gradient =
        mdg_add_scaled(mdg_scale(1 / (j->r * k->r), other->d), -cosine / (own->r * own->r), own->d);
    t.force[n] =
        mdg_add_scaled(mdg_scale(t.energy * decay_of(own) / own->r, own->d), -2 * strength * bend, cosine_gradient);
    const double radial = t.energy_limit * fabs(decay_of(own)) +
                          fabs(t.energy * own->pair->gamma) * (own->ddw + own->dw / own->r) * own->r_error;
    const double angular = 2 * (rounded + fabs(strength) * (turn + fabs(bend) * (fade + turn))) / own->r;
    t.force_limit[n] = radial + angular;
  }
  return t;
}

/* A sum through moments includes the term k = j and then takes it out, which leaves only its rounding. */
static term self_term(const mdg_scene *scene, const mdg_sw_triplet *triplet, const bond *j) {
  const double rounded = ROUNDINGS * scene->resolution.roundoff * expanded_size(triplet, j, j, 1);
  return (term){.kind = MDG_TERM_THREE_BODY,
                .leg_count = 1,
                .leg = {j},
                .energy_limit = rounded,
                .force_limit = {rounded * (fabs(decay_of(j)) + 2 / j->r)}};
}

/* Adds the share of the atom at the end of leg `role`, or of the centre if `role` is negative. */
static void add_term(term t, int role, mdg_share *share) {
  bool inside = true, on_edge = false;
  for (int n = 0; n < t.leg_count; n++) {
    inside &= t.leg[n]->inside;
    on_edge |= t.leg[n]->on_edge;
  }
  const double counted = inside, doubtful = on_edge, portion = 1.0 / (t.leg_count + 1);
  share->energy[t.kind] += portion * counted * t.energy;
  share->energy_limit[t.kind] += portion * (t.energy_limit + doubtful * fabs(t.energy));
  for (int n = 0; n < t.leg_count; n++) {
    const double size = mdg_norm(t.force[n]), limit = t.force_limit[n] + doubtful * size;
    share->at_jump |= on_edge && size > 0;
    mdg_add_outer(&share->virial, portion * counted, t.leg[n]->d, t.force[n]);
    share->virial_limit += portion * (t.leg[n]->r * limit + t.leg[n]->r_error * size);
    if (role >= 0 && role != n) continue;
    share->force = mdg_add_scaled(share->force, role < 0 ? -counted : counted, t.force[n]);
    share->force_limit += limit;
  }
}

/* Adds the terms of `centre` that have bond j: all of them for the atom at its end, and for the centre itself those
 * whose other bond comes later, so that each is counted once. */
static void add_bond(const mdg_scene *scene, int64_t centre, const bond *bonds, int64_t count, int64_t j, int role,
                     mdg_share *share) {
  const mdg_sw *sw = scene->system->sw;
  const int64_t elements = sw->element_count;
  const mdg_sw_triplet *triplets =
      &sw->triplet[(mdg_sw_element(scene->system, centre) * elements + bonds[j].element) * elements];
  if (!mdg_omits(scene->system, MDG_TERM_TWO_BODY)) add_term(two_body(scene, &bonds[j]), role, share);
  if (!sw->three_body || mdg_omits(scene->system, MDG_TERM_THREE_BODY)) return;
  for (int64_t k = role < 0 ? j : 0; k < count; k++) {
    const mdg_sw_triplet *triplet = &triplets[bonds[k].element];
    add_term(k == j ? self_term(scene, triplet, &bonds[j]) : three_body(scene, triplet, &bonds[j], &bonds[k]), role,
             share);
  }
}

static void sum_atom(const mdg_scene *scene, int64_t atom, void *scratch, mdg_share *share) {
  bond *bonds = scratch;
  const int64_t own_count = find_bonds(scene, atom, bonds);
  for (int64_t j = 0; j < own_count; j++) add_bond(scene, atom, bonds, own_count, j, -1, share);

  for (int64_t n = scene->neighbors.first[atom]; n < scene->neighbors.first[atom + 1]; n++) {
    const mdg_neighbor centre = scene->neighbors.neighbor[n];
    const int64_t count = find_bonds(scene, centre.atom, bonds);
    for (int64_t j = 0; j < count; j++)
      if (mdg_leads_back(centre, bonds[j].end, atom)) add_bond(scene, centre.atom, bonds, count, j, 0, share);
  }
}

const mdg_oracle mdg_sw_oracle = {.kind = &mdg_sw_kind, .sum_atom = sum_atom, .scratch_bytes = sizeof(bond)};
