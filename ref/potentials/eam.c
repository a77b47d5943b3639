/* The embedded-atom method of Daw and Baskes, Phys. Rev. B 29, 6443 (1984), with densities by pair of types as Finnis
 * and Sinclair have them:
 *
 *   E = sum over i of  F_i(rho_i) + sum over j of phi_ij(r_ij) / 2,     rho_i = sum over j of rho_ij(r_ij)
 *
 * F, rho and r phi are cubic splines of tables; docs/eam.md has their slopes and their ends. An atom's energy depends
 * only on the bonds from it. So each bond's far end gets its force from that energy, and the atom takes the opposite.
 */
#include "ref/potentials/eam.h"

#include "ref/lists/partners.h"

/* c[0] + c[1] t + c[2] t^2 + c[3] t^3, with t from 0 to 1 between two knots. */
typedef struct {
  double c[4];
} cubic;

typedef struct {
  double inverse_spacing, last_piece;
  cubic *piece;
} spline;

typedef struct {
  int64_t piece;
  double t;
} place;

/* Before the start the first piece goes on. Past the end, the value and the slope stay those at the end. */
static inline place locate(const spline *s, double x) {
  const double knots = x * s->inverse_spacing, below_end = knots < s->last_piece ? knots : s->last_piece;
  const int64_t piece = (int64_t)(below_end > 0 ? below_end : 0);
  const double t = knots - (double)piece;
  return (place){piece, t > 1 ? 1 : t};
}

static inline double value_at(const spline *s, place at) {
  const double *c = s->piece[at.piece].c;
  return ((c[3] * at.t + c[2]) * at.t + c[1]) * at.t + c[0];
}

static inline double slope_at(const spline *s, place at) {
  const double *c = s->piece[at.piece].c;
  return ((3 * c[3] * at.t + 2 * c[2]) * at.t + c[1]) * s->inverse_spacing;
}

/* What a partner adds to the atom's density and energy. The slopes are by r, and over r. */
typedef struct {
  double density_slope, half_phi, half_phi_slope;
} bond;

/* Fills in each bond, and returns the density. */
static double sum_density(const mdg_system *system, const spline *splines, int64_t i,
                          const mdg_ref_partner *restrict partners, bond *restrict bonds, int64_t count) {
  const mdg_eam_pair *pairs = &system->eam->pair[(int64_t)system->type[i] * system->type_count];
  const double half = mdg_omits(system, MDG_TERM_EAM_PAIR) ? 0 : 0.5;
  double density = 0;
  for (int64_t n = 0; n < count; n++) {
    const mdg_eam_pair *pair = &pairs[system->type[partners[n].atom]];
    if (partners[n].r2 >= pair->cutoff * pair->cutoff) {
      bonds[n] = (bond){0};
      continue;
    }
    const spline *rho = &splines[pair->density], *r_phi = &splines[pair->r_phi];
    const double r = sqrt(partners[n].r2), inverse_r = 1 / r;
    const place at = locate(rho, r);
    const double phi = value_at(r_phi, at) * inverse_r, phi_slope = (slope_at(r_phi, at) - phi) * inverse_r;
    density += value_at(rho, at);
    bonds[n] = (bond){slope_at(rho, at) * inverse_r, half * phi, half * phi_slope * inverse_r};
  }
  return density;
}

/* Adds F, and returns F'. */
static double embed(const mdg_system *system, const spline *splines, int64_t i, double density, mdg_ref_tally *tally) {
  if (mdg_omits(system, MDG_TERM_EMBEDDING)) return 0;
  const mdg_eam_type *type = &system->eam->type[system->type[i]];
  const spline *embedding = &splines[type->embedding];
  const place at = locate(embedding, density);
  const double slope = slope_at(embedding, at);
  if (tally->want_totals)
    mdg_ref_tally_energy(tally, MDG_TERM_EMBEDDING, i,
                         value_at(embedding, at) + slope * fmax(density - type->density_limit, 0));
  return slope;
}

static void tally_bond(mdg_ref_tally *tally, int64_t i, const mdg_ref_partner *to, double energy, mdg_vec3 force) {
  mdg_mat3 virial = {0};
  mdg_add_outer(&virial, 1, to->d, force);
  mdg_ref_tally_term(tally, MDG_TERM_EAM_PAIR, (const int64_t[]){i, to->atom}, 2, energy, &virial);
}

