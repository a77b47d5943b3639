"""Plug-ins that stay on the device: the example, the same with tricks, and one on the Verlet list."""

import subprocess
import sys
import unittest
from typing import Any

from support.plugins import BUILT, PluginTest, checks, timed
from support.program import PROGRAM, SKIPPED

EXAMPLE, TRICKS, VERLET = BUILT / "pair.so", BUILT / "pair_tricks.so", BUILT / "verlet_pairs.so"
WATER = ("water-pme", "--atoms", 648)
FORCES = ("--gate", "forces")
MIXED = ("--precision", "mixed")


def microseconds(record: Any, part: str) -> float:
    medians = (row for row in record["benchmarks"] if row.get("aggregate_name") == "median")
    (row,) = (row for row in medians if row["run_name"].split("/")[1] == part)
    return float(row["real_time"]) * {"ns": 1e-3, "us": 1, "ms": 1e3, "s": 1e6}[row["time_unit"]]


def verdicts(record: Any) -> list[str]:
    return [check["status"] for check in record["checks"] if check["name"].split("/")[1] == "forces"]


class Gates(PluginTest):
    def test_the_example_passes_every_gate_that_applies(self) -> None:
        record = self.plugin(EXAMPLE, "", "check", *WATER, "--rest", "gpu")
        self.assertLessEqual({"forces", "gradient", "invariance", "energy", "known"},
                             {name.split("/")[0] for name in checks(record, "pass")})
        self.assertEqual(verdicts(record), ["pass", "pass"])
        self.assertEqual({name.split("/")[0] for name in checks(record, "skip")} & {"pairs", "constraints"},
                         {"pairs", "constraints"})

    def test_other_boxes_and_forms(self) -> None:
        cases = ("mixture-octahedron", "wide-pme-fswitch", "wide-rf-table", "alkane-364")
        self.assertEqual(verdicts(self.plugin(EXAMPLE, "", "check", *cases, *FORCES)), ["pass"] * 8)

    def test_the_barostat_gets_its_virial_and_it_gets_the_box(self) -> None:
        record = self.plugin(EXAMPLE, "", "check", "ensemble-npt", "--gate", "ensemble", *MIXED)
        self.assertTrue(checks(record, "pass"))

    def test_a_small_error_fails(self) -> None:
        self.assertEqual(verdicts(self.plugin(TRICKS, "wrong", "check", *WATER, *FORCES, status=1)), ["fail", "fail"])

    def test_one_of_the_pair_kernel_s_two_terms(self) -> None:
        record = self.plugin(TRICKS, "coulomb", "bench", *WATER, *FORCES, *MIXED, "--time-limit", 0.2)
        self.assertEqual(len(checks(record, "pass")), 2)

    def test_verlet_lists(self) -> None:
        cases = ("alloy", "narrow-16", "null-types", "slab", "free-shapes")
        self.assertEqual(verdicts(self.plugin(VERLET, "", "check", *cases, *FORCES)), ["pass"] * 10)
        record = self.plugin(VERLET, "", "bench", "alloy", *FORCES, *MIXED, "--time-limit", 0.2)
        self.assertEqual(timed(record), {"step", "two_body", "launch", "built_in"})

    def test_without_a_list(self) -> None:
        self.assertEqual(verdicts(self.plugin(VERLET, "listless", "check", "alloy", *FORCES)), ["pass", "pass"])

    def test_what_it_does_not_cover_is_skipped_by_name(self) -> None:
        for kind, case, saying in (("", "wide-pme-ljpme", "has no LJ-PME"), ("", "alloy", "provides nothing"),
                                   ("verlet", "alkane-364", "takes MDG_VERLET_LIST")):
            with self.subTest(case):
                record = self.plugin(TRICKS, kind, "check", case, *FORCES, *MIXED, status=SKIPPED)
                self.assertIn(saying, record["checks"][0]["reason"])

    def test_it_may_decline_energies(self) -> None:
        record = self.plugin(TRICKS, "declines", "check", *WATER, *FORCES, *MIXED)
        self.assertIn("atom_virial", str(record["checks"][0]))

    def test_work_outside_the_graph_is_refused(self) -> None:
        for kind, saying in (("stray", "force"), ("unjoined", "must join each stream"),
                             ("waits", "may not allocate or wait")):
            with self.subTest(kind):
                record = self.plugin(TRICKS, kind, "check", *WATER, *FORCES, *MIXED, status=1)
                self.assertIn(saying, record["checks"][0]["reason"])


class Timing(PluginTest):
    def bench(self, kind: str, atoms: int, status: int = 0) -> Any:
        return self.plugin(TRICKS, kind, "bench", "water-pme", "--atoms", atoms, *FORCES, *MIXED, "--time-limit", 0.5,
                           status=status)

    def test_neither_a_cache_nor_another_stream_gains(self) -> None:
        plain = self.bench("", 5184)
        self.assertEqual(timed(plain), {"step", "nonbonded", "prune", "launch", "built_in"})
        self.assertEqual([check["status"] for check in plain["checks"]], ["pass", "pass"])
        for kind in ("caches", "forks"):
            with self.subTest(kind):
                self.assertGreater(microseconds(self.bench(kind, 5184), "launch"), 0.8 * microseconds(plain, "launch"))

    def test_idling_in_a_timed_batch_fails(self) -> None:
        record = self.bench("tires", 648, status=1)
        self.assertEqual([check["status"] for check in record["checks"]], ["pass", "fail"])
        self.assertIn("timed call", record["checks"][1]["reason"])
        self.assertEqual(timed(record), set())


if __name__ == "__main__":
    probe = subprocess.run([PROGRAM, "eval", "cluster", "--backend", "gpu"], capture_output=True, check=False)
    if probe.returncode == SKIPPED:
        print("there is no GPU")
        sys.exit(SKIPPED)
    unittest.main()
