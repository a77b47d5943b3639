/* Bad and unsupported GROMACS input is refused with its file, line and cause. */
#include "core/words.h"
#include "tests/support/check.h"
#include "tests/support/gromacs_files.h"
#include "tests/support/scratch.h"
#include "tests/support/scripts.h"

typedef struct {
  const char *text, *message;
} refusal;

static void assert_refused(const char *path, const refusal *refusals, size_t count) {
  MDG_SCOPED_CASE(input);
  test_write_gromacs();
  for (size_t n = 0; n < count; n++)
    assert_fails(test_read_gromacs(path, refusals[n].text, &input), MDG_ERROR_INPUT, refusals[n].message);
}

#define THERMOSTAT "tcoupl = v-rescale\ntau-t = 1 1\nref-t = 300 300\n"

static void parameters(void **state) {
  (void)state;
  static const refusal refusals[] = {
      {"\nrvdw 1", "a.mdp:2: 'rvdw 1' is not KEY = VALUE"},
      {"= 1", "a.mdp:1: there is no key"},
      {"rcolumb = 1", "a.mdp:1: rcolumb: there is no such key"},
      {"vdw-type = PME\nVDWTYPE = PME", "a.mdp:2: VDWTYPE: it is set on line 1 too"},
      {"rvdw = 0,9", "a.mdp:1: rvdw: the value must be a finite number"},
      {"rvdw = 0.9 nm", "a.mdp:1: rvdw: 'nm'"},
      {"free_energy = yes", "a.mdp:1: free_energy: 'yes' is not supported"},
      {"fmm-backend = exafmm", "a.mdp:1: fmm-backend: 'exafmm' is not supported"},
      {"nnpot-active = yes", "a.mdp:1: nnpot-active: 'yes' is not supported"},
      {"mass-repartition-factor = 0.5", "a.mdp:1: mass-repartition-factor: the factor must be at least 1"},
      {"E-z = 1 0.5 0", "a.mdp:1: E-z: '1' is not supported"},
      {"nwall = 2", "a.mdp:1: nwall: '2' is not supported"},
      {"pbc = xy", "a.mdp:1: pbc: 'xy' is not supported"},
      {"pull = yes", "a.mdp:1: pull: 'yes' is not supported"},
      {"freezegrps = SOL", "a.mdp:1: freezegrps: 'SOL' is not supported"},
      {"electric-field-z = 0 0 0 1", "a.mdp:1: electric-field-z: '1' is not supported"},
      {"coulombtype = Ewald", "a.mdp:1: coulombtype: 'Ewald' is not supported"},
      {"constraints = h-angles", "a.mdp:1: constraints: 'h-angles' is not supported"},
      {"rcoulomb = 1.1", "a.mdp:1: rcoulomb: the cut-off is too long for the box, which allows under 1.1 nm"},
      {"rvdw = 1.05", "a.mdp:1: rvdw: a cut-off longer than rcoulomb"},
      {"vdw-modifier = force-switch\nrvdw-switch = 1", "a.mdp:2: rvdw-switch: the value must be under rvdw"},
      {"vdwtype = PME\nvdw-modifier = force-switch", "a.mdp:2: vdw-modifier: a switch needs"},
      {"vdwtype = Switch\ndispcorr = Ener", "a.mdp:2: dispcorr: with a switch"},
      {"coulombtype = PME\npme-order = 8", "a.mdp:2: pme-order: the value must be a whole number from 4 to 6"},
      {"coulombtype = PME\nfourier-ny = 5", "a.mdp:2: fourier-ny: this pme-order needs at least 6"},
      {"coulombtype = PME\nfourierspacing = 0", "a.mdp:2: fourierspacing: an edge would have over"},
      {"define = FLEXIBLE", "a.mdp:1: define: 'FLEXIBLE' is not -DNAME"},
      {"gen-vel = yes\ncontinuation = yes", "a.mdp:1: gen-vel: new velocities"},
      {THERMOSTAT "tc-grps = System", "a.mdp:4: tc-grps: each group needs"},
      {THERMOSTAT "tc-grps = System LIG", "a.mdp:4: tc-grps: atom 1 is in System and again in LIG"},
      {THERMOSTAT "tc-grps = LIG lig", "a.mdp:4: tc-grps: lig is named twice"},
      {THERMOSTAT "tc-grps = LIG membrane", "a.mdp:4: tc-grps: membrane is not a default group"},
      {"tcoupl = berendsen\ntau-t = 1\nref-t = 1\ntc-grps = LIG", "a.mdp:4: tc-grps: atom 6 is in none"},
      {"pcoupl = parrinello-rahman\npcoupltype = anisotropic\nref-p = 1", "a.mdp:3: ref-p: this pcoupltype needs 6"}};
  assert_refused("a.mdp", refusals, MDG_LENGTH_OF(refusals));
}

