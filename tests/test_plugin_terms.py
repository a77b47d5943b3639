"""Plug-ins for some terms, while the reference supplies the others."""

import unittest
from typing import Any

from support.outside import flat
from support.plugins import BUILT, PluginTest, checks, timed
from support.program import SKIPPED, SOURCE

PAIRS, THREE_BODY = BUILT / "pairs.so", BUILT / "three_body.so"
WATER, ALKANE = ("water-pme", "--atoms", 648), ("alkane", "--atoms", 364)
# A few molecules with every kind of term, a thermostat and a barostat.
MOLECULES = SOURCE / "datasets/self-test/molecules.mdp"
VAPOUR = (MOLECULES, "--mdp", "coulombtype=PME", "--mdp", "rvdw=0.55")
CRYSTAL = ("narrow", "--atoms", 16)
FORCES = ("--gate", "forces")
ISOLATING = (*FORCES, "--gate", "gradient", "--gate", "invariance")
BRIEFLY = ("--time-limit", 0.01)


class Pairs(PluginTest):
    def pairs(self, kind: str, *arguments: object, status: int = 0) -> Any:
        return self.plugin(PAIRS, kind, *arguments, status=status)

    def failure(self, kind: str, *arguments: object) -> Any:
        return checks(self.pairs(kind, "check", *arguments, *FORCES, status=1), "fail")["forces"]

    def test_it_passes_on_water_and_alkane_and_fails_when_off_by_a_millionth(self) -> None:
        for case in (WATER, ALKANE):
            with self.subTest(case[0]):
                passed = checks(self.pairs("", "check", *case, *FORCES), "pass")["forces"]
                self.assertEqual(passed["terms"], ["lj", "coulomb"])
                self.assertLess(passed["smallest_error_seen"], 1e-10)
                self.assertAlmostEqual(self.failure("sloppy", *case)["rms_error"], 1e-6, delta=1e-9)

    def test_every_modifier_passes(self) -> None:
        for case in (VAPOUR, (*VAPOUR, "--mdp", "vdw-modifier=potential-switch"),
                     (MOLECULES, "--mdp", "vdw-modifier=none")):
            with self.subTest(case[-1]):
                record = self.pairs("", "check", *case, *ISOLATING)
                self.assertEqual(set(checks(record, "pass")), {"forces", "gradient", "invariance"})

    def test_a_failure_blames_the_term(self) -> None:
        reason = self.failure("charges", *VAPOUR)["reason"]
        self.assertIn("the Coulomb forces are off by +0.0001%", reason)
        self.assertNotIn("Lennard-Jones", reason)

    def test_a_failure_shrinks_to_one_pair(self) -> None:
        shrunk = self.failure("exclusions", *VAPOUR, "--shrink")["shrunk"]
        self.assertEqual(shrunk["atoms"], 2)
        self.assertIn("the Coulomb forces are off by -100%", shrunk["reason"])

    def test_an_energy_of_another_term_fails(self) -> None:
        saying = "coulomb_mesh energy, which is not among its `terms`"
        self.assertIn(saying, self.failure("mesh", *VAPOUR)["reason"])
        self.refused("eval", *VAPOUR, "--backend", PAIRS, saying=saying, status=1)

    def assert_alike(self, got: list[float], expected: list[float]) -> None:
        scale = max(map(abs, expected))
        for mine, theirs in zip(got, expected, strict=True):
            self.assertAlmostEqual(mine, theirs, delta=1e-10 * scale)

    def test_eval_gives_every_term(self) -> None:
        run = ("eval", *VAPOUR, "--mdp", "dispcorr=enerpres", "--per-atom")
        expected, got = self.json(*run), self.pairs("coulomb", *run)
        self.assertLessEqual({"lj", "coulomb", "coulomb_mesh", "dispersion", "angle"}, set(got["energy"]))
        self.assert_alike(list(got["energy"].values()), list(expected["energy"].values()))
        self.assert_alike(got["atom_energy"], expected["atom_energy"])
        for key in ("forces", "virial"):
            self.assert_alike(flat(got[key]), flat(expected[key]))

    def test_steps_under_a_barostat_follow_the_reference(self) -> None:
        run = ("simulate", *VAPOUR, "--steps", 25, "--final-state")
        expected, got = self.json(*run, "--threads", 1)["final_state"], self.pairs("", *run)["final_state"]
        self.assert_alike(flat(got["velocities"]), flat(expected["velocities"]))
        self.assert_alike(flat(got["box"]["edges"]), flat(expected["box"]["edges"]))
        self.assertNotEqual(got["box"]["edges"][0][0], 1.7)

    def test_the_record_names_the_terms_and_their_rows(self) -> None:
        for kind, rows, own in (("", {"nonbonded", "nonbonded_call"}, {"lj", "coulomb"}),
                                ("lj clock", {"lj", "pair"}, {"lj"})):
            with self.subTest(kind):
                record = self.pairs(kind, "bench", *VAPOUR, *FORCES, *BRIEFLY)
                self.assertIn("timing", checks(record, "pass"))
                self.assertEqual(timed(record), {"step", *rows})
                terms = record["context"]["plugin"]["terms"]
                self.assertEqual({term for term, doer in terms.items() if doer == "pairs"}, own)
                self.assertEqual(terms["coulomb_mesh"], "ref")

    def test_timed_calls_have_the_limits_of_its_terms(self) -> None:
        record = self.pairs("tires", "bench", *VAPOUR, *FORCES, *BRIEFLY, status=1)
        self.assertIn("forces", checks(record, "pass"))
        self.assertIn("the Lennard-Jones forces are off by +0.0001%", checks(record, "fail")["timing"]["reason"])
        self.assertEqual(timed(record), set())

    def test_a_case_without_its_terms_is_a_skip(self) -> None:
        self.assertEqual(checks(self.pairs("", "bench", *CRYSTAL, status=SKIPPED), "pass"), {})
        self.refused("eval", *CRYSTAL, "--backend", PAIRS, saying="no stage or term that this case has",
                     status=SKIPPED)

    def test_terms_that_make_no_sense_are_refused(self) -> None:
        for kind, saying in (("unknown", "that this mdgauge knows in `terms`"), ("whole", "0 in `terms`"),
                             ("forceless", "`forces`, as it has `terms`")):
            with self.subTest(kind):
                self.environment["PLUGIN"] = kind
                self.refused("check", "--backend", PAIRS, saying=saying)


