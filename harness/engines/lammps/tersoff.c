/* Pair style tersoff. The bond from i to j takes its parameters from entry i-j-j of the file, and what a third atom k
 * adds to its zeta takes those of entry i-j-k. */
#include "harness/engines/lammps/triplets.h"

enum { M, GAMMA, LAMBDA3, C, LITTLE_D, COS_THETA0, N, BETA, LAMBDA2, B, R, BIG_D, LAMBDA1, A, NUMBER_COUNT };

static const mdg_lmp_triplet_format format = {
    NUMBER_COUNT,
    "fourteen",
    {"m", "gamma", "lambda3", "c", "d", "costheta0", "n", "beta", "lambda2", "B", "R", "D", "lambda1", "A"},
    .may_be_negative = 1U << LAMBDA3 | 1U << COS_THETA0,
    .energies = 1U << A | 1U << B};

/* It has no range. Its other numbers are ones that can be computed with. */
static const mdg_tersoff_entry empty = {.m = 1, .d = 1, .n = 1};

typedef struct {
  mdg_lmp_triplet_file *file;
  double shift;
} tersoff_style;

/* A style that is named again without the keyword loses its shift. */
static mdg_status take_settings(mdg_lmp *lmp, const mdg_lmp_part *part, mdg_words *words) {
  (void)lmp;
  tersoff_style *style = part->state;
  style->shift = 0;
  while (mdg_take_if(words, "shift")) MDG_TRY(mdg_take_real(words, "the shift", &style->shift));
  return MDG_OK;
}

static mdg_status take_coefficients(mdg_lmp *lmp, const mdg_lmp_part *part, mdg_words *words,
                                    mdg_lmp_type_block types) {
  tersoff_style *style = part->state;
  mdg_lmp_source source;
  MDG_TRY(mdg_lmp_take_source(lmp, part, words, types, &source));
  MDG_TRY(mdg_lmp_read_triplets(lmp, words, &source, &format, &style->file));
  const int64_t n = source.element_count;
  for (const mdg_lmp_entry *e = style->file->entries; e < style->file->entries + n * n * n; e++) {
    if (e->number[M] != 1 && e->number[M] != 3) return MDG_BAD_AT(lmp->error, e->place, "m must be 1 or 3");
    if (e->number[BIG_D] > e->number[R]) return MDG_BAD_AT(lmp->error, e->place, "D must not be above R");
  }
  return MDG_OK;
}

/* `more` is how much more the model adds to a distance than this entry's sub-style does. */
static mdg_status make_entry(const mdg_lmp_entry *from, bool of_bond, double more, mdg_tersoff_entry *made,
                             mdg_error *error) {
  const double *v = from->number;
  *made = (mdg_tersoff_entry){v[M],        v[GAMMA],
                              v[LAMBDA3],  v[C],
                              v[LITTLE_D], v[COS_THETA0],
                              v[N],        v[BETA],
                              v[LAMBDA2],  v[B] * exp(v[LAMBDA2] * more),
                              v[LAMBDA1],  v[A] * exp(v[LAMBDA1] * more),
                              v[R] + more, v[BIG_D]};
  if (made->d == 0) return MDG_BAD_AT(error, from->place, "d must be above zero");
  if (of_bond && made->n == 0 && made->B > 0) return MDG_BAD_AT(error, from->place, "n must be above zero");
  if (made->n == 0) made->n = empty.n;
  const double largest_g = made->gamma * (1 + pow(made->c / made->d, 2)), range = made->R + made->D;
  const double sizes[] = {largest_g, made->beta, made->A,     made->B, made->lambda1, made->lambda2,   made->lambda3,
                          range,     made->n,    1 / made->n, made->d, 1 / made->d,   made->cos_theta0};
  for (size_t n = 0; n < MDG_LENGTH_OF(sizes); n++)
    if (!(fabs(sizes[n]) < 1e30)) return MDG_BAD_AT(error, from->place, "the parameters are too large to compute with");
  return MDG_OK;
}

static mdg_status make_entries(const mdg_lmp *lmp, const mdg_lmp_alloy *alloy, mdg_tersoff *model) {
  const int64_t n = alloy->count;
  double *cutoff = &lmp->result->system.cutoff;
  for (int64_t e = 0; e < n * n * n; e++) {
    const int64_t i = e / n / n, j = e / n % n, k = e % n;
    const mdg_lmp_entry *from = mdg_lmp_entry_of(alloy, i, j, k);
    mdg_tersoff_entry *made = &model->entry[e];
    *made = empty;
    if (!from || from->number[R] == 0 || mdg_lmp_entry_of(alloy, i, j, j)->number[R] == 0) continue;
    const tersoff_style *style = alloy->part[i][j]->state;
    MDG_TRY(make_entry(from, j == k, model->shift - style->shift, made, lmp->error));
    *cutoff = fmax(*cutoff, made->R + made->D - model->shift);
  }
  return isfinite(pow(*cutoff, 3)) ? MDG_OK
                                   : MDG_BAD_AT(lmp->error, lmp->pair.place, "the shift is too large to compute with");
}

