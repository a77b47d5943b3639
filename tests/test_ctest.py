"""Which tests CTest registers, and what it, its JUnit file and CDash make of a check that could not tell."""

import json
import shutil
import subprocess
import unittest
from xml.etree import ElementTree

from support.program import PROGRAM, SOURCE, ProgramTest

# The atoms are 10.8 angstroms apart, and the potential reaches 3.8.
THIN_GAS = """units metal
lattice diamond 25
region all block 0 1 0 1 0 1
create_box 1 all
create_atoms 1 box
mass 1 28.06
pair_style sw
pair_coeff * * Si.sw Si
velocity all create 10 3
fix 1 all nve
run 10
"""
HEAD = f"""cmake_minimum_required(VERSION 3.21)
project(user NONE)
include(CTest)
include("{SOURCE}/cmake/mdgauge-add-gates.cmake")
add_executable(mdgauge::mdgauge IMPORTED)
set_target_properties(mdgauge::mdgauge PROPERTIES IMPORTED_LOCATION "{PROGRAM}")
add_library(sw MODULE IMPORTED)
set_target_properties(sw PROPERTIES IMPORTED_LOCATION "{PROGRAM.parent}/tests/plugins/sw.so")
"""
PROJECT = HEAD + """mdgauge_add_gates(TARGET sw CASES thin.in narrow-16 GATES forces OPTIONS --cdash --threads 1)
add_test(NAME lattice COMMAND mdgauge::mdgauge verify silicon --atoms 64 --forces "${PROJECT_SOURCE_DIR}/zeros")
"""


class InCTest(ProgramTest):
    def call(self, *command: str, status: int = 0) -> str:
        done = subprocess.run(command, cwd=self.folder, env=self.environment, capture_output=True, text=True,
                              check=False)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout

    def registered(self, folder: object, *options: str) -> dict[str, dict]:
        tests = json.loads(self.call("ctest", "--test-dir", str(folder), "--show-only=json-v1", *options))["tests"]
        return {test["name"]: {"command": test.get("command"),
                               **{item["name"]: item["value"] for item in test["properties"]}}
                for test in tests}

    def test_a_built_in_case_has_the_gates_that_can_pass(self) -> None:
        # A copy, since CTest writes its log where it is started.
        (self.folder / "CTestTestfile.cmake").write_text(f'subdirs("{PROGRAM.parent}/tests")')
        tests = self.registered(".", "-R", "/(ref|gpu)/")
        self.assertEqual({name.split("/")[1] for name in tests if not name.startswith("test_")},
                         {gate["name"] for gate in self.json("list")["gates"]} - {"continuity"} | {"timing"})
        checks = self.json("check", "narrow-16", "--backend", "ref", "--threads", 1)["checks"]
        self.assertEqual({name.split("/")[1] for name in tests if name.startswith("narrow/") and "/ref/" in name},
                         {check["name"].split("/")[1] for check in checks if check["status"] == "pass"})
        self.assertEqual(tests["ensemble-nvt/ensemble/ref/double"]["LABELS"], ["cpu"])
        self.assertEqual(tests["silicon/energy/ref/double"]["LABELS"], ["cpu", "long"])
        self.assertEqual(tests["water-pme/constraints/gpu/mixed"]["LABELS"], ["gpu"])
        self.assertIn("RESOURCE_GROUPS", tests["water-pme/constraints/gpu/mixed"])
        self.assertTrue(tests["silicon/timing/gpu/mixed"]["RUN_SERIAL"])

    def test_a_plug_in_has_the_gates_that_check_it(self) -> None:
        (self.folder / "CMakeLists.txt").write_text(HEAD + """mdgauge_add_gates(TARGET sw CASES narrow-16 "no such.in")
mdgauge_add_gates(TARGET sw CASES narrow-2 GATES pairs)""")
        self.call("cmake", "-S", ".", "-B", "build")
        gates = ("forces", "gradient", "invariance", "energy", "known")
        self.assertEqual(set(self.registered("build", "-L", "mdgauge")),
                         {*(f"sw/narrow-16/{gate}" for gate in gates), "sw/no such.in/gates", "sw/narrow-2/pairs"})
        said = self.call("ctest", "--test-dir", "build", "--output-on-failure", "-R", "16/forces|such|pairs", status=8)
        for verdict in (r"16/forces \.+ +Passed", r"pairs \.+\*+Skipped",
                        r"gates \.+\*+Failed.*\nmdgauge: .*no such\.in"):
            self.assertRegex(said, verdict)

    def test_could_not_tell_is_a_failure_that_gives_its_reason(self) -> None:
        for name, text in {"thin.in": THIN_GAS, "CMakeLists.txt": PROJECT, "zeros": "0 0 0\n" * 64}.items():
            (self.folder / name).write_text(text)
        shutil.copy(SOURCE / "datasets/silicon/Si.sw", self.folder)
        runs = {"sw/thin.in/forces": ("check", "thin.in", "--gate", "forces", "--backend",
                                      PROGRAM.parent / "tests/plugins/sw.so"),
                "lattice": ("verify", "silicon", "--atoms", 64, "--forces", "zeros")}
        self.call("cmake", "-S", ".", "-B", "build")
        said = self.call("ctest", "--test-dir", "build", "-T", "Test", "--no-compress-output", "--output-on-failure",
                         "--output-junit", "junit.xml", status=8)
        tests = {test.get("name"): test for test in ElementTree.parse(self.folder / "build/junit.xml").iter("testcase")}
        self.assertEqual({name: test.get("status") for name, test in tests.items()},
                         {"sw/thin.in/forces": "fail", "sw/narrow-16/forces": "run", "lattice": "fail"})
        for name, arguments in runs.items():
            checks = self.json(*arguments, status=4)["checks"]
            reason = next(check["reason"] for check in checks if check["status"] == "unknown").partition(". To ")[0]
            self.assertIsNotNone(tests[name].find("failure"))
            for output in (said, tests[name].findtext("system-out", "")):
                self.assertIn("could not tell", output.lower())
                self.assertIn(reason, output)

        (dashboard,) = self.folder.glob("build/Testing/*/Test.xml")
        (test,) = (test for test in ElementTree.parse(dashboard).iter("Test")
                   if test.findtext("Name") == "sw/thin.in/forces")
        measured = {item.get("name", ""): item.findtext("Value") for item in test.iter("NamedMeasurement")}
        self.assertEqual(measured["Completion Status"], "Could not tell")
        self.assertTrue([name for name in measured if name.endswith(" could not tell")], measured)


if __name__ == "__main__":
    unittest.main()
