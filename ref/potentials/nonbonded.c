/* An atom's partners are taken in batches: those in range are collected, each term runs over all of them, and the
 * results are added to the atoms. Short plain loops let the processor overlap the pairs. */
#include "ref/potentials/nonbonded.h"

#include "ref/potentials/nonbonded_forms.h"

typedef struct {
  mdg_nonbonded form;
  mdg_ref_modified_power six, twelve;
  double *mesh_c6;           /* [type][type]; NULL without LJ-PME */
  double mesh_shift;         /* h at the cut-off, with the potential shift */
  mdg_ref_erfc_series *erfc; /* NULL without Ewald */
  bool has_lj, has_coulomb;
} constants;

enum { BATCH = 256 };

typedef struct {
  int32_t atom, count;
  int32_t partner[BATCH]; /* as in the list */
  mdg_vec3 separation[BATCH];
  double r2[BATCH], push[BATCH], lj[BATCH], coulomb[BATCH];
} batch;

static mdg_status create(mdg_arena *arena, const mdg_ref_frame *frame, void **data, mdg_error *error) {
  const mdg_system *system = frame->system;
  const mdg_nonbonded *form = system->nonbonded;
  constants *c;
  MDG_NEW(arena, c, 1, error);
  *c = (constants){.form = *form, .six = mdg_ref_modify_power(form, 6), .twelve = mdg_ref_modify_power(form, 12)};
  c->has_lj = !mdg_omits(system, MDG_TERM_LJ);
  for (int64_t i = 0; i < system->atom_count; i++) c->has_coulomb |= system->charge[i] != 0;
  c->has_coulomb &= !mdg_omits(system, MDG_TERM_COULOMB);
  if (form->coulomb == MDG_EWALD)
    MDG_TRY(mdg_ref_erfc_expand(arena, form->beta * form->coulomb_cutoff, &c->erfc, error));
  *data = c;
  if (!form->lj_mesh || !c->has_lj) return MDG_OK;

  const int64_t types = system->type_count;
  MDG_NEW(arena, c->mesh_c6, types * types, error);
  for (int64_t s = 0; s < types; s++) {
    const mdg_ref_mesh_type one = mdg_ref_mesh_type_of(form->lj_mesh, form->lj[s * types + s]);
    for (int64_t t = 0; t < types; t++) {
      const mdg_ref_mesh_type other = mdg_ref_mesh_type_of(form->lj_mesh, form->lj[t * types + t]);
      c->mesh_c6[s * types + t] = one.weight * other.weight * pow(one.sigma + other.sigma, 6);
    }
  }
  if (form->lj_modifier == MDG_LJ_POTENTIAL_SHIFT)
    c->mesh_shift = mdg_ref_smooth_dispersion(form->lj_beta, form->lj_cutoff * form->lj_cutoff).energy;
  return MDG_OK;
}

static void start_with_lj(const mdg_system *system, const constants *c, batch *restrict b) {
  const mdg_lj *row = c->form.lj + (int64_t)system->type[b->atom] * system->type_count;
  const double cutoff2 = c->has_lj ? c->form.lj_cutoff * c->form.lj_cutoff : 0;
  for (int n = 0; n < b->count; n++) {
    mdg_ref_radial v = {0, 0};
    if (b->partner[n] >= 0 && b->r2[n] < cutoff2) {
      const mdg_lj lj = row[system->type[b->partner[n]]];
      if (lj.c12 != 0 || lj.c6 != 0) v = mdg_ref_lj(&c->form, &c->six, &c->twelve, lj, b->r2[n]);
    }
    b->lj[n] = v.energy;
    b->push[n] = v.push;
    b->coulomb[n] = 0;
  }
}

static void take_back_lj_mesh(const mdg_system *system, const constants *c, batch *restrict b) {
  const double *row = c->mesh_c6 + (int64_t)system->type[b->atom] * system->type_count;
  for (int n = 0; n < b->count; n++) {
    const double c6 = row[system->type[mdg_ref_partner_atom(b->partner[n])]];
    if (c6 == 0 || b->r2[n] >= c->form.lj_cutoff * c->form.lj_cutoff) continue;
    const mdg_ref_radial h = mdg_ref_smooth_dispersion(c->form.lj_beta, b->r2[n]);
    b->lj[n] += c6 * (h.energy - (b->partner[n] < 0 ? 0 : c->mesh_shift));
    b->push[n] += c6 * h.push;
  }
}

static void add_coulomb(const mdg_system *system, const constants *c, batch *restrict b) {
  const double scaled_charge = c->form.coulomb_factor * system->charge[b->atom];
  for (int n = 0; n < b->count; n++) {
    const double product = scaled_charge * system->charge[mdg_ref_partner_atom(b->partner[n])];
    if (product == 0) continue;
    const mdg_ref_radial v =
        b->partner[n] < 0 ? mdg_ref_excluded_coulomb(&c->form, b->r2[n]) : mdg_ref_coulomb(&c->form, c->erfc, b->r2[n]);
    b->coulomb[n] = product * v.energy;
    b->push[n] += product * v.push;
  }
}

