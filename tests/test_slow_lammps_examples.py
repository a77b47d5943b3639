"""Every script of Debian's lammps-examples is refused with its place and cause, or agrees with LAMMPS at step 0."""

import re
import shutil
import statistics
import subprocess
import unittest
from pathlib import Path

from test_lammps_examples import EXAMPLES, included_by, text_of

from support.lammps import FORCE, LiveLammps, main
from support.program import PROGRAM

SCRIPT_COUNT, LOAD_COUNT, STEP_COUNT = 619, 60, 43
# Reading these minimises for minutes.
LEFT_OUT = {"in.basal", "in.flying_cube"}


@unittest.skipUnless(EXAMPLES.exists(), "Debian's package lammps-examples is not installed")
class AllExamples(LiveLammps):
    def agree(self, script: Path) -> None:
        """As it stands before it first moves an atom, and again with its atoms shaken, so that forces do not cancel."""
        shutil.copytree(script.parent, self.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("log.*"))
        commands = re.split(r"^\s*(run|minimize)\b", text_of(script), maxsplit=1, flags=re.MULTILINE)[0] + "\n"
        commands = re.sub(r"^dump.*adios.*", "", commands, flags=re.MULTILINE)  # few builds have it
        # LAMMPS adds a thermostat's random forces to those of the potential.
        everything = re.sub(r"#.*", "", commands + "".join(map(text_of, filter(Path.exists, included_by(script)))))
        for name in set(re.findall(r"\bfix\s+(\w+)\s+\w+\s+langevin", everything)):
            commands += f"unfix {name}\n"
        height = 0 if re.search(r"^dimension\s+2", everything, re.MULTILINE) else 0.01
        self.least_scale = 0
        # The shake is seeded by each position's bits, which `balance` changes.
        unbalanced = re.sub(r"^\s*(fix\s+\w+\s+\w+\s+)?balance\b(.*&\n)*.*", "", commands, flags=re.MULTILINE)
        totals, rows = self.run_lmp(f"{unbalanced}displace_atoms all random 0.01 0.01 {height} 11\n", 0)
        self.compare(self.ask_reference("eval", "case.in"), totals, rows)
        self.least_scale = statistics.fmean(abs(force) for row in rows for force in row[FORCE])
        answers = self.run_lmp(commands, 0)
        self.compare(self.ask_reference("eval", "case.in"), *answers)

    def test_each(self) -> None:
        scripts = sorted(path for path in EXAMPLES.rglob("in.*") if path.is_file() and path.name not in LEFT_OUT)
        loaded = stepping = 0
        for script in scripts:
            with self.subTest(str(script.relative_to(EXAMPLES))):
                done = subprocess.run([PROGRAM, "eval", script, "--backend", "ref"], capture_output=True, check=False,
                                      encoding="utf-8", errors="replace")
                if done.returncode:
                    self.assertEqual(done.returncode, 2, done.stderr)
                    self.assertRegex(done.stderr, r"mdgauge: \S+:\d+: \S")
                    continue
                loaded += 1
                stepping += "so the case gives forces" not in done.stderr
                self.agree(script)
        self.assertEqual((len(scripts), loaded, stepping), (SCRIPT_COUNT, LOAD_COUNT, STEP_COUNT))


if __name__ == "__main__":
    main()
