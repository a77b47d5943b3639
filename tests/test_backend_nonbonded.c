/* Small systems that have shown faults in other nonbonded kernels, against closed forms, for whichever back end is
 * named: test_backend_nonbonded BACKEND PRECISION. The mesh's part is taken from the reference. */
#include <complex.h>
#include <string.h>

#include "tests/support/backend.h"
#include "tests/support/check.h"
#include "tests/support/evaluation.h"
#include "tests/support/ewald.h"
#include "tests/support/molecules.h"

static double tolerance; /* relative to the sum of the sizes of an atom's terms */

enum { FORMS = TEST_LJ_FORMS * TEST_COULOMB_FORMS };

/* Energies take a complex distance: the imaginary part at r + i STEP is STEP times the slope, with no cancellation. */
typedef long double complex number;
#define STEP 1e-30L

static number power_of(number x, int n) {
  number product = 1;
  for (int k = 0; k < n; k++) product *= x;
  return product;
}

/* The cubic and quartic terms are those that leave no slope and no curvature at the cut-off. */
static number force_switched(const mdg_nonbonded *form, int p, number r) {
  const long double rc = form->lj_cutoff, width = rc - form->lj_switch, value = powl(rc, -p);
  const long double slope = -p * value / rc * width, curvature = p * (p + 1) * value / (rc * rc) * width * width;
  const long double cubic = curvature / 3 - slope, quartic = slope / 2 - curvature / 4;
  const number t = creall(r) > form->lj_switch ? (r - form->lj_switch) / width : 0;
  return 1 / power_of(r, p) - value + cubic * (power_of(t, 3) - 1) + quartic * (power_of(t, 4) - 1);
}

static number modified_power(const mdg_nonbonded *form, int p, number r) {
  if (form->lj_modifier == MDG_LJ_FORCE_SWITCH) return force_switched(form, p, r);
  if (form->lj_modifier == MDG_LJ_POTENTIAL_SHIFT) return 1 / power_of(r, p) - powl(form->lj_cutoff, -p);
  if (form->lj_modifier == MDG_LJ_PLAIN || creall(r) < form->lj_switch) return 1 / power_of(r, p);
  const number left = (form->lj_cutoff - r) / (form->lj_cutoff - form->lj_switch);
  return (10 * power_of(left, 3) - 15 * power_of(left, 4) + 6 * power_of(left, 5)) / power_of(r, p);
}

/* The series of exp(x) from its cubic term on, times exp(-x) / r^6. */
static number smooth_dispersion(long double beta, number r) {
  const number x = beta * beta * r * r;
  number sum = 0, term = 1.0L / 6;
  for (int k = 4; k < 70; term *= x / k++) sum += term;
  return powl(beta, 6) * cexpl(-x) * sum;
}

/* erf(beta r) / r by its Taylor series, which the extended precision carries to the cut-off. */
static number smooth_coulomb(long double beta, number r) {
  number sum = 0, term = M_2_SQRTPIl * beta;
  for (int k = 0; k < 70; term *= -beta * beta * r * r / ++k) sum += term / (2 * k + 1);
  return sum;
}

typedef struct {
  number lj, coulomb;
  double energy_size, force_size;
} pair_terms;

static bool is_excluded(const mdg_topology *topology, int64_t i, int64_t j) {
  for (int64_t e = topology->exclusion_first[i]; e < topology->exclusion_first[i + 1]; e++)
    if (topology->exclusion[e] == j) return true;
  return i == j;
}

static pair_terms closed_form(const mdg_system *system, int64_t i, int64_t j, double distance) {
  const mdg_nonbonded *form = system->nonbonded;
  const number r = distance + I * STEP;
  const bool counted = !is_excluded(system->topology, i, j);
  const mdg_lj lj = form->lj[system->type[i] * system->type_count + system->type[j]];
  const double c6 = test_mesh_c6(system, system->type[i], system->type[j]);
  const double qq = form->coulomb_factor * system->charge[i] * system->charge[j], rc = form->coulomb_cutoff;
  const double lj_size = c6 * pow(form->lj_beta, 6) / 6;
  pair_terms t = {0, 0, lj_size + 4 * fabs(qq) / rc, lj_size * form->lj_beta + 4 * fabs(qq) / (rc * rc)};
  if (distance < form->lj_cutoff && c6 != 0) {
    t.lj = c6 * smooth_dispersion(form->lj_beta, r);
    if (counted && form->lj_modifier == MDG_LJ_POTENTIAL_SHIFT)
      t.lj -= c6 * smooth_dispersion(form->lj_beta, form->lj_cutoff);
  }
  if (distance < form->lj_cutoff && counted && lj.c12 != 0) {
    t.lj += lj.c12 * modified_power(form, 12, r) - lj.c6 * modified_power(form, 6, r);
    const double size = lj.c12 / pow(distance, 12) + lj.c6 / pow(distance, 6);
    t.energy_size += size;
    t.force_size += 12 * size / distance;
  }
  if (qq == 0) return t;
  t.coulomb = qq * (form->coulomb == MDG_EWALD ? -smooth_coulomb(form->beta, r) - (counted ? form->coulomb_shift : 0)
                                               : form->k_rf * r * r - form->coulomb_shift);
  if (!counted) return t;
  t.coulomb += qq / r;
  t.energy_size += fabs(qq) / distance;
  t.force_size += fabs(qq) / (distance * distance);
  return t;
}

