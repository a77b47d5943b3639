/* Pair style gayberne: its settings and coefficients, mixing, the shape of each type, and their writing. */
#include <inttypes.h>

#include "harness/engines/lammps/pair.h"

typedef struct {
  mdg_vec3 depth; /* zero until it is set */
  double mu;      /* at that time */
} wells;

typedef struct {
  double gamma, upsilon, mu, cutoff;
  wells *wells;            /* [type]; NULL before the first coefficients */
  mdg_gayberne_pair *pair; /* [i][j] for i <= j; sigma is zero for a pair that is left to mixing */
} gayberne_style;

static mdg_status take_settings(mdg_lmp *lmp, const mdg_lmp_part *part, mdg_words *words) {
  gayberne_style *style = part->state;
  MDG_TRY(mdg_take_real(words, "gamma", &style->gamma));
  MDG_TRY(mdg_take_real(words, "upsilon", &style->upsilon));
  MDG_TRY(mdg_take_real(words, "mu", &style->mu));
  MDG_TRY(mdg_take_not_negative(words, "the cut-off", &style->cutoff));
  for (int64_t n = 0; style->pair && n < (int64_t)lmp->type_count * lmp->type_count; n++)
    style->pair[n].cutoff = style->cutoff;
  return MDG_OK;
}

static mdg_status take_wells(mdg_words *words, double mu, wells *taken) {
  MDG_TRY(mdg_take_vec3(words, "a well depth", &taken->depth));
  taken->mu = mu;
  const mdg_vec3 d = taken->depth;
  if ((d.x > 0 && d.y > 0 && d.z > 0) || (d.x == 0 && d.y == 0 && d.z == 0)) return MDG_OK;
  return MDG_BAD(words, "a type's three well depths must be above zero, or all be zero to leave them as they are");
}