typedef struct {
  spline *splines; /* by table */
  double reach;    /* the longest cut-off */
} constants;

static mdg_status evaluate(const mdg_ref_frame *frame, const void *data, int64_t begin, int64_t end,
                           mdg_ref_tally *tally, mdg_error *error) {
  const mdg_system *system = frame->system;
  const constants *c = data;
  for (int64_t i = begin; i < end; i++) {
    if (system->eam->type[system->type[i]].embedding < 0) continue;
    const int64_t room = mdg_ref_row_length(frame, i);
    mdg_ref_partner *partners = mdg_ref_tally_scratch(tally, room, sizeof *partners + sizeof(bond), error);
    if (!partners) return MDG_ERROR_MEMORY;
    bond *bonds = (bond *)(partners + room);
    const int64_t count = mdg_ref_find_partners(frame, i, c->reach, partners);
    const double density = sum_density(system, c->splines, i, partners, bonds, count);
    const double embedding_slope = embed(system, c->splines, i, density, tally);

    mdg_vec3 on_centre = {0};
    for (int64_t n = 0; n < count; n++) {
      const mdg_vec3 force =
          mdg_scale(-embedding_slope * bonds[n].density_slope - bonds[n].half_phi_slope, partners[n].d);
      mdg_ref_tally_force(tally, partners[n].atom, force);
      on_centre = mdg_sub(on_centre, force);
      if (tally->want_totals) tally_bond(tally, i, &partners[n], bonds[n].half_phi, force);
    }
    mdg_ref_tally_force(tally, i, on_centre);
  }
  return MDG_OK;
}

/* By t: from five points, from three next to an end, and from two at it. */
static double knot_slope(const mdg_eam_table *table, int32_t k) {
  const double *y = table->value;
  const int32_t last = table->count - 1;
  if (k == 0) return y[1] - y[0];
  if (k == last) return y[k] - y[k - 1];
  if (k == 1 || k == last - 1) return (y[k + 1] - y[k - 1]) / 2;
  return ((y[k - 2] - y[k + 2]) + 8 * (y[k + 1] - y[k - 1])) / 12;
}

static mdg_status make_spline(mdg_arena *arena, const mdg_eam_table *table, spline *s, mdg_error *error) {
  *s = (spline){.inverse_spacing = 1 / table->spacing, .last_piece = table->count - 2};
  MDG_NEW(arena, s->piece, table->count - 1, error);
  for (int32_t k = 0; k < table->count - 1; k++) {
    const double rise = table->value[k + 1] - table->value[k];
    const double left = knot_slope(table, k), right = knot_slope(table, k + 1);
    s->piece[k] = (cubic){{table->value[k], left, 3 * rise - 2 * left - right, left + right - 2 * rise}};
  }
  return MDG_OK;
}

static mdg_status create(mdg_arena *arena, const mdg_ref_frame *frame, void **data, mdg_error *error) {
  const mdg_eam *eam = frame->system->eam;
  const int64_t types = frame->system->type_count;
  constants *c;
  MDG_NEW(arena, c, 1, error);
  MDG_NEW(arena, c->splines, eam->table_count, error);
  for (int32_t t = 0; t < eam->table_count; t++) MDG_TRY(make_spline(arena, &eam->table[t], &c->splines[t], error));
  for (int64_t n = 0; n < types * types; n++) c->reach = fmax(c->reach, eam->pair[n].cutoff);
  *data = c;
  return MDG_OK;
}

/* Takes the entries in range to be the cut-off's share of the list's volume. */
static double count_flops(const mdg_ref_frame *frame) {
  enum { PER_ENTRY = 8, PER_BOND = 48 };
  const mdg_system *system = frame->system;
  const double in_range = pow(system->cutoff / (system->cutoff + system->skin), system->planar ? 2 : 3);
  return (double)frame->list.first[system->atom_count] * (PER_ENTRY + PER_BOND * in_range);
}

uint32_t mdg_ref_eam_terms(const mdg_system *system) {
  return system->eam ? 1u << MDG_TERM_EMBEDDING | 1u << MDG_TERM_EAM_PAIR : 0;
}

const mdg_ref_potential mdg_ref_eam = {.kernel = "eam",
                                       .stage = "forces",
                                       .terms = mdg_ref_eam_terms,
                                       .create = create,
                                       .evaluate = evaluate,
                                       .flops = count_flops,
                                       .reads = MDG_REF_FULL_LIST};
