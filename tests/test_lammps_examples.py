"""Every Stillinger-Weber and Gay-Berne input that Debian ships with LAMMPS agrees with it, or is refused by name."""

import gzip
import re
import shutil
import statistics
import unittest
from pathlib import Path

from support.lammps import FORCE, LiveLammps, main, set_up

EXAMPLES = Path("/usr/share/lammps/examples")
POTENTIALS = Path("/usr/share/lammps/potentials")

# What each script is refused for; None where it agrees.
OUTCOMES = {
    "ASPHERE/ellipsoid/in.ellipsoid": None,
    "ASPHERE/ellipsoid/in.ellipsoid.mp": None,
    "ELASTIC_T/in.elastic": None,
    "ellipse/in.ellipse.gayberne": None,
    "prd/in.prd": None,
    "tad/in.tad": None,
    "threebody/in.threebody": None,
    "ELASTIC/in.elastic": "fix: style 'box/relax'",
    "PACKAGES/electron_stopping/in.elstop": "fix: style 'electron/stopping'",
    "neb/in.neb.sivac": "fix: style 'neb'",
    **{f"fire/in.neb.sivac.{name}": "fix: style 'neb'"
       for name in ("fire", "fire_mod", "fire_mod_old", "fire_old", "qm")},
}

# A style may be one of a hybrid, have a suffix, or come from a variable. Logs echo scripts, and are left out.
USES_STYLE = re.compile(r"^[^#\n]*\b(pair_style|variable)\b[^#\n]*[\s\"](sw|gayberne)(/\w+)*[\s\"]", re.MULTILINE)
NOT_SCRIPT = re.compile(r"^(log|screen|data|dump)[._]|\.data(\.gz)?$")

ALLOY = """units {units}
lattice diamond 5.7
region box prism 0 3 0 2 0 2 0.5 -0.5 0.5
create_box {count} box
create_atoms 1 box
{types}
mass * 50
displace_atoms all random 0.6 0.6 0.6 7 units box
pair_style sw
pair_coeff * * {file} {elements}
"""


def text_of(path: Path) -> str:
    content = path.read_bytes()
    return (gzip.decompress(content) if path.suffix == ".gz" else content).decode(errors="replace")


def included_by(script: Path) -> list[Path]:
    return [script.parent / name for name in re.findall(r"^\s*include\s+(\S+)", text_of(script), re.MULTILINE)]


def find_scripts() -> set[str]:
    """A file that others include stands for those that include it."""
    files = [path for path in EXAMPLES.rglob("*") if path.is_file() and not NOT_SCRIPT.search(path.name)]
    found = {path for path in files if "pair_style" in (text := text_of(path)) and USES_STYLE.search(text)}
    folders = {path.parent for path in found}
    parts = {path: included_by(path) for path in files if path.parent in folders}
    while more := {path for path in parts if found.intersection(parts[path])} - found:
        found |= more
    return {str(path.relative_to(EXAMPLES)) for path in found.difference(*parts.values())}


@unittest.skipUnless(EXAMPLES.exists(), "Debian's package lammps-examples is not installed")
class Examples(LiveLammps):
    def test_every_script_is_listed(self) -> None:
        self.assertEqual(find_scripts(), set(OUTCOMES))

    def check(self, script: Path) -> None:
        shutil.copytree(script.parent, self.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("log.*"))
        commands = set_up(text_of(script))
        # LAMMPS adds a thermostat's random forces to those of the potential.
        everything = commands + "".join(map(text_of, included_by(script)))
        for name in set(re.findall(r"\bfix\s+(\w+)\s+\w+\s+langevin", everything)):
            commands += f"unfix {name}\n"
        # Most start as a perfect lattice, whose forces cancel. A shaken copy has some, and gives their scale.
        shake = "0.3 0.3 0" if "gayberne" in commands else "0.03 0.03 0.03"
        self.least_scale = 0
        totals, rows = self.run_lmp(f"{commands}displace_atoms all random {shake} 11\n", 0)
        self.compare(self.ask_reference("eval", "case.in"), totals, rows)
        self.least_scale = statistics.fmean(abs(force) for row in rows for force in row[FORCE])
        self.assertGreater(self.least_scale, 0)
        self.compare(self.ask_reference("eval", script), *self.run_lmp(commands, 0))

    def test_each_agrees_or_is_refused(self) -> None:
        for name, lacking in OUTCOMES.items():
            with self.subTest(name):
                if lacking:
                    self.refused("eval", EXAMPLES / name, saying=lacking)
                else:
                    self.check(EXAMPLES / name)


@unittest.skipUnless(POTENTIALS.exists(), "Debian's package lammps-data is not installed")
class Potentials(LiveLammps):
    def check(self, file: Path, units: str) -> None:
        elements = sorted(set(re.findall(r"\b[A-Z][a-z]?\b", re.sub(r"#.*", "", text_of(file)))))
        types = "\n".join(f"set group all type/ratio {n} {1 / n} {n}" for n in range(2, len(elements) + 1))
        script = ALLOY.format(units=units, count=len(elements), types=types, file=file, elements=" ".join(elements))
        totals, rows = self.run_lmp(script, 0)
        # Where mirrored entries differ, LAMMPS takes either and the reference their mean.
        differs = re.search(r"differ by (\S+) from the mirrored", self.mdgauge("eval", "case.in").stderr)
        self.assertEqual(bool(differs), file.name == "CdTeZnSeHgS0.sw")
        self.accuracy = 10 * float(differs[1]) if differs else LiveLammps.accuracy
        self.compare(self.ask_reference("eval", "case.in"), totals, rows)

    def test_every_file_in_both_units(self) -> None:
        files = sorted(POTENTIALS.glob("*.sw"))
        self.assertEqual([file.stem for file in files], ["CdTe", "CdTeZnSeHgS0", "GaN", "Si"])
        for file in files:
            self.assertIn("UNITS: metal", text_of(file).splitlines()[0])
            for units in ("metal", "real"):
                with self.subTest(file=file.name, units=units):
                    self.check(file, units)


if __name__ == "__main__":
    main()
