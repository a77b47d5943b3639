/* What the GROMACS reader makes of its files, in the forms that people save them in. */
#include <stdlib.h>
#include <string.h>

#include "core/words.h"
#include "harness/model/model.h"
#include "tests/support/check.h"
#include "tests/support/comma_locale.h"
#include "tests/support/gromacs_files.h"
#include "tests/support/scratch.h"
#include "tests/support/scripts.h"

static mdg_case input;
static const mdg_system *const model = &input.system;

static void read_with(const char *path, const char *text) { assert_ok(test_read_gromacs(path, text, &input)); }

static int enter(void **state) {
  const int status = test_enter_scratch(state);
  if (status == 0) test_write_gromacs();
  return status;
}

static int leave(void **state) {
  mdg_case_free(&input);
  return test_leave_scratch(state);
}

static int64_t excluded_from(int atom) {
  return model->topology->exclusion_first[atom + 1] - model->topology->exclusion_first[atom];
}

/* The terms after the chain's four bonds. */
static const mdg_bonded *added_terms(int64_t count) {
  assert_int_equal(model->topology->bonded_count, 4 + count);
  return model->topology->bonded + 4;
}

static void defaults(void **state) {
  (void)state;
  read_with("a.mdp", "");
  assert_that(model->atom_count == TEST_GROMACS_ATOMS && model->type_count == 3 && model->id[10] == 11);
  assert_that(model->staggered && model->unconstrained && !input.no_dynamics && !*test_notes);
  assert_that(model->mass[1] == 12 && model->mass[2] == 13 && model->charge[0] == 0.1 && model->charge[1] == -0.3);
  assert_that(excluded_from(0) == 2 && excluded_from(2) == 4 && excluded_from(10) == 2);
  assert_that(model->topology->settle_count == 2 && model->topology->settle[1].atom[2] == 10);
  const mdg_nonbonded *nonbonded = model->nonbonded;
  assert_that(nonbonded->mixing == MDG_MIX_LORENTZ_BERTHELOT && nonbonded->lj_modifier == MDG_LJ_POTENTIAL_SHIFT);
  assert_that(nonbonded->coulomb == MDG_REACTION_FIELD && nonbonded->k_rf == 0 && nonbonded->coulomb_shift == 1);
  assert_close(nonbonded->coulomb_factor, 138.935457644382, 1e-11);
  assert_close(nonbonded->lj[1].c6, 4 * sqrt(0.4 * 0.07) * pow(0.27, 6), 1e-18);
  assert_close(mdg_freedoms(model), 33 - 6 - 3, 1e-13);
}

static void mdp_as_saved(void **state) {
  (void)state;
  test_write("terms.itp", "#ifdef MORE\n[ bonds ]\n1 5 6 LENGTH 7\n#endif\n");
  read_with(
      "a.mdp",
      "\xEF\xBB\xBF; r\xC3\xA9glage\r\n\tCoulombType\t=  reaction_FIELD ; a = b\r\nEPSILON_RF=7\r\nrvdw =\r\n"
      "ns_type = grid\r\nnstlist = 20\r\nnsteps = 7\r\npull = no\r\npull-ngroups = 2\r\nunconstrained_start = yes\r\n"
      "define = -DMORE -DLENGTH=0.25");
  assert_that(model->nonbonded->k_rf == 0.4 && model->nonbonded->lj_cutoff == 1 && !model->unconstrained);
  assert_that(added_terms(1)->parameter[0] == 0.25 && excluded_from(0) == 2 && mdg_case_steps(&input) == 7);
  assert_that(strstr(test_notes, "a.mdp:5: ignored, as obsolete: ns_type") && strstr(test_notes, "nstlist"));

  const mdg_setting overrides[] = {{"epsilon-rf", ""}, {"DT", "0.004"}};
  assert_ok(test_load((mdg_case_request){.name = "a.mdp", .overrides = overrides, .override_count = 2}, &input));
  assert_that(model->nonbonded->k_rf == 0.5 && model->time_step == 0.004);
  assert_string_equal(input.arguments, "a.mdp --mdp epsilon-rf= --mdp DT=0.004");
}

