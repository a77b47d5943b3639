/* What the LAMMPS reader makes of good input, in the forms that people save it in. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "tests/support/check.h"
#include "tests/support/comma_locale.h"
#include "tests/support/scratch.h"
#include "tests/support/scripts.h"

#define BOX "lattice sc 2.5\nregion box block 0 2 0 2 0 2\ncreate_box 3 box\ncreate_atoms 1 box\nmass * 28\n"
#define METAL "units metal\n" BOX
#define ZERO "pair_style zero 3\npair_coeff * *\n"
#define HEADER "title\n2 atoms\n2 atom types\n0 4 xlo xhi\n0 4 ylo yhi\n0 4 zlo zhi\n\nMasses\n\n2 3.5\n1 1.5\n\n"
#define ATOMS "Atoms\n\n9 2 5.5 1 -1\n4 1 1 2 3\n"

#define assert_noted(text) assert_that(strstr(test_notes, (text)))

static void assert_two_atoms(const mdg_system *system) {
  assert_that(system->atom_count == 2 && system->id[0] == 4 && system->id[1] == 9 && system->type[1] == 1);
  assert_close(system->mass[1], 3.5, 0);
  assert_close(system->state->position[1].x, 1.5, 0);
  assert_close(system->state->position[1].z, 3, 0);
}

static void runs_and_later_commands(void **state) {
  (void)state;
  MDG_SCOPED_CASE(input);
  assert_ok(
      test_read_script("clear\n" METAL ZERO
                       "fix 1 all nve/kk\nthermo 1\nthermo ${undefined}\nfix 2 all print 1 x\nrun 20\n"
                       "variable e equal pe\nvariable start equal $e\nprint ${start}\ntimestep 9\njump SELF\n"
                       "if \"$e > 0\" then quit\nvariable n equal 50*2\nrun $n upto\nrun 3 post no\nclear\nrun 1\n",
                       &input));
  assert_that(input.warmup_steps == 20 && input.run_steps == 83 && !input.no_dynamics);
  assert_close(input.system.time_step, 0.001, 0);
  assert_close(input.system.skin, 2, 0);
  assert_string_equal(test_notes,
                      "in:11: ignored, as output or tuning: thermo, fix print, print\n"
                      "in:18: ignored, as coming after the first run: timestep, jump, if, "
                      "clear and all that follows it\n");
  assert_ok(test_read_script(BOX ZERO "neighbor 0.7 bin\ntimestep 0.002\n", &input));
  assert_that(input.warmup_steps == -1 && strcmp(input.system.units.name, "lj") == 0);
  assert_that(input.system.skin == 0.7 && input.system.time_step == 0.002);
}

static void fixes_decide_what_moves(void **state) {
  (void)state;
  MDG_SCOPED_CASE(input);
  assert_ok(test_read_script(METAL ZERO "group g id 2\nfix 1 g nve\nfix 2 all npt\nunfix 2\ngroup g id 5\n", &input));
  assert_null(input.no_dynamics);
  for (int64_t i = 0; i < 8; i++) assert_that(input.system.mobile[i] == (i == 1 || i == 4));

  static const char *const stopped[][2] = {
      {METAL ZERO "run 1\n", "in:9: no fix nve"},
      {METAL ZERO "fix 1 all nph iso 1 1 1\n", "in:9: fix nph is not supported"},
      {METAL ZERO "fix 1 all nvt temp 1 2 1\n", "in:9: fix nvt with a ramp"},
      {METAL ZERO "fix 1 all nvt temp 1 1 1 drag 0.2\n", "in:9: fix nvt with drag"},
      {METAL ZERO "fix 1 all nvt temp 1 1 1\ncompute t all temp/com\nfix_modify 1 temp t\n", "another temperature"},
      {METAL ZERO "group g id 1:4\nfix 1 g nvt temp 1 1 1\nfix_modify 1 temp thermo_temp\n", "another temperature"},
      {METAL ZERO "fix 1 all nvt temp 1 1 1\ncompute_modify 1_temp extra/dof 0\n", "another temperature"},
      {METAL ZERO "fix 1 all nvt temp 1 1 1\ncompute_modify 1_temp extra/dof $(pe)\n", "another temperature"},
      {METAL ZERO "group g id 1:4\ngroup h id 5:8\nfix 1 g nvt temp 1 1 1\nfix 2 h nvt temp 1 1 1 tchain 2\n",
       "in:12: fix nvt with another tchain"},
      {METAL ZERO "fix 1 all nve\nfix 2 all nvt temp 1 1 1\n", "in:10: fix nvt moves atoms that another"},
      {METAL ZERO "fix 1 all nve\nfix 2 all langevin 1 1 1 1\n", "in:10: fix langevin"},
      {METAL ZERO "fix 1 all nve\nfix 2 all dt/reset 1 NULL 1 1\n", "in:10: fix dt/reset"},
      {METAL ZERO "fix 1 all nve\nfix 2 all nve\n", "in:10: fix nve moves atoms that another"},
      {METAL ZERO "fix 1 all nve\nrun_style respa 2 2\n", "in:10: run_style"},
  };
  for (size_t i = 0; i < sizeof stopped / sizeof *stopped; i++) {
    assert_ok(test_read_script(stopped[i][0], &input));
    assert_that(input.no_dynamics && strstr(input.no_dynamics, stopped[i][1]));
  }
}

static void variables_from_the_command_line(void **state) {
  (void)state;
  MDG_SCOPED_CASE(input);
  test_write("in", "variable n index 2\n" METAL ZERO "replicate $n 1 1\n");
  assert_ok(test_read_path("in", &(mdg_setting){"n", "5"}, &input));
  assert_that(input.system.atom_count == 40 && !test_notes[0]);
  assert_ok(test_read_path("in", &(mdg_setting){"m", "5"}, &input));
  assert_that(input.system.atom_count == 16);
  assert_noted("does not depend on variable m");
}

static void loops_are_written_out_for_lammps(void **state) {
  (void)state;
  MDG_SCOPED_CASE(input);
  test_write("loop", "variable i loop 2\nset atom $i vx 1\nnext i\njump SELF\njump last\nnever\n");
  test_write("last", "variable s string \"\"\"a\nb\"\"\"\n");
  assert_ok(test_read_script(METAL ZERO "include loop\ntimestep 2\n", &input));
  assert_string_equal(strstr(input.source.commands, "variable i"),
                      "variable i loop 2\nset atom 1 vx 1\nnext i\nvariable i loop 2\nset atom 2 vx 1\nnext i\n"
                      "variable s string \"a b\"\ntimestep 2\n");
}

static void text_as_people_save_it(void **state) {
  (void)state;
  MDG_SCOPED_CASE(input);
  test_write("a folder/the data",
             "\xEF\xBB\xBF"
             "7 atoms\r\n2\tatoms\r\n2 atom  types # två\r\n0 4. xlo xhi\r\n0 +4e0 ylo yhi\r\n"
             "0 .4E+1 zlo zhi\r\n\r\nMasses\r\n\r\n2 3.5\r\n1 1.5\r\n\r\nAtoms\r\n\r\n9\t2 5.5 1 -1#µ\r\n4 1 1 2 3");
  test_write("a folder/more/pair", "pair_style zero 3\r\ninclude coefficients");
  test_write("a folder/more/coefficients", "pair_coeff * *");
  test_write("the data", "not this one");
  test_write("last", "run 4");
  test_write(
      "a folder/in",
      "\xEF\xBB\xBFunits\tmetal # Å, it's\r\nread_data & \r\n \"the data\"\r\ninclude more/pair\r\ninclude last");
  assert_ok(test_read_path("a folder/in", NULL, &input));
  assert_two_atoms(&input.system);
  assert_that(input.warmup_steps == 4);
}

static void gzip_whole_and_cut_short(void **state) {
  (void)state;
  MDG_SCOPED_CASE(input);
  gzFile file = gzopen("data.gz", "wb");
  assert_that(file && gzputs(file, HEADER ATOMS) > 0 && gzflush(file, Z_FINISH) == Z_OK);
  const off_t size = gzoffset(file);
  assert_that(gzclose(file) == Z_OK);
  assert_ok(test_read_script("read_data data.gz\n" ZERO, &input));
  assert_two_atoms(&input.system);
  assert_that(truncate("data.gz", size - 4) == 0);
  assert_fails(test_read_path("in", NULL, &input), MDG_ERROR_INPUT, "damaged or cut short");
}

static void a_locale_with_a_decimal_comma(void **state) {
  (void)state;
  test_enter_comma_locale();
  MDG_SCOPED_CASE(input);
  test_write("data", HEADER ATOMS);
  test_write("one.sw", "A A A" TEST_SW_NUMBERS);
  const mdg_status status = test_read_script(
      "read_data data\npair_style sw\npair_coeff * * one.sw A A\nvariable t equal 0.5/2\ntimestep $t\n", &input);
  test_leave_comma_locale();
  assert_ok(status);
  assert_close(input.system.time_step, 0.25, 0);
  assert_close(input.system.cutoff, 2.0951 * 1.8, 0);
  assert_two_atoms(&input.system);
}

static void data_sections_and_atom_styles(void **state) {
  (void)state;
  MDG_SCOPED_CASE(input);
  test_write("data", HEADER "Pair Coeffs # zero\n\n2 4.5\n1\n\n" ATOMS);
  assert_ok(test_read_script("pair_style zero 3\nread_data data\n", &input));
  assert_that(input.system.cutoff == 4.5 && !input.system.sw);
  assert_ok(test_read_script("read_data data nocoeff\n" ZERO, &input));
  assert_that(input.system.cutoff == 3);
  test_write("data",
             HEADER "PairIJ Coeffs\n\n1 1 1\n1 2 2.5\n2 2 2\n\nAtoms # full\n\n9 1 2 0.5 5.5 1 -1\n4 1 1 0 1 2 3\n");
  assert_ok(test_read_script("atom_style full\npair_style zero 3\nread_data data\n", &input));
  assert_that(input.system.cutoff == 2.5);
  assert_two_atoms(&input.system);
}

static const char alloy[] =
    "# UNITS: metal\nA A A 2 2 1.8 21 1.2 -0.3 # the rest follows\n\n 7 0.6 4 0 0\n"
    "B B B 3 2.5 1.7 22 0.8 -0.4 8 0.7 5 1 0.5\nC C C 1 1 1 1 1 1 1 1 1 1 0\n"
    "A B B 4 2.2 1.6 23 1.3 -0.5 9 0.8 6 2 0\nB A A 4 2.2 1.6 24 1.4 -0.6 9 0.8 6 2 0\n"
    "A A B 5 0 0 25.00001 0 -0.1 0 0 0 0 0\nA B A 5 0 0 25.00003 0 -0.1 0 0 0 0 0\n"
    "B A B 6 0 0 26 0 -0.2 0 0 0 0 0\nB B A 6 0 0 26 0 -0.2 0 0 0 0 0\n";

static void sw_entries_go_to_pairs_and_triplets(void **state) {
  (void)state;
  MDG_SCOPED_CASE(input);
  test_write("alloy.sw", alloy);
  assert_ok(test_read_script(METAL "pair_style sw\npair_coeff * * alloy.sw B NULL A\n", &input));
  const mdg_sw *sw = input.system.sw;
  assert_that(sw && sw->three_body && sw->element_count == 2);
  assert_memory_equal(sw->element_of_type, ((int32_t[]){0, -1, 1}), 3 * sizeof(int32_t));
  assert_memory_equal(&sw->pair[1], (&(mdg_sw_pair){4, 2.2, 1.6, 1.4, 9, 0.8, 6, 2, 2.2 * 1.6}), sizeof(mdg_sw_pair));
  assert_close(sw->pair[2].gamma, 1.3, 0);
  assert_close(sw->pair[0].cutoff, 2.5 * 1.7 + 0.8 * 2.5 / log(0.01), 1e-15);
  assert_close(input.system.cutoff, sw->pair[0].cutoff, 0);
  const double strength[] = {66, 156, 156, 96, 92, 125.0001, 125.0001, 42};
  const double cosine[] = {-0.4, -0.2, -0.2, -0.6, -0.5, -0.1, -0.1, -0.3};
  for (int i = 0; i < 8; i++) {
    assert_close(sw->triplet[i].lambda_epsilon, strength[i], 1e-13);
    assert_close(sw->triplet[i].cos_theta0, cosine[i], 0);
  }
  assert_noted("alloy.sw:10: the three-body parameters differ by 8.0e-07 from the mirrored entry on line 9");
  assert_noted("only under pair_style hybrid");
}

static void sw_units_search_path_and_hybrids(void **state) {
  (void)state;
  MDG_SCOPED_CASE(input);
  test_write("shelf/alloy.sw", alloy);
  assert_that(setenv("LAMMPS_POTENTIALS", "nowhere:shelf", 1) == 0);
  assert_ok(test_read_script("units real\n" BOX "pair_style hybrid sw/omp threebody off zero 1\n"
                             "pair_coeff * * zero\npair_coeff * * sw alloy.sw A NULL A\npair_coeff 2 1 none\n",
                             &input));
  assert_that(input.system.sw && !input.system.sw->three_body && !strstr(test_notes, "hybrid"));
  assert_close(input.system.sw->pair[0].epsilon, 2 * 23.060549, 0);
  assert_close(input.system.cutoff, 3.6, 0);

  test_write("real.sw", "# DATE: 2020-01-01 UNITS: real\nA A A" TEST_SW_NUMBERS);
  assert_ok(test_read_script(METAL "pair_style hybrid/overlay zero 5 sw\npair_coeff * * sw real.sw A A A\n"
                                   "pair_coeff * * zero\n",
                             &input));
  assert_that(input.system.sw && input.system.cutoff == 5);
  assert_close(input.system.sw->triplet[0].lambda_epsilon, 21 * 2.1683 / 23.060549, 1e-15);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      test_in_scratch(runs_and_later_commands),          test_in_scratch(fixes_decide_what_moves),
      test_in_scratch(variables_from_the_command_line),  test_in_scratch(text_as_people_save_it),
      test_in_scratch(gzip_whole_and_cut_short),         test_in_scratch(a_locale_with_a_decimal_comma),
      test_in_scratch(data_sections_and_atom_styles),    test_in_scratch(sw_entries_go_to_pairs_and_triplets),
      test_in_scratch(sw_units_search_path_and_hybrids), test_in_scratch(loops_are_written_out_for_lammps),
  };
  return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
