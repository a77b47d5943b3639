#include "tests/support/random_systems.h"

#include "harness/model/random.h"
#include "tests/support/check.h"
#include "tests/support/ellipsoids.h"
#include "tests/support/evaluation.h"
#include "tests/support/molecules.h"
#include "tests/support/systems.h"

enum { MOST_ATOMS = 150, MOST_TYPES = 9 };

/* Uniform in the logarithm. */
static double spread(const gsl_rng *random, double low, double high) {
  return exp(gsl_ran_flat(random, log(low), log(high)));
}

static int random_count(const gsl_rng *random) {
  return test_chance(random, 0.3) ? test_between(random, 1, 9) : test_between(random, 10, MOST_ATOMS);
}

typedef struct {
  int atoms;
  double gap;          /* the least distance between two atoms */
  double least_height; /* no less than the gap, so that an atom is clear of its own images */
  double most_tilt;    /* as a share of the edge that it leans along */
  double open;         /* the chance that an axis is not periodic */
  bool planar;
} box_wish;

/* Spheres of the gap's size fill at most a fifth of it, well short of where random placing jams. */
static mdg_box random_box(const gsl_rng *random, box_wish wish) {
  const int axes = wish.planar ? 2 : 3;
  const double room = wish.atoms * spread(random, 4, 30), tilted = test_chance(random, 0.7);
  double aspect[3] = {0}, product = 1;
  for (int a = 0; a < axes; a++) product *= aspect[a] = spread(random, 1, 4);
  mdg_box box = {0};
  for (int a = 0; a < 3; a++) {
    box.origin.at[a] = gsl_ran_flat(random, -5, 5) * wish.gap;
    box.edges.at[a][a] = fmax(wish.least_height, wish.gap * aspect[a] * pow(room / product, 1.0 / axes));
    box.periodic[a] = a < axes && !test_chance(random, wish.open);
    for (int b = 0; b < a && a < axes; b++)
      box.edges.at[a][b] = tilted * gsl_ran_flat(random, -wish.most_tilt, wish.most_tilt) * box.edges.at[b][b];
  }
  if (wish.planar) box.origin.z = -box.edges.at[2][2] / 2;
  return box;
}

/* Whether some image of `d`, by the edges up to `axis`, is shorter than `gap`. */
static bool is_within(const mdg_box *box, mdg_vec3 d, int axis, double gap) {
  if (axis < 0) return mdg_norm(d) < gap;
  if (!box->periodic[axis]) return is_within(box, d, axis - 1, gap);
  const double below = floor(d.at[axis] / box->edges.at[axis][axis]);
  for (int n = 0; n < 2; n++) {
    const mdg_vec3 image = mdg_add_scaled(d, -below - n, box->edges.row[axis]);
    if (fabs(image.at[axis]) < gap && is_within(box, image, axis - 1, gap)) return true;
  }
  return false;
}

/* Most atoms lie beside the one before, so that even a sparse system has pairs in range. */
static void place_atoms(const gsl_rng *random, const mdg_system *system, double gap) {
  const mdg_box *box = &system->box;
  mdg_vec3 *x = system->state->position;
  for (int64_t i = 0, tries = 0; i < system->atom_count; tries++) {
    assert_that(tries < 1000L * MOST_ATOMS);
    mdg_vec3 fraction;
    for (int a = 0; a < 3; a++) fraction.at[a] = gsl_rng_uniform(random);
    x[i] = mdg_add(box->origin, mdg_combine_rows(&box->edges, fraction));
    if (i > 0 && test_chance(random, 0.8))
      x[i] = mdg_add_scaled(x[i - 1], gap * gsl_ran_flat(random, 1, 1.3), mdg_random_direction(random));
    if (system->planar) x[i].z = 0;
    int64_t j = 0;
    while (j < i && !is_within(box, mdg_sub(x[i], x[j]), 2, gap)) j++;
    i += j == i;
  }
}

