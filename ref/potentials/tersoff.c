/* Tersoff, Phys. Rev. B 37, 6991 (1988) and 39, 5566 (1989), with parameters per triplet of elements:
 *
 *   E = sum over i, j of  f(r_ij) [A exp(-lambda1 r_ij) - b_ij B exp(-lambda2 r_ij)] / 2
 *
 *   b_ij     = [1 + (beta zeta_ij)^n]^(-1 / 2n)
 *   zeta_ij  = sum over k of  f(r_ik) g(cos theta_jik) exp([lambda3 (r_ij - r_ik)]^m)
 *   g(cos)   = gamma [1 + c^2 / d^2 - c^2 / (d^2 + (cos - cos theta0)^2)]
 *   f(r)     = 1/2 - sin(pi (r - R) / 2D) / 2  from R - D to R + D
 *
 * Each r has the shift added. Every term of atom i depends only on the bonds from i. So the force on each bond's far
 * end is summed first, and atom i takes the opposite. */
#include "ref/potentials/tersoff.h"

#include "ref/lists/partners.h"

typedef struct {
  double value, slope;
} sloped;

/* The gradients of one term of zeta, by the far ends of its two bonds. */
typedef struct {
  mdg_vec3 by_j, by_k;
} gradients;

typedef struct {
  int64_t atom, element;
  mdg_vec3 d, unit;
  double r, inverse_length; /* with the shift, and without it */
  mdg_vec3 force;
  gradients of_zeta; /* as bond k, for the bond j that is being summed */
} bond;

/* Within R + D. */
static sloped cutoff_function(const mdg_tersoff_entry *p, double r) {
  if (r <= p->R - p->D) return (sloped){1, 0};
  const double rate = M_PI_2 / p->D, angle = rate * (r - p->R);
  return (sloped){(1 - sin(angle)) / 2, -rate * cos(angle) / 2};
}

/* The last two terms of g are joined, since each may be 1e7 times their difference. */
static sloped angular_function(const mdg_tersoff_entry *p, double cosine) {
  const double x = cosine - p->cos_theta0, c2 = p->c * p->c, d2 = p->d * p->d, inverse = 1 / (d2 + x * x);
  return (sloped){p->gamma * (1 + c2 / d2 * x * x * inverse), 2 * p->gamma * c2 * x * inverse * inverse};
}

/* LAMMPS's cap on the value keeps zeta finite. */
static sloped exponential(const mdg_tersoff_entry *p, double difference) {
  if (p->lambda3 == 0) return (sloped){1, 0};
  const double x = p->lambda3 * difference, lower_power = p->m == 3 ? x * x : 1;
  const double value = fmin(exp(lower_power * x), 1e30);
  return (sloped){value, p->m * p->lambda3 * lower_power * value};
}

/* Returns what k adds to the zeta of j, and leaves its gradients with k. */
static double zeta_term(const mdg_tersoff_entry *p, const bond *j, bond *k) {
  const double cosine = mdg_dot(j->unit, k->unit);
  const sloped f = cutoff_function(p, k->r), g = angular_function(p, cosine), e = exponential(p, j->r - k->r);
  const double by_cosine = f.value * g.slope * e.value, by_r_j = f.value * g.value * e.slope;
  const double by_r_k = f.slope * g.value * e.value - by_r_j;
  const double across_j = by_cosine * j->inverse_length, across_k = by_cosine * k->inverse_length;
  k->of_zeta.by_j = mdg_add_scaled(mdg_scale(by_r_j - across_j * cosine, j->unit), across_j, k->unit);
  k->of_zeta.by_k = mdg_add_scaled(mdg_scale(by_r_k - across_k * cosine, k->unit), across_k, j->unit);
  return f.value * g.value * e.value;
}

