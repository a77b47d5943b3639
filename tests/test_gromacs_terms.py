"""Restraints, the rare bonded terms and maps by residue give mdgauge and GROMACS the same terms, forces and virial."""

import math
import random
import re
import shutil
import struct
import subprocess
import sys
import unittest
from pathlib import Path

from support.engines import GMX, needs_gmx
from support.mdp import write_mdp
from support.outside import flat
from support.program import SOURCE, ProgramTest

sys.path.insert(0, str(SOURCE / "datasets"))
from gromacs import TERMS, replicate_conf

TETHERS = SOURCE / "datasets/tethers"
BOX = (TETHERS / "tethers.gro").read_text(encoding="utf-8").splitlines()[-1]
EXACT = {"nsteps": 0, "continuation": "yes", "nstfout": 1, "nstlist": 1, "verlet_buffer_tolerance": -1, "rlist": 0.7}


class Terms(ProgramTest):
    program: str
    real: str  # struct's letter for the numbers of its .trr files
    accuracy: float

    def setUp(self) -> None:
        super().setUp()
        for ending, copy in ((".gro", "conf.gro"), (".top", "topol.top"), ("-restraints.gro", "points.gro")):
            shutil.copy(TETHERS / f"tethers{ending}", self.folder / copy)

    def edit(self, name: str, old: str, new: str) -> None:
        text = (self.folder / name).read_text(encoding="utf-8")
        self.assertIn(old, text)
        (self.folder / name).write_text(text.replace(old, new, 1), encoding="utf-8")

    def gmx(self, *arguments: object, typing: str = "") -> None:
        environment = {**self.environment, "OMP_NUM_THREADS": "1", "GMX_MAXBACKUP": "-1", "GMX_DD_SINGLE_RANK": "0"}
        done = subprocess.run([self.program, "-quiet", *map(str, arguments)], cwd=self.folder, input=typing,
                              env=environment, encoding="utf-8", errors="replace", capture_output=True, check=False)
        self.assertEqual(done.returncode, 0, done.stderr[-2000:])

    def run_gromacs(self, *options: object) -> dict[str, float]:
        """Returns the last energies by name."""
        self.gmx("grompp", "-r", "points.gro", "-maxwarn", 9, *options)
        self.gmx("mdrun", "-nt", 1, "-pin", "off", "-noconfout", "-notunepme")
        self.gmx("energy", "-dp", typing=" ".join(map(str, range(1, 60))) + "\n0\n")
        text = (self.folder / "energy.xvg").read_text(encoding="utf-8")
        names = re.findall(r'^@ s\d+ legend "(.*)"', text, re.MULTILINE)
        return dict(zip(names, map(float, text.splitlines()[-1].split()[1:]), strict=True))

    def last_numbers(self, count: int) -> list[float]:
        layout = struct.Struct(f">{count}{self.real}")
        return list(layout.unpack((self.folder / "traj.trr").read_bytes()[-layout.size:]))

    def assert_near(self, what: str, got: list[float], expected: list[float]) -> None:
        worst = max(abs(ours - theirs) for ours, theirs in zip(got, expected, strict=True))
        self.assertLessEqual(worst, self.accuracy * max(1, *map(abs, expected)), what)

    def write(self, **settings: object) -> Path:
        return write_mdp(self.folder / "grompp.mdp", EXACT | settings, TETHERS / "tethers.mdp")

    def compare(self, ours_too: tuple[object, ...] = (), theirs_too: tuple[object, ...] = (), /, *,
                merged: tuple[str, ...] = (), **settings: object) -> None:
        """The terms `merged` are compared as a sum. GROMACS's virial has position restraints only on its diagonal."""
        ours = self.json("eval", self.write(**settings), "--restraints", "points.gro", "--backend", "ref", *ours_too)
        theirs = self.run_gromacs(*theirs_too)
        for terms in [merged, *([term] for term in TERMS if term not in merged)]:
            self.assert_near(str(terms), [sum(ours["energy"].get(term, 0) for term in terms)],
                             [sum(theirs.get(name, 0) for term in terms for name in TERMS[term])])
        self.assert_near("forces", flat(ours["forces"]), self.last_numbers(3 * len(ours["ids"])))
        if "constraints" not in settings:
            self.assert_near("virial", [-ours["virial"][a][a] / 2 for a in range(3)],
                             [theirs[f"Vir-{axis}{axis}"] for axis in "XYZ"])

    def compare_in_another_box(self, *scalings: str) -> None:
        self.edit("points.gro", "2.00000   2.10000", "2.03000   2.06000")
        for scaling in scalings:
            with self.subTest(scaling):
                self.compare(refcoord_scaling=scaling)


