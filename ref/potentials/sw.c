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
#include "ref/potentials/sw.h"

typedef struct {
  int64_t atom;
  int32_t element;
  mdg_vec3 separation; /* from the central atom */
  double r2;
  mdg_vec3 unit;
  double r, inverse_r;
  double g, log_slope; /* g(r) and g'(r) / g(r) */
  double along;        /* the force on `atom` is this times `unit`, plus `force` */
  mdg_vec3 force;
} bond;

/* Nearly every published set has these two exponents, for which pow() would be a third of the cost. */
static double power(double base, double exponent) {
  if (exponent == 0) return 1;
  if (exponent == 4) return base * base * (base * base);
  return pow(base, exponent);
}

static int32_t element_of(const mdg_system *system, int64_t atom) {
  return system->sw->element_of_type[system->type[atom]];
}

/* Finds the neighbours of i that are within their cut-offs. Fills in each bond up to `r2`. */
static int64_t find_bonds(const mdg_ref_frame *frame, int64_t i, const mdg_sw_pair *pairs, bond *restrict bonds) {
  const double reach2 = frame->system->cutoff * frame->system->cutoff;
  bond *near = bonds, *kept = bonds;
  /* Written always and kept sometimes, because a branch here cannot be predicted. */
  for (int64_t n = frame->list.first[i]; n < frame->list.first[i + 1]; n++) {
    const mdg_neighbor neighbor = frame->list.neighbor[n];
    const mdg_vec3 separation = mdg_ref_separation(frame, i, neighbor);
    near->atom = neighbor.atom;
    near->separation = separation;
    near->r2 = mdg_dot(separation, separation);
    near += near->r2 < reach2;
  }
  for (bond *b = bonds; b < near; b++) {
    b->element = element_of(frame->system, b->atom);
    if (b->element < 0 || b->r2 >= pairs[b->element].cutoff * pairs[b->element].cutoff) continue;
    if (kept != b) *kept = *b;
    kept++;
  }
  return kept - bonds;
}

/* Completes a bond, and starts its force with half of the two-body term. */
static void two_body(int64_t i, const mdg_sw_pair *pair, bool omitted, bond *b, mdg_ref_tally *tally) {
  b->r = sqrt(b->r2);
  b->inverse_r = 1 / b->r;
  b->unit = mdg_scale(b->inverse_r, b->separation);
  /* The root can round up to the cut-off itself, where both exponentials vanish. */
  const double gap = b->r - pair->a * pair->sigma, inverse_gap = gap < 0 ? 1 / gap : -1e100;
  const double exponent = pair->sigma * inverse_gap, exponent_slope = -exponent * inverse_gap;
  b->g = exp(pair->gamma * exponent);
  b->log_slope = pair->gamma * exponent_slope;
  b->along = 0;
  b->force = mdg_vec(0, 0, 0);
  if (omitted) return;

  const double scale = pair->A * pair->epsilon * exp(exponent) / 2;
  const double repulsion = pair->B * power(pair->sigma * b->inverse_r, pair->p);
  const double attraction = power(pair->sigma * b->inverse_r, pair->q);
  const double energy = scale * (repulsion - attraction);
  const double slope = energy * exponent_slope - scale * (pair->p * repulsion - pair->q * attraction) * b->inverse_r;
  b->along = -slope;

  if (!tally->want_totals) return;
  mdg_mat3 virial = {0};
  mdg_add_outer(&virial, -slope * b->r, b->unit, b->unit);
  mdg_ref_tally_term(tally, MDG_TERM_TWO_BODY, (const int64_t[]){i, b->atom}, 2, energy, &virial);
}

/* The force of a three-body term on the far end of a bond, as multiples of that bond's direction and of the other's. */
typedef struct {
  double own, other;
} leg;

typedef struct {
  double energy;
  leg on_j, on_k;
} angle;

static inline angle three_body(const mdg_sw_triplet *triplet, const bond *j, const bond *k) {
  const double cosine = mdg_dot(j->unit, k->unit), excess = cosine - triplet->cos_theta0;
  const double strength = triplet->lambda_epsilon * j->g * k->g * excess, energy = strength * excess;
  const double across_j = 2 * strength * j->inverse_r, across_k = 2 * strength * k->inverse_r;
  return (angle){energy,
                 {across_j * cosine - energy * j->log_slope, -across_j},
                 {across_k * cosine - energy * k->log_slope, -across_k}};
}

