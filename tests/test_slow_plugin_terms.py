"""A plug-in for the pair terms through every gate, and on a solvated protein that is read from $MDGAUGE_TRUTH."""

import os
import unittest
from pathlib import Path

from support.plugins import BUILT, PluginTest, checks

PAIRS = BUILT / "pairs.so"
DHFR = Path(os.environ.get("MDGAUGE_TRUTH", ""), "dhfr", "dhfr.mdp").absolute()


class Pairs(PluginTest):
    def test_every_gate_passes_on_water_and_alkane(self) -> None:
        for case in (("water-pme", "--atoms", 648), ("alkane", "--atoms", 364)):
            with self.subTest(case[0]):
                passed = checks(self.plugin(PAIRS, "", "check", *case), "pass")
                self.assertLessEqual({"forces", "gradient", "invariance", "energy", "known"}, set(passed))

    @unittest.skipUnless(os.environ.get("MDGAUGE_TRUTH"), "MDGAUGE_TRUTH does not name a folder of outside answers")
    def test_dhfr_passes_and_fails_when_off_by_a_millionth(self) -> None:
        passed = checks(self.plugin(PAIRS, "", "check", DHFR, "--gate", "forces"), "pass")["forces"]
        self.assertEqual(passed["terms"], ["lj", "coulomb"])
        failed = checks(self.plugin(PAIRS, "sloppy", "check", DHFR, "--gate", "forces", status=1), "fail")["forces"]
        self.assertAlmostEqual(failed["rms_error"], 1e-6, delta=1e-9)


if __name__ == "__main__":
    unittest.main()
