"""What nightly keeps reporting, what --accept does, and runs in which everything is skipped.

test_baseline.c has the finer rules, on made-up records. These nights are real, so their threshold is far above any
noise.
"""

import json
import shutil
import unittest
from pathlib import Path
from typing import Any

from support.faults import SMALL, FaultTest
from support.program import PROGRAM
from support.records import FORCES, check, steady, write_record

PLUGIN = f"{SMALL} --backend changed.so --gate forces"
NIGHT = f"nightly {PLUGIN} --time-limit 0.02 --machine box --threshold 500 --recent 1"
ACCEPT = "nightly --accept --machine box --threshold 500"
# There are no stored answers for a file of one's own.
SKIPPED = f"{SMALL} --backend ref --gate known"


class Nights(FaultTest):
    def setUp(self) -> None:
        super().setUp()
        shutil.copy(PROGRAM.parent / "tests/plugins/changed.so", self.folder)
        self.environment["CUDA_VISIBLE_DEVICES"] = ""

    def night(self, status: int, options: str = "", repeats: int = 1, scale: float = 1) -> Any:
        self.environment |= {"REPEATS": str(repeats), "FORCE_SCALE": str(scale)}
        return self.json(*f"{NIGHT} {options}".split(), status=status).get("comparison")

    def filed(self) -> list[Path]:
        return sorted((self.folder / "results/box").glob("2*.json"))

    def summary(self) -> str:
        return (self.folder / "mdgauge-report/comparison.md").read_text()

    def test_a_slowdown_stays_until_it_is_accepted(self) -> None:
        self.night(0)
        for _ in range(2):
            self.assertEqual(self.night(1, repeats=100)["status"], "fail")
        records = {path: path.read_bytes() for path in self.filed()}
        self.assertIn("Accepted: ", self.line(ACCEPT).stdout)
        self.assertEqual({path: path.read_bytes() for path in self.filed()}, records)
        self.night(0, repeats=100)
        Path(f"{self.filed()[2]}.accepted").unlink()
        self.night(1, repeats=100)

    def test_failed_nights_are_not_accepted_and_push_nothing_out(self) -> None:
        self.night(0)
        self.night(1, scale=1.01)
        self.assertIn("a failed check cannot be accepted", self.line(ACCEPT, status=1).stderr)
        self.night(1, "--accept", scale=1.01)
        self.night(1, repeats=100)
        self.assertIn("slower", self.summary())
        self.assertTrue(self.night(0, "--accept", repeats=100)["accepted"])

    def test_vanished_rows_stay_until_they_are_accepted(self) -> None:
        write_record(self.folder / "results/box/old.json", steady(FORCES, 10), date="2020-01-01")
        for _ in range(2):
            timings = self.night(4, "--processes 1")["timings"]
            self.assertEqual([(row["name"], row["outcome"]) for row in timings if row["unknown"]],
                             [(FORCES, "vanished")])
        self.assertIn("COULD NOT TELL", self.summary())
        self.assertIn(f"{FORCES} has vanished", (self.folder / "mdgauge-report/index.html").read_text())
        self.line(ACCEPT)
        self.assertNotIn(FORCES, json.dumps(self.json(*f"{NIGHT} --processes 1".replace("500", "10000").split())))

    def test_a_gpu_that_is_gone(self) -> None:
        write_record(self.old, steady(FORCES, 10), date="2020-01-01")
        run = f"nightly {SMALL} --gate forces --processes 1 --time-limit 0.01 --threshold 10000"
        mark = self.old.with_name(".other-machine")
        mark.touch()
        self.line(f"{run} --backend gpu", status=77)
        mark.unlink()
        self.line(f"{run} --backend gpu --machine another", status=77)
        for options in ("--backend gpu", "", ""):
            self.assertIn("the folder 'old' has records of one, A GPU", self.line(f"{run} {options}", status=4).stdout)
        self.line("nightly --accept --threshold 10000")
        self.line(run)

    def test_a_skipped_night_is_not_filed(self) -> None:
        write_record(self.folder / "results/box/old.json", [], [check("mine-64/known/ref/double")], date="2020-01-01")
        self.line(f"nightly {SKIPPED} --machine box --accept", status=1)
        self.assertIn("now skipped", self.summary())
        self.assertEqual({path.name for path in (self.folder / "results/box").iterdir()}, {".lock", "old.json"})

    def test_what_cannot_be_accepted(self) -> None:
        self.refused(*ACCEPT.split(), saying="results/box has no night to accept")
        self.refused(*ACCEPT.split(), "--shard", "1/2", saying="a whole night")
        write_record(self.folder / "results/box/cut.json", [], [check(status="fail")], cut_short=True)
        self.assertIn("nothing is accepted", self.line(ACCEPT, status=1).stderr)
        write_record(self.folder / "results/box/open.json", [], [check(status="unknown")], date="2026-01-02")
        self.line(ACCEPT, status=4)
        self.assertEqual([path.name for path in self.folder.rglob("*.accepted")], ["open.json.accepted"])

    def test_a_skipped_run_replaces_no_record(self) -> None:
        self.line(f"check {SKIPPED} --out skipped.json", status=77)
        self.line(f"check {SKIPPED} --out skipped.json --label again", status=77)
        self.assertIn("again", (self.folder / "skipped.json").read_text())
        sizes = [size["atoms"] for case in self.json("list")["cases"] for size in case["sizes"]
                 if "quick" in size["suites"]]
        self.line(f"suite --backend ref --threads 1 --shard {sizes.index(min(sizes)) + 1}/{len(sizes)} --out page")
        self.line(f"merge {self.old} --out page/whole.json")
        before = self.contents("page")
        for line in (f"check {SKIPPED} --out page/record.json", f"bench {SKIPPED} --shard 2/2 --out page/whole.json",
                     "merge skipped.json --out page/record.json", "suite --backend gpu --out page",
                     f"nightly {SKIPPED} --machine box --out page"):
            with self.subTest(line):
                self.line(line, status=77)
                self.assertEqual(self.contents("page"), before)

    def test_a_skipped_shard_replaces_an_earlier_one(self) -> None:
        self.line(f"check {PLUGIN} --shard 1/2 --out 1.json")
        self.line(f"check {SKIPPED} --shard 1/2 --out 1.json", status=77)
        self.assertEqual([row["status"] for row in json.loads((self.folder / "1.json").read_text())["checks"]],
                         ["skip"])


if __name__ == "__main__":
    unittest.main()
