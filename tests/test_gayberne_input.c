/* Ellipsoids, bonds and two dimensions in LAMMPS input: what is made of them, and what is refused. */
#include <string.h>

#include "core/words.h"
#include "tests/support/check.h"
#include "tests/support/scratch.h"
#include "tests/support/scripts.h"
#include "tests/support/written.h"

#define BOX "atom_style ellipsoid\nregion box block 0 9 0 9 -1 8\ncreate_box 2 box\ncreate_atoms 1 random 3 7 NULL\n"
#define STYLE "pair_style gayberne 1 1 2 4\n"
#define HYBRID "pair_style hybrid gayberne 1 1 2 4 zero 3\n"
#define PAIR STYLE "pair_coeff * * 1 1 1 1 1 1 1 1\n"
#define PLANE "dimension 2\n" BOX "set group all shape 1 2 3\n" PAIR

#define HEADER "title\n2 atoms\n1 atom types\n1 ellipsoids\n"
#define ATOMS "Atoms\n1 1 0 0 0 1 2 0\n2 1 0.3 0 0 0 2 0\n"
#define ELLIPSOIDS "Ellipsoids\n1 1 2 3 1 0 0 0\n"
#define BONDED HEADER "1 bonds\n1 bond types\n" ATOMS ELLIPSOIDS

typedef struct {
  const char *text, *message;
} refusal;

static void refused_scripts(void **state) {
  (void)state;
  static const refusal refusals[] = {
      {"atom_style hybrid ellipsoid sphere", "in:1: atom_style: style 'sphere'"},
      {"bond_style harmonic", "in:1: bond_style: style 'harmonic'"},
      {"special_bonds lj 0 0.5 2", "in:1: special_bonds: a factor must be from 0 to 1"},
      {"special_bonds fene angle yes", "in:1: special_bonds: the value 'yes'"},
      {BOX "pair_style hybrid gayberne 1 1 1 4 gayberne 1 1 2 4\npair_coeff * * gayberne 1 1 1 1 1 1 1 1 1\n"
           "pair_coeff 2 2 gayberne 2 1 1 1 1 1 1 1 1",
       "in:5: more than one gayberne, with different gamma, upsilon or mu"},
      {BOX HYBRID "pair_coeff * * zero", "in:5: pair style gayberne has no pair_coeff"},
      {BOX HYBRID "pair_coeff 1 1 gayberne 1 1 1 1 1 1 1 1\npair_coeff 2 2 zero", "in:5: types 1 and 2 have no"},
      {"dimension 2\nlattice fcc 1", "in:2: lattice: style fcc needs three dimensions"},
      {"dimension 2\nlattice sq 1 origin 0 0 0.5", "in:2: lattice: in two dimensions"},
      {BOX "mass 1 2", "in:5: mass: atom style ellipsoid has a mass for each atom"},
      {BOX "set atom 2 shape 1 0 1", "in:5: set: the three diameters must be above zero"},
      {BOX "set atom 2 shape 1e-200 1e-200 1", "in:5: set: the mass or a moment of inertia"},
      {BOX "set atom 2 density 0", "in:5: set: a mass or density must be above zero"},
      {BOX "set atom 2 quat/random 5", "in:5: set: atom 2 is a point"},
      {BOX "set atom 2 shape 1 2 3\n" PAIR,
       "in:6: pair style gayberne needs one shape for each type, but atoms 1 and 2"},
      {BOX "set atom * shape 1 2 3 angmom 1e200 0 0\n" PAIR "fix 1 all nve/asphere", "kinetic energy is not finite"},
      {BOX PAIR "fix 1 all nve/asphere", "in:7: fix nve/asphere needs ellipsoids, and atom 1 is a point"},
      {BOX PAIR "fix 1 all enforce2d", "in:7: fix: enforce2d needs dimension 2"},
      {BOX PAIR "pair_modify mix harmonic", "in:7: pair_modify: mix 'harmonic'"},
      {BOX STYLE "pair_coeff * * 1 1 1 0 1 0 0 0", "in:6: pair_coeff: a type's three well depths must be above zero"},
      {BOX STYLE "pair_coeff * * 1 1 0 0 0 0 0 0", "in:5: no pair_coeff gives the well depths of type 1"},
      {BOX STYLE "pair_coeff * * 1 1 1 1 2 0 0 0", "in:5: type 1 has unequal well depths, but its atoms are points"},
      {BOX STYLE "pair_coeff * * 1 1e40 1 1 1 0 0 0", "in:5: types 1 and 1 have coefficients that are too large"},
      {BOX STYLE "pair_coeff * * 1 1 1e-300 1e-300 1e-300 0 0 0", "in:5: the well depths of type 1 are too far from 1"},
      {BOX STYLE "pair_coeff 1 * 1 1 1 1 1 1 1 1", "in:5: atom type 2 has no pair_coeff"},
      {PLANE "set atom 1 quat 1 0 0 30", "in:9: set: in two dimensions the axis must be along z"},
      {PLANE "replicate 1 1 2", "in:9: replicate: two dimensions allow no copies along z"},
      {PLANE "change_box all triclinic xz final 1", "cannot have an xz or yz tilt"},
      {"region box block 0 9 0 9 0 9\ncreate_box 1 box\nset type 1 shape 1 1 1", "in:3: set: 'shape' needs atom style"},
      {"region box block 0 9 0 9 0 9\ncreate_box 1 box\ncreate_atoms 1 single 1 1 1\nmass 1 1\n" PAIR,
       "in:5: pair style gayberne needs atom style ellipsoid"},
  };
  MDG_SCOPED_CASE(input);
  for (size_t i = 0; i < MDG_LENGTH_OF(refusals); i++)
    assert_fails(test_read_script(refusals[i].text, &input), MDG_ERROR_INPUT, refusals[i].message);
}