/* Right for a pair that is closer than half the box's least width. */
static mdg_vec3 nearest_separation(const mdg_system *system, int64_t i, int64_t j) {
  const mdg_mat3 reciprocal = mdg_reciprocal(&system->box.edges);
  const mdg_vec3 d = mdg_sub(system->state->position[j], system->state->position[i]), s = mdg_apply(&reciprocal, d);
  return mdg_sub(d, mdg_combine_rows(&system->box.edges, mdg_vec(rint(s.x), rint(s.y), rint(s.z))));
}

/* With no cut-off left, the reference has only the mesh and the self terms. */
static mdg_outputs mesh_part(const mdg_system *system) {
  mdg_system bare = *system;
  mdg_nonbonded form = *system->nonbonded;
  bare.nonbonded = &form;
  form.coulomb_cutoff = 0;
  const mdg_outputs outputs = test_evaluate_reference(&test_arena, &bare, 1);
  outputs.energy[MDG_TERM_LJ] = outputs.energy[MDG_TERM_COULOMB] = 0;
  return outputs;
}

/* With and without the energy, since those may be different kernels. */
static void assert_closed_forms(const mdg_instance *instance) {
  const mdg_system *system = instance->system;
  const mdg_outputs expected = mesh_part(system), got = test_evaluate(&test_arena, instance);
  const mdg_outputs lean = {.force = test_allocate(&test_arena, system->atom_count, sizeof(mdg_vec3))};
  assert_ok(MDG_CALL(instance, forces, &test_error, &lean));
  double energy_size = 0, virial_size = 0;
  for (int64_t i = 0; i < system->atom_count; i++) {
    double force_size = 0;
    for (int64_t j = 0; j < system->atom_count; j++) {
      const mdg_vec3 d = nearest_separation(system, i, j);
      const double r = mdg_norm(d);
      if (r >= system->cutoff) continue;
      const pair_terms t = closed_form(system, i, j, r);
      const double pull = r > 0 ? (double)(cimagl(t.lj + t.coulomb) / STEP) / r : 0;
      expected.energy[MDG_TERM_LJ] += (double)creall(t.lj) / 2;
      expected.energy[MDG_TERM_COULOMB] += (double)creall(t.coulomb) / 2;
      expected.force[i] = mdg_add_scaled(expected.force[i], pull, d);
      mdg_add_outer(expected.virial, -pull / 2, d, d);
      energy_size += t.energy_size / 2;
      force_size += t.force_size;
    }
    virial_size += force_size * system->cutoff;
    /* The rounding of a mesh reaches every atom that is on it, whatever its partners. */
    force_size += mdg_norm(expected.force[i]);
    assert_close(mdg_norm(mdg_sub(got.force[i], expected.force[i])), 0, tolerance * force_size);
    assert_close(mdg_norm(mdg_sub(lean.force[i], expected.force[i])), 0, tolerance * force_size);
  }
  for (int term = 0; term < MDG_TERM_CAPACITY; term++)
    assert_close(got.energy[term], expected.energy[term], tolerance * energy_size);
  for (int a = 0; a < 3; a++)
    assert_close(mdg_norm(mdg_sub(got.virial->row[a], expected.virial->row[a])), 0, tolerance * virial_size);
}

static void assert_system(const mdg_system *system) {
  MDG_SCOPED_INSTANCE(instance);
  assert_ok(mdg_instance_open(&test_target, system, &instance, &test_error));
  assert_closed_forms(&instance);
}

static mdg_system with_form(int form, test_molecules wanted) {
  wanted.lj = (test_lj_form)(form % TEST_LJ_FORMS);
  wanted.coulomb = (test_coulomb_form)(form / TEST_LJ_FORMS % TEST_COULOMB_FORMS);
  return test_make_molecules(&test_arena, wanted);
}

/* Across the boundary, and along no axis. */
static void put_beside(const mdg_system *system, int64_t atom, int64_t other, double r) {
  system->state->position[atom] = mdg_add_scaled(system->state->position[other], r / 7, mdg_vec(-2, 3, -6));
}

/* Moves the second of two atoms through `count` distances, on one handle. */
static void scan(const mdg_system *system, double first, double step, int count) {
  system->type[0] = 0;
  system->type[1] = 1;
  MDG_SCOPED_INSTANCE(instance);
  assert_ok(mdg_instance_open(&test_target, system, &instance, &test_error));
  for (int n = 0; n < count; n++) {
    put_beside(system, 1, 0, first + step * n);
    assert_ok(MDG_CALL(&instance, set_state, &test_error, NULL, system->state));
    assert_closed_forms(&instance);
  }
}

