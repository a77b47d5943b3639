/* Stillinger and Weber, Phys. Rev. B 31, 5262 (1985), with parameters per pair and per triplet of elements:
 *
 *   E = sum over i, j       phi(r_ij) / 2
 *     + sum over i, j < k   lambda epsilon (cos theta_jik - cos theta0)^2 g(r_ij) g(r_ik)
 *
 *   phi(r) = A epsilon [B (sigma / r)^p - (sigma / r)^q] exp(sigma / (r - a sigma))
 *   g(r)   = exp(gamma sigma / (r - a sigma))
 *
 * Every term of atom i depends only on the bonds from i. So the force on each bond's far end is summed first, and
 * atom i takes the opposite. */
#include "ref/sw.h"

typedef struct {
  int64_t atom;
  int32_t element;
  mdg_vec3 unit; /* from the central atom */
  double r, inverse_r;
  double g, log_slope; /* g(r) and g'(r) / g(r) */
  mdg_vec3 force;      /* on `atom` */
} bond;

/* Most parameter sets have small whole exponents, for which pow() would be a third of the cost. */
static double power(double base, double exponent) {
  if (!(exponent >= 0 && exponent <= 16 && exponent == (int)exponent)) return pow(base, exponent);
  double product = 1;
  for (int n = (int)exponent; n > 0; n--) product *= base;
  return product;
}

static int32_t element_of(const mdg_system *system, int64_t atom) {
  return system->sw->element_of_type[system->type[atom]];
}

/* Finds the neighbours of i that are within their cut-offs. Leaves the whole separation in `unit`, and r^2 in `r`. */
static int64_t find_bonds(const mdg_ref_frame *frame, int64_t i, const mdg_sw_pair *pairs, bond *bonds) {
  int64_t count = 0;
  for (int64_t n = frame->list.first[i]; n < frame->list.first[i + 1]; n++) {
    const mdg_neighbor neighbor = frame->list.neighbor[n];
    const int32_t element = element_of(frame->system, neighbor.atom);
    if (element < 0) continue;
    bond *next = &bonds[count];
    next->atom = neighbor.atom;
    next->element = element;
    next->unit = mdg_ref_separation(frame, i, neighbor);
    next->r = mdg_dot(next->unit, next->unit);
    count += next->r < pairs[element].cutoff * pairs[element].cutoff;
  }
  return count;
}

/* Completes a bond, and starts its force with half of the two-body term. */
static void two_body(int64_t i, const mdg_sw_pair *pair, bond *b, mdg_ref_tally *tally) {
  b->r = sqrt(b->r);
  b->inverse_r = 1 / b->r;
  b->unit = mdg_scale(b->inverse_r, b->unit);
  /* The root can round up to the cut-off itself, where both exponentials vanish. */
  const double inverse_gap = 1 / fmin(b->r - pair->a * pair->sigma, -1e-100);
  const double exponent = pair->sigma * inverse_gap, exponent_slope = -exponent * inverse_gap;
  b->g = exp(pair->gamma * exponent);
  b->log_slope = pair->gamma * exponent_slope;

  const double scale = pair->A * pair->epsilon * exp(exponent) / 2;
  const double repulsion = pair->B * power(pair->sigma * b->inverse_r, pair->p);
  const double attraction = power(pair->sigma * b->inverse_r, pair->q);
  const double energy = scale * (repulsion - attraction);
  const double slope = energy * exponent_slope - scale * (pair->p * repulsion - pair->q * attraction) * b->inverse_r;
  b->force = mdg_scale(-slope, b->unit);

  if (!tally->want_totals) return;
  mdg_mat3 virial = {0};
  mdg_add_outer(&virial, b->r, b->unit, b->force);
  mdg_ref_tally_term(tally, MDG_TERM_TWO_BODY, (const int64_t[]){i, b->atom}, 2, energy, &virial);
}