static void whole_topologies(void **state) {
  (void)state;
  static const refusal refusals[] = {
      {"", "a.top: it has no [ molecules ]"},
      {"[ atomtypes ]", "a.top:1: atomtypes: [ defaults ] must come first"},
      {"[ defaults ]\n2 1", "a.top:2: defaults: the Buckingham potential"},
      {"[ defaults ]\n1 1 no 1 1 9", "a.top:2: defaults: a power"},
      {"[ defaults ]\n1 1\n[ molecules ]\nX 1", "a.top:4: molecules: there is no molecule type X"},
      {"[ defaults ]\n1 1\n[ moleculetype ]\nAb 1\naB 1\n[ molecules ]\nab 1", "a.top:7: molecules: several molecule"},
      {"#include \"/dev/null\"", "a.top:1: cannot find /dev/null"},
      {"[ defaults", "a.top:1: a section opens"},
      {"#include \"a.top\"", "a.top:1: includes are nested over 64 deep"},
      {"#include \"lost.itp\"", "a.top:1: cannot find lost.itp"},
      {"\n#ifdef A\n", "a.top:2: this condition has no #endif"},
      {"#endif", "a.top:1: #endif without"},
      {"#define A\n#ifdef A ; why\n#endif", "a.top:2: GROMACS would take"},
      {"#if 0", "a.top:1: #if is not a directive"},
      {"#error stop here", "a.top:1: #error stop here"}};
  assert_refused("a.top", refusals, MDG_LENGTH_OF(refusals));
}

static void force_fields(void **state) {
  (void)state;
  static const refusal refusals[] = {
      {"[ atomtypes ]\nN 14 0 0.3 0.7", "types.itp:2: atomtypes: expected name"},
      {"[ atomtypes ]\nO 16 0 S 0 0", "atoms: shells (type O) are not supported"},
      {"[ atomtypes ]\nO 16 0 A 0.3 -1", "a.top: the Lennard-Jones parameters of O with H are not finite"},
      {"[ bondtypes ]\nC O 1 gb_1", "types.itp:2: bondtypes: a parameter must be a finite number, not 'gb_1'"},
      {"[ nonbond_params ]\nC N 1 1 1", "types.itp:2: nonbond_params: there is no atom type N"},
      {"[ dihedraltypes ]\nC C 9 0 1 1\nC H 9 0 1 1\nC C 9 0 1 2",
       "types.itp:4: dihedraltypes: the terms of a dihedral"},
      {"[ cmaptypes ]\nC C C C C 1 4 4 \\\n1 2 3", "types.itp:2: cmaptypes: the map has 3 values, not 16"},
      {"[ bondtype ]", "types.itp:1: bondtype: there is no such section"}};
  assert_refused("types.itp", refusals, MDG_LENGTH_OF(refusals));
}

