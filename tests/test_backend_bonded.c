/* The bonded terms of whichever back end is named: test_backend_bonded BACKEND PRECISION. Results are held to the
 * gates' own sum and its rounding limits, and that sum to closed forms and to numerical derivatives. */
#include <string.h>

#include "harness/gates/evaluate.h"
#include "harness/model/model.h"
#include "tests/support/backend.h"
#include "tests/support/check.h"
#include "tests/support/evaluation.h"
#include "tests/support/molecules.h"

enum { CHAIN = 5, MAPS = 2, MAP_SIZE = 24 };

static const struct {
  int atoms;
  double parameter[6];
} kinds[MDG_BONDED_KINDS] = {
    [MDG_HARMONIC_BOND] = {2, {0.117, 2.7e5}},
    [MDG_QUARTIC_BOND] = {2, {0.104, 8.3e6}},
    [MDG_HARMONIC_ANGLE] = {3, {1.93, 410}},
    [MDG_COSINE_ANGLE] = {3, {2.11, 530}},
    [MDG_UREY_BRADLEY] = {3, {1.87, 290, 0.21, 1.9e4}},
    [MDG_PROPER_DIHEDRAL] = {4, {0.7, 5.9, 3}},
    [MDG_PERIODIC_IMPROPER] = {4, {2.3, -4.6, -2}},
    [MDG_HARMONIC_IMPROPER] = {4, {-2.9, 170}},
    [MDG_RYCKAERT_BELLEMANS] = {4, {9.3, 12.2, -13.1, -3.1, 26.2, -31.5}},
    [MDG_PAIR_14] = {2, {3.1e-6, 7e-12, -4.3}},
    [MDG_CMAP] = {5, {1}},
    [MDG_MORSE_BOND] = {2, {0.097, 410, 21}},
    [MDG_CUBIC_BOND] = {2, {0.123, 1.4e5, -19}},
    [MDG_FENE_BOND] = {2, {0.15, 2300}},
    [MDG_CROSS_BOND_BOND] = {3, {0.095, 0.127, -3.1e4}},
    [MDG_CROSS_BOND_ANGLE] = {3, {0.093, 0.104, 0.24, 2.7e4}},
    [MDG_QUARTIC_ANGLE] = {3, {1.83, 1.9, -7, 230, -61, 140}},
    [MDG_LINEAR_ANGLE] = {3, {0.43, 5200}},
    [MDG_RESTRICTED_ANGLE] = {3, {2.2, 47}},
    [MDG_RESTRICTED_DIHEDRAL] = {4, {1.9, 13}},
    [MDG_BENDING_TORSION] = {4, {2.6, 1.7, -2.9, 0.6, 4.1, -1.3}},
    [MDG_BOND_RESTRAINT] = {2, {0.05, 0.07, 0.09, 8300}},
    [MDG_ANGLE_RESTRAINT] = {4, {0.9, 23, 2}},
    [MDG_Z_ANGLE_RESTRAINT] = {2, {1.2, 17, 3}},
    [MDG_DIHEDRAL_RESTRAINT] = {4, {-2.6, 0.4, 110}},
};

static double surface(int map, double phi, double psi) { return (map + 2) * cos(phi - 0.7) + 1.3 * sin(phi + psi); }

/* Chains that feel nothing until terms are added. */
static mdg_system bare_chains(int64_t count, test_shape shape) {
  const mdg_system system =
      test_make_molecules(&test_arena, (test_molecules){CHAIN * count, CHAIN, shape, .uncharged = true});
  memset(system.nonbonded->lj, 0, sizeof(mdg_lj[TEST_TYPES][TEST_TYPES]));
  mdg_topology *topology = system.topology;
  topology->bonded = test_allocate(&test_arena, count * MDG_BONDED_KINDS, sizeof(mdg_bonded));
  topology->cmap_count = MAPS, topology->cmap_size = MAP_SIZE;
  double(*map)[MAP_SIZE][MAP_SIZE] = test_allocate(&test_arena, MAPS, sizeof *map);
  for (int m = 0; m < MAPS; m++)
    for (int i = 0; i < MAP_SIZE; i++)
      for (int j = 0; j < MAP_SIZE; j++)
        map[m][i][j] = surface(m, M_PI * (2.0 * i / MAP_SIZE - 1), M_PI * (2.0 * j / MAP_SIZE - 1));
  topology->cmap = &map[0][0][0];
  return system;
}

