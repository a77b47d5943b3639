"""The reference follows double-precision GROMACS step by step, from the same stored velocities."""

import shutil
import sys
import unittest

from support.following import BAROSTAT, Following
from support.program import SKIPPED


class Steps(Following):
    def test_settle(self) -> None:
        self.follow("water")

    def test_lincs_and_berendsen(self) -> None:
        self.follow("water", define="-DFLEXIBLE", tcoupl="berendsen", tau_t=0.05, nsttcouple=2)

    def test_coupled_constraints(self) -> None:
        self.follow("alkane", constraints="all-bonds")

    def test_a_start_that_is_not_a_continuation(self) -> None:
        self.follow("water", continuation="no")

    def test_nose_hoover_and_isotropic_coupling_at_unequal_intervals(self) -> None:
        self.follow("water", tcoupl="nose-hoover", tau_t=0.2, nsttcouple=2, **BAROSTAT)

    def test_a_thermostat_for_each_group(self) -> None:
        self.write_index(System=range(1, 649), Hot=range(1, 202), Cold=range(202, 649))
        for method in ("berendsen", "nose-hoover"):
            with self.subTest(method):
                self.follow("water", tcoupl=method, tc_grps="Hot Cold", tau_t="0.2 0.3", ref_t="380 250", nsttcouple=4,
                            **BAROSTAT)

    def test_coupling_at_every_step(self) -> None:
        self.follow("water", tcoupl="nose-hoover", tau_t=0.2, nsttcouple=1, **{**BAROSTAT, "nstpcouple": 1})

    def test_each_freedom_of_a_triclinic_box(self) -> None:
        for kind, pressure, compressibility in (("isotropic", "400", "4e-5"), ("semiisotropic", "400 -200", "4e-5 7e-5"),
                                                ("anisotropic", "400 0 -200 50 -70 90", "4e-5 5e-5 6e-5 2e-5 3e-5 1e-5")):
            with self.subTest(kind):
                self.follow("mixture", "octahedron",
                            **{**BAROSTAT, "pcoupltype": kind, "ref_p": pressure, "compressibility": compressibility})


if __name__ == "__main__":
    if not shutil.which("gmx_d"):
        print("skipped: gmx_d is not installed (Debian's package is gromacs)")
        sys.exit(SKIPPED)
    unittest.main()
