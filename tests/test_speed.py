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


if __name__ == "__main__":
    if not shutil.which("lmp"):
        print("lmp is not installed")
        sys.exit(SKIPPED)
    unittest.main()
