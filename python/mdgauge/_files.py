"""Loading `--backend kernel.py`, for the mdgauge program while it runs inside Python."""

import ctypes
import importlib.util
import os
import re
import sys
from pathlib import Path

from ._faults import Fault, Guard, describe
from ._kernel import Kernel
from ._plugin import Plugin

# mdg_python_loader of harness/backends/python.h.
_Loader = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_char_p, ctypes.c_void_p, ctypes.c_void_p)


def _import(path: Path) -> dict[str, object]:
    """As a script, it finds the modules beside it. It is compiled anew, since a cached form goes by whole seconds."""
    name = f"mdgauge_kernel_{len(sys.modules)}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    sys.path.insert(0, str(path.parent))
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return vars(module)


def _find_kernel(names: dict[str, object]) -> type[Kernel]:
    """Its own classes come before those that it imports, and a class before its bases."""
    kinds = {each for each in names.values() if isinstance(each, type) and issubclass(each, Kernel)} - {Kernel}
    kinds = {kind for kind in kinds if kind.__module__ == names["__name__"]} or kinds
    last = [kind for kind in kinds if not any(kind in other.__mro__[1:] for other in kinds)]
    if len(last) != 1:
        found = " and ".join(sorted(kind.__name__ for kind in last)) or "none"
        raise Fault(f"it must have one subclass of mdgauge.Kernel, and has {found}")
    return last[0]


def run_command(library: str, words: list[str]) -> int:
    """Runs the program's `main`, from the shared library that holds it."""
    command = ctypes.CDLL(library)
    guard = Guard(prints_tracebacks=True)
    plugins: list[Plugin] = []

    def load(given: bytes, entry: int) -> None:
        path = Path(os.fsdecode(given))
        name = re.sub(r"[^A-Za-z0-9_+.-]", "_", path.name if path.stem in ("ref", "gpu") else path.stem)[:63]
        try:
            plugins.append(Plugin(_find_kernel(_import(path.absolute())), name, guard))
        except (Exception, SystemExit) as exception:
            raise Fault(f"{path} cannot be loaded: {describe(exception)}") from None
        ctypes.c_void_p.from_address(entry).value = plugins[-1].entry

    loader = _Loader(guard.wrap(load, "MDG_ERROR_INPUT"))
    command.mdg_set_python_loader(loader)
    arguments = (ctypes.c_char_p * (len(words) + 2))(b"mdgauge", *map(os.fsencode, words))
    return int(command.main(len(words) + 1, arguments))