@unittest.skipUnless(shutil.which("gmx_d"), "gmx_d is not installed")
class DoublePrecision(Terms):
    program, real, accuracy = "gmx_d", "d", 1e-7

    def test_each_scaling_with_points_in_another_box(self) -> None:
        """Before 2025, a centre of mass was scaled from the box of the points."""
        self.compare(refcoord_scaling="com")
        self.compare_in_another_box("no", "all")

    def test_atoms_far_from_their_points_in_a_skewed_box(self) -> None:
        chance = random.Random(1)
        title, count, *atoms, box = (self.folder / "points.gro").read_text(encoding="utf-8").splitlines()
        atoms = [atom[:20] + "".join(f"{chance.uniform(0, 2):10.5f}" for _ in range(3)) for atom in atoms]
        (self.folder / "points.gro").write_text("\n".join([title, count, *atoms, box, ""]), encoding="utf-8")
        self.compare(refcoord_scaling="no")

    def test_copies_are_those_of_one_larger_input(self) -> None:
        title, count, *atoms, box = (self.folder / "conf.gro").read_text(encoding="utf-8").splitlines()
        moved = [f"{atom[:20]}{float(atom[20:30]) + 0.05 * math.sin(n):10.5f}{atom[30:]}"
                 for n, atom in enumerate(atoms)]
        (self.folder / "points.gro").write_text("\n".join([title, count, *moved, box, ""]), encoding="utf-8")
        for name in ("conf", "points"):
            text = replicate_conf((self.folder / f"{name}.gro").read_text(encoding="utf-8"), [2, 2, 2], None)
            (self.folder / f"all-{name}.gro").write_text(text, encoding="utf-8")
        top = (self.folder / "topol.top").read_text(encoding="utf-8")
        (self.folder / "all.top").write_text(top + 7 * top.split("[ molecules ]")[1], encoding="utf-8")
        for scaling in ("no", "all", "com"):
            with self.subTest(scaling):
                mdp = self.write(refcoord_scaling=scaling)
                copies = self.json("eval", mdp, "--restraints", "points.gro", "--replicate", 2, "--backend", "ref")
                whole = self.json("eval", mdp, "--restraints", "all-points.gro", "--conf", "all-conf.gro",
                                  "--top", "all.top", "--backend", "ref")
                self.assert_near("forces", flat(copies["forces"]), flat(whole["forces"]))
                self.assert_near("virial", flat(copies["virial"]), flat(whole["virial"]))

    def test_steps_under_a_barostat(self) -> None:
        """In a skewed box the barostat would read the elements of the virial that GROMACS leaves out."""
        for name in ("conf.gro", "points.gro"):
            self.edit(name, BOX, "3.5 3.6 3.4")
        for scaling in ("no", "all", "com"):
            with self.subTest(scaling):
                mdp = self.write(refcoord_scaling=scaling, nsteps=20, nstfout=0, nstxout=20, rlist=0.75,
                                 nstcalcenergy=1, pcoupl="parrinello-rahman", tau_p=0.3, nstpcouple=2, ref_p=900,
                                 compressibility=3e-4)
                run = self.json("simulate", mdp, "--restraints", "points.gro", "--final-state", "--backend", "ref")
                state = run["final_state"]
                self.run_gromacs()
                numbers = self.last_numbers(9 + 3 * len(state["positions"]))
                self.assert_near("box", flat(state["box"]["edges"]), numbers[:9])
                for i, position in enumerate(state["positions"]):
                    apart = [ours - theirs for ours, theirs in zip(position, numbers[9 + 3 * i:][:3], strict=True)]
                    for axis, edge in reversed(list(enumerate(state["box"]["edges"]))):
                        images = round(apart[axis] / edge[axis])
                        apart = [d - images * e for d, e in zip(apart, edge, strict=True)]
                    self.assertLess(math.hypot(*apart), 1e-6)