/* b and its slope by zeta. Above 1, z^n may overflow, so z^-1/2 is taken out first. */
static sloped bond_order(const mdg_tersoff_entry *p, double zeta) {
  const double z = p->beta * zeta;
  if (z < 1e-200) return (sloped){1, 0};
  const double lesser = pow(z, z > 1 ? -p->n : p->n);
  const double b = pow(1 + lesser, -0.5 / p->n) / (z > 1 ? sqrt(z) : 1);
  const double saturation = (z > 1 ? 1 : lesser) / (1 + lesser); /* z^n / (1 + z^n) */
  return (sloped){b, -b * saturation / (2 * zeta)};
}

/* Adds f c exp(-lambda r) at a fixed c to the bond's force, and returns that energy. */
static double add_radial(int64_t i, bond *j, mdg_term term, sloped f, double c, double lambda, mdg_ref_tally *tally) {
  const double bare = c * exp(-lambda * j->r);
  const mdg_vec3 force = mdg_scale(bare * (lambda * f.value - f.slope), j->unit);
  j->force = mdg_add(j->force, force);
  if (tally->want_totals) {
    mdg_mat3 virial = {0};
    mdg_add_outer(&virial, 1, j->d, force);
    mdg_ref_tally_term(tally, term, (const int64_t[]){i, j->atom}, 2, f.value * bare, &virial);
  }
  return f.value * bare;
}

static bool is_third(const mdg_tersoff_entry *row, const bond *j, const bond *k) {
  return k != j && row[k->element].R > 0 && k->r < row[k->element].R + row[k->element].D;
}

/* `row` has the entries i-j-k of this i and j. */
static void add_attraction(int64_t i, const mdg_tersoff_entry *row, bond *j, sloped f, bond *bonds, int64_t count,
                           mdg_ref_tally *tally) {
  double zeta = 0;
  for (bond *k = bonds; k < bonds + count; k++)
    if (is_third(row, j, k)) zeta += zeta_term(&row[k->element], j, k);
  const mdg_tersoff_entry *p = &row[j->element];
  const sloped b = bond_order(p, zeta);
  const double energy = add_radial(i, j, MDG_TERM_BOND_ORDER, f, -b.value * p->B / 2, p->lambda2, tally);
  const double by_zeta = energy == 0 ? 0 : energy * b.slope / b.value;
  for (bond *k = bonds; k < bonds + count; k++) {
    if (!is_third(row, j, k)) continue;
    j->force = mdg_add_scaled(j->force, -by_zeta, k->of_zeta.by_j);
    k->force = mdg_add_scaled(k->force, -by_zeta, k->of_zeta.by_k);
    if (!tally->want_totals) continue;
    mdg_mat3 virial = {0};
    mdg_add_outer(&virial, -by_zeta, j->d, k->of_zeta.by_j);
    mdg_add_outer(&virial, -by_zeta, k->d, k->of_zeta.by_k);
    mdg_ref_tally_term(tally, MDG_TERM_BOND_ORDER, (const int64_t[]){i, j->atom, k->atom}, 3, 0, &virial);
  }
}

static void add_centre(const mdg_system *system, int64_t i, bond *bonds, int64_t count, mdg_ref_tally *tally) {
  const mdg_tersoff *model = system->tersoff;
  const int64_t elements = model->element_count, element = model->element_of_type[system->type[i]];
  for (bond *j = bonds; j < bonds + count; j++) {
    const mdg_tersoff_entry *row = &model->entry[(element * elements + j->element) * elements], *p = &row[j->element];
    if (p->R == 0 || j->r >= p->R + p->D) continue;
    const sloped f = cutoff_function(p, j->r);
    if (!mdg_omits(system, MDG_TERM_REPULSIVE))
      (void)add_radial(i, j, MDG_TERM_REPULSIVE, f, p->A / 2, p->lambda1, tally);
    if (!mdg_omits(system, MDG_TERM_BOND_ORDER)) add_attraction(i, row, j, f, bonds, count, tally);
  }
  mdg_vec3 on_centre = {0};
  for (const bond *j = bonds; j < bonds + count; j++) {
    mdg_ref_tally_force(tally, j->atom, j->force);
    on_centre = mdg_sub(on_centre, j->force);
  }
  mdg_ref_tally_force(tally, i, on_centre);
}

