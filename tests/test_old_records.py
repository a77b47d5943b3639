"""A record of each format version, as the program of that time wrote it, must open whole. Never edit those files."""

import json
import unittest

from support.program import SOURCE, ProgramTest

STORED = sorted((SOURCE / "tests/data/records").glob("format-*.json"))


class OldRecords(ProgramTest):
    def test_the_present_version_has_its_record(self) -> None:
        written = self.json("check", "narrow-2", "--gate", "forces", "--backend", "ref")["context"]["format_version"]
        self.assertEqual([json.loads(path.read_text())["context"]["format_version"] for path in STORED],
                         list(range(1, written + 1)))

    def test_nothing_is_lost(self) -> None:
        for path in STORED:
            stored, opened = json.loads(path.read_text()), self.json("merge", path, "--out", "copy.json")
            for part in "checks", "benchmarks", "series":
                self.assertCountEqual(opened[part], stored[part], part)
            self.assertEqual({key: opened["context"][key] for key in stored["context"]}, stored["context"])

    def test_they_are_compared_and_reported(self) -> None:
        for path in STORED:
            self.mdgauge("compare", path, path)
            self.mdgauge("report", path, "--out", "report")
            case = json.loads(path.read_text())["benchmarks"][0]["run_name"].split("/")[0]
            self.assertIn(case, (self.folder / "report/index.html").read_text())


if __name__ == "__main__":
    unittest.main()
