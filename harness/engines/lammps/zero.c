/* Pair style zero, which has a range and no force. */
#include "harness/engines/lammps/pair.h"

typedef struct {
  double cutoff;
  bool ignores_coefficients;
  double *range; /* [type][type]; NULL before the first coefficients */
} zero_style;

static int64_t pair_count(const mdg_lmp *lmp) { return mdg_lmp_pair_index(lmp, lmp->type_count, 0); }

static mdg_status take_settings(mdg_lmp *lmp, const mdg_lmp_part *part, mdg_words *words) {
  zero_style *style = part->state;
  MDG_TRY(mdg_take_positive(words, "the cut-off", &style->cutoff));
  (void)mdg_take_if(words, "full");
  style->ignores_coefficients = mdg_take_if(words, "nocoeff");
  (void)mdg_take_if(words, "full");
  for (int64_t n = 0; style->range && n < pair_count(lmp); n++) style->range[n] = style->cutoff;
  return MDG_OK;
}

static mdg_status take_coefficients(mdg_lmp *lmp, const mdg_lmp_part *part, mdg_words *words,
                                    mdg_lmp_type_block types) {
  zero_style *style = part->state;
  double range = style->cutoff;
  if (style->ignores_coefficients) mdg_words_skip_rest(words);
  if (mdg_words_left(words)) MDG_TRY(mdg_take_positive(words, "the cut-off", &range));
  if (!style->range) MDG_NEW(&lmp->pair.arena, style->range, pair_count(lmp), lmp->error);
  MDG_LMP_FOR_PAIRS(types, i, j) {
    mdg_lmp_assign(lmp, part, mdg_lmp_pair_index(lmp, i, j));
    style->range[mdg_lmp_pair_index(lmp, i, j)] = range;
  }
  return MDG_OK;
}

static mdg_status finish(mdg_lmp *lmp, const mdg_lmp_part *part) {
  const zero_style *style = part->state;
  double *cutoff = &lmp->result->system.cutoff;
  for (int64_t n = 0; n < pair_count(lmp); n++)
    if (lmp->pair.assigned[n] & part->bit) *cutoff = fmax(*cutoff, style->range[n]);
  return MDG_OK;
}

/* It is no potential. The writer adds it where the potentials leave a pair of types without a style. */
static int count_parts(const mdg_system *system) {
  (void)system;
  return 0;
}

static void put_settings(FILE *stream, const mdg_lmp_written *part) { MDG_PUT(stream, " %.17g", part->system->cutoff); }

static void put_coefficients(FILE *stream, const mdg_lmp_written *part) {
  MDG_PUT(stream, "pair_coeff * *%s\n", part->label);
}

const mdg_lmp_style mdg_lmp_zero = {
    .name = "zero",
    .state_size = sizeof(zero_style),
    .settings = take_settings,
    .coefficients = take_coefficients,
    .finish = finish,
    .count_parts = count_parts,
    .put_settings = put_settings,
    .put_coefficients = put_coefficients,
};
