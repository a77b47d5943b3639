"""`check` and `bench`."""

import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from ._command import run_cases
from ._kernel import Kernel
from ._library import Error, several
from ._result import Result

if TYPE_CHECKING:
    from ase import Atoms

Name: TypeAlias = str | os.PathLike[str]
Subject: TypeAlias = "Atoms | Name | Sequence[Name]"
Backend: TypeAlias = Name | type[Kernel]


def _run(task: str, subject: Subject, backend: object, progress: bool, options: dict[str, Any]) -> Result:
    backends = [] if backend is None else several(backend)
    if options["gates"] is not None and not several(options["gates"]):
        raise Error("`gates` is empty; leave it out to run them all")
    # ASE is optional, and there can be no Atoms unless it has been imported.
    if "ase" in sys.modules and isinstance(subject, sys.modules["ase"].Atoms):
        from ._ase import run_atoms

        if backends:
            raise Error("the back end of ASE atoms is their calculator, so they take no `backend`")
        return run_atoms(task, subject, progress, options)
    cases = several(subject)
    for case in cases:
        if not isinstance(case, str | os.PathLike):
            raise TypeError(f"mdgauge takes ASE atoms, or names or paths of cases, and not {type(case).__name__}")
    for each in backends:
        if not (issubclass(each, Kernel) if isinstance(each, type) else isinstance(each, str | os.PathLike)):
            raise TypeError(f"a back end is a name, a path or a subclass of mdgauge.Kernel, and not {each!r}")
    return run_cases(task, cases, backends, progress, options)


def check(subject: Subject, gates: str | Sequence[str] | None = None, *,
          backend: Backend | Sequence[Backend] | None = None, progress: bool = False, **options: Any) -> Result:
    """Runs the gates, as `mdgauge check` does. A failed gate is in the result, and bad input raises mdgauge.Error.

    `subject` is ASE atoms with a calculator, or a case's name or path, or a list of those two. A `backend` is "ref",
    "gpu", the path of a plug-in or of a kernel in Python, or a subclass of Kernel. `options` are the command's, such
    as `seed=2`, `atoms=4096` or `set={"block": 64}`. docs/python.md has those for ASE atoms.
    """
    return _run("check", subject, backend, progress, {"gates": gates, **options})


def bench(subject: Subject, gates: str | Sequence[str] | None = None, *,
          backend: Backend | Sequence[Backend] | None = None, progress: bool = False, **options: Any) -> Result:
    """As `check`, and then times what has passed. Several back ends are timed by turns and ranked."""
    return _run("bench", subject, backend, progress, {"gates": gates, **options})