static void refused_data(void **state) {
  (void)state;
  static const refusal refusals[] = {
      {HEADER ATOMS, "data:6: atom 1 has an ellipsoid flag but no row in Ellipsoids"},
      {HEADER "Atoms\n1 1 0 0 0 2 2 0\n", "data:6: Atoms: the ellipsoid flag"},
      {HEADER "Atoms # ellipsoid\n", "the file is for atom style ellipsoid, but the script has hybrid"},
      {HEADER ELLIPSOIDS, "data:5: Ellipsoids: Atoms must come first"},
      {HEADER ATOMS "Ellipsoids\n2 1 2 3 1 0 0 0\n", "data:9: Ellipsoids: atom 2 has an ellipsoid flag of 0"},
      {HEADER ATOMS "Ellipsoids\n1 0 0 0 1 0 0 0\n", "data:9: Ellipsoids: the three diameters must be above zero"},
      {HEADER ATOMS "Ellipsoids\n1 1 2 3 0 0 0 0\n", "data:9: Ellipsoids: the quaternion"},
      {HEADER ATOMS ELLIPSOIDS "Velocities\n1 0 0 0\n", "data:11: Velocities: a component of angular momentum"},
      {BONDED, "there is no Bonds section"},
      {BONDED "Bonds\n1 1 1 3\n", "data:13: Bonds: there is no atom 3"},
      {BONDED "Bonds\n1 2 1 2\n", "data:13: Bonds: the bond type"},
      {BONDED "Bonds\n1 1 2 2\n", "data:13: Bonds: atom 2 is bonded to itself"},
      {BONDED "Bonds\n1 1 1 2\nBond Coeffs\n1\n", "data:15: Bond Coeffs: bond_style zero must come first"},
  };
  MDG_SCOPED_CASE(input);
  for (size_t i = 0; i < MDG_LENGTH_OF(refusals); i++) {
    test_write("data", refusals[i].text);
    assert_fails(
        test_read_script("atom_style hybrid ellipsoid bond\nread_data data\npair_style zero 1\npair_coeff * *", &input),
        MDG_ERROR_INPUT, refusals[i].message);
  }
  test_write("data", BONDED "Bonds\n1 1 1 2\n");
  assert_fails(test_read_script("atom_style hybrid ellipsoid bond\nread_data data\ndelete_atoms group all", &input),
               MDG_ERROR_INPUT, "in:3: delete_atoms: not supported in a system with bonds");
}

