"""What a case's own method does to any correct kernel is a finding about the case, and no failure."""

import os
import shutil
import unittest
from pathlib import Path
from typing import Any

from support.mdp import write_mdp
from support.program import SOURCE, ProgramTest

DATA = SOURCE / "datasets"
ELLIPSOIDS = Path("/usr/share/lammps/examples/ASPHERE/ellipsoid/in.ellipsoid")
UNKNOWN = 4

CHAIN_ATOMS = 8
THERMOSTAT = {"tcoupl": "v-rescale", "tc_grps": "System", "tau_t": 0.5, "ref_t": 300, "nsttcouple": 10}
VELOCITIES = {"gen_vel": "yes", "gen_temp": 300, "gen_seed": 3}


def chain_topology() -> str:
    lines = ["[ defaults ]", "1 2 no 1 1", "[ atomtypes ]", "C 14.03 0 A 0.39 0.45", "[ moleculetype ]", "chain 3",
             "[ atoms ]", *(f"{n} C 1 MOL C{n} {n} {0.25 * (-1) ** n}" for n in range(1, CHAIN_ATOMS + 1))]
    for section, size, parameters in (("bonds", 2, "1 0.152 260000"), ("angles", 3, "1 111 520"),
                                      ("dihedrals", 4, "1 0 5.9 3")):
        lines.append(f"[ {section} ]")
        lines += [f"{' '.join(map(str, range(n, n + size)))} {parameters}" for n in range(1, CHAIN_ATOMS + 2 - size)]
    return "\n".join([*lines, "[ system ]", "chain", "[ molecules ]", "chain 1", ""])