/* LAMMPS takes a pair's repulsion wholly from one end or the other. */
static mdg_status check_repulsion(const mdg_lmp *lmp, const mdg_lmp_alloy *alloy) {
  mdg_lmp_asymmetry found = {0};
  for (int64_t i = 0; i < alloy->count; i++)
    for (int64_t j = 0; j < i; j++) {
      const mdg_lmp_entry *one = mdg_lmp_entry_of(alloy, i, j, j), *other = mdg_lmp_entry_of(alloy, j, i, i);
      if (!one || (one->number[A] * one->number[R] == 0 && other->number[A] * other->number[R] == 0)) continue;
      mdg_lmp_compare_mirrored(&found, mdg_lmp_difference(&one->number[R], &other->number[R], A + 1 - R), one, other);
    }
  return mdg_lmp_judge_asymmetry(lmp, &found, "repulsive", "how the atoms are numbered");
}

/* The first sub-style of this name takes in the others, with the largest of their shifts. */
static mdg_status finish(mdg_lmp *lmp, const mdg_lmp_part *part) {
  if (lmp->result->system.tersoff) return MDG_OK;
  mdg_lmp_alloy alloy;
  MDG_TRY(mdg_lmp_make_alloy(lmp, part->style, &alloy));
  MDG_TRY(check_repulsion(lmp, &alloy));
  mdg_tersoff *model;
  MDG_NEW(&lmp->result->arena, model, 1, lmp->error);
  *model = (mdg_tersoff){.element_count = alloy.count, .element_of_type = alloy.element_of_type, .shift = -INFINITY};
  MDG_NEW(&lmp->result->arena, model->entry, (int64_t)alloy.count * alloy.count * alloy.count, lmp->error);
  MDG_LMP_FOR_PARTS(lmp, other) {
    if (other->style == part->style) model->shift = fmax(model->shift, ((const tersoff_style *)other->state)->shift);
  }
  lmp->result->system.tersoff = model;
  return make_entries(lmp, &alloy, model);
}

static int count_parts(const mdg_system *system) { return system->tersoff != NULL; }

static bool leaves_pairs(const mdg_system *system) {
  return mdg_lmp_has_null(system, system->tersoff->element_of_type);
}

static void put_settings(FILE *stream, const mdg_lmp_written *part) {
  if (part->system->tersoff->shift != 0) MDG_PUT(stream, " shift %.17g", part->system->tersoff->shift);
}

static void put_coefficients(FILE *stream, const mdg_lmp_written *part) {
  mdg_lmp_put_source(stream, part, "* *", part->system->tersoff->element_of_type);
}

static mdg_status write_file(FILE *stream, const void *part, mdg_error *error) {
  (void)error;
  const mdg_tersoff *model = ((const mdg_lmp_written *)part)->system->tersoff;
  const int32_t n = model->element_count;
  MDG_PUT(stream, "# i j k m gamma lambda3 c d cos(theta0) n beta lambda2 B R D lambda1 A\n");
  for (int32_t index = 0; index < n * n * n; index++) {
    const mdg_tersoff_entry *e = &model->entry[index];
    const double numbers[NUMBER_COUNT] = {e->m,    e->gamma,   e->lambda3, e->c, e->d, e->cos_theta0, e->n,
                                          e->beta, e->lambda2, e->B,       e->R, e->D, e->lambda1,    e->A};
    MDG_PUT(stream, "E%d E%d E%d", index / n / n + 1, index / n % n + 1, index % n + 1);
    for (int k = 0; k < NUMBER_COUNT; k++) MDG_PUT(stream, " %.17g", numbers[k]);
    MDG_PUT(stream, "\n");
  }
  return MDG_OK;
}

const mdg_lmp_style mdg_lmp_tersoff = {
    .name = "tersoff",
    .state_size = sizeof(tersoff_style),
    .settings = take_settings,
    .coefficients = take_coefficients,
    .finish = finish,
    .maps_elements = true,
    .count_parts = count_parts,
    .leaves_pairs = leaves_pairs,
    .put_settings = put_settings,
    .put_coefficients = put_coefficients,
    .extension = "tersoff",
    .write_file = write_file,
};
