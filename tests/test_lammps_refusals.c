/* Bad and unsupported LAMMPS input is refused with its file, line and cause. */
#include <unistd.h>

#include "core/words.h"
#include "tests/support/check.h"
#include "tests/support/scratch.h"
#include "tests/support/scripts.h"

typedef struct {
  const char *text, *message;
} refusal;

static const char crystal[] =
    "units metal\nlattice sc 2.5\nregion box block 0 2 0 2 0 2\ncreate_box 2 box\ncreate_atoms 1 box\nmass * 28\n"
    "pair_style zero 3\npair_coeff * *\n";

/* Writes each text as `path`, for `script` to read. */
static void assert_refused(const char *script, const char *path, const refusal *refusals, size_t count) {
  MDG_SCOPED_CASE(input);
  test_write("crystal", crystal);
  test_write("one.sw", "A A A" TEST_SW_NUMBERS);
  test_write("in", script);
  for (size_t i = 0; i < count; i++) {
    test_write(path, refusals[i].text);
    assert_fails(test_read_path("in", NULL, &input), MDG_ERROR_INPUT, refusals[i].message);
  }
}

static void whole_scripts(void **state) {
  (void)state;
  static const refusal refusals[] = {
      {"", "in: there is no box"},
      {"\nunits si", "in:2: units: style 'si' is not supported"},
      {"region r block 1e12 1000000000001 0 1 0 1\ncreate_box 1 r", "from the origin"},
      {"if \"on == yes && 1\" then quit", "in:1: if: the condition"},
      {"\033[32munits lj", "in:1: command '?[32munits'"},
      {"dimension 1", "in:1: dimension: value '1'"},
      {"atom_style sphere", "in:1: atom_style: style 'sphere'"},
      {"boundary p pf p", "in:1: boundary: style 'pf'"},
      {"mass 1 1", "in:1: mass: there is no box yet"},
      {"include in", "in:1: include: nested more than 16 deep"},
      {"read_data absent", "in:1: read_data: there is no file 'absent'"},
      {"read_data in add merge", "in:1: read_data: 'add' needs a box"},
      {"read_data in shift 1 0 0", "need 'add'"},
      {"region r plane 0 0 0 1 0 0\ncreate_box 1 r", "in:2: create_box: the region has no bounds"},
      {"units metal\rrun 1", "in:1: a carriage return"},
      {"\nprint \"\"\"\n\n", "in:2: a triple quote is not closed"},
      {"units \"metal", "in:1: a quote is not closed"},
      {"lattice hex 1", "needs two dimensions"},
      {"lattice fcc 1 orient x 1 1 0", "must be orthogonal"},
      {"lattice custom 1 a1 0 1 0 basis 0 0 0", "span no volume"},
      {"region r block 0 INF 0 1 0 1", "need a box"},
      {"region r block 0 1 0 1 0 1\ncreate_box 5000 r", "in:2: create_box: the number of atom types"},
      {"region r block 0 1e200 0 1e200 0 1\ncreate_box 1 r", "in:2: create_box: the box is too large"},
      {"region r block 0 1 0 1 0 1\ncreate_box 1 r\nrun 0", "in:3: the box holds no atoms"},
      {"region r block 0 1 0 1 0 1\ncreate_box 1 r\ncreate_atoms 1 single 0 0 0\nrun 0",
       "in:4: atom type 1 has no mass"},
      {"lattice sc 1\nregion r block 0 1e4 0 1e4 0 1e4\ncreate_box 1 r\ncreate_atoms 1 box", "1000000000000 atoms"},
      {"lattice sc 1\nregion r block 0 1e4 0 1e4 0 1e4\ncreate_box 1 r\ncreate_atoms 1 region r", "lattice sites"},
  };
  assert_refused("", "in", refusals, MDG_LENGTH_OF(refusals));
}

