/* A script must give the same atoms and box here and in the current LAMMPS. */
#include <stdlib.h>
#include <string.h>

#include "core/files.h"
#include "core/text.h"
#include "tests/support/check.h"
#include "tests/support/engines.h"
#include "tests/support/scratch.h"
#include "tests/support/scripts.h"

#define DIAMOND "units metal\nlattice diamond 5.431\n"
#define FILL "create_box 3 box\ncreate_atoms 1 box\n" MASSES
#define MASSES "mass 1 28.06\nmass 2* 72.6\n"
#define BLOCK DIAMOND "region box block -1 2 0 2 0.5 2.5\n" FILL
#define PRISM DIAMOND "region box prism -1 2 0 2 0.5 2.5 0.7 -0.4 0.3\n" FILL
/* Seeded by each position's bytes, so one wrong bit before it shows as a different velocity. */
#define BY_POSITION "velocity all create 300 77 loop geom\n"
#define SHAKE "set group all type/fraction 2 0.4 12\ndisplace_atoms all random 0.3 0.2 0.1 5\n" BY_POSITION
#define PLANE "dimension 2\nlattice hex 0.9\nregion box block 0 8 0 5 -0.1 0.1\n" FILL
#define MOLECULES \
  "atom_style bond\nbond_style zero\nspecial_bonds lj 1 1 1\nread_data chains\nbond_coeff long\nbond_coeff 2\n"
/* Each pair is its own group, and so is one of its atoms. */
#define EACH_PAIR(commands)                                                                      \
  "variable i loop 24\nlabel pair\ngroup two id $i $(97-v_i)\ngroup one id $(v_i+24)\n" commands \
  "group two delete\ngroup one delete\nnext i\njump SELF pair\n"

typedef struct {
  const char *name, *script;
} example;

