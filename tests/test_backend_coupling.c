/* The molecular step, for whichever back end is named: test_backend_coupling BACKEND PRECISION. */
#include <string.h>

#include "harness/backends/instance.h"
#include "harness/model/model.h"
#include "harness/oracle/search.h"
#include "tests/support/backend.h"
#include "tests/support/check.h"
#include "tests/support/molecules.h"

static bool is_mixed(void) { return test_target.options.precision == MDG_MIXED; }

typedef struct {
  mdg_thermostat thermostat;
  int groups;
  mdg_barostat barostat;
  mdg_box_freedom freedom;
  bool constrained;
  int heat_interval, box_interval;
  mdg_integrator integrator;
  int centres; /* groups for the centre of mass */
} variant;

static void *zeroed(int64_t count, size_t size) {
  void *block = mdg_arena_resize(&test_arena, NULL, count, size, &test_error);
  assert_that(block);
  return block;
}

/* Every other molecule is rigid, and the rest have their two bonds fixed. */
static void add_constraints(mdg_system *system) {
  mdg_topology *topology = system->topology;
  topology->settle = zeroed(system->atom_count, sizeof(mdg_settle));
  topology->constraint = zeroed(system->atom_count, sizeof(mdg_constraint));
  topology->lincs_order = 6, topology->lincs_iterations = 2, topology->max_rotation = M_PI / 6;
  const mdg_mat3 reciprocal = mdg_reciprocal(&system->box.edges);
  for (int32_t i = 0; i + 2 < system->atom_count; i += 3) {
    const mdg_vec3 *x = system->state->position + i;
    const double span = mdg_norm(mdg_shortest_move(&system->box, &reciprocal, mdg_sub(x[2], x[0])));
    system->mass[i + 2] = system->mass[i];
    if (i % 2) topology->settle[topology->settle_count++] = (mdg_settle){{i + 1, i, i + 2}, 0.11, span};
    for (int32_t end = i; end <= i + 2 && i % 2 == 0; end += 2)
      topology->constraint[topology->constraint_count++] = (mdg_constraint){{i + 1, end}, 0.11};
  }
  system->unconstrained = true;
}

/* The baths are far from the state, and the intervals differ, so that each has a large effect on steps of its own. */
static mdg_system make_system(variant v) {
  mdg_system system = test_make_molecules(
      &test_arena,
      (test_molecules){
          .atoms = 63, .shape = TEST_TRICLINIC, .edge = 2.2, .lj = TEST_LJ_FORCE_SWITCH, .groups = v.groups});
  system.time_step = 0.001;
  if (v.constrained) add_constraints(&system);
  mdg_coupling *c = system.coupling;
  c->thermostat = v.thermostat, c->temperature_interval = v.heat_interval ? v.heat_interval : 2;
  for (int32_t g = 0; g < c->group_count; g++) {
    c->group[g].temperature = 420 - 130 * g;
    c->group[g].time = g == 2 ? -1 : (v.thermostat == MDG_NOSE_HOOVER ? 0.15 : 0.05) + 0.01 * g;
  }
  c->barostat = v.barostat, c->box_freedom = v.freedom, c->pressure_interval = v.box_interval ? v.box_interval : 3;
  c->pressure_time = 0.4, c->momentum_interval = 5, c->seed = 11;
  c->integrator = v.integrator, c->chain = (mdg_chain){v.groups, 2, v.constrained};
  c->momentum_group_count = v.centres;
  system.momentum_group = zeroed(system.atom_count, sizeof(int32_t));
  for (int32_t i = 0; i < system.atom_count; i++) system.momentum_group[i] = i / 3 % (v.centres + 1) - 1;
  c->pressure = c->compressibility = (mdg_mat3){0};
  for (int a = 0; a < 3; a++) {
    c->pressure.at[a][a] = 700;
    for (int b = 0; b < 3; b++)
      if (a == b || v.freedom == MDG_ANISOTROPIC) c->compressibility.at[a][b] = a + b == 4 && v.freedom ? 2e-4 : 3e-4;
  }
  return system;
}

