"""The reference follows double-precision GROMACS step by step, from the same stored velocities."""

import shutil
import struct
import subprocess
import sys
import unittest
from pathlib import Path

from support.mdp import write_mdp
from support.program import SKIPPED, SOURCE, ProgramTest

STEPS = 20
LOGGED = 18  # a step on which the barostat measures
CONSTRAINT_PRESSURE = 1e4  # bar, at most
LIMIT = 1e-6  # nm
DATASETS = SOURCE / "datasets"

# Exact lists and forces that are analytic in both programs, so that only the step can differ.
COMMON = dict(nsteps=STEPS, nstxout=STEPS, nstcalcenergy=1, nstenergy=1, nstlist=1, verlet_buffer_tolerance=-1, rlist=0.75,
              coulombtype="reaction-field", epsilon_rf=0, rcoulomb=0.7, rvdw=0.7, vdw_modifier="potential-shift",
              gen_vel="no", continuation="yes", tcoupl="no", pcoupl="no", nstcomm=7, tc_grps="System", ref_t=340, tau_t=1)
BAROSTAT: dict[str, object] = dict(pcoupl="parrinello-rahman", tau_p=0.5, nstpcouple=3, ref_p=400, compressibility=4.5e-5)

Vector = list[float]


def last_frame(path: Path, atoms: int) -> tuple[list[Vector], list[Vector]]:
    """A frame of a double-precision .trr file with positions only ends with the box and then the positions."""
    count = 9 + 3 * atoms
    numbers = struct.unpack(f">{count}d", path.read_bytes()[-8 * count:])
    rows = [list(numbers[n:n + 3]) for n in range(0, count, 3)]
    return rows[:3], rows[3:]


def distance(a: Vector, b: Vector, edges: list[Vector]) -> float:
    d = [p - q for p, q in zip(a, b)]
    for axis in (2, 1, 0):
        images = round(d[axis] / edges[axis][axis])
        d = [p - images * e for p, e in zip(d, edges[axis])]
    return float(sum(p * p for p in d) ** 0.5)


class Steps(ProgramTest):
    def gmx(self, *arguments: object, typing: str = "") -> None:
        done = subprocess.run(["gmx_d", "-quiet", *map(str, arguments)], cwd=self.folder, input=typing, encoding="utf-8",
                              env={**self.environment, "OMP_NUM_THREADS": "1"}, capture_output=True, check=False)
        self.assertEqual(done.returncode, 0, done.stderr[-2000:])

    def energies(self, term: str) -> Vector:
        self.gmx("energy", "-dp", "-xvg", "none", "-o", term, typing=term + "\n")
        return [float(line.split()[1]) for line in (self.folder / f"{term}.xvg").read_text(encoding="utf-8").splitlines()]

    def follow(self, case: str, conf: str = "", /, **settings: object) -> None:
        gro, top = DATASETS / case / f"{conf or case}.gro", DATASETS / case / f"{case}.top"
        mdp = write_mdp(self.folder / "run.mdp", {**COMMON, **settings}, DATASETS / case / f"{case}.mdp")
        index = self.folder / "groups.ndx"
        self.gmx("grompp", "-f", mdp, "-c", gro, "-p", top, "-maxwarn", 9, *(["-n", index] if index.exists() else []))
        self.gmx("mdrun", "-nt", 1, "-pin", "off", "-noconfout")
        ours = self.json("simulate", mdp, "--conf", gro, "--top", top, "--steps", STEPS, "--every", 1, "--final-state",
                         *(["--index", index] if index.exists() else []))
        edges, positions = last_frame(self.folder / "traj.trr", ours["atoms"])
        state = ours["final_state"]
        worst = max(distance(a, b, edges) for a, b in zip(state["positions"], positions))
        print(f"{self.id()}: {worst:.1e} nm")
        self.assertLess(worst, LIMIT)
        for got, expected in zip(state["box"]["edges"], edges):
            self.assertLess(max(abs(p - q) for p, q in zip(got, expected)), LIMIT)
        # GROMACS's LINCS virial takes each bond at its nominal length, and ours at its true one.
        stretch = CONSTRAINT_PRESSURE * ours["log"][LOGGED - 1]["constraint_rms"]
        for term, column, limit in (("Temperature", "temperature", 1e-4), ("Pressure", "pressure", 1e-2 + stretch)):
            self.assertAlmostEqual(ours["log"][LOGGED][column], self.energies(term)[LOGGED], delta=limit)

    def test_settle(self) -> None:
        self.follow("water")

    def test_lincs_and_berendsen(self) -> None:
        self.follow("water", define="-DFLEXIBLE", tcoupl="berendsen", tau_t=0.05, nsttcouple=2)

    def test_coupled_constraints(self) -> None:
        self.follow("alkane", constraints="all-bonds")

    def test_a_start_that_is_not_a_continuation(self) -> None:
        self.follow("water", continuation="no")

    def test_nose_hoover_and_isotropic_coupling_at_unequal_intervals(self) -> None:
        self.follow("water", tcoupl="nose-hoover", tau_t=0.2, nsttcouple=2, **BAROSTAT)

    def test_a_thermostat_for_each_group(self) -> None:
        groups = {"System": range(1, 649), "Hot": range(1, 202), "Cold": range(202, 649)}
        lines = [line for name, atoms in groups.items() for line in (f"[ {name} ]", *map(str, atoms))]
        (self.folder / "groups.ndx").write_text("\n".join(lines) + "\n", encoding="utf-8")
        for method in ("berendsen", "nose-hoover"):
            with self.subTest(method):
                self.follow("water", tcoupl=method, tc_grps="Hot Cold", tau_t="0.2 0.3", ref_t="380 250", nsttcouple=4,
                            **BAROSTAT)

    def test_coupling_at_every_step(self) -> None:
        self.follow("water", tcoupl="nose-hoover", tau_t=0.2, nsttcouple=1, **{**BAROSTAT, "nstpcouple": 1})

    def test_each_freedom_of_a_triclinic_box(self) -> None:
        for kind, pressure, compressibility in (("isotropic", "400", "4e-5"), ("semiisotropic", "400 -200", "4e-5 7e-5"),
                                                ("anisotropic", "400 0 -200 50 -70 90", "4e-5 5e-5 6e-5 2e-5 3e-5 1e-5")):
            with self.subTest(kind):
                self.follow("mixture", "octahedron",
                            **{**BAROSTAT, "pcoupltype": kind, "ref_p": pressure, "compressibility": compressibility})


if __name__ == "__main__":
    if not shutil.which("gmx_d"):
        print("skipped: gmx_d is not installed (Debian's package is gromacs)")
        sys.exit(SKIPPED)
    unittest.main()
