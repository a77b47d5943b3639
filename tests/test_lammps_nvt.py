"""`fix nvt` follows LAMMPS's trajectory, and the gates are sound under it."""

from typing import Any

from test_lammps_current import COEFF, SHAKEN, SILICON, STYLE
from test_lammps_minimize import SPHERES

from support.engines import LMP, main
from support.lammps import VELOCITY, LiveLammps
from support.outside import flat

HOT = SHAKEN + STYLE + COEFF + "velocity all create 900 3 mom no\n"
SPLIT = HOT + "group a id 1:64:3\ngroup b id 2:64:3\ngroup c id 3:40:3\ngroup none empty\n"
LIQUID = """lattice fcc 0.8
region box block 0 3 0 2 0 2
create_box 1 box
create_atoms 1 box
mass 1 1
velocity all create 1.5 3
pair_style lj/cut 2.5
pair_coeff 1 1 1 1
timestep 0.002
fix 1 all nvt temp 1.0 1.0 0.5
run 200
"""
STEPS = 60
SCRIPTS = {
    "the default chain": HOT + "fix 1 all nvt temp 300 300 0.02\n",
    "one link": HOT + "fix 1 all nvt temp 2000 2000 0.05 tchain 1 drag 0\n",
    "loops, in real units":
        HOT.replace("metal", "real") + "timestep 0.8\nfix 1 all nvt tloop 3 temp 500 500 9 tchain 5 mtk no\n",
    "a group among frozen atoms":
        SPLIT + "fix 1 a nvt temp 300 300 0.02\ncompute t a temp\n"
                "compute_modify t dynamic/dof yes\nfix_modify 1 temp t\n",
    "two thermostats and atoms without one":
        SPLIT + "fix 0 none nvt temp 9 9 9\nfix 1 a nvt temp 300 300 0.02\n"
                "fix 2 b nvt temp 1500 1500 0.07\nfix 3 c nve\n",
    "ellipses that do not turn":
        SPHERES + "velocity all create 0.4 3\nunfix 1\nfix 2 all nvt temp 0.9 0.9 0.1\nfix 1 all enforce2d\n",
}


class Thermostat(LiveLammps):
    def setUp(self) -> None:
        super().setUp()
        (self.folder / "Si.sw").write_text("# UNITS: metal\n" + SILICON, encoding="utf-8")

    def follow(self, script: str, *options: object) -> None:
        """`script` is LAMMPS's, and case.in mdgauge's."""
        totals, rows = self.run_lmp(script, STEPS)
        if options:
            (self.folder / "case.in").write_text(script.rsplit("replicate", 1)[0], encoding="utf-8")
        got = self.ask_reference("simulate", "case.in", "--steps", STEPS, "--final-state", *options)
        self.compare({"units": got["units"], **got["final_state"]}, totals, rows)
        self.assert_agrees("velocities", flat(got["final_state"]["velocities"]), flat(row[VELOCITY] for row in rows))
        self.assert_agrees("pressure", [got["log"][-1]["pressure"]], totals[1:2])

    def test_trajectories(self) -> None:
        for name, script in SCRIPTS.items():
            with self.subTest(name):
                self.follow(script)

    def test_copies_share_each_thermostat(self) -> None:
        self.follow(SCRIPTS["two thermostats and atoms without one"] + "replicate 2 2 2\n", "--replicate", 2)

    def checks(self, script: str, *options: object) -> dict[str, Any]:
        """By the parts of their names after the case's."""
        (self.folder / "case.in").write_text(script, encoding="utf-8")
        record = self.ask_reference("check", "case.in", "--threads", 1, *options)
        return {check["name"].split("/", 1)[1].replace("/ref/double", ""): check for check in record["checks"]}

    def test_the_energy_gate_counts_the_chain_and_pairs_that_cross_a_cut_off(self) -> None:
        ellipses = SCRIPTS["ellipses that do not turn"] + "timestep 0.001\n"
        for name, script in {"lj/cut": LIQUID, "gayberne": ellipses}.items():
            with self.subTest(name):
                checks = self.checks(script, "--gate", "energy")
                self.assertEqual([checks[part]["status"] for part in ("energy", "energy/coupled", "energy/integrator")],
                                 ["pass"] * 3)
                self.assertNotIn("finding", checks["energy"])

    def test_a_thermostat_that_is_not_ergodic_is_a_finding(self) -> None:
        gas = LIQUID.replace("fcc 0.8", "fcc 0.001").replace("0.5\n", "0.5 tchain 1\n").replace("1 1 1 1", "1 1 1e-9 1")
        check = self.checks(gas.replace("create 1.5", "create 1.05"), "--gate", "ensemble")["ensemble"]
        self.assertEqual(check["status"], "pass")
        self.assertRegex(check["finding"], "not ergodic.* under a long Nosé-Hoover chain")


if __name__ == "__main__":
    main(LMP)
