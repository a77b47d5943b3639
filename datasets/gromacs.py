"""The answers of double-precision GROMACS for a molecular case. regenerate.py stores them."""

import itertools
import math
import os
import re
import struct
import subprocess
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

STEPS = 20
MOST_ATOMS_FOR_STEPS = 2000
COULOMB_FACTOR = 138.935458  # kJ nm / mol
# No table for the Ewald correction, and no domains, which split molecules rule out in a small box.
ENVIRONMENT = {"GMX_NBNXN_EWALD_ANALYTICAL": "1", "GMX_DD_SINGLE_RANK": "0", "OMP_NUM_THREADS": "1"}

TERMS = {
    "lj": ["LJ (SR)"],
    "lj_mesh": ["LJ recip."],
    "dispersion": ["Disper. corr."],
    "coulomb": ["Coulomb (SR)"],
    "coulomb_mesh": ["Coul. recip."],
    "bond": ["Bond", "G96Bond", "Harmonic Pot.", "Morse", "Cubic Bonds", "FENE Bonds"],
    "angle": ["Angle", "G96Angle", "U-B", "Bond-Cross", "BA-Cross", "Quartic Angles", "Lin. Angle", "Restr. Angles"],
    "proper": ["Proper Dih.", "Ryckaert-Bell.", "Fourier Dih.", "Restr. Dih.", "CBT Dih."],
    "improper": ["Improper Dih.", "Per. Imp. Dih."],
    "cmap": ["CMAP Dih."],
    "lj_14": ["LJ-14"],
    "coulomb_14": ["Coulomb-14"],
    "restraint": ["Restraint Pot.", "Angle Rest.", "Angle Rest. Z", "Dih. Rest."],
    "position_restraint": ["Position Rest.", "Flat-b. P-R.", "Flat-bottom posres"],
}

PLAIN_FORMS = {"vdwtype": "cut-off", "vdw-modifier": "potential-shift", "rvdw": "0.85", "coulombtype": "PME"}
LJ_FORMS: dict[str, dict[str, str]] = {
    "plain": {"vdw-modifier": "none"},
    "shift": {},
    "fswitch": {"vdw-modifier": "force-switch", "rvdw-switch": "0.62"},
    "pswitch": {"vdw-modifier": "potential-switch", "rvdw-switch": "0.62"},
    "ljpme": {"vdwtype": "PME", "lj-pme-comb-rule": "geometric"},
    "ljpme-lb": {"vdwtype": "PME", "lj-pme-comb-rule": "Lorentz-Berthelot"},
}
COULOMB_FORMS: dict[str, dict[str, str]] = {
    "cutoff": {"coulombtype": "cut-off"},
    "rf": {"coulombtype": "reaction-field", "epsilon-rf": "54", "epsilon-r": "1.3"},
    "pme": {},
}
FORMS = {
    **{f"{lj}+{coulomb}": LJ_FORMS[lj] | COULOMB_FORMS[coulomb] for lj in LJ_FORMS for coulomb in COULOMB_FORMS},
    **{f"{lj}+tail": LJ_FORMS[lj] | {"DispCorr": "EnerPres"} for lj in LJ_FORMS if lj != "ljpme-lb"},
    "twin-range": {"rvdw": "0.72", "pme-order": "5"},
    "unshifted": {"vdwtype": "PME", "vdw-modifier": "none", "coulomb-modifier": "none", "pme-order": "6"},
}

# No random numbers, and a list that misses no pair.
REPEATABLE = {"gen-vel": "no", "tcoupl": "no", "continuation": "yes", "verlet-buffer-tolerance": "-1", "nstlist": "1"}


@dataclass(frozen=True)
class Input:
    mdp: Path
    conf: Path
    top: Path
    variables: dict[str, str]  # lines of the .mdp, and "replicate"
    slab: dict[str, Any] | None = None  # "copies" along each edge, and the cell's "height"

    def changed(self, variables: dict[str, str]) -> "Input":
        return replace(self, variables=self.variables | variables)

    def settings(self) -> dict[str, str]:
        lines = re.findall(r"^([\w-]+)\s*=([^;\n]*)", self.mdp.read_text(encoding="utf-8"), re.MULTILINE)
        return {key.lower().replace("_", "-"): value.strip() for key, value in [*lines, *self.variables.items()]}