static mdg_bonded *add_term(const mdg_system *system, int kind, int32_t chain) {
  mdg_bonded *term = &system->topology->bonded[system->topology->bonded_count++];
  term->kind = (mdg_bonded_kind)kind;
  for (int k = 0; k < CHAIN; k++) term->atom[k] = k < kinds[kind].atoms ? CHAIN * chain + k : -1;
  memcpy(term->parameter, kinds[kind].parameter, sizeof term->parameter);
  return term;
}

/* Gives a chain links of 0.11 nm, one angle throughout and two dihedrals, in a plane that is along no axis. */
static void shape_chain(const mdg_system *system, int64_t chain, double theta, double phi, double psi) {
  mdg_vec3 *x = system->state->position + CHAIN * chain;
  mdg_vec3 along = mdg_vec(2.0 / 7, 3.0 / 7, 6.0 / 7), inward = mdg_vec(6.0 / 7, 2.0 / 7, -3.0 / 7);
  const double twist[CHAIN] = {0, 0, phi, psi};
  for (int k = 1; k < CHAIN; k++) {
    x[k] = mdg_add_scaled(x[k - 1], 0.11, along);
    inward = mdg_add_scaled(mdg_scale(cos(twist[k]), inward), sin(twist[k]), mdg_cross(along, inward));
    const mdg_vec3 next = mdg_add_scaled(mdg_scale(-cos(theta), along), sin(theta), inward);
    inward = mdg_add_scaled(mdg_scale(-cos(theta), inward), -sin(theta), along);
    along = next;
  }
}

static mdg_direct direct_sum(const mdg_system *system) {
  mdg_direct direct;
  assert_ok(mdg_direct_sum(&test_arena, system, mdg_resolution_of(system, test_target.options.precision), &direct,
                           &test_error));
  return direct;
}

static void assert_within_limits(const mdg_system *system, const mdg_outputs *got) {
  const mdg_direct direct = direct_sum(system);
  mdg_worst worst = {0};
  const double widen = test_target.options.precision == MDG_DOUBLE ? 2 : 1;
  assert_ok(mdg_compare_outputs(&(mdg_comparison){system, got, &direct.exact, &direct.limits, widen, "here"}, &worst,
                                &test_error));
  if (!(mdg_worst_value(&worst) <= 1)) test_fail_at(__FILE__, __LINE__, "%s", worst.text);
}

/* With and without the totals, since those may be different kernels. Returns the energy. */
static double assert_matches_direct_sum(const mdg_system *system) {
  mdg_outputs got;
  assert_ok(mdg_evaluate_once(&test_arena, &test_target, system, MDG_WANT_FORCE, &got, &test_error));
  assert_within_limits(system, &got);
  assert_ok(mdg_evaluate_once(&test_arena, &test_target, system, MDG_WANT_ALL, &got, &test_error));
  assert_within_limits(system, &got);
  return mdg_potential_energy(got.energy);
}

/* Every kind on each chain, with dihedrals all round the circle, and atoms at images far apart. */
static mdg_system twisted_chains(int32_t count, test_shape shape, int only_kind) {
  const mdg_system system = bare_chains(count, shape);
  for (int32_t c = 0; c < count; c++) {
    shape_chain(&system, c, 1.7 + 0.6 * sin(c), 1.1 + 2.4 * c, 0.3 - 1.7 * c);
    /* One dihedral at its pole would outweigh all the others. */
    if (only_kind == MDG_RESTRICTED_DIHEDRAL && fabs(sin(1.1 + 2.4 * c)) < 0.1) continue;
    for (int kind = 0; kind < MDG_BONDED_KINDS; kind++)
      if (only_kind < 0 || kind == only_kind) add_term(&system, kind, c);
  }
  for (int64_t i = 0; i < system.atom_count; i++) {
    const mdg_vec3 image = mdg_vec((double)(i % 3 - 1), (double)(i % 2), (double)(i % 4 - 2));
    system.state->position[i] = mdg_add(system.state->position[i], mdg_combine_rows(&system.box.edges, image));
  }
  return system;
}

