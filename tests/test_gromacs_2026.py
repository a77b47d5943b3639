"""Input that GROMACS 2026 reads differently from 2022, or that grompp accepts though it is untidy.

Expected values are from GROMACS 2026.3 in mixed precision, run on the files that each test writes: `gmx grompp -maxwarn
40`, `gmx mdrun -nt 1`, and `gmx dump -e`, which prints six digits.
"""

import itertools
import math
import shutil
import unittest
from typing import Any

from support.mdp import write_mdp
from support.program import SOURCE, ProgramTest

DIGITS = 1e-5  # of itself, the most by which a sum of few terms in single precision is off once printed
LEAP = "#define _FF_AMBER_LEAP_ATOM_REORDERING\n"

CHAIN = """[ defaults ]
1 2 yes 0.6 0.7 12
[ atomtypes ]
P 13 0 A 0.11 0.5
Q 15 0 A 0.13 0.3
[ bondtypes ]
P Q 1 0.21 900
[ dihedraltypes ]
P Q P Q 9 25 4 3
[ moleculetype ]
chain 1
[ atoms ]
1 P 1 R A 1 0.1
2 Q 1 R A 2 -0.2
3 P 1 R A 3 0.3
4 Q 1 R A 4 -0.2
[ bonds ]
1 2 1
2 3 1 0.19 700
3 4 5
[ dihedrals ]
1 2 3 4 9
[ exclusions ]
1 3
[ system ]
chain
[ molecules ]
chain 1
"""
CHAIN_ENERGY = 15.8324

# HA has the bonded type of CT, so grompp sorts O by the name HA, and C by the name O.
IMPROPER_TYPES = """[ defaults ]
1 2
[ atomtypes ]
N N 7 14 0 A 0 0
CT CT 6 12 0 A 0 0
HA CT 1 1 0 A 0 0
O O 8 16 0 A 0 0
C C 6 12 0 A 0 0
[ dihedraltypes ]
X X X X 4 40 0 2
X X C O 4 170 9 2
N C X X 4 130 5 3
CT X N C 4 20 7 1
O CT N X 4 75 0 2
X X X X 2 35 3
O X X C 2 15 6
X N CT X 2 50 2
"""


def impropers(name: str, types: str) -> str:
    """A molecule of six atoms, with impropers of both functions on many orders of them, some with their parameters."""
    lines = ["[ moleculetype ]", f"{name} 0", "[ atoms ]"]
    lines += [f"{n} {kind} 1 R A {n}" for n, kind in enumerate(types.split(), 1)]
    endings = itertools.cycle(("4", "2", "4", "4 60 2 1", "2 80 1"))
    orders = list(itertools.permutations("123456", 4))[::-7]
    return "\n".join([*lines, "[ dihedrals ]", *(" ".join((*atoms, next(endings))) for atoms in orders), ""])