static example examples[] = {
    {"velocity create", BLOCK "velocity all create 1000 1\n"},
    {"random commands", BLOCK SHAKE},
    {"random commands, tilted", PRISM SHAKE SHAKE},
    {"velocity options",
     PRISM SHAKE "group g type 2\nvelocity g create 50 3 dist gaussian rot yes sum yes\n"
                 "group h id 5:90:3\nvelocity h create 20 9 loop local dist gaussian mom no\n"
                 "variable u equal 1/3\nvelocity g set 0.1 NULL v_u sum yes\nvelocity h set NULL 2 NULL units box\n"
                 "velocity all zero linear\nvelocity h zero angular\nvelocity all scale 123\n"},
    {"no spin about a line of atoms",
     "units real\nregion box block 0 9 0 9 0 9\ncreate_box 2 box\n" MASSES
     "create_atoms 1 single 1 2 3\ncreate_atoms 2 single 2 4 4\nvelocity all create 300 4 rot yes\n"},
    {"rotation of one or two atoms",
     BLOCK SHAKE EACH_PAIR("velocity two create 300 $i rot yes\nvelocity one zero angular\n")},
    {"rotation of one or two atoms, tilted", PRISM SHAKE "set type 2 image 1 -2 3\nvelocity all scale 77\n" EACH_PAIR(
                                                 "velocity two zero angular\nvelocity one zero angular\n")},
    {"type labels", BLOCK
     "labelmap atom 1 Si 2 x 3 'C#(a,b)'\nlabelmap atom 2 \"\"\" Ge \"\"\" 1 Si\nlabelmap write map\nmass Ge 9\n"
     "set atom 1*9 type Ge\nset type Si type/fraction 'C#(a,b)' 0.3 4\nset type Ge type/ratio Si 0.5 4\n"
     "set type Si type/subset Ge 7 4\nlattice bcc 7 origin .1 .1 .1\ncreate_atoms Ge box basis 2 Si\n" BY_POSITION
     "group a type Si 3\ngroup b type <> Ge 'C#(a,b)'\ngroup c type < Ge\nset group a vx 1\nset group b vy 2\n"
     "set group c vz 3\nvariable k equal 'label2type(atom,C#(a,b))+10*is_typelabel(atom,Si)+is_typelabel(atom,x)'\n"
     "set atom 1 vx $k\nreplicate 2 1 1\nset type Ge vz 4\nlabelmap clear\nlabelmap atom 3 Si\nset type Si vx 5\n"},
    {"labels in a data file", "read_data labelled extra/atom/types 1\nmass 3 1\nset type O vx 1\n" BY_POSITION},
    {"labels outrank a file's numbers",
     "region box block 0 9 0 9 0 9\ncreate_box 3 box\nlabelmap atom 1 O 2 N\nmass N 14\n"
     "read_data labelled add append\n" BY_POSITION},
    {"labels take no offset",
     "region box block 0 9 0 9 0 9\ncreate_box 3 box\nlabelmap atom 1 O 2 H 3 N\nmass * 14\n"
     "read_data words add append offset 1 0 0 0 0\n" BY_POSITION},
    {"random atoms that keep apart", BLOCK
     "create_atoms 2 random 60 8 NULL overlap 0.37 maxtry 7\nregion ball sphere 0 1 1 1\n"
     "create_atoms 3 random 40 9 ball overlap 1.8 units box\ncreate_atoms 3 random 2 9 NULL overlap 9\n" BY_POSITION},
    {"random atoms that keep apart, tilted and open",
     "boundary p f p\nregion box prism 0 9 0 7 0 8 4.4 -4 0\ncreate_box 2 box\n" MASSES
     "create_atoms 1 random 9 3 NULL overlap 4.2\ncreate_atoms 2 random 400 4 NULL overlap 1.1 maxtry "
     "20\n" BY_POSITION},
    {"random atoms that keep apart in a plane", PLANE "create_atoms 2 random 90 3 NULL overlap 0.4\n" BY_POSITION},
    {"ellipsoidal regions",
     BLOCK "lattice diamond 5.431 spacing 1 0.5 1.5\nregion e ellipsoid 0.5 2 1 1.5 1 0.5\n"
           "region o ellipsoid 1 5 8 7 4 5 side out units box\nset region e type 2\nset region o vx 1\n"
           "create_atoms 3 random 20 5 e\n"},
    {"an ellipse in a plane", PLANE "region e ellipsoid 4 2.5 3 3 2 0.1\nset region e type 2\n"},
    {"random deletion",
     BLOCK SHAKE "group g type 1\nregion ball sphere 0 1 1 1.3\ndelete_atoms random fraction 0.2 no g ball 4\n"
                 "delete_atoms random fraction 0.31 yes all NULL 900000000 compress no\n"
                 "delete_atoms random count 5 yes g NULL 7\nregion small sphere 0 1 1 0.6\n"
                 "delete_atoms random count 999 no all small 7 compress no\n"},
    {"ids in storage order",
     PRISM SHAKE "delete_atoms random count 9 no all NULL 1 compress no\nset atom 9*20 x 15\nreset_atoms id\n" SHAKE},
    {"ids in spatial order", BLOCK "reset_atoms id sort yes\nvelocity all create 9 9\n"},
    {"ids in spatial order, tilted", PRISM SHAKE "replicate 2 1 2\nreset_atom_ids sort yes\n" SHAKE},
    {"ids in spatial order in a plane", PLANE "reset_atoms id sort yes\n"},
    {"images of molecules",
     MOLECULES "reset_atoms id sort yes\nreset_atoms mol all compress yes single no\ngroup g id < 6\n"
               "reset_atoms image g\nreplicate 2 2 2\n"},
    {"choices in formulas",
     BLOCK "set atom 1 vx $(ternary(2>1,3,4)) vy $(ternary(0,3,ternary(-0.5,5,6))^2) vz $(sign(0)-3*sign(-2))\n"},
    {"writing without wrapping", BLOCK "set atom 3 x 20\nwrite_data written noinit\n" BY_POSITION},
    {"words without effect",
     "atom_style full\n" DIAMOND "region box block 0 2 0 2 0 2\ncreate_box 2 box bond/types 2 extra/bond/per/atom 3\n"
     "create_atoms 1 box\n" MASSES "set group all charge 0.5 mol 3\nfix p all property/atom d_w\ngroup g id 5:50\n"
     "compute t g temp\nvelocity g create 300 5 temp t dist gaussian\nvelocity all scale 9 temp thermo_temp\n"},
    {"reduced units", "lattice fcc 0.8442\nregion box block 0 3 0 2 0 2\n" FILL SHAKE},
    {"named lattices", "units real\nlattice hcp 3.2 origin 0.1 0.25 0\nregion box block 0 3 0 2 0 2\n" FILL
                       "lattice bcc 4.1\ncreate_atoms 2 box basis 2 3\nlattice sc 3.3 spacing 1 2 0.5 origin .5 .5 .5\n"
                       "create_atoms 3 box\n" SHAKE},
    {"turned lattice",
     "units metal\nlattice diamond 5.431 orient x 1 -1 0 orient y 1 1 -2 orient z 1 1 1 origin 0.1 0.2 0.3\n"
     "region box block 0 2 0 1 0 1\n" FILL SHAKE},
    {"custom lattice",
     "lattice custom 0.7 a1 1 0.1 0 a2 -0.5 0.9 0 a3 0.2 0.3 1.6 &\n basis 0 0 0 basis 0.3 0.6 0.5\n"
     "region box prism 0 2 0 3 0 2 -0.5 0.2 0.1\n" FILL SHAKE},
    {"regions", DIAMOND "region box block 0 3 0 3 0 3\ncreate_box 3 box\n" MASSES
                        "region ball sphere 1 1 1.5 1.25\nregion rest sphere 5 5 8 11 side out units box\n"
                        "region top block INF INF EDGE 2 2 EDGE\nregion leaning prism 0 1 0 2 0 2 1 0.5 0.25\n"
                        "create_atoms 1 region ball\ncreate_atoms 2 region rest\nset region top type 3\n"
                        "group g region leaning\ndisplace_atoms g move -0.6 0.1 7\n" BY_POSITION},
    {"round and flat regions",
     BLOCK "lattice diamond 5.431 spacing 1.1 0.9 1.2\nregion x cylinder x 1 1.2 0.8 EDGE 1\n"
           "region y cylinder y 0.2 1 0.7 0.5 INF\nregion z cone z 3 5 1 7 4 12 units box side out\n"
           "region c cone x 1 1 1.2 0 -0.5 1.5\nregion p plane 0.5 1 1 1 -2 0.5\nset region x type 2\n"
           "set region y vx 1\nset region z vy 1\nset region c vz 1\nset region p type 3\n"
           "create_atoms 1 random 9 1 x\ncreate_atoms 1 random 9 2 c\ncreate_atoms 1 random 9 3 p\n"},
    {"regions of regions",
     DIAMOND "region a sphere 0 0 0 1.1\nregion b cylinder z 1 0.5 0.9 -1 2\nregion p plane 0 0 0.1 0 1 1\n"
             "region u union 2 a b\nregion i intersect 3 p u b\nregion o intersect 2 u p side out\n"
             "region w union 2 i o\ncreate_box 3 u\n" MASSES "create_atoms 1 region u\ncreate_atoms 2 random 9 1 i\n"
             "create_atoms 2 random 9 2 w\nset region o type 3\nregion w delete\ndelete_atoms region i\n"},
    {"exact numbers of a type",
     BLOCK "set group all type/ratio 2 0.37 1\nset type 2 type/subset 3 5 900000000\ngroup g id 1:30:2\n"
           "delete_atoms group g compress no\nset atom 9*90 type/ratio 3 0.995 30083\nset type 1 type/ratio 2 1 5\n"
           "set group all type/subset 1 31 4711\n"},
    {"loops", BLOCK "variable v index 0.5 -2 3\nvariable t index 2 3 1 1\nlabel outer\nvariable i loop 8 12 pad\n"
                    "label 'in ner'\nset atom $i type $t\ncreate_atoms $t single $(v_i/13) $(v_v/9+1) 1\n"
                    "if \"$i == 10 && $v < 0\" then \"variable i delete\" \"jump SELF out\" \"set atom 1 vz 5\"\n"
                    "next i\njump SELF 'in ner'\nlabel out\nnext v t\njump in outer\nset atom 2 vx $t\n"
                    "label more\nreplicate 1 2 1\nif \"$(atoms) < 300\" then \"jump SELF more\"\n"
                    "jump SELF end\nminimize ${never}\nlabel end\n"},
    {"data files added",
     "units metal\nread_data data extra/atom/types 1\nread_data data add append shift 4 -3 0.5 offset 1 0 0 0 0\n"
     "read_data data add 100 shift 0 0 9 group g\nset group g vz 7\n"},
    {"a data file merged into a box",
     "units metal\nboundary p p s\nregion box prism 0 12 0 5 0 3 1.5 -2 0.5\ncreate_box 3 box\nmass 3 1\n"
     "create_atoms 3 single 1 1 1\nread_data data add merge\n"},
    {"random and single atoms",
     PRISM "region ball sphere 0 1 1 1\ncreate_atoms 2 random 20 8 ball\ncreate_atoms 3 random 20 9 NULL\n"
           "create_atoms 2 single 0.5 0.6 0.7\ncreate_atoms 2 single 50 1 -3 units box remap yes\n"
           "create_atoms 3 single 50 1 1\n" BY_POSITION},
    {"replicate, then storage order",
     PRISM SHAKE "group g id > 50\nreplicate 2 3 2\nvelocity g create 10 2 loop local\n"
                 "region ball sphere 1 2 2 1.5\ndelete_atoms region ball\n"},
    {"gaps in ids", BLOCK "group g id <> 3 40\ngroup g id 96\ndelete_atoms group g compress no\nreplicate 2 1 2\n"
                          "create_atoms 2 single 0.1 0.1 0.6\n" SHAKE},
    {"groups and set",
     BLOCK "set atom 4*30 type 2 vx 1.5\nset atom 80* type 3 vz -2\nset type 2 type 1 vy 3\n"
           "set atom 7 x 12.5 y 1 z 3 image 1 NULL -2\ngroup a id <= 50\ngroup b id >= 20\ngroup c type != 3\n"
           "group i intersect a b c\ngroup s subtract c a\ngroup u union i s\ngroup b clear\ngroup b id < 3\n"
           "set group u type 2\nset group b vx $(count(u)+count(i))\nreplicate 2 1 3\n"},
    {"open boundaries", "boundary s fm p\n" BLOCK "displace_atoms all move 3 0.5 0\n" SHAKE
                        "velocity all set $(lx) $(yhi) NULL sum yes\n"},
    {"open boundaries, tilted", "boundary p p s\n" PRISM SHAKE SHAKE},
    {"change_box", BLOCK SHAKE "change_box all triclinic\nchange_box all xy final 0.5 yz delta -0.2 x scale 1.1 remap\n"
                               "change_box all z delta -1 2 y final 0 9 boundary p p f units box\n" SHAKE},
    {"writing wraps the atoms", PRISM "set atom 3 x 20\nwrite_data written\n" SHAKE},
    {"data file", "units metal\nread_data data\nreplicate 2 2 1\nvelocity all zero angular\n"},
    {"data file, then random",
     "units metal\nboundary p p s\nread_data data group g extra/atom/types 1\nmass 3 1\n" SHAKE},
    {"formulas", BLOCK
     "variable a index 2 3\nvariable a index 7\nvariable third equal 1/3\nvariable s string \"${a}5\"\n"
     "variable long equal \"v_third * 3e15 - 1e15\"\nvariable k loop 4 12 pad\n"
     "set atom 1 vx $(-2^2+2^3^2) vy ${long} vz $(7%4*2-1<5||!0&&3>=4)\n"
     "set atom 2 vx $(round(-2.5)+log(1000)+ln(2)+atan2(1,v_a)) vy $s vz $(PI:%8.3f)\n"
     "set atom 3 vx $(vol/atoms+xlat+dt) vy 1$k vz $(1|^1==2-1)\n"
     "if \"$a > 2\" then \"set atom 4 vx 1\" elif \"$s == 25\" \"set atom 4 vx 2\" 'set atom 4 vy $a' &\n"
     "  else \"set atom 4 vx 3\"\nvariable w index on\nif \"$w == off\" then quit else \"\"\"set atom 5\nvx 9\"\"\"\n"},
};

