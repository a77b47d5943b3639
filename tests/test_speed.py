"""On one thread the reference keeps up with the engines, on the same input in the same run."""

import resource
import shutil
import subprocess
import sys
import unittest

from support.program import SKIPPED, SOURCE, ProgramTest


def processor_seconds(action):
    """Processor time, unlike the clock, does not count the tests that run beside this one."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    action()
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before


class Speed(ProgramTest):
    def speedup_over_lmp(self, script, size):
        """Over all the script's steps, which take far longer than either program's start."""
        self.environment["OMP_NUM_THREADS"] = "1"
        command = ["lmp", "-in", script.name, "-var", "n", str(size), "-log", "none", "-screen", "none", "-nocite"]
        theirs = processor_seconds(lambda: subprocess.run(command, cwd=script.parent, env=self.environment, check=True))
        ours = processor_seconds(lambda: self.mdgauge("simulate", script, "--var", "n", size, "--threads", 1))
        print(f"{script.name}: lmp {theirs:.2f} s, ref {ours:.2f} s")
        return theirs / ours

    def test_silicon(self):
        self.assertGreaterEqual(self.speedup_over_lmp(SOURCE / "datasets/silicon/silicon.in", 6), 1)

    def test_biaxial(self):
        self.assertGreaterEqual(self.speedup_over_lmp(SOURCE / "datasets/ellipsoids/biaxial.in", 1), 1.5)

    def gmx(self, *arguments):
        subprocess.run(["gmx_d", *map(str, arguments)], cwd=self.folder, env=self.environment, check=True,
                       capture_output=True)

    @unittest.skipUnless(shutil.which("gmx_d"), "gmx_d is not installed")
    def test_argon(self):
        """6,912 atoms. GROMACS's start is taken off its time, and the reference's is not."""
        self.environment["OMP_NUM_THREADS"] = "1"
        argon, steps = SOURCE / "datasets/argon/argon", 300
        self.gmx("genconf", "-f", argon.with_suffix(".gro"), "-nbox", 3, 3, 3, "-o", "conf.gro")
        (self.folder / "topol.top").write_text(argon.with_suffix(".top").read_text().replace("Ar 256", "Ar 6912"))
        shutil.copy(argon.with_suffix(".mdp"), self.folder / "grompp.mdp")
        self.gmx("grompp")
        start, whole = (processor_seconds(lambda n=n: self.gmx("mdrun", "-nt", 1, "-nsteps", n)) for n in (0, steps))
        ours = processor_seconds(lambda: self.mdgauge("simulate", "grompp.mdp", "--steps", steps, "--threads", 1,
                                                      "--backend", "ref"))
        print(f"argon: gmx_d {whole - start:.2f} s, ref {ours:.2f} s")
        self.assertGreaterEqual((whole - start) / ours, 1 / 5)


if __name__ == "__main__":
    if not shutil.which("lmp"):
        print("lmp is not installed")
        sys.exit(SKIPPED)
    unittest.main()
