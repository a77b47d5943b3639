"""Runs that a signal ends. A terminal signals the whole process group, and `kill` only the program."""

import json
import os
import signal
import subprocess
import time
import unittest
from collections.abc import Callable
from pathlib import Path

from support.faults import GATED, HUNGRY, NIGHTLY, SMALL, FaultTest, living, verdicts

ENDLESS = f"check {GATED} --gate energy --energy-steps 1000000000"
WAITING = f"check silicon --atoms 64,216 --threads 1 --gate forces --backend {HUNGRY}"
STOPPED = [("64/forces", "pass"), ("64/energy", "fail")]
WAYS = ((os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM), (os.killpg, signal.SIGHUP))
# It has a child of its own, and neither minds a signal.
STUBBORN = "trap '' INT TERM HUP; sleep 600 & : > \"$STARTED\"; wait"


class Signals(FaultTest):
    def setUp(self) -> None:
        super().setUp()
        self.started = self.folder / "started"
        self.environment |= {"STARTED": str(self.started), "HUNGRY": "waiting"}
        # The tests themselves may run under nohup.
        self.addCleanup(signal.signal, signal.SIGHUP, signal.signal(signal.SIGHUP, signal.SIG_DFL))

    def wait_until(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + 60
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)

    def start_to_stand_in(self, line: str) -> "subprocess.Popen[str]":
        self.started.unlink(missing_ok=True)
        process = self.start(line)
        self.wait_until(self.started.exists)
        return process

    def stop(self, process: "subprocess.Popen[str]", send: Callable[[int, int], None] = os.killpg,
             number: signal.Signals = signal.SIGINT) -> str:
        """Returns the standard output."""
        send(process.pid, number)
        output, messages = process.communicate(timeout=20)
        self.assertEqual(process.returncode, 128 + number, messages)
        self.assertTrue(messages.endswith(f"mdgauge: stopped by {number.name}\n"), messages)
        self.wait_until(lambda: not living(process.pid))
        return output

    def test_a_whole_record_is_not_replaced_by_part_of_one(self) -> None:
        before = self.old.read_text()
        for way in WAYS:
            output = self.stop(self.start(f"{ENDLESS} --out {self.old} --json", until="64/energy"), *way)
            beside = self.old.with_name("a.cut-short.json")
            self.assertEqual((verdicts(beside.read_text()), verdicts(output)), (STOPPED, STOPPED))
            self.assertEqual(self.old.read_text(), before)
            beside.unlink()

    def test_with_nothing_finished_nothing_is_written(self) -> None:
        for line in ("check silicon --atoms 32768 --threads 1 --out new/a.json", "check --self-test --threads 1"):
            self.assertEqual(self.stop(self.start(line, until=" s] ")), "")
        self.assertFalse((self.folder / "new").exists())

    def test_a_child_that_the_signal_ends_is_not_blamed(self) -> None:
        for way in WAYS[:2]:
            process = self.start(f"{WAITING} --json", until="waiting for memory")
            self.assertEqual([row.get("reason") for row in json.loads(self.stop(process, *way))["checks"]],
                             [None, "the run was stopped here"])
        process = self.start(f"bench {GATED} --processes 2 --time-limit 600 --json", until="in 2 processes")
        self.wait_until(lambda: len(living(process.pid)) == 2)
        self.assertEqual(json.loads(self.stop(process))["checks"][-1]["reason"], "the run was stopped here")

    def test_an_engine_and_its_folder_go(self) -> None:
        self.stand_in("lmp", STUBBORN)
        process = self.start_to_stand_in(f"peers {GATED}")
        self.assertEqual(len(list(self.temporary.iterdir())), 1)
        self.assertIn("1 passed", self.stop(process))

    def test_shrinking_does_not_lose_the_failure(self) -> None:
        self.stand_in("lmp", STUBBORN)
        (self.folder / "forces").write_text("".join(f"{n} 1.00000 0.00000 0.00000\n" for n in range(1, 65)))
        output = self.stop(self.start_to_stand_in(f"verify {SMALL} --forces forces --shrink --json"))
        self.assertEqual(verdicts(output), [("64/forces", "fail")])

    def test_while_drawing_the_old_report_stays_and_the_record_is_filed_once(self) -> None:
        self.line("report")
        before = self.contents("mdgauge-report")
        self.stand_in("gnuplot", STUBBORN)
        self.stop(self.start_to_stand_in("report"), os.kill, signal.SIGTERM)
        self.assertIn("PASSED", self.stop(self.start_to_stand_in(NIGHTLY)))
        self.assertEqual(self.contents("mdgauge-report"), before)
        (filed,) = (self.folder / "results/box").glob("*.json")
        self.assertNotIn("cut_short", filed.read_text())

    def test_simulate_prints_its_log_so_far(self) -> None:
        process = self.start(f"simulate {SMALL} --steps 1000000000 --every 1 --json")
        # The 14th field counts hundredths of a second on the CPU.
        self.wait_until(lambda: int(Path(f"/proc/{process.pid}/stat").read_text().split()[13]) > 20)
        result = json.loads(self.stop(process))
        self.assertEqual((result["cut_short"], result["log"][-1]["step"]), (True, len(result["log"]) - 1))

    def test_two_signals_at_once_lose_nothing(self) -> None:
        process = self.start(f"{ENDLESS} --out new.json", until="64/energy")
        os.kill(process.pid, signal.SIGINT)
        os.kill(process.pid, signal.SIGTERM)
        self.assertIn(process.wait(20), (130, 143))
        self.assertEqual(verdicts((self.folder / "new.json").read_text()), STOPPED)

    def test_a_second_signal_ends_a_program_whose_output_is_stuck(self) -> None:
        reader, writer = os.pipe2(os.O_NONBLOCK)
        self.addCleanup(os.close, reader)
        os.write(writer, bytes(1 << 22))
        os.set_blocking(writer, True)
        process = self.start(f"{WAITING} --out new.json", until="waiting for memory", stdout=writer)
        os.close(writer)
        os.killpg(process.pid, signal.SIGINT)
        self.wait_until((self.folder / "new.json").exists)
        os.killpg(process.pid, signal.SIGINT)
        self.assertIn("stopped by SIGINT; saving did not finish", process.communicate(timeout=20)[1])
        self.assertEqual(process.returncode, 130)

    def test_a_named_pipe_without_a_reader_does_not_hold_the_record(self) -> None:
        os.mkfifo(self.folder / "pipe")
        self.stop(self.start(f"{ENDLESS} --out pipe", until="64/energy"))
        (rescued,) = self.temporary.iterdir()
        self.assertEqual(verdicts(rescued.read_text()), STOPPED)
        rescued.unlink()

    def test_nohup_is_obeyed(self) -> None:
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        process = self.start(ENDLESS, until="64/energy")
        os.killpg(process.pid, signal.SIGHUP)
        self.stop(process, os.kill, signal.SIGTERM)


if __name__ == "__main__":
    unittest.main()