static void for_each_variant(void (*check)(variant v)) {
  int n = 0;
  for (mdg_thermostat heat = MDG_NO_THERMOSTAT; heat <= MDG_NOSE_HOOVER; heat++)
    for (int groups = 1; groups <= (heat ? 3 : 1); groups += 2)
      for (mdg_barostat press = MDG_NO_BAROSTAT; press <= MDG_C_RESCALE; press++) {
        const int shapes = press == MDG_NO_BAROSTAT ? 1 : press == MDG_C_RESCALE ? 2 : 3;
        for (int shape = 0; shape < shapes; shape++, n++)
          check((variant){heat, groups, press, (mdg_box_freedom)shape, n % 5 < 3, n % 7 == 3, n % 11 < 2});
      }
}

static const variant further_variants[] = {
    {.integrator = MDG_VELOCITY_VERLET},
    {MDG_NOSE_HOOVER, 1, .heat_interval = 1, .integrator = MDG_VELOCITY_VERLET},
    {MDG_NOSE_HOOVER, 3, MDG_C_RESCALE, MDG_SEMI_ISOTROPIC, true, .integrator = MDG_VELOCITY_VERLET, .centres = 2},
    {MDG_V_RESCALE, 3, MDG_BERENDSEN_BAROSTAT, MDG_ANISOTROPIC, true, .integrator = MDG_VELOCITY_VERLET},
    {MDG_LANGEVIN, 1, MDG_BERENDSEN_BAROSTAT, MDG_ISOTROPIC, .centres = 1},
    {MDG_LANGEVIN, 3, MDG_PARRINELLO_RAHMAN, MDG_ANISOTROPIC, true},
    {MDG_BERENDSEN, 3, MDG_BERENDSEN_BAROSTAT, MDG_SEMI_ISOTROPIC, true, .centres = 3}};

static mdg_system snapshot_of(const mdg_instance *instance) {
  mdg_system copy;
  assert_ok(mdg_system_copy(&test_arena, instance->system, &copy, &test_error));
  assert_ok(MDG_CALL(instance, get_state, &test_error, &copy.box, copy.state));
  return copy;
}

static mdg_sample sample_of(const mdg_instance *instance) {
  mdg_sample sample;
  assert_ok(MDG_CALL(instance, observe, &test_error, &sample));
  return sample;
}

static void assert_same_state(const mdg_instance *instance, const mdg_instance *other) {
  const mdg_system got = snapshot_of(instance), expected = snapshot_of(other);
  const mdg_mat3 reciprocal = mdg_reciprocal(&got.box.edges);
  const double length = is_mixed() ? 2e-7 : 1e-12, speed = is_mixed() ? 1e-4 : 1e-10;
  for (int a = 0; a < 3; a++)
    assert_close(mdg_norm(mdg_sub(got.box.edges.row[a], expected.box.edges.row[a])), 0, length);
  for (int64_t i = 0; i < got.atom_count; i++) {
    const mdg_vec3 apart = mdg_sub(got.state->position[i], expected.state->position[i]);
    assert_close(mdg_norm(mdg_shortest_move(&got.box, &reciprocal, apart)), 0, 3 * length);
    assert_close(mdg_norm(mdg_sub(got.state->velocity[i], expected.state->velocity[i])), 0, speed);
  }
}

static void assert_same_sample(mdg_sample got, mdg_sample expected) {
  const double share = is_mixed() ? 2e-5 : 1e-10, energy = share * expected.kinetic_half_step;
  assert_close(got.kinetic, expected.kinetic, energy);
  assert_close(got.kinetic_half_step, expected.kinetic_half_step, energy);
  assert_close(got.bath_energy, expected.bath_energy, energy);
  assert_close(got.constraint_rms, expected.constraint_rms, share / 10);
  assert_close(got.constraint_worst, expected.constraint_worst, share / 10);
  for (int a = 0; a < 3; a++)
    assert_close(mdg_norm(mdg_sub(got.constraint_virial.row[a], expected.constraint_virial.row[a])), 0, 200 * energy);
}

static void assert_same_level_velocities(const mdg_instance *instance, const mdg_instance *other) {
  const int64_t count = instance->system->atom_count;
  mdg_vec3 *got = zeroed(count, sizeof *got), *expected = zeroed(count, sizeof *expected);
  assert_ok(MDG_CALL(instance, get_level_velocities, &test_error, got));
  assert_ok(MDG_CALL(other, get_level_velocities, &test_error, expected));
  for (int64_t i = 0; i < count; i++)
    assert_close(mdg_norm(mdg_sub(got[i], expected[i])), 0, is_mixed() ? 1e-4 : 1e-10);
}

