"""The reference against an installed LAMMPS, on every particle, with the very same script in both."""

import re
import shutil
import unittest
from pathlib import Path

from support.lammps import ANGULAR_MOMENTUM, ENERGY, ORIENTATION, STRESS, VELOCITY, LiveLammps, main
from support.outside import flat, upper_triangle
from support.program import SOURCE

CASES = SOURCE / "datasets/ellipsoids"
EXAMPLE = Path("/usr/share/lammps/examples/ellipse/in.ellipse.gayberne")
STEPS = 30

GAS = """
atom_style ellipsoid
lattice sc 0.125
region box block 0 3 0 2 0 2
create_box 3 box
create_atoms 1 box
set group all type/fraction 2 0.5 11
set group all type/fraction 3 0.3 12
set type 1 shape 1.9 1.3 0.9 quat 0.6 0 0.8 70 density 0.7
set type 2 shape 1.1 1.1 1.1 quat/random 13 mass 1.7
set type 3 shape 0.8 0.8 1.7 quat 1 2 3 -40 angmom 0.2 0.3 -0.1
displace_atoms all random 0.2 0.2 0.2 14 units box
velocity all create 1.3 15
pair_style gayberne 1.2 {upsilon} {mu} 3.1
pair_coeff 1 1 1.1 0.9 1.2 0.6 0.3 0 0 0 3.6
pair_coeff 2 2 0.7 1.2 0.4 0.9 1.3 0 0 0
pair_coeff 3 3 1.6 0.8 0 0 0 1.1 1.1 0.2 2.7
neigh_modify every 1 delay 0 check yes
fix 1 all nve/asphere
"""


class Ellipsoids(LiveLammps):
    def setUp(self) -> None:
        super().setUp()
        for data in CASES.glob("*.data"):
            shutil.copy(data, self.folder)

    def check_start(self, script: str, torques: bool = True) -> None:
        totals, rows = self.run_lmp(script, 0)
        got = self.ask_reference("eval", "case.in", "--per-atom")
        self.compare(got, totals, rows, torques)
        self.assert_agrees("atom energies", got["atom_energy"], [row[ENERGY] for row in rows])
        stresses = flat(row[STRESS] for row in rows)
        self.assert_agrees("atom virials", flat(map(upper_triangle, got["atom_virial"])), [-s for s in stresses])

    def check_steps(self, script: str) -> None:
        totals, rows = self.run_lmp(script, STEPS)
        result = self.ask_reference("simulate", "case.in", "--steps", STEPS, "--final-state")
        got = result["final_state"]
        self.compare(got, totals, rows)
        self.assert_agrees("pressure", [result["log"][-1]["pressure"]], totals[1:2])
        self.assert_agrees("velocities", flat(got["velocities"]), flat(row[VELOCITY] for row in rows))
        self.assert_agrees("angular momenta", flat(got["angular_momenta"]), flat(row[ANGULAR_MOMENTUM] for row in rows))
        orientations = (row[ORIENTATION] if any(row[ORIENTATION]) else [1, 0, 0, 0] for row in rows)
        self.assert_agrees("orientations", flat(got["orientations"]), flat(orientations))

    def test_bonded_shapes(self) -> None:
        script = (CASES / "shapes.in").read_text(encoding="utf-8")
        # LAMMPS's torque between an ellipsoid and a sphere is right only for mu = 1.
        self.check_start(script, torques=False)
        self.check_steps("variable mu index 1\n" + script)

    def test_only_the_nearest_image_is_bonded(self) -> None:
        self.check_start("variable mu index 1\nvariable cells index 111\n" + (CASES / "shapes.in").read_text("utf-8"))

    def test_exponents_that_are_not_whole(self) -> None:
        self.check_steps(GAS.format(upsilon=0.7, mu=2.3))
        self.check_start(GAS.format(upsilon=-1.4, mu=-0.6) + "pair_modify mix sixthpower\n")

    def test_later_wells_and_a_second_pair_style(self) -> None:
        later = "pair_coeff 1 3 0.8 1.1 0.5 0.6 0.7 1.3 0.8 0.4\npair_style gayberne 0.9 2 1.5 2.9\n"
        self.check_start(GAS.format(upsilon=1, mu=2) + later)

    def test_under_hybrid(self) -> None:
        gas = re.sub(r"pair_coeff \d \d", r"\g<0> gayberne", GAS.format(upsilon=1, mu=2))
        hybrid = re.sub(r"gayberne 1.2 1 2 3.1", r"hybrid \g<0> zero 2", gas) + "pair_modify mix arithmetic\n"
        self.check_steps(hybrid.replace("pair_coeff 2 2 gayberne", "pair_coeff 2 * zero\npair_coeff 1 2 none\n#"))
        self.check_start(hybrid.replace("hybrid", "hybrid/overlay") + "pair_coeff 1 3 zero\n")

    def test_data_files_added(self) -> None:
        script = (CASES / "pairs.in").read_text(encoding="utf-8")
        more = "\nread_data pairs.data add append shift 0.5 1 2.5\nread_data pairs.data add 18 7 shift -1 0.5 -2.5"
        self.check_start(script.replace("pairs.data", "pairs.data" + more), torques=False)

    def test_points_and_ellipses_in_a_plane(self) -> None:
        self.check_steps((CASES / "ellipses.in").read_text(encoding="utf-8"))

    def test_random_ellipses_on_a_hexagonal_lattice(self) -> None:
        script = (CASES / "ellipses.in").read_text(encoding="utf-8")
        script = re.sub(r"lattice custom .*", "lattice hex 0.12", script)
        self.check_start(script.replace("create_atoms 1 box", "create_atoms 1 box\ncreate_atoms 1 random 1 5 NULL"))

    @unittest.skipUnless(EXAMPLE.exists(), "Debian's package lammps-examples is not installed")
    def test_steps_of_the_example_of_lammps(self) -> None:
        script = EXAMPLE.read_text(encoding="utf-8")
        # As it stands, every particle starts beyond the cut-off of every other.
        dense = script.replace("sq 0.02", "sq 0.12").replace("compute_modify 1_temp", "#")
        self.check_steps(re.sub(r"npt/asphere.*&\n.*", "nve/asphere", dense))


if __name__ == "__main__":
    main()
