#include "tests/support/molecules.h"

#include <gsl/gsl_randist.h>

#include "harness/model/model.h"
#include "tests/support/check.h"
#include "tests/support/evaluation.h"

static const double temperature = 300, step_along = 0.09, step_across = 0.0632455532;

static mdg_lj mixed_pair(mdg_mixing mixing, int i, int j) {
  static const double sigma[TEST_TYPES] = {0.21, 0.27, 0.18, 0.24}, epsilon[TEST_TYPES] = {0.31, 0.65, 0, 0.43};
  double size = mixing == MDG_MIX_GEOMETRIC ? sqrt(sigma[i] * sigma[j]) : (sigma[i] + sigma[j]) / 2;
  double depth = sqrt(epsilon[i] * epsilon[j]);
  if (mixing == MDG_MIX_NONE && i != j) {
    size *= 1 - 0.01 * (i + j);
    depth *= 1 + 0.1 * (i + j);
  }
  return (mdg_lj){4 * depth * pow(size, 6), 4 * depth * pow(size, 12)};
}

static mdg_status make_nonbonded(mdg_arena *arena, const test_molecules *wanted, mdg_system *system) {
  static const mdg_lj_modifier modifiers[TEST_LJ_FORMS] = {MDG_LJ_POTENTIAL_SHIFT, MDG_LJ_PLAIN,
                                                           MDG_LJ_FORCE_SWITCH,    MDG_LJ_POTENTIAL_SWITCH,
                                                           MDG_LJ_POTENTIAL_SHIFT, MDG_LJ_POTENTIAL_SHIFT};
  static const mdg_mixing meshes[TEST_LJ_FORMS] = {
      [TEST_LJ_PME_GEOMETRIC] = MDG_MIX_GEOMETRIC, [TEST_LJ_PME_LORENTZ_BERTHELOT] = MDG_MIX_LORENTZ_BERTHELOT};
  const double cutoff = system->cutoff, lj_cutoff = wanted->lj_cutoff > 0 ? wanted->lj_cutoff : cutoff;
  mdg_nonbonded *made;
  MDG_NEW(arena, made, 1, &test_error);
  *made = (mdg_nonbonded){.mixing = wanted->mixing,
                          .lj_modifier = modifiers[wanted->lj],
                          .lj_cutoff = lj_cutoff,
                          .lj_switch = 0.75 * lj_cutoff,
                          .lj_mesh = meshes[wanted->lj],
                          .lj_beta = meshes[wanted->lj] ? 3.35 / lj_cutoff : 0,
                          .coulomb_cutoff = cutoff,
                          .coulomb_factor = 138.935458 / 1.3,
                          .mesh_order = wanted->order ? wanted->order : 4};
  if (wanted->coulomb == TEST_EWALD) {
    made->coulomb = MDG_EWALD;
    made->beta = 3.123 / cutoff;
    made->coulomb_shift = erfc(made->beta * cutoff) / cutoff;
  } else {
    made->k_rf = wanted->coulomb == TEST_REACTION_FIELD ? 0.48 / pow(cutoff, 3) : 0;
    made->coulomb_shift = 1 / cutoff + made->k_rf * cutoff * cutoff;
  }
  if (wanted->dispersion_correction) {
    made->dispersion_energy = -1.1e-3;
    made->dispersion_virial = -2.3e-3;
    made->dispersion_constant = -0.7e-3;
  }
  MDG_NEW(arena, made->lj, (int64_t)TEST_TYPES * TEST_TYPES, &test_error);
  for (int i = 0; i < TEST_TYPES; i++)
    for (int j = 0; j < TEST_TYPES; j++) made->lj[i * TEST_TYPES + j] = mixed_pair(wanted->mixing, i, j);
  system->nonbonded = made;
  return MDG_OK;
}

static mdg_status make_topology(mdg_arena *arena, const test_molecules *wanted, mdg_system *system) {
  mdg_topology *made;
  MDG_NEW(arena, made, 1, &test_error);
  *made = (mdg_topology){.lincs_order = 4, .lincs_iterations = 1, .max_rotation = M_PI / 6};
  MDG_NEW(arena, made->exclusion_first, wanted->atoms + 1, &test_error);
  MDG_NEW(arena, made->exclusion, 6 * wanted->atoms, &test_error);
  int64_t count = 0;
  for (int64_t i = 0; i < wanted->atoms; i++) {
    for (int64_t j = i - 3; j <= i + 3 && j < wanted->atoms; j++)
      if (j >= 0 && j != i && j / wanted->chain == i / wanted->chain) made->exclusion[count++] = (int32_t)j;
    made->exclusion_first[i + 1] = count;
  }
  system->topology = made;
  return MDG_OK;
}

static mdg_status make_coupling(mdg_arena *arena, const test_molecules *wanted, mdg_system *system) {
  mdg_coupling *made;
  MDG_NEW(arena, made, 1, &test_error);
  *made = (mdg_coupling){.temperature_interval = 1,
                         .group_count = wanted->groups ? wanted->groups : 1,
                         .pressure_interval = 1,
                         .seed = wanted->seed + 1};
  MDG_NEW(arena, made->group, made->group_count, &test_error);
  for (int g = 0; g < made->group_count; g++) made->group[g] = (mdg_bath){temperature, -1, 0};
  for (int64_t i = 0; i < wanted->atoms; i++) {
    system->group[i] = (int32_t)(i / wanted->chain % made->group_count);
    made->group[system->group[i]].freedoms += 3;
  }
  system->coupling = made;
  return MDG_OK;
}

