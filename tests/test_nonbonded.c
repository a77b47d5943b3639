/* The reference's nonbonded terms and lists against things that they do not contain. */
#include <string.h>

#include "harness/model/model.h"
#include "tests/support/check.h"
#include "tests/support/evaluation.h"
#include "tests/support/ewald.h"
#include "tests/support/molecules.h"

static mdg_outputs evaluate(const mdg_system *system) { return test_evaluate_reference(&test_arena, system, 1); }

static void open_reference(const mdg_system *system, int threads, mdg_instance *instance) {
  const mdg_target reference = {mdg_ref_backend(), {.precision = MDG_DOUBLE, .threads = threads}};
  assert_ok(mdg_instance_open(&reference, system, instance, &test_error));
}

static void set_mesh(const mdg_system *system, int x, int y, int z) {
  memcpy(system->nonbonded->mesh, (int32_t[]){x, y, z}, sizeof system->nonbonded->mesh);
}

/* A cube of rock salt with neighbours 0.28 nm apart; the real-space sum is converged to 1e-10. */
static void test_the_madelung_constant(void **unused) {
  (void)unused;
  const mdg_system system = test_make_molecules(
      &test_arena,
      (test_molecules){.atoms = 216, .chain = 1, .edge = 6 * 0.28, .coulomb = TEST_EWALD, .cutoff = 0.83, .order = 6});
  for (int i = 0; i < 216; i++) {
    const int site[3] = {i % 6, i / 6 % 6, i / 36};
    system.state->position[i] = mdg_scale(0.28, mdg_vec(site[0] + 0.13, site[1] + 0.41, site[2] + 0.77));
    system.charge[i] = (site[0] + site[1] + site[2]) % 2 ? 1 : -1;
  }
  system.nonbonded->beta = 5.6;
  system.nonbonded->coulomb_shift = 0;
  set_mesh(&system, 96, 96, 96);
  const double *energy = evaluate(&system).energy, unit = -108 * system.nonbonded->coulomb_factor / 0.28;
  const double waves = test_ewald_sum(&system, MDG_TERM_COULOMB_MESH, (test_waves){15, 56 * 56}, NULL);
  assert_close((energy[MDG_TERM_COULOMB] + waves) / unit, 1.747564594633182, 1e-9);
  assert_close((energy[MDG_TERM_COULOMB] + energy[MDG_TERM_COULOMB_MESH]) / unit, 1.747564594633182, 1e-8);
}

/* The RMS error of the mesh's forces over their RMS. The energies must be within `limit`. */
static double mesh_error(const mdg_system *system, const mdg_vec3 *force, const double energy[2], double limit) {
  const mdg_outputs got = evaluate(system);
  assert_close(got.energy[MDG_TERM_COULOMB_MESH] / energy[0], 1, limit);
  assert_close(got.energy[MDG_TERM_LJ_MESH] / energy[1], 1, limit);
  double error = 0, size = 0;
  for (int64_t i = 0; i < system->atom_count; i++) {
    error += pow(mdg_norm(mdg_sub(got.force[i], force[i])), 2);
    size += mdg_dot(force[i], force[i]);
  }
  return sqrt(error / size);
}

/* Wave m of K has a relative force error of (m / (K - m))^(n - 1) at order n, so twice the points divide it by
 * 2^(n - 1) or more, and the energy's by 2^n. */
static void test_the_mesh_tends_to_ewalds_sum_at_its_order(void **unused) {
  (void)unused;
  for (int rule = 0; rule < 2; rule++) {
    const mdg_system system = test_make_molecules(
        &test_arena, (test_molecules){.atoms = 40,
                                      .shape = rule ? TEST_TRICLINIC : TEST_OCTAHEDRON,
                                      .edge = 1.5,
                                      .lj = rule ? TEST_LJ_PME_LORENTZ_BERTHELOT : TEST_LJ_PME_GEOMETRIC,
                                      .coulomb = TEST_EWALD,
                                      .net_charge = true});
    mdg_nonbonded *form = system.nonbonded;
    form->coulomb_cutoff = 0;
    form->coulomb_factor /= 100; /* so that neither term hides the other */
    mdg_vec3 *force = test_allocate(&test_arena, system.atom_count, sizeof *force);
    const test_waves waves = {15, 48 * 48};
    const double energy[2] = {test_ewald_sum(&system, MDG_TERM_COULOMB_MESH, waves, force),
                              test_ewald_sum(&system, MDG_TERM_LJ_MESH, waves, force)};
    for (form->mesh_order = 4; form->mesh_order <= 6; form->mesh_order++) {
      set_mesh(&system, 20, 21, 24 + rule);
      const double coarse = mesh_error(&system, force, energy, pow(5, -form->mesh_order));
      set_mesh(&system, 40, 42, 48 + 2 * rule);
      const double fine = mesh_error(&system, force, energy, pow(10, -form->mesh_order));
      assert_that(log2(coarse / fine) >= form->mesh_order - 1);
    }
  }
}