class Findings(ProgramTest):
    def checks(self, *case: object, gate: str = "energy", status: int = 0) -> dict[str, Any]:
        """By the last part of their names; the gate's first check has the gate's."""
        record = self.json("check", *case, "--gate", gate, "--backend", "ref", "--threads", 1, status=status)
        return {check["name"].partition("/double")[2].strip("/") or gate: check for check in record["checks"]}

    def chain(self, edge: float, **settings: object) -> Path:
        atoms = [f"{1:5}MOL  {f'C{n}':>5}{n:5}{1 + 0.125 * n:8.3f}{1 + 0.086 * (n % 2):8.3f}{1:8.3f}"
                 for n in range(1, CHAIN_ATOMS + 1)]
        (self.folder / "conf.gro").write_text("\n".join(["chain", str(CHAIN_ATOMS), *atoms, f"{edge} {edge} {edge}\n"]))
        (self.folder / "topol.top").write_text(chain_topology())
        return write_mdp(self.folder / "chain.mdp", {"dt": 0.002, **VELOCITIES, **settings})

    def water(self, **settings: object) -> Path:
        for name in ("water.gro", "water.top"):
            shutil.copy(DATA / "water" / name, self.folder)
        return write_mdp(self.folder / "water.mdp",
                         {"dt": 0.002, "coulombtype": "PME", "rcoulomb": 0.65, "rvdw": 0.65, **settings})

    def assert_finding(self, check: dict[str, Any], cause: str) -> None:
        self.assertEqual(check["status"], "pass", check)
        self.assertLessEqual(check["value"], check["limit"])
        self.assertIn(f"likely cause is {cause}", check["finding"])

    def test_water_under_nose_hoover(self) -> None:
        """With friction counted half an interval late, the interval is over 0.02."""
        mdp = self.water(**{**THERMOSTAT, "tcoupl": "nose-hoover", "tau_t": 1})
        self.assertLess(self.checks(mdp, "--energy-steps", 480)["energy"]["drift_interval"], 0.01)

    def test_water_at_four_femtoseconds(self) -> None:
        order = self.checks(self.water(dt=0.004), "--energy-steps", 200)["order"]
        self.assert_finding(order, "the length of the step")
        self.assertAlmostEqual(order["order"], 2, delta=0.05)

    def test_an_energy_with_jumps_has_no_order(self) -> None:
        """Excluded pairs fly across the cut-off, where the reaction field's term for them ends."""
        count = 27
        atoms = [f"{n + 1} X 1 MOL X {n + 1} {0.5 * (n % 3 - 1)}" for n in range(count)]
        links = [f"{n} {n + 1} 5" for n in range(1, count)]
        lines = ["[ defaults ]", "1 1", "[ atomtypes ]", "X 12 0 A 0 0", "[ moleculetype ]", f"gas {count}",
                 "[ atoms ]", *atoms, "[ bonds ]", *links, "[ system ]", "gas", "[ molecules ]", "gas 1", ""]
        (self.folder / "topol.top").write_text("\n".join(lines))
        places = [f"    1MOL      X{n + 1:5}" + "".join(f"{0.52 * (n // 3 ** a % 3):8.3f}" for a in range(3))
                  for n in range(count)]
        (self.folder / "conf.gro").write_text("\n".join(["gas", str(count), *places, "2.2 2.2 2.2\n"]))
        mdp = write_mdp(self.folder / "gas.mdp", {"dt": 0.002, "coulombtype": "reaction-field", "rcoulomb": 0.9,
                                                  "rvdw": 0.9, **VELOCITIES, "gen_temp": 3000, "gen_seed": 7})
        order = self.checks(mdp, "--energy-steps", 100, status=UNKNOWN)["order"]
        self.assertEqual(order["status"], "unknown")
        self.assertAlmostEqual(order["order"], 0, delta=0.01)

    def test_all_bonds_at_the_default_lincs_order(self) -> None:
        check = self.checks(DATA / "alkane" / "alkane.mdp", "--mdp", "lincs-order=", "--mdp", "lincs-iter=")["energy"]
        self.assert_finding(check, "the LINCS order")
        self.assertLess(check["drift"], -check["limit"])
        self.assertEqual(check["reference_drift"], check["drift"])

    def test_a_small_molecule_under_a_thermostat(self) -> None:
        check = self.checks(self.chain(3, coulombtype="reaction-field", **THERMOSTAT))["energy"]
        self.assert_finding(check, "the t")
        self.assertGreater(check["drift_interval"], check["limit"])
        self.assertIn("thermostat 100 times slower", check["variant"])

    def test_a_big_mesh_counts_in_the_budget(self) -> None:
        before = os.times().children_user
        check = self.checks(self.chain(7, coulombtype="PME", **THERMOSTAT))["energy"]
        self.assertLess(check["steps"], 600)
        self.assertIn("a coarser mesh", check["variant"])
        self.assertLess(os.times().children_user - before, 40)

    @unittest.skipUnless(ELLIPSOIDS.exists(), "Debian's package lammps-examples is not installed")
    def test_the_ellipsoids_of_lammps(self) -> None:
        self.assert_finding(self.checks(ELLIPSOIDS)["energy"], "the time step")

    def test_a_short_run_of_a_few_atoms(self) -> None:
        self.assert_finding(self.checks("narrow", "--atoms", 16, "--energy-steps", 36)["energy"], "the time step")

    def test_a_case_within_the_limit_has_no_finding(self) -> None:
        for check in self.checks("narrow", "--atoms", 16).values():
            self.assertFalse({"finding", "reference_drift", "variant"} & set(check), check)

    def test_atoms_at_rest_cannot_tell(self) -> None:
        (self.folder / "rest.in").write_text(f"""units metal
            region box block 0 30 0 30 0 30
            create_box 1 box
            create_atoms 1 single 5 5 5
            create_atoms 1 single 20 20 20
            mass 1 28
            pair_style sw
            pair_coeff * * "{DATA}/silicon/Si.sw" Si
            fix 1 all nve
            run 10""")
        checks = self.checks("rest.in", status=UNKNOWN)
        for name in ("energy", "leapfrog"):
            self.assertEqual(checks[name]["status"], "unknown")
            self.assertIn("would let it tell", checks[name]["reason"])


if __name__ == "__main__":
    unittest.main()