static void test_closed_forms(void **unused) {
  (void)unused;
  const double r = 0.11, theta = 1.5, phi = M_PI / 3, psi = -M_PI / 4, span = 2 * r * sin(theta / 2);
  const double bent = theta - 1.83, skew = acos(cos(theta) * cos(theta) - sin(theta) * sin(theta) * cos(phi));
  const double expected[MDG_BONDED_KINDS] = {
      [MDG_HARMONIC_BOND] = 2.7e5 * pow(r - 0.117, 2) / 2,
      [MDG_QUARTIC_BOND] = 8.3e6 * pow(r * r - 0.104 * 0.104, 2) / 4,
      [MDG_HARMONIC_ANGLE] = 410 * pow(theta - 1.93, 2) / 2,
      [MDG_COSINE_ANGLE] = 530 * pow(cos(theta) - cos(2.11), 2) / 2,
      [MDG_UREY_BRADLEY] = 290 * pow(theta - 1.87, 2) / 2 + 1.9e4 * pow(span - 0.21, 2) / 2,
      [MDG_PROPER_DIHEDRAL] = 5.9 * (1 + cos(3 * phi - 0.7)),
      [MDG_PERIODIC_IMPROPER] = -4.6 * (1 + cos(-2 * phi - 2.3)),
      [MDG_HARMONIC_IMPROPER] = 170 * pow(phi + 2.9 - 2 * M_PI, 2) / 2,
      [MDG_RYCKAERT_BELLEMANS] = 9.3 - 12.2 / 2 - 13.1 / 4 + 3.1 / 8 + 26.2 / 16 + 31.5 / 32,
      [MDG_PAIR_14] = 7e-12 / pow(r, 12) - 3.1e-6 / pow(r, 6) - 4.3 / r,
      [MDG_CMAP] = surface(1, phi, psi),
      [MDG_MORSE_BOND] = 410 * pow(1 - exp(-21 * (r - 0.097)), 2),
      [MDG_CUBIC_BOND] = 1.4e5 * (pow(r - 0.123, 2) - 19 * pow(r - 0.123, 3)),
      [MDG_FENE_BOND] = -2300 * 0.15 * 0.15 * log(1 - pow(r / 0.15, 2)) / 2,
      [MDG_CROSS_BOND_BOND] = -3.1e4 * (r - 0.095) * (r - 0.127),
      [MDG_CROSS_BOND_ANGLE] = 2.7e4 * (span - 0.24) * (2 * r - 0.093 - 0.104),
      [MDG_QUARTIC_ANGLE] = 1.9 - 7 * bent + 230 * pow(bent, 2) - 61 * pow(bent, 3) + 140 * pow(bent, 4),
      [MDG_LINEAR_ANGLE] = 5200 * r * r * (0.43 * 0.43 + 0.57 * 0.57 + 2 * 0.43 * 0.57 * cos(theta)) / 2,
      [MDG_RESTRICTED_ANGLE] = 47 * pow((cos(theta) - cos(2.2)) / sin(theta), 2) / 2,
      [MDG_RESTRICTED_DIHEDRAL] = 13 * pow((cos(phi) - cos(1.9)) / sin(phi), 2) / 2,
      [MDG_BENDING_TORSION] = 2.6 * pow(sin(theta), 6) * (1.7 - 2.9 / 2 + 0.6 / 4 + 4.1 / 8 - 1.3 / 16),
      [MDG_BOND_RESTRAINT] = 8300 * 0.02 * (2 * r - 0.09 - 0.07) / 2,
      [MDG_ANGLE_RESTRAINT] = 23 * (1 - cos(2 * (skew - 0.9))),
      [MDG_Z_ANGLE_RESTRAINT] = 17 * (1 - cos(3 * (acos(6.0 / 7) - 1.2))),
      [MDG_DIHEDRAL_RESTRAINT] = 110 * pow(phi + 2.6 - 2 * M_PI + 0.4, 2) / 2,
  };
  for (int kind = 0; kind < MDG_BONDED_KINDS; kind++) {
    const mdg_system system = bare_chains(1, TEST_TRICLINIC);
    shape_chain(&system, 0, theta, phi, psi);
    add_term(&system, kind, 0);
    assert_close(assert_matches_direct_sum(&system), expected[kind], 1e-5 * fabs(expected[kind]));
  }
}