def replicate_conf(text: str, copies: list[int], height: float | None) -> str:
    """The first edge runs fastest, as in mdgauge. Molecules must be whole, and numbers ten columns wide."""
    title, _, *atoms, box = text.splitlines()
    xx, yy, zz, _, _, yx, _, zx, zy = [*map(float, box.split()), *[0.0] * 6][:9]
    nx, ny, nz = copies
    lines = [title, str(len(atoms) * nx * ny * nz)]
    for c, b, a in itertools.product(range(nz), range(ny), range(nx)):
        shift = (a * xx + b * yx + c * zx, b * yy + c * zy, c * zz)
        for atom in atoms:
            position = "".join(f"{float(atom[20 + 10 * k : 30 + 10 * k]) + shift[k]:10.5f}" for k in range(3))
            lines.append(atom[:20] + position + atom[50:])
    edges = (nx * xx, ny * yy, height or nz * zz, 0, 0, ny * yx, 0, nz * zx, nz * zy)
    return "\n".join([*lines, " ".join(f"{value:.5f}" for value in edges), ""])


def without_constraints(top: str, constraints: str) -> str:
    """Leaves only the exclusions that the constraints make, as connections. `constraints` is the .mdp's key."""
    lines, section, is_hydrogen = [], "", {}
    for line in top.splitlines():
        words = line.split(";")[0].split()
        if header := re.match(r"\[ (\w+) \]", line):
            section, line = header[1], line.replace("constraints", "bonds").replace("settles", "bonds")
        elif not words or not words[0].isdigit():
            pass
        elif section == "atoms":
            is_hydrogen[words[0]] = words[4].startswith("H")
        elif section == "settles":
            continue
        elif section == "constraints" or (section == "bonds" and constraints != "none"):
            if section == "constraints" or constraints != "h-bonds" or is_hydrogen[words[0]] or is_hydrogen[words[1]]:
                line = f"{words[0]} {words[1]} 5"
        lines.append(line)
    return "\n".join([*lines, ""])


def without_single_parents(top: str) -> str:
    """Before 2023.5, GROMACS loses the force on a site of virtual_sites1. The centre of one atom is the same site."""
    def as_centres(section: re.Match[str]) -> str:
        return "[ virtual_sitesn ]" + re.sub(r"^(\d+) (\d+) 1$", r"\1 1 \2", section[1], flags=re.MULTILINE)

    return re.sub(r"\[ virtual_sites1 \]([^[]*)", as_centres, top)


