"""Taking the same steps in GROMACS and in the reference, from the same stored velocities."""

import math
import struct
import subprocess
from pathlib import Path

from support.mdp import write_mdp
from support.program import SOURCE, ProgramTest

STEPS = 20
LOGGED = 18  # a step on which the barostat measures
CONSTRAINT_PRESSURE = 1e4  # bar, at most
DATASETS = SOURCE / "datasets"

# Exact lists and forces that are analytic in both programs, so that only the step can differ.
COMMON = {"nsteps": STEPS, "nstxout": STEPS, "nstvout": STEPS, "nstcalcenergy": 1, "nstenergy": 1, "nstlist": 1,
          "rlist": 0.75, "verlet_buffer_tolerance": -1, "coulombtype": "reaction-field", "epsilon_rf": 0,
          "rcoulomb": 0.7, "rvdw": 0.7, "vdw_modifier": "potential-shift", "gen_vel": "no", "continuation": "yes",
          "tcoupl": "no", "pcoupl": "no", "nstcomm": 7, "tc_grps": "System", "ref_t": 340, "tau_t": 1}
BAROSTAT: dict[str, object] = {"pcoupl": "parrinello-rahman", "tau_p": 0.5, "nstpcouple": 3, "ref_p": 400,
                               "compressibility": 4.5e-5}

Vector = list[float]


def last_frame(path: Path, atoms: int, real: str) -> tuple[list[Vector], list[Vector], list[Vector]]:
    """A frame of a .trr file without forces ends with the box, the positions and the velocities."""
    layout = struct.Struct(f">{9 + 6 * atoms}{real}")
    numbers = layout.unpack(path.read_bytes()[-layout.size:])
    rows = [list(numbers[n:n + 3]) for n in range(0, len(numbers), 3)]
    return rows[:3], rows[3:3 + atoms], rows[3 + atoms:]


def distance(a: Vector, b: Vector, edges: list[Vector]) -> float:
    d = [p - q for p, q in zip(a, b, strict=False)]
    for axis in (2, 1, 0):
        images = round(d[axis] / edges[axis][axis])
        d = [p - images * e for p, e in zip(d, edges[axis], strict=False)]
    return float(sum(p * p for p in d) ** 0.5)


class Following(ProgramTest):
    program, real = "gmx_d", "d"
    limit = 1e-6  # nm

    def write_index(self, **groups: range) -> None:
        lines = [line for name, atoms in groups.items() for line in (f"[ {name} ]", *map(str, atoms))]
        (self.folder / "groups.ndx").write_text("\n".join(lines) + "\n", encoding="utf-8")

    def gmx(self, *arguments: object, typing: str = "") -> None:
        done = subprocess.run([self.program, "-quiet", *map(str, arguments)], cwd=self.folder, input=typing,
                              env={**self.environment, "OMP_NUM_THREADS": "1"}, capture_output=True, encoding="utf-8",
                              timeout=60, check=False)
        self.assertEqual(done.returncode, 0, done.stderr[-2000:])

    def energies(self, term: str) -> Vector:
        self.gmx("energy", "-dp", "-xvg", "none", "-o", term, typing=term + "\n")
        lines = (self.folder / f"{term}.xvg").read_text(encoding="utf-8").splitlines()
        return [float(line.split()[1]) for line in lines]

    def follow(self, case: str, conf: str = "", /, **settings: object) -> None:
        gro, top = DATASETS / case / f"{conf or case}.gro", DATASETS / case / f"{case}.top"
        mdp = write_mdp(self.folder / "run.mdp", {**COMMON, **settings}, DATASETS / case / f"{case}.mdp")
        index = self.folder / "groups.ndx"
        self.gmx("grompp", "-f", mdp, "-c", gro, "-p", top, "-maxwarn", 9, *(["-n", index] if index.exists() else []))
        self.gmx("mdrun", "-nt", 1, "-pin", "off", "-noconfout")
        ours = self.json("simulate", mdp, "--conf", gro, "--top", top, "--steps", STEPS, "--every", 1, "--final-state",
                         *(["--index", index] if index.exists() else []))
        edges, positions, velocities = last_frame(self.folder / "traj.trr", ours["atoms"], self.real)
        state = ours["final_state"]
        worst = max(distance(a, b, edges) for a, b in zip(state["positions"], positions, strict=False))
        worst_speed = max(math.dist(a, b) for a, b in zip(state["velocities"], velocities, strict=False))
        print(f"{self.id()}: {worst:.1e} nm, {worst_speed:.1e} nm/ps")
        self.assertLess(worst, self.limit)
        self.assertLess(worst_speed * ours["time_step"], self.limit)
        for got, expected in zip(state["box"]["edges"], edges, strict=False):
            self.assertLess(max(abs(p - q) for p, q in zip(got, expected, strict=False)), self.limit)
        if self.real == "d" and settings.get("integrator") != "sd":  # whose samples leave out their step's friction
            self.compare_logs(ours["log"])

    def compare_logs(self, log: list[dict[str, float]]) -> None:
        # GROMACS's LINCS virial takes each bond at its nominal length, and ours at its true one.
        stretch = CONSTRAINT_PRESSURE * log[LOGGED - 1]["constraint_rms"]
        for term, column, limit in (("Temperature", "temperature", 1e-4), ("Pressure", "pressure", 1e-2 + stretch)):
            self.assertAlmostEqual(log[LOGGED][column], self.energies(term)[LOGGED], delta=limit)