/* The terms of bond j with each later one. `triplets` is the row of j's element. */
static void add_angle_forces(const mdg_sw_triplet *triplets, bond *restrict j, bond *restrict later, int64_t count) {
  for (bond *k = later; k < later + count; k++) {
    const angle term = three_body(&triplets[k->element], j, k);
    j->along += term.on_j.own;
    k->along += term.on_k.own;
    j->force = mdg_add_scaled(j->force, term.on_j.other, k->unit);
    k->force = mdg_add_scaled(k->force, term.on_k.other, j->unit);
  }
}

static void tally_angles(int64_t i, const mdg_sw_triplet *triplets, const bond *j, const bond *last,
                         mdg_ref_tally *tally) {
  for (const bond *k = j + 1; k < last; k++) {
    const angle term = three_body(&triplets[k->element], j, k);
    mdg_mat3 virial = {0};
    mdg_add_outer(&virial, j->r, j->unit, mdg_add_scaled(mdg_scale(term.on_j.own, j->unit), term.on_j.other, k->unit));
    mdg_add_outer(&virial, k->r, k->unit, mdg_add_scaled(mdg_scale(term.on_k.own, k->unit), term.on_k.other, j->unit));
    mdg_ref_tally_term(tally, MDG_TERM_THREE_BODY, (const int64_t[]){i, j->atom, k->atom}, 3, term.energy, &virial);
  }
}

static bool has_angles(const mdg_system *system) {
  return system->sw->three_body && !mdg_omits(system, MDG_TERM_THREE_BODY);
}

static mdg_status evaluate(const mdg_ref_frame *frame, const void *data, int64_t begin, int64_t end,
                           mdg_ref_tally *tally, mdg_error *error) {
  (void)data;
  const mdg_sw *sw = frame->system->sw;
  const int64_t elements = sw->element_count;
  const bool omits_pairs = mdg_omits(frame->system, MDG_TERM_TWO_BODY), angles = has_angles(frame->system);
  for (int64_t i = begin; i < end; i++) {
    const int64_t element = element_of(frame->system, i);
    if (element < 0) continue;
    const mdg_sw_pair *pairs = &sw->pair[element * elements];
    const mdg_sw_triplet *triplets = &sw->triplet[element * elements * elements];
    bond *bonds = mdg_ref_tally_scratch(tally, frame->list.first[i + 1] - frame->list.first[i], sizeof(bond), error);
    if (!bonds) return MDG_ERROR_MEMORY;
    bond *const last = bonds + find_bonds(frame, i, pairs, bonds);

    for (bond *j = bonds; j < last; j++) two_body(i, &pairs[j->element], omits_pairs, j, tally);
    for (bond *j = bonds; j < last && angles; j++) {
      add_angle_forces(&triplets[j->element * elements], j, j + 1, last - j - 1);
      if (tally->want_totals) tally_angles(i, &triplets[j->element * elements], j, last, tally);
    }

    mdg_vec3 on_centre = {0};
    for (const bond *j = bonds; j < last; j++) {
      const mdg_vec3 force = mdg_add_scaled(j->force, j->along, j->unit);
      mdg_ref_tally_force(tally, j->atom, force);
      on_centre = mdg_sub(on_centre, force);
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
    flops += PER_BOND * bonds + (has_angles(system) ? PER_TRIPLET * bonds * (bonds - 1) / 2 : 0);
  }
  return flops;
}

uint32_t mdg_ref_sw_terms(const mdg_system *system) {
  if (!system->sw) return 0;
  return 1u << MDG_TERM_TWO_BODY | (system->sw->three_body ? 1u << MDG_TERM_THREE_BODY : 0);
}

const mdg_ref_potential mdg_ref_sw = {.kernel = "sw",
                                      .stage = "forces",
                                      .terms = mdg_ref_sw_terms,
                                      .evaluate = evaluate,
                                      .flops = count_flops,
                                      .reads = MDG_REF_FULL_LIST};