static void commands_on_a_crystal(void **state) {
  (void)state;
  static const refusal refusals[] = {
      {"minimize 0 -1 1 1", "the force tolerance"},
      {"pair_style none\nminimize 0 0 1 1", "more:2: there is no pair_style"},
      {"minimize 0 0 1 1\nvariable e equal $(pe)\ntimestep $e", "more:3: variable 'e'"},
      {"mass Si 1", "more:1: mass: the atom type 'Si' is neither a number nor a type label"},
      {"mass -1 1", "from 1 to 2, not '-1'"},
      {"labelmap atom 1 2x", "the label '2x' must be one ASCII word"},
      {"labelmap atom 1 A 2 A", "'A' is the label of type 1 already"},
      {"labelmap atom 1 A 1 B\ngroup g type A", "'A' is neither"},
      {"labelmap atom 3 A", "from 1 to 2"},
      {"labelmap angle 1 A", "keyword 'angle'"},
      {"labelmap write map\ninclude map", "'map' is to be written by more:1"},
      {"timestep $(label2type(atom,Si))", "there is no atom type label 'Si'"},
      {"timestep $(ternary(1,2))", "',' is missing"},
      {"create_atoms 1 box overlap 1", "keyword 'overlap'"},
      {"create_atoms 1 random 9 1 NULL overlap 0", "must be positive"},
      {"region e ellipsoid 0 0 0 1 -1 1", "a semi-axis"},
      {"delete_atoms random count 9 yes all NULL 1", "only 8 atoms are in both"},
      {"delete_atoms random fraction 2 yes all NULL 1", "at most 1"},
      {"reset_atoms image all", "atom style atomic has no molecules"},
      {"jump SELF", "more:1: jump: the loop has no 'next' or 'if' to end it"},
      {"jump SELF away", "more:1: jump: there is no label 'away' in more"},
      {"variable e equal 1\nnext e", "more:2: next: 'e' is no variable of style index or loop"},
      {"variable i loop 1\nnext i\ntimestep $i", "variable 'i' is not defined"},
      {"region r cone z 0 0 1 2 1 1", "zlo must be below zhi"},
      {"region r plane 0 0 0 0 0 0", "the normal"},
      {"region u union 2 box", "takes 2 values"},
      {"region u union 2 box u", "there is no region 'u'"},
      {"region u union 2 box box\nregion box delete\ngroup g region u", "more:3: group: a part of region 'u' has been"},
      {"set group all type/subset 2 9 1", "from 0 to 8, not '9'"},
      {"set group all type/ratio 2 1.5 1", "at most 1"},
      {"variable f string one\nprint 'A A A' screen no file ${f}.sw\npair_style sw\npair_coeff * * one.sw A A",
       "more:4: pair_coeff: 'one.sw' is to be written by more:2"},
      {"write_data crystal\nread_data crystal add append", "'crystal' is to be written by more:1"},
      {"read_data one.sw", "more:1: read_data: the box exists already"},
      {"\nfix 1 all addforce 1 0 0", "more:2: fix: style 'addforce'"},
      {"fix 1 all nve extra", "'extra' is not supported"},
      {"kspace_style pppm 1e-4", "style 'pppm'"},
      {"neigh_modify every 1 exclude type 1 1", "'exclude' changes forces"},
      {"pair_modify compute no", "keyword 'compute'"},
      {"units real", "the box exists already"},
      {"timestep 1,5", "not '1,5'"},
      {"timestep nan", "not 'nan'"},
      {"timestep 0x10", "not '0x10'"},
      {"timestep 1e999", "not '1e999'"},
      {"timestep 0", "must be positive"},
      {"run 1.5", "whole number"},
      {"run 99999999999999999999", "whole number"},
      {"mass 1*3 1", "not a range within 1 to 2"},
      {"replicate 2000 2000 2000", "the limit is 2147483647"},
      {"velocity none create 1 1", "no group 'none'"},
      {"velocity all create 1 0", "the seed"},
      {"velocity all scale 1", "no temperature"},
      {"group g id 1\ndelete_atoms group g compress no\nvelocity all create 1 1", "without gaps"},
      {"group g id 1:5:0", "the stride"},
      {"set atom 1 charge 1", "atom style atomic has no charges"},
      {"compute t all temp/com\nvelocity all create 1 1 temp t", "'t' is not a plain 'compute temp' of this group"},
      {"compute t all temp\ncompute_modify t extra/dof 0\nvelocity all scale 1 temp t", "'t' is not a plain"},
      {"fix 1 all property/atom d_a rmass", "'rmass' is not supported"},
      {"fix 1 all nvt", "nvt needs the keyword 'temp'"},
      {"fix 1 all nvt temp 0 0 1", "the first temperature must be positive"},
      {"fix 1 all nvt temp 1 1 1 iso 0 0 1", "keyword 'iso'"},
      {"fix 1 all nvt temp 1 1 1 tchain 0", "tchain must be"},
      {"displace_atoms all move 1e300 0 0", "box lengths away"},
      {"change_box all boundary f p p\ndisplace_atoms all move 3 0 0", "more:2: displace_atoms: atom 1 is beyond"},
      {"change_box all xy final 1", "must be made triclinic"},
      {"region r sphere 0 0 0 99 side out\ncreate_atoms 1 random 1 1 r", "random points"},
      {"timestep $t", "variable 't' is not defined"},
      {"timestep ${t", "not a complete reference"},
      {"timestep $(1/0)", "no finite result"},
      {"timestep $(sqrt(-1))", "no finite value"},
      {"timestep $(pe)", "'pe' is not supported"},
      {"timestep $(1 2)", "out of place"},
      {"timestep $(1:%s)", "the format '%s'"},
      {"variable a equal v_a\ntimestep $a", "needs itself"},
      {"variable a index 1\nvariable a equal 2", "another style"},
      {"run 1\nvariable n equal $(pe)\nrun $n", "more:3: variable 'n'"},
      {"pair_style tersoff/zbl", "style 'tersoff/zbl'"},
      {"pair_style none", "no pair_style"},
      {"pair_style sw", "more:1: pair style sw has no pair_coeff"},
      {"pair_style sw\npair_coeff 1 1 one.sw A A", "pair_coeff * *"},
      {"pair_style sw\npair_coeff * * one.sw A", "as many element names"},
      {"pair_style sw\npair_coeff * * one.sw A B", "more:2: pair_coeff: one.sw has no entry A A B"},
      {"pair_style hybrid sw sw\npair_coeff * * sw one.sw A A", "the sub-style's number"},
      {"pair_style hybrid sw\npair_coeff * * sw one.sw A NULL", "type 2 has no pair_coeff"},
      {"pair_style hybrid/overlay sw sw\npair_coeff * * sw 1 one.sw A A\npair_coeff * * sw 2 one.sw NULL A",
       "more:1: types 2 and 2 have more than one sw"},
  };
  assert_refused("include crystal\ninclude more\n", "more", refusals, MDG_LENGTH_OF(refusals));
}