/* Over the images within 6 edges, and a uniform density beyond. */
static double lattice_dispersion(const mdg_system *system) {
  const double radius = 6 * system->box.edges.at[0][0], volume = mdg_determinant(&system->box.edges);
  double energy = 0;
  for (int64_t i = 0; i < system->atom_count; i++) {
    for (int64_t j = 0; j < system->atom_count; j++) {
      double sum = 4 * M_PI / (3 * volume * pow(radius, 3));
      for (int n = 0; n < 17 * 17 * 17; n++) {
        const int image[3] = {n % 17 - 8, n / 17 % 17 - 8, n / 289 - 8};
        const mdg_vec3 shift = mdg_combine_rows(&system->box.edges, mdg_vec(image[0], image[1], image[2]));
        const mdg_vec3 d = mdg_add(shift, mdg_sub(system->state->position[j], system->state->position[i]));
        const double r2 = mdg_dot(d, d);
        if (r2 < radius * radius && (i / 3 != j / 3 || n != 17 * 17 * 17 / 2)) sum += 1 / (r2 * r2 * r2);
        if (r2 < system->cutoff * system->cutoff && i / 3 != j / 3)
          energy += system->nonbonded->lj[system->type[i] * TEST_TYPES + system->type[j]].c12 / pow(r2, 6) / 2;
      }
      energy -= system->nonbonded->lj[system->type[i] * TEST_TYPES + system->type[j]].c6 * sum / 2;
    }
  }
  return energy;
}

/* This sum has no Fourier transform in it, and so checks the influence function, the self term and the exclusions. */
static void test_lj_pme_is_the_sum_over_all_images(void **unused) {
  (void)unused;
  for (mdg_mixing rule = MDG_MIX_GEOMETRIC; rule <= MDG_MIX_LORENTZ_BERTHELOT; rule++) {
    const mdg_system system = test_make_molecules(
        &test_arena,
        (test_molecules){.atoms = 15, .shape = TEST_TRICLINIC, .mixing = rule, .order = 6, .uncharged = true});
    system.nonbonded->lj_modifier = MDG_LJ_PLAIN;
    system.nonbonded->lj_mesh = rule;
    system.nonbonded->lj_beta = 5.9;
    set_mesh(&system, 60, 72, 75);
    assert_close(mdg_potential_energy(evaluate(&system).energy), lattice_dispersion(&system), 1e-5);
  }
}

static mdg_outputs evaluate_strained(const mdg_instance *instance, int a, int b, double strain) {
  mdg_system strained;
  assert_ok(mdg_system_copy(&test_arena, instance->system, &strained, &test_error));
  for (int e = 0; e < 3; e++) strained.box.edges.at[e][b] += strain * strained.box.edges.at[e][a];
  for (int64_t i = 0; i < strained.atom_count; i++)
    strained.state->position[i].at[b] += strain * strained.state->position[i].at[a];
  assert_ok(MDG_CALL(instance, set_state, &test_error, &strained.box, strained.state));
  return test_evaluate(&test_arena, instance);
}

static double energy_with_move(const mdg_instance *instance, int64_t atom, mdg_vec3 move) {
  mdg_system moved;
  assert_ok(mdg_system_copy(&test_arena, instance->system, &moved, &test_error));
  moved.state->position[atom] = mdg_add(moved.state->position[atom], move);
  assert_ok(MDG_CALL(instance, set_state, &test_error, &moved.box, moved.state));
  double energy[MDG_TERM_CAPACITY];
  assert_ok(MDG_CALL(instance, forces, &test_error, &(mdg_outputs){.energy = energy}));
  return mdg_potential_energy(energy);
}

