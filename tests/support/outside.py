"""Comparing the reference back end with answers from outside."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from support.program import ProgramTest

ACCURACY = 1e-9


def flat(rows: Iterable[Sequence[float]]) -> list[float]:
    return [number for row in rows for number in row]


def tensor(w: Sequence[float]) -> list[float]:
    """The nine components of a symmetric tensor that LAMMPS gives as xx, yy, zz, xy, xz, yz."""
    return [w[k] for k in (0, 3, 4, 3, 1, 5, 4, 5, 2)]


def upper_triangle(matrix: Sequence[Sequence[float]]) -> list[float]:
    """The six components that LAMMPS gives of a tensor that is not symmetric."""
    return [matrix[a][b] for a, b in ((0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2))]


def read_yaml(path: Path) -> dict[str, str]:
    """LAMMPS's test files are flat: each value is the rest of its line, or the indented block below it."""
    entries = re.findall(r"^(\w+):(?: (?:! )?\|.*)?(.*(?:\n .*)*)", path.read_text(encoding="utf-8"), re.MULTILINE)
    return {key: value.strip() for key, value in entries}


class Comparison(ProgramTest):
    accuracy = ACCURACY
    least_scale = 0.0  # for numbers that cancel by symmetry, the size of what cancels

    def ask_reference(self, *arguments: object) -> Any:
        return self.json(*arguments, "--backend", "ref")

    def assert_agrees(self, what: str, got: Sequence[float], expected: Sequence[float]) -> None:
        """To `accuracy` of the root mean square of the expected numbers."""
        self.assertEqual(len(got), len(expected), what)
        limit = self.accuracy * max(self.least_scale, (sum(number**2 for number in expected) / len(expected)) ** 0.5)
        for index, (ours, theirs) in enumerate(zip(got, expected)):
            self.assertLessEqual(abs(ours - theirs), limit, f"{what}[{index}] is {ours}, not {theirs}")

    def assert_results(self, got: Any, energy: float, virial: Sequence[float], forces: list[list[float]]) -> None:
        self.assert_agrees("energy", [got["energy"]["potential"]], [energy])
        self.assert_agrees("virial", flat(got["virial"]), tensor(virial))
        self.assert_agrees("forces", flat(got["forces"]), flat(forces))