@needs_gmx
class Current(Terms):
    program, real, accuracy = GMX, "f", 5e-5

    def test_each_scaling_with_points_in_another_box(self) -> None:
        self.compare_in_another_box("no", "all", "com")

    def test_each_group_has_a_centre_of_whole_molecules(self) -> None:
        self.edit("topol.top", "1 1 830 1170 460\n", "")
        self.edit("topol.top", "4 1 690 750 1230\n", "")
        self.edit("topol.top", "4 2 4  0.03 1700\n", "")
        self.edit("topol.top", "4 2 1 -0.13 2700\n", "")
        groups = {"System": range(1, 109), "One": range(1, 37), "Two": range(37, 73)}
        lines = [line for name, atoms in groups.items() for line in (f"[ {name} ]", *map(str, atoms))]
        (self.folder / "index.ndx").write_text("\n".join(lines) + "\n", encoding="utf-8")
        for mode, names in (("none", ""), ("none", "One Two"), ("linear", "One Two")):
            with self.subTest(mode=mode, groups=names):
                self.compare(("--index", "index.ndx"), ("-n", "index.ndx"), comm_mode=mode, comm_grps=names)

    def test_pairs_with_their_own_charges(self) -> None:
        """GROMACS counts pairs_nb with the pairs of its list."""
        self.edit("topol.top", "[ angles ]", "3 6 2\n[ pairs_nb ]\n4 7 1 0.4 -0.3 0.27 0.6\n[ angles ]")
        self.compare(merged=("lj", "coulomb", "lj_14", "coulomb_14"), epsilon_r=1.7)
        top = (self.folder / "topol.top").read_text(encoding="utf-8")
        self.edit("topol.top", top[top.index("[ position_restraints ]"):top.index("[ system ]")], "")
        self.json("verify", "grompp.mdp", "--gmx", GMX)

    def test_peers_gives_the_engine_the_points(self) -> None:
        record = self.json("peers", self.write(nsteps=-1), "--restraints", "points.gro", "--gmx", GMX,
                           "--backend", "ref", "--gate", "forces", "--time-limit", 0.05)
        self.assertEqual([check["status"] for check in record["checks"] if "/peer/" in check["name"]], ["pass"])

    def test_parameters_by_type_and_of_state_b(self) -> None:
        types = "[ bondtypes ]\nB A 3 0.19 170 13\n[ angletypes ]\nA B A 10 112 130\n"
        self.edit("topol.top", "[ moleculetype ]", types + "[ moleculetype ]")
        for line in ("1 2 3  0.19 170 13", "1 2 3 10 112 130"):
            self.edit("topol.top", line, line.rsplit(maxsplit=3 if "0.19" in line else 2)[0])
        self.edit("topol.top", "-172 9 85", "-172 9 85 10 20 30")
        self.edit("topol.top", "830 1170 460", "830 1170 460 1 2 3")
        self.compare()

    def test_fene_bonds_and_restraints_become_no_constraints(self) -> None:
        self.compare(constraints="all-bonds")

    def test_maps_by_residue_and_by_number(self) -> None:
        chance = random.Random(2)
        names = ("A-* B-HLD A-* B-* A-*", "A-* B-CHN A-CHN B-* A-END", "A-* B-* A-CHN B-* A-*",
                 "A-CHN B-CHN A-CHN B-CHN A-CHN", "B A B A B", "B-* A-CHN B-CHN A-CHN B-*")
        maps = [f"{name} 1 8 8 " + " ".join(f"{chance.uniform(-9, 9):.2f}" for _ in range(64)) for name in names]
        self.edit("topol.top", "[ moleculetype ]", "\n".join(["[ cmaptypes ]", *maps, "[ moleculetype ]"]))
        self.edit("topol.top", "7 A 1 CHN", "7 A 2 END")
        terms = "[ cmap ]\n1 2 3 4 5 1\n3 4 5 6 7 1\n2 3 4 5 6 1\n5 4 3 2 1 1 6\n"
        self.edit("topol.top", "[ dihedral_restraints ]", terms + "[ dihedral_restraints ]")
        self.compare()


class Points(Terms):
    def test_they_are_the_coordinates_unless_a_file_has_them(self) -> None:
        self.edit("topol.top", "4 2 1 -0.13 2700\n3 2 8 -0.09 2900\n2 2 3 -0.07 3100\n", "")
        mdp = self.write()
        self.assertAlmostEqual(self.json("eval", mdp)["energy"]["position_restraint"], 0)
        self.assertIn("restraints are the coordinates in", self.mdgauge("eval", mdp).stderr)
        named = self.json("eval", mdp, "--restraints", "points.gro")["energy"]["position_restraint"]
        self.assertGreater(named, 10)
        (self.folder / "points.gro").rename(self.folder / "grompp-restraints.gro")
        self.assertAlmostEqual(self.json("eval", mdp)["energy"]["position_restraint"], named)

    def test_a_bad_file_is_refused(self) -> None:
        self.refused("eval", self.write(), "--restraints", "missing.gro", saying="missing.gro")
        self.refused("eval", self.write(), "--restraints", SOURCE / "datasets/rings/rings.gro",
                     saying="rings.gro:2: there are 189 atoms here and 108 in")
        self.refused("eval", self.write(refcoord_scaling="some"), saying="refcoord-scaling")


if __name__ == "__main__":
    unittest.main()