static void move_to_other_images(const gsl_rng *random, const mdg_system *system) {
  for (mdg_vec3 *x = system->state->position; x < system->state->position + system->atom_count; x++)
    for (int a = 0; a < 3; a++)
      if (system->box.periodic[a]) *x = mdg_add_scaled(*x, test_between(random, -2, 2), system->box.edges.row[a]);
}

static void scatter(const gsl_rng *random, mdg_system *system, double gap) {
  system->box = random_box(random, (box_wish){(int)system->atom_count, gap, gap, 1.2, 0.25, system->planar});
  system->skin = gap * spread(random, 0.02, 0.6);
  place_atoms(random, system, gap);
  if (test_chance(random, 0.5)) move_to_other_images(random, system);
}

static mdg_sw_pair random_sw_pair(const gsl_rng *random) {
  const bool usual = test_chance(random, 0.4);
  mdg_sw_pair pair = {.epsilon = spread(random, 0.5, 4)};
  pair.sigma = spread(random, 1.7, 2.4);
  pair.a = spread(random, 1.5, 2.2);
  pair.gamma = spread(random, 0.7, 1.8);
  pair.A = spread(random, 4, 9);
  pair.B = spread(random, 0.4, 0.9);
  pair.p = usual ? 4 : spread(random, 2, 7);
  pair.q = usual ? 0 : gsl_ran_flat(random, 0, 1.5);
  pair.cutoff = pair.a * pair.sigma;
  return pair;
}

mdg_system test_random_sw(const gsl_rng *random) {
  test_crystal shape = {.cells = {3, 3, 3}, .seed = gsl_rng_get(random)};
  const int n = shape.elements = test_between(random, 1, 4);
  shape.atoms = random_count(random);
  shape.idle_type = test_chance(random, 0.3);
  mdg_system system = test_make_crystal(&test_arena, shape);
  mdg_sw *sw = system.sw;
  sw->three_body = test_chance(random, 0.9);
  system.cutoff = 0;
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++) {
      sw->pair[j * n + i] = sw->pair[i * n + j] = random_sw_pair(random);
      sw->pair[j * n + i].gamma = spread(random, 0.7, 1.8);
      system.cutoff = fmax(system.cutoff, sw->pair[i * n + j].cutoff);
      for (int centre = 0; centre < n; centre++) {
        mdg_sw_triplet *triplet = &sw->triplet[(centre * n + i) * n + j];
        triplet->lambda_epsilon = spread(random, 5, 80);
        triplet->cos_theta0 = gsl_ran_flat(random, -0.9, 0.3);
        sw->triplet[(centre * n + j) * n + i] = *triplet;
      }
    }
  scatter(random, &system, 1.9);
  return system;
}

static mdg_gayberne_type random_shape(const gsl_rng *random) {
  mdg_gayberne_type type = {.spherical = test_chance(random, 0.25)};
  const int distinct = type.spherical ? 1 : test_between(random, 2, 3);
  for (int a = 0; a < 3; a++) {
    type.semi_axes.at[a] = a < distinct ? spread(random, 0.35, 0.95) : type.semi_axes.x;
    type.well.at[a] = a < distinct ? spread(random, 0.2, 1.5) : type.well.x;
  }
  return type;
}

