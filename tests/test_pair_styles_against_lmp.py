"""lj/cut, EAM, Tersoff and hybrids against the current LAMMPS: every potential file that it ships, and each rule."""

import itertools
import re
import shutil
import unittest
from pathlib import Path

from support.engines import LMP
from support.lammps import ENERGY, PRESSURE_UNIT, STRESS, LiveLammps, main
from support.outside import flat, upper_triangle
from support.program import SOURCE

POTENTIALS = Path("/usr/share/lammps/potentials")
STYLES = {"*.eam": "eam", "*.eam.alloy": "eam/alloy", "*.eam.fs": "eam/fs", "*.tersoff": "tersoff"}
# These print the repulsion of Si and C with more digits at one end than at the other.
UNEVEN = ("SiC_1989.tersoff", "SiC_1994.tersoff")

ALLOY = """units {units}
lattice {lattice}
region box prism 0 3 0 2 0 2 0.5 -0.5 0.5
create_box {count} box
create_atoms 1 box
{types}
mass * 50
displace_atoms all random 0.35 0.35 0.35 7 units box
"""

THREE_TYPES = "variable cells index 333\ninclude metal.inc\ninclude three-types.inc\n"
LIKE_PAIRS = "pair_coeff 1 1 {0} 0.17 2.37\npair_coeff 2 2 {0} 0.11 2.21 4.7\npair_coeff 3 3 {0} 0.23 2.46 5.3\n"
LJ = "pair_style lj/cut 5.6\n" + LIKE_PAIRS.format("")
MINIMIZE = "minimize 0 0 1 99\n"
RULES = {
    "geometric mixing": LJ + "pair_modify shift yes",
    "arithmetic mixing": LJ + "pair_modify mix arithmetic\npair_coeff 3 1 0.3 2.1 3.9",
    "restated lj/cut": LJ + "pair_style lj/cut 4.4",
    "a suffix, and sigma of zero": "pair_style lj/cut/opt 5\npair_coeff * * 0.1 2.3\npair_coeff 1 2 0.1 0",
    "restated tersoff": "pair_style tersoff shift 0.1\npair_coeff * * alloy.tersoff B A B\npair_style tersoff",
    "negative shift": "pair_style tersoff shift -0.07\npair_coeff * * alloy.tersoff A B B",
    "none beside mixing": "pair_style hybrid lj/cut 5.6\n" + LIKE_PAIRS.format("lj/cut") + "pair_coeff 1 2 none",
    "pair_modify pair": """pair_style hybrid lj/cut 5.6 lj/cut 4.1
        pair_coeff 1 1 lj/cut 1 0.17 2.37\npair_coeff 2 2 lj/cut 1 0.11 2.21\npair_coeff * 3 lj/cut 2 0.2 2.3
        pair_modify pair lj/cut 1 mix sixthpower\npair_modify pair lj/cut 2 shift yes""",
    "two wells on one pair": """pair_style hybrid/overlay lj/cut 5 lj/cut 5\npair_modify shift yes
        pair_coeff * * lj/cut 1 0.17 2.37\npair_coeff 1 * lj/cut 2 0.3 2.1""",
    "eam mixed under hybrid": """pair_style hybrid eam lj/cut 5
        pair_coeff 1*2 1*2 eam pure.eam\npair_coeff * 3 lj/cut 0.2 2.3""",
    "two eam styles": """pair_style hybrid eam/fs eam/alloy lj/cut 5\npair_coeff * * eam/fs three.eam.fs C NULL A
        pair_coeff * * eam/alloy three.eam.alloy NULL B NULL\npair_coeff 1 2 lj/cut 0.2 2.3\npair_coeff 2 3 none""",
    "a type that eam has lost": """pair_style hybrid eam/fs lj/cut 5
        pair_coeff * * eam/fs three.eam.fs C B A\npair_coeff * 3 lj/cut 0.2 2.3\npair_coeff 1 1 none""",
    "pairs taken from sw and tersoff": """pair_style hybrid/overlay sw tersoff lj/cut 5
        pair_coeff * * sw alloy.sw A A B\npair_coeff * * tersoff alloy.tersoff B B A
        pair_coeff 1 3 none\npair_coeff 1 3 lj/cut 0.2 2.3""",
    "tersoff twice": """pair_style hybrid tersoff shift 0.05 tersoff\npair_coeff * * tersoff 1 alloy.tersoff A B B
        pair_coeff * * tersoff 2 alloy.tersoff NULL A B""",
    "sw twice": """pair_style hybrid sw sw threebody off\npair_coeff * * sw 1 alloy.sw A B B
        pair_coeff 2*3 3 sw 2 alloy.sw NULL A B""",
}

