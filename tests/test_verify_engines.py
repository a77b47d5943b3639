"""`verify` and `--shrink` on real output from an installed LAMMPS and GROMACS."""

import math
import shutil
import struct
import subprocess
import sys
import unittest
from typing import Any

from support.mdp import write_mdp
from support.program import SKIPPED, SOURCE, ProgramTest

DATASETS = SOURCE / "datasets"
ENGINES = ("lmp", "gmx", "gmx_d")


class Engines(ProgramTest):
    def engine(self, *command: object) -> None:
        done = subprocess.run(list(map(str, command)), cwd=self.folder, env=self.environment, stdin=subprocess.DEVNULL,
                              capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stdout[-1500:] + done.stderr[-1500:])

    def verify(self, *arguments: object, status: int = 0) -> Any:
        (check,) = self.json("verify", *arguments, status=status)["checks"]
        return check

    def run_lammps(self, folder: str, script: str, dumps: str, *variables: object) -> None:
        """Runs a built-in script for 20 steps, with `dumps` in place of its own runs."""
        shutil.copytree(DATASETS / folder, self.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("known*"))
        start = (self.folder / script).read_text(encoding="utf-8").split("\nrun ")[0]
        (self.folder / "case.in").write_text(f"{start}\n{dumps}\nrun 20\n", encoding="utf-8")
        self.engine("lmp", "-in", "case.in", "-log", "none", *variables)

    def run_gromacs(self, program: str, name: str, **settings: object) -> None:
        for extension in ("gro", "top"):
            shutil.copy(DATASETS / name / f"{name}.{extension}", self.folder / f"case.{extension}")
        exact = {"nsteps": 10, "nstxout": 5, "nstfout": 5, "nstlist": 1, "verlet-buffer-tolerance": -1}
        write_mdp(self.folder / "case.mdp", exact | settings, DATASETS / name / f"{name}.mdp")
        self.engine(program, "-nobackup", *"grompp -f case -c case -p case -o case -maxwarn 2".split())
        self.engine(program, "-nobackup", "mdrun", "-deffnm", "case", "-nt", 1, "-notunepme")


class Lammps(Engines):
    def test_a_force_one_percent_off(self) -> None:
        dumps = """dump full all custom 10 full.dump fz fy fx type id xu yu zu
                   dump_modify full format float %.12g time yes units yes
                   dump short all custom 10 short.dump id xs ys zs fx fy fz"""
        self.run_lammps("gates", "alloy.in", dumps, "-var", "cells", 433)
        case = ("case.in", "--var", "cells", 433, "--forces")
        for name in ("full.dump", "short.dump"):
            self.assertEqual(self.verify(*case, name)["frames"], 3)
        *lines, last = (self.folder / "full.dump").read_text(encoding="utf-8").splitlines()
        words = last.split()
        words[:3] = (f"{1.01 * float(word):.12g}" for word in words[:3])
        (self.folder / "wrong.dump").write_text("\n".join([*lines, " ".join(words), ""]), encoding="utf-8")
        check = self.verify(*case, "wrong.dump", status=1)
        self.assertIn(f"at step 20, the force on atom {words[4]} ", check["reason"])

    def test_two_dimensions(self) -> None:
        dumps = """compute q all property/atom quatw quati quatj quatk
                   dump 1 all custom 20 forces.dump id x y fx fy tqz c_q[*]"""
        self.run_lammps("ellipsoids", "ellipses.in", dumps)
        self.assertTrue(self.verify("case.in", "--forces", "forces.dump")["torques"])

    def test_the_torque_between_an_ellipsoid_and_a_sphere(self) -> None:
        dumps = """compute q all property/atom quatw quati quatj quatk
                   dump 1 all custom 20 forces.dump id type x y z c_q[*] fx fy fz tqx tqy tqz"""
        self.run_lammps("ellipsoids", "shapes.in", dumps, "-var", "mu", 1)
        check = self.verify("case.in", "--var", "mu", 1, "--forces", "forces.dump")
        self.assertEqual((check["frames"], check["torques"]), (2, True))

        self.run_lammps("ellipsoids", "shapes.in", dumps)
        check = self.verify("case.in", "--forces", "forces.dump", "--shrink", "--shrink-out", "two of them", status=1)
        self.assertIn("the torque on atom", check["reason"].split(". Shrunk")[0])
        self.assertEqual(check["shrunk"]["atoms"], 2)
        again = self.verify("two of them/shrunk.in", "--forces", "two of them/shrunk.dump", status=1)
        self.assertIn("the torque on atom", again["reason"])
        rows = (self.folder / "two of them/shrunk.dump").read_text(encoding="utf-8").splitlines()[-2:]
        self.assertEqual(sorted(row.split()[1] == "1" for row in rows), [False, True], "one of the two is a sphere")

        check = self.verify("case.in", "--forces", "forces.dump", "--shrink", "--lmp", "./absent", status=1)
        self.assertIn("Not shrunk: cannot start", check["reason"])


