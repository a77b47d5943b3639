"""What the tests of faults share: small runs of every command, and a look at what a run leaves behind."""

import json
import os
import resource
import shutil
import signal
import subprocess
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from support.program import PROGRAM, SOURCE, ProgramTest
from support.records import FORCES, steady, write_record

SMALL = "mine.in --var n 2 --threads 1"
GATED = f"{SMALL} --backend ref --gate forces"
HUNGRY = "./hungry.so"
# This plug-in has no ceilings, which take a second to measure.
TIMED = f"{SMALL} --backend {HUNGRY} --gate forces --time-limit 0.01"
NIGHTLY = f"nightly {TIMED} --machine box --processes 1"


def limit(kind: int, value: int) -> Callable[[], None]:
    """For preexec_fn."""
    return lambda: resource.setrlimit(kind, (value, value))


def verdicts(text: str) -> list[tuple[str, str]]:
    """Each check of a record, as ATOMS/GATE and its status."""
    parts = ((row["name"].split("/"), row["status"]) for row in json.loads(text)["checks"])
    return [(f"{name[0].rpartition('-')[2]}/{name[1]}", status) for name, status in parts]


def living(session: int) -> list[str]:
    """The processes of a session, but for those that have ended and wait to be collected."""
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            name, _, rest = path.read_text(errors="replace").rpartition(") ")
            if rest.split()[3:4] == [str(session)] and rest[0] not in "ZX":
                found.append(name)
    return found


def end_session(session: int) -> None:
    if living(session):
        os.killpg(session, signal.SIGKILL)


class FaultTest(ProgramTest):
    """The folder has a case, a plug-in, a record in results/old, and the program's TMPDIR. No test may leave a draft."""

    def setUp(self) -> None:
        super().setUp()
        shutil.copy(SOURCE / "datasets/silicon/silicon.in", self.folder / "mine.in")
        shutil.copy(SOURCE / "datasets/silicon/Si.sw", self.folder)
        shutil.copy(PROGRAM.parent / "tests/plugins" / HUNGRY, self.folder)
        self.old = write_record(self.folder / "results/old/a.json", steady(FORCES, 100, atoms=32768))
        self.temporary = self.folder / "tmp"
        self.temporary.mkdir()
        self.environment |= {"TMPDIR": str(self.temporary), "PATH": f"{self.folder}/bin:{os.environ['PATH']}"}
        self.stand_in("gnuplot", "echo '<svg/>'")

    def tearDown(self) -> None:
        self.assertEqual([*self.folder.rglob(".mdgauge*"), *self.temporary.iterdir()], [])

    def stand_in(self, name: str, script: str) -> None:
        path = self.folder / "bin" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)

    def line(self, line: str, status: int = 0, **options: Any) -> "subprocess.CompletedProcess[str]":
        return self.mdgauge(*line.split(), status=status, **options)

    def contents(self, folder: str) -> dict[Path, bytes]:
        return {path: path.read_bytes() for path in (self.folder / folder).rglob("*") if path.is_file()}

    def start(self, line: str, until: str = "", **options: Any) -> "subprocess.Popen[str]":
        """Starts the program in a session of its own, and returns when it has said `until`."""
        options.setdefault("stdout", subprocess.PIPE)
        process = subprocess.Popen([str(PROGRAM), *line.split()], cwd=self.folder, env=self.environment, text=True,
                                   stderr=subprocess.PIPE, start_new_session=True, **options)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(end_session, process.pid)
        assert process.stderr
        self.assertTrue(not until or any(until in said for said in process.stderr), until)
        return process