class Gromacs2026(ProgramTest):
    def evaluate(self, topology: str, atoms: int = 4, **settings: object) -> Any:
        places = ([1 + 0.2 * math.sin(pace * n * n) for pace in (0.9, 1.7, 2.3)] for n in range(1, atoms + 1))
        lines = [f"    1R        A{n:5}{x:8.3f}{y:8.3f}{z:8.3f}\n" for n, (x, y, z) in enumerate(places, 1)]
        (self.folder / "conf.gro").write_text(f"scattered\n{atoms}\n{''.join(lines)}3 3 3\n", encoding="utf-8")
        (self.folder / "topol.top").write_text(topology, encoding="utf-8")
        return self.json("eval", write_mdp(self.folder / "run.mdp", settings), "--backend", "ref")

    def assert_energy(self, expected: float, topology: str, atoms: int = 4, **settings: object) -> None:
        energy = self.evaluate(topology, atoms, **settings)["energy"]["potential"]
        self.assertAlmostEqual(energy, expected, delta=DIGITS * abs(expected))

    def test_impropers_in_the_order_of_leap(self) -> None:
        first, second = impropers("first", "C N O CT HA C"), impropers("second", "O C CT N C N")
        ending = "[ system ]\ntwo\n[ molecules ]\nfirst 1\nsecond 1\n"
        self.assert_energy(253.106, IMPROPER_TYPES + first + second + ending, 12)
        self.assert_energy(253.087, LEAP + IMPROPER_TYPES + first + second + ending, 12)
        no_more = LEAP.replace("define", "undef")
        self.assert_energy(267.013, LEAP + IMPROPER_TYPES + first + no_more + second + ending, 12)

    def test_a_repeated_term_of_a_dihedral_counts_twice(self) -> None:
        term = "P Q P Q 9 25 4 3\n"
        self.assert_energy(16.6359, CHAIN.replace(term, 2 * term))

    def test_keys_of_methods_that_are_off(self) -> None:
        self.assert_energy(CHAIN_ENERGY, CHAIN, fmm_backend="inactive", fmm_exafmm_order=7, nnpot_active="false",
                           init_wl_histogram_counts=3, lmc_stats="no", swap_frequency=2)

    def test_keys_that_change_no_force(self) -> None:
        self.assert_energy(CHAIN_ENERGY, CHAIN, couple_moltype="chain", IMD_group="System",
                           ensemble_temperature_setting="constant", ensemble_temperature=310)

    def test_c_rescale_at_another_temperature_takes_no_steps(self) -> None:
        self.evaluate(CHAIN, tcoupl="v-rescale", tc_grps="System", tau_t=1, ref_t=300, pcoupl="c-rescale", ref_p=1,
                      compressibility=4.5e-5, ensemble_temperature_setting="constant", ensemble_temperature=310)
        command = ("simulate", "run.mdp", "--steps", 1, "--backend", "ref")
        self.assertIn("ensemble-temperature-setting: 'constant'", self.mdgauge(*command, status=2).stderr)
        self.mdgauge(*command, "--mdp", "ensemble-temperature=300")

    def test_obsolete_keys(self) -> None:
        self.assert_energy(CHAIN_ENERGY, CHAIN, QMMM="no", QMMMscheme="normal", MMChargeScaleFactor=0.5, SAsteps=3)

    def test_extra_columns(self) -> None:
        untidy = CHAIN
        for line, extra in (("0.7 12", "3"), ("0.11 0.5", "7 8"), ("0.21 900", "fitted"), ("25 4 3", "25 4 3 99"),
                            ("chain 1", "2"), ("[ bonds ]", "three"), ("1 2 1", "UNDEFINED"), ("0.19 700", "new 4"),
                            ("3 4 5", "link"), ("1 3", "only 4")):
            self.assertIn(f"{line}\n", untidy)
            untidy = untidy.replace(f"{line}\n", f"{line} {extra}\n")
        self.assert_energy(CHAIN_ENERGY, untidy)

    def test_defaults_by_name(self) -> None:
        self.assert_energy(CHAIN_ENERGY, CHAIN.replace("1 2 yes", "lj Arithmetic yes"))

    def test_an_include_with_an_unclosed_quote(self) -> None:
        (self.folder / "chain.itp").write_text(CHAIN, encoding="utf-8")
        self.assert_energy(CHAIN_ENERGY, '#include "chain.itp  \n')

    def test_default_coupling_times_and_intervals(self) -> None:
        """The defaults of 2022 give 6.147 nm^3 and 338 K."""
        for name, copy in (("water.gro", "conf.gro"), ("water.top", "topol.top")):
            shutil.copy(SOURCE / "datasets" / "water" / name, self.folder / copy)
        mdp = write_mdp(self.folder / "run.mdp", {
            "dt": 0.002, "nsteps": 60, "coulombtype": "reaction-field", "rcoulomb": 0.7, "rvdw": 0.7, "nstlist": 1,
            "rlist": 0.7, "verlet-buffer-tolerance": -1, "tcoupl": "berendsen", "tc-grps": "System", "tau-t": 0.25,
            "ref-t": 400, "pcoupl": "parrinello-rahman", "ref-p": 3000, "compressibility": 4.5e-5})
        last = self.json("simulate", mdp, "--backend", "ref")["log"][-1]
        self.assertAlmostEqual(last["volume"], 6.44070, delta=1e-4)
        self.assertAlmostEqual(last["temperature"], 332.070, delta=0.05)


if __name__ == "__main__":
    unittest.main()