class Gromacs(Engines):
    def check_program(self, program: str, real: str, precision: str) -> None:
        self.run_gromacs(program, "rings", rlist=1.0)
        check = self.verify("case.mdp", "--forces", "case.trr")
        self.assertEqual((check["name"], check["frames"]), (f"case-189/forces/trr/{precision}", 3))

        # The file ends with the last frame's forces. The atom to change is the one with the median force.
        data, vector = bytearray((self.folder / "case.trr").read_bytes()), struct.Struct(f">3{real}")
        start = len(data) - 189 * vector.size
        forces = list(vector.iter_unpack(data[start:]))
        atom = sorted(range(189), key=lambda i: math.hypot(*forces[i]))[189 // 2]
        vector.pack_into(data, start + atom * vector.size, *(1.01 * part for part in forces[atom]))
        (self.folder / "wrong.trr").write_bytes(data)
        check = self.verify("case.mdp", "--forces", "wrong.trr", status=1)
        self.assertIn(f"at step 10, the force on atom {atom + 1} ", check["reason"])

    def test_double_precision(self) -> None:
        self.check_program("gmx_d", "d", "double")

    def test_single_precision(self) -> None:
        self.check_program("gmx", "f", "mixed")
        # Held to the limits of double precision, the single-precision build is an engine with a real fault.
        check = self.verify("case.mdp", "--forces", "case.trr", "--precision", "double", "--shrink", "--gmx", "gmx",
                            "--shrink-out", self.folder / "cut", status=1)
        self.assertEqual(check["shrunk"]["input"], "shrunk.mdp", "a record holds no absolute path")
        self.assertLessEqual(check["shrunk"]["atoms"], 2)
        self.verify("cut/shrunk.mdp", "--forces", "cut/shrunk.trr")

    def test_every_piece_of_a_sound_run_passes(self) -> None:
        """A file that was changed afterwards has the engine run on inputs of every size, from a broken water up."""
        self.run_gromacs("gmx_d", "water", rcoulomb=0.9, rvdw=0.9, rlist=0.9, nsteps=0)
        data = (self.folder / "case.trr").read_bytes()
        (self.folder / "wrong.trr").write_bytes(data[:-8] + struct.pack(">d", 1e4))
        check = self.verify("case.mdp", "--forces", "wrong.trr", "--shrink", status=1)
        self.assertIn("Not shrunk: the failure does not repeat", check["reason"])

    def test_waters_that_the_box_cuts_are_not_blamed_on_the_engine(self) -> None:
        """A short cut-off leaves room for update groups, with which a rerun of GROMACS 2022 gets such waters wrong."""
        self.run_gromacs("gmx", "water", rcoulomb=0.7, rvdw=0.7, rlist=0.7, nsteps=0)
        subprocess.run(["gmx", "trjconv", "-f", "case.trr", "-s", "case.tpr", "-pbc", "atom", "-force",
                        "-o", "cut.trr"], input=b"0\n", cwd=self.folder, capture_output=True, check=True)
        data = (self.folder / "cut.trr").read_bytes()
        (self.folder / "wrong.trr").write_bytes(data[:-4] + struct.pack(">f", 1e4))
        check = self.verify("case.mdp", "--forces", "wrong.trr", "--shrink", status=1)
        self.assertIn("Not shrunk: the failure does not repeat", check["reason"])


def main() -> None:
    if missing := [name for name in ENGINES if not shutil.which(name)]:
        print(f"skipped: {', '.join(missing)} not installed (Debian's packages are lammps and gromacs)")
        sys.exit(SKIPPED)
    unittest.main()


if __name__ == "__main__":
    main()
