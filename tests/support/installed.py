"""Working as a user does, in a folder away from the checkout. For the installed GROMACS and LAMMPS, see engines.py."""

import os
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

EXAMPLES = Path("share/doc/mdgauge/examples")


class Outside(unittest.TestCase):
    """The tests of a class share `folder`."""

    folder: Path

    @classmethod
    def setUpClass(cls) -> None:
        scratch = tempfile.TemporaryDirectory(prefix="mdgauge-")
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = Path(scratch.name)

    @classmethod
    def call(cls, *command: object, **variables: str) -> str:
        environment = {**os.environ, "OMP_NUM_THREADS": "1", **variables}
        done = subprocess.run(list(map(str, command)), cwd=cls.folder, env=environment, capture_output=True,
                              encoding="utf-8", errors="replace", check=False)
        if done.returncode:
            raise AssertionError(f"{command}: status {done.returncode}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}")
        return done.stdout

    def build(self, example: str, prefix: Path) -> None:
        """Builds an installed example in the folder of its name."""
        self.call("cmake", "-S", prefix / EXAMPLES / example, "-B", example, "-DCMAKE_BUILD_TYPE=Release",
                  f"-DCMAKE_PREFIX_PATH={prefix}")
        self.call("cmake", "--build", example)

    def use_pkg_config(self, prefix: Path) -> None:
        """Builds the example in C without CMake, and puts it through a gate."""
        flags = self.call("pkg-config", "--cflags", "--libs", "mdgauge", PKG_CONFIG_PATH=str(prefix / "share/pkgconfig"))
        self.call("cc", "-shared", "-fPIC", prefix / EXAMPLES / "sw-c/sw.c", "-o", "by_hand.so", *shlex.split(flags))
        self.call(prefix / "bin/mdgauge", "check", "narrow", "--atoms", 16, "--gate", "forces", "--backend", "by_hand.so")