static void test_each_power_through_each_switch(void **unused) {
  (void)unused;
  for (int choice = 0; choice < 4; choice++) {
    const mdg_system system = with_form(choice % 2 ? TEST_LJ_FORCE_SWITCH : TEST_LJ_POTENTIAL_SWITCH,
                                        (test_molecules){.atoms = 2, .chain = 1, .uncharged = true});
    for (int pair = 0; pair < TEST_TYPES * TEST_TYPES && choice < 2; pair++) system.nonbonded->lj[pair].c6 = 0;
    scan(&system, 0.483, 0.01, 24);
  }
}

static void test_a_pair_between_the_two_cutoffs(void **unused) {
  (void)unused;
  for (int form = 0; form < FORMS; form++) {
    const mdg_system system = with_form(form, (test_molecules){.atoms = 2, .chain = 1, .lj_cutoff = 0.45});
    scan(&system, 0.44, 0.02, 3);
  }
}

/* The last distance is past the cut-off. */
static void test_one_excluded_pair_under_every_form(void **unused) {
  (void)unused;
  for (int form = 0; form < 2 * FORMS; form++) {
    const mdg_system system = with_form(form, (test_molecules){.atoms = 2, .chain = 2, .uncharged = form >= FORMS});
    scan(&system, 0.02, 0.12, 7);
  }
}

/* Atoms that share a cluster lie tens of cut-offs apart, excluded ones too. One pair is in range. */
static void test_a_sparse_cluster(void **unused) {
  (void)unused;
  for (int form = 0; form < FORMS; form++) {
    const mdg_system system = with_form(form, (test_molecules){.atoms = 22, .chain = 2, .edge = 60});
    for (int a = 0; a < 3; a++) system.nonbonded->mesh[a] = 16;
    put_beside(&system, 3, 2, 9);
    put_beside(&system, 7, 0, 0.4);
    assert_system(&system);
  }
}

/* Atom 4 has no parameters and is not excluded from atom 1. Atoms 6 and 7 have both, and are excluded. */
static void test_atoms_that_coincide(void **unused) {
  (void)unused;
  for (int form = 0; form < FORMS; form++) {
    const mdg_system system = with_form(form, (test_molecules){.atoms = 9, .mixing = (mdg_mixing)(form / 2 % 3)});
    system.type[4] = TEST_TYPE_WITHOUT_LJ;
    system.charge[4] = 0;
    system.type[7] = 1;
    put_beside(&system, 4, 1, 0);
    put_beside(&system, 7, 6, 0);
    assert_system(&system);
  }
}

static void test_evaluating_twice_without_charges(void **unused) {
  (void)unused;
  for (int form = 0; form < FORMS; form++) {
    const mdg_system system = with_form(form, (test_molecules){.atoms = 12, .uncharged = true});
    MDG_SCOPED_INSTANCE(instance);
    assert_ok(mdg_instance_open(&test_target, &system, &instance, &test_error));
    assert_closed_forms(&instance);
    assert_closed_forms(&instance);
  }
}

static void test_sizes_around_clusters_warps_and_blocks(void **unused) {
  (void)unused;
  const int sizes[] = {1, 2, 7, 8, 9, 31, 32, 33, 127, 128, 129};
  for (int n = 0; n < 22; n++) {
    const mdg_system system = with_form(n * 7, (test_molecules){.atoms = sizes[n / 2],
                                                                .chain = n % 4 ? 3 : 5,
                                                                .shape = (test_shape)(n % TEST_SHAPES),
                                                                .mixing = (mdg_mixing)(n % 3),
                                                                .order = 4 + n / 3 % 3,
                                                                .seed = n});
    assert_system(&system);
  }
}

static bool has_variant(const char *key) {
  for (const mdg_variant *variant = test_target.backend->variants; variant && variant->key; variant++)
    if (strcmp(variant->key, key) == 0) return true;
  return false;
}

int main(int argc, char **argv) {
  test_choose_target(argc, argv, 3);
  static mdg_setting settings[2];
  test_target.options.settings = settings;
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(test_each_power_through_each_switch),
      cmocka_unit_test(test_a_pair_between_the_two_cutoffs),
      cmocka_unit_test(test_one_excluded_pair_under_every_form),
      cmocka_unit_test(test_a_sparse_cluster),
      cmocka_unit_test(test_atoms_that_coincide),
      cmocka_unit_test(test_evaluating_twice_without_charges),
      cmocka_unit_test(test_sizes_around_clusters_warps_and_blocks),
  };
  int failed = 0;
  for (int table = 0; table <= has_variant("ewald"); table++) {
    for (int texture = 0; texture <= has_variant("fetch"); texture++) {
      mdg_options *options = &test_target.options;
      options->setting_count = 0;
      if (table) settings[options->setting_count++] = (mdg_setting){"ewald", "table"};
      if (texture) settings[options->setting_count++] = (mdg_setting){"fetch", "texture"};
      /* The limits of the forces gate on the RMS error; a table is held to that of mixed precision. */
      tolerance = options->precision == MDG_MIXED || table ? 5e-5 : 1e-10;
      print_message("%s%s\n", table ? "ewald=table " : "", texture ? "fetch=texture" : "");
      failed += cmocka_run_group_tests(tests, NULL, test_clear_arena);
    }
  }
  return failed > 0;
}