mdg_system test_random_gayberne(const gsl_rng *random) {
  test_ellipsoids shape = {.cells = {MOST_ATOMS, 1, 1}, .seed = gsl_rng_get(random)};
  const int n = shape.types = test_between(random, 1, MOST_TYPES);
  shape.atoms = random_count(random);
  shape.whole_exponents = test_chance(random, 0.3);
  shape.bonds = test_chance(random, 0.4);
  shape.frozen = test_chance(random, 0.2);
  shape.planar = test_chance(random, 0.15);
  mdg_system system = test_make_ellipsoids(&test_arena, shape);
  mdg_gayberne *model = system.gayberne;
  model->gamma = spread(random, 0.9, 1.3);
  model->upsilon = shape.whole_exponents ? test_between(random, 1, 3) : spread(random, 0.5, 3);
  model->mu = shape.whole_exponents ? test_between(random, 1, 2) : spread(random, 0.6, 2.5);
  for (int b = 1; b < 4; b++) model->special_factor[b] = fmin(1, fmax(0, gsl_ran_flat(random, -0.4, 1.4)));
  const bool shifted = test_chance(random, 0.5);
  system.cutoff = 0;
  for (int i = 0; i < n; i++) {
    model->type[i] = random_shape(random);
    for (int j = 0; j <= i; j++) {
      mdg_gayberne_pair pair = {.epsilon = spread(random, 0.3, 3)};
      pair.sigma = spread(random, 0.8, 1.2);
      pair.cutoff = spread(random, 2.2, 4.5);
      const double rho6 = pow(pair.sigma / pair.cutoff, 6);
      pair.offset = shifted ? 4 * pair.epsilon * rho6 * (rho6 - 1) : 0;
      model->pair[i * n + j] = model->pair[j * n + i] = pair;
      system.cutoff = fmax(system.cutoff, pair.cutoff);
    }
  }
  for (int64_t i = 0; i < system.atom_count; i++) {
    const mdg_vec3 axes = model->type[system.type[i]].semi_axes;
    /* No input gives a particle that turns but does not move. */
    if (!system.mobile[i]) system.inertia[i] = system.state->angular_momentum[i] = mdg_vec(0, 0, 0);
    for (int a = 0; a < 3 && system.inertia[i].at[a] > 0; a++)
      system.inertia[i].at[a] = system.mass[i] * (mdg_dot(axes, axes) - axes.at[a] * axes.at[a]) / 5;
  }
  scatter(random, &system, 1.6);
  return system;
}

static void choose_types(const gsl_rng *random, mdg_system *system) {
  const int n = system->type_count = test_between(random, 1, MOST_TYPES);
  mdg_nonbonded *form = system->nonbonded;
  form->lj = test_allocate(&test_arena, (int64_t)n * n, sizeof *form->lj);
  double sigma[MOST_TYPES], epsilon[MOST_TYPES];
  for (int i = 0; i < n; i++) {
    sigma[i] = spread(random, 0.12, 0.3);
    epsilon[i] = test_chance(random, 0.2) ? 0 : spread(random, 0.05, 1.5);
    for (int j = 0; j <= i; j++) {
      double size = form->mixing == MDG_MIX_GEOMETRIC ? sqrt(sigma[i] * sigma[j]) : (sigma[i] + sigma[j]) / 2;
      if (form->mixing == MDG_MIX_NONE && i != j) size *= spread(random, 0.8, 1.2);
      const double depth = 4 * sqrt(epsilon[i] * epsilon[j]);
      form->lj[i * n + j] = form->lj[j * n + i] = (mdg_lj){depth * pow(size, 6), depth * pow(size, 12)};
    }
  }
  for (int64_t i = 0; i < system->atom_count; i++) {
    system->type[i] = test_between(random, 0, n - 1);
    system->charge[i] = test_chance(random, 0.2) ? 0 : gsl_ran_flat(random, -1, 1);
  }
}