static const char data[] =
    "3 atoms\n\n4 atoms # counted\n2 atom types\n0 bonds\n-1 9 xlo xhi\n0 8 ylo yhi\n0 7 zlo zhi\n1.5 -2 0.5 xy xz "
    "yz\n\n"
    "Atoms # atomic\n\n12 2 31.5 -17.25 3 0 1 0\n3 1 1 2 3.5 -1 0 0 # inside\n7 1 9 8 6.5 0 0 0\n5 2 4 4 0.25 2 -3 "
    "0\n\n"
    "Masses\n\n2 72.6\n1 28.06\n\nVelocities\n\n5 1 2 3\n12 -1 0.5 0\n3 0 0 4\n7 2 2 -2\n";

static const char labelled[] =
    "title\n\n3 atoms\n2 atom types\n0 9 xlo xhi\n0 9 ylo yhi\n0 9 zlo zhi\n\nAtom Type Labels\n\n2 O # oxygen\n1 "
    "H#1\n\n"
    "Masses\n\nH#1 1\n2 16\n\nAtoms\n\n1 1 1 1 1\n2 O 2 2 2\n3 H#1 3 3 3 # hydrogen\n";

static const char words[] =
    "title\n\n2 atoms\n2 atom types\n0 9 xlo xhi\n0 9 ylo yhi\n0 9 zlo zhi\n\n"
    "Masses\n\n1 16\n2 7\n\nAtoms\n\n1 O 1 1 1\n2 2 2 2 2\n";

