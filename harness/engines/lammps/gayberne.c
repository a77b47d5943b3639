/* Pair style gayberne: its settings and coefficients, mixing, and the shape of each type. */
#include <inttypes.h>

#include "harness/engines/lammps/reader.h"

typedef struct {
  mdg_vec3 depth; /* zero until it is set */
  double mu;      /* at that time */
} wells;

typedef struct mdg_lmp_gayberne {
  double gamma, upsilon, mu, cutoff;
  wells *wells;            /* [type]; NULL before the first coefficients */
  mdg_gayberne_pair *pair; /* [i][j] for i <= j; sigma is zero for a pair that is left to mixing */
} mdg_lmp_gayberne;

mdg_status mdg_lmp_gayberne_settings(mdg_lmp *lmp, mdg_words *words) {
  if (!lmp->pair.gayberne) MDG_NEW(&lmp->arena, lmp->pair.gayberne, 1, lmp->error);
  mdg_lmp_gayberne *style = lmp->pair.gayberne;
  MDG_TRY(mdg_take_real(words, "gamma", &style->gamma));
  MDG_TRY(mdg_take_real(words, "upsilon", &style->upsilon));
  MDG_TRY(mdg_take_real(words, "mu", &style->mu));
  MDG_TRY(mdg_take_not_negative(words, "the cut-off", &style->cutoff));
  for (int64_t n = 0; style->pair && n < (int64_t)lmp->type_count * lmp->type_count; n++)
    style->pair[n].cutoff = style->cutoff;
  return MDG_OK;
}

void mdg_lmp_release_gayberne(mdg_lmp *lmp) {
  if (!lmp->pair.gayberne) return;
  mdg_arena_release(&lmp->arena, lmp->pair.gayberne->wells);
  mdg_arena_release(&lmp->arena, lmp->pair.gayberne->pair);
  mdg_arena_release(&lmp->arena, lmp->pair.gayberne);
}

static mdg_status take_wells(mdg_words *words, double mu, wells *taken) {
  MDG_TRY(mdg_take_vec3(words, "a well depth", &taken->depth));
  taken->mu = mu;
  const mdg_vec3 d = taken->depth;
  if ((d.x > 0 && d.y > 0 && d.z > 0) || (d.x == 0 && d.y == 0 && d.z == 0)) return MDG_OK;
  return MDG_BAD(words, "a type's three well depths must be above zero, or all be zero to leave them as they are");
}

mdg_status mdg_lmp_gayberne_coefficients(mdg_lmp *lmp, mdg_words *words, const int64_t first[2],
                                         const int64_t second[2]) {
  mdg_lmp_gayberne *style = lmp->pair.gayberne;
  if (!style->wells) {
    MDG_NEW(&lmp->arena, style->wells, lmp->type_count, lmp->error);
    MDG_NEW(&lmp->arena, style->pair, (int64_t)lmp->type_count * lmp->type_count, lmp->error);
  }
  mdg_gayberne_pair pair = {.cutoff = style->cutoff};
  wells of_i, of_j;
  MDG_TRY(mdg_take_not_negative(words, "epsilon", &pair.epsilon));
  MDG_TRY(mdg_take_positive(words, "sigma", &pair.sigma));
  MDG_TRY(take_wells(words, style->mu, &of_i));
  MDG_TRY(take_wells(words, style->mu, &of_j));
  if (mdg_words_left(words)) MDG_TRY(mdg_take_not_negative(words, "the cut-off", &pair.cutoff));
  /* Wells belong to a type, not to a pair, and the last that are given hold. */
  for (int64_t i = first[0] - 1; i < first[1]; i++)
    for (int64_t j = second[0] - 1 > i ? second[0] - 1 : i; j < second[1]; j++) {
      style->pair[i * lmp->type_count + j] = pair;
      if (of_i.depth.x > 0) style->wells[i] = of_i;
      if (of_j.depth.x > 0) style->wells[j] = of_j;
    }
  return MDG_OK;
}

static double mix_lengths(const mdg_lmp_pair *settings, double a, double b) {
  if (settings->mixing == MDG_LMP_GEOMETRIC) return sqrt(a * b);
  return settings->mixing == MDG_LMP_ARITHMETIC ? (a + b) / 2 : pow((pow(a, 6) + pow(b, 6)) / 2, 1.0 / 6);
}

static mdg_gayberne_pair mix(const mdg_lmp_pair *settings, const mdg_gayberne_pair *a, const mdg_gayberne_pair *b) {
  mdg_gayberne_pair mixed = {.epsilon = sqrt(a->epsilon * b->epsilon),
                             .sigma = mix_lengths(settings, a->sigma, b->sigma),
                             .cutoff = mix_lengths(settings, a->cutoff, b->cutoff)};
  if (settings->mixing == MDG_LMP_SIXTH_POWER) mixed.epsilon *= pow(a->sigma * b->sigma, 3) / pow(mixed.sigma, 6);
  return mixed;
}