class Gromacs:
    """Runs one input in a folder of its own."""

    def __init__(self, program: str, folder: Path, case: Input) -> None:
        self.program, self.folder, self.settings = program, folder, case.settings()
        conf, self.top = case.conf.read_text(encoding="utf-8"), case.top.read_text(encoding="utf-8")
        edge = int(self.settings.pop("replicate", "1"))
        copies, height = (case.slab["copies"], case.slab["height"]) if case.slab else ([edge] * 3, None)
        if math.prod(copies) > 1:
            conf = replicate_conf(conf, copies, height)
            self.top += self.top.split("[ molecules ]")[1] * (math.prod(copies) - 1)
        (folder / "conf.gro").write_text(conf, encoding="utf-8")
        points = case.mdp.with_name(f"{case.mdp.stem}-restraints.gro")
        points_text = replicate_conf(points.read_text(encoding="utf-8"), copies, height) if points.exists() else conf
        (folder / "restraint.gro").write_text(points_text, encoding="utf-8")

    def call(self, *arguments: str, answer: str = "") -> None:
        done = subprocess.run([self.program, "-nobackup", *arguments], cwd=self.folder, env=os.environ | ENVIRONMENT,
                              input=answer, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise RuntimeError(f"{self.program} {arguments[0]} failed:\n{done.stderr[-1500:]}")

    def run(self, top: str, changes: dict[str, str], *options: str) -> None:
        at_rest = {"rlist": self.settings["rcoulomb"], "nsteps": "0", "pcoupl": "no"}
        settings = self.settings | REPEATABLE | at_rest | changes
        (self.folder / "grompp.mdp").write_text("".join(f"{k} = {v}\n" for k, v in settings.items()), encoding="utf-8")
        (self.folder / "topol.top").write_text(without_single_parents(top), encoding="utf-8")
        # Its warnings, as of a plain Coulomb cut-off, are about the physics and not the arithmetic.
        self.call("grompp", "-r", "restraint.gro", "-maxwarn", "2")
        self.call("mdrun", "-nt", "1", "-notunepme", "-noconfout", *options)

    def energies(self) -> dict[str, float]:
        self.call("energy", "-dp", answer=" ".join(map(str, range(1, 60))) + "\n0\n")
        text = (self.folder / "energy.xvg").read_text(encoding="utf-8")
        names = re.findall(r'^@ s\d+ legend "(.*)"', text, re.MULTILINE)
        return dict(zip(names, map(float, text.splitlines()[-1].split()[1:]), strict=True))

    def background_error(self) -> float:
        """A charged cell's background has the energy E, and adds E to each diagonal element of the virial. GROMACS
        adds 2 E / V."""
        log = (self.folder / "md.log").read_text(encoding="utf-8")
        charge = re.search(r"^System total charge: (\S+)", log, re.MULTILINE)
        width = re.search(r"\(1/beta\) of (\S+) nm for Ewald", log)
        if not charge or not width:
            return 0
        box = (self.folder / "conf.gro").read_text(encoding="utf-8").splitlines()[-1]
        volume = math.prod(map(float, box.split()[:3]))
        factor = COULOMB_FACTOR / float(self.settings.get("epsilon-r", "1"))
        energy = -math.pi * factor * (float(charge[1]) * float(width[1])) ** 2 / (2 * volume)
        return 2 * energy / volume - energy

    def last_vectors(self, ids: list[int]) -> list[list[float]]:
        """A .trr file ends with the last array of its last frame, in big-endian doubles."""
        count = int((self.folder / "conf.gro").read_text(encoding="utf-8").split("\n", 2)[1])
        data = (self.folder / "traj.trr").read_bytes()[-24 * count :]
        return [list(struct.unpack_from(">3d", data, 24 * (atom - 1))) for atom in ids]


def forces_frame(program: str, case: Input, ids: list[int]) -> dict[str, Any]:
    """A rerun gives no virial, and a step's has that of the constraints in it, so it comes from a step without them."""
    with tempfile.TemporaryDirectory() as scratch:
        gmx = Gromacs(program, Path(scratch), case)
        gmx.run(gmx.top, {"nstfout": "1"}, "-rerun", "conf.gro", "-rerunvsite")
        energies, forces = gmx.energies(), gmx.last_vectors(ids)
        gmx.run(without_constraints(gmx.top, gmx.settings.get("constraints", "none")), {"constraints": "none"})
        free, excess = gmx.energies(), gmx.background_error()
    if not math.isclose(free["Potential"], energies["Potential"], rel_tol=1e-10):
        raise RuntimeError(f"{case.top} has another energy without its constraints")
    found = {term: [energies[name] for name in names if name in energies] for term, names in TERMS.items()}
    virial = [-2 * free[f"Vir-{axes}"] for axes in ("XX", "YY", "ZZ", "XY", "XZ", "YZ")]
    return {
        "step": 0,
        "energy": energies["Potential"],
        "terms": {term: sum(parts) for term, parts in found.items() if parts},
        "virial": [element - excess for element in virial[:3]] + virial[3:],
        "atoms": [{"id": atom, "force": force} for atom, force in zip(ids, forces)],
    }


def steps_frame(program: str, case: Input, ids: list[int]) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        gmx = Gromacs(program, Path(scratch), case)
        gmx.run(gmx.top, {"nsteps": str(STEPS), "nstxout": str(STEPS)})
        return {"step": STEPS, "atoms": [{"id": atom, "position": x} for atom, x in zip(ids, gmx.last_vectors(ids))]}


def forms_of(name: str) -> dict[str, dict[str, str]]:
    return {form: PLAIN_FORMS | changes for form, changes in FORMS.items()} if name.startswith("mixture") else {}


def run_gromacs(program: str, name: str, case: Input, atoms: int, ids: list[int]) -> dict[str, Any]:
    """GROMACS's answers for the atoms `ids`: as read, after some steps, and with each other form of the potential."""
    about = subprocess.run([program, "--version"], capture_output=True, text=True, check=True).stdout
    version = re.search(r"^GROMACS version:\s*([\d.]+)", about, re.MULTILINE)
    if not version or not re.search(r"^Precision:\s*double", about, re.MULTILINE):
        raise RuntimeError(f"{program} is not a double-precision GROMACS")
    variants = []
    if atoms <= MOST_ATOMS_FOR_STEPS:
        variables = REPEATABLE | {"rlist": f"{float(case.settings()['rcoulomb']) + 0.05:g}"}
        variants.append({"name": "steps", "variables": variables, **steps_frame(program, case, ids)})
    for form, variables in forms_of(name).items():
        variants.append({"name": form, "variables": variables, **forces_frame(program, case.changed(variables), ids)})
    engine, frames = f"GROMACS {version[1]}", [forces_frame(program, case, ids)]
    return {"engine": engine, "units": "gromacs", "atom_count": atoms, "frames": frames, "variants": variants}