static const char chains[] =
    "title\n\n6 atoms\n1 atom types\n3 bonds\n2 bond types\n0 9 xlo xhi\n0 9 ylo yhi\n0 9 zlo zhi\n\n"
    "Bond Type Labels\n\n1 long\n2 short\n\nMasses\n\n1 1\n\nAtoms\n\n9 1 1 8.5 1 1 2 0 -3\n2 1 1 0.2 1 1 3 0 -3\n"
    "4 1 1 1 1 8.8 3 0 -4\n7 2 1 5 5 5 -1 1 0\n5 3 1 4 0.1 7 0 -2 5\n3 3 1 4 8.9 7 0 -3 5\n\n"
    "Bonds\n\n1 long 9 2\n2 2 4 2\n3 short 5 3\n";

static const char driver[] =
    "include in\nvariable b string \"$(xlo) $(ylo) $(zlo) $(lx) 0 0 $(xy) $(ly) 0 $(xz) $(yz) $(lz) $(atoms)\"\n"
    "print \"$b\" file box\n"
    "write_dump all custom atoms id type x y z vx vy vz modify sort id format float %.17g\n";

static double next_number(char **text) {
  double value;
  const char *word = strtok_r(NULL, MDG_BLANKS, text);
  assert_that(word && mdg_text_to_real(word, &value));
  return value;
}

