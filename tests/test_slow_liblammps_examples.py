"""Most of the example scripts that Debian's `lmp` itself runs get a verdict through its liblammps."""

import shutil
import sys
import tempfile
import unittest
from pathlib import Path

from support.liblammps import EXAMPLES, checks_of, has_verdict, runs_in_lmp
from support.program import SKIPPED

LEAST_SHARE = 0.7


class Examples(unittest.TestCase):
    def test_most_get_a_verdict(self) -> None:
        with tempfile.TemporaryDirectory(prefix="mdgauge-") as scratch:
            copy = Path(scratch, "examples")
            shutil.copytree(EXAMPLES, copy, ignore_dangling_symlinks=True)
            Path(scratch, "potentials").symlink_to(EXAMPLES.parent / "potentials")
            names = [path.relative_to(EXAMPLES) for path in sorted(EXAMPLES.rglob("in.*")) if path.is_file()]
            running = [name for name in names if runs_in_lmp(copy / name)]
        without = [str(name) for name in running
                   if not has_verdict(checks_of(EXAMPLES / name, "--gate", "forces", limited=True)[0])]
        print(f"{len(running) - len(without)} of the {len(running)} scripts that lmp runs get a verdict")
        self.assertGreater(len(running), 150)  # about 200, by how many end within the CPU limit
        self.assertLessEqual(len(without), (1 - LEAST_SHARE) * len(running), without)


if __name__ == "__main__":
    if not (EXAMPLES.is_dir() and shutil.which("lmp")):
        print("skipped: it needs the packages lammps and lammps-examples")
        sys.exit(SKIPPED)
    unittest.main()