static int64_t make_bonds(const mdg_system *system, const mdg_ref_partner *partners, int64_t count, bond *bonds) {
  bond *next = bonds;
  for (const mdg_ref_partner *to = partners; to < partners + count; to++) {
    const int32_t element = system->tersoff->element_of_type[system->type[to->atom]];
    if (element < 0) continue;
    const double length = sqrt(to->r2), inverse = 1 / length;
    *next++ = (bond){to->atom, element, to->d, mdg_scale(inverse, to->d), length + system->tersoff->shift, inverse};
  }
  return next - bonds;
}

static mdg_status evaluate(const mdg_ref_frame *frame, const void *data, int64_t begin, int64_t end,
                           mdg_ref_tally *tally, mdg_error *error) {
  const mdg_system *system = frame->system;
  const double *reach = data;
  for (int64_t i = begin; i < end; i++) {
    if (system->tersoff->element_of_type[system->type[i]] < 0) continue;
    const int64_t room = mdg_ref_row_length(frame, i);
    mdg_ref_partner *partners = mdg_ref_tally_scratch(tally, room, sizeof *partners + sizeof(bond), error);
    if (!partners) return MDG_ERROR_MEMORY;
    bond *bonds = (bond *)(partners + room);
    const int64_t count = mdg_ref_find_partners(frame, i, *reach, partners);
    add_centre(system, i, bonds, make_bonds(system, partners, count, bonds), tally);
  }
  return MDG_OK;
}

static double longest_cutoff(const mdg_tersoff *model) {
  const int64_t n = model->element_count;
  double longest = 0;
  for (const mdg_tersoff_entry *p = model->entry; p < model->entry + n * n * n; p++)
    if (p->R > 0) longest = fmax(longest, p->R + p->D - model->shift);
  return longest;
}

static mdg_status create(mdg_arena *arena, const mdg_ref_frame *frame, void **data, mdg_error *error) {
  double *reach;
  MDG_NEW(arena, reach, 1, error);
  *reach = longest_cutoff(frame->system->tersoff);
  *data = reach;
  return MDG_OK;
}

static double count_flops(const mdg_ref_frame *frame) {
  enum { PER_ENTRY = 8, PER_BOND = 55, PER_TRIPLET = 70 };
  const mdg_system *system = frame->system;
  const double reach = longest_cutoff(system->tersoff);
  const double per_triplet = mdg_omits(system, MDG_TERM_BOND_ORDER) ? 0 : PER_TRIPLET;
  double flops = PER_ENTRY * (double)frame->list.first[system->atom_count];
#pragma omp parallel for num_threads(frame->threads) reduction(+ : flops)
  for (int64_t i = 0; i < system->atom_count; i++) {
    double bonds = 0;
    for (int64_t n = frame->list.first[i]; n < frame->list.first[i + 1]; n++)
      bonds += mdg_norm(mdg_ref_separation(frame, i, frame->list.neighbor[n])) < reach;
    flops += PER_BOND * bonds + per_triplet * bonds * (bonds - 1);
  }
  return flops;
}

uint32_t mdg_ref_tersoff_terms(const mdg_system *system) {
  return system->tersoff ? 1u << MDG_TERM_REPULSIVE | 1u << MDG_TERM_BOND_ORDER : 0;
}

const mdg_ref_potential mdg_ref_tersoff = {.kernel = "tersoff",
                                           .stage = "forces",
                                           .terms = mdg_ref_tersoff_terms,
                                           .create = create,
                                           .evaluate = evaluate,
                                           .flops = count_flops,
                                           .reads = MDG_REF_FULL_LIST};
