"""The result of a run: its record, and the library's own tables and report of it."""

import json
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from . import _home
from ._library import Error

Verdict = Literal["pass", "fail", "skip", "unknown"]


@dataclass(frozen=True)
class Check:
    name: str  # CASE-ATOMS/GATE/BACKEND/PRECISION, and for a gate's further checks /PART
    status: Verdict
    reason: str  # why, unless it passed
    finding: str  # what the check met that is no fault of the kernel
    details: dict[str, Any] = field(repr=False)  # all its members in the record

    @property
    def gate(self) -> str:
        return self.name.split("/")[1]


@dataclass(frozen=True, repr=False)
class Result:
    """It is true only if it passed. It prints as the command's tables, and shows in a notebook as the report."""

    verdict: Verdict  # "unknown" is "could not tell"
    record: dict[str, Any]  # docs/records.md
    tables: str
    notes: list[str]

    @property
    def passed(self) -> bool:
        """A check passed, and none failed or could not tell."""
        return self.verdict == "pass"

    @property
    def checks(self) -> list[Check]:
        return [Check(check["name"], check["status"], check.get("reason") or "", check.get("finding") or "", check)
                for check in self.record.get("checks", [])]

    @property
    def failures(self) -> list[Check]:
        return [check for check in self.checks if check.status == "fail"]

    @property
    def times(self) -> dict[str, float]:
        """The median of each row, in microseconds per step."""
        rows = self.record.get("benchmarks", [])
        return {row["run_name"]: row["real_time"] for row in rows if row.get("aggregate_name") == "median"}

    def report(self, folder: str | os.PathLike[str]) -> Path:
        """Writes the report, as `mdgauge report` does, and returns its page."""
        with tempfile.NamedTemporaryFile("w", prefix="mdgauge-", suffix=".json") as record:
            json.dump(self.record, record)
            record.flush()
            done = subprocess.run([_home.program(), "report", record.name, f"--out={os.fspath(folder)}"],
                                  capture_output=True, encoding="utf-8", errors="replace", check=False)
        if done.returncode not in (0, 1, 4):
            raise Error(done.stderr.strip().removeprefix("mdgauge: "))
        return Path(folder, "index.html")

    @cached_property
    def _page(self) -> str:
        with tempfile.TemporaryDirectory(prefix="mdgauge-") as folder:
            return self.report(Path(folder, "report")).read_text(encoding="utf-8")

    def _repr_html_(self) -> str | None:
        """The page's style would apply to the whole notebook, and its links lead to files that are gone."""
        if not self.checks:
            return None
        body = self._page.partition("</h1>")[2].rpartition("</body>")[0]
        return f"<div>{re.sub(r'(?s)<nav>.*?</nav>|</?a( [^>]*)?>', '', body)}</div>"

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return "".join(f"note: {note}\n" for note in self.notes) + self.tables.rstrip()
