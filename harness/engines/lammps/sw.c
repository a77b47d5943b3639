/* Pair style sw. The bond from i to j takes its parameters from entry i-j-j of the file; the angle takes lambda,
 * epsilon and cos theta0 from entry i-j-k. */
#include "harness/engines/lammps/triplets.h"

enum { EPSILON, SIGMA, LITTLE_A, LAMBDA, GAMMA, COS_THETA0, BIG_A, BIG_B, P, Q, TOL, NUMBER_COUNT };

static const mdg_lmp_triplet_format format = {
    NUMBER_COUNT,
    "eleven",
    {"epsilon", "sigma", "a", "lambda", "gamma", "costheta0", "A", "B", "p", "q", "tol"},
    .may_be_negative = 1U << COS_THETA0,
    .energies = 1U << EPSILON};

typedef struct {
  mdg_lmp_triplet_file *file;
  bool two_body_only;
  bool read_two_body_only; /* when the file was read: LAMMPS then drops lambda for good */
} sw_style;

/* A style that is named again without the keyword keeps its value. */
static mdg_status take_settings(mdg_lmp *lmp, const mdg_lmp_part *part, mdg_words *words) {
  (void)lmp;
  sw_style *style = part->state;
  bool three_body = !style->two_body_only;
  while (mdg_take_if(words, "threebody")) MDG_TRY(mdg_lmp_take_switch(words, "threebody", &three_body));
  style->two_body_only = !three_body;
  return MDG_OK;
}

static mdg_status take_coefficients(mdg_lmp *lmp, const mdg_lmp_part *part, mdg_words *words,
                                    mdg_lmp_type_block types) {
  sw_style *style = part->state;
  mdg_lmp_source source;
  /* Without its three-body terms it is a pair potential, and takes any pairs of types. */
  if (style->two_body_only) {
    MDG_TRY(mdg_lmp_take_file_and_elements(lmp, words, &source));
    mdg_lmp_assign_mapped(lmp, part, types, &source);
  } else {
    MDG_TRY(mdg_lmp_take_source(lmp, part, words, types, &source));
  }
  if (style->two_body_only && style->file) {
    if (mdg_lmp_same_source(&source, &style->file->source)) return MDG_OK;
    return MDG_BAD(words, "with 'threebody off', LAMMPS keeps the file and elements of the earlier pair_coeff");
  }
  style->read_two_body_only = style->two_body_only;
  return mdg_lmp_read_triplets(lmp, words, &source, &format, &style->file);
}

/* With a tolerance, the cut-off is where the slower of the two exponentials has fallen to it. */
static mdg_status make_pair(const mdg_lmp_entry *from, mdg_sw_pair *pair, mdg_error *error) {
  const double *n = from->number;
  *pair = (mdg_sw_pair){n[EPSILON], n[SIGMA], n[LITTLE_A],           n[GAMMA], n[BIG_A], n[BIG_B],
                        n[P],       n[Q],     n[SIGMA] * n[LITTLE_A]};
  if (n[TOL] > 0) pair->cutoff += fmin(n[GAMMA], 1) * n[SIGMA] / log(fmin(n[TOL], 0.01));
  if (pair->cutoff < 0) return MDG_BAD_AT(error, from->place, "tol makes the cut-off negative");
  if (isfinite(pair->cutoff * pair->cutoff + n[EPSILON] * n[BIG_A] * n[BIG_B])) return MDG_OK;
  return MDG_BAD_AT(error, from->place, "the parameters are too large to compute with");
}

static double two_body_difference(const mdg_sw_pair *a, const mdg_sw_pair *b) {
  const double left[] = {a->A * a->epsilon, a->B, a->p, a->q, a->sigma, a->a, a->cutoff};
  const double right[] = {b->A * b->epsilon, b->B, b->p, b->q, b->sigma, b->a, b->cutoff};
  if (left[0] * a->cutoff == 0 && right[0] * b->cutoff == 0) return 0;
  return mdg_lmp_difference(left, right, MDG_LENGTH_OF(left));
}

