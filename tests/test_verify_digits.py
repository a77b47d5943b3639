"""What `verify` can see through a file's digits, on dumps of silicon that an installed LAMMPS writes."""

import shutil
import subprocess
import sys
import unittest
from typing import Any

from support.program import SKIPPED, ProgramTest

POTENTIAL = "Si Si Si 2.1683 2.0951 1.80 {} 1.20 -0.333333333333 7.049556277 0.6022245584 4 0 0\n"
SCRIPT = """variable file index true.sw
units metal
{atoms}
mass 1 28.06
velocity all create {temperature} 7
{after}
pair_style sw
pair_coeff * * ${{file}} Si
neigh_modify every 1 delay 0 check yes
fix 1 all nve
dump 1 all custom {every} forces.dump id {columns} fx fy fz
dump_modify 1 format float {form}
run {steps}
"""


def crystal(region: str, spacing: float = 5.431) -> str:
    return f"lattice diamond {spacing}\nregion box {region}\ncreate_box 1 box\ncreate_atoms 1 box"


def rod(cells: int) -> str:
    return crystal(f"block 0 {cells} 0 2 0 2")


def slab_and_atom(height: int) -> str:
    return (f"boundary p p m\nlattice diamond 5.431\nregion box block 0 2 0 2 0 {height + 1}\n"
            "region slab block 0 2 0 2 0 1.9\ncreate_box 1 box\ncreate_atoms 1 region slab\n"
            f"create_atoms 1 single 1 1 {height}\nneighbor 2 nsq")


class Dumps(ProgramTest):
    def run_lammps(self, atoms: str, strength: float = 21, **settings: object) -> None:
        """The case has a lambda of 21, and LAMMPS runs it with `strength`."""
        usual = {"temperature": 300, "after": "", "every": 50, "steps": 100, "columns": "x y z", "form": "%g"}
        (self.folder / "case.in").write_text(SCRIPT.format(atoms=atoms, **usual | settings))
        (self.folder / "true.sw").write_text(POTENTIAL.format(21))
        (self.folder / "run.sw").write_text(POTENTIAL.format(strength))
        done = subprocess.run(["lmp", "-in", "case.in", "-log", "none", "-var", "file", "run.sw"], cwd=self.folder,
                              env=self.environment, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                              check=False)
        self.assertEqual(done.returncode, 0, done.stdout[-1500:])

    def check(self, status: int) -> Any:
        (check,) = self.json("verify", "case.in", "--forces", "forces.dump", status=status)["checks"]
        return check

    def tells(self, atoms: str, **settings: object) -> Any:
        """The true dump passes, and one with lambda 10% off fails."""
        self.run_lammps(atoms, **settings)
        self.assertLessEqual(self.check(0)["smallest_error_seen"], 0.02)
        self.run_lammps(atoms, 23.1, **settings)
        return self.check(1)

    def test_a_far_atom_excuses_no_other(self) -> None:
        for height in 250, 400_000:
            self.tells(slab_and_atom(height))

    def test_a_long_rod(self) -> None:
        self.tells(rod(20), temperature=1)
        self.tells(rod(4), temperature=5000)
        self.tells(crystal("prism 0 20 0 2 0 2 1 1 1"), columns="xs ys zs")
        self.tells(rod(200), steps=50)

    def test_rounding_averages_out(self) -> None:
        """Over 100 A from the origin, each atom's limit is wider than what 10% of lambda does to it."""
        atoms = crystal("block 20 23 20 23 20 23")
        reason = self.tells(atoms)["reason"]
        self.assertRegex(reason, r"^at step \d+, over all atoms together the file has 1\.(09|10)\d* times the "
                         r"reference's three-body forces \(expected 1, .*atom \d+ shows it most: expected .*, got \(")
        self.assertRegex(reason, "To shrink: mdgauge verify case.in --forces forces.dump --shrink$")

    def test_an_error_of_the_size_that_is_stated_shows(self) -> None:
        atoms = crystal("block 20 23 20 23 20 23")
        self.run_lammps(atoms)
        seen = self.check(0)["smallest_error_seen_in"]["three_body"]
        self.run_lammps(atoms, 21 * (1 - seen))
        self.check(1)

    def test_many_frames_raise_no_alarm(self) -> None:
        self.run_lammps(rod(2), every=1, steps=300)
        self.assertEqual(self.check(0)["frames"], 301)

    def test_copies_that_round_alike_raise_no_alarm(self) -> None:
        """The copies stay a round distance apart, so their rounding errors add up."""
        self.run_lammps(crystal("block 2 3 2 3 2 3", 5.4), temperature=3000, after="replicate 5 5 5", every=20)
        self.check(0)

    def test_unwrapped_fractions_with_every_digit(self) -> None:
        self.run_lammps(rod(20), columns="xsu ysu zsu", form="%.17g")
        self.assertLess(self.check(0)["smallest_error_seen"], 1e-6)

    def test_a_box_with_few_digits(self) -> None:
        for strength, status in (21, 0), (23.1, 1):
            self.run_lammps(rod(8), strength, form="%.17g")
            dump = self.folder / "forces.dump"
            dump.write_text("".join("{:.2f} {:.2f}\n".format(*map(float, line.split()))
                                    if line.count("e+") == 2 else line
                                    for line in dump.read_text().splitlines(keepends=True)))
            self.assertIn("0.00 43.45\n", dump.read_text())
            self.check(status)

    def test_too_few_digits(self) -> None:
        for form in "%.2f", "%.3g":
            self.run_lammps(rod(4), form=form)
            check = self.check(4)
            self.assertEqual(check["status"], "unknown")
            self.assertGreater(check["smallest_error_seen"], 0.02)
            self.assertIn("dump_modify ID format float %.17g", check["reason"])
        self.assertGreater(check["unresolved_atoms"], 0)

    def test_forces_that_symmetry_makes_zero(self) -> None:
        self.run_lammps(rod(4), 31, temperature=0)
        self.assertIn("displaced atoms", self.check(4)["reason"])
        # A surface has two-body forces, and its angles are still ideal.
        self.run_lammps(slab_and_atom(9), 31, steps=0)
        self.assertIn("the three-body forces are too near zero", self.check(4)["reason"])

    def test_no_pair_in_range(self) -> None:
        self.run_lammps(crystal("block 0 2 0 2 0 2", 25), 31)
        check = self.check(4)
        self.assertIn("no pair is in range", check["reason"])
        self.assertIsNone(check["smallest_error_seen"])


if __name__ == "__main__":
    if not shutil.which("lmp"):
        print("skipped: lmp is not installed (Debian's package is lammps)")
        sys.exit(SKIPPED)
    unittest.main()