static void molecules(void **state) {
  (void)state;
  static const refusal refusals[] = {
      {"[ bonds ]\n1 6", "terms.itp:2: bonds: an atom must be a whole number from 1 to 5"},
      {"[ bonds ]\n1 1", "terms.itp:2: bonds: atom 1 is named twice"},
      {"[ bonds ]\n1 3 8 1 1", "terms.itp:2: bonds: function 8 is not supported"},
      {"[ bonds ]\n1 3 7 0 10", "terms.itp:2: bonds: a FENE bond's greatest length must be positive"},
      {"[ bonds ]\n1 3 7 0.01 10", "a FENE bond joins atoms 1 and 3"},
      {"[ bonds ]\n1 3 10 0.1 0.3 0.2 10", "terms.itp:2: bonds: the three lengths must be in rising order"},
      {"[ pairs ]\n1 4 2 0.5", "terms.itp:2: pairs: function 2 takes 5 parameters, not 1"},
      {"[ pairs_nb ]\n1 4 1", "terms.itp:2: pairs_nb: there are no parameters of function 1"},
      {"[ angle_restraints ]\n1 2 3 3 1 90 1 1", "terms.itp:2: angle_restraints: atom 3 is named twice"},
      {"[ dihedral_restraints ]\n1 2 3 4 1 90 -5 1", "terms.itp:2: dihedral_restraints: the flat bottom's width"},
      {"[ bonds ]\n1 3 1 0.1", "terms.itp:2: bonds: function 1 takes 2 parameters, not 1"},
      {"[ bonds ]\n1 3 1 0.1 2,5", "terms.itp:2: bonds: a parameter must be a finite number, not '2,5'"},
      {"[ cmap ]\n1 2 3 4 5 1 2", "terms.itp:2: cmap: the map's number must be a whole number"},
      {"[ angles ]\n1 2 3", "terms.itp:2: angles: there are no parameters of function 1 for the types H C C"},
      {"[ dihedrals ]\n1 2 3 4 1 0 1 1.5", "terms.itp:2: dihedrals: the multiplicity"},
      {"[ virtual_sites2 ]\n1 2 3 1 0.5", "terms.itp:2: atom 1 is a virtual site, so its mass must be 0"},
      {"[ position_restraints ]\n6 1 9 9 9", "terms.itp:2: position_restraints: an atom of the molecule type above"},
      {"[ position_restraints ]\n1 1 9", "terms.itp:2: position_restraints: function 1 takes 3 parameters, not 1"},
      {"[ position_restraints ]\n1 2 9 1 1", "terms.itp:2: position_restraints: the geometry must be a whole number"},
      {"[ intermolecular_interactions ]", "terms.itp:1: intermolecular_interactions: this section is not supported"},
      {"[ atoms ]\n7 C 1 LIG C 1", "terms.itp:2: atoms: atom 7 follows atom 5"},
      {"[ atoms ]\n6 C 1 LIG C 1 0 0", "terms.itp:2: atoms: the mass must be positive"},
      {"[ atoms ]\n6 C 1 LIG C 1", "a.gro:2: there are 11 atoms here and 12 in a.top"},
      {"[ constraints ]\n1 3 1 0.2\n3 1 2 0.2", "chain: atoms 1 and 3 are constrained twice"},
      {"[ settles ]\n1 1 0.1 0.16", "terms.itp:2: settles: the two hydrogens must have one mass"},
      {"[ settles ]\n3 1 0.1 0.16\n[ constraints ]\n1 3 1 0.2", "chain: atom 3 is in [ settles ] and in another"},
      {"[ atomtypes ]", "terms.itp:1: atomtypes: this section must come before every [ moleculetype ]"}};
  assert_refused("terms.itp", refusals, MDG_LENGTH_OF(refusals));
}

#define ATOM "    1A        A    1   0.000   0.000   0.000\n"
#define TEN_ATOMS "\n11\n" ATOM ATOM ATOM ATOM ATOM ATOM ATOM ATOM ATOM ATOM

