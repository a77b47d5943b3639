/* The sum of the bonded terms. bonded_forms.c has each kind's energy.
 *
 * A term's atoms form a chain, and its energy depends only on the links b_k = x_(k+1) - x_k. With G_k = dV/db_k, atom
 * k feels G_k - G_(k-1) and the virial is -sum b_k G_k. A term belongs to its first atom. */
#include "ref/potentials/bonded.h"

#include "ref/potentials/bonded_forms.h"

/* `link` less whole edges. The edges are lower triangular, so z settles the count of c, then y that of b. */
static mdg_vec3 shortest_link(const mdg_mat3 *edges, mdg_vec3 link) {
  for (int axis = 2; axis >= 0; axis--)
    link = mdg_add_scaled(link, -rint(link.at[axis] / edges->at[axis][axis]), edges->row[axis]);
  return link;
}

static uint32_t terms_of(const mdg_bonded *term) {
  return 1u << mdg_bonded_term(term->kind) | (term->kind == MDG_PAIR_14 ? 1u << MDG_TERM_COULOMB_14 : 0);
}

static bool is_kept(const mdg_system *system, const mdg_bonded *term) {
  return terms_of(term) & ~system->omitted_terms;
}

static void add_term(const mdg_ref_frame *frame, const mdg_ref_cmap *cmap, const mdg_bonded *term,
                     mdg_ref_tally *tally) {
  const int count = mdg_ref_bonded_forms[term->kind].atoms;
  mdg_ref_chain c = {.system = frame->system, .cmap = cmap};
  for (int k = 0; k + 1 < count; k++)
    c.link[k] =
        shortest_link(&frame->box.edges, mdg_sub(frame->position[term->atom[k + 1]], frame->position[term->atom[k]]));
  const double energy = mdg_ref_bonded_forms[term->kind].energy(term->parameter, &c);
  for (int k = 0; k + 1 < count; k++) {
    mdg_ref_tally_force(tally, term->atom[k], c.gradient[k]);
    mdg_ref_tally_force(tally, term->atom[k + 1], mdg_scale(-1, c.gradient[k]));
  }

  if (!tally->want_totals) return;
  int64_t atoms[MDG_REF_CHAIN];
  for (int k = 0; k < MDG_REF_CHAIN; k++) atoms[k] = term->atom[k];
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
    if (is_kept(frame->system, &topology->bonded[n])) flops += mdg_ref_bonded_forms[topology->bonded[n].kind].flops;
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
