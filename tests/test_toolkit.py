"""CMake refuses a CUDA toolkit older than the one that the manual states."""

import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from support.program import SOURCE

(LEAST,) = re.findall(r"CUDA toolkit \(([\d.]+) or later\)", (SOURCE / "docs/building.md").read_text(encoding="utf-8"))
REFUSAL = f"needs CUDA {LEAST} or later"


def configure_with(release: str) -> str:
    """CMake's errors, given an nvcc that can only tell its version."""
    with tempfile.TemporaryDirectory() as folder:
        nvcc = Path(folder, "nvcc")
        nvcc.write_text(f"#!/bin/sh\necho 'Cuda compilation tools, release {release}, V{release}.89'\n",
                        encoding="utf-8")
        nvcc.chmod(0o755)
        command = ["cmake", "-DMDGAUGE_CUDA=ON", f"-DCMAKE_CUDA_COMPILER={nvcc}", "-P", SOURCE / "cmake/cuda.cmake"]
        return " ".join(subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False).stderr.split())


class Toolkit(unittest.TestCase):
    def test_an_older_one_is_refused_with_its_version(self) -> None:
        for release in ("9.2", "11.7"):
            self.assertRegex(configure_with(release), f"{REFUSAL}, and .* is {release}. .*-DMDGAUGE_CUDA=OFF")

    def test_the_least_and_later_ones_are_not(self) -> None:
        for release in (LEAST, "12.0", "13.0"):
            self.assertNotIn("needs CUDA", configure_with(release))


if __name__ == "__main__":
    unittest.main()