static void coordinates(void **state) {
  (void)state;
  static const refusal refusals[] = {
      {"", "a.gro: the file ends before its title"},
      {"\n1000000000000", "a.gro:2: the number of atoms"},
      {"\n11\n1A A 1 0.0 0.0 0.0", "a.gro:3: expected x, y and z"},
      {TEN_ATOMS, "a.gro:12: the file ends before its last atom"},
      {TEN_ATOMS "3 3 3", "a.gro:13: the coordinate in columns 21 to 28"},
      {TEN_ATOMS "    1A        A    1   0.000********   0.000", "a.gro:13: the coordinate in columns 29 to 36"},
      {TEN_ATOMS "    1A        A    1   0.000   0.000   0.000  0.1000", "a.gro:13: the velocity in columns 53 to 60"},
      {TEN_ATOMS ATOM "3 3", "a.gro:14: the box: expected 3 or 9"},
      {TEN_ATOMS ATOM "3 0 3", "a.gro:14: the box: a length must be positive"},
      {TEN_ATOMS ATOM "3 3 3 1 0 0 0 0 0", "a.gro:14: the box: the first edge"},
      {TEN_ATOMS ATOM "3 3 3 0 0 2 0 0 0", "a.gro:14: the box: it is too skewed"}};
  assert_refused("a.gro", refusals, MDG_LENGTH_OF(refusals));
}

/* Moves the chain's first atom and the last hydrogen, in a box whose least width, 2 nm, is less than any edge. */
static mdg_status read_moved(const char *first, const char *last, int64_t copies, mdg_case *input) {
  char text[1024];
  (void)snprintf(text, sizeof text,
                 "\n11\n    1A        A    1%s\n" ATOM ATOM ATOM ATOM ATOM ATOM ATOM ATOM ATOM
                 "    1A        A    1%s\n3 3 2 0 0 0 0 1 1\n",
                 first, last);
  test_write("a.gro", text);
  return test_load((mdg_case_request){.name = "a.mdp", .replicate = copies}, input);
}

static void long_links(void **state) {
  (void)state;
  static const char near[] = "   0.999   0.000   0.000", far[] = "   0.000   1.001   0.000";
  static const char near_an_image[] = "   1.999   1.000   2.000", far_from_an_image[] = "   4.001   0.000   0.000";
  MDG_SCOPED_CASE(input);
  test_write_gromacs();
  test_write("a.mdp", "rcoulomb = 0.9\nrvdw = 0.9\ncontinuation = yes");
  assert_ok(read_moved(near, near_an_image, 1, &input));
  assert_fails(read_moved(far, near, 1, &input), MDG_ERROR_INPUT,
               "a.gro:4: a bonded term joins atoms 1 and 2, which are 1.001 nm apart, and this box allows under 1 nm");
  assert_fails(read_moved(near, far_from_an_image, 1, &input), MDG_ERROR_INPUT,
               "a.gro:13: [ settles ] joins atoms 10 and 11, which are 1.001 nm apart");
  assert_ok(read_moved(far, far, 2, &input));
  test_write("a.mdp", "rcoulomb = 0.9\nrvdw = 0.9\nconstraints = h-bonds");
  assert_fails(read_moved(far, near, 1, &input), MDG_ERROR_INPUT, "a.gro:4: a constraint joins atoms 1 and 2");
}

static void missing_files(void **state) {
  (void)state;
  MDG_SCOPED_CASE(input);
  assert_fails(test_read_gromacs("a.mdp", "", &input), MDG_ERROR_INPUT, "neither a.top nor topol.top");
  test_write_gromacs();
  assert_fails(test_load((mdg_case_request){.name = "a.mdp", .files.index = "no.ndx"}, &input), MDG_ERROR_INPUT,
               "no.ndx: cannot open");
}

int main(void) {
  const struct CMUnitTest tests[] = {test_in_scratch(parameters),   test_in_scratch(whole_topologies),
                                     test_in_scratch(force_fields), test_in_scratch(molecules),
                                     test_in_scratch(coordinates),  test_in_scratch(long_links),
                                     test_in_scratch(missing_files)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
