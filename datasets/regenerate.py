#!/usr/bin/env python3
"""Regenerates the stored answers of the built-in cases with LAMMPS and GROMACS.

harness/engines/answers.c gives their format."""

import argparse
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gromacs import Input, run_gromacs

DATASETS = Path(__file__).resolve().parent
FORMAT_VERSION = 1
SAMPLE_SIZE = 10
STEPS = 30
LARGE_ATOMS, LARGE_STEPS = 1_000_000, 10
DIGITS, MOLECULAR_DIGITS = 14, 10

# Cohesive energy in eV, from LAMMPS's benchmark log; elastic constants in GPa, from Cowley (1988) as LAMMPS's ELASTIC
# example quotes them. They do not depend on the size, so one size of each suite has them.
SILICON = {"lattice_constant": 5.431, "cohesive_energy": -4.3366, "c11": 151.4, "c12": 76.4, "c44": 56.4}
PUBLISHED = {("silicon", 512): SILICON, ("silicon", 32768): SILICON}

# LAMMPS gives virials as pressure times volume. These are its own factors from energy to that, digit for digit.
PRESSURE_VOLUME_PER_ENERGY = {"metal": 1.6021765e6, "real": 68568.415, "lj": 1.0}

MEASURE = """
neigh_modify every 1 delay 0 check yes
group sample id {ids}
compute energy all pe/atom
compute stress all stress/atom NULL virial
compute stresses all reduce sum c_stress[1]
compute virial all pressure NULL virial
thermo_style custom step pe c_virial[*] c_stresses
thermo_modify norm no
thermo {steps}
{before_dump}
dump sample sample custom {steps} sample.dump id x y z vx vy vz fx fy fz c_energy c_stress[*] {more_columns}
dump_modify sample sort id format float %.17g
fix totals all print {steps} "{totals}" file totals.txt screen no title "# totals"
run {steps}
"""
ORIENTATIONS = "compute orientation all property/atom quatw quati quatj quatk"
ROTATION_COLUMNS = "tqx tqy tqz angmomx angmomy angmomz c_orientation[*]"
TOTALS = " ".join(["$(step) $(atoms) $(pe:%.17g)"] + [f"$(c_virial[{k}]*vol:%.17g)" for k in range(1, 7)])
TAIL = "$(etail:%.17g) $(c_virial[1]*vol+c_stresses:%.17g)"


@dataclass(frozen=True)
class Case:
    """One size of an entry in index.json."""

    name: str
    script: Path
    variables: dict[str, str]
    atoms: int
    known: Path
    molecular: Input | None


def built_in_cases() -> list[Case]:
    cases = []
    for entry in json.loads((DATASETS / "index.json").read_text(encoding="utf-8"))["cases"]:
        for size in (size for size in entry["sizes"] if "known" in size):
            variables = entry.get("variables", {}) | size.get("variables", {})
            if "size_variable" in entry:
                variables[entry["size_variable"]] = size["value"]
            script, known = DATASETS / entry["input"], DATASETS / size["known"]
            folder = Path(os.environ.get("MDGAUGE_TRUTH", ""), entry["needs"]) if "needs" in entry else DATASETS
            files = [folder / (entry | size)[key] for key in ("conf", "top") if script.suffix == ".mdp"]
            molecular = Input(script, files[0], files[1], variables, entry.get("slab")) if files else None
            cases.append(Case(entry["name"], script, variables, size["atoms"], known, molecular))
    return cases


def zero_lambdas(potential: Path) -> None:
    """Rewrites a .sw file, of 14 words an entry, without its three-body terms."""
    words = re.sub(r"#.*", "", potential.read_text(encoding="utf-8")).split()
    entries = [words[k : k + 6] + ["0"] + words[k + 7 : k + 14] for k in range(0, len(words), 14)]
    potential.write_text("".join(" ".join(entry) + "\n" for entry in entries), encoding="utf-8")


