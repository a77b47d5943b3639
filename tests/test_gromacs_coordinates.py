"""Coordinates as .pdb and .g96 files."""

import gzip
import math
import shutil
import subprocess
import unittest
from typing import Any

from support.engines import GMX, needs_gmx
from support.program import SOURCE, ProgramTest

TOP = """[ defaults ]
1 2
[ atomtypes ]
A 40 0 A 0.34 1.0
[ moleculetype ]
AR 0
[ atoms ]
1 A 1 AR AR 1
[ system ]
Three
[ molecules ]
AR 3
"""
POSITIONS = [(0.1, 0.2, 0.3), (0.5, 0.25, 0.3), (-100.1234, -100.5, 0.45)]
VELOCITIES = [(0.1, -0.2, 0.3), (0.0, 0.5, -0.25), (1.5, 0.0, 0.125)]
CRYST1 = "CRYST1   30.000   31.000   32.000  90.00  90.00  90.00 P 1           1\n"


def pdb_atoms(positions: list[tuple[float, float, float]]) -> str:
    return "".join(f"{'HETATM' if n == 2 else 'ATOM':6}{n:5}  AR   AR A{n:4}    {10 * x:8.3f}{10 * y:8.3f}{10 * z:8.3f}"
                   "  1.00  0.00\n" for n, (x, y, z) in enumerate(positions, 1))


def g96_block(name: str, vectors: list[tuple[float, float, float]]) -> str:
    rows = [("" if name.endswith("RED") else f"{n:5} AR    AR   {n:7}") + "".join(f"{part:15.9f}" for part in vector)
            for n, vector in enumerate(vectors, 1)]
    return "\n".join([name, "# a comment", *rows, "END\n"])


NEAR = [*POSITIONS[:2], (-10.1234, -10.5, 0.45)]  # these fill a .pdb's fields
PDB = "TITLE     Three\n" + CRYST1 + "MODEL        1\n" + pdb_atoms(NEAR) + "TER\nENDMDL\n"
TITLE, BOX = "TITLE\nThree\nBOX\nEND\n", "BOX\n    3.000000000    3.100000000    3.200000000\nEND\n"
G96 = TITLE + g96_block("POSITION", POSITIONS) + g96_block("VELOCITY", VELOCITIES) + BOX


