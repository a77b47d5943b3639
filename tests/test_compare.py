"""compare, bench --processes, --against and --bisect, --shard and merge."""

import json
import subprocess
import unittest
from pathlib import Path
from typing import Any

from support.program import ProgramTest
from support.records import FORCES, check, scale_times, steady, timing, write_record

STEP = "silicon-32768/step/gpu/mixed"
SMALL = ("silicon", "--atoms", 64, "--backend", "ref", "--threads", 1, "--gate", "forces")
BENCH = ("bench", *SMALL, "--time-limit", 0.02)
COMPARE_PY = Path("/usr/share/benchmark/compare.py")


def outcomes(rows: list[dict[str, Any]]) -> dict[str, str]:
    return {row["name"]: row["outcome"] for row in rows}


class Compare(ProgramTest):
    def compare(self, old: Any, new: Any, *options: object, status: int = 0, checks: Any = (None, None),
                **context: Any) -> Any:
        write_record(self.folder / "old.json", old, checks[0])
        write_record(self.folder / "new.json", new, checks[1], **context)
        return self.json("compare", "old.json", "new.json", *options, status=status)

    def test_three_per_cent_is_flagged_in_its_own_row(self) -> None:
        result = self.compare(steady(FORCES, 10) + steady(STEP, 16), steady(FORCES, 10.3) + steady(STEP, 16), status=1)
        self.assertEqual(outcomes(result["timings"]), {FORCES: "slower", STEP: "same"})
        row = result["timings"][0]
        self.assertAlmostEqual(row["ratio"], 1.03, 4)
        self.assertAlmostEqual(row["rank_p"], 1 / 252, 4)
        # Student's t for 8 degrees of freedom and 0.5% is 3.355, and the noise's deviation is 0.335%.
        self.assertAlmostEqual(row["interval"][1] / row["ratio"] - 1, 3.355 * 0.003347 * 0.4**0.5, delta=1e-4)
        self.assertEqual((result["regressions"], result["warnings"]), (1, []))

    def test_what_raises_no_alarm(self) -> None:
        for rows, outcome in ((steady(FORCES, 10.1), "same"), (steady(FORCES, 9), "faster"),
                              (timing(FORCES, [10, 10.01, 9.99, 10.02, 30]), "same")):
            self.assertEqual(outcomes(self.compare(steady(FORCES, 10), rows)["timings"]), {FORCES: outcome})
        self.compare(steady(FORCES, 10), steady(FORCES, 10.3), "--threshold", 5)

    def test_noise_that_could_hide_a_slowdown_is_no_pass(self) -> None:
        for times in ([9, 10, 11, 12, 13], [20], [6, 8, 10, 12, 15]):
            result = self.compare(steady(FORCES, 10), timing(FORCES, times), status=4)
            self.assertEqual((outcomes(result["timings"]), result["status"]), ({FORCES: "unsure"}, "unknown"))
        self.compare(steady(FORCES, 10) + steady(STEP, 16), timing(FORCES, [20]) + steady(STEP, 17), status=1)

    def test_a_check_that_could_not_tell(self) -> None:
        unknown, timed = check(status="unknown", reason="no pair is in range"), FORCES.replace("forces", "timing")
        for old in ([check(), check(timed)], [unknown]):
            result = self.compare([], [], checks=(old, [unknown, check(timed, "skip")]), status=4)
            self.assertEqual((outcomes(result["checks"])[FORCES], result["regressions"]), ("could not tell", 0))
        for options in ((), ("--markdown",)):
            text = self.mdgauge("compare", "old.json", "new.json", *options, status=4).stdout
            self.assertRegex(text, r"(?s)no pair is in range.*COULD NOT TELL: 1 could not tell")
        self.compare([], [], checks=([unknown], [check()]))
        self.compare([], [], checks=([unknown], [check(status="fail")]), status=1)

    def test_rows_that_may_be_absent(self) -> None:
        others = [check(FORCES.replace("forces", "timing")), check("a-8/warm-up/ref/double", "fail"),
                  check("shard2/missing", "fail")]
        self.compare([], [], checks=([check(), *others], [check()]))
        old = steady(STEP, 16) + steady(STEP.replace("step", "search"), 1, stage="list")
        self.compare(old, steady(STEP, 16, peak_host_bytes=1))
        self.compare(old, steady(STEP, 16, peak_host_bytes=1, list_life=20), status=4)

    def test_an_outlier_does_not_hide_a_slowdown(self) -> None:
        self.compare(timing(FORCES, [10, 10.01, 9.99, 10.02, 30]), steady(FORCES, 11), status=1)

    def test_accuracy(self) -> None:
        energy, bonds = "water-648/energy/gpu/mixed", "water-648/constraints/gpu/mixed"
        pair = "cluster-2/forces/gpu/mixed"
        for old, new, status in ((check(rms_error=1e-6), check(rms_error=3e-6), 1),
                                 (check(rms_error=1e-6), check(rms_error=1.5e-6), 0),
                                 (check(pair, rms_error=1e-7), check(pair, rms_error=5e-7), 0),
                                 (check(energy, drift=1e-5, drift_interval=1e-5),
                                  check(energy, drift=-9e-5, drift_interval=1e-5), 1),
                                 (check(energy, drift=1e-7, drift_interval=1e-5),
                                  check(energy, drift=1e-5, drift_interval=1e-5), 0),
                                 (check(bonds, value=1e-6), check(bonds, value=1e-5), 1),
                                 (check(), check(status="fail"), 1), (check(), check(status="skip"), 1),
                                 (check(status="fail"), check(), 0)):
            with self.subTest(old=old, new=new):
                self.compare([], [], checks=([old], [new]), status=status)

    def test_vanished_rows_and_doubtful_records_are_called_out(self) -> None:
        result = self.compare(steady(FORCES, 10) + steady(STEP, 16), steady(FORCES, 10, throttled=True, processes=None),
                              checks=([check()], []), gpu="Another GPU", status=4)
        self.assertEqual(outcomes(result["timings"])[STEP], "vanished")
        self.assertEqual(outcomes(result["checks"]), {FORCES: "vanished"})
        self.assertEqual(result["changed"], {"gpu": ["A GPU", "Another GPU"]})
        text = self.mdgauge("compare", "old.json", "new.json", status=4).stdout
        for words in ("vanished", "different hardware", "throttled", "no spread between processes"):
            self.assertIn(words, text)

    def test_markdown_keeps_a_name_as_text(self) -> None:
        self.compare(steady("a|b-8/step/ref/double", 1), steady("a|b-8/step/ref/double", 2), status=1)
        text = self.mdgauge("compare", "old.json", "new.json", "--markdown", status=1).stdout
        self.assertIn("a\\|b", text)
        self.assertIn("REGRESSION: 1 slower", text)

    def test_bad_input(self) -> None:
        self.compare(steady(FORCES, 1), steady(STEP, 1), checks=([], []), status=2)
        (self.folder / "new.json").write_text("{")
        self.refused("compare", "old.json", "new.json", saying="new.json:1: not valid JSON")
        self.refused("compare", "old.json", saying="needs OLD NEW")