#define HEADER "title\n2 atoms\n1 atom types\n"
#define ATOMS HEADER "Atoms\n\n1 1 0 0 0\n"

static void data_files(void **state) {
  (void)state;
  static const refusal refusals[] = {
      {"", "data: the file is empty"},
      {"2 atoms\n", "0 atom types"},
      {HEADER, "no Atoms section"},
      {HEADER "3 bonds\n", "data:4: bonds are not supported"},
      {HEADER "1 0 0 avec\n", "data:4: a header line of 3 numbers and 'avec'"},
      {HEADER "1 1 ylo yhi\n", "data:4: ylo must be below yhi"},
      {HEADER "Angles\n", "data:4: the section 'Angles'"},
      {HEADER "Atoms # full\n", "data:4: Atoms: the file is for atom style full"},
      {HEADER "Velocities\n", "Atoms must come first"},
      {HEADER "Masses\n\n1 -2\n", "data:6: Masses: the mass must be positive"},
      {HEADER "Pair Coeffs\n\n1 1 1\n", "pair_style must come first"},
      {HEADER "Masses\n\n1 2\nAtom Type Labels\n", "data:7: Atom Type Labels: it must come before"},
      {"title\n2 atom types\nAtom Type Labels\n\n1 A\n2 A\n", "data:6: Atom Type Labels: the label 'A' repeats line 5"},
      {ATOMS "2 Si 0 0 0\n", "data:7: Atoms: the atom type 'Si' is neither"},
      {ATOMS "\nMasses\n", "data:8: Atoms: the section ends after 1 of its 2 rows"},
      {ATOMS "2 1 0 0 0\n3 1 0 0 0\n", "data:8: Atoms: there are more rows"},
      {ATOMS "1 1 0 0 0\n", "data:7: Atoms: id 1 repeats line 6"},
      {ATOMS "2 2 0 0 0\n", "data:7: Atoms: the atom type"},
      {ATOMS "2 1 0 0 0 0\n", "this row has 6"},
      {ATOMS "2 1 0 0 0 0 0 0\n", "only some rows"},
      {ATOMS "2 1 0 0 inf\n", "not 'inf'"},
      {ATOMS "2 1 0 0 7\n", "data:7: Atoms: atom 2 is beyond a fixed z face"},
      {ATOMS "2 1 0 0 0\nVelocities\n\n3 0 0 0\n", "data:10: Velocities: there is no atom 3"},
      {ATOMS "2 1 0 0 0\nVelocities\n\n1 0 0 0\n1 0 0 0\n", "data:11: Velocities: the row for 1 repeats line 10"},
      {ATOMS "2 1 0 0 0\nAtoms\n", "a second Atoms"},
  };
  assert_refused("boundary p p f\nread_data data\n", "data", refusals, MDG_LENGTH_OF(refusals));
}