static mdg_status take_coefficients(mdg_lmp *lmp, const mdg_lmp_part *part, mdg_words *words,
                                    mdg_lmp_type_block types) {
  gayberne_style *style = part->state;
  if (!style->wells) {
    MDG_NEW(&lmp->pair.arena, style->wells, lmp->type_count, lmp->error);
    MDG_NEW(&lmp->pair.arena, style->pair, (int64_t)lmp->type_count * lmp->type_count, lmp->error);
  }
  mdg_gayberne_pair pair = {.cutoff = style->cutoff};
  wells of_i, of_j;
  MDG_TRY(mdg_take_not_negative(words, "epsilon", &pair.epsilon));
  MDG_TRY(mdg_take_positive(words, "sigma", &pair.sigma));
  MDG_TRY(take_wells(words, style->mu, &of_i));
  MDG_TRY(take_wells(words, style->mu, &of_j));
  if (mdg_words_left(words)) MDG_TRY(mdg_take_not_negative(words, "the cut-off", &pair.cutoff));
  /* Wells belong to a type, not to a pair, and the last that are given hold. */
  MDG_LMP_FOR_PAIRS(types, i, j) {
    mdg_lmp_assign(lmp, part, mdg_lmp_pair_index(lmp, i, j));
    style->pair[mdg_lmp_pair_index(lmp, i, j)] = pair;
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

/* Of the types i <= j. A pair without coefficients of its own gets them by mixing. */
static bool acts_between(const mdg_lmp *lmp, const mdg_lmp_part *part, int64_t i, int64_t j) {
  const uint16_t *assigned = lmp->pair.assigned, own = assigned[mdg_lmp_pair_index(lmp, i, j)];
  return (own ? own : assigned[mdg_lmp_pair_index(lmp, i, i)]) & part->bit;
}

static mdg_status check_assignment(const mdg_lmp *lmp, const mdg_lmp_part *part) {
  bool used = false;
  for (int32_t i = 0; i < lmp->type_count; i++)
    for (int32_t j = i; j < lmp->type_count; j++) {
      used |= acts_between(lmp, part, i, j);
      if (!lmp->pair.assigned[mdg_lmp_pair_index(lmp, i, j)] &&
          acts_between(lmp, part, i, i) != acts_between(lmp, part, j, j))
        return MDG_BAD_AT(lmp->error, lmp->pair.place, "types %d and %d have no pair_coeff, and styles that do not mix",
                          i + 1, j + 1);
    }
  return used ? MDG_OK : MDG_BAD_AT(lmp->error, lmp->pair.place, "pair style gayberne has no pair_coeff");
}

static mdg_status finish_pairs(const mdg_lmp *lmp, const mdg_lmp_part *part, mdg_system *system) {
  const mdg_gayberne_pair *given = ((const gayberne_style *)part->state)->pair;
  const int64_t types = lmp->type_count;
  for (int64_t i = 0; i < types; i++)
    for (int64_t j = i; j < types; j++) {
      mdg_gayberne_pair pair = given[i * types + j];
      if (!acts_between(lmp, part, i, j)) pair = (mdg_gayberne_pair){.sigma = 1};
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

static bool takes_part(const mdg_lmp *lmp, const mdg_lmp_part *part, int32_t type) {
  for (int32_t other = 0; other < lmp->type_count; other++)
    if (acts_between(lmp, part, other < type ? other : type, other < type ? type : other)) return true;
  return false;
}

/* `example` is an atom of the type; NULL if it has none. */
static mdg_status finish_type(const mdg_lmp *lmp, const mdg_lmp_part *part, int32_t type, const mdg_lmp_atom *example,
                              mdg_gayberne_type *made) {
  const gayberne_style *style = part->state;
  const double mu = style->mu;
  const wells even = {mdg_vec(1, 1, 1), mu}, *given = takes_part(lmp, part, type) ? &style->wells[type] : &even;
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

static mdg_status finish_types(const mdg_lmp *lmp, const mdg_lmp_part *part, mdg_gayberne_type *types) {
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
  for (int32_t type = 0; type < lmp->type_count; type++)
    MDG_TRY(finish_type(lmp, part, type, example[type], &types[type]));
  return MDG_OK;
}

static mdg_status finish(mdg_lmp *lmp, const mdg_lmp_part *part) {
  MDG_TRY(check_assignment(lmp, part));
  if (!lmp->atom_style.ellipsoid)
    return MDG_BAD_AT(lmp->error, lmp->pair.place, "pair style gayberne needs atom style ellipsoid");
  const gayberne_style *style = part->state;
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
  MDG_TRY(finish_types(lmp, part, model->type));
  return finish_pairs(lmp, part, &lmp->result->system);
}

static bool is_in(const mdg_system *system) { return system->gayberne; }

static void put_commands(FILE *stream, const mdg_system *system) {
  const mdg_gayberne *model = system->gayberne;
  MDG_PUT(stream, "pair_style gayberne %.17g %.17g %.17g %.17g\n", model->gamma, model->upsilon, model->mu,
          system->cutoff);
  bool shifted = false;
  for (int32_t a = 0; a < system->type_count; a++)
    for (int32_t b = a; b < system->type_count; b++) {
      const mdg_gayberne_pair *pair = &model->pair[a * system->type_count + b];
      shifted |= pair->offset != 0;
      MDG_PUT(stream, "pair_coeff %d %d %.17g %.17g", a + 1, b + 1, pair->epsilon, pair->sigma);
      mdg_put_vector(stream, model->type[a].well);
      mdg_put_vector(stream, model->type[b].well);
      MDG_PUT(stream, " %.17g\n", pair->cutoff);
    }
  if (shifted) MDG_PUT(stream, "pair_modify shift yes\n");
}

static const double *special_factors(const mdg_system *system) { return system->gayberne->special_factor; }

/* The model gives a point as a sphere of radius 1. */
static bool shape(const mdg_system *system, int32_t type, mdg_vec3 *semi_axes) {
  *semi_axes = system->gayberne->type[type].semi_axes;
  return !system->gayberne->type[type].spherical || semi_axes->x != 1;
}

const mdg_lmp_style mdg_lmp_gayberne = {
    .name = "gayberne",
    .state_size = sizeof(gayberne_style),
    .settings = take_settings,
    .coefficients = take_coefficients,
    .finish = finish,
    .mixes = true,
    .lacks_kokkos = true,
    .is_in = is_in,
    .put_commands = put_commands,
    .special_factors = special_factors,
    .shape = shape,
};
