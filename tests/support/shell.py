"""Typing at an interactive bash."""

import os
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path

TAB, INSERT_ALL, BACK, SHOW = "\t", "\x1b*", "\x02", "\x0f"


def type_lines(lines: Sequence[str], completion: Path, program: Path, folder: Path) -> list[str]:
    """What each line has become once its keys are typed, with `completion` sourced. No line is run."""
    setup = f"""source {shlex.quote(str(completion))}; bind -x '"\\C-o": echo "$READLINE_LINE"; READLINE_LINE='\n"""
    environment = {"PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}", "HOME": str(folder), "TERM": "xterm",
                   "INPUTRC": os.devnull, "HISTFILE": os.devnull}
    done = subprocess.run(["bash", "--norc", "-i"], input=setup + SHOW.join(lines) + SHOW, cwd=folder, env=environment,
                          capture_output=True, text=True, start_new_session=True, timeout=120, check=True)
    return done.stdout.splitlines()
