/* The reference against NIST's Lennard-Jones and SPC/E configurations, in the folder that MDGAUGE_TRUTH names. */
#include <stdlib.h>
#include <string.h>

#include "core/text.h"
#include "tests/support/check.h"
#include "tests/support/evaluation.h"
#include "tests/support/ewald.h"
#include "tests/support/molecules.h"

enum { MAX_WORDS = 12 };

typedef struct {
  char *word[MAX_WORDS];
  int count;
} row;

/* The lines that are neither blank nor comments, then one with no words. */
static row *read_rows(const char *folder, const char *name) {
  char *path, *line;
  assert_ok(mdg_text_printf(&test_arena, &path, &test_error, "%s/%s/%s", getenv("MDGAUGE_TRUTH"), folder, name));
  MDG_SCOPED_TEXT(text);
  assert_ok(mdg_text_open(path, &text, &test_error));
  enum { MAX_ROWS = 2300 };
  row *rows = test_allocate(&test_arena, MAX_ROWS, sizeof *rows), *next = rows;
  for (;;) {
    assert_ok(mdg_text_next(&text, &line, &test_error));
    if (!line) return rows;
    assert_ok(mdg_text_printf(&test_arena, &line, &test_error, "%s", line[0] == '#' ? "" : line));
    for (char *rest, *word = strtok_r(line, MDG_BLANKS, &rest); word && next->count < MAX_WORDS;
         word = strtok_r(NULL, MDG_BLANKS, &rest))
      next->word[next->count++] = word;
    next += next->count > 0;
    assert_that(next < rows + MAX_ROWS);
  }
}

static double number(const row *r, int column) {
  double value;
  assert_that(column < r->count && mdg_text_to_real(r->word[column], &value));
  return value;
}

static mdg_vec3 vector(const row *r, int column) {
  return mdg_vec(number(r, column), number(r, column + 1), number(r, column + 2));
}

/* To `units` of the last printed digit. Figures of 16 digits and more carry their own rounding. */
static void assert_as_printed(double got, const row *r, int column, double units) {
  const char *point = strchr(r->word[column], '.'), *exponent = strchr(r->word[column], 'E');
  assert_that(point);
  const long place = (exponent ? strtol(exponent + 1, NULL, 10) : 0) - (long)strspn(point + 1, MDG_DIGITS);
  const double expected = number(r, column);
  assert_close(got, expected, units * pow(10, (double)place) + 1e-11 * fabs(expected));
}

/* Plain Lennard-Jones sites of type 0, with their tail, among atoms of type 1 that have none. */
static mdg_system make_system(test_molecules wanted, mdg_mat3 edges, double sigma, double epsilon) {
  wanted.lj = TEST_LJ_PLAIN;
  mdg_system system = test_make_molecules(&test_arena, wanted);
  system.box.edges = edges;
  system.type_count = 2;
  mdg_nonbonded *form = system.nonbonded;
  memset(form->lj, 0, 4 * sizeof(mdg_lj));
  form->lj[0] = (mdg_lj){4 * epsilon * pow(sigma, 6), 4 * epsilon * pow(sigma, 12)};
  form->dispersion_energy =
      2 * M_PI / pow(wanted.chain, 2) *
      (form->lj[0].c12 / (9 * pow(wanted.cutoff, 9)) - form->lj[0].c6 / (3 * pow(wanted.cutoff, 3)));
  for (int64_t i = 0; i < system.atom_count; i++) system.type[i] = i % wanted.chain > 0;
  return system;
}

/* The rows for a linearly shifted force are of a form that no engine input here can ask for. */
static void test_lennard_jones(void **unused) {
  (void)unused;
  int compared = 0;
  for (const row *expected = read_rows("nist-lj", "expected.tsv"); expected->count; expected++) {
    if (strcmp(expected->word[1], "cut") != 0) continue;
    const row *file = read_rows("nist-lj", expected->word[0]);
    const mdg_vec3 side = vector(&file[1], 1), tilt = file[1].count > 4 ? vector(&file[1], 4) : mdg_vec(0, 0, 0);
    const mdg_system system = make_system(
        (test_molecules){
            .atoms = (int64_t)number(file, 0), .chain = 1, .cutoff = number(expected, 2), .uncharged = true},
        (mdg_mat3){{{side.x, 0, 0}, {tilt.x, side.y, 0}, {tilt.y, tilt.z, side.z}}}, 1, 1);
    for (int64_t i = 0; i < system.atom_count; i++) system.state->position[i] = vector(&file[i + 2], 1);
    const mdg_outputs got = test_evaluate_reference(&test_arena, &system, 1);
    assert_as_printed(got.energy[MDG_TERM_LJ], expected, 3, 0.5);
    if (strcmp(expected->word[4], "NA") != 0)
      assert_as_printed(got.virial->at[0][0] + got.virial->at[1][1] + got.virial->at[2][2], expected, 4, 0.5);
    assert_as_printed(got.energy[MDG_TERM_DISPERSION], expected, 5, 0.5);
    compared++;
  }
  assert_int_equal(compared, 10);
}

