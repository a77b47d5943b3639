/* The bonded terms, as the GROMACS reference manual defines them. docs/bonded.md has the equations.
 *
 * A term's atoms form a chain, and its energy depends only on the links b_k = x_(k+1) - x_k. With G_k = dV/db_k, atom
 * k feels G_k - G_(k-1) and the virial is -sum b_k G_k. A term belongs to its first atom. */
#include "ref/potentials/bonded.h"

#include "ref/potentials/cmap.h"

enum { MAX_ATOMS = 5 };

typedef struct {
  mdg_vec3 link[MAX_ATOMS - 1], gradient[MAX_ATOMS - 1];
  double coulomb; /* the part of a 1-4 pair that is counted apart */
  const mdg_system *system;
  const mdg_ref_cmap *cmap;
} chain;

/* `link` less whole edges. The edges are lower triangular, so z settles the count of c, then y that of b. */
static mdg_vec3 shortest_link(const mdg_mat3 *edges, mdg_vec3 link) {
  for (int axis = 2; axis >= 0; axis--)
    link = mdg_add_scaled(link, -rint(link.at[axis] / edges->at[axis][axis]), edges->row[axis]);
  return link;
}

/* A gradient has no direction where its denominator vanishes; such a term exerts no force. */
static double quotient(double numerator, double denominator) { return denominator == 0 ? 0 : numerator / denominator; }

static void add_gradient(chain *c, int link, double factor, mdg_vec3 direction) {
  c->gradient[link] = mdg_add_scaled(c->gradient[link], factor, direction);
}

/* A harmonic spring across the first `links` links. */
static double spring(chain *c, int links, double length, double k) {
  const mdg_vec3 span = links == 1 ? c->link[0] : mdg_add(c->link[0], c->link[1]);
  const double r = mdg_norm(span), stretch = r - length;
  for (int link = 0; link < links; link++) add_gradient(c, link, quotient(k * stretch, r), span);
  return k * stretch * stretch / 2;
}

static double harmonic_bond(const double *p, chain *c) { return spring(c, 1, p[0], p[1]); }

static double quartic_bond(const double *p, chain *c) {
  const double excess = mdg_dot(c->link[0], c->link[0]) - p[0] * p[0];
  add_gradient(c, 0, p[1] * excess, c->link[0]);
  return p[1] * excess * excess / 4;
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
static double bend_angle(const chain *c) {
  return atan2(mdg_norm(mdg_cross(c->link[0], c->link[1])), -mdg_dot(c->link[0], c->link[1]));
}

/* Adds `slope` times the gradient of the angle, which lies in its plane and across each link. */
static void bend(chain *c, double slope) {
  const mdg_vec3 u = c->link[0], v = c->link[1], normal = mdg_cross(u, v);
  const double area = mdg_norm(normal);
  add_gradient(c, 0, quotient(slope, area * mdg_dot(u, u)), mdg_cross(normal, u));
  add_gradient(c, 1, quotient(slope, area * mdg_dot(v, v)), mdg_cross(v, normal));
}

static double harmonic_angle(const double *p, chain *c) {
  const double excess = bend_angle(c) - p[0];
  bend(c, p[1] * excess);
  return p[1] * excess * excess / 2;
}

static double cosine_angle(const double *p, chain *c) {
  const double theta = bend_angle(c), excess = cos(theta) - cos(p[0]);
  bend(c, -p[1] * excess * sin(theta));
  return p[1] * excess * excess / 2;
}

static double urey_bradley(const double *p, chain *c) { return harmonic_angle(p, c) + spring(c, 2, p[2], p[3]); }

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
  const double psi = dihedral_angle(c, 0) - M_PI, cosine = cos(psi);
  double energy = 0, by_cosine = 0;
  for (int n = 5; n >= 0; n--) {
    by_cosine = by_cosine * cosine + energy;
    energy = energy * cosine + p[n];
  }
  twist(c, 0, -by_cosine * sin(psi));
  return energy;
}

