"""Each way of getting mdgauge, from a clone of the last commit that is gone by the time the program runs."""

import json
import os
import shutil
import subprocess
import unittest
from pathlib import Path

from support.installed import EXAMPLES, Outside
from support.program import SKIPPED, SOURCE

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

DEBIAN = os.environ.get("MDGAUGE_DEBIAN")
IS_ROOT = os.geteuid() == 0
AS_USER = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] if IS_ROOT else []
BARE = ["env", "-i", "PATH=/usr/sbin:/usr/bin:/sbin:/bin", "OMP_WAIT_POLICY=passive", "DEBIAN_FRONTEND=noninteractive"]
# The mounts are in a namespace that ends with the command.
ENTER = ["unshare", "--mount", "sh", "-ec", 'mount -t proc proc "$0/proc"; mount --rbind /dev "$0/dev"; chroot "$0" "$@"']
WORK = "my runs"
# The whole suite runs from the .deb and from `cmake --install`, whose rules lay out the other trees too.
SOME_CASES = ("--shard", "1/8")


@unittest.skipUnless((SOURCE / ".git").exists() and shutil.which("git"), "the sources are not a git repository")
class Away(Outside):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.folder.chmod(0o755)
        cls.call("git", "clone", SOURCE.as_uri(), "clone")
        cls.call("cmake", "-S", "clone", "-B", "built", "-DMDGAUGE_TESTS=OFF")
        cls.call("cmake", "--build", "built", "--parallel", os.cpu_count())
        cls.call("cmake", "--install", "built", "--prefix", cls.folder / "installed")
        cls.call("cpack", "--config", "built/CPackConfig.cmake", "-B", "packages")
        cls.hide("clone", "built")

    @classmethod
    def hide(cls, *names: str) -> None:
        for name in names:
            (cls.folder / name).rename(cls.folder / f"{name} was here")

    def unpack(self, name: str) -> Path:
        (self.folder / name).mkdir()
        self.call("tar", "-C", name, "--strip-components=1", "-xf", *self.folder.glob("packages/mdgauge-*.tar.gz"))
        return self.folder / name

    def run_suite(self, program: Path, *options: str, root: Path | None = None) -> None:
        """As an ordinary user with an empty environment, in a new folder, and inside `root` if that is given."""
        work = (root or self.folder / self._testMethodName) / WORK
        work.mkdir(parents=True)
        work.chmod(0o777)
        enter, there = ([*ENTER, root], f"/{WORK}") if root else ([], work)
        self.call(*enter, *AS_USER, "env", "-C", there, *BARE, program, "suite", *options)
        report = work / "mdgauge-report"
        record = json.loads((report / "record.json").read_text(encoding="utf-8"))
        passed = {check["name"].split("/")[0] for check in record["checks"] if check["status"] == "pass"}
        self.assertIn("silicon-512", passed)
        self.assertEqual(passed, {check["name"].split("/")[0] for check in record["checks"]})
        self.assertIn("PASSED", (report / "index.html").read_text(encoding="utf-8"))
        self.assertNotEqual((report / "index.html").stat().st_uid, 0)
        self.assertEqual((report / "figures/throughput.svg").exists(), bool(root or shutil.which("gnuplot")))

    def test_cmake_install(self) -> None:
        prefix = self.folder / "installed"
        self.run_suite(prefix / "bin/mdgauge")
        self.build("sw-c", prefix)
        self.assertIn("Passed", self.call("ctest", "--test-dir", "sw-c", "-R", "alloy/forces"))

    def test_tarball(self) -> None:
        prefix = self.unpack("unpacked here")
        self.run_suite(prefix / "bin/mdgauge", *SOME_CASES)
        if shutil.which("pkg-config"):
            self.use_pkg_config(prefix)

    @unittest.skipUnless(DEBIAN and IS_ROOT and shutil.which("dpkg-shlibdeps"), "needs $MDGAUGE_DEBIAN, root and dpkg-dev")
    def test_deb_in_a_fresh_debian(self) -> None:
        root = self.folder / "debian"
        root.mkdir()
        self.call("tar", "-C", root, "-xf", DEBIAN)
        shutil.copy(*self.folder.glob("packages/mdgauge_*.deb"), root / "mdgauge.deb")
        inside = [*ENTER, root, *BARE]
        self.call(*inside, "apt-get", "update")
        self.call(*inside, "apt-get", "install", "-y", "--no-install-recommends", "/mdgauge.deb")
        self.call(*inside, "mdgauge", "check", "salt", "--gate", "forces")
        self.call(*inside, "apt-get", "purge", "-y", "mdgauge")
        self.assertEqual(list(root.glob("usr/**/mdgauge*")), [])

        self.call(*inside, "apt-get", "install", "-y", "/mdgauge.deb")
        self.run_suite(Path("mdgauge"), root=root)
        for name in ("man/man1/mdgauge.1", "bash-completion/completions/mdgauge", "doc/mdgauge/README.md"):
            self.assertTrue((root / "usr/share" / name).is_file(), name)

    @unittest.skipUnless(shutil.which("nvcc"), "nvcc is not installed")
    def test_the_cuda_examples_need_only_the_driver(self) -> None:
        prefix = self.unpack("for-cuda")
        for example, *case in (("sw-cuda", "alloy"), ("pair-cuda", "water-pme", "--atoms", "648")):
            self.build(example, prefix)
            library = self.folder / example / f"{example.replace('-', '_')}.so"
            self.assertNotRegex(self.call("ldd", library), r"libcudart|libstdc\+\+|libgcc")
            done = subprocess.run([prefix / "bin" / "mdgauge", "check", *case, "--backend", library],
                                  capture_output=True, text=True, check=False)
            self.assertTrue(done.returncode == 0 or done.returncode == SKIPPED and "no GPU" in done.stdout, done)

    def test_fetch_content(self) -> None:
        project = self.folder / "mine"
        project.mkdir()
        shutil.copy(SOURCE / EXAMPLES.name / "sw-c" / "sw.c", project)
        self.call("git", "clone", "--bare", "clone was here", "origin")
        commit = self.call("git", "-C", "origin", "rev-parse", "HEAD").strip()
        (project / "CMakeLists.txt").write_text(FETCHING.format(url=(self.folder / "origin").as_uri(), commit=commit))
        self.call("cmake", "-S", project, "-B", "fetched", "-DMDGAUGE_CUDA=OFF", "-DMDGAUGE_INSTALL=ON",
                  "-DCMAKE_BUILD_TYPE=Release")
        self.call("cmake", "--build", "fetched", "--target", "mine", "--parallel", os.cpu_count())
        self.hide("origin")
        self.assertRegex(self.call("ctest", "--test-dir", "fetched"), r"1/1 .*mine/alloy/forces \.+ +Passed")
        self.call("cmake", "--install", "fetched", "--prefix", self.folder / "with mine")
        self.hide("fetched")
        self.run_suite(self.folder / "with mine/bin/mdgauge", *SOME_CASES)


if __name__ == "__main__":
    unittest.main(verbosity=2)
