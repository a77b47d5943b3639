"""The installed tree, moved after installing, as a plug-in's author meets it."""

import json
import shutil
import unittest

from support.installed import Outside
from support.pages import broken_links
from support.program import PROGRAM
from support.shell import TAB, type_lines


class Installed(Outside):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.call("cmake", "--install", PROGRAM.parent, "--prefix", cls.folder / "first")
        cls.prefix = (cls.folder / "first").rename(cls.folder / "moved here")
        cls.program = cls.prefix / "bin" / "mdgauge"

    def test_the_example_in_c_is_gated_and_timed(self) -> None:
        self.build("sw-c", self.prefix)
        record = json.loads(self.call(self.program, "bench", "narrow", "--atoms", 16, "--backend", "sw-c/sw_c.so",
                                      "--time-limit", 0.05, "--json"))
        passed = {check["name"] for check in record["checks"] if check["status"] == "pass"}
        gates = ("forces", "gradient", "invariance", "energy", "known")
        self.assertLessEqual({f"narrow-16/{gate}/sw-c/double" for gate in gates}, passed)
        times = {row["name"]: row["real_time"] for row in record["benchmarks"]}
        self.assertGreater(times["narrow-16/forces/sw-c/double_median"], 0)

        listed = json.loads(self.call("cmake", "-E", "chdir", "sw-c", "ctest", "--show-only=json-v1"))
        self.assertEqual({test["name"] for test in listed["tests"]},
                         {f"sw_c/{case}/{gate}" for case in ("alloy", "silicon") for gate in gates})
        self.assertRegex(self.call("ctest", "--test-dir", "sw-c", "-R", "alloy/forces"), r"sw_c/alloy/forces \.+ +Passed")

    def test_the_manual_is_whole(self) -> None:
        self.assertEqual(broken_links(self.prefix / "share/doc/mdgauge"), [])
        self.assertEqual((self.prefix / "share/man/man1/mdgauge.1").read_text(), self.call(self.program, "man-page"))

    def test_completion(self) -> None:
        completion = self.prefix / "share/bash-completion/completions/mdgauge"
        self.assertEqual(type_lines(["mdgauge check sil" + TAB], completion, self.program, self.folder),
                         ["mdgauge check silicon "])

    @unittest.skipUnless(shutil.which("pkg-config"), "pkg-config is not installed")
    def test_pkg_config(self) -> None:
        self.use_pkg_config(self.prefix)


if __name__ == "__main__":
    unittest.main()