BONDED = """units metal
atom_style bond
bond_style zero
special_bonds lj {factors}
read_data bonded.data nocoeff
bond_coeff 1
replicate 2 3 3
displace_atoms all random 0.17 0.19 0.15 104729 units box
pair_style hybrid/overlay eam/alloy lj/cut 5.6
pair_coeff * * eam/alloy three.eam.alloy A NULL
pair_coeff * * lj/cut 0.17 2.37
"""

PLANE = """dimension 2
boundary p f p
lattice hex 0.8
region box block 0 6 0 4 -0.5 0.5
create_box 1 box
region inner block INF INF 0.4 3.6 INF INF
create_atoms 1 region inner
mass 1 1
displace_atoms all random 0.1 0.1 0 7 units box
pair_style lj/cut 2.5
pair_coeff 1 1 1.1 0.95
"""


class EveryAtom(LiveLammps):
    def check(self, script: str) -> None:
        totals, rows = self.run_lmp(script + "\n", 0)
        got = self.ask_reference("eval", "case.in", "--per-atom")
        self.compare(got, totals, rows)
        self.assert_agrees("atom energies", got["atom_energy"], [row[ENERGY] for row in rows])
        unit = -PRESSURE_UNIT[got["units"]]
        self.assert_agrees("atom virials", flat(map(upper_triangle, got["atom_virial"])),
                           [stress / unit for row in rows for stress in row[STRESS]])


class Rules(EveryAtom):
    def setUp(self) -> None:
        super().setUp()
        for pattern in ("gates/*.inc", "gates/alloy.sw", "eam/*.eam*", "tersoff/*.tersoff", "lennard-jones/*.data"):
            for path in SOURCE.glob(f"datasets/{pattern}"):
                shutil.copy(path, self.folder)

    def test_each_rule(self) -> None:
        for name, commands in RULES.items():
            with self.subTest(name):
                self.check(THREE_TYPES + commands)

    def test_each_rule_after_a_minimisation(self) -> None:
        for name, commands in RULES.items():
            with self.subTest(name):
                self.check(f"{THREE_TYPES}{commands}\n{MINIMIZE * 2}")

    def test_coefficients_that_change_after_a_minimisation(self) -> None:
        """The grids of style eam shrink with its files, and pairs are mixed again."""
        (self.folder / "short.eam").write_text(
            "\n0 10\n5 0.24 5 1.1 4.3\n0 -1 -1.5 -1.8 -1.9\n3 2 1 0.3 0\n0.9 0.7 0.4 0.1 0\n", encoding="utf-8")
        for before, after in (("pair_style eam\npair_coeff * * pure.eam\n", "pair_coeff * * short.eam"),
                              (LJ, "pair_coeff 2 2 0.3 2.05")):
            self.check(THREE_TYPES + before + MINIMIZE + after)

    def test_special_bonds_in_a_hybrid(self) -> None:
        """EAM ignores the factors, and meets no pair whose factor is 0."""
        self.check(BONDED.format(factors="0 0.35 0.8"))
        self.check(BONDED.format(factors="0.5 0.5 1") + "pair_modify pair lj/cut special lj 0 0.7 1")

    def test_verify_takes_a_tail(self) -> None:
        self.assertIn("PASS", self.mdgauge("verify", "lj-bonded", "--lmp", LMP).stdout)

    def test_two_dimensions(self) -> None:
        self.check(PLANE)

    def test_past_the_ends_of_the_tables(self) -> None:
        """The cut-off lies beyond the last distance, and the densities are negative or far too high."""
        for density in ("-0.3 -0.2 -0.15 -0.1", "9 7 4 3"):
            (self.folder / "short.eam.alloy").write_text(
                f"\n\n\n1 A\n5 0.5 4 1.1 4.9\n0 10\n0 -1 -1.5 -1.8 -1.9\n{density}\n9 4 1.5 0.7\n", encoding="utf-8")
            self.check(THREE_TYPES + "pair_style eam/alloy\npair_coeff * * short.eam.alloy A A A")