/* The limits are narrow enough to mean something for each kind by itself. */
static void test_each_kind_alone(void **unused) {
  (void)unused;
  for (int kind = 0; kind < MDG_BONDED_KINDS; kind++) {
    const mdg_system system = twisted_chains(33, TEST_BRICK, kind);
    assert_matches_direct_sum(&system);
    const mdg_direct direct = direct_sum(&system);
    const double signal = mdg_direct_force_signal(&direct, system.atom_count);
    if (!(signal > 2000)) test_fail_at(__FILE__, __LINE__, "kind %d has forces of only %g limits", kind, signal);
  }
}

static void test_all_kinds_in_every_box(void **unused) {
  (void)unused;
  static const int32_t counts[TEST_SHAPES] = {1, 31, 32, 33, 129};
  for (int shape = 0; shape < TEST_SHAPES; shape++) {
    const mdg_system system = twisted_chains(counts[shape], (test_shape)shape, -1);
    assert_matches_direct_sum(&system);
  }
}

static void test_forces_are_the_gradient(void **unused) {
  (void)unused;
  const double step = 1e-7;
  for (int kind = 0; kind < MDG_BONDED_KINDS; kind++) {
    const mdg_system system = twisted_chains(1, TEST_CUBE, kind);
    const mdg_vec3 *force = direct_sum(&system).exact.force;
    for (int n = 0; n < 3 * CHAIN; n++) {
      double *x = &system.state->position[n / 3].at[n % 3];
      *x += step;
      const double ahead = mdg_potential_energy(direct_sum(&system).exact.energy);
      *x -= 2 * step;
      const double behind = mdg_potential_energy(direct_sum(&system).exact.energy);
      *x += step;
      assert_close(force[n / 3].at[n % 3], (behind - ahead) / (2 * step), 1e-5 * mdg_norm(force[0]));
    }
  }
}

/* Taking an angle from its cosine would leave half of the digits here. */
static void test_straight_angles_and_flat_dihedrals(void **unused) {
  (void)unused;
  static const double offsets[] = {0, 1e-7, -1e-5, 3e-4, -1e-2};
  enum { COUNT = sizeof offsets / sizeof *offsets };
  const mdg_system system = bare_chains(3 * (int64_t)COUNT, TEST_OCTAHEDRON);
  for (int32_t k = 0; k < COUNT; k++) {
    shape_chain(&system, k, M_PI - offsets[k], 0, 0);
    add_term(&system, MDG_HARMONIC_ANGLE, k)->parameter[0] = M_PI;
    add_term(&system, MDG_COSINE_ANGLE, k);
    for (int32_t trans = 0; trans < 2; trans++) {
      const int32_t chain = COUNT + 2 * k + trans;
      shape_chain(&system, chain, 2, trans * M_PI + offsets[k], trans * M_PI - offsets[k]);
      add_term(&system, MDG_HARMONIC_IMPROPER, chain)->parameter[0] = trans * M_PI;
      add_term(&system, MDG_PROPER_DIHEDRAL, chain);
      add_term(&system, MDG_RYCKAERT_BELLEMANS, chain);
      add_term(&system, MDG_CMAP, chain);
    }
  }
  assert_matches_direct_sum(&system);
  /* An angle that is off by the root of the roundoff would give forces of 1 kJ/mol/nm. */
  const mdg_direct direct = direct_sum(&system);
  for (int64_t i = 0; i < system.atom_count; i++) assert_that(direct.limits.atom[i].force < 0.2);
}

static bool has_pole(int kind) {
  return kind == MDG_PAIR_14 || kind == MDG_RESTRICTED_ANGLE || kind == MDG_RESTRICTED_DIHEDRAL;
}

static void test_atoms_in_line_or_on_one_spot_stay_finite(void **unused) {
  (void)unused;
  const mdg_system system = bare_chains(2, TEST_CUBE);
  for (int k = 0; k < CHAIN; k++) {
    system.state->position[k] = mdg_vec(0.125 * k, 0.5, 0.5);
    system.state->position[CHAIN + k] = mdg_vec(1, 1, 1);
  }
  for (int n = 0; n < 2 * MDG_BONDED_KINDS; n++)
    if (!has_pole(n / 2) && n / 2 != MDG_Z_ANGLE_RESTRAINT) add_term(&system, n / 2, n % 2);
  mdg_outputs got;
  assert_ok(mdg_evaluate_once(&test_arena, &test_target, &system, MDG_WANT_ALL, &got, &test_error));
  assert_that(isfinite(mdg_potential_energy(got.energy)));
  for (int64_t i = 0; i < system.atom_count; i++) assert_close(hypot(got.force[i].y, got.force[i].z), 0, 0);
  for (int64_t i = CHAIN; i < system.atom_count; i++) assert_close(got.force[i].x, 0, 0);
}