static void topology_as_saved(void **state) {
  (void)state;
  test_write("a folder/field.itp",
             "* text before the first section\r\n[defaults]\r\n1 3\r\n[ AtomTypes ] ; four layouts\r\n"
             "six 10 0 A 0.1 1\r\nnumbered 6 11 0 A 0.2 1\r\nbonded six 12 0 A 0.3 1\r\nboth\tsix 6 13 0 A -0.4 1\r\n"
             "#include <inner.itp>");
  test_write("a folder/inner.itp",
             "#define FIRST 0.17 SECOND\n# define SECOND 900\n[ bondtypes ]\nsix six 1 \\\n FIRST\n");
  assert_int_equal(setenv("GMXLIB", "nowhere:a folder", 1), 0);
  read_with(
      "a.top",
      "#include \"field.itp\"\n#undef FIRST\n#ifdef FIRST\n#ifndef X\n#error no\n#else\n#error no\n#endif\n#else\n"
      "[ moleculetype ]\nM 1\n#endif\n[ atoms ]\n1 six 1 R A 1\n2 numbered 1 R B 1\n3 bonded 1 R C 1\n"
      "4 both 1 R D 1 0.5 14 six 0 1\n[ bonds ]\n3 4\n[ moleculetype ]\nunused 1\n[ atoms ]\n1 six 1 R A 1\n"
      "[ polarization ]\n1 1 1 1\n[ moleculetype ]\none 0\n[ atoms ]\n1 six 1 R A 1\n"
      "[ system ]\n[ molecules ]\nm 2\nunused 0\none 3");
  assert_int_equal(unsetenv("GMXLIB"), 0);
  assert_that(model->mass[0] == 10 && model->mass[1] == 11 && model->mass[2] == 12 && model->mass[7] == 14);
  const mdg_bonded *bond = &model->topology->bonded[1];
  assert_that(bond->atom[0] == 6 && bond->parameter[0] == 0.17 && bond->parameter[1] == 900);
  assert_that(model->nonbonded->lj[3].c6 == 0 && model->nonbonded->mixing == MDG_MIX_GEOMETRIC);
  assert_close(model->nonbonded->lj[3].c12, 4 * pow(0.2, 12), 1e-22);
  assert_that(strstr(test_notes, "a.gro:3: this atom is H1 here and A in the topology"));
}

static void coordinates_as_saved(void **state) {
  (void)state;
  test_write("a.top",
             "[ defaults ]\n1 1\n[ atomtypes ]\nA 1 0 A 0 0\n[ moleculetype ]\nA 0\n[ atoms ]\n1 A 1 A ATOM5 1\n"
             "[ system ]\n[ molecules ]\nA 2\n");
  read_with("a.gro",
            "\n 2 atoms\r\n99999RESIDATOM599999-100.12345-200.12345   3.00000-10.123456  2.000000  3.000000\r\n"
            "    0RESIDATOM5    0   1.00000   2.00000   3.00001  \r\n3 4 5 0 0 1.5 0 -1 2\r\nthe next frame");
  assert_that(model->state->position[0].y == -200.12345 && model->state->velocity[0].x == -10.123456);
  assert_that(model->state->position[1].z == 3.00001 && model->state->velocity[1].x == 0 && !*test_notes);
  assert_that(model->box.edges.at[1][0] == 1.5 && model->box.edges.at[2][0] == -1 && model->box.edges.at[2][1] == 2);
}

static void a_locale_with_a_decimal_comma(void **state) {
  (void)state;
  test_enter_comma_locale();
  assert_fails(test_read_gromacs("a.mdp", "rcoulomb = 1.5", &input), MDG_ERROR_INPUT, "allows under 1.1 nm");
  read_with("a.mdp", "dt = 0.0025");
  test_leave_comma_locale();
  assert_that(model->time_step == 0.0025 && model->charge[1] == -0.3 && model->state->position[1].y == 0.14);
  assert_that(model->box.edges.at[2][2] == 2.6);
}

static void parameters_by_type(void **state) {
  (void)state;
  test_write("types.itp",
             "[ dihedraltypes ]\nC C 9 0 1 1\nX C C H 9 10 2 2\nX C C H 9 20 3 3\nH C C X 9 20 3 3\nH X C C 9 0 4 4\n"
             "H C 2 30 5\n[ pairtypes ]\nC C 1 0.5 2\n[ nonbond_params ]\nC H 1 0.25 3\n");
  read_with("terms.itp", "[ dihedrals ]\n1 2 3 4 9\n2 3 4 5 1\n4 3 2 1 2\n1 2 3 4 4 0 0 1\n[ pairs ]\n1 4\n2 5 1\n");
  const mdg_bonded *term = added_terms(6);
  assert_that(term[0].parameter[1] == 2 && term[1].parameter[1] == 3 && term[2].parameter[1] == 1);
  assert_that(term[3].kind == MDG_HARMONIC_IMPROPER && model->nonbonded->mixing == MDG_MIX_NONE);
  assert_close(term[3].parameter[0], M_PI / 6, 1e-15);
  assert_close(term[4].parameter[0], 0.5 * 4 * 3 * pow(0.25, 6), 1e-17);
  assert_close(term[4].parameter[2], 0.8 * 0.1 * 0.3 * model->nonbonded->coulomb_factor, 1e-14);
  assert_close(term[5].parameter[0], 4 * 2 * pow(0.5, 6), 1e-16);
}

