"""Runs on cases that have files. They go through the mdgauge program, so Ctrl-C ends them and not this process."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from . import _home
from ._kernel import Kernel
from ._library import Error, several, text_of
from ._result import Result, Verdict

_VERDICTS: dict[int, Verdict] = {0: "pass", 1: "fail", 4: "unknown", 77: "skip"}
_SINGULARS = {"gates": "gate", "backends": "backend"}


def environment() -> dict[str, str]:
    """A kernel's file runs in this Python."""
    return {**os.environ, "MDGAUGE_PYTHON": os.environ.get("MDGAUGE_PYTHON") or sys.executable}


def _words(option: str, value: Any) -> list[str]:
    flag = "--" + _SINGULARS.get(option, option).replace("_", "-")
    if value is None or isinstance(value, bool):
        return [flag] if value else []
    if option == "var":
        return [word for name, each in value.items() for word in (flag, name, text_of(each))]
    if isinstance(value, Mapping):
        return [f"{flag}={key}={text_of(each)}" for key, each in value.items()]
    values = [text_of(each) for each in several(value)]
    return [f"{flag}={each}" for each in ([",".join(values)] if option == "atoms" else values)]


def _write_kernel(kind: type[Kernel], folder: Path) -> Path:
    """A class from a script or a notebook travels by value, and one from a module by name."""
    import cloudpickle

    try:
        pickled = cloudpickle.dumps(kind)
    except Exception as cause:
        raise Error(f"{kind.__name__} cannot be sent to another process ({cause}); give its file's path") from cause
    path = Path(tempfile.mkdtemp(dir=folder), f"{kind.__name__}.py")
    search = [os.path.abspath(entry) for entry in sys.path]
    path.write_text(f"import pickle, sys\nsys.path[:0] = {search!r}\nkernel = pickle.loads({pickled!r})\n", "utf-8")
    return path


def _follow(messages: Iterable[str], progress: bool) -> tuple[list[str], str]:
    """The notes and the last error. What a kernel prints is passed on."""
    notes, error = [], ""
    for line in messages:
        if line.startswith("note: "):
            notes.append(line.removeprefix("note: ").rstrip())
        elif line.startswith("mdgauge: "):
            error = line.removeprefix("mdgauge: ").rstrip()
        elif progress or not re.match(r"\[ *[\d.]+ s\] ", line):
            sys.stderr.write(line)
    return notes, error


def _execute(words: list[str], progress: bool) -> tuple[int, str, list[str], str]:
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as tables:
        with subprocess.Popen([_home.program(), *words], stdin=subprocess.DEVNULL, stdout=tables,
                              stderr=subprocess.PIPE, env=environment(), encoding="utf-8", errors="replace") as child:
            try:
                notes, error = _follow(child.stderr or (), progress)
            except BaseException:
                child.terminate()  # it ends its own children, and saves what has finished
                child.communicate()
                raise
        tables.seek(0)
        return child.returncode, tables.read(), notes, error


def run_cases(task: str, cases: list[Any], backends: list[Any], progress: bool, options: dict[str, Any]) -> Result:
    with tempfile.TemporaryDirectory(prefix="mdgauge-") as scratch:
        folder = Path(scratch)
        files = [_write_kernel(each, folder) if isinstance(each, type) else each for each in backends]
        own_file = options.pop("out", None)
        record_file = Path(own_file or folder / "record.json")
        pairs = [("backend", files), ("out", record_file), *options.items()]
        words = [word for option, value in pairs for word in _words(option, value)]
        status, tables, notes, error = _execute([task, *words, "--", *map(text_of, cases)], progress)
        if status not in _VERDICTS or (error and status != 77):
            raise Error(error or f"mdgauge ended with status {status}")
        # A run in which everything was skipped may have left an earlier record in the user's file.
        is_ours = record_file.exists() and not (own_file and status == 77)
        record = json.loads(record_file.read_text(encoding="utf-8")) if is_ours else {}
    return Result(_VERDICTS[status], record, tables, [*notes, error] if error else notes)