static void added_data_files(void **state) {
  (void)state;
  static const refusal refusals[] = {
      {"title\n3 atom types\n", "the box has only 2 atom types"},
      {HEADER "Atom Type Labels\n\n1 A\nMasses\n\n1 2\n",
       "data:9: Masses: a file with type labels cannot be read with"},
      {HEADER "Masses\n\nA 2\n", "data:6: Masses: LAMMPS adds 'offset' to a label"},
      {HEADER "1 0 0 xy xz yz\n", "the tilt differs"},
      {ATOMS "9 1 0 0 0\n", "data:6: Atoms: there is an atom 1 already"},
      {ATOMS "9 2 0 0 0\n", "data:7: Atoms: the atom type must be a whole number from 1 to 1"},
  };
  assert_refused("include crystal\nread_data data add merge offset 1 0 0 0 0\n", "data", refusals,
                 MDG_LENGTH_OF(refusals));
}

static void programs_wherever_they_are(void **state) {
  (void)state;
  static const refusal refusals[] = {
      {"shell touch made", "more:1: command 'shell' is refused: an input never runs a program"},
      {"python f invoke", "more:1: command 'python' is refused"},
      {"variable p python f", "more:1: variable: style 'python'"},
      {"fix 1 all python/invoke 1 end_of_step f", "style 'python/invoke'"},
      {"'shell' touch made", "command 'shell' is refused"},
      {"variable c string sh\n${c}ell touch made", "more:2: command 'shell' is refused"},
      {"if 1 then \"shell touch made\"", "command 'shell' is refused"},
      {"if 1 then quit else \" python f invoke\"", "command 'python' is refused"},
      {"run 1 every 1 \"shell touch made\"", "command 'shell' is refused"},
      {"run 1\nshell touch $(pe)", "more:2: command 'shell' is refused"},
      {"run 1\nvariable p python f", "more:2: variable: style 'python'"},
      {"run 1\nif \"$(pe) < 0\" then \"shell touch made\"", "more:2: if: command 'shell' is refused"},
  };
  assert_refused("include crystal\ninclude more\n", "more", refusals, MDG_LENGTH_OF(refusals));
  assert_that(access("made", F_OK) != 0);
}

#define SIX_ENTRIES                                                                               \
  "A A A" TEST_SW_NUMBERS "B B B" TEST_SW_NUMBERS "A B B" TEST_SW_NUMBERS "A A B" TEST_SW_NUMBERS \
  "A B A" TEST_SW_NUMBERS "B A B" TEST_SW_NUMBERS

static void potential_files(void **state) {
  (void)state;
  static const refusal refusals[] = {
      {"# UNITS: lj\n", "two.sw:1: the file is in lj units"},
      {"\nA A A 1 1\n1 1\n", "two.sw:2: an entry is three elements and eleven numbers"},
      {"A A A 1" TEST_SW_NUMBERS, "has 15 words"},
      {"A A A 1 -1 1 1 1 1 1 1 1 1 0\n", "two.sw:1: sigma must be zero or more"},
      {SIX_ENTRIES "A A A" TEST_SW_NUMBERS, "two.sw:7: entry A A A repeats line 1"},
      {SIX_ENTRIES "B A A" TEST_SW_NUMBERS "B B A 2.1683 0 0 22 0 -0.333333333333 0 0 0 0 0", "order of neighbours"},
      {SIX_ENTRIES "B B A" TEST_SW_NUMBERS "B A A 2 2 2 21 1.2 -0.3 7 0.6 4 0 0", "two.sw:8: the two-body parameters"},
      {SIX_ENTRIES "B B A" TEST_SW_NUMBERS "B A A 2 2 0.1 21 1.2 -0.3 7 0.6 4 0 0.01", "cut-off negative"},
  };
  assert_refused("include crystal\npair_style sw\npair_coeff * * two.sw A B\n", "two.sw", refusals,
                 MDG_LENGTH_OF(refusals));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      test_in_scratch(whole_scripts),    test_in_scratch(commands_on_a_crystal),
      test_in_scratch(data_files),       test_in_scratch(potential_files),
      test_in_scratch(added_data_files), test_in_scratch(programs_wherever_they_are),
  };
  return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