static void constraints(void **state) {
  (void)state;
  read_with("a.mdp", "constraints = h-bonds");
  assert_that(model->topology->constraint_count == 1 && model->topology->constraint[0].length == 0.11);
  read_with("a.mdp", "constraints = all-bonds");
  assert_that(model->topology->constraint_count == 4 && model->topology->bonded_count == 0 && excluded_from(0) == 2);
  read_with("terms.itp", "[ constraints ]\n1 5 2 0.4");
  assert_int_equal(excluded_from(0), 2);
  read_with("terms.itp", "[ constraints ]\n1 5 1 0.4");
  assert_int_equal(excluded_from(0), 4);
}

static void coupling(void **state) {
  (void)state;
  read_with(
      "a.mdp",
      "dt = 0.002\nconstraints = h-bonds\ntcoupl = berendsen\ntc-grps = sol LIG\ntau-t = 0.019 0.5\nref-t = 300 310\n"
      "pcoupl = parrinello-rahman\npcoupltype = semiisotropic\nref-p = 1 2\ncompressibility = 3e-5 0\nnstcomm = 7");
  const mdg_coupling *made = model->coupling;
  assert_that(made->group_count == 2 && model->group[4] == 1 && model->group[5] == 0 &&
              made->group[1].temperature == 310);
  assert_that(made->temperature_interval == 1 && made->pressure_interval == 10 && made->momentum_interval == 7);
  assert_that(made->pressure.at[1][1] == 1 && made->pressure.at[2][2] == 2 && made->compressibility.at[2][2] == 0);
  assert_close(made->group[1].freedoms, 14 * 23 / 26.0, 1e-13);

  test_write("a.ndx", "[ LIG ]\n1 2\n3\n[ SOL ] ; the rest\n4 5 6 7 8 9 10 11\n[ LIG ]\n1");
  assert_ok(test_load((mdg_case_request){.name = "a.mdp", .files.index = "a.ndx", .replicate = 2}, &input));
  assert_that(model->group[TEST_GROMACS_ATOMS + 2] == 1 && model->group[TEST_GROMACS_ATOMS + 3] == 0);
  assert_close(model->coupling->group[1].freedoms, 8 * 8 * (8 * 26 - 3) / (8 * 26.0), 1e-12);
}

/* The values are those that `gmx dump` shows after grompp 2026.3. */
static void default_intervals(void **state) {
  (void)state;
  static const struct {
    const char *lines;
    int32_t thermostat, barostat;
    double pressure_time;
  } cases[] = {{"dt = 0.002\ntcoupl = v-rescale\ntau-t = 0.1\npcoupl = c-rescale", 10, 100, 5},
               {"dt = 0.002\ntcoupl = nose-hoover\ntau-t = 1\npcoupl = parrinello-rahman", 25, 10, 5},
               {"dt = 0.004\ntcoupl = berendsen\ntau-t = 0.5\npcoupl = c-rescale\ntau-p = 2", 25, 20, 2},
               {"dt = 0.005\ntcoupl = v-rescale\ntau-t = 1\npcoupl = parrinello-rahman\ntau-p = 1", 25, 1, 1},
               {"dt = 0.002\ntcoupl = v-rescale\ntau-t = 0\npcoupl = c-rescale\ntau-p = 0.01", 100, 1, 0.01}};
  for (size_t n = 0; n < MDG_LENGTH_OF(cases); n++) {
    char text[256];
    (void)snprintf(text, sizeof text, "%s\ntc-grps = System\nref-t = 300\nref-p = 1\ncompressibility = 4e-5",
                   cases[n].lines);
    read_with("a.mdp", text);
    assert_int_equal(model->coupling->temperature_interval, cases[n].thermostat);
    assert_int_equal(model->coupling->pressure_interval, cases[n].barostat);
    assert_that(model->coupling->pressure_time == cases[n].pressure_time);
  }
}