static void compare_vector(mdg_vec3 ours, char **text, double tolerance) {
  for (int a = 0; a < 3; a++) assert_close(ours.at[a], next_number(text), tolerance);
}

static void same_system(void **state) {
  (void)state;
  const char *const command[] = {current_lmp(), "-in", "driver", "-log", "none", "-nocite", NULL};
  MDG_SCOPED_ARENA(arena);
  MDG_SCOPED_CASE(input);
  mdg_child child;
  int64_t size;
  char *text;
  assert_ok(test_read_path("in", NULL, &input));
  assert_ok(mdg_run_program(&arena, command, NULL, &child, &test_error));
  if (child.exit_status != 0) test_fail_at(__FILE__, __LINE__, "%s", child.output);

  const mdg_system *system = &input.system;
  assert_ok(mdg_read_file(&arena, "box", &text, &size, &test_error));
  compare_vector(system->box.origin, &text, 1e-13);
  for (int a = 0; a < 3; a++) compare_vector(system->box.edges.row[a], &text, 1e-13);
  assert_close((double)system->atom_count, next_number(&text), 0);

  assert_ok(mdg_read_file(&arena, "atoms", &text, &size, &test_error));
  text = strstr(text, " vz");
  assert_that(text);
  text += strlen(" vz");
  for (int64_t i = 0; i < system->atom_count; i++) {
    assert_close((double)system->id[i], next_number(&text), 0);
    assert_close(system->type[i] + 1, next_number(&text), 0);
    /* Some tens of rounding errors; velocities come from sums over all atoms. */
    compare_vector(system->state->position[i], &text, 1e-13);
    compare_vector(system->state->velocity[i], &text, 1e-12);
  }
}

static int write_example(void **state) {
  const example *chosen = *state;
  if (test_enter_scratch(state)) return -1;
  char script[2048];
  assert_that(snprintf(script, sizeof script, "%spair_style zero 1\npair_coeff * *\nrun 0\n", chosen->script) <
              (int)sizeof script);
  test_write("in", script);
  test_write("data", data);
  test_write("labelled", labelled);
  test_write("words", words);
  test_write("chains", chains);
  test_write("driver", driver);
  return 0;
}

int main(void) {
  struct CMUnitTest tests[sizeof examples / sizeof *examples];
  for (size_t i = 0; i < sizeof examples / sizeof *examples; i++)
    tests[i] = (struct CMUnitTest){examples[i].name, same_system, write_example, test_leave_scratch, &examples[i]};
  return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
