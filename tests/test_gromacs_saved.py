"""GROMACS files as people save them give the steps that the clean files give, or a message that names the cause."""

import gzip
import re
import unittest
from collections.abc import Callable

from support.program import SOURCE, ProgramTest

SAMPLE = SOURCE / "datasets" / "self-test"
BATHS = "tcoupl = berendsen\ntc-grps = first rest\ntau-t = 0.1 0.2\nref-t = 100 400\n"
CLEAN = {
    "mdp": "define = -DANGLE=111\ncoulombtype = reaction-field\nrcoulomb = 0.65\nrvdw = 0.65\n" + BATHS,
    "gro": (SAMPLE / "conf.gro").read_text(encoding="utf-8"),
    "top": (SAMPLE / "topol.top").read_text(encoding="utf-8").replace("[ angles ]\n1 2 3 1 111 410\n",
                                                                      '#include "run.itp"\n'),
    "itp": "[ angles ]\n1 2 3 1 ANGLE 410\n",
    "ndx": "[ first ]\n{}\n[ rest ]\n{}\n".format(*(" ".join(map(str, range(*ends))) for ends in ((1, 18), (18, 39)))),
}
FREE_FORM = ("mdp", "top", "itp", "ndx")

Change = Callable[[str], str | bytes]


def each_atom(change: Callable[[str], str]) -> Change:
    def changed(text: str) -> str:
        title, count, *atoms, box = text.splitlines()
        return "\n".join([title, count, *map(change, atoms), box, ""])
    return changed


def replaced(pattern: str, replacement: str) -> Change:
    return lambda text: re.sub(pattern, replacement, text, flags=re.MULTILINE)


def widened(atom: str) -> str:
    numbers = [float(word) for word in atom[20:].split()]
    return atom[:20] + "".join(f"{number:11.{6 + k // 3}f}" for k, number in enumerate(numbers))


