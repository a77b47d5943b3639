#include "tests/support/ellipsoids.h"

#include <gsl/gsl_randist.h>

#include "harness/model/model.h"
#include "tests/support/check.h"

static const double spacing = 1.9;

static mdg_gayberne_type make_type(int type) {
  static const mdg_gayberne_type kinds[] = {{{{0.95, 0.7, 0.48}}, {{1.1, 0.55, 0.23}}, false},
                                            {{{0.6, 0.6, 0.6}}, {{0.8, 0.8, 0.8}}, true},
                                            {{{0.85, 0.85, 0.4}}, {{0.35, 0.35, 1.3}}, false},
                                            {{{0.45, 0.45, 0.97}}, {{1.2, 1.2, 0.3}}, false}};
  mdg_gayberne_type made = kinds[type % 4];
  const int round = type / 4;
  made.semi_axes = mdg_scale(0.8 + 0.2 / (1 + round), made.semi_axes);
  made.well = mdg_scale(1.3 - 0.3 / (1 + round), made.well);
  return made;
}

static mdg_status make_potential(mdg_arena *arena, bool whole_exponents, mdg_system *system) {
  const int types = system->type_count;
  mdg_gayberne *model;
  MDG_NEW(arena, model, 1, &test_error);
  *model = (mdg_gayberne){.gamma = 1.1,
                          .upsilon = whole_exponents ? 3 : 1.3,
                          .mu = whole_exponents ? 1 : 1.7,
                          .special_factor = {1, 0, 0.5, 0.8}};
  MDG_NEW(arena, model->type, types, &test_error);
  MDG_NEW(arena, model->pair, (int64_t)types * types, &test_error);
  for (int i = 0; i < types; i++) {
    model->type[i] = make_type(i);
    for (int j = 0; j < types; j++) {
      const double step = (double)(i + j) / types;
      mdg_gayberne_pair *pair = &model->pair[i * types + j];
      *pair = (mdg_gayberne_pair){.epsilon = 1.2 + 0.2 * step, .sigma = 0.93 - 0.04 * step, .cutoff = 3.6 - 0.3 * step};
      const double rho6 = pow(pair->sigma / pair->cutoff, 6);
      pair->offset = 4 * pair->epsilon * rho6 * (rho6 - 1);
      system->cutoff = fmax(system->cutoff, pair->cutoff);
    }
  }
  system->gayberne = model;
  return MDG_OK;
}

static mdg_status make_chains(mdg_arena *arena, mdg_system *system) {
  MDG_NEW(arena, system->special_first, system->atom_count + 1, &test_error);
  MDG_NEW(arena, system->special, 4 * system->atom_count, &test_error);
  int64_t count = 0;
  for (int32_t i = 0; i < system->atom_count; i++) {
    for (int32_t j = i - i % 5; j / 5 == i / 5 && j < system->atom_count; j++)
      if (j != i && abs(j - i) <= 3) system->special[count++] = (mdg_special){j, abs(j - i)};
    system->special_first[i + 1] = count;
  }
  return MDG_OK;
}

static mdg_quaternion random_orientation(gsl_rng *random, bool planar) {
  double q[4] = {0};
  if (planar)
    gsl_ran_dir_2d(random, &q[0], &q[3]);
  else
    gsl_ran_dir_nd(random, 4, q);
  return (mdg_quaternion){q[0], q[1], q[2], q[3]};
}

static void make_particle(const test_ellipsoids *shape, gsl_rng *random, const mdg_system *system, int64_t i) {
  const mdg_state *state = system->state;
  system->id[i] = 3 * i + 2;
  system->type[i] = (int32_t)(i < system->type_count ? i : (int64_t)gsl_rng_uniform_int(random, system->type_count));
  system->mass[i] = 1.3 + 0.2 * (system->type[i] % 4);
  system->mobile[i] = !(shape->frozen && i % 7 == 6);
  state->orientation[i] = random_orientation(random, shape->planar);

  const int *cells = shape->cells;
  const int64_t cell[3] = {i % cells[0], i / cells[0] % cells[1], i / cells[0] / cells[1]};
  const mdg_vec3 axes = system->gayberne->type[system->type[i]].semi_axes;
  mdg_vec3 site;
  for (int a = 0; a < 3; a++) {
    const bool moves = !shape->planar || a < 2, turns = !shape->planar || a == 2;
    site.at[a] = ((double)cell[a] + 0.5 + moves * gsl_ran_flat(random, -0.04, 0.04)) / cells[a];
    state->velocity[i].at[a] = moves * gsl_ran_gaussian(random, 1.1);
    if (shape->frozen && i % 5 == 4) continue;
    system->inertia[i].at[a] = system->mass[i] * (mdg_dot(axes, axes) - axes.at[a] * axes.at[a]) / 5;
    state->angular_momentum[i].at[a] = turns * gsl_ran_gaussian(random, 0.6);
  }
  state->position[i] = mdg_add(system->box.origin, mdg_combine_rows(&system->box.edges, site));
}

mdg_system test_make_ellipsoids(mdg_arena *arena, test_ellipsoids shape) {
  mdg_system system = {.units = {"lj", "σ", "ε", "τ", "ε/kB", "ε/σ³", 1, 1, 1},
                       .box.origin = {{-3.1, 0.7, 11.3}},
                       .type_count = shape.types > 1 ? shape.types : 1,
                       .time_step = 0.002,
                       .skin = 0.6,
                       .planar = shape.planar};
  const int64_t sites = (int64_t)shape.cells[0] * shape.cells[1] * shape.cells[2];
  assert_ok(make_potential(arena, shape.whole_exponents, &system));
  assert_ok(mdg_system_allocate(arena, shape.atoms ? shape.atoms : sites, &system, &test_error));
  if (shape.bonds) assert_ok(make_chains(arena, &system));
  mdg_mat3 *edges = &system.box.edges;
  for (int a = 0; a < 3; a++) {
    edges->at[a][a] = spacing * shape.cells[a];
    system.box.periodic[a] = !shape.open[a] && !(shape.planar && a == 2);
    for (int b = 0; b < a && shape.triclinic; b++) edges->at[a][b] = (b == 1 ? -0.13 : 0.09 * a) * edges->at[a][a];
  }

  gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);
  gsl_rng_set(random, shape.seed + 1);
  for (int64_t i = 0; i < system.atom_count; i++) make_particle(&shape, random, &system, i);
  gsl_rng_free(random);
  return system;
}