/* An atom's virial is the derivative of its own energy by strain. The energies, of some 1000 kJ/mol, round to 1e-12. */
static void test_forces_and_virials_are_derivatives(void **unused) {
  (void)unused;
  const double h = 1e-6, limit = 1e-5;
  for (int form = 0; form < TEST_LJ_FORMS * TEST_COULOMB_FORMS; form++) {
    const mdg_system system =
        test_make_molecules(&test_arena, (test_molecules){.atoms = 20,
                                                          .shape = (test_shape)(form % TEST_SHAPES),
                                                          .lj = (test_lj_form)(form % TEST_LJ_FORMS),
                                                          .coulomb = (test_coulomb_form)(form / TEST_LJ_FORMS),
                                                          .lj_cutoff = 0.62,
                                                          .order = 4 + form / 2 % 3,
                                                          .net_charge = true,
                                                          .seed = form});
    set_mesh(&system, 12, 9 + form % 2, 14 + form / 2 % 2);
    MDG_SCOPED_INSTANCE(instance);
    open_reference(&system, 1, &instance);
    const mdg_outputs at = test_evaluate(&test_arena, &instance);
    double sum = 0;
    for (int64_t i = 0; i < system.atom_count; i++) {
      const mdg_vec3 move = mdg_scale(h / 7, mdg_vec(2, -3, 6));
      const double fall = energy_with_move(&instance, i, mdg_scale(-1, move)) - energy_with_move(&instance, i, move);
      assert_close(fall / (2 * h), mdg_dot(at.force[i], move) / h, limit);
      sum += at.atom_energy[i];
    }
    assert_close(sum, mdg_potential_energy(at.energy), 1e-10);
    for (int a = 0; a < 3; a++) {
      for (int b = 0; b <= a; b++) {
        const mdg_outputs less = evaluate_strained(&instance, a, b, -h), more = evaluate_strained(&instance, a, b, h);
        assert_close((mdg_potential_energy(less.energy) - mdg_potential_energy(more.energy)) / (2 * h),
                     at.virial->at[a][b], limit);
        for (int64_t i = 0; i < system.atom_count; i++)
          assert_close((less.atom_energy[i] - more.atom_energy[i]) / (2 * h), at.atom_virial[i].at[b][a], limit);
      }
    }
  }
}

static void test_the_dispersion_correction_is_shared_equally(void **unused) {
  (void)unused;
  const mdg_system plain = test_make_molecules(&test_arena, (test_molecules){.atoms = 10, .edge = 2});
  const mdg_system corrected =
      test_make_molecules(&test_arena, (test_molecules){.atoms = 10, .edge = 2, .dispersion_correction = true});
  const mdg_nonbonded *form = corrected.nonbonded;
  const mdg_outputs without = evaluate(&plain), with = evaluate(&corrected);
  const double energy = form->dispersion_energy * 100 / 8 + form->dispersion_constant * 10;
  assert_close(with.energy[MDG_TERM_DISPERSION], energy, 1e-15);
  assert_close(with.atom_energy[7] - without.atom_energy[7], energy / 10, 1e-12);
  assert_close(with.virial->at[1][1] - without.virial->at[1][1], form->dispersion_virial * 100 / 8, 1e-12);
  assert_close(with.atom_virial[7].at[2][2] - without.atom_virial[7].at[2][2], form->dispersion_virial * 10 / 8, 1e-12);
}

/* Of two results for one system. */
static void assert_same(const mdg_outputs *got, const mdg_outputs *expected, int64_t count, double limit) {
  for (int term = 0; term < MDG_TERM_CAPACITY; term++)
    assert_close(got->energy[term], expected->energy[term], limit * (double)count);
  for (int64_t i = 0; i < count; i++) {
    assert_close(mdg_norm(mdg_sub(got->force[i], expected->force[i])), 0, limit);
    assert_close(got->atom_energy[i], expected->atom_energy[i], limit);
    assert_close(got->atom_virial[i].at[2][0], expected->atom_virial[i].at[2][0], limit);
  }
}

static void test_threads_agree_and_repeat_to_the_bit_without_allocating(void **unused) {
  (void)unused;
  const mdg_system system = test_make_molecules(
      &test_arena,
      (test_molecules){.atoms = 700, .shape = TEST_DODECAHEDRON, .lj = TEST_LJ_PME_GEOMETRIC, .coulomb = TEST_EWALD});
  set_mesh(&system, 9, 15, 16); /* fewer planes than threads */
  const mdg_outputs serial = evaluate(&system);
  for (int threads = 2; threads <= 11; threads += 9) {
    const mdg_outputs first = test_evaluate_reference(&test_arena, &system, threads);
    assert_same(&first, &serial, system.atom_count, 1e-10);
    MDG_SCOPED_INSTANCE(instance);
    open_reference(&system, threads, &instance);
    mdg_counters counters[2];
    for (int call = 0; call < 2; call++) {
      assert_ok(MDG_CALL(&instance, set_state, &test_error, &system.box, system.state));
      const mdg_outputs again = test_evaluate(&test_arena, &instance);
      assert_same(&again, &first, system.atom_count, 0);
      assert_ok(MDG_CALL(&instance, get_counters, &test_error, &counters[call]));
    }
    assert_int_equal(counters[1].list_builds, 2);
    assert_int_equal(counters[1].peak_host_bytes, counters[0].peak_host_bytes);
  }
}

