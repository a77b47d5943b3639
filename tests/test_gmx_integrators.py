"""The reference follows GROMACS under md-vv, sd at 0 K, Berendsen's barostat and several comm-grps."""

import shutil
import unittest

from support.engines import GMX, needs_gmx
from support.following import BAROSTAT, Following

BERENDSEN: dict[str, object] = {"pcoupl": "berendsen", "tau_p": 0.2, "nstpcouple": 3, "ref_p": 400,
                                "compressibility": 4.5e-5}
TWO_GROUPS: dict[str, object] = {"tc_grps": "Hot Cold", "tau_t": "0.05 0.08", "ref_t": "380 250"}
VERLET: dict[str, object] = dict(integrator="md-vv", **TWO_GROUPS)


class Methods(Following):
    centres = "Few Across Rest"  # mdrun 2022 can hang where some atoms are in no group

    def setUp(self) -> None:
        super().setUp()
        self.write_index(System=range(1, 649), Hot=range(1, 202), Cold=range(202, 649), Few=range(1, 31),
                         Across=range(31, 301), Rest=range(301, 649))

    def without_index(self) -> None:
        (self.folder / "groups.ndx").unlink()

    def test_chains(self) -> None:
        for interval, length, continuation in ((1, 10, "no"), (4, 3, "yes")):
            with self.subTest(interval):
                self.follow("water", **VERLET, tcoupl="nose-hoover", nsttcouple=interval, nh_chain_length=length,
                            continuation=continuation)

    def test_velocity_verlet_with_berendsen_and_momentum_groups(self) -> None:
        for continuation in ("no", "yes"):
            with self.subTest(continuation):
                self.follow("water", **VERLET, **BERENDSEN, tcoupl="berendsen", nsttcouple=2, comm_grps=self.centres,
                            continuation=continuation)

    def test_velocity_verlet_with_coupled_constraints(self) -> None:
        self.without_index()
        self.follow("alkane", integrator="md-vv")

    def test_friction_with_settle(self) -> None:
        self.follow("water", integrator="sd", tc_grps="Hot Cold", tau_t="0.02 -1", ref_t="0 0", **BERENDSEN)

    def test_friction_with_lincs(self) -> None:
        self.without_index()
        self.follow("alkane", integrator="sd", tau_t=0.02, ref_t=0, lincs_order=4, lincs_iter=1)

    def test_momentum_groups_that_cut_across_the_thermostats(self) -> None:
        self.follow("water", **TWO_GROUPS, tcoupl="berendsen", nsttcouple=2, comm_grps=self.centres, continuation="no")

    def test_berendsen_in_a_triclinic_box(self) -> None:
        self.without_index()
        kinds = (("semiisotropic", "400 -200", "4e-5 7e-5"),
                 ("anisotropic", "400 0 -200 50 -70 90", "4e-5 5e-5 6e-5 2e-5 3e-5 1e-5"))
        for kind, pressure, compressibility in kinds:
            with self.subTest(kind):
                self.follow("mixture", "octahedron",
                            **{**BERENDSEN, "pcoupltype": kind, "ref_p": pressure, "compressibility": compressibility})


@unittest.skipUnless(shutil.which("gmx_d"), "gmx_d is not installed (Debian's package is gromacs)")
class InDouble(Methods):
    """GROMACS 2022."""


@needs_gmx
class Current(Methods):
    """A position of 2 to 4 nm rounds by 2.4e-7 nm, which constraints hand on to the velocity: 20^1.5 times that."""

    program, real = GMX, "f"
    limit = 2e-5
    centres = "Few Across"

    def test_friction_with_parrinello_rahman(self) -> None:
        """GROMACS 2022 leaves the barostat's drag out of sd."""
        self.follow("water", integrator="sd", tau_t=0.05, ref_t=0, **BAROSTAT)


del Methods

if __name__ == "__main__":
    unittest.main()
