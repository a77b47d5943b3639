"""How often `compare` raises an alarm on a GPU: on an unchanged build, and on one whose `forces` is 3% slower.

It makes 21 records with $MDGAUGE and compares each with the next, then 10 with mdgauge_slowed (see slowed.c), which
lies in tests/ beside it, and compares each with an unchanged record of its own. A record has five processes.

Starting a process is most of the cost, so by default one run of `bench` gives the processes of several records, which
are then cut apart in order: every record still has five processes that no other has. The runs of the two programs
alternate. With --records-a-run 1 nothing is cut.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from support.program import PROGRAM, SKIPPED

PROCESSES, UNCHANGED, SLOWED = 5, 21, 10


def cut(record: dict[str, Any], part: int) -> dict[str, Any]:
    """The record that these five processes would have made."""
    rows = []
    for median in (row for row in record["benchmarks"] if row.get("aggregate_name") == "median"):
        own = [row for row in record["benchmarks"]
               if row["run_name"] == median["run_name"] and row.get("repetition_index", -1) // PROCESSES == part]
        if own:
            rows += [*own, {**median, "real_time": statistics.median(row["real_time"] for row in own),
                            "processes": len(own)}]
    return {**record, "benchmarks": rows}


def add_records(program: Path, count: int, stem: Path, options: argparse.Namespace, paths: list[Path]) -> None:
    if count == 0:
        return
    done = subprocess.run([program, "bench", "silicon", "--atoms", str(options.atoms), "--backend", options.backend,
                           "--precision", "mixed" if options.backend == "gpu" else "double", "--gate", "forces",
                           "--processes", str(count * PROCESSES), "--json",
                           "--time-limit", str(count * PROCESSES * options.seconds)],
                          stdout=subprocess.PIPE, check=False)
    if done.returncode != 0:
        sys.exit(done.returncode if done.returncode == SKIPPED else f"bench ended with status {done.returncode}")
    for part in range(count):
        paths.append(Path(f"{stem}-{len(paths):02}.json"))
        paths[-1].write_text(json.dumps(cut(json.loads(done.stdout), part)))


def compare(old: Path, new: Path) -> tuple[bool, dict[str, Any]]:
    """Whether there was an alarm, and the row of `forces`."""
    done = subprocess.run([PROGRAM, "compare", old, new, "--json"], stdout=subprocess.PIPE, check=False)
    rows = json.loads(done.stdout)["timings"]
    forces = next(row for row in rows if "/forces/" in row["name"])
    print(f"{old.stem} -> {new.stem}: forces {forces['ratio']:.4f} in {forces['interval']}, slower:",
          [row["name"].split("/")[1] for row in rows if row["regression"]])
    return done.returncode == 1, forces


def experiment(options: argparse.Namespace, folder: Path) -> bool:
    unchanged: list[Path] = []
    slowed: list[Path] = []
    start = time.monotonic()
    while len(unchanged) < UNCHANGED or len(slowed) < SLOWED:
        add_records(PROGRAM, min(options.records_a_run, UNCHANGED - len(unchanged)), folder / "unchanged", options,
                    unchanged)
        add_records(options.slowed, min(options.records_a_run, SLOWED - len(slowed)), folder / "slowed", options, slowed)
    alarms = sum(compare(old, new)[0] for old, new in zip(unchanged, unchanged[1:]))
    rows = [compare(old, new)[1] for old, new in zip(unchanged[::2], slowed)]
    flagged = sum(row["outcome"] == "slower" for row in rows)
    print(f"unchanged: {alarms} alarms in {UNCHANGED - 1} comparisons\n"
          f"slowed: {flagged} flagged of {SLOWED}, at a median ratio of "
          f"{statistics.median(row['ratio'] for row in rows):.4f}\n{time.monotonic() - start:.0f} s")
    return alarms <= 1 and flagged >= SLOWED - 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--slowed", type=Path, default=PROGRAM.parent / "tests" / "mdgauge_slowed")
    parser.add_argument("--backend", default="gpu")
    parser.add_argument("--atoms", type=int, default=32768)
    parser.add_argument("--seconds", type=float, default=0.1, help="of timing in each process")
    parser.add_argument("--records-a-run", type=int, default=11)
    parser.add_argument("--keep", type=Path, help="a folder to leave the records in")
    options = parser.parse_args()
    if not os.access(options.slowed, os.X_OK):
        sys.exit(f"{options.slowed} is missing; build the target mdgauge_slowed")
    with tempfile.TemporaryDirectory(prefix="mdgauge-") as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        sys.exit(0 if experiment(options, folder) else 1)


if __name__ == "__main__":
    main()