static void forces_without_steps(void **state) {
  (void)state;
  static const char *const lines[] = {
      "integrator = sd",
      "integrator = md-vv-avek",
      "tcoupl = andersen",
      "pcoupl = mttk",
      "pcoupl = c-rescale",
      "comm-mode = angular",
      "pcoupl = parrinello-rahman\nintegrator = md-vv",
      "pcoupl = berendsen\nintegrator = md-vv\ntcoupl = nose-hoover\ntc-grps = System\ntau-t = 1\nref-t = 1",
      "annealing = single",
      "mts = yes"};
  for (size_t n = 0; n < MDG_LENGTH_OF(lines); n++) {
    read_with("a.mdp", lines[n]);
    assert_that(input.no_dynamics && strncmp(input.no_dynamics + strlen("a.mdp:1: "), lines[n], 3) == 0);
  }
}

static void meshes_and_copies(void **state) {
  (void)state;
  test_write("a.top",
             "[ defaults ]\n1 1\n[ atomtypes ]\nA 5 0 A 0 0\n[ moleculetype ]\nA 0\n[ atoms ]\n1 A 1 A A 1\n"
             "[ system ]\n[ molecules ]\nA 1\n");
  test_write("a.gro", "\n1\n    1A        A    1   0.000   0.000   0.000\n1.86206 1.86206 1.86206");
  test_write("a.mdp", "coulombtype = PME\ngen-vel = yes\ngen-temp = 250");
  static const int copies[] = {2, 3, 5, 9, 11}, points[] = {32, 48, 80, 144, 192};
  for (size_t n = 0; n < MDG_LENGTH_OF(copies); n++) {
    assert_ok(test_load((mdg_case_request){.name = "a.mdp", .replicate = copies[n]}, &input));
    assert_int_equal(model->nonbonded->mesh[2], points[n]);
  }
  assert_close(erfc(model->nonbonded->beta), 1e-5, 1e-18);
  assert_close(mdg_temperature(model, mdg_kinetic_energy(model)), 250, 1);
  double drift = 0;
  for (int64_t i = 0; i < model->atom_count; i++) drift += model->state->velocity[i].x;
  assert_close(drift, 0, 1e-11);
  const double first = model->state->velocity[0].x;
  assert_ok(test_load((mdg_case_request){.name = "a.mdp", .atoms = 1300}, &input));
  assert_that(model->state->velocity[0].x == first && model->state->velocity[1].x != first);
  assert_string_equal(input.arguments, "a.mdp --replicate 11");
}

static void built_in(void **state) {
  (void)state;
  test_write("datasets/b.mdp", "dt = 0.003");
  test_write(
      "datasets/index.json",
      "{\"cases\": [{\"name\": \"b\", \"description\": \"\", \"input\": \"b.mdp\", \"conf\": \"../a.gro\","
      "\"top\": \"../a.top\", \"variables\": {\"dt\": \"0.004\", \"rvdw\": \"0.9\"}, \"size_variable\": \"replicate\","
      "\"cubic\": 11, \"sizes\": [{\"value\": \"1\", \"atoms\": 11, \"known\": \"k\"},"
      "{\"value\": \"2\", \"atoms\": 88, \"warmup\": 5, \"variables\": {\"dt\": \"0.005\"}}]}]}");
  assert_int_equal(setenv("MDGAUGE_DATA", ".", 1), 0);
  assert_ok(test_load((mdg_case_request){.name = "b"}, &input));
  assert_that(model->time_step == 0.004 && input.known_path && input.warmup_steps == 100);
  assert_ok(test_load((mdg_case_request){.name = "b", .atoms = 80}, &input));
  assert_that(model->atom_count == 88 && model->time_step == 0.005 && model->nonbonded->lj_cutoff == 0.9);
  assert_int_equal(input.warmup_steps, 5);
  assert_ok(test_load((mdg_case_request){.name = "b", .atoms = 300}, &input));
  assert_string_equal(input.arguments, "b --atoms 297");
  const mdg_setting step = {"DT", "0.001"};
  assert_ok(test_load((mdg_case_request){.name = "b", .overrides = &step, .override_count = 1}, &input));
  assert_that(model->time_step == 0.001 && !input.known_path);
  assert_int_equal(unsetenv("MDGAUGE_DATA"), 0);
}

#define with_files(test) cmocka_unit_test_setup_teardown(test, enter, leave)

int main(void) {
  const struct CMUnitTest tests[] = {with_files(defaults),
                                     with_files(mdp_as_saved),
                                     with_files(topology_as_saved),
                                     with_files(coordinates_as_saved),
                                     with_files(parameters_by_type),
                                     with_files(constraints),
                                     with_files(coupling),
                                     with_files(default_intervals),
                                     with_files(forces_without_steps),
                                     with_files(meshes_and_copies),
                                     with_files(built_in),
                                     with_files(a_locale_with_a_decimal_comma)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
