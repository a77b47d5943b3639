"""Every pair style of LAMMPS's unit tests, from $MDGAUGE_TRUTH, against what its own `fix numdiff` says of it."""

import os
import sys
import tempfile
import unittest
from pathlib import Path

from support.engines import LIBLAMMPS, main
from support.liblammps import ENVIRONMENT, checks_of
from support.program import SKIPPED

FOLDER = Path(os.environ.get("MDGAUGE_TRUTH", ""), "lammps-styles").absolute()
SOUND, FAULTY = 1e-6, 1e-3

# The checks that fail where the forces are right. docs/lammps-faults.md has each.
CONFIRMED = {"eam_cd_old.in": {"continuity"}}

# Two scripts name a module that does not come with them.
MODULE = """class LJCutFourMol:
    def check_units(self, units): pass
    def map_coeff(self, name, kind): pass
    def compute_force(self, r2, i, j): return 48 / r2**7 - 24 / r2**4
    def compute_energy(self, r2, i, j): return 4 / r2**6 - 4 / r2**3
"""


class Styles(unittest.TestCase):
    def judge(self, name: str, difference: float) -> None:
        checks, said = checks_of(FOLDER / name, "--liblammps", LIBLAMMPS)
        self.assertTrue(checks, said)
        failed = {"/".join(check["name"].split("/")[1::3]) for check in checks if check["status"] == "fail"}
        gradient = next(check for check in checks if check["name"].endswith("/gradient/lammps/double"))
        if difference < SOUND:
            self.assertEqual(failed, CONFIRMED.get(name, set()))
        if difference >= FAULTY and "gradient" not in failed:
            self.assertIn("a table's coarseness", gradient.get("finding", ""))
        if name == "lj_expand_sphere.in":
            self.assertIn("gradient", failed)

    def test_each_style(self) -> None:
        rows = [line.split("\t") for line in (FOLDER / "numdiff.tsv").read_text(encoding="utf-8").splitlines()[1:]]
        self.assertEqual(len(rows), 212)
        with tempfile.TemporaryDirectory(prefix="mdgauge-") as modules:
            Path(modules, "py_pot.py").write_text(MODULE, encoding="utf-8")
            ENVIRONMENT["PYTHONPATH"] = modules
            for name, difference in rows:
                with self.subTest(name):
                    self.judge(name, float(difference))


if __name__ == "__main__":
    if not os.environ.get("MDGAUGE_TRUTH"):
        print("skipped: MDGAUGE_TRUTH does not name a folder of outside answers")
        sys.exit(SKIPPED)
    main(LIBLAMMPS)
