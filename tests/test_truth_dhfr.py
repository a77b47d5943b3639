"""The reference against GROMACS's energy terms for a solvated protein, read from $MDGAUGE_TRUTH."""

import os
import sys
import unittest
from pathlib import Path

from support.outside import Comparison
from support.program import SKIPPED

CASE = Path(os.environ.get("MDGAUGE_TRUTH", ""), "dhfr", "dhfr.mdp").absolute()
ACCURACY = 1e-6

# In kJ/mol, from a rerun in double-precision GROMACS 2022.5.
ENERGY = {
    "bond": 1759.592537,
    "angle": 3464.423916,
    "proper": 6298.803949,
    "improper": 185.344872,
    "lj_14": 2544.112825,
    "coulomb_14": 27668.340036,
    "lj": 38436.377816,
    "coulomb": -379710.121783,
    "coulomb_mesh": 3467.095686,
    "potential": -295886.030147,
}


class Dhfr(Comparison):
    def test_each_term(self) -> None:
        got = self.ask_reference("eval", CASE)
        self.assertEqual(len(got["ids"]), 23558)
        self.assertEqual(got["energy"].keys(), ENERGY.keys())
        for term, expected in ENERGY.items():
            self.assertAlmostEqual(got["energy"][term], expected, delta=ACCURACY * abs(expected), msg=term)

    def test_the_built_in_case_is_that_input(self) -> None:
        self.assertEqual(self.ask_reference("eval", "dhfr")["energy"], self.ask_reference("eval", CASE)["energy"])

    def test_the_variants_have_the_stored_answers(self) -> None:
        checks = self.ask_reference("check", "dhfr-npt", "dhfr-switch", "--gate", "known")["checks"]
        self.assertEqual([check["status"] for check in checks], ["pass", "pass"])


if __name__ == "__main__":
    if not os.environ.get("MDGAUGE_TRUTH"):
        print("skipped: MDGAUGE_TRUTH does not name a folder of outside answers")
        sys.exit(SKIPPED)
    unittest.main()
