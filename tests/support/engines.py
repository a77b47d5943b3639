"""The current releases of GROMACS (mixed precision) and LAMMPS. Those on the PATH may be years older.

    from support.engines import GMX, needs_gmx

    @needs_gmx                      # on a class or a test; also needs_lmp and needs_liblammps
    class Rerun(ProgramTest):
        def test_forces(self):
            subprocess.run([GMX, "grompp", ...])

A file that is of no use without one ends with `main(GMX)` in place of `unittest.main()`, so that CTest counts it as
skipped. $MDGAUGE_GMX and $MDGAUGE_LMP name the programs; by default they are those that `./run test` installs.
support/engines.h does the same for C.
"""

import os
import sys
import unittest
from pathlib import Path

from support.program import SKIPPED, SOURCE

GMX = os.environ.get("MDGAUGE_GMX") or str(SOURCE / "build-engines/gromacs/bin/gmx")
LMP = os.environ.get("MDGAUGE_LMP") or str(SOURCE / "build-engines/lammps/bin/lmp")
LIBLAMMPS = str(Path(LMP).parent.parent / "lib/liblammps.so")


def why_skipped(path: str) -> str:
    return f"there is no {path}: run ./run test with micromamba, or set MDGAUGE_GMX and MDGAUGE_LMP"


needs_gmx, needs_lmp, needs_liblammps = (unittest.skipUnless(Path(path).is_file(), why_skipped(path))
                                         for path in (GMX, LMP, LIBLAMMPS))


def main(*needed: str) -> None:
    for path in needed:
        if not Path(path).is_file():
            print(f"skipped: {why_skipped(path)}")
            sys.exit(SKIPPED)
    unittest.main()
