"""From a wheel and from a git URL, in a new virtual environment away from the checkout. It needs pip's index.

Both are of the last commit. $MDGAUGE_SUITE_OPTIONS shortens the suite, and $SKBUILD_CMAKE_DEFINE reaches the build.
"""

import os
import shlex
import shutil
import sys
import unittest
from pathlib import Path

from support.installed import Outside
from support.pages import blocks
from support.program import SOURCE


class Installed(Outside):
    def setUp(self) -> None:
        for variable in "PYTHONPATH", "MDGAUGE", "MDGAUGE_PYTHON", "MDGAUGE_DATA":
            os.environ.pop(variable, None)

    def new_environment(self, name: str) -> Path:
        self.call(sys.executable, "-m", "venv", name)
        return self.folder / name / "bin"

    def use(self, programs: Path) -> None:
        (example,) = [block.text for block in blocks(SOURCE / "README.md") if block.language == "python"]
        self.call(programs / "python", "-c", example + "assert result.passed")
        report = programs.parent / "report"
        options = shlex.split(os.environ.get("MDGAUGE_SUITE_OPTIONS", ""))
        self.call(programs / "mdgauge", "suite", "--out", report, *options)
        self.assertIn("PASSED", (report / "index.html").read_text(encoding="utf-8"))
        self.assertTrue((report / "figures/style.gp").exists())
        (kernel,) = programs.parent.glob("**/examples/python/lj_numpy.py")
        self.call(programs / "mdgauge", "check", "melt", "--atoms", 32, "--gate", "forces", "--backend", kernel)

    def test_from_a_wheel(self) -> None:
        programs = self.new_environment("from-wheel")
        self.call("git", "clone", "--quiet", SOURCE, "clone")
        self.call(programs / "pip", "wheel", "--no-deps", "./clone")
        shutil.rmtree(self.folder / "clone")
        (wheel,) = self.folder.glob("mdgauge-*-py3-none-*.whl")
        self.call(programs / "pip", "install", f"{wheel}[ase]")
        self.use(programs)

    def test_from_a_git_url(self) -> None:
        programs = self.new_environment("from-git")
        self.call(programs / "pip", "install", f"mdgauge[ase] @ git+{SOURCE.as_uri()}")
        self.use(programs)


if __name__ == "__main__":
    unittest.main()
