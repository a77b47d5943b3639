"""The ways of getting mdgauge that take long to try: the packages, and FetchContent."""

import shutil
import subprocess
import unittest

from support.installed import EXAMPLES, Outside
from support.program import PROGRAM, SKIPPED, SOURCE

FETCHING = """cmake_minimum_required(VERSION 3.21)
project(mine LANGUAGES C)
include(FetchContent)
FetchContent_Declare(mdgauge GIT_REPOSITORY "{url}" GIT_TAG {commit})
FetchContent_MakeAvailable(mdgauge)
add_library(mine MODULE sw.c)
target_link_libraries(mine PRIVATE mdgauge::plugin)
enable_testing()
mdgauge_add_gates(TARGET mine CASES alloy GATES forces)
"""


class Packages(Outside):
    def pack(self, generator: str, pattern: str) -> object:
        self.call("cpack", "--config", PROGRAM.parent / "CPackConfig.cmake", "-G", generator, "-B", generator)
        (package,) = (self.folder / generator).glob(pattern)
        return package

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "dpkg-dev is not installed")
    def test_deb(self) -> None:
        package = self.pack("DEB", "mdgauge_*.deb")
        self.assertIn("libc6", self.call("dpkg-deb", "--field", package, "Depends"))
        self.call("dpkg-deb", "--extract", package, "root")
        prefix = self.folder / "root" / "usr"
        self.build("sw-c", prefix)
        self.call(prefix / "bin" / "mdgauge", "check", "alloy", "--gate", "forces", "--backend", "sw-c/sw_c.so")

    @unittest.skipUnless(shutil.which("nvcc"), "nvcc is not installed")
    def test_the_cuda_example_from_the_tarball_needs_only_the_driver(self) -> None:
        self.call("tar", "-xf", self.pack("TGZ", "mdgauge-*.tar.gz"))
        (prefix,) = self.folder.glob("mdgauge-*")
        self.build("sw-cuda", prefix)
        library = self.folder / "sw-cuda" / "sw_cuda.so"
        self.assertNotRegex(self.call("ldd", library), r"libcudart|libstdc\+\+|libgcc")
        done = subprocess.run([prefix / "bin" / "mdgauge", "check", "alloy", "--backend", library], capture_output=True,
                              text=True, check=False)
        self.assertTrue(done.returncode == 0 or done.returncode == SKIPPED and "no GPU" in done.stdout, done)

    @unittest.skipUnless((SOURCE / ".git").exists(), "the sources are not a git repository")
    def test_fetch_content(self) -> None:
        project = self.folder / "mine"
        project.mkdir()
        shutil.copy(SOURCE / EXAMPLES.name / "sw-c" / "sw.c", project)
        commit = self.call("git", "-C", SOURCE, "rev-parse", "HEAD").strip()
        (project / "CMakeLists.txt").write_text(FETCHING.format(url=SOURCE.as_uri(), commit=commit))
        self.call("cmake", "-S", project, "-B", "fetched", "-DMDGAUGE_CUDA=OFF", "-DCMAKE_BUILD_TYPE=Debug")
        self.call("cmake", "--build", "fetched", "--target", "mine", "--parallel", 2)
        self.assertRegex(self.call("ctest", "--test-dir", "fetched"), r"1/1 .*mine/alloy/forces \.+ +Passed")


if __name__ == "__main__":
    unittest.main()