class ThreeBody(PluginTest):
    def test_it_passes_every_gate_and_has_its_own_row(self) -> None:
        record = self.plugin(THREE_BODY, "", "bench", *CRYSTAL, *BRIEFLY)
        self.assertLessEqual({"forces", "gradient", "invariance", "energy", "known", "timing"},
                             set(checks(record, "pass")))
        self.assertEqual(timed(record), {"step", "three_body", "three_body_call"})

    def test_a_wrong_term_or_one_too_many_fails(self) -> None:
        for kind, saying in (("sloppy", "the three-body forces are off by +0.0001%"), ("both", "two_body energy")):
            with self.subTest(kind):
                record = self.plugin(THREE_BODY, kind, "check", *CRYSTAL, *FORCES, status=1)
                self.assertIn(saying, checks(record, "fail")["forces"]["reason"])

    def test_a_dimer_is_no_evidence_though_its_atoms_have_forces(self) -> None:
        record = self.plugin(THREE_BODY, "", "check", "cluster", "--atoms", 2, *FORCES, status=SKIPPED)
        self.assertIn("terms have no force", checks(record, "skip")["forces"]["reason"])
        record = self.plugin(THREE_BODY, "", "check", SOURCE / "datasets/gates/cluster.in", "--var", "n", 2, *FORCES,
                             status=4)
        self.assertIn("every force of the plug-in's terms is zero", checks(record, "unknown")["forces"]["reason"])


if __name__ == "__main__":
    unittest.main()