def mend_sphere_torques(text: str) -> str:
    """LAMMPS's ellipsoid-sphere torque is wrong unless mu is 1, so the spheres go through its ellipsoid form, by being
    out of round in their last digits. Pair style lj/cut then gives two spheres the energy that they had."""
    spheres = list(re.finditer(r"^set type (\d+) shape ([\d.]+) \2 \2\b", text, re.MULTILINE))
    if not spheres:
        return text
    for sphere in spheres:
        kind, diameter = sphere.groups()
        longest = float(diameter) * (1 + 1e-14)
        text = text.replace(sphere[0], f"set type {kind} shape {diameter} {diameter} {longest!r}")
    text = re.sub(r"^pair_style (gayberne .* (\S+))$", r"pair_style hybrid \1 lj/cut \2", text, flags=re.MULTILINE)
    text = re.sub(r"^pair_coeff \S+ \S+ ", r"\g<0>gayberne ", text, flags=re.MULTILINE)
    kinds = "|".join(sphere[1] for sphere in spheres)
    two_spheres = rf"^(pair_coeff (?:{kinds}) (?:{kinds})) gayberne( \S+ \S+)(?: \S+){{6}}"
    return re.sub(two_spheres, r"\1 lj/cut\2", text, flags=re.MULTILINE)


def set_up(script: Path) -> str:
    """The commands before the first run. Older LAMMPS lacks `threebody off`, so lambda = 0 stands in for it."""
    text = re.split(r"^run\b", script.read_text(encoding="utf-8"), maxsplit=1, flags=re.MULTILINE)[0]
    text, replaced = re.subn(r"^pair_style sw threebody off$", "pair_style sw", text, flags=re.MULTILINE)
    if replaced:
        for potential in script.parent.glob("*.sw"):
            zero_lambdas(potential)
    return mend_sphere_torques(text)


def read_frames(folder: Path, units: str) -> list[dict[str, Any]]:
    factor = PRESSURE_VOLUME_PER_ENERGY[units]
    totals = (folder / "totals.txt").read_text(encoding="utf-8").splitlines()[1:]
    dumps = (folder / "sample.dump").read_text(encoding="utf-8").split("ITEM: TIMESTEP")[1:]
    frames = []
    for line, dump in zip(totals, dumps, strict=True):
        step, atom_count, energy, *virial, tail_energy, tail_virial = map(float, line.split())
        rows = [[float(word) for word in row.split()] for row in dump.split("ITEM: ATOMS")[1].splitlines()[1:]]
        atoms: list[dict[str, Any]] = [
            {
                "id": int(row[0]),
                "position": row[1:4],
                "velocity": row[4:7],
                "force": row[7:10],
                "energy": row[10],
                "virial": [-stress / factor for stress in row[11:17]],
            }
            for row in rows
        ]
        for atom, row in zip(atoms, rows):
            if rotation := row[17:]:
                # LAMMPS gives a point no quaternion.
                orientation = rotation[6:] if any(rotation[6:]) else [1.0, 0.0, 0.0, 0.0]
                atom.update(torque=rotation[:3], angular_momentum=rotation[3:6], orientation=orientation)
            # LAMMPS gives the tail correction to no atom. Here each has an equal share.
            atom["energy"] += tail_energy / atom_count
            atom["virial"][:3] = [component + tail_virial / factor / atom_count for component in atom["virial"][:3]]
        virial = [component / factor for component in virial]
        frames.append({"step": int(step), "count": int(atom_count), "energy": energy, "virial": virial, "atoms": atoms})
    return frames


