"""A script, by which the mdgauge program starts itself again inside Python: _host.py LIBRARY COMMAND...

It imports the package that it lies in, which matches the program, whichever other one is installed.
"""

import importlib
import importlib.util
import os
import signal
import sys
from pathlib import Path


def main() -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the program has its own way to stop
    sys.stdout = sys.stderr  # what a kernel prints is no part of the result
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # or the first process takes most of the GPU
    folder = Path(__file__).resolve().parent
    sys.path[:] = [entry for entry in sys.path if Path(entry) != folder]
    if not importlib.util.find_spec("numpy") or sys.hexversion < 0x030B0000:
        print(f"mdgauge: a kernel in Python needs Python 3.11 or later with NumPy, which {sys.executable} is not; "
              "name another in MDGAUGE_PYTHON")
        return 2
    spec = importlib.util.spec_from_file_location("mdgauge", folder / "__init__.py")
    assert spec and spec.loader
    package = sys.modules["mdgauge"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)
    return int(importlib.import_module("mdgauge._files").run_command(sys.argv[1], sys.argv[2:]))


if __name__ == "__main__":
    sys.exit(main())