/* One term for each atom, on it and those that follow, unless they span half the box's least width. */
static void add_bonded_terms(const gsl_rng *random, const mdg_system *system) {
  static const struct {
    int atoms;
    double most[6];
  } kinds[MDG_CMAP] = {[MDG_HARMONIC_BOND] = {2, {0.25, 3e4}},
                       [MDG_QUARTIC_BOND] = {2, {0.25, 5e5}},
                       [MDG_HARMONIC_ANGLE] = {3, {3, 600}},
                       [MDG_COSINE_ANGLE] = {3, {3, 600}},
                       [MDG_UREY_BRADLEY] = {3, {3, 600, 0.4, 2e4}},
                       [MDG_PROPER_DIHEDRAL] = {4, {3, 20, 6}},
                       [MDG_PERIODIC_IMPROPER] = {4, {3, 20, 6}},
                       [MDG_HARMONIC_IMPROPER] = {4, {3, 300}},
                       [MDG_RYCKAERT_BELLEMANS] = {4, {9, -12, 13, -3, 26, -31}},
                       [MDG_PAIR_14] = {2, {1e-3, 1e-6}}};
  mdg_topology *topology = system->topology;
  topology->bonded = test_allocate(&test_arena, system->atom_count, sizeof *topology->bonded);
  const mdg_vec3 *x = system->state->position;
  const mdg_mat3 reciprocal = mdg_reciprocal(&system->box.edges);
  double width = INFINITY;
  for (int a = 0; a < 3; a++) width = fmin(width, 1 / mdg_norm(reciprocal.row[a]));
  for (int32_t i = 0; i < system->atom_count; i++) {
    mdg_bonded term = {.kind = (mdg_bonded_kind)test_between(random, 0, MDG_CMAP - 1)};
    const int atoms = kinds[term.kind].atoms;
    if (i + atoms > system->atom_count) continue;
    double length = 0;
    for (int k = 0; k < 5; k++) term.atom[k] = k < atoms ? i + k : -1;
    for (int k = 1; k < atoms; k++) length += mdg_norm(mdg_sub(x[i + k], x[i + k - 1]));
    for (int k = 0; k < 6; k++) term.parameter[k] = gsl_ran_flat(random, 0.1, 1) * kinds[term.kind].most[k];
    if (term.kind == MDG_PROPER_DIHEDRAL || term.kind == MDG_PERIODIC_IMPROPER)
      term.parameter[2] = ceil(term.parameter[2]);
    if (term.kind == MDG_PAIR_14)
      term.parameter[2] = 0.8 * system->nonbonded->coulomb_factor * system->charge[i] * system->charge[i + 1];
    if (length < width / 2) topology->bonded[topology->bonded_count++] = term;
  }
}

mdg_system test_random_molecules(const gsl_rng *random) {
  const double gap = 0.17;
  test_molecules wanted = {.atoms = random_count(random)};
  mdg_box box = random_box(random, (box_wish){(int)wanted.atoms, gap, spread(random, 1.1, 2), 0.5});
  box.origin = mdg_vec(0, 0, 0);
  const double height = fmin(box.edges.at[0][0], fmin(box.edges.at[1][1], box.edges.at[2][2]));
  wanted.cutoff = height * gsl_ran_flat(random, 0.3, 0.499);
  wanted.chain = test_between(random, 1, 8);
  wanted.lj = (test_lj_form)test_between(random, 0, TEST_LJ_FORMS - 1);
  wanted.coulomb = (test_coulomb_form)test_between(random, 0, TEST_COULOMB_FORMS - 1);
  wanted.mixing = (mdg_mixing)test_between(random, MDG_MIX_NONE, MDG_MIX_LORENTZ_BERTHELOT);
  if (wanted.coulomb == TEST_EWALD && test_chance(random, 0.3))
    wanted.lj_cutoff = wanted.cutoff * spread(random, 0.7, 1);
  wanted.order = test_between(random, 4, 6);
  wanted.seed = gsl_rng_get(random);
  mdg_system system = test_make_molecules(&test_arena, wanted);
  system.box = box;
  system.skin = spread(random, 0.02, 0.15);
  system.nonbonded->lj_switch = system.nonbonded->lj_cutoff * gsl_ran_flat(random, 0.3, 0.9);
  for (int a = 0; a < 3; a++) system.nonbonded->mesh[a] = test_between(random, 12, 20);
  system.topology->constraint = test_allocate(&test_arena, 0, sizeof(mdg_constraint));
  system.topology->settle = test_allocate(&test_arena, 0, sizeof(mdg_settle));
  choose_types(random, &system);
  place_atoms(random, &system, gap);
  add_bonded_terms(random, &system);
  if (test_chance(random, 0.5)) move_to_other_images(random, &system);
  return system;
}
