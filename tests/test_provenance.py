"""A record's label and hashes, and what resuming, compare and merge make of them."""

import hashlib
import json
import os
import shutil
import signal
import subprocess
import unittest
from pathlib import Path
from typing import Any

from support.faults import GATED, HUNGRY, NIGHTLY, SMALL, FaultTest
from support.program import PROGRAM, SOURCE


def sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


class Provenance(FaultTest):
    def context(self, line: str) -> Any:
        return self.json(*line.split())["context"]

    def change(self, name: str) -> None:
        """Gives a script, a potential or a library other bytes with the same meaning, as a new file."""
        path = self.folder / name
        content = path.read_bytes()
        path.unlink()
        path.write_bytes(content + b"\n# more\n")

    def test_a_lammps_case_and_a_plugin(self) -> None:
        (self.folder / "outer.in").write_text(f"include {self.folder}/mine.in\n")
        context = self.context(f"check outer.in --var n 2 --gate forces --backend {self.folder / HUNGRY} --label fused")
        self.assertEqual(context["inputs"], {"outer-64": [{"file": name, "hash": sha256(self.folder / name)}
                                                          for name in ("outer.in", "mine.in", "Si.sw")]})
        self.assertEqual((context["label"], context["plugin_hash"]), ("fused", sha256(self.folder / HUNGRY)))
        self.assertNotIn(str(self.folder), json.dumps(context))

    def test_a_gromacs_case(self) -> None:
        shutil.copy(SOURCE / "datasets/ensemble/conf.gro", self.folder)
        shutil.copy(SOURCE / "datasets/ensemble/topol.top", self.folder / "all.itp")
        for name, text in {"run.mdp": "rvdw = 0.5\nrcoulomb = 0.5\ncoulombtype = reaction-field\n",
                           "topol.top": '#include "all.itp"\n', "groups.ndx": "[ one ]\n1\n"}.items():
            (self.folder / name).write_text(text)
        [files] = self.context("check run.mdp --index groups.ndx --backend ref --gate forces")["inputs"].values()
        self.assertCountEqual(files, [{"file": name, "hash": sha256(self.folder / name)}
                                      for name in ("run.mdp", "groups.ndx", "topol.top", "all.itp", "conf.gro")])

    def test_verify(self) -> None:
        forces = self.json("eval", "alloy")["forces"]
        (self.folder / "f.txt").write_text("".join("{!r} {!r} {!r}\n".format(*force) for force in forces))
        context = self.context("verify alloy --forces f.txt --label engine")
        self.assertEqual(context["label"], "engine")
        self.assertIn("alloy.sw", json.dumps(context["inputs"]))

    def test_a_pipe_is_read_only_once(self) -> None:
        os.mkfifo(self.folder / "piped.in")
        with subprocess.Popen(["cp", "mine.in", "piped.in"], cwd=self.folder):
            done = self.line(f"nightly {GATED} --time-limit 0.01 --processes 1 --json".replace("mine", "piped"),
                             timeout=120)
        self.assertEqual(json.loads(done.stdout)["context"]["inputs"]["piped-64"][0],
                         {"file": "piped.in", "hash": None})

    def test_compare_and_merge_see_a_change(self) -> None:
        run = f"check {SMALL} --gate forces --backend {HUNGRY}"
        old = self.context(f"{run} --label before --out old.json")
        self.change("Si.sw")
        self.line(f"{run} --out potential.json")
        self.refused("merge", "old.json", "potential.json", "--out", "x.json", saying="from different input files")
        self.change(HUNGRY)
        new = self.context(f"{run} --label after --out new.json")
        self.refused("merge", "potential.json", "new.json", "--out", "x.json", saying="not of the same plug-in")
        self.assertEqual(self.json("compare", "old.json", "new.json")["changed"], {
            "plugin_hash": [old["plugin_hash"], new["plugin_hash"]], "label": ["before", "after"],
            "inputs": [f"Si.sw {side['inputs']['mine-64'][1]['hash'][:12]}" for side in (old, new)]})

    def test_merged_shards_name_all_inputs(self) -> None:
        for shard in (1, 2):
            self.line(f"check {GATED} --atoms 64,512 --shard {shard}/2 --out {shard}.json")
        self.assertEqual(set(self.context("merge 1.json 2.json --out all.json")["inputs"]), {"mine-64", "mine-512"})

    def test_a_run_resumes_only_if_nothing_changed(self) -> None:
        """The plug-in stalls on the second size, and on later runs has too little memory for it."""
        run = f"{NIGHTLY} --atoms 64,512"
        self.environment["HUNGRY"] = "waiting"
        process = self.start(run, until="waiting for memory")
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        del self.environment["HUNGRY"]
        draft = self.folder / "results/box/.unfinished.json"
        originals = {path: path.read_bytes() for path in (draft, self.folder / HUNGRY, self.folder / "Si.sw")}
        for changed, options in ((HUNGRY, ""), ("Si.sw", ""), ("", "--label other"), ("", "")):
            with self.subTest(changed=changed, options=options):
                for path in (self.folder / "results/box").glob("2*.json"):
                    path.unlink()
                for path, content in originals.items():
                    path.write_bytes(content)
                if changed:
                    self.change(changed)
                said = self.line(f"{run} {options}", status=3).stderr
                anew = bool(changed or options)
                self.assertEqual(("resuming" in said, "checking mine-64" in said), (not anew, anew))

    def test_a_change_during_the_run_stops_it(self) -> None:
        shutil.copy(PROGRAM.parent / "tests/plugins/changed.so", self.folder)
        for name in ("changed.so", "Si.sw"):
            self.environment["EDITED"] = name
            done = self.line(f"check {SMALL} --backend changed.so --gate forces --json", status=2)
            self.assertIn(f"{name} changed while the run was under way", done.stderr)
            self.assertTrue(json.loads(done.stdout)["context"]["cut_short"])


if __name__ == "__main__":
    unittest.main()