static void test_each_range_of_a_bond_restraint(void **unused) {
  (void)unused;
  static const double lengths[][3] = {{0.14, 0.2, 0.3}, {0.1, 0.12, 0.3}, {0.02, 0.07, 0.3}, {0, 0, 0}};
  const double expected[] = {8300 * 0.03 * 0.03 / 2, 0, 8300 * 0.04 * 0.04 / 2, 0};
  for (int n = 0; n < 4; n++) {
    const mdg_system system = bare_chains(1, TEST_TRICLINIC);
    shape_chain(&system, 0, 2, 1, 1);
    memcpy(add_term(&system, MDG_BOND_RESTRAINT, 0)->parameter, lengths[n], sizeof lengths[n]);
    assert_close(assert_matches_direct_sum(&system), expected[n], 1e-5 * expected[n]);
  }
}

static void test_an_angle_restraint_may_name_an_atom_twice(void **unused) {
  (void)unused;
  const mdg_system system = bare_chains(1, TEST_TRICLINIC);
  shape_chain(&system, 0, 2, 1, 1);
  memcpy(add_term(&system, MDG_ANGLE_RESTRAINT, 0)->atom, (const int32_t[]){1, 0, 1, 2}, sizeof(int32_t[4]));
  assert_close(assert_matches_direct_sum(&system), 23 * (1 - cos(2 * (2 - 0.9))), 1e-4);
}

static void test_a_broken_fene_bond_has_no_force(void **unused) {
  (void)unused;
  const mdg_system system = bare_chains(1, TEST_CUBE);
  shape_chain(&system, 0, 2, 1, 1);
  add_term(&system, MDG_FENE_BOND, 0)->parameter[0] = 0.1;
  mdg_outputs got;
  const mdg_status status = mdg_evaluate_once(&test_arena, &test_target, &system, MDG_WANT_FORCE, &got, &test_error);
  assert_that(status == MDG_ERROR_UNSTABLE || (status == MDG_OK && isnan(got.force[0].x)));
}

static void test_owned_ranges_add_up(void **unused) {
  (void)unused;
  const mdg_system system = twisted_chains(9, TEST_DODECAHEDRON, -1);
  const int64_t cut = 17;
  MDG_SCOPED_INSTANCE(instance);
  assert_ok(mdg_instance_open(&test_target, &system, &instance, &test_error));
  const mdg_status status = MDG_CALL(&instance, set_owned, &test_error, 0, cut);
  if (status == MDG_ERROR_NOT_PROVIDED) skip();
  assert_ok(status);
  const mdg_outputs sum = test_evaluate(&test_arena, &instance);
  assert_ok(MDG_CALL(&instance, set_owned, &test_error, cut, system.atom_count - cut));
  const mdg_outputs rest = test_evaluate(&test_arena, &instance);
  assert_that(sum.energy[MDG_TERM_BOND] > 0 && rest.energy[MDG_TERM_BOND] > 0);
  for (int64_t i = 0; i < system.atom_count; i++) sum.force[i] = mdg_add(sum.force[i], rest.force[i]);
  for (int term = 0; term < MDG_TERM_COUNT; term++) sum.energy[term] += rest.energy[term];
  assert_within_limits(&system, &(mdg_outputs){.force = sum.force, .energy = sum.energy});
}

int main(int argc, char **argv) {
  test_choose_target(argc, argv, 3);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(test_closed_forms),
      cmocka_unit_test(test_each_kind_alone),
      cmocka_unit_test(test_all_kinds_in_every_box),
      cmocka_unit_test(test_forces_are_the_gradient),
      cmocka_unit_test(test_straight_angles_and_flat_dihedrals),
      cmocka_unit_test(test_atoms_in_line_or_on_one_spot_stay_finite),
      cmocka_unit_test(test_each_range_of_a_bond_restraint),
      cmocka_unit_test(test_an_angle_restraint_may_name_an_atom_twice),
      cmocka_unit_test(test_a_broken_fene_bond_has_no_force),
      cmocka_unit_test(test_owned_ranges_add_up),
  };
  return cmocka_run_group_tests(tests, NULL, test_clear_arena);
}
