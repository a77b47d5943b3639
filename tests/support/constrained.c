#include "tests/support/constrained.h"

#include <string.h>

#include "harness/gates/each.h"
#include "harness/model/random.h"
#include "tests/support/check.h"

typedef struct {
  mdg_system *system;
  gsl_rng random;
} builder;

static void constrain_as_placed(const builder *b, int32_t i, int32_t j) {
  const mdg_vec3 *position = b->system->state->position;
  mdg_topology *topology = b->system->topology;
  topology->constraint[topology->constraint_count++] =
      (mdg_constraint){{i, j}, mdg_norm(mdg_sub(position[i], position[j]))};
}

/* Bonds point near the corners of a tetrahedron, which flips from one carbon to the next. */
static void attach(builder *b, int32_t atom, int32_t parent, int depth, int corner, bool hydrogen) {
  static const mdg_vec3 corners[4] = {{{1, 1, 1}}, {{1, -1, -1}}, {{-1, 1, -1}}, {{-1, -1, 1}}};
  const mdg_vec3 way = mdg_add_scaled(mdg_scale(depth % 2 ? -1 : 1, corners[(depth + corner) % 4]), 0.2,
                                      mdg_random_direction(&b->random));
  mdg_vec3 *position = b->system->state->position;
  position[atom] = mdg_add_scaled(position[parent], (hydrogen ? 0.109 : 0.153) / mdg_norm(way), way);
  b->system->mass[atom] = hydrogen ? 1.008 : 12.011;
  constrain_as_placed(b, parent, atom);
}

static void add_water(builder *b, int32_t oxygen, bool heavy) {
  const mdg_settle rigid = {{oxygen, oxygen + 1, oxygen + 2}, heavy ? 0.1 : 0.09572, heavy ? 0.1633 : 0.15139};
  const mdg_vec3 along = mdg_random_direction(&b->random), across = mdg_cross(along, mdg_random_direction(&b->random));
  mdg_vec3 *position = b->system->state->position + oxygen;
  const mdg_vec3 foot = mdg_add_scaled(position[0], sqrt(rigid.oh * rigid.oh - rigid.hh * rigid.hh / 4), along);
  b->system->mass[oxygen] = 15.9994;
  for (int h = 1; h < 3; h++) {
    position[h] = mdg_add_scaled(foot, (h - 1.5) * rigid.hh / mdg_norm(across), across);
    b->system->mass[oxygen + h] = heavy ? 2.014 : 1.008;
  }
  b->system->topology->settle[b->system->topology->settle_count++] = rigid;
}

static void add_molecule(builder *b, int32_t first, const test_species *species) {
  b->system->mass[first] = 14.007;
  if (species->skeleton >= TEST_WATER) add_water(b, first, species->skeleton == TEST_HEAVY_WATER);
  for (int32_t k = 1; k < species->atoms; k++) {
    const int32_t carbon = (k - 1) / 3;
    if (species->skeleton == TEST_STAR) attach(b, first + k, first, 0, k - 1, true);
    if (species->skeleton == TEST_BRANCHED) attach(b, first + k, first + 3 * carbon, carbon, k % 3, k % 3);
    if (species->skeleton == TEST_CHAIN || species->skeleton == TEST_TRIANGLE)
      attach(b, first + k, first + k - 1, k, 0, false);
  }
  if (species->skeleton != TEST_TRIANGLE) return;
  /* Closed up to about 60 degrees. */
  mdg_vec3 *position = b->system->state->position + first;
  position[0] = mdg_add_scaled(position[0], 0.38, mdg_sub(position[2], position[0]));
  b->system->topology->constraint[b->system->topology->constraint_count - species->atoms + 1].length =
      mdg_norm(mdg_sub(position[0], position[1]));
  constrain_as_placed(b, first + 2, first);
}

static mdg_status fill(mdg_arena *arena, const test_species *species, mdg_system *system, mdg_error *error) {
  builder b = {.system = system};
  MDG_TRY(mdg_random_new(arena, 5, &b.random, error));
  MDG_NEW(arena, system->topology->constraint, system->atom_count, error);
  MDG_NEW(arena, system->topology->settle, system->atom_count / 3, error);
  for (int32_t first = 0; species->copies; species++)
    for (int copy = 0; copy < species->copies; copy++, first += species->atoms) add_molecule(&b, first, species);
  for (int64_t i = 0; i < system->atom_count; i++)
    system->state->velocity[i] =
        mdg_scale(sqrt(3 * system->units.boltzmann * 300 / system->mass[i]), mdg_random_direction(&b.random));
  return MDG_OK;
}

mdg_system test_make_constrained(mdg_arena *arena, const test_species *species, test_shape shape) {
  int64_t atoms = 0;
  for (const test_species *s = species; s->copies; s++) atoms += (int64_t)s->atoms * s->copies;
  mdg_system system = test_make_molecules(
      arena, (test_molecules){.atoms = atoms, .chain = 1, .shape = shape, .edge = 4.3, .uncharged = true});
  memset(system.nonbonded->lj, 0, sizeof(mdg_lj) * (size_t)system.type_count * (size_t)system.type_count);
  system.time_step = 0.002;
  system.staggered = system.unconstrained = true;
  system.topology->lincs_order = 4;
  system.topology->lincs_iterations = 1;
  system.topology->max_rotation = M_PI / 6;
  assert_ok(fill(arena, species, &system, &test_error));
  return system;
}

json_t *test_constraints_record(const mdg_target *target, const mdg_system *system) {
  const mdg_target reference = {mdg_ref_backend(), {.precision = MDG_DOUBLE, .threads = 1}};
  const mdg_case input = {.system = *system, .name = "made"};
  mdg_trial trial = {.input = &input, .warm = system, .target = target, .reference = &reference};
  assert_ok(mdg_record_new(0, &trial.record, &test_error));
  assert_ok(mdg_gate_run(mdg_gate_named("constraints"), &trial, &test_error));
  return trial.record;
}
