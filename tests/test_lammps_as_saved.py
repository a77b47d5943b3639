"""A script, a data file and a potential give the same result in each form that people save them in."""

import gzip
import re
import subprocess
import unittest
from collections.abc import Callable, Mapping
from typing import Any

from support.program import ProgramTest

ELLIPSOIDS = {
    "case.in": """atom_style ellipsoid
pair_style gayberne 1.2 1 2 3.5
read_data "the data"
pair_coeff 1 1 1.5 1 1.25 0.5 0.25 0 0 0
pair_coeff 2 2 1.5 1 0.75 0.75 2 0 0 0
displace_atoms all move -0.25 0 0 units box
""",
    "the data": """title

3 atoms
2 atom types
3 ellipsoids
0 8 xlo xhi
0 8 ylo yhi
-1.5 6.5 zlo zhi

Atoms

1 1 1 1.5 1 1 1
2 1 1 1.5 2.75 1.25 -0.5
3 2 1 2.5 1.5 2.75 1.125

Ellipsoids

1 1 1.5 2 1 0 0 0
2 1 1.5 2 0.5 0.5 0.5 0.5
3 1 1 1.25 0.5 -0.5 0.5 0.5
""",
}
MIXED = " 1.75 2 1.8 25 1.2 -0.3 7 0.6 4 0 0\n"
ALLOY = {
    "case.in": "units metal\nread_data 'the data'\npair_style sw\npair_coeff * * 'the alloy.sw' A B\n",
    "the data": "title\n\n4 atoms\n2 atom types\n0 8 xlo xhi\n0 8 ylo yhi\n0 8 zlo zhi\n\nMasses\n\n1 28\n2 72.5\n\n"
                "Atoms\n\n1 1 1 1 1\n2 1 3.25 1.25 0.5\n3 2 1.5 3.25 1.125\n4 2 1.25 1.5 3.25\n",
    "the alloy.sw": "# UNITS: metal\nA A A 2.25 2.1 1.8 21 1.2 -0.3 7 0.6 4 0 0\n"
                    "B B B 1.5 2.2 1.7 31 1.1 -0.35 7.5 0.7 4 0 0\n"
                    + "".join(names + MIXED for names in ("A B B", "B A A", "A A B", "A B A", "B A B", "B B A")),
}

Form = Callable[[str], str | bytes]


def rows(pattern: str, replacement: str) -> Form:
    return lambda text: re.sub(pattern, replacement, text, flags=re.MULTILINE)


def reverse_rows(text: str) -> str:
    return re.sub(r"(?<=s\n\n)(\d \d.*\n)+", lambda found: "".join(found[0].splitlines(keepends=True)[::-1]), text)


def coefficients(section: str) -> dict[str, Form]:
    return {"case.in": rows(r"^pair_coeff.*", ""), "the data": lambda text: f"{text}\n{section}"}


ANY_FILE: dict[str, Form] = {
    "CRLF": rows("\n", "\r\n"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "tabs": rows(r"(?<!the) ", "\t"),
    "no last newline": str.rstrip,
    "UTF-8 comments": rows(r"(?<=.)$", " # Å’s σ, 硅"),
    "Latin-1 comments": lambda text: text.encode().replace(b"\n", b" # \xc5 \xc2\n"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "pasted from a page": lambda text: text.translate(str.maketrans(" -\"'", "\u00a0\u2212\u201d\u2019")),
}
ANY_DATA: dict[str, Form] = {
    "image flags": rows(r"^\d(( \S+){4}|( \S+){6})$", r"\g<0> 1 -2 0"),
    "rows in any order": reverse_rows,
    "atoms outside the box": rows(r" 1.125$", " -14.875"),
    "a title like a header line": rows("^title", "7 atoms"),
}


class AsSaved(ProgramTest):
    def result(self, files: Mapping[str, str], forms: Mapping[str, Form]) -> Any:
        folder = self.folder / "my földer"
        folder.mkdir(exist_ok=True)
        for name, text in files.items():
            saved = forms[name](text) if name in forms else text
            self.assertTrue(name not in forms or saved != text, f"the form does not change {name}")
            (folder / name).write_bytes(saved if isinstance(saved, bytes) else saved.encode())
        result = self.json("eval", folder / "case.in", "--backend", "ref", "--threads", 1)
        self.assertTrue(all(map(any, result["forces"])))
        return result

    def assert_same(self, files: Mapping[str, str], forms: Mapping[str, Mapping[str, Form]]) -> None:
        clean = self.result(files, {})
        for name, form in forms.items():
            with self.subTest(name):
                self.assertEqual(self.result(files, form), clean)

    def test_any_file(self) -> None:
        for files in (ELLIPSOIDS, ALLOY):
            self.assert_same(files, {name: dict.fromkeys(files, form) for name, form in ANY_FILE.items()})

    def test_data_files(self) -> None:
        for files in (ELLIPSOIDS, ALLOY):
            self.assert_same(files, {name: {"the data": form} for name, form in ANY_DATA.items()})
            clean = self.result(files, {})
            gaps = self.result(files, {"the data": rows(r"^([234])(( \S+){4})", r"\g<1>00\2")})
            self.assertEqual(gaps, clean | {"ids": [1, 200, 300, 400][: len(clean["ids"])]})

    def test_coefficients_in_the_data_file(self) -> None:
        one, two = "1.5 1 1.25 0.5 0.25 0 0 0\n", "1.5 1 0.75 0.75 2 0 0 0\n"
        self.assert_same(ELLIPSOIDS, {
            "Pair": coefficients(f"Pair Coeffs # gayberne\n\n2 {two}1 {one}"),
            "PairIJ": coefficients(f"PairIJ Coeffs\n\n1 1 {one}2 2 {two}1 2 1.5 1 0 0 0 0 0 0 3.5\n"),
        })

    def test_potential_files(self) -> None:
        self.assert_same(ALLOY, {
            "entries over several lines": {"the alloy.sw": rows(r" 1\.[12] ", r" # more\n\n\g<0>\n")},
            "zeros in mixed triplets": {"the alloy.sw": rows(r"^(. (A B|B A) 1.75) 2 1.8", r"\1 0 0")},
            "no units": {"the alloy.sw": rows("^#.*\n", "")},
        })

    def test_a_locale_with_a_decimal_comma(self) -> None:
        clean = [self.result(files, {}) for files in (ELLIPSOIDS, ALLOY)]
        subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", self.folder / "de_DE"], check=False,
                       capture_output=True)
        self.environment |= {"LOCPATH": str(self.folder), "LC_ALL": "de_DE"}
        point = subprocess.run(["locale", "decimal_point"], env=self.environment, check=False, capture_output=True)
        if point.stdout.strip() != b",":
            self.skipTest("Debian's package locales is not installed")
        self.assertEqual([self.result(files, {}) for files in (ELLIPSOIDS, ALLOY)], clean)


if __name__ == "__main__":
    unittest.main()