/* Minus the gradient of a three-body term by the far end of bond j, given the term and its slope by cos theta. */
static mdg_vec3 leg_force(const bond *j, const bond *k, double cosine, double energy, double by_cosine) {
  const double across = by_cosine * j->inverse_r;
  return mdg_add_scaled(mdg_scale(across * cosine - energy * j->log_slope, j->unit), -across, k->unit);
}

static void three_body(int64_t i, const mdg_sw_triplet *triplet, bond *j, bond *k, mdg_ref_tally *tally) {
  const double cosine = mdg_dot(j->unit, k->unit), excess = cosine - triplet->cos_theta0;
  const double strength = triplet->lambda_epsilon * j->g * k->g;
  const double energy = strength * excess * excess, by_cosine = 2 * strength * excess;
  const mdg_vec3 on_j = leg_force(j, k, cosine, energy, by_cosine), on_k = leg_force(k, j, cosine, energy, by_cosine);
  j->force = mdg_add(j->force, on_j);
  k->force = mdg_add(k->force, on_k);

  if (!tally->want_totals) return;
  mdg_mat3 virial = {0};
  mdg_add_outer(&virial, j->r, j->unit, on_j);
  mdg_add_outer(&virial, k->r, k->unit, on_k);
  mdg_ref_tally_term(tally, MDG_TERM_THREE_BODY, (const int64_t[]){i, j->atom, k->atom}, 3, energy, &virial);
}

static mdg_status evaluate(const mdg_ref_frame *frame, const void *data, int64_t begin, int64_t end,
                           mdg_ref_tally *tally, mdg_error *error) {
  (void)data;
  const mdg_sw *sw = frame->system->sw;
  const int64_t elements = sw->element_count;
  for (int64_t i = begin; i < end; i++) {
    const int64_t element = element_of(frame->system, i);
    if (element < 0) continue;
    const mdg_sw_pair *pairs = &sw->pair[element * elements];
    const mdg_sw_triplet *triplets = &sw->triplet[element * elements * elements];
    bond *bonds = mdg_ref_tally_scratch(tally, frame->list.first[i + 1] - frame->list.first[i], sizeof(bond), error);
    if (!bonds) return MDG_ERROR_MEMORY;
    bond *const last = bonds + find_bonds(frame, i, pairs, bonds);

    for (bond *j = bonds; j < last; j++) two_body(i, &pairs[j->element], j, tally);
    for (bond *j = bonds; j < last && sw->three_body; j++)
      for (bond *k = j + 1; k < last; k++) three_body(i, &triplets[j->element * elements + k->element], j, k, tally);

    mdg_vec3 on_centre = {0};
    for (const bond *j = bonds; j < last; j++) {
      mdg_ref_tally_force(tally, j->atom, j->force);
      on_centre = mdg_sub(on_centre, j->force);
    }
    mdg_ref_tally_force(tally, i, on_centre);
  }
  return MDG_OK;
}

static double count_flops(const mdg_ref_frame *frame) {
  enum { PER_ENTRY = 8, PER_BOND = 40, PER_TRIPLET = 43 };
  const mdg_system *system = frame->system;
  double flops = PER_ENTRY * (double)frame->list.first[system->atom_count];
#pragma omp parallel for num_threads(frame->threads) reduction(+ : flops)
  for (int64_t i = 0; i < system->atom_count; i++) {
    double bonds = 0;
    for (int64_t n = frame->list.first[i]; n < frame->list.first[i + 1]; n++)
      bonds += mdg_norm(mdg_ref_separation(frame, i, frame->list.neighbor[n])) < system->cutoff;
    flops += PER_BOND * bonds + (system->sw->three_body ? PER_TRIPLET * bonds * (bonds - 1) / 2 : 0);
  }
  return flops;
}

static bool applies(const mdg_system *system) { return system->sw; }

const mdg_ref_potential mdg_ref_sw = {"sw", "forces", applies, .evaluate = evaluate, .flops = count_flops};