static void free_move(const mdg_instance *instance) {
  assert_ok(MDG_CALL(instance, forces, &test_error, &(mdg_outputs){0}));
  assert_ok(MDG_STAGE(instance, leapfrog, &test_error));
}

static void finish_step(const mdg_instance *instance) {
  mdg_mat3 virial;
  assert_ok(MDG_CALL(instance, settle, &test_error, NULL));
  assert_ok(MDG_CALL(instance, lincs, &test_error, &virial));
  assert_ok(MDG_STAGE(instance, couple, &test_error));
}

/* A scaling matrix that is used on a step when it is not due is NaN in both back ends, and fails here. */
static void check_stages(variant v) {
  const mdg_system system = make_system(v);
  MDG_SCOPED_INSTANCE(staged);
  MDG_SCOPED_INSTANCE(whole);
  MDG_SCOPED_INSTANCE(model);
  assert_ok(mdg_instance_start(&test_target, &system, &staged, &test_error));
  assert_ok(mdg_instance_start(&test_target, &system, &whole, &test_error));
  assert_ok(mdg_instance_start(&test_plain_ref, &system, &model, &test_error));
  enum { STEPS = 8 };
  for (int step = 0; step < STEPS; step++) {
    assert_same_sample(sample_of(&staged), sample_of(&model));
    if (v.integrator == MDG_VELOCITY_VERLET) assert_same_level_velocities(&staged, &model);
    free_move(&staged), free_move(&model);
    assert_same_state(&staged, &model);
    finish_step(&staged), finish_step(&model);
  }
  assert_ok(MDG_CALL(&whole, run, &test_error, STEPS));
  assert_same_state(&whole, &model);
  assert_same_state(&staged, &model);
  assert_same_sample(sample_of(&whole), sample_of(&model));
  mdg_counters counters;
  assert_ok(MDG_CALL(&staged, get_counters, &test_error, &counters));
  assert_int_equal(counters.steps, STEPS);
}

static void test_stages_with_observations_match_a_run_and_the_reference(void **unused) {
  (void)unused;
  for_each_variant(check_stages);
}

static void test_further_integrators_match_the_reference(void **unused) {
  (void)unused;
  for (size_t n = 0; n < sizeof further_variants / sizeof *further_variants; n++) check_stages(further_variants[n]);
}

static double conserved(mdg_sample s) { return mdg_potential_energy(s.energy) + s.kinetic_half_step + s.bath_energy; }

/* The baths move a good part of the energy, and the conserved energy accounts for it. */
static void test_each_bath_has_its_conserved_energy(void **unused) {
  (void)unused;
  const variant variants[] = {
      {MDG_V_RESCALE, 3, .constrained = true},
      {MDG_BERENDSEN, 1, .constrained = true},
      {MDG_NOSE_HOOVER, 3, .constrained = true, .heat_interval = 1},
      {.barostat = MDG_PARRINELLO_RAHMAN, .freedom = MDG_ANISOTROPIC, .constrained = true, .box_interval = 1},
      {.barostat = MDG_C_RESCALE, .freedom = MDG_SEMI_ISOTROPIC},
      {MDG_NOSE_HOOVER, 3, .constrained = true, .integrator = MDG_VELOCITY_VERLET, .centres = 2},
      {MDG_LANGEVIN, 3, .constrained = true},
      {.barostat = MDG_BERENDSEN_BAROSTAT, .freedom = MDG_ANISOTROPIC, .box_interval = 1}};
  for (size_t n = 0; n < sizeof variants / sizeof *variants; n++) {
    const mdg_system system = make_system(variants[n]);
    MDG_SCOPED_INSTANCE(instance);
    assert_ok(mdg_instance_start(&test_target, &system, &instance, &test_error));
    const mdg_sample first = sample_of(&instance);
    double exchanged = 0, astray = 0;
    for (int look = 0; look < 8; look++) {
      assert_ok(MDG_CALL(&instance, run, &test_error, 11));
      const mdg_sample now = sample_of(&instance);
      exchanged = fmax(exchanged, fabs(now.bath_energy - first.bath_energy));
      /* Under Parrinello-Rahman most of the work P0 dV goes into the box's own motion. */
      const double swept = mdg_determinant(&now.box.edges) - mdg_determinant(&first.box.edges);
      exchanged =
          fmax(exchanged, fabs(swept) * system.coupling->pressure.at[0][0] / system.units.energy_density_to_pressure);
      astray = fmax(astray, fabs(conserved(now) - conserved(first)));
    }
    assert_that(exchanged > 0.01 * first.kinetic);
    assert_close(astray, 0, 0.05 * exchanged);
  }
}