class RealRecords(ProgramTest):
    def test_each_repetition_is_a_process(self) -> None:
        record = self.json(*BENCH, "--processes", 3, "--scaling")
        medians = {row["run_name"]: row for row in record["benchmarks"] if row.get("aggregate_name") == "median"}
        self.assertLessEqual({f"silicon-64/{part}" for part in ("step/ref/double", "forces/ref/double",
                                                                "step/ref/double/threads=1")}, set(medians))
        self.assertEqual([(row["processes"], row["repetitions"]) for name, row in medians.items() if "/step/" in name],
                         [(3, 3)] * 2)
        self.assertEqual(len(record["checks"]), len(self.json("check", *SMALL)["checks"]))

    def test_bisect(self) -> None:
        self.mdgauge(*BENCH, "--out", "old.json")
        old = self.folder / "old.json"
        bisect = ("bench", *SMALL[3:], "--time-limit", 0.02, "--against", old, "--bisect")
        scale_times(old, 1e4)
        self.assertEqual(self.json(*bisect)["comparison"]["timings"][0]["outcome"], "faster")
        scale_times(old, 1e-12)
        self.mdgauge(*bisect, status=1)
        record = json.loads(old.read_text())
        record["context"]["cpu"] = "another"
        old.write_text(json.dumps(record))
        self.assertIn("different hardware", self.mdgauge(*bisect, status=125).stderr)
        self.refused(*bisect, "--no-such-option", saying="does not take", status=125)
        old.unlink()
        self.refused(*bisect, saying="cannot read", status=125)

    def test_against_takes_a_part_of_a_record(self) -> None:
        small = "silicon-64/step/ref/double"
        write_record(self.folder / "old.json", steady(small, 1e9) + steady(STEP, 16))
        comparison = self.json(*BENCH, "--against", "old.json", "--out", "new.json")["comparison"]
        self.assertEqual((outcomes(comparison["timings"])[STEP], comparison["status"]), ("vanished", "pass"))
        self.mdgauge("compare", "old.json", "new.json", status=4)

    @unittest.skipUnless(COMPARE_PY.exists(), "Google Benchmark's compare.py is not installed")
    def test_google_benchmark_prints_every_row(self) -> None:
        for name in ("old.json", "new.json"):
            self.mdgauge(*BENCH, "--processes", 5, "--out", name)
        done = subprocess.run(["/usr/bin/python3", COMPARE_PY, "--no-color", "benchmarks", "old.json", "new.json"],
                              cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stderr)
        old, new = ([row["name"] for row in json.loads((self.folder / name).read_text())["benchmarks"]]
                    for name in ("old.json", "new.json"))
        printed = [line.split()[0] for line in done.stdout.splitlines() if line.strip()]
        common = set(old) & set(new)
        self.assertGreaterEqual(len(common), 20)
        for name in common:
            self.assertEqual(printed.count(name), min(old.count(name), new.count(name)), name)


