"""Which of LAMMPS's accelerators `peers` tries on each pair style, and that those of a CPU build give the energy."""

import os
from typing import Any
from unittest import mock

from support.engines import LMP, main
from support.program import ProgramTest

QUICK = ["--backend", "ref", "--gate", "forces", "--time-limit", "0.01"]
LIQUID = """lattice fcc 0.8442
region box block 0 3 0 3 0 3
create_box 2 box
create_atoms 1 box
set group all type/ratio 2 0.5 1
mass * 1
displace_atoms all random 0.05 0.05 0.05 3
velocity all create 1.44 87287
fix 1 all nve
"""
SCRIPTS = {
    "lj.in": LIQUID + "pair_style lj/cut/gpu 2.5\npair_coeff * * 1 1\nrun 10\n",
    "hybrid.in": LIQUID + "pair_style hybrid/overlay lj/cut 2.5 sw\npair_coeff * * lj/cut 1 1\n"
                          "pair_coeff * * sw soft.sw A A\nrun 10\n",
    "soft.sw": "A A A 0.3 0.9 1.8 21 1.2 -0.333333333333 7.049556277 0.6022245584 4 0 0\n",
}

# The variants that LAMMPS's manual lists for each style.
VARIANTS = {"lj/cut": "gpu intel kk omp opt", "eam/alloy": "gpu intel kk omp opt", "sw": "gpu intel kk omp",
            "tersoff": "gpu intel kk omp", "gayberne": "gpu intel omp", "hybrid/overlay": "kk omp"}
HALF, FULL = (f"-k on g 1 -sf kk -pk kokkos newton {words}" for words in ("on neigh half", "off neigh full"))
GPU = [f"-sf gpu -pk gpu 1 {words}" for words in ("tpa 1", "tpa 4", "tpa 16", "neigh no")]
INTEL = "-sf intel -pk intel 0 mode double"


def about(api: str, suffixes: str) -> str:
    styles = [name + ending for name, variants in VARIANTS.items()
              for ending in ["", *(f"/{suffix}" for suffix in variants.split() if suffix in suffixes.split())]]
    return (f"Massively Parallel Simulator - 1\nKOKKOS package API: {api}\n* Pair styles:\n\n"
            f"lj/cut/coul/cut/opt {' '.join(styles)}\n\n* Bond styles:\n\nsw/opt\n")


class Accelerators(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        # Threads that spin take seconds on cores that other tests share.
        self.enterContext(mock.patch.dict(os.environ, OMP_WAIT_POLICY="passive"))
        for name, text in SCRIPTS.items():
            (self.folder / name).write_text(text, encoding="utf-8")

    def attempts(self, case: str, script: str, threads: int, status: int) -> tuple[list[str], Any]:
        """The threads and options of each way that a stand-in for LAMMPS was run, in order, and the record."""
        log, engine = self.folder / "attempts", self.folder / "engine"
        log.write_text("", encoding="utf-8")
        engine.write_text(f'#!/bin/sh\n[ "$1" = -h ] || echo "$OMP_NUM_THREADS $*" >>"{log}"\n{script}\n',
                          encoding="utf-8")
        engine.chmod(0o755)
        record = self.json("peers", case, *QUICK, "--lmp", engine, "--threads", threads, status=status)
        runs = [line.split() for line in log.read_text(encoding="utf-8").splitlines()]
        return list(dict.fromkeys(" ".join([run[0], *run[run.index("mdgauge_steps") + 2:]]) for run in runs)), record

    def tried(self, case: str, build: str) -> list[str]:
        """By a build that can run nothing, with two threads."""
        (self.folder / "about").write_text(build, encoding="utf-8")
        return self.attempts(case, f'[ "$1" = -h ] && cat "{self.folder}/about"', 2, 1)[0]

    def test_each_style_gets_the_settings_that_suit_it(self) -> None:
        host = [f"2 {INTEL}", "2 -sf omp"]
        gpu = [f"2 {options}" for options in GPU]
        for case, expected in {
            "lj.in": [f"1 {HALF}", f"1 {FULL}", *gpu, *host, "1 -sf opt", "1"],
            "silicon-64": [f"1 {HALF}", *gpu, *host, "1"],
            "hybrid.in": [f"1 {HALF}", *gpu, *host, "1 -sf opt", "1"],
            "ellipsoid-pairs": [*gpu, *host, "1"],
        }.items():
            with self.subTest(case):
                self.assertEqual(self.tried(case, about("CUDA Serial", "gpu intel kk omp opt")), expected)

    def test_kokkos_on_the_host_is_given_its_threads(self) -> None:
        self.assertEqual(self.tried("lj.in", about("OpenMP Serial", "kk")), ["2 -k on t 2 -sf kk", "1"])

    def test_a_cpu_build_runs_each_of_its_own(self) -> None:
        # A setting whose energy is wrong fails the check. One that cannot run adds a line here.
        script = f'"{LMP}" "$@" || echo "failed mdgauge_steps 0" >>"{self.folder}/attempts"'
        for case, threads, expected in (("lj.in", 1, ["1 -sf omp", "1 -sf opt", "1"]),
                                        ("hybrid.in", 2, ["2 -sf omp"]),
                                        ("ellipsoid-pairs", 2, ["2 -sf omp"])):
            with self.subTest(case):
                tried, record = self.attempts(case, script, threads, 0)
                self.assertEqual(tried, expected)
                (check,) = (check for check in record["checks"] if "/peer/" in check["name"])
                self.assertLess(check["value"], 1e-10)


if __name__ == "__main__":
    main(LMP)
