/* lj/cut, EAM, Tersoff and hybrids: bad input, files as people have them, writing, and what the gate cases reach. */

#include <string.h>

#include "harness/gates/evaluate.h"
#include "harness/model/model.h"
#include "harness/model/potentials/eam.h"
#include "harness/oracle/search.h"
#include "harness/verify/verify.h"
#include "tests/support/check.h"
#include "tests/support/engines.h"
#include "tests/support/gated.h"
#include "tests/support/scratch.h"
#include "tests/support/scripts.h"
#include "tests/support/written.h"

#define DATA MDG_SOURCE_FOLDER "/datasets/"
#define CRYSTAL                                                              \
  "variable cells index 322\ninclude " DATA "gates/metal.inc\ninclude " DATA \
  "gates/three-types.inc\nfix 1 all "                                        \
  "nve\n"
#define FS " " DATA "eam/three.eam.fs "
#define ALLOY " " DATA "eam/three.eam.alloy "
#define TERSOFF " " DATA "tersoff/alloy.tersoff "

#define TITLES "one\ntwo\nthree\n"
#define GRIDS "4 2.5 4 1.5 4.2\n"
#define ELEMENT "1 26.3\n0 -1 -1.4 -1.7\n2 1 0.4 0\n"
#define SETFL TITLES "1 A\n" GRIDS ELEMENT "9 4 1 0\n"
#define READ_SETFL CRYSTAL "pair_style eam/alloy\npair_coeff * * file A A A"
#define READ_TERSOFF CRYSTAL "pair_style tersoff\npair_coeff * * file A A A"
#define ENTRY(m, d, n, D) " " #m " 1 1.3 4.8 " #d " 0 " #n " 0.3 1.3 95 3 " #D " 3.2 3264\n"

static void bad_scripts_are_refused(void **state) {
  (void)state;
  static const char *const refusals[][2] = {
      {"pair_style lj/cut", "in:5: pair_style: the cut-off"},
      {"pair_style lj/cut 5\npair_coeff * * 1 -2", "in:6: pair_coeff: sigma"},
      {"pair_style lj/cut 5\npair_coeff * * 1 1e40", "in:5: types 1 and 1 have coefficients that are too large"},
      {"pair_style lj/cut 5\npair_coeff 1 1 -1 2\npair_coeff 2*3 2*3 1 2", "types 1 and 2 have epsilons of opposite"},
      {"pair_style lj/cut 5\npair_coeff * * 1 2\npair_modify shift yes tail yes", "both shift and tail"},
      {"pair_style lj/cut 5\npair_modify pair lj/cut shift yes", "in:6: pair_modify: keyword 'pair'"},
      {"pair_style lj/cut/coul/long 5", "style 'lj/cut/coul/long' is not supported"},
      {"pair_style hybrid/scaled 1 lj/cut 5", "style 'hybrid/scaled' is not supported"},
      {"pair_style hybrid lj/cut 5 none", "none cannot be part of a hybrid"},
      {"pair_style hybrid eam eam eam eam eam eam eam eam eam eam eam eam eam eam eam eam", "more than 15 sub-styles"},
      {"pair_style hybrid lj/cut 5 eam\npair_coeff * * lj/cut 1 2", "in:5: pair style eam has no pair_coeff"},
      {"pair_style hybrid lj/cut 5\npair_modify pair lj/cut compute no", "keyword 'compute' is not supported"},
      {"pair_style hybrid lj/cut 5\npair_coeff * * lj/cut 1 2\npair_modify pair lj/cut special lj 1 1 1",
       "cannot change a special_bonds factor of 0"},
      {"pair_style hybrid/overlay lj/cut 5 lj/cut 4\npair_coeff * * lj/cut 1 1 2\npair_coeff 2 3 lj/cut 2 1 2",
       "types 2 and 3 have more than one lj/cut"},
      {"pair_style hybrid lj/cut 5 lj/cut 4\npair_coeff * * lj/cut 1 1 2\npair_coeff 2 3 lj/cut 2 1 2\n"
       "pair_modify pair lj/cut 2 tail yes",
       "more than one lj/cut, with and without a tail"},
      {"pair_style hybrid/overlay eam/fs eam/alloy\npair_coeff * * eam/fs" FS "A B C\n"
       "pair_coeff * * eam/alloy" ALLOY "NULL A NULL",
       "type 2 has an embedding energy from eam/alloy and from an earlier sub-style"},
      {"pair_style eam\npair_coeff 1 2 " DATA "eam/pure.eam", "a file for a type with itself"},
      {"pair_style eam/fs\npair_coeff * *" FS "A B D", "three.eam.fs:4: there is no element D"},
      {"pair_style eam/fs\npair_coeff * *" ALLOY "A B C", "three.eam.alloy:"},
      {"pair_style tersoff shift", "in:5: pair_style: the shift"},
  };
  MDG_SCOPED_CASE(input);
  for (size_t n = 0; n < MDG_LENGTH_OF(refusals); n++) {
    char script[2 * PATH_MAX];
    (void)snprintf(script, sizeof script, CRYSTAL "%s", refusals[n][0]);
    assert_fails(test_read_script(script, &input), MDG_ERROR_INPUT, refusals[n][1]);
  }
  assert_fails(test_read_script("units metal\natom_style bond\nread_data " DATA "lennard-jones/bonded.data nocoeff\n"
                                "pair_style tersoff\npair_coeff * *" TERSOFF "A B",
                                &input),
               MDG_ERROR_INPUT, "factor of 0, as between atoms 1 and 2, are not supported with pair style tersoff");
}