class Coordinates(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        (self.folder / "topol.top").write_text(TOP, encoding="utf-8")
        (self.folder / "run.mdp").write_text("comm-mode = none\n", encoding="utf-8")

    def state(self, name: str, content: str | bytes) -> Any:
        (self.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        result = self.json("simulate", "run.mdp", "--conf", name, "--steps", 0, "--final-state", "--backend", "ref")
        return result["final_state"]

    def assert_close(self, got: Any, expected: Any, delta: float = 1e-12) -> None:
        for mine, theirs in zip(got, expected, strict=True):
            self.assertLess(math.dist(mine, theirs), delta, (mine, theirs))

    def assert_holds(self, state: Any, positions: Any, velocities: Any) -> None:
        edges = (3, 3.1, 3.2)
        self.assert_close(state["box"]["edges"], [(edges[0], 0, 0), (0, edges[1], 0), (0, 0, edges[2])])
        self.assert_close(state["velocities"], velocities)
        apart = [[math.remainder(a - b, edge) for a, b, edge in zip(got, given, edges, strict=True)]
                 for got, given in zip(state["positions"], positions, strict=True)]
        self.assert_close(apart, [(0, 0, 0)] * 3)

    def is_refused(self, name: str, content: str, saying: str) -> None:
        with self.subTest(saying):
            (self.folder / name).write_text(content, encoding="utf-8")
            self.refused("eval", "run.mdp", "--conf", name, saying=saying)

    def test_the_first_model_of_a_pdb(self) -> None:
        later = CRYST1.replace("30.000", "40.000") + "MODEL        2\n" + pdb_atoms(NEAR[::-1]) + "ENDMDL\n"
        saved = b"\xef\xbb\xbf" + PDB.split("\n", 1)[1].replace("\n", "\r\n").encode().rstrip()
        for name, content in {"a.pdb": PDB + later, "B.PDB": saved, "c.ent.gz": gzip.compress(PDB.encode())}.items():
            self.assert_holds(self.state(name, content), NEAR, [(0, 0, 0)] * 3)

    def test_a_screw_axis_halves_the_cell(self) -> None:
        screw = PDB.replace("30.000", "60.000").replace("P 1     ", "P 21 1 1")
        self.assert_holds(self.state("a.pdb", screw), NEAR, [(0, 0, 0)] * 3)

    def test_full_and_reduced_g96(self) -> None:
        step = "TIMESTEP\n              0       0.000000\nEND\n"
        reduced = step + g96_block("POSITIONRED", POSITIONS) + g96_block("VELOCITYRED", VELOCITIES) + BOX
        later = step + g96_block("POSITIONRED", NEAR) + BOX.replace("3.0", "4.0")
        for content in (G96, TITLE + reduced + later, G96.replace("\n", "\r\n")):
            self.assert_holds(self.state("a.g96", content), POSITIONS, VELOCITIES)
        still = TITLE + g96_block("POSITION", POSITIONS) + BOX
        self.assert_holds(self.state("a.g96", still), POSITIONS, [(0, 0, 0)] * 3)

    def test_they_are_found_beside_the_mdp(self) -> None:
        for name, content in (("conf.pdb", PDB), ("run.g96", G96)):
            (self.folder / name).write_text(content, encoding="utf-8")
            self.assertEqual(self.json("eval", "run.mdp")["forces"],
                             self.json("eval", "run.mdp", "--conf", name)["forces"])

    def test_a_restrained_site_has_its_point_where_it_was_read(self) -> None:
        sections = ("2 A 1 AR AR 2\n3 A 1 AR AR 3 0 0\n[ virtual_sites2 ]\n3 1 2 1 0.5\n"
                    "[ position_restraints ]\n3 1 0 0 1000\n[ system ]")
        top = TOP.replace("[ system ]", sections).replace("AR 3\n", "AR 1\n")
        (self.folder / "topol.top").write_text(top, encoding="utf-8")
        atoms = pdb_atoms([(1, 1, 1), (2, 1, 1), (1.5, 1, 1.1)])
        (self.folder / "conf.pdb").write_text(CRYST1 + atoms, encoding="utf-8")
        self.assertAlmostEqual(self.json("eval", "run.mdp")["energy"]["position_restraint"], 5)

    def test_bad_pdb(self) -> None:
        self.is_refused("a.pdb", PDB.replace(CRYST1, ""), "a.pdb: there is no box: its first frame needs a CRYST1")
        self.is_refused("a.pdb", PDB.replace("90.00  90.00 P", "20.00  20.00 P"), "a.pdb:2: CRYST1: no cell has")
        self.is_refused("a.pdb", PDB.replace("31.000", "31,000"), "a.pdb:2: CRYST1: a length")
        self.is_refused("a.pdb", PDB.replace("   2.500", "   2.5x0"), "a.pdb:5: the coordinate in columns 39 to 46")
        self.is_refused("a.pdb", PDB.replace("HETATM", "HETATM "), "a.pdb:5: the coordinate in columns")
        self.is_refused("a.pdb", PDB.replace("HETATM", "REMARK"), "a.pdb:8: there are 2 atoms here and 3 in")
        self.is_refused("a.pdb", PDB.replace("ENDMDL", "END") * 2, "a.pdb:12: there are more atoms here than the 3")

    def test_bad_g96(self) -> None:
        self.is_refused("a.g96", G96.replace(BOX, ""), "a.g96: there is no box")
        self.is_refused("a.g96", G96.removesuffix("END\n"), "a.g96:18: BOX: the file ends before this block's END")
        self.is_refused("a.g96", G96.replace("0.250000000", "nan", 1), "a.g96:8: POSITION: expected a finite number")
        self.is_refused("a.g96", G96.replace("0.500000000", "0.5000000000000001", 1), "a.g96:8: POSITION: '0.5")
        self.is_refused("a.g96", G96.replace("    2 AR    AR   ", "2 AR AR ", 1), "a.g96:8: POSITION: ")
        short = TITLE + g96_block("POSITION", POSITIONS) + g96_block("VELOCITY", VELOCITIES[:2]) + BOX
        self.is_refused("a.g96", short, "a.g96:15: VELOCITY: there must be one line for each of the 3 positions")

    @needs_gmx
    def test_a_skewed_box_is_the_one_that_gromacs_reads(self) -> None:
        for name in ("rings.mdp", "rings.top", "rings.gro"):
            shutil.copy(SOURCE / "datasets/rings" / name, self.folder)
        for source, target in (("rings.gro", "a.pdb"), ("a.pdb", "from-pdb.g96"), ("rings.gro", "a.g96")):
            subprocess.run([GMX, "editconf", "-f", source, "-o", target], cwd=self.folder, check=True,
                           capture_output=True)
        for first, second in (("a.pdb", "from-pdb.g96"), ("rings.gro", "a.g96")):
            ours, theirs = (self.json("simulate", "rings.mdp", "--conf", name, "--steps", 0, "--final-state", "--mdp",
                                      "continuation=yes", "--backend", "ref")["final_state"]
                            for name in (first, second))
            self.assertNotEqual(ours["box"]["edges"][1][0], 0)
            self.assert_close(ours["box"]["edges"], theirs["box"]["edges"], 1e-6)
            for key in ("positions", "velocities"):
                self.assert_close(ours[key], theirs[key], 1e-6)


if __name__ == "__main__":
    unittest.main()