static void test_isotropic_coupling_keeps_a_triclinic_shape(void **unused) {
  (void)unused;
  for (mdg_barostat press = MDG_PARRINELLO_RAHMAN; press <= MDG_C_RESCALE; press++) {
    const mdg_system system = make_system((variant){MDG_V_RESCALE, 1, press, .constrained = true});
    MDG_SCOPED_INSTANCE(instance);
    assert_ok(mdg_instance_start(&test_target, &system, &instance, &test_error));
    assert_ok(MDG_CALL(&instance, run, &test_error, 60));
    const mdg_mat3 edges = snapshot_of(&instance).box.edges;
    const double ratio = edges.at[0][0] / system.box.edges.at[0][0];
    assert_that(fabs(ratio - 1) > 1e-3);
    for (int n = 0; n < 9; n++) assert_close(edges.at[n / 3][n % 3], ratio * system.box.edges.at[n / 3][n % 3], 1e-14);
  }
}

/* The atoms are all but frozen in the box's frame, so only the strain can tell the list that it is stale. */
static void test_the_list_stays_exact_in_a_shrinking_box(void **unused) {
  (void)unused;
  mdg_system system = make_system((variant){.barostat = MDG_C_RESCALE, .box_interval = 1});
  system.time_step = 1e-6, system.coupling->pressure_time = 1e-6;
  system.coupling->group[0].temperature = 0;
  for (int a = 0; a < 3; a++)
    system.coupling->pressure.at[a][a] = 3e8, system.coupling->compressibility.at[a][a] = 1e-10;
  MDG_SCOPED_INSTANCE(instance);
  assert_ok(mdg_instance_start(&test_target, &system, &instance, &test_error));
  for (int look = 0; look < 4; look++) {
    assert_ok(MDG_CALL(&instance, run, &test_error, 5));
    const mdg_system now = snapshot_of(&instance);
    MDG_SCOPED_INSTANCE(fresh);
    assert_ok(mdg_instance_open(&test_plain_ref, &now, &fresh, &test_error));
    const mdg_sample got = sample_of(&instance), expected = sample_of(&fresh);
    for (int term = 0; term < MDG_TERM_COUNT; term++)
      assert_close(got.energy[term], expected.energy[term],
                   (is_mixed() ? 1e-5 : 1e-10) * (100 + fabs(expected.energy[term])));
  }
  assert_that(snapshot_of(&instance).box.edges.at[0][0] < 0.85 * system.box.edges.at[0][0]);
}

static void test_momentum_is_removed_when_due(void **unused) {
  (void)unused;
  const mdg_system system = make_system((variant){0});
  MDG_SCOPED_INSTANCE(instance);
  assert_ok(mdg_instance_start(&test_target, &system, &instance, &test_error));
  assert_ok(MDG_CALL(&instance, run, &test_error, 1));
  const mdg_system pushed = snapshot_of(&instance);
  for (int64_t i = 0; i < system.atom_count; i++) pushed.state->velocity[i].y += 0.5;
  assert_ok(MDG_CALL(&instance, set_state, &test_error, NULL, pushed.state));
  for (int step = 1; step <= system.coupling->momentum_interval; step++) {
    assert_ok(MDG_CALL(&instance, run, &test_error, 1));
    const mdg_system now = snapshot_of(&instance);
    double momentum = 0, mass = 0;
    for (int64_t i = 0; i < now.atom_count; i++)
      momentum += now.mass[i] * now.state->velocity[i].y, mass += now.mass[i];
    assert_close(momentum / mass, step < system.coupling->momentum_interval ? 0.5 : 0, 1e-6);
  }
}

