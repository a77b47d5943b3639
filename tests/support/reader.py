"""Doing what the manual says."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from support.pages import GPUS, Block, blocks, pages
from support.program import PROGRAM, SOURCE, ProgramTest

# Commands that reach past the scratch folder.
OUTSIDE = re.compile(r"\b(sudo|apt|apt-get|systemctl|loginctl|sbatch|git)\b|--slurm|\./run\b")

# The reader's own files, which the examples name, are those in tests/data/manual and these from datasets.
OWN_FILES = {"silicon.in": "silicon/silicon.in", "Si.sw": "silicon/Si.sw",
             "run.gro": "ensemble/conf.gro", "run.top": "ensemble/topol.top",
             "protein.gro": "ensemble/conf.gro", "protein.top": "ensemble/topol.top"}


class Reader(ProgramTest):
    """Runs a page's blocks in order, in one folder. That is the reader's home, and looks like a built checkout."""

    def furnish(self, home: Path) -> None:
        for name in ("datasets", "examples", "include", "plots", "results"):
            shutil.copytree(SOURCE / name, home / name)
        shutil.copytree(SOURCE / "tests/data/manual", home, dirs_exist_ok=True)
        for name, source in OWN_FILES.items():
            shutil.copy(SOURCE / "datasets" / source, home / name)
        (home / "build").mkdir()
        (home / "build" / "mdgauge").symlink_to(PROGRAM)
        (home / ".local").symlink_to(self.folder / "prefix")

    def has(self, need: str) -> bool:
        if need in GPUS:
            return sum(device["backend"] == "gpu" for device in self.json("list")["devices"]) >= GPUS[need]
        return bool(shutil.which(need))

    def obey(self, block: Block, home: Path) -> None:
        self.assertNotRegex(block.text, OUTSIDE, "mark this block as never to be run")
        if lacking := [need for need in block.needs if not self.has(need)]:
            self.skipTest(f"{block.where} needs {' and '.join(lacking)}")
        path = f"{home / 'build'}{os.pathsep}{os.environ['PATH']}"
        done = subprocess.run(["bash", "-euo", "pipefail", "-c", block.text], cwd=home, stdin=subprocess.DEVNULL,
                              env={**self.environment, "HOME": str(home), "PATH": path}, capture_output=True,
                              encoding="utf-8", errors="replace", check=False)
        self.assertIn(done.returncode, block.statuses, f"{block.text}\n{done.stdout[-1500:]}\n{done.stderr[-1500:]}")

    def follow(self, slow: bool) -> None:
        """The quick blocks of every page; or every block that may be run, of the pages that have a slow one."""
        subprocess.run(["cmake", "--install", PROGRAM.parent, "--prefix", self.folder / "prefix"], check=True,
                       stdout=subprocess.DEVNULL)
        count = 0
        for number, page in enumerate(pages(SOURCE)):
            chosen = [block for block in blocks(page) if block.language == "sh" and not block.never]
            if not any(block.slow == slow for block in chosen):
                continue
            home = self.folder / str(number)
            self.furnish(home)
            for block in chosen:
                if slow or not block.slow:
                    count += 1
                    with self.subTest(block.where):
                        self.obey(block, home)
        self.assertGreater(count, 0)
