/* Lennard-Jones with a cut-off for each pair of types:
 *
 *   E = sum over pairs within their cut-offs of  s {4 epsilon [(sigma / r)^12 - (sigma / r)^6] - offset}
 *
 * where s is the special factor of a bonded pair. The tail is what a uniform fluid has beyond the cut-offs:
 *
 *   E = 2 pi / V  sum over types a, b of  N_a N_b  integral of  phi r^2 dr
 *   W = 2 pi / 3V sum over types a, b of  N_a N_b  integral of -phi' r^3 dr,  on each diagonal element. */
#include "ref/potentials/lj_cut.h"

#include "ref/lists/partners.h"

typedef struct {
  double reach;                    /* the longest cut-off */
  double tail_energy, tail_virial; /* times the volume */
} constants;

typedef struct {
  double energy, force_over_r;
} interaction;

static inline interaction lennard_jones(const mdg_lj_cut_pair *pair, double r2, double weight) {
  if (r2 >= pair->cutoff * pair->cutoff) return (interaction){0, 0};
  const double inverse_r2 = 1 / r2, x2 = pair->sigma * pair->sigma * inverse_r2, x6 = x2 * x2 * x2;
  const double attraction = 4 * weight * pair->epsilon * x6;
  return (interaction){attraction * (x6 - 1) - weight * pair->offset, attraction * (12 * x6 - 6) * inverse_r2};
}

static const mdg_lj_cut_pair *row_of(const mdg_system *system, int64_t i) {
  return &system->lj_cut->pair[(int64_t)system->type[i] * system->type_count];
}

static void tally_pairs(const mdg_system *system, int64_t i, const mdg_ref_partner *partners, int64_t count,
                        double weight, mdg_ref_tally *tally) {
  for (const mdg_ref_partner *to = partners; to < partners + count; to++) {
    const interaction pair = lennard_jones(&row_of(system, i)[system->type[to->atom]], to->r2, weight);
    mdg_mat3 virial = {0};
    mdg_add_outer(&virial, pair.force_over_r, to->d, to->d);
    mdg_ref_tally_term(tally, MDG_TERM_LJ, (const int64_t[]){i, to->atom}, 2, pair.energy, &virial);
  }
}

/* Adds `weight` times each pair's energy, and its derivatives. */
static void add_alike(const mdg_system *system, int64_t i, const mdg_ref_partner *partners, int64_t count,
                      double weight, mdg_ref_tally *tally) {
  const mdg_lj_cut_pair *pairs = row_of(system, i);
  const int32_t *type = system->type;
  mdg_vec3 on_i = {0};
  for (const mdg_ref_partner *to = partners; to < partners + count; to++) {
    const mdg_vec3 on_j = mdg_scale(lennard_jones(&pairs[type[to->atom]], to->r2, weight).force_over_r, to->d);
    on_i = mdg_sub(on_i, on_j);
    mdg_ref_tally_force(tally, to->atom, on_j);
  }
  mdg_ref_tally_force(tally, i, on_i);
  if (tally->want_totals) tally_pairs(system, i, partners, count, weight, tally);
}

/* Bonded partners are taken out first, each with its own factor. */
static void add_pairs(const mdg_ref_frame *frame, int64_t i, mdg_ref_partner *partners, int64_t count, double share,
                      mdg_ref_tally *tally) {
  const mdg_system *system = frame->system;
  for (int64_t n = count - 1; n >= 0 && system->special_first; n--) {
    const int bonds = mdg_ref_bonds_between(frame, i, partners[n].atom, partners[n].d);
    if (!bonds) continue;
    const double factor = system->lj_cut->special_factor[bonds];
    if (factor != 0) add_alike(system, i, &partners[n], 1, share * factor, tally);
    partners[n] = partners[--count];
  }
  add_alike(system, i, partners, count, share, tally);
}

/* Each end of a pair takes half of it. */
static mdg_status add_rows(const mdg_ref_frame *frame, double reach, int64_t begin, int64_t end, mdg_ref_tally *tally,
                           mdg_error *error) {
  for (int64_t i = begin; i < end; i++) {
    mdg_ref_partner *partners = mdg_ref_tally_scratch(tally, mdg_ref_row_length(frame, i), sizeof *partners, error);
    if (!partners) return MDG_ERROR_MEMORY;
    add_pairs(frame, i, partners, mdg_ref_find_partners(frame, i, reach, partners), 0.5, tally);
  }
  return MDG_OK;
}