static void bad_files_are_refused(void **state) {
  (void)state;
  static const char *const refusals[][3] = {
      {READ_SETFL, "", "the file ends before its fourth line"},
      {READ_SETFL, TITLES "2 A\n", "file:4: 2 elements need as many names, not 1"},
      {READ_SETFL, TITLES "65 A\n", "file:4: the number of elements"},
      {READ_SETFL, TITLES "1 A\n1000001 2.5 4 1.5 4.2\n", "file:5: Nrho"},
      {READ_SETFL, TITLES "1 A\n4 2.5 2 1.5 4.2\n", "file:5: Nr"},
      {READ_SETFL, TITLES "1 A\n4 2.5 4 0 4.2\n", "file:5: dr"},
      {READ_SETFL, TITLES "1 A\n" GRIDS "1 0\n", "file:6: the mass"},
      {READ_SETFL, TITLES "1 A\n" GRIDS "1 26.3\n0 -1\nnan -1.7\n", "file:8: F(rho)"},
      {READ_SETFL, TITLES "1 A\n" GRIDS ELEMENT "9 4 1e200 0\n", "file:9: r phi(r) is too large"},
      {READ_SETFL, TITLES "1 A\n" GRIDS ELEMENT "9 4 1\n", "the file ends after 3 of the 4 values of r phi(r)"},
      {READ_SETFL, "UNITS: lj\n", "file:1: the file is in lj units"},
      {CRYSTAL "pair_style eam\npair_coeff * * file", "title\n1 26.3\n3 2.5 4 1.5 4.2\n", "file:3: Nrho"},
      {READ_TERSOFF, "A A A" ENTRY(2, 2, 23, 0.2), "file:1: m must be 1 or 3"},
      {READ_TERSOFF, "\nA A A" ENTRY(3, 0, 23, 0.2), "file:2: d must be above zero"},
      {READ_TERSOFF, "A A A" ENTRY(3, 2, 0, 0.2), "file:1: n must be above zero"},
      {READ_TERSOFF, "A A A" ENTRY(3, 2, 23, 3.1), "file:1: D must not be above R"},
      {READ_TERSOFF, "A A A" ENTRY(3, 1e-200, 23, 0.2), "file:1: the parameters are too large"},
      {READ_TERSOFF, "A A A 3 1\n", "file:1: an entry is three elements and fourteen numbers"},
      {CRYSTAL "pair_style tersoff\npair_coeff * * file A A B",
       "A A A" ENTRY(3, 2, 23, 0.2) "A A B" ENTRY(3, 2, 23, 0.2) "A B A" ENTRY(3, 2, 23, 0.2)  //
       "A B B" ENTRY(3, 2, 23, 0.2) "B A A" ENTRY(3, 2, 23, 0.3) "B A B" ENTRY(3, 2, 23, 0.2)  //
       "B B A" ENTRY(3, 2, 23, 0.2) "B B B" ENTRY(3, 2, 23, 0.2),
       "file:5: the repulsive parameters differ from those of the mirrored entry on line 4"},
  };
  MDG_SCOPED_CASE(input);
  for (size_t n = 0; n < MDG_LENGTH_OF(refusals); n++) {
    test_write("file", refusals[n][1]);
    assert_fails(test_read_script(refusals[n][0], &input), MDG_ERROR_INPUT, refusals[n][2]);
  }
}