class Saved(ProgramTest):
    def save(self, kind: str = "", change: Change = str, folder: str = ".") -> list[str]:
        """Writes the clean files, but for one, and returns the command that runs them."""
        (self.folder / folder).mkdir(exist_ok=True)
        for ending, text in CLEAN.items():
            saved = change(text) if ending == kind else text
            self.assertEqual(saved != text, ending == kind)
            (self.folder / folder / f"run.{ending}").write_bytes(saved if isinstance(saved, bytes) else saved.encode())
        return ["simulate", f"{folder}/run.mdp", "--index", f"{folder}/run.ndx", "--steps", "2", "--threads", "1"]

    def setUp(self) -> None:
        super().setUp()
        self.clean = self.mdgauge(*self.save()).stdout

    def assert_same(self, kinds: tuple[str, ...], changes: dict[str, Change]) -> None:
        for kind in kinds:
            for name, change in changes.items():
                with self.subTest(kind=kind, form=name):
                    self.assertEqual(self.mdgauge(*self.save(kind, change)).stdout, self.clean)

    def assert_named(self, kinds: tuple[str, ...], changes: dict[str, Change]) -> None:
        for kind in kinds:
            for cause, change in changes.items():
                with self.subTest(kind=kind, cause=cause):
                    said = self.mdgauge(*self.save(kind, change), status=2).stderr
                    self.assertRegex(said, rf"run\.{kind}:\d+: .*{cause}")

    def test_each_file_counts(self) -> None:
        for kind, old, new in (("mdp", "0.2", "0.3"), ("gro", "1.716", "1.717"), ("top", "0.342", "0.343"),
                               ("itp", "410", "411"), ("ndx", r" 17\n(.*\n)", r"\n\g<1>17 ")):
            self.assertNotEqual(self.mdgauge(*self.save(kind, replaced(old, new))).stdout, self.clean, kind)

    def test_any_file(self) -> None:
        self.assert_same(tuple(CLEAN), {
            "CRLF": replaced("\n", "\r\n"), "byte-order mark": lambda text: text.encode("utf-8-sig"),
            "no last newline": str.rstrip, "trailing blanks": replaced("$", " \t"),
            "gzip": lambda text: gzip.compress(text.encode())})
        self.assert_named(tuple(CLEAN), {
            "UTF-16": lambda text: text.encode("utf-16"), "carriage return": replaced("\n", "\r"),
            "no-break space": replaced(" ", "\N{NO-BREAK SPACE}")})

    def test_free_form(self) -> None:
        self.assert_same(FREE_FORM, {
            "tabs": replaced(" +", "\t"), "blank lines and indents": replaced("^", "\n  "),
            "comments": replaced("$", " ; Å = 1\N{NO-BREAK SPACE}水 [x] #if"),
            "Latin-1 comments": lambda text: text.replace("\n", "; réglé\n").encode("latin-1")})
        self.assert_named(("mdp", "top"), {r"finite number, not '\d+,\d": replaced(r"(\d)\.(\d)", r"\1,\2")})

    def test_paths(self) -> None:
        self.assertEqual(self.mdgauge(*self.save(folder="my données 1.0")).stdout, self.clean)
        command = self.save("mdp", lambda text: gzip.compress(text.encode()))
        (self.folder / "run.mdp").rename(self.folder / "run.MDP.gz")
        self.assertEqual(self.mdgauge(command[0], "run.MDP.gz", *command[2:]).stdout, self.clean)

    def test_parameters(self) -> None:
        self.assert_same(("mdp",), {"capitals": str.upper, "underscores": replaced("(?<=[a-z])-", "_"),
                                    "no blanks": replaced(" = ", "="), "empty values": lambda text: text + "dt =\n"})
        self.assert_named(("mdp",), {"is not KEY = VALUE": replaced("rvdw =", "rvdw")})

    def test_topology(self) -> None:
        self.assert_same(("top",), {
            "seven columns": replaced(r"^(\w)( .* A )", r"\1 8\2"),
            "seven with a bonded type": replaced(r"^(\w)( .* A )", r"\1 b\2"),
            "eight columns": replaced(r"^(\w)( .* A )", r"\1 b 8\2"),
            "a banner": lambda text: "* A force field\n" + text,
            "continuations": replaced(r"(?<=\d) +(?=\d)", r" \\\n"),
            "tight brackets": replaced(r"\[ (\w+) \]", r"[\1]"),
            "macros": lambda text: "#define TORSION 10 3.7 3\n" + text.replace("10 3.7 3", "TORSION"),
            "conditions": lambda text: f"#ifdef ANGLE\n{text}#else\n#error\n#endif\n#ifndef ANGLE\nSOL 1\n#endif\n"})

    def test_coordinates(self) -> None:
        self.assert_same(("gro",), {
            "more decimals": each_atom(widened), "a title": replaced("^Molecules", "Å 水 t= 0.0"),
            "numbers that wrap and touch": each_atom(lambda atom: f"99999RESID{atom[10:15]}    0{atom[20:]}"),
            "a box that touches": replaced(" +-0.30000", "-0.30000"),
            "tabs in the box": replaced(r"(?<=\.\d{5}) +", "\t"),
            "a second frame": lambda text: text + text.replace("1.7", "1.8")})
        still = self.mdgauge(*self.save("gro", each_atom(lambda atom: atom[:44] + "  0.0000" * 3))).stdout
        self.assertEqual(self.mdgauge(*self.save("gro", each_atom(lambda atom: atom[:44]))).stdout, still)
        self.assert_named(("gro",), {
            "a tab": each_atom(lambda atom: "\t".join(atom.split())), "a comma": replaced(r"\.", ","),
            "shifted": replaced("^    1DIM      N    2   1.586", " 1DIM      N    2  -1.586"),
            "columns": each_atom(lambda atom: " ".join(atom.split()))})


if __name__ == "__main__":
    unittest.main()
