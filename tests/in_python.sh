#!/usr/bin/env bash
# Runs a test of the Python package in $MDGAUGE_PYTHON, on the checkout's copy of the package.
set -euo pipefail
MDGAUGE_PYTHON=${MDGAUGE_PYTHON:-python3}
PYTHONPATH=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../python")
export MDGAUGE_PYTHON PYTHONPATH OMP_NUM_THREADS=1 OMP_WAIT_POLICY=passive
"$MDGAUGE_PYTHON" -c '
import importlib.util, sys
lacking = [name for name in ("numpy", "cloudpickle", "ase", "torch", "pytest") if not importlib.util.find_spec(name)]
if lacking:
    print("skipped: MDGAUGE_PYTHON must name a Python with", ", ".join(lacking))
    sys.exit(77)'
# ASE sets the shapes of arrays in a way that NumPy deprecates, at every call.
exec "$MDGAUGE_PYTHON" -W ignore::DeprecationWarning:ase.atoms "$@"