static double energy_with(const char *script, const char *file) {
  MDG_SCOPED_CASE(input);
  const mdg_target reference = test_reference();
  mdg_outputs outputs;
  test_write("file", file);
  assert_ok(test_read_script(script, &input));
  assert_ok(mdg_evaluate_once(&input.arena, &reference, &input.system, MDG_WANT_ENERGY, &outputs, &test_error));
  return mdg_potential_energy(outputs.energy);
}

static void files_as_people_have_them(void **state) {
  (void)state;
  const double clean = energy_with(READ_SETFL, SETFL);
  assert_that(clean != 0 && !*test_notes);
  assert_that(clean == energy_with(READ_SETFL,
                                   "\xef\xbb\xbf# one\r\n\r\n\r\n\r\n1\tA # name\r\n4 2.5\r\n4 1.5 4.2\r\n"
                                   "1 26.3 3.6 fcc\r\n0\r\n-1 -1.4\r\n\r\n-1.7\r\n2 1 .4 0.\r\n9 4 1 0"));
  assert_that(clean == energy_with(READ_SETFL, TITLES "1 A\n4 0.25D+01 4 1.5E+0000 42d-1\n" ELEMENT "9 4 0.1+001 0\n"));
  assert_non_null(strstr(test_notes, "file:5: 0.25D+01 is read as 0.25e+01"));
  assert_that(clean == energy_with(READ_SETFL, TITLES "1 A\n" GRIDS ELEMENT "9 4 1 0 7\n8\n"));
  assert_that(strstr(test_notes, "file:9: r phi(r) ends within this line") &&
              strstr(test_notes, "file:10: the file goes"));
  assert_close(energy_with(READ_SETFL, "UNITS: real " SETFL), clean / 23.060549, 1e-13 * fabs(clean));
  assert_that(energy_with(READ_TERSOFF, "A A A" ENTRY(3, 2, 23, 0.2)) ==
              energy_with(READ_TERSOFF, "# title\nA A\nA 3.0 1 1.3 # more\n\n4.8 2 0 2.3D1 .3 1.3 95 3 0.2 3.2 3264"));
}

static void the_last_mass_holds(void **state) {
  (void)state;
  MDG_SCOPED_CASE(input);
  assert_ok(test_read_script(CRYSTAL "pair_style eam/fs\npair_coeff * *" FS "C NULL A\nmass 3 7", &input));
  const double expected[] = {58.1, 26.3, 7};
  for (int64_t i = 0; i < input.system.atom_count; i++)
    assert_that(input.system.mass[i] == expected[input.system.type[i]]);
}