static void keep_owned_share(const mdg_ref_frame *frame, batch *b) {
  const int64_t begin = frame->owned_first, end = begin + frame->owned_count;
  for (int n = 0; n < b->count; n++) {
    const int32_t i = b->atom, j = mdg_ref_partner_atom(b->partner[n]);
    const double share = 0.5 * ((i >= begin && i < end) + (j >= begin && j < end));
    b->lj[n] *= share;
    b->coulomb[n] *= share;
    b->push[n] *= share;
  }
}

static void tally_forces(const batch *restrict b, const mdg_ref_tally *restrict tally) {
  mdg_vec3 on_centre = {0};
  for (int n = 0; n < b->count; n++) {
    const mdg_vec3 force = mdg_scale(b->push[n], b->separation[n]);
    mdg_ref_tally_force(tally, mdg_ref_partner_atom(b->partner[n]), force);
    on_centre = mdg_sub(on_centre, force);
  }
  mdg_ref_tally_force(tally, b->atom, on_centre);
}

static void tally_totals(const batch *b, mdg_ref_tally *tally) {
  double lj = 0, coulomb = 0;
  mdg_mat3 virial = {0};
  for (int n = 0; n < b->count; n++) {
    const int32_t j = mdg_ref_partner_atom(b->partner[n]);
    lj += b->lj[n];
    coulomb += b->coulomb[n];
    mdg_add_outer(&virial, b->push[n], b->separation[n], b->separation[n]);
    if (tally->atom_energy) tally->atom_energy[j] += (b->lj[n] + b->coulomb[n]) / 2;
    if (tally->atom_virial) mdg_add_outer(&tally->atom_virial[j], b->push[n] / 2, b->separation[n], b->separation[n]);
  }
  tally->energy[MDG_TERM_LJ] += lj;
  tally->energy[MDG_TERM_COULOMB] += coulomb;
  mdg_ref_tally_virial(tally, &virial);
  if (tally->atom_energy) tally->atom_energy[b->atom] += (lj + coulomb) / 2;
  if (tally->atom_virial) mdg_add_matrix(&tally->atom_virial[b->atom], 0.5, &virial);
}

static void finish_batch(const mdg_ref_frame *frame, const constants *c, batch *b, mdg_ref_tally *tally) {
  if (!b->count) return;
  start_with_lj(frame->system, c, b);
  if (c->mesh_c6) take_back_lj_mesh(frame->system, c, b);
  if (c->has_coulomb) add_coulomb(frame->system, c, b);
  if (frame->owned_count < frame->system->atom_count) keep_owned_share(frame, b);
  tally_forces(b, tally);
  if (tally->want_totals) tally_totals(b, tally);
  b->count = 0;
}

static void collect(const mdg_ref_frame *frame, mdg_vec3 shift, const int32_t *partner, int count, batch *restrict b) {
  const double cutoff2 = frame->system->nonbonded->coulomb_cutoff * frame->system->nonbonded->coulomb_cutoff;
  const mdg_vec3 centre = mdg_sub(frame->position[b->atom], shift);
  int kept = b->count;
  for (int n = 0; n < count; n++) {
    const mdg_vec3 d = mdg_sub(frame->position[mdg_ref_partner_atom(partner[n])], centre);
    b->partner[kept] = partner[n];
    b->separation[kept] = d;
    b->r2[kept] = mdg_dot(d, d);
    kept += b->r2[kept] < cutoff2;
  }
  b->count = kept;
}

static void evaluate_part(const mdg_ref_frame *frame, const constants *c, const mdg_ref_half_part *part, batch *b,
                          mdg_ref_tally *tally) {
  const int32_t *partner = part->partners.items;
  for (int64_t r = 0; r < part->run_count; r++) {
    const mdg_ref_run *run = (const mdg_ref_run *)part->runs.items + r;
    for (int left = run->count, taken; left > 0; left -= taken, partner += taken) {
      if (run->atom != b->atom || b->count > BATCH / 2) finish_batch(frame, c, b, tally);
      b->atom = run->atom;
      taken = left < BATCH - b->count ? left : BATCH - b->count;
      collect(frame, mdg_ref_image_shift(frame, run->image), partner, taken, b);
    }
  }
  finish_batch(frame, c, b, tally);
}

/* The terms of each atom with itself, which have no force. */
static void tally_self_terms(const mdg_ref_frame *frame, const constants *c, int64_t begin, int64_t end,
                             mdg_ref_tally *tally) {
  const mdg_system *system = frame->system;
  const double coulomb = c->has_coulomb ? c->form.coulomb_factor * mdg_ref_excluded_coulomb(&c->form, 0).energy / 2 : 0;
  const double lj = mdg_ref_smooth_dispersion(c->form.lj_beta, 0).energy / 2;
  for (int64_t i = begin; i < end; i++) {
    const double c6 = c->mesh_c6 ? c->mesh_c6[(int64_t)system->type[i] * (system->type_count + 1)] : 0;
    mdg_ref_tally_force(tally, i, mdg_vec(0, 0, 0));
    mdg_ref_tally_energy(tally, MDG_TERM_COULOMB, i, coulomb * system->charge[i] * system->charge[i]);
    mdg_ref_tally_energy(tally, MDG_TERM_LJ, i, lj * c6);
  }
}

