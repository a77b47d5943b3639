"""The man page, the completion and the citation agree with the program."""

import re
import shutil
import subprocess
import unittest

from support.program import PROGRAM, SOURCE, ProgramTest
from support.shell import BACK, INSERT_ALL, TAB, type_lines


class Described(ProgramTest):
    def options(self) -> dict[str, list[str]]:
        """Of each command, by --help."""
        commands = re.findall(r"^  ([a-z]\S*) ", self.mdgauge("--help").stdout, re.MULTILINE)
        self.assertIn("suite", commands)
        return {command: re.findall(r"^  (--\S+)", self.mdgauge(command, "--help").stdout, re.MULTILINE)
                for command in commands}


class ManPage(Described):
    @unittest.skipUnless(shutil.which("groff"), "groff is not installed")
    def test_it_formats_without_warnings_and_has_every_option_under_its_command(self) -> None:
        done = subprocess.run(["groff", "-man", "-ww", "-Tutf8", "-P-cbou"], input=self.mdgauge("man-page").stdout,
                              capture_output=True, encoding="utf-8", check=True)
        self.assertEqual(done.stderr, "")
        self.assertIn(self.mdgauge("--version").stdout.strip(), done.stdout)
        sections = re.findall(r"^   mdgauge (\w+).*\n((?:(?: {7}.*)?\n)+)", done.stdout, re.MULTILINE)
        shown = {command: re.findall(r"(?<=\n\n) {7}(--\S+)", text) for command, text in sections}
        self.assertEqual(shown, self.options())

    def test_it_has_the_exit_statuses_of_the_manual(self) -> None:
        section = self.mdgauge("man-page").stdout.partition(".SH EXIT STATUS")[2].partition(".SH")[0]
        manual = (SOURCE / "docs/commands.md").read_text(encoding="utf-8").partition("## Exit status")[2]
        self.assertEqual(re.findall(r"^\\fB([\d, ]+)", section, re.MULTILINE),
                         re.findall(r"^\| ([\d, ]+) \|", manual.partition("\n#")[0], re.MULTILINE))

    def test_a_program_that_cannot_run_here_costs_only_the_page(self) -> None:
        page = self.folder / "mdgauge.1"
        for emulator, made in (("env;A=1", True), ("false", False)):
            done = subprocess.run(["cmake", f"-Demulator={emulator}", f"-Dprogram={PROGRAM}", f"-Doutput={page}", "-P",
                                   SOURCE / "cmake/man-page.cmake"], capture_output=True, text=True, check=True)
            self.assertEqual((page.exists(), "no man page" in done.stderr), (made, not made))


class Completion(Described):
    def setUp(self) -> None:
        super().setUp()
        (self.folder / "runs").mkdir()
        for name in ("runs/a=1.json", "my case.in", "record.json"):
            (self.folder / name).touch()

    def typed(self, lines: list[str]) -> list[str]:
        return type_lines(lines, SOURCE / "contrib/mdgauge.bash", PROGRAM, self.folder)

    def test_all_that_the_program_lists_is_offered(self) -> None:
        options, listed = self.options(), self.json("list")
        cases = [case["name"] for case in listed["cases"]]
        variants = [variant for backend in listed["backends"] for variant in backend["variants"]]
        expected = {
            "mdgauge ": list(options),
            **{f"mdgauge {command} -": names for command, names in options.items()},
            "mdgauge list ": options["list"],
            "mdgauge report --case ": cases,
            "mdgauge check w": [name for name in cases if name.startswith("w")],
            "mdgauge check --gate ": [gate["name"] for gate in listed["gates"]],
            "mdgauge check --rest ": {backend["name"] for backend in listed["backends"]} - {"lammps"},
            "mdgauge check --precision ": {name for backend in listed["backends"] for name in backend["precisions"]},
            "mdgauge check --set ": [variant["key"] + "=" for variant in variants],
            **{f"mdgauge check --set {variant['key']}=": variant["values"] for variant in variants},
        }
        for start, line in zip(expected, self.typed([start + INSERT_ALL for start in expected]), strict=True):
            kept = re.sub(r"[^ =]*$", "", start)
            self.assertCountEqual(line.removeprefix(kept).split(), expected[start], start)

    def test_what_tab_makes_of_a_line(self) -> None:
        expected = {
            "mdgauge sui": "mdgauge suite ",
            "mdgauge --v": "mdgauge --version ",
            "mdgauge plugin": "mdgauge plugin",
            "mdgauge nonsense ": "mdgauge nonsense ",
            "mdgauge eval sil": "mdgauge eval silicon ",
            "mdgauge eval my": r"mdgauge eval my\ case.in ",
            r"mdgauge eval my\ c": r"mdgauge eval my\ case.in ",
            "mdgauge eval 'my c": "mdgauge eval 'my case.in' ",
            "mdgauge eval ~/my": r"mdgauge eval ~/my\ case.in ",
            "mdgauge eval silicon all": "mdgauge eval silicon all",
            "mdgauge eval --var n 8 octa": "mdgauge eval --var n 8 octahedron ",
            "mdgauge eval --var n octa": "mdgauge eval --var n octa",
            "mdgauge eval --atoms=8 --set ewald=table octa": "mdgauge eval --atoms=8 --set ewald=table octahedron ",
            "mdgauge eval --mdp 'tau-t=2 2' octa": "mdgauge eval --mdp 'tau-t=2 2' octahedron ",
            "mdgauge eval -- --j": "mdgauge eval -- --j",
            "mdgauge eval --backend g": "mdgauge eval --backend gpu ",
            "mdgauge eval --backend ru": "mdgauge eval --backend runs/",
            "mdgauge eval --precision=m": "mdgauge eval --precision=mixed ",
            "mdgauge eval --set ew": "mdgauge eval --set ewald=",
            "mdgauge eval --set=ewald=t": "mdgauge eval --set=ewald=table ",
            "mdgauge eval --gpu-split ": "mdgauge eval --gpu-split auto ",
            "mdgauge eval --atoms ": "mdgauge eval --atoms ",
            "mdgauge bench --out re": "mdgauge bench --out record.json ",
            "mdgauge bench --against=re": "mdgauge bench --against=record.json ",
            "mdgauge suite --out ": "mdgauge suite --out runs/",
            "mdgauge history ": "mdgauge history runs/",
            "mdgauge compare record.json runs/": r"mdgauge compare record.json runs/a\=1.json ",
            "mdgauge check --gate inv --json" + BACK * 7: "mdgauge check --gate invariance --json",
        }
        self.assertEqual(self.typed([start + TAB for start in expected]), list(expected.values()))


class Citation(ProgramTest):
    def test_it_has_the_version(self) -> None:
        version = self.mdgauge("--version").stdout.split()[1]
        self.assertIn(f"version: {version}", (SOURCE / "CITATION.cff").read_text(encoding="utf-8").splitlines())


if __name__ == "__main__":
    unittest.main()