def run_lammps(lmp: str, case: Case, ids: list[int], steps: int) -> dict[str, Any]:
    """LAMMPS's answers for the atoms `ids`, at the start and after `steps` steps with exact lists."""
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(DATASETS, Path(scratch, "datasets"))
        script = Path(scratch, "datasets", case.script.relative_to(DATASETS))
        commands = set_up(script)
        before_dump, more_columns = (ORIENTATIONS, ROTATION_COLUMNS) if "gayberne" in commands else ("", "")
        totals = f"{TOTALS} {TAIL if 'tail yes' in commands else '0 0'}"
        measure = MEASURE.format(
            ids=" ".join(map(str, ids)), steps=steps, totals=totals, before_dump=before_dump, more_columns=more_columns
        )
        script.write_text(commands + measure, encoding="utf-8")
        command = [lmp, "-in", script.name, "-log", "none", "-nocite"]
        for name, value in case.variables.items():
            command += ["-var", name, value]
        environment = {"LAMMPS_POTENTIALS": "/usr/share/lammps/potentials", **os.environ}
        result = subprocess.run(command, cwd=script.parent, env=environment, capture_output=True, text=True, check=False)
        version = re.search(r"^LAMMPS \((.*)\)$", result.stdout, re.MULTILINE)
        units = re.search(r"Unit style\s*: (\w+)", result.stdout)
        if result.returncode != 0 or not version or not units:
            raise RuntimeError(f"{lmp} failed on {case.name}:\n{result.stdout[-1000:]}{result.stderr[-1000:]}")
        frames = read_frames(script.parent, units[1])
    counts = {frame.pop("count") for frame in frames}
    if counts != {case.atoms}:
        raise RuntimeError(f"{case.name} has {sorted(counts)} atoms in LAMMPS and {case.atoms} in index.json")
    return {
        "format_version": FORMAT_VERSION,
        "engine": f"LAMMPS {version[1]}",
        "units": units[1],
        "atom_count": case.atoms,
        "frames": frames,
    }


def sample_ids(atoms: int) -> list[int]:
    """The first and last atoms, where faults of indexing show, and a seeded choice of the rest."""
    inner = range(2, atoms)
    return sorted({1, atoms, *random.Random(atoms).sample(inner, min(len(inner), SAMPLE_SIZE - 2))})


def compact(answers: dict[str, Any], digits: int) -> str:
    """JSON with an atom to a line, and numbers cut to so many digits."""
    rounded = json.loads(json.dumps(answers), parse_float=lambda text: float(f"{float(text):.{digits}g}") + 0.0)
    text = json.dumps(rounded, separators=(",", ":"), allow_nan=False)
    return re.sub(r'(\{"id"|\{"step"|\{"name"|"published")', r"\n\1", text) + "\n"


def installed(program: str, package: str) -> str:
    path = shutil.which(program)
    if not path:
        raise RuntimeError(f"cannot find {program}; Debian's package is {package}")
    return str(Path(path).absolute())


def answers_text(case: Case, lmp: str, gmx: str) -> str:
    ids = sample_ids(case.atoms)
    if case.molecular:
        answers = run_gromacs(installed(gmx, "gromacs"), case.name, case.molecular, case.atoms, ids)
        return compact({"format_version": FORMAT_VERSION, **answers}, MOLECULAR_DIGITS)
    answers = run_lammps(installed(lmp, "lammps"), case, ids, LARGE_STEPS if case.atoms > LARGE_ATOMS else STEPS)
    if (case.name, case.atoms) in PUBLISHED:
        answers["published"] = PUBLISHED[case.name, case.atoms]
    return compact(answers, DIGITS)


def main() -> int:
    cases = built_in_cases()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="CASE", help="cases to regenerate (default: all)")
    parser.add_argument("--lmp", default="lmp", help="the LAMMPS program (default: lmp)")
    parser.add_argument("--gmx", default="gmx_d", help="GROMACS in double precision (default: gmx_d)")
    parser.add_argument("--max-atoms", type=int, default=sys.maxsize, help="leave larger sizes as they are")
    options = parser.parse_args()
    if unknown := set(options.names) - {case.name for case in cases}:
        parser.error(f"no such case: {', '.join(sorted(unknown))}")

    for case in cases:
        if (options.names and case.name not in options.names) or case.atoms > options.max_atoms:
            continue
        if case.molecular and not case.molecular.conf.exists():
            print(f"{case.name} needs {case.molecular.conf.name} under $MDGAUGE_TRUTH", file=sys.stderr)
            if options.names:
                return 1
            continue
        try:
            text = answers_text(case, options.lmp, options.gmx)
        except RuntimeError as failure:
            print(failure, file=sys.stderr)
            return 1
        case.known.parent.mkdir(exist_ok=True)
        case.known.write_text(text, encoding="utf-8")
        print(case.known.relative_to(DATASETS), flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