static void test_owned_ranges_add_up_unless_there_is_a_mesh(void **unused) {
  (void)unused;
  const mdg_system system =
      test_make_molecules(&test_arena, (test_molecules){.atoms = 100, .dispersion_correction = true});
  MDG_SCOPED_INSTANCE(instance);
  open_reference(&system, 2, &instance);
  const mdg_outputs whole = test_evaluate(&test_arena, &instance);
  assert_ok(MDG_CALL(&instance, set_owned, &test_error, 0, 37));
  const mdg_outputs sum = test_evaluate(&test_arena, &instance);
  assert_ok(MDG_CALL(&instance, set_owned, &test_error, 37, 63));
  const mdg_outputs rest = test_evaluate(&test_arena, &instance);
  for (int term = 0; term < MDG_TERM_CAPACITY; term++) sum.energy[term] += rest.energy[term];
  for (int64_t i = 0; i < system.atom_count; i++) {
    sum.force[i] = mdg_add(sum.force[i], rest.force[i]);
    sum.atom_energy[i] += rest.atom_energy[i];
    mdg_add_matrix(&sum.atom_virial[i], 1, &rest.atom_virial[i]);
  }
  assert_same(&sum, &whole, system.atom_count, 1e-10);

  const mdg_system meshed = test_make_molecules(&test_arena, (test_molecules){.atoms = 9, .coulomb = TEST_EWALD});
  MDG_SCOPED_INSTANCE(other);
  open_reference(&meshed, 1, &other);
  assert_fails(MDG_CALL(&other, set_owned, &test_error, 0, 4), MDG_ERROR_NOT_PROVIDED, "mesh");
}

/* Adds to an atom's checksum a number that depends on the partner and the separation. */
static void add_entry(void *context, int64_t atom, int64_t partner, mdg_vec3 d) {
  ((double *)context)[atom] += 2 + cos((double)partner + mdg_dot(d, mdg_vec(3.1, 5.3, 7.9)));
}

/* The densities take in each number of rows to a radius, and boxes narrower than twice the list's range. */
static void test_the_list_has_each_pair_once_from_both_ends(void **unused) {
  (void)unused;
  for (int n = 0; n < 20; n++) {
    mdg_system system = test_make_molecules(
        &test_arena,
        (test_molecules){.atoms = 20 + n * n, .shape = (test_shape)(n % TEST_SHAPES), .edge = 2, .seed = n});
    system.skin = 0.03 * n;
    const int64_t count = system.atom_count, chosen = count / 8;
    double *got = test_allocate(&test_arena, count, sizeof *got),
           *expected = test_allocate(&test_arena, count, sizeof *got);
    int64_t *atoms = test_allocate(&test_arena, chosen, sizeof *atoms);
    for (int64_t a = 0; a < chosen; a++) {
      const int64_t i = atoms[a] = 8 * a + a % 8;
      for (int64_t k = 0; k < 125 * count; k++) {
        const int64_t j = k / 125, image[3] = {k % 5 - 2, k / 5 % 5 - 2, k / 25 % 5 - 2};
        const mdg_vec3 shift =
            mdg_combine_rows(&system.box.edges, mdg_vec((double)image[0], (double)image[1], (double)image[2]));
        const mdg_vec3 d = mdg_add(shift, mdg_sub(system.state->position[j], system.state->position[i]));
        if (mdg_norm(d) > 0 && mdg_norm(d) < system.cutoff + system.skin) add_entry(expected, i, j, d);
      }
    }
    MDG_SCOPED_INSTANCE(instance);
    open_reference(&system, 1 + n % 3, &instance);
    assert_ok(MDG_STAGE(&instance, update_list, &test_error));
    assert_ok(MDG_CALL(&instance, visit_pairs, &test_error, atoms, chosen, add_entry, got));
    assert_that(expected[0] > 0);
    for (int64_t i = 0; i < count; i++) assert_close(got[i], expected[i], 1e-10);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(test_the_madelung_constant),
      cmocka_unit_test(test_the_mesh_tends_to_ewalds_sum_at_its_order),
      cmocka_unit_test(test_lj_pme_is_the_sum_over_all_images),
      cmocka_unit_test(test_forces_and_virials_are_derivatives),
      cmocka_unit_test(test_the_dispersion_correction_is_shared_equally),
      cmocka_unit_test(test_threads_agree_and_repeat_to_the_bit_without_allocating),
      cmocka_unit_test(test_owned_ranges_add_up_unless_there_is_a_mesh),
      cmocka_unit_test(test_the_list_has_each_pair_once_from_both_ends),
  };
  return cmocka_run_group_tests(tests, NULL, test_clear_arena);
}
