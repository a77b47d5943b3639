"""mdgauge history, on made-up nights."""

import random
import unittest
from datetime import datetime, timedelta, timezone
from typing import Any, Callable

from support.program import ProgramTest
from support.records import FORCES, check, steady, write_record


class History(ProgramTest):
    def nights(self, level: Callable[[int], float], machine: str = "gpu") -> None:
        """Sixty nights with 1% noise, in files whose names are not in the order of their dates."""
        noise = random.Random(7)
        for night in range(60):
            date = datetime(2026, 1, 1, 2, tzinfo=timezone.utc) + timedelta(days=night)
            write_record(self.folder / "results" / machine / f"{night * 7 % 60}.json",
                         steady(FORCES, 10 * level(night) * noise.gauss(1, 0.01)), [check(rms_error=1e-6)],
                         date=date.isoformat(), commit=f"c{night}", driver="2" if night >= 37 else "1")

    def changes(self) -> Any:
        return self.json("history", "results/gpu")["machines"][0]["changes"]

    def test_a_step_is_found_at_its_night_with_what_else_changed(self) -> None:
        self.nights(lambda night: 1.05 if night >= 37 else 1)
        [step] = self.changes()
        self.assertEqual((step["name"], step["kind"], step["before"]["commit"], step["after"]["commit"]),
                         (FORCES, "step", "c36", "c37"))
        self.assertAlmostEqual(step["ratio"], 1.05, delta=0.01)
        self.assertEqual(step["changed"], {"driver": ["1", "2"]})
        self.assertRegex(self.mdgauge("history").stdout, r"c36 +2026-02-07 +c37 +driver 1 -> 2")

    def test_it_says_what_was_accepted_and_what_the_latest_night_left_open(self) -> None:
        self.nights(lambda night: 1.05 if night >= 37 else 1)
        for night, accepted in ((36, False), (40, True)):
            (self.folder / f"results/gpu/{night * 7 % 60}.json.accepted").touch()
            self.assertEqual([step["accepted"] for step in self.changes()], [accepted])
        for day in (1, 2, 3):
            write_record(self.folder / f"results/gpu/late{day}.json", [], [check(status="unknown", rms_error=1)],
                         date=f"2026-04-0{day}")
        self.assertRegex(self.mdgauge("history").stdout, r"(?s)in time, accepted.*1 change.*0 failed and 1 could not")

    def test_a_flat_series_has_none_even_with_an_odd_night(self) -> None:
        self.nights(lambda night: 1)
        self.assertEqual(self.changes(), [])
        self.nights(lambda night: 1.5 if night in (0, 20, 59) else 1)
        self.assertEqual(self.changes(), [])

    def test_creep(self) -> None:
        self.nights(lambda night: 1 + 0.001 * night)
        [creep] = self.changes()
        self.assertEqual(creep["kind"], "creep")
        self.assertAlmostEqual(creep["ratio"], 1.059, delta=0.015)

    def test_a_damaged_record_is_named_and_passed_over(self) -> None:
        self.nights(lambda night: 1.05 if night >= 37 else 1)
        (self.folder / "results/gpu/7.json").write_text('{"context": {')
        write_record(self.folder / "results/gpu/14.json", [], date="yesterday")
        done = self.mdgauge("history")
        self.assertRegex(done.stderr, r"14\.json: context\.date[^\n]*\n.*7\.json:1: not valid JSON")
        self.assertIn("1 change in 2 series over 58 records", done.stdout)

    def test_each_machine_is_on_its_own(self) -> None:
        self.nights(lambda night: 1, "a")
        self.nights(lambda night: 2, "b")
        self.assertEqual([machine["changes"] for machine in self.json("history")["machines"]], [[], []])

    def test_no_records(self) -> None:
        self.refused("history", saying="results: cannot read")
        self.refused("history", ".", saying="no record")


if __name__ == "__main__":
    unittest.main()
