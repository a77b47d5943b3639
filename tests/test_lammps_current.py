"""Commands whose meaning differs between LAMMPS releases are read as the current release reads them.

Each count and energy is what conda-forge's LAMMPS 22 Jul 2025 Update 5 prints for the script, with `run 0` and
`print "$(atoms) $(pe:%.14g)"` after it. An older `lmp` cannot judge these.
"""

import unittest

from support.program import ProgramTest

SILICON = "Si Si Si 2.1683 2.0951 1.80 21.0 1.20 -0.333333333333 7.049556277 0.6022245584 4.0 0.0 0.0\n"
STYLE, OFF, ON = "pair_style sw\n", "pair_style sw threebody off\n", "pair_style sw threebody on\n"
COEFF = "pair_coeff * * Si.sw Si\n"
CRYSTAL = """units metal
lattice diamond 5.431
region box block 0 2 0 2 0 2
create_box 1 box
create_atoms 1 box
mass 1 28
"""
SHAKEN = CRYSTAL + "displace_atoms all random .3 .3 .3 3 units box\n"
PLANE = "dimension 2\nunits metal\nregion box block 0 30 0 30 -0.5 2.5\ncreate_box 1 box\nmass 1 28\n"
SCATTERED = PLANE + "create_atoms 1 random 20 4 NULL\n"
# Seeded by each position's bytes, so that a wrong z shows in the energy.
SHAKE = "displace_atoms all random .5 .5 0 3 units box\n" + STYLE + COEFF
DATA = "title\n\n2 atoms\n1 atom types\n0 9 xlo xhi\n0 9 ylo yhi\n\nMasses\n\n1 28\n\nAtoms\n\n1 1 1 1 0\n2 1 3 2 {z}\n"
READ = "dimension 2\nunits metal\nread_data data\n"
SLIVER = CRYSTAL + "region r plane 1.999 0 0 1 0 0\ncreate_atoms 1 random 6 5 r\n" + STYLE + COEFF

ANSWERS = {
    "a restated style keeps threebody off": (SHAKEN + OFF + STYLE + COEFF, 64, -230.44208419112),
    "threebody on again, before the file": (SHAKEN + OFF + ON + COEFF, 64, -220.67076726438),
    "a file read without lambda stays so": (SHAKEN + OFF + COEFF + ON, 64, -230.44208419112),
    "until it is read again": (SHAKEN + OFF + COEFF + ON + COEFF, 64, -220.67076726438),
    "threebody off after the file": (SHAKEN + STYLE + COEFF + OFF, 64, -230.44208419112),
    "threebody off does not read the file again": (SHAKEN + STYLE + COEFF + OFF + COEFF + ON, 64, -220.67076726438),
    "pair_style none forgets": (SHAKEN + OFF + "pair_style none\n" + STYLE + COEFF, 64, -220.67076726438),
    "random atoms in a plane have z = 0": (SCATTERED + SHAKE, 20, 431.23055743579),
    "and their region is tested there":
        (PLANE + "region r sphere 9 9 2 7\ncreate_atoms 1 random 9 4 r\n" + SHAKE, 9, 5.2809525268953),
    "a lattice in a plane has one layer":
        (PLANE + "lattice sq 2.4\ncreate_atoms 1 box\n" + SHAKE, 169, 2903.8675383737),
    "no move out of a plane": (SCATTERED + "displace_atoms all move 1 2 0.7\n" + SHAKE, 20, 98.522963243408),
    "a rounding error in a plane's z": (READ + SHAKE, 2, 7.5724018076506),
    "a data file with type labels": (READ.replace("data data", "data labelled") + SHAKE, 2, 7.5724018076506),
    "random atoms that miss are left out": (SLIVER, 66, 53.724912986013),
    "an open axis loses its image flags":
        (SHAKEN + "set atom 1 image 0 0 1\nchange_box all boundary p p s\nreplicate 1 1 2\n" + STYLE + COEFF,
         128, -413.61514747417),
}

REFUSALS = [
    (SHAKEN + OFF + COEFF + "pair_coeff * * other.sw Si\n", "in:10: pair_coeff: with 'threebody off', LAMMPS keeps"),
    (SHAKEN + OFF + "pair_style sw/omp\n", "in:9: pair_style: sw/omp may or may not keep the settings of sw;"),
    (PLANE.replace("-0.5", "0"), "in:4: create_box: in two dimensions zlo must be below 0"),
    (PLANE + "create_atoms 1 single 1 1 1\n", "in:6: create_atoms: in two dimensions z must be 0"),
    (PLANE + "lattice custom 2 basis 0 0 0.5\n", "in:6: lattice: in two dimensions a basis atom's z must be 0"),
    (SCATTERED + "displace_atoms all random 1 1 1 3\n", "in:7: displace_atoms: in two dimensions the distance along z"),
    (READ.replace("data data", "data raised"), "raised:15: Atoms: in two dimensions z and its image flag must be 0"),
    (PLANE + "region r block 0 9 0 9 1 2\ncreate_atoms 1 random 5000 4 r\n", "in:7: create_atoms: none of 1000000"),
    (CRYSTAL.replace("box 1", "box 2") + "labelmap atom 2 Ge\nread_data labelled add append\n",
     "labelled:10: Atom Type Labels: LAMMPS would give the label 'Si' to type 2, which is 'Ge' already"),
    (CRYSTAL + "labelmap atom 1 Ge\nread_data labelled add append\n", "labelled:10: Atom Type Labels: no type is left"),
]

FILES = {
    "Si.sw": SILICON,
    "other.sw": SILICON.replace("2.1683", "3"),
    "data": DATA.format(z=9e-13),
    "raised": DATA.format(z=2e-12),
    "labelled": DATA.format(z=0).replace("Masses", "Atom Type Labels\n\n1 Si\n\nMasses"),
}


class CurrentLammps(ProgramTest):
    def write(self, script: str) -> None:
        for name, text in {**FILES, "in": script}.items():
            (self.folder / name).write_text(text, encoding="utf-8")

    def test_answers(self) -> None:
        for name, (script, atoms, energy) in ANSWERS.items():
            with self.subTest(name):
                self.write(script)
                got = self.json("eval", "./in")
                self.assertEqual(len(got["ids"]), atoms)
                self.assertAlmostEqual(got["energy"]["potential"] / energy, 1, delta=1e-11)

    def test_atoms_that_are_left_out_get_a_note(self) -> None:
        self.write(SLIVER)
        self.assertIn("in:8: create_atoms: only 2 of 6 atoms are made", self.mdgauge("eval", "./in").stderr)

    def test_refusals(self) -> None:
        for script, cause in REFUSALS:
            with self.subTest(cause):
                self.write(script)
                self.refused("eval", "./in", saying=cause)


class Names(ProgramTest):
    def test_scripts_that_are_named_as_lammps_names_its_own_share_a_run(self) -> None:
        script = ("lattice fcc 0.8\nregion box block 0 2 0 2 0 2\ncreate_box 1 box\ncreate_atoms 1 box\nmass 1 1\n"
                  "displace_atoms all random 0.1 0.1 0.1 7\npair_style lj/cut 1.6\npair_coeff 1 1 1 1\n")
        files = ("in.lj", "in.other", "i.in")
        for name in files:
            (self.folder / name).write_text(script, encoding="utf-8")
        checks = self.json("check", *files, "--gate", "forces", "--backend", "ref")["checks"]
        self.assertEqual({check["name"].split("/")[0] for check in checks}, {"in.lj-32", "in.other-32", "i-32"})


if __name__ == "__main__":
    unittest.main()