static void rows_in_any_order_and_the_shortest_path(void **state) {
  (void)state;
  test_write("data",
             "a ring of five\n5 atoms\n2 atom types\n1 ellipsoids\n5 bonds\n1 bond types\n0 9 xlo xhi\n"
             "Pair Coeffs\n2 1 1 1 2 3 0 0 0\n1 4 0.25 1 1 1 1 1 1\nBond Coeffs # zero\n1\n"
             "Atoms # hybrid\n9 2 5 0 0 1 1 3\n2 1 1 0 0 1 0 7\n4 1 2 0 0 1 0 7\n6 1 3 0 0 1 0 7\n8 1 4 0 0 1 0 7\n"
             "Bonds\n1 1 2 4\n2 1 6 4\n3 1 6 8\n4 1 8 9\n5 1 2 9\nEllipsoids\n9 2 4 6 0 3 0 4\n");
  MDG_SCOPED_CASE(input);
  assert_ok(test_read_script("atom_style hybrid bond ellipsoid\nbond_style zero\n" STYLE
                             "read_data data\nreplicate 2 1 1\nspecial_bonds lj 1 1 1\nspecial_bonds amber coul 1 1 1\n"
                             "group big type 2\nfix 1 big nve/asphere\n",
                             &input));
  const mdg_system *system = &input.system;
  assert_close(system->mass[5], 7, 0);
  assert_close(system->mass[9], 24 * M_PI, 1e-13);
  assert_close(system->inertia[9].x, 24 * M_PI * 13 / 5, 1e-12);
  assert_close(system->state->orientation[9].z, 0.8, 1e-15);
  assert_that(!system->mobile[5] && system->inertia[5].x == 0 && system->gayberne->type[0].semi_axes.x == 1);
  assert_that(system->gayberne->pair[2].epsilon == 2 && system->gayberne->pair[2].sigma == 0.5);
  assert_that(system->gayberne->special_factor[2] == 0 && system->gayberne->special_factor[3] == 0.5);
  assert_int_equal(system->special_first[6] - system->special_first[5], 4);
  const mdg_special expected[] = {{6, 1}, {7, 2}, {8, 2}, {9, 1}};
  assert_memory_equal(&system->special[system->special_first[5]], expected, sizeof expected);
}

static void a_plane_takes_steps_only_under_enforce2d(void **state) {
  (void)state;
  MDG_SCOPED_CASE(input);
  assert_ok(test_read_script(PLANE "fix 1 all nve/asphere\n", &input));
  assert_that(input.no_dynamics && strstr(input.no_dynamics, "needs fix enforce2d"));
  assert_ok(
      test_read_script(PLANE "set atom 1 vz 2 angmom 1 2 3\nfix 1 all nve/asphere\nfix 2 all enforce2d\n", &input));
  const mdg_state *read = input.system.state;
  assert_that(!input.no_dynamics && input.system.planar && !input.system.box.periodic[2]);
  assert_that(read->velocity[0].z == 0 && read->angular_momentum[0].y == 0 && read->angular_momentum[0].z == 3);
}

static void atoms_above_the_plane_are_written_back(void **state) {
  (void)state;
  MDG_SCOPED_CASE(input);
  assert_ok(
      test_read_script(PLANE "set atom * z 7\nset atom 2 z 7.5\nfix 1 all nve/asphere\nfix 2 all enforce2d\n", &input));
  test_assert_reads_back(&input.system);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      test_in_scratch(atoms_above_the_plane_are_written_back),
      test_in_scratch(refused_scripts),
      test_in_scratch(refused_data),
      test_in_scratch(rows_in_any_order_and_the_shortest_path),
      test_in_scratch(a_plane_takes_steps_only_under_enforce2d),
  };
  return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
