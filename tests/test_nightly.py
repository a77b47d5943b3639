"""mdgauge nightly, and runs that a signal ends."""

import fcntl
import json
import signal
import subprocess
import unittest
from pathlib import Path

from support.program import PROGRAM, ProgramTest
from support.records import scale_times

TARGET = ("--backend", "ref", "--threads", 1, "--gate", "forces")
# No real noise passes this threshold.
NIGHTLY = ("nightly", "silicon", *TARGET, "--machine", "box", "--time-limit", 0.02, "--threshold", 10000)


class Nightly(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        # Without gnuplot on the PATH the report leaves out its figures, which have tests of their own.
        self.environment["PATH"] = str(self.folder)

    def filed(self) -> list[Path]:
        return sorted((self.folder / "results/box").glob("[!.]*.json"))

    def start(self, *arguments: object, until: str) -> "subprocess.Popen[str]":
        """Starts the program, and returns when it has said `until`."""
        process = subprocess.Popen([PROGRAM, *map(str, arguments)], cwd=self.folder, env=self.environment, text=True,
                                   stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        assert process.stderr
        self.assertTrue(any(until in line for line in process.stderr), until)
        return process

    def test_it_files_compares_and_reports(self) -> None:
        self.assertIn("no earlier record", self.mdgauge(*NIGHTLY, "--atoms", 64).stderr)
        (self.folder / "results/box/torn.json").write_text("{")
        done = self.mdgauge(*NIGHTLY, "--atoms", 64)
        self.assertIn("No regression", done.stdout)
        self.assertIn("torn.json", done.stderr)
        for path in self.filed()[:2]:
            scale_times(path, 1e-8)
        comparison = self.json(*NIGHTLY, "--atoms", 64, status=1)["comparison"]
        self.assertEqual((comparison["baseline_records"], comparison["between_processes"]), (2, True))
        self.assertIn("REGRESSION", (self.folder / "mdgauge-report/comparison.md").read_text())
        self.assertIn("is slower than before", (self.folder / "mdgauge-report/index.html").read_text())
        self.assertNotIn("slower", self.filed()[2].read_text())

    def test_a_second_run_waits_for_the_first(self) -> None:
        (self.folder / "results/box").mkdir(parents=True)
        with open(self.folder / "results/box/.lock", "w", encoding="ascii") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            runs = [self.start(*NIGHTLY, "--atoms", 64, "--processes", 1, until="waiting") for _ in range(2)]
            self.assertEqual(self.filed(), [])
        self.assertEqual([run.wait() for run in runs], [0, 0])
        self.assertEqual(len(self.filed()), 2)

    def test_a_killed_run_resumes(self) -> None:
        run = (*NIGHTLY, "--atoms", "64,216", "--processes", 2)
        for number in (signal.SIGKILL, signal.SIGTERM):
            process = self.start(*run, until="timing silicon-216")
            process.send_signal(number)
            self.assertNotEqual(process.wait(), 0)
        self.assertEqual(self.filed(), [])
        done = self.mdgauge(*run)
        self.assertIn("after 1 of its 2 cases", done.stderr)
        self.assertNotIn("silicon-64", done.stderr)
        [record] = (json.loads(path.read_text()) for path in self.filed())
        self.assertEqual([row["name"] for row in record["checks"]],
                         [f"silicon-{atoms}/forces/ref/double" for atoms in (64, 216)])
        self.assertFalse({"resume", "cut_short"} & set(record["context"]))

    def test_what_another_run_left_is_filed_not_resumed(self) -> None:
        process = self.start(*NIGHTLY, "--atoms", "64,216", until="timing silicon-216")
        process.kill()
        process.wait()
        self.assertIn("no earlier record", self.mdgauge(*NIGHTLY, "--atoms", 64, "--processes", 1).stderr)
        self.assertEqual([json.loads(path.read_text())["context"].get("cut_short") for path in self.filed()],
                         [True, None])

    def test_a_signal_saves_what_has_finished(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            out = self.folder / f"{number.name}.json"
            process = self.start("check", "silicon", "--atoms", 64, *TARGET, "--gate", "energy", "--energy-steps",
                                 10**9, "--out", out, until="checking silicon-64/energy")
            process.send_signal(number)
            self.assertIn(f"stopped by {number.name}", process.communicate(timeout=60)[1])
            self.assertEqual(process.returncode, 128 + number)
            record = json.loads(out.read_text())
            self.assertEqual([(row["name"].split("/")[1], row["status"]) for row in record["checks"]],
                             [("forces", "pass"), ("energy", "fail")])
            self.assertTrue(record["context"]["cut_short"])

    def test_bad_options(self) -> None:
        self.refused("nightly", "--machine", "../up", saying="slash")
        self.refused("nightly", "--shards", 2, saying="need --slurm")
        self.refused("nightly", "silicon", "--full", saying="only one of")
        self.refused("nightly", "silicon", "--slurm", saying="cannot start sbatch")


if __name__ == "__main__":
    unittest.main()
