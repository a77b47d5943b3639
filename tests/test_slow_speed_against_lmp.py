"""On one thread the reference is no slower than the current LAMMPS on the cases of its benchmarks."""

import subprocess
from pathlib import Path

from test_speed import processor_seconds

from support.engines import LMP, main
from support.program import SOURCE, ProgramTest

POTENTIALS = Path("/usr/share/lammps/potentials")
TURNS = 3


class Speed(ProgramTest):
    def assert_keeps_up(self, name: str, size: int) -> None:
        """By the least time of a few turns, since other work only adds to it."""
        script = SOURCE / "datasets" / name
        self.environment.update(OMP_NUM_THREADS="1", LAMMPS_POTENTIALS=str(POTENTIALS))
        command = [LMP, "-in", script.name, "-var", "n", str(size), "-log", "none", "-screen", "none", "-nocite"]
        theirs, ours = [], []
        for _ in range(TURNS):
            theirs.append(
                processor_seconds(lambda: subprocess.run(command, cwd=script.parent, env=self.environment, check=True)))
            ours.append(processor_seconds(
                lambda: self.mdgauge("simulate", script, "--var", "n", size, "--threads", 1, "--backend", "ref")))
        print(f"{script.name}: lmp {min(theirs):.2f} s, ref {min(ours):.2f} s")
        self.assertLessEqual(min(ours), min(theirs))

    def test_melt(self) -> None:
        self.assert_keeps_up("lennard-jones/melt.in", 10)

    def test_copper(self) -> None:
        if not (POTENTIALS / "Cu_u3.eam").exists():
            self.skipTest("Debian's package lammps-data is not installed")
        self.assert_keeps_up("eam/copper.in", 7)

    def test_tersoff(self) -> None:
        self.assert_keeps_up("tersoff/tersoff.in", 5)

    def test_cdte(self) -> None:
        self.assert_keeps_up("cdte/cdte.in", 5)


if __name__ == "__main__":
    main(LMP)
