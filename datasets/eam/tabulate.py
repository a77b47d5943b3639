#!/usr/bin/env python3
"""Writes the gate cases' EAM files beside itself. The elements are made up, in the form of Gupta's potential:

    F(rho) = a [sqrt(rho0) - sqrt(rho + rho0)] + b rho^2 - c,   rho(r) = w exp(-2 q x),   phi(r) = A exp(-p x)

where x = r / r0 - 1. The last two are tapered to zero a little past the cut-off, so that a wrong cut-off shows. The
tables are coarse, so that another spline shows, and F's end where about half of the atoms have a higher density."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
TITLE = "UNITS: metal  Made-up elements, written by tabulate.py"
HARTREE_BOHR = 27.2 * 0.529

Function = Callable[[float], float]


@dataclass(frozen=True)
class Grids:
    density_count: int
    density_spacing: float
    count: int
    spacing: float
    cutoff: float

    def header(self) -> str:
        return f"{self.density_count} {self.density_spacing} {self.count} {self.spacing} {self.cutoff}\n"

    def by_density(self, function: Function) -> str:
        return table([function(k * self.density_spacing) for k in range(self.density_count)])

    def by_distance(self, function: Function) -> str:
        return table([function(k * self.spacing) for k in range(self.count)])

    def decay(self, height: float, rate: float, r0: float) -> Function:
        return lambda r: height * math.exp(-rate * (r / r0 - 1)) * max(0.0, 1 - (r / (self.cutoff + 0.5)) ** 6) ** 3


def table(values: list[float]) -> str:
    return "".join(" ".join(f"{v:.9e}" for v in values[k : k + 6]) + "\n" for k in range(0, len(values), 6))


def embedding(a: float, rho0: float, b: float, c: float) -> Function:
    return lambda rho: a * (math.sqrt(rho0) - math.sqrt(rho + rho0)) + b * rho**2 - c


def times_r(function: Function) -> Function:
    return lambda r: r * function(r)


def funcfl(grids: Grids) -> str:
    r_phi = times_r(grids.decay(0.19, 10.3, 2.61))
    return "".join(
        [
            f"{TITLE}\n0 47.3\n{grids.header()}",
            grids.by_density(embedding(1.3, 1.7, 0.0021, 0.07)),
            grids.by_distance(lambda r: math.sqrt(r_phi(r) / HARTREE_BOHR)),
            grids.by_distance(grids.decay(0.9, 4.7, 2.61)),
        ]
    )


def setfl(grids: Grids, by_pair: bool) -> str:
    """Elements A, B and C. With `by_pair`, each gives another density at each."""
    text = f"{TITLE}\n\n\n3 A B C\n{grids.header()}"
    for i, mass in enumerate((41.7, 26.3, 58.1)):
        text += f"0 {mass}\n"
        text += grids.by_density(embedding(1.3 - 0.2 * i, 1.7 + 0.6 * i, 0.0021 + 0.0007 * i, 0.07 * (i + 1)))
        for j in range(3 if by_pair else 1):
            text += grids.by_distance(grids.decay(0.8 + 0.17 * i - 0.06 * j, 4.3 + 0.3 * j + 0.1 * i, 2.61))
    for i in range(3):
        for j in range(i + 1):
            text += grids.by_distance(times_r(grids.decay(0.15 + 0.03 * i + 0.01 * j, 10.9 - 0.4 * i - 0.3 * j, 2.57)))
    return text


def main() -> None:
    files = {
        "pure.eam": funcfl(Grids(41, 0.24, 60, 0.09, 5.1)),
        "three.eam.fs": setfl(Grids(41, 0.24, 60, 0.09, 5.2), by_pair=True),
        "three.eam.alloy": setfl(Grids(36, 0.23, 54, 0.09, 4.7), by_pair=False),
    }
    for name, text in files.items():
        (FOLDER / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
