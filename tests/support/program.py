"""Running the program under test: the one that $MDGAUGE names, else build/mdgauge."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

SOURCE = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("MDGAUGE", SOURCE / "build" / "mdgauge")).resolve()
SKIPPED = 77


class ProgramTest(unittest.TestCase):
    """Each test runs the program in `folder`, which starts empty, with `environment`."""

    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory(prefix="mdgauge-")
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        # Threads that spin would starve the tests that run beside this one.
        self.environment = {**os.environ, "OMP_WAIT_POLICY": "passive"}

    def mdgauge(self, *arguments: object, status: int = 0, **options: Any) -> "subprocess.CompletedProcess[str]":
        """Runs the program and checks its exit status. `options` go to subprocess.run."""
        command = [str(PROGRAM), *map(str, arguments)]
        options.setdefault("stdout", subprocess.PIPE)
        done = subprocess.run(command, cwd=self.folder, env=self.environment, stdin=subprocess.DEVNULL,
                              stderr=subprocess.PIPE, encoding="utf-8", errors="replace", check=False, **options)
        self.assertEqual(done.returncode, status, f"{command}\n{done.stderr}\n{(done.stdout or '')[-2000:]}")
        return done

    def json(self, *arguments: object, status: int = 0) -> Any:
        """What the program prints with --json. NaN and infinity are not JSON."""
        return json.loads(self.mdgauge(*arguments, "--json", status=status).stdout, parse_constant=self.fail)

    def refused(self, *arguments: object, saying: str, status: int = 2) -> None:
        """The program gives this status and message, and no result."""
        done = self.mdgauge(*arguments, status=status)
        self.assertIn(saying, done.stderr)
        self.assertEqual(done.stdout, "")