static mdg_status make_pairs(const mdg_lmp *lmp, const mdg_lmp_alloy *alloy, mdg_sw *sw) {
  const int64_t n = alloy->count;
  mdg_lmp_asymmetry found = {0};
  for (int64_t i = 0; i < n; i++)
    for (int64_t j = 0; j < n; j++) {
      const mdg_lmp_entry *from = mdg_lmp_entry_of(alloy, i, j, j);
      if (!from) continue;
      MDG_TRY(make_pair(from, &sw->pair[i * n + j], lmp->error));
      lmp->result->system.cutoff = fmax(lmp->result->system.cutoff, sw->pair[i * n + j].cutoff);
      if (j < i)
        mdg_lmp_compare_mirrored(&found, two_body_difference(&sw->pair[i * n + j], &sw->pair[j * n + i]), from,
                                 mdg_lmp_entry_of(alloy, j, i, i));
    }
  return mdg_lmp_judge_asymmetry(lmp, &found, "two-body", "how the atoms are numbered");
}

static bool has_angles(const mdg_lmp_part *part) {
  const sw_style *style = part->state;
  return !style->two_body_only && !style->read_two_body_only;
}

static mdg_status make_triplets(const mdg_lmp *lmp, const mdg_lmp_alloy *alloy, mdg_sw *sw) {
  const int64_t n = alloy->count;
  mdg_lmp_asymmetry found = {0};
  for (int64_t e = 0; e < n * n * n; e++) {
    const int64_t i = e / n / n, j = e / n % n, k = e % n;
    const mdg_lmp_entry *one = mdg_lmp_entry_of(alloy, i, j, k), *other = mdg_lmp_entry_of(alloy, i, k, j);
    if (!one || (sw->three_body && !has_angles(alloy->part[i][j]))) continue;
    const double *a = one->number, *b = other->number;
    const double strength = a[LAMBDA] * a[EPSILON], mirrored = b[LAMBDA] * b[EPSILON];
    sw->triplet[e] = (mdg_sw_triplet){(strength + mirrored) / 2, (a[COS_THETA0] + b[COS_THETA0]) / 2};
    if (!isfinite(sw->triplet[e].lambda_epsilon + sw->triplet[e].cos_theta0))
      return MDG_BAD_AT(lmp->error, one->place, "the parameters are too large to compute with");
    const double difference = fmax(mdg_lmp_difference(&strength, &mirrored, 1), fabs(a[COS_THETA0] - b[COS_THETA0]));
    if (sw->three_body && strength + mirrored > 0 && sw->pair[i * n + j].cutoff > 0 && sw->pair[i * n + k].cutoff > 0)
      mdg_lmp_compare_mirrored(&found, difference, one, other);
  }
  return mdg_lmp_judge_asymmetry(lmp, &found, "three-body", "the order of neighbours");
}

static mdg_status check_all_pairs_given(const mdg_lmp *lmp, const mdg_lmp_part *part) {
  const int32_t *element = ((const sw_style *)part->state)->file->source.element_of_type;
  for (int32_t i = 0; i < lmp->type_count; i++)
    for (int32_t j = i; j < lmp->type_count; j++)
      if (element[i] >= 0 && element[j] >= 0 && !mdg_lmp_parts_between(lmp, i, j))
        return MDG_LMP_BAD_PAIR(lmp, i, j, "have no pair_coeff");
  return MDG_OK;
}