/* Runs `action` on the gate cases, and on hybrids that are written with a style twice. */
static void for_each_system(void (*action)(const mdg_system *system)) {
  static const char *const names[] = {"lj-mixture-12", "lj-bonded", "solvated-shapes", "eam-pure",
                                      "eam-alloy-12",  "overlay",   "tersoff-alloy-16"};
  static const char *const scripts[] = {
      CRYSTAL
      "pair_style hybrid lj/cut 5 lj/cut 4\npair_coeff * * lj/cut 1 0.2 2.3\npair_coeff 2 3 lj/cut 2 0.1 2.1\n"
      "pair_modify pair lj/cut 2 shift yes",
      CRYSTAL
      "pair_style hybrid eam/fs eam/alloy lj/cut 5\npair_coeff * * lj/cut 0.2 2.3\npair_modify tail yes\n"
      "pair_coeff * * eam/fs" FS "C NULL A\npair_coeff * * eam/alloy" ALLOY "NULL B NULL",
      CRYSTAL "pair_style hybrid tersoff shift 0.05 tersoff\npair_coeff * * tersoff 1" TERSOFF
              "A B B\n"
              "pair_coeff * * tersoff 2" TERSOFF "NULL A B",
      CRYSTAL
      "pair_style hybrid sw threebody off lj/cut 5\npair_coeff * * lj/cut 0.2 2.3\n"
      "pair_coeff 1*2 2 sw " DATA "gates/alloy.sw A B NULL",
      "units metal\natom_style bond\nspecial_bonds lj 0 0.3 0.6\nread_data " DATA
      "lennard-jones/bonded.data nocoeff\n"
      "replicate 2 2 2\ndisplace_atoms all random 0.2 0.2 0.2 7 units box\npair_style hybrid/overlay eam/fs lj/cut 5\n"
      "pair_coeff * * lj/cut 0.2 2.3\npair_coeff * * eam/fs" FS "A NULL\nfix 1 all nve"};
  MDG_SCOPED_CASE(input);
  for (size_t n = 0; n < MDG_LENGTH_OF(names); n++) {
    assert_ok(test_load((mdg_case_request){names[n]}, &input));
    action(&input.system);
  }
  for (size_t n = 0; n < MDG_LENGTH_OF(scripts); n++) {
    assert_ok(test_read_script(scripts[n], &input));
    action(&input.system);
  }
}

static void written_systems_read_back(void **state) {
  (void)state;
  for_each_system(test_assert_reads_back);
}

static void assert_lammps_agrees(const mdg_system *system) {
  MDG_SCOPED_CASE(input);
  __attribute__((cleanup(mdg_runner_close))) mdg_runner runner = {0};
  char path[PATH_MAX];
  assert_ok(mdg_lammps.write_system(system, "written", &test_error));
  assert_ok(mdg_runner_open_in(&runner, current_lmp(), "written", &test_error));
  assert_ok(mdg_lammps.run_forces(&runner, &test_error));
  assert_ok(mdg_path(path, &test_error, "written/%s", mdg_lammps.input_file));
  assert_ok(test_load((mdg_case_request){path}, &input));
  assert_ok(mdg_path(path, &test_error, "written/%s", mdg_lammps.forces_file));
  const mdg_target reference = test_reference();
  mdg_verified result;
  assert_ok(mdg_verify(&input.arena, &(mdg_verification){.path = path, .input = &input, .reference = &reference},
                       &result, &test_error));
  if (result.frames != 1 || result.failed_frames) test_fail_at(__FILE__, __LINE__, "%s", result.worst.text);
}

static void lammps_runs_what_is_written(void **state) {
  (void)state;
  (void)current_lmp();
  for_each_system(assert_lammps_agrees);
}

static mdg_neighbors load_neighbors(const char *name, mdg_case *input) {
  mdg_neighbors found;
  assert_ok(test_load((mdg_case_request){name}, input));
  const mdg_system *system = &input->system;
  assert_ok(mdg_neighbors_find(&input->arena, system, NULL, system->atom_count, system->cutoff, &found, &test_error));
  return found;
}

