"""Gating scripts with --backend lammps, and running them in the `lmp` that Debian installs."""

import json
import os
import re
import resource
import subprocess
from pathlib import Path
from typing import Any

from support.program import PROGRAM

EXAMPLES = Path("/usr/share/lammps/examples")
ENVIRONMENT = {"LAMMPS_POTENTIALS": "/usr/share/lammps/potentials", **os.environ, "OMP_NUM_THREADS": "1"}
# Open MPI starts one rank much sooner without its daemon and its network.
ALONE = {"OMPI_MCA_ess_singleton_isolated": "1", "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self"}
CPU_SECONDS = 8  # for any one process

# These would wait for another program, or ask a server.
TALKS_TO_OTHERS = re.compile(r"^\s*(fix\s+\S+\s+\S+\s+(imd|ipi|client/md|mdi)|"
                             r"(message|server|mdi|geturl|kim\s+query|kim_query)\b)", re.MULTILINE)


def limit_cpu() -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


def checks_of(script: Path, *options: str, limited: bool = False) -> tuple[list[dict[str, Any]], str]:
    """The checks that were not skipped, and what the program said beside them."""
    done = subprocess.run([PROGRAM, "check", script, "--backend", "lammps", "--json", *options], env=ENVIRONMENT,
                          cwd=script.parent, capture_output=True, encoding="utf-8", errors="replace", check=False,
                          preexec_fn=limit_cpu if limited else None)  # noqa: PLW1509 (the tests start no threads)
    checks = json.loads(done.stdout)["checks"] if done.stdout else []
    return [check for check in checks if check["status"] != "skip"], done.stderr


def has_verdict(checks: list[dict[str, Any]]) -> bool:
    """A pass or a failure that rests on a comparison. "Could not tell" is none, and neither is a crash."""
    statuses = {check["status"] for check in checks if check.get("comparisons")}
    return "fail" in statuses or (statuses == {"pass"} and all(check["status"] == "pass" for check in checks))


def runs_in_lmp(script: Path) -> bool:
    """Whether `lmp` gets to the end with each run cut short. It writes beside the script."""
    text = script.read_text(encoding="utf-8", errors="replace")
    if TALKS_TO_OTHERS.search(text):
        return False
    text = re.sub(r"^(\s*run\s+)(\$\(.*\)|\S+)([ \t]+upto)?", r"\g<1>0", text, flags=re.MULTILINE)
    text = re.sub(r"^(\s*minimize\s+\S+\s+\S+\s+)\S+\s+\S+", r"\g<1>1 1", text, flags=re.MULTILINE)
    short = script.with_name(f"short.{script.name}")
    short.write_text(text, encoding="utf-8")
    done = subprocess.run(["lmp", "-in", short.name, "-log", "none", "-screen", "none", "-nocite"], cwd=script.parent,
                          env={**ENVIRONMENT, **ALONE, "OMPI_MCA_orte_tmpdir_base": str(script.parent)},
                          stdin=subprocess.DEVNULL, capture_output=True, check=False,
                          preexec_fn=limit_cpu)  # noqa: PLW1509 (the tests start no threads)
    return done.returncode == 0