static mdg_mat3 unit_box(test_shape shape) {
  const double third = 1.0 / 3;
  const mdg_mat3 boxes[TEST_SHAPES] = {
      {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}},
      {{{1, 0, 0}, {0, 1.27, 0}, {0, 0, 1.11}}},
      {{{1, 0, 0}, {0.23, 1.13, 0}, {-0.31, 0.17, 1.21}}},
      {{{1, 0, 0}, {0, 1, 0}, {0.5, 0.5, M_SQRT1_2}}},
      {{{1, 0, 0}, {third, 2 * M_SQRT2 * third, 0}, {-third, M_SQRT2 * third, sqrt(6) * third}}}};
  return boxes[shape];
}

static void make_box(const test_molecules *wanted, int64_t sites, mdg_system *system) {
  const mdg_mat3 unit = unit_box(wanted->shape), reciprocal = mdg_reciprocal(&unit);
  double edge = (double)sites * (step_along * (wanted->chain - 1) + 0.3);
  for (int a = 0; a < 3; a++) edge = fmax(edge, 2.02 * (system->cutoff + system->skin) * mdg_norm(reciprocal.row[a]));
  for (int a = 0; a < 3; a++) {
    system->box.edges.row[a] = mdg_scale(wanted->edge > 0 ? wanted->edge : edge, unit.row[a]);
    system->box.periodic[a] = true;
    system->nonbonded->mesh[a] = (int32_t)fmax(12, ceil(mdg_norm(system->box.edges.row[a]) / 0.12));
  }
}

static mdg_vec3 random_direction(const gsl_rng *random) {
  mdg_vec3 v;
  gsl_ran_dir_3d(random, &v.x, &v.y, &v.z);
  return v;
}

static void place_molecule(const test_molecules *wanted, int64_t molecule, mdg_vec3 centre, const gsl_rng *random,
                           const mdg_system *system) {
  const mdg_vec3 along = random_direction(random), normal = mdg_cross(along, random_direction(random));
  const mdg_vec3 across = mdg_scale(1 / mdg_norm(normal), normal);
  const int chain = wanted->chain;
  for (int64_t k = 0, i = molecule * chain; k < chain && i < wanted->atoms; k++, i++) {
    const double side = k % 2 ? -1 : 1, excess = chain > 1 ? (double)(chain % 2) / chain : 0;
    system->id[i] = i + 1;
    system->type[i] = (int32_t)(k % 2 || chain == 1 ? (molecule + k) % TEST_TYPES : molecule % 2 * 2);
    system->mass[i] = k % 2 || chain == 1 ? 15.999 - 1.3 * system->type[i] : 4.032;
    system->mobile[i] = true;
    system->charge[i] =
        chain == 1 ? (molecule % 2 ? -0.37 : 0.37) : (0.41 - 0.05 * (double)(molecule % 3)) * (side - excess);
    if (wanted->uncharged) system->charge[i] = 0;
    const mdg_vec3 on_axis = mdg_add_scaled(centre, step_along * ((double)k - (chain - 1) / 2.0), along);
    system->state->position[i] = mdg_add_scaled(on_axis, side * step_across / 2, across);
    const double speed = sqrt(system->units.boltzmann * temperature / system->mass[i]);
    for (int a = 0; a < 3; a++) system->state->velocity[i].at[a] = gsl_ran_gaussian(random, speed);
  }
}

mdg_system test_make_molecules(mdg_arena *arena, test_molecules wanted) {
  if (!wanted.chain) wanted.chain = 3;
  mdg_system system = {.units = {"gromacs", "nm", "kJ/mol", "ps", "K", "bar", 0.0083144626181532, 1, 16.6053906717},
                       .type_count = TEST_TYPES,
                       .time_step = 0.001,
                       .cutoff = wanted.cutoff > 0 ? wanted.cutoff : 0.7,
                       .skin = 0.08,
                       .staggered = true};
  assert_ok(make_nonbonded(arena, &wanted, &system));
  assert_ok(mdg_system_allocate(arena, wanted.atoms, &system, &test_error));
  system.group = test_allocate(arena, wanted.atoms, sizeof *system.group);
  assert_ok(make_topology(arena, &wanted, &system));
  assert_ok(make_coupling(arena, &wanted, &system));

  const int64_t molecules = (wanted.atoms + wanted.chain - 1) / wanted.chain;
  int64_t sites = 4; /* along each edge; with fewer, a small system would have no pair in range */
  while (sites * sites * sites < molecules) sites++;
  make_box(&wanted, sites, &system);
  gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);
  gsl_rng_set(random, wanted.seed + 1);
  for (int64_t m = 0; m < molecules; m++) {
    const int64_t site[3] = {m % sites, m / sites % sites, m / sites / sites};
    mdg_vec3 fraction;
    for (int a = 0; a < 3; a++) fraction.at[a] = ((double)site[a] + gsl_ran_flat(random, -0.05, 0.05)) / (double)sites;
    place_molecule(&wanted, m, mdg_combine_rows(&system.box.edges, fraction), random, &system);
  }
  gsl_rng_free(random);
  if (wanted.net_charge) system.charge[0] += 0.8;
  return system;
}
