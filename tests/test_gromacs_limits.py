"""A GROMACS case is read up to each limit of the manual, and past it is refused at once."""

import resource
import unittest
from collections.abc import Callable

from support.gromacs_sizes import ONE_ATOM, WAS_READ, Files, chain, index_groups, molecule, save, system, used_types
from support.program import ProgramTest

MOST_SECONDS = 20  # of CPU: far over what a sanitized build needs, and far under what a missed limit would


def hold_to_time() -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))


def opening(*text: str) -> Files:
    return system(1, *text, ONE_ATOM)


def doubling(levels: int) -> str:
    """A macro's text is open to the macros after it, so A0 stands for 2^levels words."""
    return "".join(f"#define A{n} A{n + 1} A{n + 1}\n" for n in range(levels))


def passed_over(text: str) -> str:
    return f"[ implicit_genborn_params ]\n{text}\n"


class Limits(ProgramTest):
    def assert_says(self, files: Files, message: str) -> None:
        self.assertIn(message, self.mdgauge(*save(self.folder, files), status=2, preexec_fn=hold_to_time).stderr)

    def assert_limit(self, make: Callable[[int], Files], most: int, message: str) -> None:
        self.assert_says(make(most), WAS_READ)
        self.assert_says(make(most + 1), message)

    def test_counts_that_no_file_lives_up_to(self) -> None:
        """Room for the two thousand million atoms would be refused with another status."""
        self.assert_says({"run.gro": [f"title\n{10**12}\n"]}, "run.gro:2: the number of atoms")
        self.assert_says(system(1, ONE_ATOM, molecules=f"M {10**12}\n"), "run.top:11: molecules: the count")
        self.assert_says(system(1, ONE_ATOM, molecules="M 2000000000\n" * 2), "there are over 2147483647 atoms")
        claimed = system(1, ONE_ATOM, molecules="M 2000000000\n")
        self.assert_says(claimed | {"run.gro": ["title\n2000000000\n"]}, "the file ends before its last atom")

    def test_lines(self) -> None:
        self.assert_limit(lambda size: opening(";" * size + "\n"), 2**20, "run.top:5: the line is over")
        self.assert_says(opening(("; " + "x" * 1000 + "\\\n") * 2000), "run.top:5: the line is over")
        for name in ("run.mdp", "run.gro"):
            self.assert_says({name: [";" * 2**21]}, f"{name}:1: the line is over")
        self.assert_says(index_groups(100) | {"run.ndx": ["1 " * 2**20]}, "run.ndx:1: the line is over")

    def test_depths(self) -> None:
        def includes(depth: int) -> Files:
            links: Files = {f"{n}.itp": [f'#include "{n + 1}.itp"\n'] for n in range(1, depth)}
            return opening('#include "1.itp"\n') | links | {f"{depth}.itp": []}

        def macros(depth: int) -> Files:
            return opening(*(f"#define A{n} A{n + 1}\n" for n in range(depth)), passed_over("A0"))

        self.assert_limit(includes, 64, "64.itp:1: includes are nested over 64 deep")
        self.assert_limit(macros, 64, "macros are nested over 64 deep")
        self.assert_limit(lambda depth: opening("#ifndef A\n" * depth, "#endif\n" * depth), 64, "conditions are nested")

    def test_macros_that_multiply(self) -> None:
        self.assert_says(opening("#define A B B\n#define B A A\n", passed_over("A B")), WAS_READ)
        self.assert_says(opening(doubling(60), passed_over("A0")), "the line is over")
        self.assert_says(opening(doubling(16), passed_over("A0\n" * 100000)), "macros and repeated includes add over")

    def test_includes_that_multiply(self) -> None:
        tree: Files = {f"{n}.itp": [f'#include "{n + 1}.itp"\n' * 2] for n in range(60)}
        self.assert_says(opening('#include "0.itp"\n') | tree | {"60.itp": []}, "there are over 100000 includes")
        again = '#include "x.itp"\n' * 50000
        self.assert_says(opening(again) | {"x.itp": ["; a comment\n" * 100000]}, "macros and repeated includes add")
        folders: Files = {"run.mdp": ["include =", " -Inowhere" * 100000, " -Iinner\n"], "inner/y.itp": []}
        (self.folder / "inner").mkdir()
        self.assert_says(opening(again.replace("x", "y")) | folders, "macros and repeated includes add")

    def test_molecules(self) -> None:
        def terms(count: int) -> Files:
            return system(2, molecule("CC", 1), "[ bonds ]\n", "1 2 1 0.2 9\n" * count)

        def dihedral(count: int) -> Files:
            return opening("[ dihedraltypes ]\n", *(f"C C 9 0 1 {n}\n" for n in range(count)))

        self.assert_limit(lambda count: chain(count, nrexcl=2**31 - 1), 1025, "M: nrexcl excludes over 1024 atoms")
        self.assert_limit(terms, 2048, "bonds: the molecule has over 1024 terms per atom")
        self.assert_limit(dihedral, 64, "dihedraltypes: the dihedral has over 64 terms")
        self.assert_limit(used_types, 2048, "run.top: the atoms are of over 2048 types")

    def test_parameters(self) -> None:
        def mesh(points: int) -> Files:
            return {"run.mdp": [f"coulombtype = PME\nfourier-nx = {points}\nfourier-ny = 512\nfourier-nz = 512\n"]}

        self.assert_limit(mesh, 512, "run.mdp:2: fourier-nx: a mesh of 513 x 512 x 512 has over 512^3 points")
        self.assert_says(mesh(32769), "fourier-nx: the value must be a whole number from 0 to 32768")
        self.assert_says({"run.mdp": ["coulombtype = PME\nfourierspacing = 0.0012\n"]}, "fourierspacing: a mesh of")
        self.assert_says({"run.mdp": (f"pull-{n} = 1\n" for n in range(5000))}, "there are over 4096 keys")
        self.assert_limit(lambda baths: index_groups(300, baths), 256, "tc-grps: there are over 256 groups")

    def test_an_atom_far_away(self) -> None:
        atom = "    1R        C    1   0.000   0.000 3.1e+06"
        self.assert_says({"run.gro": [f"\n2\n{atom[:36]}   0.000\n{atom}\n3 3 3\n"],
                          "run.top": system(2, ONE_ATOM, molecules="M 2\n")["run.top"]},
                         "run.gro:4: the atom is over 1000000 box lengths")


if __name__ == "__main__":
    unittest.main()
