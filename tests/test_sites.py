"""Virtual sites and repartitioned masses with no engine at hand: the reader, copies, plug-ins and shrinking."""

import math
import unittest
from typing import Any

from support.outside import flat
from support.plugins import BUILT, PluginTest, checks
from support.program import SKIPPED, SOURCE

SITES = SOURCE / "datasets/sites"
TOPOLOGY = (SITES / "sites.top").read_text(encoding="utf-8")
CASE = (SITES / "sites.mdp", "--conf", SITES / "sites.gro")
PAIRS = BUILT / "pairs.so"
BRIEFLY = ("--time-limit", 0.01)


class Sites(PluginTest):
    def changed(self, old: str, new: str) -> tuple[object, ...]:
        """The case `sites` with a change to its topology."""
        self.assertIn(old, TOPOLOGY)
        (self.folder / "changed.top").write_text(TOPOLOGY.replace(old, new), encoding="utf-8")
        return (*CASE, "--top", "changed.top")

    def evaluate(self, *arguments: object) -> Any:
        return self.json("eval", *arguments, "--backend", "ref")

    def assert_same(self, got: Any, expected: Any, copies: int = 1) -> None:
        self.assertAlmostEqual(got["energy"]["potential"], copies * expected["energy"]["potential"], delta=1e-8)
        self.assertLess(math.dist(flat(got["forces"]), flat(copies * expected["forces"])), 1e-6)


class Reader(Sites):
    def test_the_old_names(self) -> None:
        self.assert_same(self.evaluate(*self.changed("virtual_sites", "dummies")), self.evaluate("sites"))

    def test_the_files_positions_and_velocities_of_sites_do_not_count(self) -> None:
        lines = (SITES / "sites.gro").read_text(encoding="utf-8").splitlines()
        anywhere = 3 * "   0.00000" + 3 * "  9.000000"
        moved = [line[:20] + anywhere if "V" in line[10:15] else line for line in lines[2:-1]]
        (self.folder / "moved.gro").write_text("\n".join([*lines[:2], *moved, lines[-1], ""]), encoding="utf-8")
        run = ("simulate", SITES / "sites.mdp", "--backend", "ref", "--steps", 5, "--conf")
        self.assertEqual(self.json(*run, "moved.gro")["log"], self.json(*run, SITES / "sites.gro")["log"])

    def test_copies_of_molecules_that_the_box_cuts(self) -> None:
        case = (SITES / "sites.mdp", "--mdp", "coulombtype=reaction-field")
        self.assert_same(self.evaluate(*case, "--atoms", 880), self.evaluate(*case), copies=8)

    def test_bad_input(self) -> None:
        for old, new, saying in (
            ("5 4 7 1 0.62", "5 4 7 3 0.62", "virtual_sites2: there is no function 3"),
            ("5 4 7 1 0.62", "5 4 7 -1 0.62", "there is no function -1"),
            ("5 4 7 1 0.62", "5 4 7 1 0.62 0.1", "takes 1 parameters, not 2"),
            ("5 4 7 1 0.62", "5 4 7 1", "site 5 needs its parameters"),
            ("5 4 7 1 0.62", "5 4 4 1 0.62", "atom 4 is named twice"),
            ("5 4 7 1 0.62", "5 4 18 1 0.62", "an atom must be"),
            ("5 4 7 1 0.62", "5 4 9 1 0.62", "site 5 is built on site 9"),
            ("5 4 7 1 0.62", "5 4 7 1 0.62\n5 4 2 1 0.3", "site 5 is constructed twice"),
            ("5 4 7 1 0.62", "", "changed.top:23: atoms: type V is for virtual sites, and no line constructs"),
            ("V2  1 -0.13", "V2  1 -0.13 2", "atom 5 is a virtual site, so its mass must be 0"),
            ("2 0.43 -0.083", "2", "site 10 has no parameters, and the bonds and angles"),
            ("7 2.3 4 0.8 6 0.45", "7 2.3 4", "a weight"),
            ("7 2.3 4 0.8 6 0.45", "7 2.3 4 -0.8", "a weight"),
            ("7 2.3 4 0.8 6 0.45", "7 0", "the weights must have a finite sum above 0"),
            ("4 7 1 0.151", "4 7 1 0.151\n9 7 1 0.2", "site 9 is constrained to atom 7"),
            ("8 3 2 2 -0.047", "8 6 1 2 -0.047", "virtual site 8 has no position"),
        ):
            with self.subTest(new):
                self.refused("eval", *self.changed(old, new), saying=saying)

    def test_masses_that_cannot_be_repartitioned(self) -> None:
        self.refused("eval", SITES / "sites.mdp", "--mdp", "mass-repartition-factor=4",
                     saying="atom 1 of SOL has too little mass to give to atom 3")
        self.refused("eval", SITES / "sites.mdp", "--mdp", "mass-repartition-factor=6.5",
                     saying="atom 2 of ALL is light and has several bonds")


