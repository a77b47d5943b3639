"""A built-in case whose files the machine lacks is skipped, and is found under $MDGAUGE_TRUTH."""

import json
import shutil
import unittest

from support.program import SKIPPED, SOURCE, ProgramTest


class NeededPotential(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        data = self.folder / "datasets"
        data.mkdir()
        script = (SOURCE / "datasets/eam/copper.in").read_text(encoding="utf-8").replace("Cu_u3.eam", "rare.eam")
        (data / "rare.in").write_text(script, encoding="utf-8")
        case = {"name": "rare", "description": "", "input": "rare.in", "needs": "rare.eam", "size_variable": "n",
                "sizes": [{"value": "2", "atoms": 32, "suites": ["quick"]}]}
        (data / "index.json").write_text(json.dumps({"cases": [case]}), encoding="utf-8")
        self.environment.update(MDGAUGE_DATA=str(self.folder), MDGAUGE_TRUTH=str(self.folder))

    def test_without_the_file(self) -> None:
        (check,) = self.json("check", "--backend", "ref", status=SKIPPED)["checks"]
        self.assertEqual(check["status"], "skip")
        self.assertIn("rare needs rare.eam", check["reason"])
        self.assertEqual(self.mdgauge("applicable").stdout, "")

    def test_with_the_file(self) -> None:
        (self.folder / "lammps-metals").mkdir()
        shutil.copy(SOURCE / "datasets/eam/pure.eam", self.folder / "lammps-metals/rare.eam")
        self.assertEqual(len(self.json("eval", "rare", "--backend", "ref")["forces"]), 32)


class NeededMolecules(ProgramTest):
    def test_each_missing_file_is_named(self) -> None:
        self.environment.update(MDGAUGE_TRUTH=str(self.folder))
        (self.folder / "dhfr").mkdir()
        for missing in ("dhfr.gro", "dhfr.top"):
            (check,) = self.json("check", "dhfr-npt", "--backend", "ref", status=SKIPPED)["checks"]
            self.assertIn(f"set MDGAUGE_TRUTH to a folder that has dhfr/{missing}", check["reason"])
            (self.folder / "dhfr" / missing).touch()


if __name__ == "__main__":
    unittest.main()
