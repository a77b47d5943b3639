"""The self-test catches each fault with the gate that is there for it, and raises no false alarm."""

import shutil
import unittest

from support.program import SOURCE, ProgramTest

SELF_TEST = ("check", "--self-test", "--backend", "ref")

# A fault that failed for some other reason would show nothing.
REASONS = {
    "one-force-off": "force on atom 19 is off by",
    "nan-force": "atom 19 is NaN",
    "unwritten-output": "was not written",
    "index-overflow": "after replicating",
    "second-call-wrong": "second call for energy, the three_body energy",
    "atom-energy-misplaced": "energy of atom",
    "virial-needs-energy": "virial",
    "not-the-gradient": "forces give",
    "shear-sign": "virial gives",
    "torques-slightly-off": "RMS torque error is 6e-05",
    "torque-about-x": "after a turn, the torque",
    "torque-needs-unit-mu": "torques",
    "one-pair-in-a-million": "lacks",
    "cell-visited-twice": "repeats",
    "close-pairs-dropped": "after scattering",
    "no-rebuild-in-run": "after a run of",
    "late-rebuild": "after step 5 of free flight",
    "heating": "the limit is",
    "noisy-energy": "too unsteady",
    "first-order": "kinetic energy",
    "quaternions-grow": "quaternion's length",
    "lincs-triangles": "off the reference",
    "constraint-virial": "virial of LINCS",
    "thermostat-without-noise": "too narrow",
    "heating-at-long-steps": "drifts from the reference's",
    "berendsen-too-warm": "the reference is off by",
    "stale-barostat-matrix": "coupled steps",
    "box-sheared": "the box is off",
    "constraint-virial-halved": "constraint virial",
    "noise-too-weak": "the noise",
}


class SelfTest(ProgramTest):
    def test_every_fault_is_caught(self) -> None:
        result = self.json(*SELF_TEST, "--quick")
        faults = {fault["name"]: fault for fault in result["faults"]}
        self.assertEqual(len(faults), len(result["faults"]))
        self.assertGreaterEqual(len(faults), 60)
        for name, fault in faults.items():
            self.assertIn(fault["gate"], fault["caught_by"], name)
        for name, phrase in REASONS.items():
            self.assertIn(phrase, faults[name]["reasons"][faults[name]["gate"]], name)
        # `continuity` is for potentials without a reference, whose faults are seeded in test_opaque.c.
        self.assertEqual({fault["gate"] for fault in faults.values()} | {"continuity"},
                         {gate["name"] for gate in self.json("list")["gates"]})
        self.assertEqual((result["false_alarms"], result["skipped"]), (0, 0))

    def test_seeds_can_be_split(self) -> None:
        whole = self.json(*SELF_TEST, "ellipsoids", "--seeds", 3)
        parts = [self.json(*SELF_TEST, "ellipsoids", "--seeds", seeds) for seeds in ("1-1", "2-3")]
        self.assertEqual((whole["seeds"], whole["faults"], whole["false_alarms"]), ([1, 3], [], 0))
        self.assertEqual(whole["passed"], sum(part["passed"] for part in parts))
        self.assertGreater(parts[1]["passed"], parts[0]["passed"])

    def test_a_failure_without_a_fault_is_counted(self) -> None:
        for name in ("datasets", "plots"):
            shutil.copytree(SOURCE / name, self.folder / name)
        script = self.folder / "datasets" / "gates" / "disorder.inc"
        script.write_text(script.read_text().replace("mass 1 26.3", "mass 1 27.3"))
        self.environment["MDGAUGE_DATA"] = str(self.folder)
        result = self.json(*SELF_TEST, "stored", "--seeds", "4-5", status=1)
        self.assertEqual(result["false_alarms"], len(result["alarms"]))
        self.assertEqual({alarm["seed"] for alarm in result["alarms"]}, {4, 5})
        self.assertIn("FALSE ALARM stored-16/known/ref/double", self.mdgauge(*SELF_TEST, "stored", status=1).stdout)

    def test_sensitivity_is_between_rounding_and_the_limit_on_the_rms(self) -> None:
        rows = self.json("check", "--sensitivity", "--backend", "ref")["sensitivity"]
        self.assertEqual(len(rows), 12)
        for row in rows:
            self.assertTrue(1e-15 < row["all_atoms"] <= row["one_atom"] < 1e-9, row)
            self.assertLess(row["all_atoms"], 1.1e-10, row)

    def test_bad_usage_is_refused(self) -> None:
        for seeds in ("0", "5-4", "1-", "-3", "2x", "1-2-3", "100001", "9" * 30):
            self.refused(*SELF_TEST, f"--seeds={seeds}", saying="neither a count nor a range")
        self.refused("check", "--seeds", 2, saying="only with --self-test")
        self.refused(*SELF_TEST, "silicon", saying="not among the self-test's cases: crystal")
        self.refused(*SELF_TEST, "--gate", "forces", saying="its own cases and gates")
        self.refused(*SELF_TEST, "--quick", "--full", saying="not both")


if __name__ == "__main__":
    unittest.main()
