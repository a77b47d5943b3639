"""The reference against the Stillinger-Weber cases of LAMMPS's own unit tests, read from $MDGAUGE_TRUTH."""

import os
import sys
import unittest
from pathlib import Path
from typing import Any

from support.outside import Comparison, read_yaml
from support.program import SKIPPED

FOLDER = Path(os.environ.get("MDGAUGE_TRUTH", ""), "lammps-sw").absolute()
STEPS = 4  # of fix nve, as LAMMPS's test_pair_style.cpp takes between its init and run values


class UnitTestCases(Comparison):
    def compare(self, got: Any, case: dict[str, str], moment: str) -> None:
        rows = [[float(word) for word in line.split()] for line in case[f"{moment}_forces"].splitlines()]
        self.assertEqual(got["ids"], [row[0] for row in rows])
        self.assertEqual(len(rows), int(case["natoms"]))
        virial = [float(word) for word in case[f"{moment}_stress"].split()]
        self.assert_results(got, float(case[f"{moment}_vdwl"]), virial, [row[1:] for row in rows])

    def check(self, name: str) -> None:
        case = read_yaml(FOLDER / name)
        for source in FOLDER.iterdir():
            (self.folder / source.name).symlink_to(source)
        (self.folder / "case.in").write_text(
            f"include {case['input_file']}\npair_style {case['pair_style']}\npair_coeff {case['pair_coeff']}\n"
            f"fix 1 all nve\nrun {STEPS}\n",
            encoding="utf-8",
        )
        self.compare(self.ask_reference("eval", "case.in"), case, "init")
        moved = self.ask_reference("simulate", "case.in", "--steps", STEPS, "--final-state")
        self.compare(moved["final_state"], case, "run")

    def test_silicon(self) -> None:
        self.check("manybody-pair-sw.yaml")

    def test_cadmium_telluride(self) -> None:
        self.check("manybody-pair-sw-multi.yaml")

    def test_two_body_only(self) -> None:
        self.check("manybody-pair-sw_twobody.yaml")


if __name__ == "__main__":
    if not os.environ.get("MDGAUGE_TRUTH"):
        print("skipped: MDGAUGE_TRUTH does not name a folder of outside answers")
        sys.exit(SKIPPED)
    unittest.main()
