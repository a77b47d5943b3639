"""Reading ten times the input takes about ten times the time and memory, whichever way the input grows."""

import os
import subprocess
import unittest

from support.gromacs_sizes import (WAS_READ, Files, chain, defined_types, index_groups, macros, molecule_types, save,
                                   waters)
from support.program import PROGRAM, ProgramTest

# Quadratic growth gives 100. Sorting, and tables that outgrow the caches, give somewhat over 10.
MOST_TIME, MOST_MEMORY = 25, 13
USUAL_SIZES = ((waters, 30000), (chain, 25000), (defined_types, 20000), (macros, 20000), (molecule_types, 10000),
               (index_groups, 100000))


class Growth(ProgramTest):
    def cost(self, files: Files) -> tuple[float, float]:
        """The least CPU time of three runs in seconds, and the peak resident memory in MiB."""
        command, seconds = [str(PROGRAM), *save(self.folder, files)], []
        for _ in range(3):
            with subprocess.Popen(command, cwd=self.folder, env=self.environment, stderr=subprocess.PIPE) as child:
                assert child.stderr
                self.assertIn(WAS_READ, child.stderr.read().decode())
                _, _, usage = os.wait4(child.pid, 0)
            seconds.append(usage.ru_utime + usage.ru_stime)
        return min(seconds), usage.ru_maxrss / 1024

    def test_ten_times_the_input(self) -> None:
        for make, size in USUAL_SIZES:
            with self.subTest(make.__name__):
                (time, memory), (more_time, more_memory) = self.cost(make(size)), self.cost(make(10 * size))
                print(f"{make.__name__} {size}: {time:.3f} s, {memory:.0f} MiB;",
                      f"ten times: {more_time:.3f} s, {more_memory:.0f} MiB", flush=True)
                self.assertLess(more_time, MOST_TIME * time)
                self.assertLess(more_memory, MOST_MEMORY * memory)


if __name__ == "__main__":
    unittest.main()
