/* Pair style lj/cut: its coefficients, mixing, shift and tail, and their writing. */
#include "harness/engines/lammps/pair.h"

typedef struct {
  mdg_lj_cut_pair pair;
  bool is_given; /* and not left to mixing */
} coefficients;

typedef struct {
  double cutoff;
  coefficients *given; /* [i][j] for i <= j; NULL before the first */
} lj_style;

static int64_t pair_count(const mdg_lmp *lmp) { return mdg_lmp_pair_index(lmp, lmp->type_count, 0); }

static mdg_status take_settings(mdg_lmp *lmp, const mdg_lmp_part *part, mdg_words *words) {
  lj_style *style = part->state;
  MDG_TRY(mdg_take_not_negative(words, "the cut-off", &style->cutoff));
  for (int64_t n = 0; style->given && n < pair_count(lmp); n++) style->given[n].pair.cutoff = style->cutoff;
  return MDG_OK;
}

static mdg_status take_coefficients(mdg_lmp *lmp, const mdg_lmp_part *part, mdg_words *words,
                                    mdg_lmp_type_block types) {
  lj_style *style = part->state;
  if (!style->given) MDG_NEW(&lmp->pair.arena, style->given, pair_count(lmp), lmp->error);
  mdg_lj_cut_pair pair = {.cutoff = style->cutoff};
  MDG_TRY(mdg_take_real(words, "epsilon", &pair.epsilon));
  MDG_TRY(mdg_take_not_negative(words, "sigma", &pair.sigma));
  if (mdg_words_left(words)) MDG_TRY(mdg_take_not_negative(words, "the cut-off", &pair.cutoff));
  MDG_LMP_FOR_PAIRS(types, i, j) {
    mdg_lmp_assign(lmp, part, mdg_lmp_pair_index(lmp, i, j));
    style->given[mdg_lmp_pair_index(lmp, i, j)] = (coefficients){pair, true};
  }
  return MDG_OK;
}

static mdg_lj_cut_pair mix(const mdg_lmp_part *part, const mdg_lj_cut_pair *a, const mdg_lj_cut_pair *b) {
  return (mdg_lj_cut_pair){.epsilon = mdg_lmp_mix_energies(part, a->epsilon, b->epsilon, a->sigma, b->sigma),
                           .sigma = mdg_lmp_mix_lengths(part, a->sigma, b->sigma),
                           .cutoff = mdg_lmp_mix_lengths(part, a->cutoff, b->cutoff)};
}

static mdg_status make_pair(const mdg_lmp *lmp, const mdg_lmp_part *part, int64_t i, int64_t j, mdg_lj_cut_pair *pair) {
  const coefficients *given = ((const lj_style *)part->state)->given, *own = &given[mdg_lmp_pair_index(lmp, i, j)];
  *pair = own->is_given
              ? own->pair
              : mix(part, &given[mdg_lmp_pair_index(lmp, i, i)].pair, &given[mdg_lmp_pair_index(lmp, j, j)].pair);
  if (isnan(pair->epsilon)) return MDG_LMP_BAD_PAIR(lmp, i, j, "have epsilons of opposite signs, which do not mix");
  const double x = pair->cutoff > 0 ? pow(pair->sigma / pair->cutoff, 6) : 0, edge = 4 * pair->epsilon * x * (x - 1);
  if (part->shifted) pair->offset = edge;
  if (isfinite(pair->epsilon * pow(pair->sigma, 12) + edge + pow(pair->cutoff, 3))) return MDG_OK;
  return MDG_LMP_BAD_PAIR(lmp, i, j, "have coefficients that are too large to compute with");
}

static bool has_force(const mdg_lj_cut_pair *pair) { return pair->epsilon * pair->sigma * pair->cutoff != 0; }

/* Two wells with one cut-off add up to a third. False if these do not. */
static bool add_pair(mdg_lj_cut_pair *sum, const mdg_lj_cut_pair *more) {
  if (!has_force(sum) || !has_force(more)) {
    if (!has_force(sum)) *sum = *more;
    return true;
  }
  if (sum->cutoff != more->cutoff || (sum->offset == 0) != (more->offset == 0) || sum->epsilon * more->epsilon < 0)
    return false;
  const double ratio = pow(more->sigma / sum->sigma, 6);
  const double attraction = sum->epsilon + more->epsilon * ratio;
  const double repulsion = sum->epsilon + more->epsilon * ratio * ratio;
  sum->sigma *= pow(repulsion / attraction, 1.0 / 6);
  sum->epsilon = attraction * attraction / repulsion;
  sum->offset += more->offset;
  return isfinite(sum->epsilon * sum->sigma);
}

static mdg_status start_model(mdg_lmp *lmp, bool tail) {
  mdg_lj_cut *model;
  MDG_NEW(&lmp->result->arena, model, 1, lmp->error);
  MDG_NEW(&lmp->result->arena, model->pair, pair_count(lmp), lmp->error);
  model->tail = tail;
  lmp->result->system.lj_cut = model;
  return MDG_OK;
}