/* Straight lines between the knots are near enough. */
static double density_at(const mdg_system *system, const mdg_neighbors *found, int64_t i) {
  double density = 0;
  for (int64_t n = found->first[i]; n < found->first[i + 1]; n++) {
    const mdg_eam_table *table = &system->eam->table[mdg_eam_pair_of(system, i, found->neighbor[n].atom)->density];
    const double x = mdg_norm(mdg_neighbors_separation(found, i, found->neighbor[n])) / table->spacing;
    const double *y = &table->value[(int)x];
    density += y[0] + (x - floor(x)) * (y[1] - y[0]);
  }
  return density;
}

static void densities_lie_on_both_sides_of_the_tables_end(void **state) {
  (void)state;
  static const char *const names[] = {"eam-pure", "eam-alloy"};
  MDG_SCOPED_CASE(input);
  for (size_t n = 0; n < MDG_LENGTH_OF(names); n++) {
    const mdg_neighbors found = load_neighbors(names[n], &input);
    const mdg_system *system = &input.system;
    int64_t above = 0;
    for (int64_t i = 0; i < system->atom_count; i++)
      above += density_at(system, &found, i) > system->eam->type[system->type[i]].density_limit;
    assert_in_range(above, system->atom_count / 5, system->atom_count * 4 / 5);
  }
}

static void atoms_have_no_bond_one_and_many(void **state) {
  (void)state;
  static const char *const names[] = {"tersoff-pure", "tersoff-alloy"};
  MDG_SCOPED_CASE(input);
  for (size_t n = 0; n < MDG_LENGTH_OF(names); n++) {
    const mdg_neighbors found = load_neighbors(names[n], &input);
    uint64_t seen = 0;
    for (int64_t i = 0; i < input.system.atom_count; i++) {
      int bonds = 0;
      for (int64_t e = found.first[i]; e < found.first[i + 1]; e++)
        bonds += mdg_norm(mdg_neighbors_separation(&found, i, found.neighbor[e])) <
                 mdg_pair_range(&input.system, i, found.neighbor[e].atom);
      seen |= UINT64_C(1) << bonds;
    }
    assert_that(seen & 1 && seen & 2 && seen >> 9);
  }
}

/* The reference stands in for a kernel. With limits too wide, the gates could not tell on any GPU. */
static void the_limits_of_mixed_precision_show_small_errors(void **state) {
  (void)state;
  static const char *const names[] = {"lj-mixture-12",    "lj-bonded",     "eam-alloy-12", "eam-pure",
                                      "tersoff-alloy-16", "tersoff-alloy", "tersoff-pure", "overlay"};
  mdg_backend table = *mdg_ref_backend();
  table.precisions = MDG_MIXED;
  for (size_t n = 0; n < MDG_LENGTH_OF(names); n++) {
    (void)test_gated_release(NULL);
    assert_ok(mdg_case_load(&(mdg_case_request){.name = names[n]}, NULL, &test_gated.input, &test_error));
    test_warm_up();
    test_run_gate("gradient", (mdg_target){&table, {.precision = MDG_MIXED, .threads = 1}});
    test_expect(0, "pass", "");
    assert_that(test_check_number(0, "smallest_error_seen") < 0.01);
  }
  (void)test_gated_release(NULL);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(bad_scripts_are_refused),
                                     cmocka_unit_test(bad_files_are_refused),
                                     cmocka_unit_test(files_as_people_have_them),
                                     cmocka_unit_test(the_last_mass_holds),
                                     cmocka_unit_test(written_systems_read_back),
                                     cmocka_unit_test(lammps_runs_what_is_written),
                                     cmocka_unit_test(densities_lie_on_both_sides_of_the_tables_end),
                                     cmocka_unit_test(atoms_have_no_bond_one_and_many),
                                     cmocka_unit_test(the_limits_of_mixed_precision_show_small_errors)};
  return cmocka_run_group_tests(tests, test_enter_scratch, test_leave_scratch);
}