static double correction_map(const double *p, chain *c) {
  const double angle[2] = {dihedral_angle(c, 0), dihedral_angle(c, 1)};
  double slope[2];
  const double energy = mdg_ref_cmap_energy(c->cmap, (int64_t)p[0], angle, slope);
  for (int k = 0; k < 2; k++) twist(c, k, slope[k]);
  return energy;
}

static const struct {
  double (*energy)(const double *parameter, chain *c); /* also adds to the chain's gradient */
  int atoms, flops;
} kinds[MDG_BONDED_KINDS] = {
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
};

static uint32_t terms_of(const mdg_bonded *term) {
  return 1u << mdg_bonded_term(term->kind) | (term->kind == MDG_PAIR_14 ? 1u << MDG_TERM_COULOMB_14 : 0);
}

static bool is_kept(const mdg_system *system, const mdg_bonded *term) {
  return terms_of(term) & ~system->omitted_terms;
}

static void add_term(const mdg_ref_frame *frame, const mdg_ref_cmap *cmap, const mdg_bonded *term,
                     mdg_ref_tally *tally) {
  const int count = kinds[term->kind].atoms;
  chain c = {.system = frame->system, .cmap = cmap};
  for (int k = 0; k + 1 < count; k++)
    c.link[k] =
        shortest_link(&frame->box.edges, mdg_sub(frame->position[term->atom[k + 1]], frame->position[term->atom[k]]));
  const double energy = kinds[term->kind].energy(term->parameter, &c);
  for (int k = 0; k + 1 < count; k++) {
    mdg_ref_tally_force(tally, term->atom[k], c.gradient[k]);
    mdg_ref_tally_force(tally, term->atom[k + 1], mdg_scale(-1, c.gradient[k]));
  }

  if (!tally->want_totals) return;
  int64_t atoms[MAX_ATOMS];
  for (int k = 0; k < MAX_ATOMS; k++) atoms[k] = term->atom[k];
  mdg_mat3 virial = {0};
  for (int k = 0; k + 1 < count; k++) mdg_add_outer(&virial, -1, c.link[k], c.gradient[k]);
  mdg_ref_tally_term(tally, mdg_bonded_term(term->kind), atoms, count, energy, &virial);
  if (term->kind == MDG_PAIR_14)
    mdg_ref_tally_term(tally, MDG_TERM_COULOMB_14, atoms, count, c.coulomb, &(mdg_mat3){0});
}

static mdg_status evaluate(const mdg_ref_frame *frame, const void *data, int64_t begin, int64_t end,
                           mdg_ref_tally *tally, mdg_error *error) {
  (void)error;
  const mdg_topology *topology = frame->system->topology;
  for (int64_t n = 0; n < topology->bonded_count; n++) {
    const mdg_bonded *term = &topology->bonded[n];
    if (term->atom[0] >= begin && term->atom[0] < end && is_kept(frame->system, term))
      add_term(frame, data, term, tally);
  }
  return MDG_OK;
}

static mdg_status create(mdg_arena *arena, const mdg_ref_frame *frame, void **data, mdg_error *error) {
  mdg_ref_cmap *cmap;
  MDG_NEW(arena, cmap, 1, error);
  *data = cmap;
  return mdg_ref_cmap_create(arena, frame->system->topology, cmap, error);
}

static double count_flops(const mdg_ref_frame *frame) {
  const mdg_topology *topology = frame->system->topology;
  double flops = 0;
  for (int64_t n = 0; n < topology->bonded_count; n++)
    if (is_kept(frame->system, &topology->bonded[n])) flops += kinds[topology->bonded[n].kind].flops;
  return flops;
}

uint32_t mdg_ref_bonded_terms(const mdg_system *system) {
  uint32_t found = 0;
  for (int64_t n = 0; system->topology && n < system->topology->bonded_count; n++)
    found |= terms_of(&system->topology->bonded[n]);
  return found;
}

const mdg_ref_potential mdg_ref_bonded = {.kernel = "bonded",
                                          .stage = "bonded",
                                          .terms = mdg_ref_bonded_terms,
                                          .create = create,
                                          .evaluate = evaluate,
                                          .flops = count_flops};
