"""`minimize` before the first run: it follows LAMMPS's conjugate gradients, and leaves a case that can take steps."""

import re

from test_lammps_current import COEFF, CRYSTAL, SHAKEN, SILICON, STYLE

from support.engines import LMP, main
from support.lammps import LiveLammps
from support.outside import flat

POTENTIAL = STYLE + COEFF
VACANCY = SHAKEN + "group gone id 9\ndelete_atoms group gone\n" + POTENTIAL
# The nearest two atoms are 0.3 Å apart.
HEAP = """units metal
region box prism 0 12 0 11 0 13 2 -1 1
create_box 1 box
create_atoms 1 random 70 5 NULL
create_atoms 1 single 5 5 5
create_atoms 1 single 5 5 5.3
mass 1 28
""" + POTENTIAL
HEAT = "velocity all create 600 3\nfix 1 all nve\nrun 50\n"
SPHERES = """atom_style ellipsoid
dimension 2
lattice hex 0.9
region box block 0 5 0 3 -0.5 0.5
create_box 1 box
create_atoms 1 box
set group all shape 1.1 1 1 quat/random 4
displace_atoms all random 0.1 0.1 0 3
pair_style gayberne 1 1 1 2.5
pair_coeff 1 1 1 1 1 1 0.8 1 1 0.8
fix 1 all enforce2d
"""


class Minimize(LiveLammps):
    def setUp(self) -> None:
        super().setUp()
        self.save("Si.sw", SILICON)

    def save(self, name: str, text: str) -> None:
        (self.folder / name).write_text(text, encoding="utf-8")

    def test_each_way_of_stopping_ends_where_lammps_does(self) -> None:
        # The step count goes into the time step, and so into the next step's forces.
        count = "timestep $(1e-4*step)\nvelocity all create 600 3\nfix 2 all nve\n"
        for name, script in {
            "energy": VACANCY + "minimize 1e-4 0 100 1000\n",
            "force": VACANCY + "minimize 0 0.5 100 1000\n",
            "iterations": HEAP + "minimize 0 0 12 1000\n",
            "evaluations": HEAP + "min_modify dmax 0.25\nminimize 0 0 100 15\n",
            "twice": VACANCY + "minimize 0 0 3 99\nreplicate 1 2 1\nminimize 0 0 4 99\n",
            "reduced units in a plane": SPHERES + "minimize 1e-3 0 20 99\n",
        }.items():
            with self.subTest(name):
                answers = self.run_lmp(script + count, 1)
                got = self.ask_reference("simulate", "case.in", "--steps", 1, "--final-state")
                self.compare({"units": got["units"], **got["final_state"]}, *answers)

    def test_overlapping_atoms_become_a_case_that_passes(self) -> None:
        self.save("raw.in", HEAP + HEAT)
        self.assertGreater(self.json("eval", "raw.in")["energy"]["potential"], 1e4)
        self.save("heap.in", HEAP + "minimize 1e-6 1e-8 200 2000\nvariable e equal $(pe)\nprint $e\n" + HEAT)
        done = self.mdgauge("check", "heap.in", "--backend", "ref", "--gate", "forces", "--gate", "energy")
        note = re.search(r"heap.in:10: minimize: \d+ iterations of cg took the energy from \S+ to (\S+) eV",
                         done.stderr)
        assert note, done.stderr
        self.assertLess(float(note[1]), -3 * 72)

    def test_the_case_does_not_depend_on_the_threads(self) -> None:
        self.save("in", HEAP + "replicate 2 2 2\nminimize 0 0 30 99\n")
        one, two = (self.ask_reference("eval", "./in", "--threads", n)["energy"]["potential"] for n in (1, 2))
        self.assertAlmostEqual(one / two, 1, delta=1e-14)

    def test_damped_styles_end_at_rest(self) -> None:
        self.save("in", VACANCY + "velocity all create 600 3\nmin_style fire\nminimize 0 0 5 99\nfix 1 all nve\n")
        self.assertIn("in place of the script's min_style", self.mdgauge("eval", "./in").stderr)
        got = self.ask_reference("simulate", "./in", "--steps", 0, "--final-state")["final_state"]
        self.assertLess(max(map(abs, flat(got["velocities"]))), 1e-12)

    def test_atoms_at_one_point_are_refused(self) -> None:
        self.save("in", CRYSTAL + "create_atoms 1 single 0 0 0\n" + POTENTIAL + "minimize 0 0 5 99\n")
        self.refused("eval", "./in", saying="in:10: minimize: ")

    def test_peers_hands_lammps_the_minimum_found_here(self) -> None:
        shake = "displace_atoms all random 0.05 0.05 0 7\n"  # seeded by every bit of the positions
        for script in (HEAP + "min_style fire\nminimize 0 0 40 999\n" + shake + "minimize 0 0 2 9\n" + shake + HEAT,
                       SPHERES + "minimize 0 0 9 99\n" + shake + HEAT.replace("600", "0.5").replace("fix 1", "fix 2")):
            self.save("case.in", script)
            record = self.json("peers", "case.in", "--lmp", LMP, "--backend", "ref", "--threads", 1, "--gate", "forces",
                               "--time-limit", 0.01)
            (check,) = (check for check in record["checks"] if "/peer/" in check["name"])
            self.assertLess(check["value"], 1e-10)


if __name__ == "__main__":
    main(LMP)
