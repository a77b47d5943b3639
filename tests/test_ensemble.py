"""The ensemble gate passes the methods that promise a distribution, and reports those that miss it as findings."""

import unittest
from typing import Any

from support.mdp import write_mdp
from support.program import SKIPPED, SOURCE, ProgramTest

CASES = SOURCE / "datasets" / "ensemble"


class Gate(ProgramTest):
    def checks(self, base: str, status: int = 0, **settings: object) -> dict[str, Any]:
        """The gate's checks on a changed copy of a built-in case, by the last part of their names."""
        mdp = write_mdp(self.folder / "gas.mdp", settings, CASES / f"{base}.mdp")
        record = self.json("check", mdp, "--conf", CASES / "conf.gro", "--top", CASES / "topol.top", "--gate", "ensemble",
                           "--backend", "ref", "--threads", 1, status=status)
        return {check["name"].partition("/double")[2].strip("/") or "width": check for check in record["checks"]}

    def assert_all_pass(self, checks: dict[str, Any], count: int) -> None:
        self.assertEqual([check["status"] for check in checks.values()], ["pass"] * count, checks)
        self.assertEqual([check for check in checks.values() if "finding" in check], [])


class Ensemble(Gate):
    def test_v_rescale_passes_with_two_groups(self) -> None:
        self.assert_all_pass(self.checks("nvt", tc_grps="Ar Kr", tau_t="0.1 0.2", ref_t="240 240"), 2)

    def test_nose_hoover_passes(self) -> None:
        self.assert_all_pass(self.checks("nvt", tcoupl="nose-hoover", tau_t=1, nsttcouple=1), 2)

    def test_berendsen_is_too_narrow(self) -> None:
        checks = self.checks("nvt", tcoupl="berendsen")
        self.assertEqual(checks["width"]["status"], "pass")
        self.assertRegex(checks["width"]["finding"], r"too narrow if negative\) is off by -0\.[1-4].*not canonical")
        self.assert_all_pass({"temperature": checks["temperature"]}, 1)

    def test_parrinello_rahman_passes(self) -> None:
        self.assert_all_pass(self.checks("npt", pcoupl="parrinello-rahman", tau_p=2.5, nstpcouple=1), 4)

    def test_velocity_verlet_passes_with_a_chain(self) -> None:
        self.assert_all_pass(self.checks("nvt", integrator="md-vv", tcoupl="nose-hoover", tau_t=1, nh_chain_length=3), 2)

    def test_berendsen_leaves_the_volume_too_narrow(self) -> None:
        checks = self.checks("npt", integrator="sd", pcoupl="berendsen")
        self.assertEqual(checks["volume"]["status"], "pass")
        self.assertIn("Berendsen's barostat", checks["volume"]["finding"])

    def test_a_barostat_that_is_given_too_little_noise(self) -> None:
        """C-rescale takes its temperature from the first group, coupled or not."""
        checks = self.checks("npt", tc_grps="Kr Ar", tau_t="-1 0.1", ref_t="80 240")
        self.assertIn("takes its temperature from the first group", checks["volume"]["finding"])
        self.assert_all_pass({"pressure": checks["pressure"]}, 1)

    def test_a_box_that_the_barostat_collapses(self) -> None:
        checks = self.checks("npt", pcoupl="parrinello-rahman", tau_p=50, ref_p=20000)
        for check in checks.values():
            self.assertEqual(check["status"], "pass")
            self.assertRegex(check["finding"], "blows up.*the barostat")

    def test_skips_say_why(self) -> None:
        self.assertIn("no thermostat", self.checks("nvt", status=SKIPPED, tcoupl="no")["width"]["reason"])
        unequal = self.checks("nvt", status=SKIPPED, tc_grps="Ar Kr", tau_t="0.1 0.1", ref_t="240 300")
        self.assertIn("one temperature", unequal["width"]["reason"])


if __name__ == "__main__":
    unittest.main()