static mdg_status add_runs(const mdg_ref_frame *frame, double reach, const mdg_ref_half_part *part,
                           mdg_ref_tally *tally, mdg_error *error) {
  const mdg_ref_run *runs = part->runs.items;
  const int32_t *atom = part->partners.items;
  for (const mdg_ref_run *run = runs; run < runs + part->run_count; run++) {
    mdg_ref_partner *partners = mdg_ref_tally_scratch(tally, run->count, sizeof *partners, error), *last = partners;
    if (!partners) return MDG_ERROR_MEMORY;
    const mdg_vec3 centre = mdg_sub(frame->position[run->atom], mdg_ref_image_shift(frame, run->image));
    for (const int32_t *end = atom + run->count; atom < end; atom++)
      last = mdg_ref_keep_partner(last, *atom, mdg_sub(frame->position[*atom], centre), reach * reach);
    add_pairs(frame, run->atom, partners, last - partners, 1, tally);
  }
  return MDG_OK;
}

static void tally_tail(const mdg_ref_frame *frame, const constants *c, int64_t begin, int64_t end,
                       mdg_ref_tally *tally) {
  const double per_atom = 1 / (mdg_determinant(&frame->box.edges) * (double)frame->system->atom_count);
  mdg_mat3 virial = {0};
  for (int a = 0; a < 3; a++) virial.at[a][a] = per_atom * c->tail_virial;
  for (int64_t i = begin; i < end; i++) {
    mdg_ref_tally_force(tally, i, mdg_vec(0, 0, 0));
    mdg_ref_tally_term(tally, MDG_TERM_DISPERSION, &i, 1, per_atom * c->tail_energy, &virial);
  }
}

static mdg_status evaluate(const mdg_ref_frame *frame, const void *data, int64_t begin, int64_t end,
                           mdg_ref_tally *tally, mdg_error *error) {
  const constants *c = data;
  if (tally->want_totals && frame->system->lj_cut->tail && !mdg_omits(frame->system, MDG_TERM_DISPERSION))
    tally_tail(frame, c, begin, end, tally);
  if (mdg_omits(frame->system, MDG_TERM_LJ)) return MDG_OK;
  if (frame->list.first) return add_rows(frame, c->reach, begin, end, tally, error);
  const mdg_ref_half_list *list = frame->half_list;
  for (int p = list->first_part[tally->share]; p < list->first_part[tally->share + 1]; p++)
    MDG_TRY(add_runs(frame, c->reach, &list->part[p], tally, error));
  return MDG_OK;
}

static mdg_status create(mdg_arena *arena, const mdg_ref_frame *frame, void **data, mdg_error *error) {
  const mdg_system *system = frame->system;
  const int64_t types = system->type_count;
  constants *c;
  double *count;
  MDG_NEW(arena, c, 1, error);
  MDG_NEW(arena, count, types, error);
  for (int64_t i = 0; i < system->atom_count; i++) count[system->type[i]]++;
  for (int64_t n = 0; n < types * types; n++) {
    const mdg_lj_cut_pair *pair = &system->lj_cut->pair[n];
    if (pair->cutoff == 0) continue;
    const double x6 = pow(pair->sigma / pair->cutoff, 6);
    const double scale = 8 * M_PI / 9 * count[n / types] * count[n % types] * pair->epsilon * pow(pair->cutoff, 3) * x6;
    c->tail_energy += scale * (x6 - 3);
    c->tail_virial += scale * (4 * x6 - 6);
    c->reach = fmax(c->reach, pair->cutoff);
  }
  *data = c;
  return MDG_OK;
}

/* Takes the entries in range to be the cut-off's share of the list's volume. */
static double count_flops(const mdg_ref_frame *frame) {
  enum { PER_ENTRY = 8, PER_PAIR = 21 };
  const mdg_system *system = frame->system;
  const double in_range = pow(system->cutoff / (system->cutoff + system->skin), system->planar ? 2 : 3);
  return (double)mdg_ref_list_entries(frame) * (PER_ENTRY + PER_PAIR * in_range);
}

uint32_t mdg_ref_lj_cut_terms(const mdg_system *system) {
  if (!system->lj_cut) return 0;
  return 1u << MDG_TERM_LJ | (system->lj_cut->tail ? 1u << MDG_TERM_DISPERSION : 0);
}

const mdg_ref_potential mdg_ref_lj_cut = {.kernel = "lj_cut",
                                          .stage = "forces",
                                          .terms = mdg_ref_lj_cut_terms,
                                          .create = create,
                                          .evaluate = evaluate,
                                          .flops = count_flops,
                                          .reads = MDG_REF_EITHER_LIST};
