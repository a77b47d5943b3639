"""The installed tree, moved after installing, as the author of a plug-in or a client meets it."""

import json
import re
import shlex
import shutil
import unittest

from support.installed import EXAMPLES, Outside
from support.pages import broken_links
from support.program import PROGRAM
from support.shell import TAB, type_lines

with_library = unittest.skipUnless((PROGRAM.parent / "libmdgauge.so").exists(), "the portable build has no library")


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
        self.assertNotIn("-lmdgauge", self.pkg_config("mdgauge"))

    def pkg_config(self, name: str) -> list[str]:
        return shlex.split(self.call("pkg-config", "--cflags", "--libs", name, PKG_CONFIG_PATH=str(self.prefix / "share/pkgconfig")))

    def use_client(self, client: str) -> None:
        """On a case that only the installed tree has, with a plug-in, which takes processes of the installed program."""
        index = self.prefix / "share/mdgauge/datasets/index.json"
        index.write_text(index.read_text().replace('"name": "two-body"', '"name": "moved"'))
        record = json.loads(self.call(self.folder / client, "moved", PROGRAM.parent / "tests/plugins/sw.so"))
        self.assertEqual({check["name"]: check["status"] for check in record["checks"]},
                         {"moved-120/forces/sw-c/double": "pass", "moved-120/timing/sw-c/double": "pass"})

    @with_library
    def test_a_client_through_cmake(self) -> None:
        self.build("client", self.prefix)
        self.use_client("client/client")

    @with_library
    @unittest.skipUnless(shutil.which("pkg-config"), "pkg-config is not installed")
    def test_a_client_through_pkg_config(self) -> None:
        self.call("cc", self.prefix / EXAMPLES / "client/client.c", "-o", "by_hand", *self.pkg_config("libmdgauge"),
                  f"-Wl,-rpath,{self.prefix}/lib")
        self.use_client("by_hand")

    @with_library
    def test_the_library_exports_its_headers_and_the_program_calls_it(self) -> None:
        headers = "".join((self.prefix / "include/mdgauge" / name).read_text() for name in ("mdgauge.h", "backend.h"))
        exported = self.call("nm", "-D", "--defined-only", self.prefix / "lib/libmdgauge.so.0")
        self.assertEqual(set(re.findall(r" [^A] (\w+)", exported)), set(re.findall(r"^\w.*?(mdg_\w+)\(", headers, re.MULTILINE)))
        self.assertIn(" U mdg_run@MDGAUGE_0", self.call("nm", "-D", self.program))

    @unittest.skipUnless(shutil.which("c++"), "there is no C++ compiler")
    def test_the_header_is_also_cpp(self) -> None:
        self.call("c++", "-fsyntax-only", "-std=c++11", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-x", "c++",
                  "-I", self.prefix / "include", self.prefix / "include/mdgauge/mdgauge.h")

    @with_library
    def test_a_library_that_is_replaced_starts_no_process(self) -> None:
        """Its build is not the one that the run began with. The case is a pipe, so the run waits while that happens."""
        (library,) = self.prefix.glob("lib/libmdgauge-private*")
        script = """cp "$1/share/mdgauge/datasets/silicon/Si.sw" .; mkfifo late.in
            "$1/bin/mdgauge" check late.in --var n 2 --gate forces --backend "$3" 2>&1 & exec 3>late.in
            touch "$2"; cat "$1/share/mdgauge/datasets/silicon/silicon.in" >&3; exec 3>&-; wait $!; echo "status $?" """
        said = self.call("timeout", 60, "sh", "-c", script, "sh", self.prefix, library, PROGRAM.parent / "tests/plugins/sw.so")
        self.assertRegex(said, r"changed after it was loaded.*\nstatus 3")


if __name__ == "__main__":
    unittest.main()