/* In ångströms and kelvins. A file has the sides, the angles unless they are right, the molecules' count, the atoms. */
static mdg_system read_water(const char *folder, const row *expected) {
  const row *file = read_rows(folder, expected->word[0]), *count = file[1].count == 1 ? &file[1] : &file[2];
  const mdg_vec3 side = vector(file, 0);
  mdg_vec3 cosine = {0};
  for (int a = 0; a < 3 && count == &file[2]; a++) cosine.at[a] = cos(number(&file[1], a) * M_PI / 180);
  const double sine = sqrt(1 - cosine.z * cosine.z), cy = (cosine.x - cosine.y * cosine.z) / sine;
  const mdg_mat3 edges = {.row = {mdg_vec(side.x, 0, 0), mdg_scale(side.y, mdg_vec(cosine.z, sine, 0)),
                                  mdg_scale(side.z, mdg_vec(cosine.y, cy, sqrt(1 - cosine.y * cosine.y - cy * cy)))}};
  const mdg_system system = make_system((test_molecules){.atoms = 3 * (int64_t)number(count, 0),
                                                         .chain = 3,
                                                         .coulomb = TEST_EWALD,
                                                         .cutoff = number(expected, 1),
                                                         .order = 6},
                                        edges, 3.16555789, 78.19743111);
  for (int64_t i = 0; i < system.atom_count; i++) {
    system.state->position[i] = vector(&count[i + 1], 1);
    system.charge[i] = i % 3 ? 0.4238 : -2 * 0.4238;
  }
  system.nonbonded->coulomb_factor = 167100.9566;
  system.nonbonded->coulomb_shift = 0;
  for (int a = 0; a < 3; a++) system.nonbonded->mesh[a] = 8;
  return system;
}

static double coulomb_term(const mdg_system *system) {
  return test_evaluate_reference(&test_arena, system, 1).energy[MDG_TERM_COULOMB];
}

/* Makes the molecules whole and puts them out of each other's range. */
static void separate_molecules(mdg_system *system) {
  const mdg_mat3 reciprocal = mdg_reciprocal(&system->box.edges);
  mdg_vec3 *position = system->state->position;
  for (int64_t i = system->atom_count - 1; i >= 0; i--) {
    const int64_t molecule = i / 3;
    const mdg_vec3 d = mdg_sub(position[i], position[3 * molecule]), s = mdg_apply(&reciprocal, d);
    position[i] = mdg_sub(d, mdg_combine_rows(&system->box.edges, mdg_vec(rint(s.x), rint(s.y), rint(s.z))));
    position[i].z += 15 * (double)molecule;
  }
  system->box.edges = (mdg_mat3){{{30, 0, 0}, {0, 30, 0}, {0, 0, 5 * (double)system->atom_count + 30}}};
}

/* The Coulomb term holds three of NIST's: molecules apart have only two of them, and with no cut-off only the self
 * term is left. The published Fourier sums are cut short, which a mesh cannot do; they check the plain sum. */
static void assert_water_terms(mdg_system *system, const row *expected, test_waves waves, double units) {
  const mdg_outputs got = test_evaluate_reference(&test_arena, system, 1);
  assert_as_printed(got.energy[MDG_TERM_LJ], expected, 2, units);
  assert_as_printed(got.energy[MDG_TERM_DISPERSION], expected, 3, units);
  assert_as_printed(test_ewald_sum(system, MDG_TERM_COULOMB_MESH, waves, NULL), expected, 5, units);
  separate_molecules(system);
  const double apart = coulomb_term(system);
  system->nonbonded->coulomb_cutoff = 0;
  const double self = coulomb_term(system);
  assert_as_printed(got.energy[MDG_TERM_COULOMB] - apart, expected, 4, units);
  assert_as_printed(self, expected, 6, units);
  assert_as_printed(apart - self, expected, 7, units);
}

static void test_water_in_cubes(void **unused) {
  (void)unused;
  const row *table = read_rows("nist-spce", "expected.tsv");
  for (int r = 1; r <= 8; r++) {
    mdg_system system = read_water("nist-spce", &table[r]);
    const double side = system.box.edges.at[0][0];
    system.nonbonded->beta = 5.6 / side;
    assert_water_terms(&system, &table[r], (test_waves){5, 26.5 * pow(2 * M_PI / side, 2)}, 0.5);
  }
}

/* One published term is off by one in its last digit. */
static void test_water_in_tilted_boxes(void **unused) {
  (void)unused;
  const row *table = read_rows("nist-spce-noncuboid", "expected.tsv");
  for (int r = 1; r <= 4; r++) {
    mdg_system system = read_water("nist-spce-noncuboid", &table[r]);
    const mdg_mat3 *edges = &system.box.edges;
    const double least = fmin(edges->at[0][0], fmin(edges->at[1][1], edges->at[2][2]));
    system.nonbonded->beta = 0.285;
    assert_water_terms(&system, &table[r], (test_waves){7, 1.00001 * pow(2 * M_PI * 7 / least, 2)}, 1);
  }
}

/* The whole Coulomb energy by an independent, converged Ewald sum. */
static void test_water_with_a_converged_mesh(void **unused) {
  (void)unused;
  const double converged[] = {-587317.23, -1256314.67, -2061789.09, -3549281.36};
  const row *table = read_rows("nist-spce", "expected.tsv");
  for (int c = 0; c < 4; c++) {
    const mdg_system system = read_water("nist-spce", &table[5 + c]);
    system.nonbonded->beta = 0.41;
    for (int a = 0; a < 3; a++) system.nonbonded->mesh[a] = (int32_t)(4 * system.box.edges.at[a][a]);
    const double *energy = test_evaluate_reference(&test_arena, &system, 1).energy;
    assert_close((energy[MDG_TERM_COULOMB] + energy[MDG_TERM_COULOMB_MESH]) / converged[c], 1, 1e-7);
  }
}

int main(void) {
  if (!getenv("MDGAUGE_TRUTH")) {
    print_message("MDGAUGE_TRUTH does not name a folder of outside answers\n");
    return TEST_SKIPPED;
  }
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(test_lennard_jones),
      cmocka_unit_test(test_water_in_cubes),
      cmocka_unit_test(test_water_in_tilted_boxes),
      cmocka_unit_test(test_water_with_a_converged_mesh),
  };
  return cmocka_run_group_tests(tests, NULL, test_clear_arena);
}