def tersoff_entries(file: Path) -> dict[tuple[str, ...], list[str]]:
    words = re.sub(r"#.*", "", file.read_text(encoding="utf-8", errors="replace")).split()
    return {tuple(words[k : k + 3]): words[k + 3 : k + 17] for k in range(0, len(words), 17)}


def alloys_of(file: Path) -> list[tuple[str, ...]]:
    """A Tersoff file need not have the entries of every mixture of its elements. These are the largest that it has."""
    if file.suffix != ".tersoff":
        lines = file.read_text(encoding="utf-8", errors="replace").splitlines()
        return [tuple(lines[3].split()[1:]) if file.suffix != ".eam" else ("",)]
    entries = tersoff_entries(file)
    names = sorted({triplet[0] for triplet in entries})
    whole = [some for n in range(1, len(names) + 1) for some in itertools.combinations(names, n)
             if all(triplet in entries for triplet in itertools.product(some, repeat=3))]
    return [some for some in whole if not any(set(some) < set(more) for more in whole)]


@unittest.skipUnless(POTENTIALS.exists(), "Debian's package lammps-data is not installed")
class Potentials(EveryAtom):
    def check_alloy(self, style: str, count: int, coefficients: str, units: str = "metal") -> None:
        types = "\n".join(f"set group all type/ratio {n} {1 / n} {n}" for n in range(2, count + 1))
        lattice = "diamond 4.6" if style == "tersoff" else "fcc 3.8"
        start = ALLOY.format(units=units, lattice=lattice, count=count, types=types)
        self.check(f"{start}pair_style {style}\n{coefficients}")

    def check_file(self, file: Path, style: str, units: str = "metal") -> None:
        for elements in alloys_of(file):
            self.check_alloy(style, len(elements), f"pair_coeff * * {file} {' '.join(elements)}", units)

    def check_mirrored(self, file: Path) -> None:
        """LAMMPS takes either repulsion, by the atoms' ids, and the reference their mean. With one, they agree."""
        self.accuracy = 1e-4
        self.check_file(file, "tersoff")
        self.assertIn("the two are averaged", self.mdgauge("eval", "case.in").stderr)
        self.accuracy = EveryAtom.accuracy
        entries = tersoff_entries(file)
        entries["C", "Si", "Si"][-4:] = entries["Si", "C", "C"][-4:]
        mended = self.folder / file.name
        mended.write_text("".join(" ".join((*key, *rest)) + "\n" for key, rest in entries.items()), encoding="utf-8")
        self.check_file(mended, "tersoff")

    def test_every_file(self) -> None:
        for pattern, style in STYLES.items():
            files = sorted(POTENTIALS.glob(pattern))
            self.assertGreaterEqual(len(files), 9, pattern)
            for file in files:
                with self.subTest(file.name):
                    if file.name in UNEVEN:
                        self.check_mirrored(file)
                    else:
                        self.check_file(file, style)

    def test_real_units(self) -> None:
        for name, style in (("Cu_u3.eam", "eam"), ("CuNi.eam.alloy", "eam/alloy"), ("NiAlH_jea.eam.fs", "eam/fs"),
                            ("SiC.tersoff", "tersoff")):
            with self.subTest(name):
                self.check_file(POTENTIALS / name, style, "real")

    def test_files_of_style_eam_share_one_grid(self) -> None:
        """The first file is replaced, but its cut-off still counts."""
        names = ("Cu_smf7", "Ni_u3", "Au_u3", "Pd_u3")
        lines = [f"pair_coeff {n} {n} {POTENTIALS / name}.eam" for n, name in enumerate(names, 1)]
        self.check_alloy("eam", len(names), "\n".join([f"pair_coeff 1 1 {POTENTIALS}/Al_jnp.eam", *lines]))


if __name__ == "__main__":
    main()
