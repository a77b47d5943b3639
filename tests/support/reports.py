"""Made-up records whose numbers are easy to check, and what `mdgauge report` makes of them."""

import csv
import json
import math
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

TARGETS = {"ref/double": (100, 1e-15), "gpu/mixed": (1, 2e-6), "gpu/double": (2, 4e-15)}  # ns an atom, and error
HOSTILE = '=1+1,"\\input{x}$&#^_~%|<b>`[*é水\\\\--'


def timing(name, median, spread=0.04, **counters):
    return [
        {
            "name": f"{name}_{kind}",
            "run_name": name,
            "run_type": "aggregate",
            "aggregate_name": kind,
            "iterations": 5,
            "repetitions": 5,
            "threads": 4,
            "real_time": median * factor,
            "cpu_time": median,
            "time_unit": "us",
            **counters,
        }
        for kind, factor in (("median", 1), ("q1", 1 - spread / 2), ("q3", 1 + spread / 2))
    ]


def add_system(record, case, atoms, target, slowdown, time_step):
    cost, error = TARGETS[target]
    system, step = f"{case}-{atoms}", 1e-3 * atoms * cost * slowdown
    record["checks"] += [
        {"name": f"{system}/forces/{target}", "status": "pass", "rms_error": error},
        {
            "name": f"{system}/energy/{target}",
            "status": "pass",
            "drift": -3e-5,
            "drift_interval": 1e-5,
            "drift_unit": "kJ/mol/ps an atom",
            "time_step": time_step,
            "time_step_unit": "ps",
        },
    ]
    rows = timing(f"{system}/step/{target}", step, kind="stage")
    rows += timing(f"{system}/nonbonded/{target}", step / 2, kind="stage")
    rows += timing(
        f"{system}/pair/{target}",
        step / 2,
        kind="kernel",
        stage="nonbonded",
        ceiling="arithmetic",
        ceiling_share=0.4,
        flops=4e11 / cost,
        bytes_per_second=5e10 / cost,
    )
    for threads in (1, 2, 4) if target == "ref/double" else ():
        rows += timing(f"{system}/step/{target}/threads={threads}", step * 2 / math.sqrt(threads), kind="stage")
    record["benchmarks"] += rows
    for kind in ("energy", "force_error", "constraint_deviation", "time_step", "constraint_cost"):
        record["series"].append(
            {
                "name": f"{system}/{'energy' if kind == 'energy' else 'gate'}/{target}",
                "kind": kind,
                "x_label": "x",
                "y_label": "y",
                "x": [1, 2],
                "y": [0.1, error],
            }
        )


def made_up(cases=("water",), sizes=(1000, 8000), gpu="Card A", day=1, slowdown=1.0, time_step=0.002, targets=TARGETS):
    devices = [
        {
            "backend": target[:3],
            "precision": target[4:],
            "name": gpu if "gpu" in target else "Host",
            "is_gpu": "gpu" in target,
            "flops": 1e12 / TARGETS[target][0],
            "bytes_per_second": 2e11 / TARGETS[target][0],
        }
        for target in targets
    ]
    context = {
        "format_version": 1,
        "date": f"2026-01-{day:02}T02:00:00+00:00",
        "gpu": gpu,
        "cpu": "Host",
        "commit": f"{day:02}" * 20,
        "kernel_hash": "abc",
        "driver": "580.1",
        "compiler": "GNU 12",
        "flags": "-O3",
        "devices": devices,
    }
    record = {"context": context, "checks": [], "benchmarks": [], "series": []}
    for case in cases:
        for atoms in sizes:
            for target in targets:
                add_system(record, case, atoms, target, slowdown, time_step)
    return record


class ReportTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.out = Path(scratch.name) / "out"

    def report(self, records, *options, status=0, draws=False):
        """Drawing takes most of a report's time, so gnuplot is hidden from it unless it `draws`."""
        paths = [self.out.parent / f"{n}.json" for n in range(len(records))]
        for path, record in zip(paths, records, strict=True):
            path.write_text(json.dumps(record))
        command = [os.environ["MDGAUGE"], "report", *paths, "--out", self.out, *options]
        done = subprocess.run(
            command,
            env=os.environ | ({} if draws else {"PATH": "nowhere"}),
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(done.returncode, status, done.stderr)
        if status == 0 and draws and shutil.which("gnuplot"):
            self.assertEqual(done.stderr, "")
        return done.stderr

    def read(self, name):
        return (self.out / name).read_text(encoding="utf-8")

    def curves(self, figure):
        """The rows of each curve, by its panel's title and note, and its label, in the order of the panels."""
        text = re.sub(r"(?m)^#.*\n", "", self.read(f"figures/{figure}.dat"))
        blocks = [[shlex.split(line) for line in block.splitlines()] for block in text.split("\n\n\n")]
        blocks.sort(key=lambda block: int(block[0][0]))
        return {(", ".join(filter(None, (head[2], head[6]))), head[3]): points for head, *points in blocks}

    def panels(self, figure):
        return list(dict.fromkeys(panel for panel, _ in self.curves(figure)))

    def table(self, name):
        return list(csv.DictReader(self.read(f"tables/{name}.csv").splitlines()))
