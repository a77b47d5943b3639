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

static mdg_gayberne_pair mix(const mdg_lmp_part *part, const mdg_gayberne_pair *a, const mdg_gayberne_pair *b) {
  return (mdg_gayberne_pair){.epsilon = mdg_lmp_mix_energies(part, a->epsilon, b->epsilon, a->sigma, b->sigma),
                             .sigma = mdg_lmp_mix_lengths(part, a->sigma, b->sigma),
                             .cutoff = mdg_lmp_mix_lengths(part, a->cutoff, b->cutoff)};
}

static mdg_status finish_pairs(const mdg_lmp *lmp, const mdg_lmp_part *part, mdg_system *system) {
  const mdg_gayberne_pair *given = ((const gayberne_style *)part->state)->pair;
  const int64_t types = lmp->type_count;
  for (int64_t i = 0; i < types; i++)
    for (int64_t j = i; j < types; j++) {
      if (!mdg_lmp_acts_between(lmp, part, i, j)) continue;
      if (system->gayberne->pair[i * types + j].cutoff > 0)
        return MDG_LMP_BAD_PAIR(lmp, i, j, "have more than one gayberne, which is not supported");
      mdg_gayberne_pair pair = given[i * types + j];
      if (pair.sigma == 0) pair = mix(part, &given[i * types + i], &given[j * types + j]);
      if (part->shifted && pair.cutoff > 0) {
        const double rho6 = pow(pair.sigma / pair.cutoff, 6);
        pair.offset = 4 * pair.epsilon * rho6 * (rho6 - 1);
      }
      if (!isfinite(pair.epsilon * pow(pair.sigma, 12) + pair.offset + pair.cutoff * pair.cutoff))
        return MDG_LMP_BAD_PAIR(lmp, i, j, "have coefficients that are too large to compute with");
      system->gayberne->pair[i * types + j] = system->gayberne->pair[j * types + i] = pair;
      system->cutoff = fmax(system->cutoff, pair.cutoff);
    }
  return MDG_OK;
}

static bool all_equal(mdg_vec3 v) { return v.x == v.y && v.y == v.z; }

/* `example` is an atom of the type; NULL if it has none. */
static mdg_status finish_type(const mdg_lmp *lmp, const mdg_lmp_part *part, int32_t type, const mdg_lmp_atom *example,
                              mdg_gayberne_type *made) {
  const gayberne_style *style = part->state;
  const double mu = style->mu;
  const wells even = {mdg_vec(1, 1, 1), mu}, *given = mdg_lmp_acts_on(lmp, part, type) ? &style->wells[type] : &even;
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

/* By an earlier sub-style of a hybrid. */
static bool is_taken(const mdg_lmp *lmp, const mdg_lmp_part *part, int32_t type) {
  for (const mdg_lmp_part *earlier = lmp->pair.parts; earlier < part; earlier++)
    if (earlier->style == part->style && mdg_lmp_acts_on(lmp, earlier, type)) return true;
  return false;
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
  for (int32_t type = 0; type < lmp->type_count; type++) {
    mdg_gayberne_type made;
    MDG_TRY(finish_type(lmp, part, type, example[type], &made));
    if (!is_taken(lmp, part, type))
      types[type] = made;
    else if (mdg_lmp_acts_on(lmp, part, type) && mdg_norm(mdg_sub(made.well, types[type].well)) != 0)
      return MDG_BAD_AT(lmp->error, lmp->pair.place,
                        "more than one gayberne, with different well depths for type %d, is not supported", type + 1);
  }
  return MDG_OK;
}

static mdg_status start_model(mdg_lmp *lmp, const mdg_lmp_part *part, mdg_gayberne **made) {
  const gayberne_style *style = part->state;
  const int64_t pairs = (int64_t)lmp->type_count * lmp->type_count;
  mdg_arena *arena = &lmp->result->arena;
  mdg_gayberne *model;
  MDG_NEW(arena, model, 1, lmp->error);
  *model = (mdg_gayberne){.gamma = style->gamma, .upsilon = style->upsilon, .mu = style->mu};
  MDG_NEW(arena, model->type, lmp->type_count, lmp->error);
  MDG_NEW(arena, model->pair, pairs, lmp->error);
  for (int64_t n = 0; n < pairs; n++) model->pair[n].sigma = 1;
  *made = model;
  return MDG_OK;
}

static mdg_status finish(mdg_lmp *lmp, const mdg_lmp_part *part) {
  if (!lmp->atom_style.ellipsoid)
    return MDG_BAD_AT(lmp->error, lmp->pair.place, "pair style gayberne needs atom style ellipsoid");
  mdg_system *system = &lmp->result->system;
  if (!system->gayberne) MDG_TRY(start_model(lmp, part, &system->gayberne));
  const gayberne_style *style = part->state;
  mdg_gayberne *model = system->gayberne;
  if (style->gamma != model->gamma || style->upsilon != model->upsilon || style->mu != model->mu)
    return MDG_BAD_AT(lmp->error, lmp->pair.place,
                      "more than one gayberne, with different gamma, upsilon or mu, is not supported");
  MDG_TRY(mdg_lmp_join_special_factors(lmp, part, model->special_factor));
  MDG_TRY(finish_types(lmp, part, model->type));
  return finish_pairs(lmp, part, system);
}

static const mdg_gayberne_pair *pair_of(const mdg_system *system, int64_t a, int64_t b) {
  return &system->gayberne->pair[a * system->type_count + b];
}

static mdg_lmp_shift shift_of(const mdg_system *system, int32_t a, int32_t b) {
  const mdg_gayberne_pair *pair = pair_of(system, a, b);
  if (pair->offset != 0) return MDG_LMP_SHIFTED;
  return pair->epsilon * pair->cutoff == 0 || pair->sigma == pair->cutoff ? MDG_LMP_EITHER : MDG_LMP_UNSHIFTED;
}

static int count_parts(const mdg_system *system) {
  return system->gayberne ? mdg_lmp_count_shifts(system, shift_of) : 0;
}

static void put_settings(FILE *stream, const mdg_lmp_written *part) {
  const mdg_gayberne *model = part->system->gayberne;
  MDG_PUT(stream, " %.17g %.17g %.17g %.17g", model->gamma, model->upsilon, model->mu, part->system->cutoff);
}

static void put_coefficients(FILE *stream, const mdg_lmp_written *part) {
  const mdg_system *system = part->system;
  const mdg_lmp_shift shift = mdg_lmp_shift_of_part(part, shift_of);
  for (int32_t a = 0; a < system->type_count; a++)
    for (int32_t b = a; b < system->type_count; b++) {
      if (!mdg_lmp_goes_in_part(part, shift, shift_of(system, a, b))) continue;
      const mdg_gayberne_pair *pair = pair_of(system, a, b);
      MDG_PUT(stream, "pair_coeff %d %d%s %.17g %.17g", a + 1, b + 1, part->label, pair->epsilon, pair->sigma);
      mdg_put_vector(stream, system->gayberne->type[a].well);
      mdg_put_vector(stream, system->gayberne->type[b].well);
      MDG_PUT(stream, " %.17g\n", pair->cutoff);
    }
  if (shift == MDG_LMP_SHIFTED) MDG_PUT(stream, "%s shift yes\n", part->modify);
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
    .count_parts = count_parts,
    .put_settings = put_settings,
    .put_coefficients = put_coefficients,
    .special_factors = special_factors,
    .shape = shape,
};