/* The first sub-style of this name takes in the others. */
static mdg_status finish(mdg_lmp *lmp, const mdg_lmp_part *part) {
  MDG_TRY(check_all_pairs_given(lmp, part));
  if (lmp->result->system.sw) return MDG_OK;
  mdg_lmp_alloy alloy;
  MDG_TRY(mdg_lmp_make_alloy(lmp, part->style, &alloy));
  const int64_t n = alloy.count;
  mdg_arena *arena = &lmp->result->arena;
  mdg_sw *sw;
  MDG_NEW(arena, sw, 1, lmp->error);
  *sw = (mdg_sw){.element_count = alloy.count, .element_of_type = alloy.element_of_type};
  MDG_NEW(arena, sw->pair, n * n, lmp->error);
  MDG_NEW(arena, sw->triplet, n * n * n, lmp->error);
  MDG_LMP_FOR_PARTS(lmp, other) sw->three_body |= other->style == part->style && has_angles(other);
  lmp->result->system.sw = sw;
  MDG_TRY(make_pairs(lmp, &alloy, sw));
  return make_triplets(lmp, &alloy, sw);
}

static int count_parts(const mdg_system *system) { return system->sw != NULL; }

static bool leaves_pairs(const mdg_system *system) { return mdg_lmp_has_null(system, system->sw->element_of_type); }

static void put_settings(FILE *stream, const mdg_lmp_written *part) {
  if (!part->system->sw->three_body) MDG_PUT(stream, " threebody off");
}

/* With `threebody off`, LAMMPS takes no pair that has a NULL type. */
static void put_coefficients(FILE *stream, const mdg_lmp_written *part) {
  const mdg_system *system = part->system;
  const int32_t *element = system->sw->element_of_type;
  if (system->sw->three_body || !leaves_pairs(system)) {
    mdg_lmp_put_source(stream, part, "* *", element);
    return;
  }
  for (int32_t a = 0; a < system->type_count; a++)
    for (int32_t b = a; b < system->type_count; b++) {
      char types[32];
      (void)snprintf(types, sizeof types, "%d %d", a + 1, b + 1);
      if (element[a] >= 0 && element[b] >= 0) mdg_lmp_put_source(stream, part, types, element);
    }
}

/* The tolerance that gives the pair's cut-off. */
static double tolerance_of(const mdg_sw_pair *pair) {
  const double short_by = pair->a * pair->sigma - pair->cutoff;
  return short_by > 0 ? exp(-fmin(pair->gamma, 1) * pair->sigma / short_by) : 0;
}

static mdg_status write_file(FILE *stream, const void *context, mdg_error *error) {
  (void)error;
  const mdg_sw *sw = ((const mdg_lmp_written *)context)->system->sw;
  const int32_t n = sw->element_count;
  MDG_PUT(stream, "# i j k epsilon sigma a lambda gamma cos(theta0) A B p q tol\n");
  for (int32_t e = 0; e < n * n * n; e++) {
    const int32_t i = e / n / n, j = e / n % n, k = e % n;
    /* Of an entry with two different partners, only lambda epsilon and the angle count. */
    const mdg_sw_pair p = j == k ? sw->pair[i * n + j] : (mdg_sw_pair){.epsilon = 1};
    const double lambda = p.epsilon > 0 ? sw->triplet[e].lambda_epsilon / p.epsilon : 0;
    MDG_PUT(stream, "E%d E%d E%d %.17g %.17g %.17g %.17g %.17g %.17g %.17g %.17g %.17g %.17g %.17g\n", i + 1, j + 1,
            k + 1, p.epsilon, p.sigma, p.a, lambda, p.gamma, sw->triplet[e].cos_theta0, p.A, p.B, p.p, p.q,
            tolerance_of(&p));
  }
  return MDG_OK;
}

const mdg_lmp_style mdg_lmp_sw = {
    .name = "sw",
    .state_size = sizeof(sw_style),
    .settings = take_settings,
    .coefficients = take_coefficients,
    .finish = finish,
    .maps_elements = true,
    .count_parts = count_parts,
    .leaves_pairs = leaves_pairs,
    .put_settings = put_settings,
    .put_coefficients = put_coefficients,
    .extension = "sw",
    .write_file = write_file,
};