class Merge(ProgramTest):
    def test_shards_make_the_whole_and_a_lost_one_fails(self) -> None:
        run = ("check", "cluster", "--atoms", "2,31,33", "--backend", "ref", "--gate", "forces")
        for shard in (1, 2, 3):
            self.mdgauge(*run, "--shard", f"{shard}/3", "--out", f"{shard}.json")
        part = self.json("merge", "1.json", "3.json", "--out", "part.json", status=1)
        self.assertEqual([row["name"] for row in part["checks"] if row["status"] == "fail"], ["shard2/missing"])
        whole = self.json("merge", "part.json", "2.json", "--out", "whole.json")
        self.assertCountEqual(outcomes_of(whole), outcomes_of(self.json(*run)))
        self.refused("merge", "part.json", "1.json", "--out", "x.json", saying="both hold shard 1")
        self.mdgauge(*run, "--shard", "4/4", "--out", "empty.json", status=77)
        self.refused("merge", "1.json", "empty.json", "--out", "x.json", saying="different runs")
        for shard in ("0/2", "3/2", "1", "1/", "a/b", "1/2x"):
            self.refused(*run, "--shard", shard, saying="is not I/N")

    def test_a_pass_does_not_hide_a_check_that_could_not_tell(self) -> None:
        for status in ("pass", "unknown", "fail"):
            write_record(self.folder / status, [], [check(status=status)])
        for names, kept, status in (("pass unknown", "unknown", 4), ("unknown pass", "unknown", 4),
                                    ("unknown fail", "fail", 1)):
            merged = self.json("merge", *names.split(), "--out", "x.json", status=status)
            self.assertEqual(outcomes_of(merged), [(FORCES, kept)])

    def test_records_that_are_not_shards(self) -> None:
        write_record(self.folder / "a.json", steady(FORCES, 10), date="2026-01-02T00:00:00Z")
        write_record(self.folder / "b.json", steady(STEP, 16), [check(status="fail", reason="it is wrong")])
        merged = self.json("merge", "a.json", "b.json", "--out", "ab.json", status=1)
        self.assertEqual({row["run_name"] for row in merged["benchmarks"]}, {FORCES, STEP})
        self.assertEqual((outcomes_of(merged), merged["context"]["date"][:10]), ([(FORCES, "fail")], "2026-01-01"))
        for context, saying in (({"gpu": "Another"}, "same device"), ({"kernel_hash": "0"}, "same kernels"),
                                ({"devices": 1}, "c.json: context.devices is not a list"),
                                ({}, "so does a record before it")):
            write_record(self.folder / "c.json", steady(FORCES, 10), **context)
            self.refused("merge", "a.json", "c.json", "--out", "x.json", saying=saying)
        self.assertFalse((self.folder / "x.json").exists())


def outcomes_of(record: Any) -> list[tuple[str, str]]:
    return [(row["name"], row["status"]) for row in record["checks"]]


if __name__ == "__main__":
    unittest.main()