static void test_noise_does_not_depend_on_the_threads(void **unused) {
  (void)unused;
  mdg_system system = make_system((variant){MDG_LANGEVIN, 3});
  assert_ok(mdg_system_replicate(&test_arena, &system, (const int64_t[]){2, 2, 1}, &system, &test_error));
  MDG_SCOPED_INSTANCE(instance);
  MDG_SCOPED_INSTANCE(threaded);
  assert_ok(mdg_instance_start(&test_target, &system, &instance, &test_error));
  assert_ok(mdg_instance_start(&(mdg_target){mdg_ref_backend(), {.precision = MDG_DOUBLE, .threads = 3}}, &system,
                               &threaded, &test_error));
  assert_ok(MDG_CALL(&instance, run, &test_error, 3));
  assert_ok(MDG_CALL(&threaded, run, &test_error, 3));
  assert_same_state(&instance, &threaded);
}

static void test_a_blow_up_names_its_step(void **unused) {
  (void)unused;
  const mdg_system fast = make_system((variant){MDG_V_RESCALE, 1, .barostat = MDG_NO_BAROSTAT}),
                   crushed = make_system((variant){.barostat = MDG_C_RESCALE});
  MDG_SCOPED_INSTANCE(first);
  MDG_SCOPED_INSTANCE(second);
  fast.state->velocity[16].x = 1e4;
  assert_ok(mdg_instance_start(&test_target, &fast, &first, &test_error));
  assert_fails(MDG_CALL(&first, run, &test_error, 30), MDG_ERROR_UNSTABLE, "step 1: atom 17 ");
  for (int a = 0; a < 3; a++) crushed.coupling->pressure.at[a][a] = 1e7;
  assert_ok(mdg_instance_start(&test_target, &crushed, &second, &test_error));
  assert_fails(MDG_CALL(&second, run, &test_error, 30), MDG_ERROR_UNSTABLE, "step 1: the barostat");
}

static void test_timing_changes_nothing(void **unused) {
  (void)unused;
  const mdg_system system = make_system((variant){MDG_V_RESCALE, 3, MDG_PARRINELLO_RAHMAN, .constrained = true});
  MDG_SCOPED_INSTANCE(timed);
  MDG_SCOPED_INSTANCE(model);
  assert_ok(mdg_instance_start(&test_target, &system, &timed, &test_error));
  assert_ok(mdg_instance_start(&test_plain_ref, &system, &model, &test_error));
  assert_ok(MDG_CALL(&timed, run, &test_error, 1));
  mdg_kernel kernels[MDG_MAX_KERNELS];
  int32_t count, found = 0;
  assert_ok(MDG_CALL(&timed, list_kernels, &test_error, kernels, &count));
  for (int32_t k = 0; k < count; k++) {
    const char *stage = kernels[k].stage;
    if (strcmp(stage, "leapfrog") != 0 && strcmp(stage, "settle") != 0 && strcmp(stage, "lincs") != 0) continue;
    double seconds;
    assert_ok(MDG_CALL(&timed, time_kernels, &test_error, UINT64_C(1) << k, 2, &seconds));
    found += seconds > 0 && kernels[k].bytes > 0;
  }
  assert_that(found >= 3);
  assert_ok(MDG_CALL(&timed, run, &test_error, 5));
  assert_ok(MDG_CALL(&model, run, &test_error, 6));
  assert_same_state(&timed, &model);
}

int main(int argc, char **argv) {
  test_choose_target(argc, argv, 1);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(test_stages_with_observations_match_a_run_and_the_reference),
      cmocka_unit_test(test_further_integrators_match_the_reference),
      cmocka_unit_test(test_each_bath_has_its_conserved_energy),
      cmocka_unit_test(test_isotropic_coupling_keeps_a_triclinic_shape),
      cmocka_unit_test(test_the_list_stays_exact_in_a_shrinking_box),
      cmocka_unit_test(test_momentum_is_removed_when_due),
      cmocka_unit_test(test_noise_does_not_depend_on_the_threads),
      cmocka_unit_test(test_a_blow_up_names_its_step),
      cmocka_unit_test(test_timing_changes_nothing),
  };
  return cmocka_run_group_tests(tests, NULL, test_clear_arena);
}
