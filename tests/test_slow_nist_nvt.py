"""Thermostatted runs of the Lennard-Jones fluid against NIST's Monte Carlo table, read from $MDGAUGE_TRUTH.

With sigma = 1 nm, epsilon = 1 kJ/mol and a mass of 1, GROMACS's units are the reduced ones but for k and the bar."""

import itertools
import os
import statistics
import sys
import unittest
from pathlib import Path

from support.mdp import write_mdp
from support.program import SKIPPED, ProgramTest

TABLE = Path(os.environ.get("MDGAUGE_TRUTH", ""), "nist-lj-nvt", "expected.tsv").absolute()
BOLTZMANN = 0.00831446261815324  # kJ/mol/K
BAR = 0.0602214076  # kJ/mol/nm^3
CELLS, ATOMS = 5, 500
WARM_UP, STEPS, EVERY, BLOCKS = 4000, 20000, 10, 20

TOPOLOGY = f"""[ defaults ]
1 2
[ atomtypes ]
X 1 0 A 1 1
[ moleculetype ]
X 0
[ atoms ]
1 X 1 X X 1 0
[ system ]
Lennard-Jones fluid
[ molecules ]
X {ATOMS}
"""


def published(density: float, temperature: float) -> tuple[float, float]:
    heading, *rows = [line.split("\t") for line in TABLE.read_text(encoding="utf-8").splitlines() if line[0] != "#"]
    row = dict(zip(heading, next(row for row in rows if float(row[0]) == density)))
    return float(row[f"U(T={temperature:.2f})"]), float(row[f"p(T={temperature:.2f})"])


def lattice(density: float) -> str:
    """Face-centred cubic, which melts within the warm-up at these densities."""
    edge = (ATOMS / density) ** (1 / 3)
    sites = [site for site in itertools.product(range(2 * CELLS), repeat=3) if sum(site) % 2 == 0]
    lines = [f"{n:5}{'X':5}{'X':>5}{n:5}" + "".join(f"{c * edge / (2 * CELLS):8.3f}" for c in site)
             for n, site in enumerate(sites, 1)]
    return "\n".join(["lattice", str(ATOMS), *lines, f"{edge:.9f} " * 3, ""])


class StatePoints(ProgramTest):
    def assert_mean(self, what: str, samples: list[float], expected: float, allowance: float) -> None:
        length = len(samples) // BLOCKS
        means = [statistics.fmean(samples[n * length:(n + 1) * length]) for n in range(BLOCKS)]
        mean, error = statistics.fmean(means), statistics.stdev(means) / BLOCKS**0.5
        print(f"{self.id()}: {what} {mean:.4f} +/- {error:.4f}, published {expected:.4f}")
        self.assertAlmostEqual(mean, expected, delta=4 * error + allowance, msg=what)

    def check(self, density: float, temperature: float, **thermostat: object) -> None:
        (self.folder / "topol.top").write_text(TOPOLOGY, encoding="utf-8")
        (self.folder / "conf.gro").write_text(lattice(density), encoding="utf-8")
        kelvin = temperature / BOLTZMANN
        mdp = write_mdp(self.folder / "fluid.mdp", dict(
            dt=0.005, coulombtype="cut-off", rcoulomb=3, rvdw=3, vdw_modifier="none", DispCorr="EnerPres",
            verlet_buffer_tolerance=-1, rlist=3.4, tc_grps="System", ref_t=kelvin, ld_seed=1, gen_vel="yes",
            gen_temp=3 * kelvin, gen_seed=1, **thermostat))
        log = self.json("simulate", mdp, "--steps", WARM_UP + STEPS, "--every", EVERY)["log"][WARM_UP // EVERY + 1:]
        energy, pressure = published(density, temperature)
        self.assert_mean("energy", [line["potential"] / ATOMS for line in log], energy, 0.002 * abs(energy))
        self.assert_mean("pressure", [line["pressure"] * BAR for line in log], pressure, 0.02)

    def test_v_rescale(self) -> None:
        self.check(0.776, 0.85, tcoupl="v-rescale", tau_t=0.5, nsttcouple=10)

    def test_nose_hoover(self) -> None:
        self.check(0.82, 0.90, tcoupl="nose-hoover", tau_t=1.5, nsttcouple=5)


if __name__ == "__main__":
    if "MDGAUGE_TRUTH" not in os.environ or not TABLE.is_file():
        print("skipped: MDGAUGE_TRUTH does not name a folder with nist-lj-nvt")
        sys.exit(SKIPPED)
    unittest.main()
