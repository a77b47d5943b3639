#!/usr/bin/env python3
"""Holds mdgauge to GROMACS on a collection of inputs, and counts the outcomes.

An input is a folder with grompp.mdp, topol.top and conf.gro, conf.g96 or conf.pdb, and perhaps index.ndx. Each that
GROMACS runs goes through `mdgauge verify`, and its .tpr must give the same forces. The status is 1 if any disagrees.
"""

import argparse
import json
import math
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

# AWH and enforced rotation are parts of GROMACS's pulling code.
OUT_OF_SCOPE = re.compile(r"^(free.?energy|pull|awh|rotation|qmmm|qmmm.?cp2k.?active)\s*=\s*(yes|true|expanded)",
                          re.IGNORECASE | re.MULTILINE)
SECONDS = 3600
# Of the RMS force, which may be 300 kJ/mol/nm: a bond of 3e5 kJ/mol/nm^2 between floats near 10 nm is unsure by 0.3.
TPR_ACCURACY = 1e-3


class Outcome(NamedTuple):
    kind: str
    detail: str = ""


def call(*command: object, folder: Path) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(list(map(str, command)), cwd=folder, stdin=subprocess.DEVNULL, capture_output=True,
                          encoding="utf-8", errors="replace", timeout=SECONDS, check=False)


def coordinates(folder: Path) -> Path:
    return next(path for ending in ("gro", "g96", "pdb") if (path := folder / f"conf.{ending}").exists())


def prepare(gmx: str, folder: Path, kept: Path) -> Outcome | None:
    """Leaves run.tpr in `kept`, and says why the input does not count if it does not."""
    if not (kept / "runs").exists():
        conf, index = coordinates(folder), ["-n", "index.ndx"] * (folder / "index.ndx").exists()
        made = call(gmx, "-nobackup", "grompp", "-c", conf, "-r", conf, *index, "-maxwarn", 100, "-o", kept / "run.tpr",
                    "-po", kept / "whole.mdp", "-nice", 0, folder=folder)
        runs = made.returncode == 0 and call(gmx, "-nobackup", "mdrun", "-deffnm", "run", "-nsteps", 0, "-nt", 1,
                                             "-noconfout", folder=kept).returncode == 0
        (kept / "runs").write_text(json.dumps(runs), encoding="utf-8")
    if not json.loads((kept / "runs").read_text(encoding="utf-8")):
        return Outcome("GROMACS does not run it")
    method = OUT_OF_SCOPE.search((kept / "whole.mdp").read_text(encoding="utf-8", errors="replace"))
    return Outcome("has free energy, pulling or QM/MM", method[1]) if method else None


def verify(mdgauge: Path, gmx: str, folder: Path, case: list[object]) -> Outcome:
    done = call(mdgauge, "verify", *case, "--gmx", gmx, "--json", folder=folder)
    if done.stdout:
        (check,) = json.loads(done.stdout)["checks"]
        kinds = {"pass": "agrees", "unknown": "agrees, but the forces are too small to tell", "fail": "DISAGREES"}
        return Outcome(kinds[check["status"]], (check.get("reason") or f"{check['value']:.2g}").split(". To ")[0])
    cause = done.stderr.splitlines()[-1].removeprefix("mdgauge: ")
    return Outcome("is refused" if done.returncode == 2 and "ended with status" not in cause else "DISAGREES", cause)


def compare_tpr(mdgauge: Path, gmx: str, folder: Path, case: list[object], tpr: Path) -> Outcome:
    ways: list[list[object]] = [case, [tpr]]
    runs = [call(mdgauge, "eval", *way, "--gmx", gmx, "--backend", "ref", "--json", folder=folder) for way in ways]
    if runs[1].returncode:
        return Outcome("is refused", runs[1].stderr.splitlines()[-1].replace(str(tpr), tpr.name))
    if runs[0].returncode:
        return Outcome("is read where the files are not")
    ours, its = ([part for force in json.loads(done.stdout)["forces"] for part in force] for done in runs)
    share = math.dist(ours, its) / max(math.hypot(*ours), 1)
    return Outcome("agrees" if share <= TPR_ACCURACY else "DISAGREES", f"{share:.2g}")


def take_steps(mdgauge: Path, gmx: str, folder: Path, case: list[object]) -> Outcome:
    done = call(mdgauge, "simulate", *case, "--gmx", gmx, "--steps", 1, "--backend", "ref", folder=folder)
    return Outcome("takes steps") if done.returncode == 0 else Outcome("takes no steps", done.stderr.splitlines()[-1])


def examine(mdgauge: Path, gmx: str, folder: Path, kept: Path) -> dict[str, Outcome]:
    case: list[object] = ["grompp.mdp", *["--index", "index.ndx"] * (folder / "index.ndx").exists()]
    if excluded := prepare(gmx, folder, kept):
        return {"files": excluded}
    outcomes = {"files": verify(mdgauge, gmx, folder, case),
                "tpr": compare_tpr(mdgauge, gmx, folder, case, kept / "run.tpr")}
    if outcomes["files"].kind.startswith("agrees"):
        outcomes["steps"] = take_steps(mdgauge, gmx, folder, case)
    return outcomes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", type=Path, help="is searched for grompp.mdp")
    parser.add_argument("results", type=Path, help="keeps each input's outcome; remove one to have it found again")
    parser.add_argument("--mdgauge", type=Path, default=Path("build/mdgauge"))
    parser.add_argument("--gmx", default="gmx", help="a name on the PATH, or an absolute path")
    arguments = parser.parse_args()
    counts: Counter[tuple[str, str]] = Counter()
    for mdp in sorted(arguments.inputs.resolve().rglob("grompp.mdp")):
        name = mdp.parent.relative_to(arguments.inputs.resolve())
        kept = arguments.results.resolve() / name
        kept.mkdir(parents=True, exist_ok=True)
        if not (kept / "outcome.json").exists():
            found = examine(arguments.mdgauge.resolve(), arguments.gmx, mdp.parent, kept)
            (kept / "outcome.json").write_text(json.dumps(found), encoding="utf-8")
        for way, (kind, detail) in json.loads((kept / "outcome.json").read_text(encoding="utf-8")).items():
            counts[way, kind] += 1
            print(f"{name}: {way}: {kind}: {detail}", flush=True)
    for (way, kind), count in sorted(counts.items()):
        print(f"{count:5} {way}: {kind}")
    return int(any(kind == "DISAGREES" for _, kind in counts))


if __name__ == "__main__":
    sys.exit(main())