class Steps(Sites):
    def test_each_integrator_and_coupling(self) -> None:
        bath = {"tc-grps": "ALL SOL", "tau-t": "0.5 0.7", "ref-t": "350 330"}
        box = {"tcoupl": "berendsen", "pcoupl": "berendsen", "ref-p": 1, "compressibility": 4e-4}
        for changes in ({"integrator": "md-vv"}, bath | {"integrator": "sd"}, bath | box | {"comm-grps": "ALL SOL"}):
            with self.subTest(changes):
                settings = {"coulombtype": "reaction-field", "epsilon-rf": 0} | changes
                options = [word for key, value in settings.items() for word in ("--mdp", f"{key}={value}")]
                record = self.json("check", *CASE, *options, "--backend", "ref", "--gate", "energy", "--gate",
                                   "constraints", "--energy-steps", 200)
                self.assertLessEqual({"energy/leapfrog", "constraints"}, set(checks(record, "pass")))


class PlugIns(Sites):
    """None of these libraries knows of sites."""

    def test_pair_terms_pass_and_are_timed(self) -> None:
        record = self.plugin(PAIRS, "", "bench", "sites", "--gate", "forces", "--gate", "gradient", *BRIEFLY)
        self.assertLessEqual({"forces", "gradient", "timing"}, set(checks(record, "pass")))

    def test_their_forces_are_spread_with_the_others(self) -> None:
        got, expected = self.plugin(PAIRS, "", "eval", "sites"), self.evaluate("sites")
        self.assert_same(got, expected)
        self.assertLess(math.dist(flat(got["virial"]), flat(expected["virial"])), 1e-8)

    def test_a_fault_shrinks_to_a_piece_that_can_be_read(self) -> None:
        record = self.plugin(PAIRS, "exclusions", "check", "sites", "--gate", "forces", "--shrink", status=1)
        self.assertEqual(checks(record, "fail")["forces"]["shrunk"]["atoms"], 2)

    def test_an_integrator_that_divides_by_every_mass_passes(self) -> None:
        run = ("sites", "--gate", "energy", "--energy-steps", 100)
        record = self.plugin(BUILT / "stages.so", "leapfrog", "bench", *run, *BRIEFLY)
        self.assertLessEqual({"energy/leapfrog", "timing"}, set(checks(record, "pass")))

    def test_a_constraint_solver_passes(self) -> None:
        record = self.plugin(BUILT / "stages.so", "settle", "bench", "sites", "--gate", "constraints", *BRIEFLY)
        self.assertLessEqual({"constraints/settle", "timing"}, set(checks(record, "pass")))

    def test_a_whole_back_end_is_not_judged(self) -> None:
        record = self.plugin(BUILT / "whole.so", "", "check", "sites", status=SKIPPED)
        self.assertIn("MDG_FEATURE_SITES", checks(record, "skip")["forces"]["reason"])


if __name__ == "__main__":
    unittest.main()
