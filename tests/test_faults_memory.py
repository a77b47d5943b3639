"""Lack of memory, on the host and on a device. tests/starved.c stands in for the device."""

import json
import resource
import unittest
from unittest.mock import patch

from support.faults import HUNGRY, SMALL, FaultTest, limit, verdicts
from support.program import PROGRAM

STARVED = PROGRAM.parent / "tests/mdgauge_starved"
TIMING = f"bench {SMALL} --gate forces --time-limit 0.01"
# A command that comes to each entry of the table.
USERS = {"describe_device": TIMING, "measure_ceilings": TIMING, "create": f"eval {SMALL}", "forces": f"eval {SMALL}",
         "set_state": f"check {SMALL} --gate gradient", "get_state": f"simulate {SMALL} --steps 1 --final-state --json",
         "set_owned": f"eval {SMALL} --gpu-split 0.5", "update_list": f"check {SMALL} --gate pairs",
         "visit_pairs": f"check {SMALL} --gate pairs", "leapfrog": f"check {SMALL} --gate energy --energy-steps 36",
         "lincs": "check alkane --atoms 364 --threads 1 --gate constraints",
         "run": f"simulate {SMALL} --steps 1", "observe": f"simulate {SMALL} --steps 1",
         "get_counters": TIMING, "list_kernels": f"{TIMING} --processes 2", "time_kernels": TIMING}
TWO_SIZES = "silicon --atoms 64,216 --threads 1 --gate forces"
STOPPED = [("64/forces", "pass"), ("216/forces", "fail")]


class Device(FaultTest):
    def starved(self, how: str, line: str) -> tuple[str, str]:
        self.environment["STARVED"] = how
        with patch("support.program.PROGRAM", STARVED):
            done = self.line(f"{line} --backend gpu --precision double", status=3)
        return done.stdout, done.stderr

    def test_each_entry(self) -> None:
        for entry, line in USERS.items():
            with self.subTest(entry):
                self.assertIn(f"out of device memory in {entry}", self.starved(f"{entry} 1", line)[1])

    def test_a_warm_up_is_named_for_the_back_end_that_ran_it(self) -> None:
        record = json.loads(self.starved("run 1", "check silicon --atoms 64,21952 --gate forces --json")[0])
        self.assertEqual(record["checks"][-1]["name"], "silicon-21952/warm-up/gpu/double")

    def test_simulate_prints_its_log_so_far(self) -> None:
        result = json.loads(self.starved("run 3", f"simulate {SMALL} --steps 9 --every 1 --json")[0])
        self.assertEqual((len(result["log"]), result["cut_short"]), (3, True))

    def test_a_library_that_aborts(self) -> None:
        messages = self.starved("visit_pairs 1 abort", f"check {SMALL} --gate forces --gate pairs --out new.json")[1]
        self.assertIn("mdgauge: out of host memory", messages)
        self.assertEqual(verdicts((self.folder / "new.json").read_text()),
                         [("64/forces", "pass"), ("64/forces", "pass"), ("64/pairs", "fail")])

    def test_a_plug_in_is_not_called_wrong(self) -> None:
        before = self.old.read_text()
        done = self.line(f"check {TWO_SIZES} --backend {HUNGRY} --out {self.old}", status=3)
        self.assertIn("out of device memory", done.stderr)
        self.assertEqual(verdicts(self.old.with_name("a.cut-short.json").read_text()), STOPPED)
        self.assertEqual(self.old.read_text(), before)

    def test_a_plug_in_that_is_killed_fails_its_check_and_the_run_goes_on(self) -> None:
        self.environment["HUNGRY"] = "killed"
        done = self.line(f"check silicon --atoms 216,64 --gate forces --backend {HUNGRY} --out new.json", status=1)
        self.assertIn("killed by signal 9", done.stdout)
        self.assertEqual(verdicts((self.folder / "new.json").read_text()), [("216/forces", "fail"), ("64/forces", "pass")])


@unittest.skipIf(b"__asan_init" in PROGRAM.read_bytes(), "AddressSanitizer needs more address space than these allow")
class Host(FaultTest):
    def test_a_case_that_is_too_large(self) -> None:
        for line in ("eval silicon --atoms 1000000000", "simulate mine.in --var n 2 --replicate 200 --steps 1",
                     "verify water-pme --replicate 20 --forces mine.in", "nightly silicon --atoms 1000000000"):
            with self.subTest(line):
                done = self.line(f"{line} --threads 1", status=3, preexec_fn=limit(resource.RLIMIT_AS, 200 << 20))
                self.assertIn("mdgauge: out of host memory", done.stderr)

    def test_threads_that_cannot_start_are_no_failed_gate(self) -> None:
        self.environment["OMP_STACKSIZE"] = "1G"
        for line, status in (("eval silicon", 3), (f"bench silicon --against {self.old} --bisect", 125)):
            done = self.line(f"{line} --backend ref --threads 8", status=status,
                             preexec_fn=limit(resource.RLIMIT_AS, 1 << 30))
            self.assertIn("fewer --threads", done.stderr)


if __name__ == "__main__":
    unittest.main()