/* The dispersion correction, which has no force. */
static mdg_status tally_tail(const mdg_ref_frame *frame, const void *data, int64_t begin, int64_t end,
                             mdg_ref_tally *tally, mdg_error *error) {
  (void)data, (void)error;
  if (!tally->want_totals || mdg_omits(frame->system, MDG_TERM_DISPERSION)) return MDG_OK;
  const mdg_nonbonded *form = frame->system->nonbonded;
  const double density = (double)frame->system->atom_count / mdg_determinant(&frame->box.edges);
  const double energy = form->dispersion_energy * density + form->dispersion_constant;
  mdg_mat3 virial = {0};
  for (int a = 0; a < 3; a++) virial.at[a][a] = form->dispersion_virial * density;
  for (int64_t i = begin; i < end; i++) {
    mdg_ref_tally_force(tally, i, mdg_vec(0, 0, 0));
    mdg_ref_tally_term(tally, MDG_TERM_DISPERSION, &i, 1, energy, &virial);
  }
  return MDG_OK;
}

static mdg_status evaluate(const mdg_ref_frame *frame, const void *data, int64_t begin, int64_t end,
                           mdg_ref_tally *tally, mdg_error *error) {
  const mdg_ref_half_list *list = frame->half_list;
  batch b = {0};
  for (int p = list->first_part[tally->share]; p < list->first_part[tally->share + 1]; p++)
    evaluate_part(frame, data, &list->part[p], &b, tally);
  if (tally->want_totals) tally_self_terms(frame, data, begin, end, tally);
  return tally_tail(frame, data, begin, end, tally, error);
}

/* Takes the entries in range to be the cut-off's share of the list's volume. */
static double count_flops(const mdg_ref_frame *frame) {
  enum { PER_ENTRY = 8, LJ = 18, SWITCH = 14, LJ_MESH = 18, REACTION_FIELD = 9, EWALD = 16 };
  const mdg_system *system = frame->system;
  const mdg_nonbonded *form = system->nonbonded;
  const double lj = LJ + (form->lj_modifier >= MDG_LJ_FORCE_SWITCH ? SWITCH : 0) + (form->lj_mesh ? LJ_MESH : 0);
  const double coulomb = form->coulomb == MDG_EWALD ? EWALD : REACTION_FIELD;
  const double per_pair =
      (mdg_omits(system, MDG_TERM_LJ) ? 0 : lj) + (mdg_omits(system, MDG_TERM_COULOMB) ? 0 : coulomb);
  const double in_range = pow(system->cutoff / (system->cutoff + system->skin), 3);
  return (double)frame->half_list->entries * (PER_ENTRY + in_range * per_pair);
}

static double count_bytes(const mdg_ref_frame *frame) {
  return (double)frame->system->atom_count * (2 * sizeof(mdg_vec3) + sizeof(double) + sizeof(int32_t)) +
         (double)frame->half_list->entries * sizeof(int32_t);
}

static uint32_t pair_terms(const mdg_system *system) {
  return system->nonbonded ? 1u << MDG_TERM_LJ | 1u << MDG_TERM_COULOMB : 0;
}

uint32_t mdg_ref_nonbonded_terms(const mdg_system *system) {
  const mdg_nonbonded *form = system->nonbonded;
  if (!form) return 0;
  const bool has_tail = form->dispersion_energy != 0 || form->dispersion_virial != 0 || form->dispersion_constant != 0;
  return pair_terms(system) | (has_tail ? 1u << MDG_TERM_DISPERSION : 0);
}

const mdg_ref_potential mdg_ref_nonbonded = {.kernel = "pair",
                                             .stage = "nonbonded",
                                             .terms = pair_terms,
                                             .create = create,
                                             .evaluate = evaluate,
                                             .flops = count_flops,
                                             .bytes = count_bytes,
                                             .reads = MDG_REF_HALF_LIST};

/* The pair kernel adds the dispersion correction. Only where that does not run has it a kernel of its own. */
static uint32_t lone_tail(const mdg_system *system) {
  const uint32_t pairs = pair_terms(system);
  return pairs & ~system->omitted_terms ? 0 : mdg_ref_nonbonded_terms(system) & ~pairs;
}

static double tail_flops(const mdg_ref_frame *frame) { return (double)frame->system->atom_count; }

const mdg_ref_potential mdg_ref_dispersion = {
    .kernel = "dispersion", .stage = "nonbonded", .terms = lone_tail, .evaluate = tally_tail, .flops = tail_flops};
