"""The reference against the Gay-Berne case of LAMMPS's own unit tests, read from $MDGAUGE_TRUTH."""

import os
import sys
import unittest
from pathlib import Path
from typing import Any

from support.outside import Comparison, flat, read_yaml, upper_triangle
from support.program import SKIPPED

FOLDER = Path(os.environ.get("MDGAUGE_TRUTH", ""), "lammps-gayberne").absolute()
STEPS = 4  # of fix nve/asphere, as LAMMPS's test_pair_style.cpp takes between its init and run values


class UnitTestCase(Comparison):
    def compare(self, got: Any, case: dict[str, str], moment: str) -> None:
        rows = [[float(word) for word in line.split()] for line in case[f"{moment}_forces"].splitlines()]
        self.assertEqual(got["ids"], [row[0] for row in rows])
        self.assertEqual(len(rows), int(case["natoms"]))
        self.assert_agrees("energy", [got["energy"]["potential"]], [float(case[f"{moment}_vdwl"])])
        self.assert_agrees("virial", upper_triangle(got["virial"]), list(map(float, case[f"{moment}_stress"].split())))
        self.assert_agrees("forces", flat(got["forces"]), flat(row[1:] for row in rows))

    def test_spheres_discs_and_rods(self) -> None:
        case = read_yaml(FOLDER / "ellipsoid-pair-gayberne.yaml")
        for source in FOLDER.iterdir():
            (self.folder / source.name).symlink_to(source)
        lines = [f"include {case['input_file']}", f"pair_style {case['pair_style']}"]
        lines += [f"pair_coeff {line}" for line in case["pair_coeff"].splitlines()]
        lines += [case["post_commands"], "fix 1 all nve/asphere", f"run {STEPS}"]
        (self.folder / "case.in").write_text("\n".join(lines), encoding="utf-8")
        self.compare(self.ask_reference("eval", "case.in"), case, "init")
        moved = self.ask_reference("simulate", "case.in", "--steps", STEPS, "--final-state")
        self.compare(moved["final_state"], case, "run")


if __name__ == "__main__":
    if not os.environ.get("MDGAUGE_TRUTH"):
        print("skipped: MDGAUGE_TRUTH does not name a folder of outside answers")
        sys.exit(SKIPPED)
    unittest.main()