static mdg_status finish_pairs(const mdg_lmp *lmp, mdg_system *system) {
  const mdg_gayberne_pair *given = lmp->pair.gayberne->pair;
  const int64_t types = lmp->type_count;
  for (int64_t i = 0; i < types; i++)
    for (int64_t j = i; j < types; j++) {
      mdg_gayberne_pair pair = given[i * types + j];
      if (!mdg_lmp_is_gayberne_pair(lmp, i, j)) pair = (mdg_gayberne_pair){.sigma = 1};
      if (pair.sigma == 0) pair = mix(&lmp->pair, &given[i * types + i], &given[j * types + j]);
      if (lmp->pair.shifted && pair.cutoff > 0) {
        const double rho6 = pow(pair.sigma / pair.cutoff, 6);
        pair.offset = 4 * pair.epsilon * rho6 * (rho6 - 1);
      }
      if (!isfinite(pair.epsilon * pow(pair.sigma, 12) + pair.offset + pair.cutoff * pair.cutoff))
        return MDG_BAD_AT(lmp->error, lmp->pair.place,
                          "the coefficients of types %" PRId64 " and %" PRId64 " are too large to compute with", i + 1,
                          j + 1);
      system->gayberne->pair[i * types + j] = system->gayberne->pair[j * types + i] = pair;
      system->cutoff = fmax(system->cutoff, pair.cutoff);
    }
  return MDG_OK;
}

static bool all_equal(mdg_vec3 v) { return v.x == v.y && v.y == v.z; }

static bool takes_part(const mdg_lmp *lmp, int32_t type) {
  for (int32_t other = 0; other < lmp->type_count; other++)
    if (mdg_lmp_is_gayberne_pair(lmp, other < type ? other : type, other < type ? type : other)) return true;
  return false;
}

/* `example` is an atom of the type; NULL if it has none. */
static mdg_status finish_type(const mdg_lmp *lmp, int32_t type, const mdg_lmp_atom *example, mdg_gayberne_type *made) {
  const double mu = lmp->pair.gayberne->mu;
  const wells even = {mdg_vec(1, 1, 1), mu}, *given = takes_part(lmp, type) ? &lmp->pair.gayberne->wells[type] : &even;
  const mdg_place place = lmp->pair.place;
  if (given->depth.x == 0)
    return MDG_BAD_AT(lmp->error, place, "no pair_coeff gives the well depths of type %d", type + 1);
  const bool extended = example && mdg_lmp_is_extended(lmp, example);
  made->semi_axes = extended ? mdg_lmp_body_of(lmp, example)->semi_axes : mdg_vec(1, 1, 1);
  made->spherical = all_equal(made->semi_axes) && all_equal(given->depth);
  if (example && !extended && !made->spherical)
    return MDG_BAD_AT(lmp->error, place, "type %d has unequal well depths, but its atoms are points", type + 1);
  for (int a = 0; a < 3; a++) {
    /* LAMMPS keeps depth^(-1/mu) from pair_coeff, even if a later pair_style changes mu. With mu = 0, chi is 1. */
    made->well.at[a] = mu == 0 ? 1 : pow(given->depth.at[a], mu / given->mu);
    if (!isnormal(pow(made->well.at[a], -3 / mu)))
      return MDG_BAD_AT(lmp->error, place, "the well depths of type %d are too far from 1 for this mu", type + 1);
  }
  return MDG_OK;
}

static mdg_status finish_types(const mdg_lmp *lmp, mdg_gayberne_type *types) {
  const mdg_lmp_atom *example[MDG_LMP_MAX_TYPES] = {NULL};
  MDG_LMP_FOR_GROUP(lmp, MDG_LMP_ALL, atom) {
    if (!example[atom->type]) example[atom->type] = atom;
    const mdg_vec3 a = mdg_lmp_body_of(lmp, atom)->semi_axes, b = mdg_lmp_body_of(lmp, example[atom->type])->semi_axes;
    if (a.x != b.x || a.y != b.y || a.z != b.z)
      return MDG_BAD_AT(lmp->error, lmp->pair.place,
                        "pair style gayberne needs one shape for each type, but atoms %" PRId64 " and %" PRId64
                        " of type %d differ",
                        example[atom->type]->id, atom->id, atom->type + 1);
  }
  for (int32_t type = 0; type < lmp->type_count; type++) MDG_TRY(finish_type(lmp, type, example[type], &types[type]));
  return MDG_OK;
}

mdg_status mdg_lmp_finish_gayberne(mdg_lmp *lmp) {
  if (!lmp->atom_style.ellipsoid)
    return MDG_BAD_AT(lmp->error, lmp->pair.place, "pair style gayberne needs atom style ellipsoid");
  const mdg_lmp_gayberne *style = lmp->pair.gayberne;
  const double *factor = lmp->bonds.special_factor;
  mdg_arena *arena = &lmp->result->arena;
  mdg_gayberne *model;
  MDG_NEW(arena, model, 1, lmp->error);
  *model = (mdg_gayberne){.gamma = style->gamma,
                          .upsilon = style->upsilon,
                          .mu = style->mu,
                          .special_factor = {1, factor[0], factor[1], factor[2]}};
  MDG_NEW(arena, model->type, lmp->type_count, lmp->error);
  MDG_NEW(arena, model->pair, (int64_t)lmp->type_count * lmp->type_count, lmp->error);
  lmp->result->system.gayberne = model;
  MDG_TRY(finish_types(lmp, model->type));
  return finish_pairs(lmp, &lmp->result->system);
}