static mdg_status check_tail(const mdg_lmp *lmp, const mdg_lmp_part *part, bool tail) {
  const mdg_place place = lmp->pair.place;
  if (tail && part->shifted) return MDG_BAD_AT(lmp->error, place, "pair_modify cannot have both shift and tail");
  if (tail && lmp->dimension == 2) return MDG_BAD_AT(lmp->error, place, "pair_modify tail needs three dimensions");
  if (tail == lmp->result->system.lj_cut->tail) return MDG_OK;
  return MDG_BAD_AT(lmp->error, place, "more than one lj/cut, with and without a tail, is not supported");
}

static mdg_status finish(mdg_lmp *lmp, const mdg_lmp_part *part) {
  mdg_system *system = &lmp->result->system;
  const bool tail = part->tail && lmp->pair.tail;
  if (!system->lj_cut) MDG_TRY(start_model(lmp, tail));
  MDG_TRY(check_tail(lmp, part, tail));
  MDG_TRY(mdg_lmp_join_special_factors(lmp, part, system->lj_cut->special_factor));
  for (int64_t i = 0; i < lmp->type_count; i++)
    for (int64_t j = i; j < lmp->type_count; j++) {
      if (!mdg_lmp_acts_between(lmp, part, i, j)) continue;
      mdg_lj_cut_pair pair, *sum = &system->lj_cut->pair[i * lmp->type_count + j];
      MDG_TRY(make_pair(lmp, part, i, j, &pair));
      if (!add_pair(sum, &pair))
        return MDG_LMP_BAD_PAIR(
            lmp, i, j,
            "have more than one lj/cut, which is supported only if they share their cut-off, shift and sign");
      system->lj_cut->pair[j * lmp->type_count + i] = *sum;
      system->cutoff = fmax(system->cutoff, pair.cutoff);
    }
  return MDG_OK;
}

static const mdg_lj_cut_pair *pair_of(const mdg_system *system, int64_t a, int64_t b) {
  return &system->lj_cut->pair[a * system->type_count + b];
}

static mdg_lmp_shift shift_of(const mdg_system *system, int32_t a, int32_t b) {
  const mdg_lj_cut_pair *pair = pair_of(system, a, b);
  if (pair->offset != 0) return MDG_LMP_SHIFTED;
  return !has_force(pair) || pair->sigma == pair->cutoff ? MDG_LMP_EITHER : MDG_LMP_UNSHIFTED;
}

static int count_parts(const mdg_system *system) { return system->lj_cut ? mdg_lmp_count_shifts(system, shift_of) : 0; }

/* LAMMPS's tail divides by each cut-off, so a pair that has none is left out. */
static bool is_left_out(const mdg_system *system, int32_t a, int32_t b) {
  return system->lj_cut->tail && pair_of(system, a, b)->cutoff == 0;
}

static bool leaves_pairs(const mdg_system *system) {
  for (int32_t a = 0; a < system->type_count; a++)
    for (int32_t b = a; b < system->type_count; b++)
      if (is_left_out(system, a, b)) return true;
  return false;
}

static void put_settings(FILE *stream, const mdg_lmp_written *part) { MDG_PUT(stream, " %.17g", part->system->cutoff); }

static void put_coefficients(FILE *stream, const mdg_lmp_written *part) {
  const mdg_system *system = part->system;
  const mdg_lmp_shift shift = mdg_lmp_shift_of_part(part, shift_of);
  for (int32_t a = 0; a < system->type_count; a++)
    for (int32_t b = a; b < system->type_count; b++) {
      if (is_left_out(system, a, b) || !mdg_lmp_goes_in_part(part, shift, shift_of(system, a, b))) continue;
      const mdg_lj_cut_pair *pair = pair_of(system, a, b);
      MDG_PUT(stream, "pair_coeff %d %d%s %.17g %.17g %.17g\n", a + 1, b + 1, part->label, pair->epsilon, pair->sigma,
              pair->cutoff);
    }
  if (shift == MDG_LMP_SHIFTED)
    MDG_PUT(stream, "%s shift yes\n", part->modify);
  else if (system->lj_cut->tail)
    MDG_PUT(stream, "%s shift no tail yes\n", part->modify);
}

static const double *special_factors(const mdg_system *system) { return system->lj_cut->special_factor; }

const mdg_lmp_style mdg_lmp_lj_cut = {
    .name = "lj/cut",
    .state_size = sizeof(lj_style),
    .settings = take_settings,
    .coefficients = take_coefficients,
    .finish = finish,
    .mixes = true,
    .has_tail = true,
    .count_parts = count_parts,
    .leaves_pairs = leaves_pairs,
    .put_settings = put_settings,
    .put_coefficients = put_coefficients,
    .special_factors = special_factors,
};
