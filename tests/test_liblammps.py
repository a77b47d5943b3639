"""--backend lammps, on scripts of the test's own."""

import os
import re
import subprocess
import unittest
from pathlib import Path
from typing import Any

from support.engines import LIBLAMMPS, LMP, main
from support.program import SOURCE, ProgramTest

DEBIANS = Path("/usr/lib/x86_64-linux-gnu/liblammps.so.0")
ATOMS = """lattice fcc 0.8
region box block 0 2 0 2 0 2
create_box 2 box
create_atoms 1 box
set atom 1*16 type 2
mass * 1.5
"""
SPHERES = "atom_style sphere\n" + ATOMS.replace("mass * 1.5", "")
MORSE = "pair_style morse 2.2\npair_coeff * * 0.7 3.1 1.2\n"
IONS = "atom_style charge\n" + ATOMS + """set type 1 charge 2.5
set type 2 charge -2.5
pair_style lj/cut/coul/long 2.2
pair_coeff * * 0.3 0.9
"""
CHAIN = """Two of four atoms are bonded

4 atoms
1 atom types
1 bonds
1 bond types
-5 5 xlo xhi
-5 5 ylo yhi
-5 5 zlo zhi

Masses

1 1.5

Bond Coeffs

1 30 1.1

Atoms

1 1 1 -1.3 0.1 0
2 1 1 0 0 0
3 1 1 1.05 0.2 0
4 1 1 1.1 1.5 0.3

Bonds

1 1 2 3
"""
SPRING = """import os, time
class Spring:
    def check_units(self, units): pass
    def map_coeff(self, name, kind): pass
    def compute_force(self, r2, i, j): {}
    def compute_energy(self, r2, i, j): return -r2 / 2
"""


class Case(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.environment["OMP_NUM_THREADS"] = "1"

    def write(self, name: str, text: str) -> Path:
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_text(text, encoding="utf-8")
        return self.folder / name

    def lmp(self, script: str | Path) -> str:
        path = script if isinstance(script, Path) else self.write("lmp.in", script)
        return subprocess.run([LMP, "-in", path.name, "-log", "none"], cwd=path.parent, env=self.environment,
                              capture_output=True, encoding="utf-8", check=True).stdout

    def lammps(self, command: str, script: str | Path, *options: object, status: int = 0) -> Any:
        path = script if isinstance(script, Path) else self.write("case.in", script)
        return self.json(command, path, "--backend", "lammps", "--liblammps", LIBLAMMPS, *options, status=status)

    def checks(self, script: str | Path, *options: object, status: int = 0) -> dict[str, Any]:
        """By GATE or GATE/PART."""
        rows = self.lammps("check", script, *options, status=status)["checks"]
        return {re.sub(r"^[^/]*/|/lammps/double(/suffix=\w+)?", "", row["name"]): row for row in rows}


class Gates(Case):
    def test_a_truncated_style_passes_with_its_discontinuity_found(self) -> None:
        checks = self.checks(ATOMS + MORSE + "fix a all nve\nfix b all langevin 1 1 1 5\nrun 100000000\n")
        for name in ("forces", "forces/sums", "gradient", "gradient/virial", "invariance", "energy", "energy/leapfrog",
                     "continuity"):
            self.assertEqual((checks[name]["status"], checks[name]["against"]), ("pass", "no reference"), name)
        self.assertEqual(checks["invariance"]["tried"], ["shift", "rotation", "renumbering", "replication", "cell"])
        jump = checks["continuity"]["discontinuities"][0]
        self.assertAlmostEqual(jump["distance"], 2.2, 5)
        self.assertAlmostEqual(jump["energy"], 0.7 * (2 * 0.04504920239 - 0.04504920239**2), 6)

    def test_tables_and_the_mesh_are_named_as_causes(self) -> None:
        mesh = self.checks(IONS + "pair_modify table 0\nkspace_style pppm 1e-2\n", "--gate", "gradient")
        self.assertIn("mesh error", mesh["gradient"]["finding"])
        table = self.checks(IONS + "pair_modify table 8 tabinner 0.5\nkspace_style ewald 1e-6\n", "--gate", "gradient")
        self.assertIn("a table's coarseness", table["gradient"]["finding"])

    def test_a_thermostatting_style_is_a_finding(self) -> None:
        script = SPHERES + "pair_style brownian 1.5 0 0 1.01 1.5 1.3 77\npair_coeff * *\n"
        checks = self.checks(script, "--gate", "forces", "--gate", "gradient", status=4)
        self.assertIn("pair style brownian", checks["gradient"]["finding"])
        self.assertEqual(checks["forces"]["status"], "unknown")

    @unittest.skipUnless(DEBIANS.exists(), "it needs Debian's liblammps")
    def test_the_loader_finds_an_older_library(self) -> None:
        record = self.json("check", self.write("case.in", ATOMS + MORSE), "--backend", "lammps")
        self.assertEqual(sum(check["status"] == "pass" for check in record["checks"]), 8)
        self.write("bad.in", ATOMS + "pair_style none/such 2\n")
        self.environment["LSAN_OPTIONS"] = "detect_leaks=0"  # this LAMMPS exits on an error, and frees nothing
        self.refused("check", "bad.in", "--backend", "lammps", saying="LAMMPS says: Unrecognized pair style")

    def test_torques_of_dipoles(self) -> None:
        script = ("atom_style hybrid sphere dipole\n" + ATOMS + "set group all dipole/random 5 0.8\n"
                  "pair_style lj/cut/dipole/cut 2.2\npair_coeff * * 0.3 0.9\n")
        checks = self.checks(script, "--gate", "gradient", "--gate", "invariance")
        self.assertEqual(checks["gradient/torques"]["status"], "pass")

    def test_the_reference_is_used_where_there_is_one(self) -> None:
        checks = self.checks(Path("alloy"), "--gate", "forces")
        self.assertEqual((checks["forces/reference"]["status"], checks["forces/reference"]["against"]), ("pass", "ref"))

    def test_the_reference_and_the_derivative_agree_on_a_wrong_torque(self) -> None:
        checks = self.checks(Path("ellipsoid-pairs"), "--gate", "forces", "--gate", "gradient", status=1)
        self.assertEqual(checks["gradient"]["status"], "pass")
        self.assertIn("the torque on atom", checks["forces/reference"]["reason"])
        self.assertIn("turn with their torques", checks["gradient/torques"]["reason"])

    def test_each_listed_fault_fails(self) -> None:
        inputs = sorted((SOURCE / "examples/lammps-faults").glob("*.in"))
        self.assertGreater(len(inputs), 3)
        for path in inputs:
            gate = path.read_text(encoding="utf-8").split("--gate ")[1].split()[0]
            with self.subTest(path.name):
                self.checks(path, "--gate", gate, status=1)

    def test_a_failure_shrinks_to_a_script_that_lmp_runs(self) -> None:
        script = SPHERES + "set group all diameter 0.4\npair_style lj/expand/sphere 2.0\npair_coeff * * 0.8 0.6\n"
        shrunk = self.checks(script, "--gate", "gradient", "--shrink", status=1)["gradient"]["shrunk"]
        self.assertEqual(shrunk["atoms"], 2)
        (path,) = self.folder.rglob("shrunk.in")
        force, slope = map(float, self.lmp(path).split("f_slope[3]\n")[1].split()[1:3])
        self.assertGreater(abs(slope / force - 1), 0.1)

    def test_a_restart_file_brings_its_tail(self) -> None:
        self.lmp(ATOMS + "pair_style lj/cut 2.2\npair_coeff * * 0.7 1\npair_modify tail yes\nwrite_restart state\n")
        checks = self.checks("read_restart state\n", "--gate", "gradient")
        self.assertIn("the tail correction", checks["gradient/virial"]["finding"])

    def test_a_restart_file_brings_its_styles(self) -> None:
        coefficients = "pair_coeff * * morse 0.7 3.1 1.2\n"
        self.lmp(ATOMS + MORSE + "write_restart one\npair_style hybrid morse 2.2\n" + coefficients +
                 "write_restart hybrid\n")
        for script in "read_restart one\n", "read_restart hybrid\n" + coefficients:
            checks = self.checks(script, "--set", "suffix=omp", "--gate", "forces")
            self.assertEqual(checks["forces/plain"]["status"], "pass")

    def test_a_failure_in_a_restart_file_shrinks(self) -> None:
        self.lmp(SPHERES + "set group all diameter 0.4\npair_style lj/expand/sphere 2.0\npair_coeff * * 0.8 0.6\n"
                 "write_restart spheres.restart\n")
        checks = self.checks("read_restart spheres.restart\n", "--gate", "gradient", "--shrink", status=1)
        self.assertEqual(checks["gradient"]["shrunk"]["atoms"], 2)
        (path,) = self.folder.rglob("shrunk.in")
        self.assertIn("f_slope[3]\n", self.lmp(path))

    def test_the_skin_is_no_part_of_the_cutoff(self) -> None:
        checks = self.checks("neighbor 1.5 bin\nunits lj\n" + ATOMS + MORSE, "--gate", "continuity")
        self.assertAlmostEqual(checks["continuity"]["discontinuities"][0]["distance"], 2.2, 5)

    def test_a_shrunk_molecule_keeps_the_coefficients_of_its_data_file(self) -> None:
        self.write("chain.data", CHAIN)
        script = ("variable file index chain.data\natom_style bond\nspecial_bonds lj 0.5 1 1\nbond_style harmonic\n"
                  "pair_style lj/smooth/linear 2.5\nread_data ${file}\npair_coeff 1 1 0.8 1.1\n")
        shrunk = self.checks(script, "--gate", "gradient", "--shrink", status=1)["gradient"]["shrunk"]
        self.assertEqual(shrunk["ids"], [2, 3])

    def test_a_crash_or_a_hang_fails_each_check_with_its_cause(self) -> None:
        script = ATOMS + "pair_style python 1.5\npair_coeff * * spring.Spring a b\n"
        for body, cause in (("os.abort()", "crashed with signal 6"), ("time.sleep(60)", "timed out")):
            self.write("spring.py", SPRING.format(body))
            checks = self.checks(script, "--gate", "forces", "--gate", "gradient", "--plugin-timeout", 3, status=1)
            self.assertIn(cause, checks["forces"]["reason"])
            self.assertIn(cause, checks["gradient"]["reason"])


class Accelerated(Case):
    def test_it_is_held_against_the_plain_style_and_timed_beside_it(self) -> None:
        record = self.lammps("bench", ATOMS + MORSE, "--set", "suffix=omp", "--gate", "forces", "--gate", "gradient",
                             "--time-limit", 0.02, "--processes", 2)
        statuses = {check["name"]: check["status"] for check in record["checks"]}
        self.assertEqual(statuses["case-32/forces/lammps/double/suffix=omp/plain"], "pass")
        self.assertEqual({row["run_name"] for row in record["benchmarks"]},
                         {"case-32/step/lammps/double", "case-32/step/lammps/double/suffix=omp"})

    def test_opt_is_held_against_the_plain_style(self) -> None:
        checks = self.checks(ATOMS + MORSE, "--set", "suffix=opt", "--gate", "forces", "--gate", "gradient")
        self.assertEqual((checks["forces/plain"]["status"], checks["forces/plain"]["against"]), ("pass", "plain"))
        self.assertEqual(checks["gradient"]["status"], "pass")

    def test_a_style_without_that_form_is_skipped(self) -> None:
        script = ATOMS + "pair_style soft 2\npair_coeff * * 3\n"
        checks = self.checks(script, "--set", "suffix=opt", "--gate", "forces", status=77)
        self.assertIn("no style of the script has a form /opt", checks["forces"]["reason"])


class Scripts(Case):
    def energy(self, script: str, *options: object) -> float:
        return float(self.lammps("eval", script, *options)["energy"]["potential"])

    def test_loops_branches_and_includes_end_at_the_first_run(self) -> None:
        self.write("parts/pair.in", 'pair_style morse &\n 2.2 # "\npair_coeff * * $(0.1*v_sum) 3.1 1.2\nrun 10\nquit\n')
        script = ATOMS + """variable sum equal ${start}
variable i loop 5
label again
if "$i == 2" then "variable sum equal $(v_sum+1)" elif "$i > 3" "jump SELF out" else "variable sum equal $(v_sum+2)"
next i
jump SELF again
label out
include parts/pair.in
no such command
"""
        self.assertAlmostEqual(self.energy(script, "--var", "start", 2), self.energy(ATOMS + MORSE), 9)

    def test_a_script_means_what_it_does_to_lmp(self) -> None:
        scripts = (MORSE + "run\u00a01\nno such command\n",
                   'if 1 then \u201cpair_style morse 2.2\u201d\npair_coeff * * 0.7 3.1 1.2\n',
                   MORSE + 'variable name string "a#1"\nwrite_data ${name} nocoeff\nclear\nread_data "a#1"\n' + MORSE,
                   "variable a loop 1\nvariable b loop 2\nnext a\nnext b\njump SELF end\n" + MORSE + "label end\n")
        expected = self.energy(ATOMS + MORSE)
        for script in scripts:
            with self.subTest(script):
                self.assertAlmostEqual(self.energy(ATOMS + script), expected, 6)

    def test_a_script_that_never_ends_is_refused(self) -> None:
        for script, cause in (("label a\njump SELF a\n", "bad.in:2: more than 100000 included files, jumps"),
                              ("include bad.in\n", "bad.in:1: include and if are nested 32 deep")):
            self.write("bad.in", script)
            self.refused("eval", "bad.in", "--backend", "lammps", "--liblammps", LIBLAMMPS, saying=cause)

    def test_nothing_of_the_users_is_written_over(self) -> None:
        names = ("out.txt", "state.data", "log.lammps", "sub/far.txt", "gone", "sub/coefficients")
        kept = [self.write(name, "results\n") for name in names]
        script = ATOMS + MORSE + f"""log log.lammps
print new file out.txt
fix a all print 1 new file {kept[3]}
write_data state.data
write_coeff sub/coefficients
shell rm gone
clear
pair_style morse 2.2
read_data state.data
pair_coeff * * 0.7 3.1 1.2
"""
        self.environment["TMPDIR"] = str(self.folder / "sub")
        self.assertAlmostEqual(self.energy(script), self.energy(ATOMS + MORSE), 6)
        self.assertEqual([path.read_text(encoding="utf-8") for path in kept], ["results\n"] * len(kept))
        self.assertEqual({path for path in self.folder.rglob("*") if path.is_file()}, {*kept, self.folder / "case.in"})
        self.assertCountEqual(os.listdir(self.folder / "sub"), ["far.txt", "coefficients"])

    def test_a_wildcard_reads_the_latest_restart_file_and_leaves_it_whole(self) -> None:
        (self.folder / "sub").mkdir()
        self.lmp(ATOMS + MORSE.replace("0.7", "0.1") + "write_restart sub/state.9\n" + MORSE +
                 "reset_timestep 10\nwrite_restart sub/state.*\n")
        before = (self.folder / "sub/state.10").read_bytes()
        script = "read_restart sub/state.*\nmass * 7\nwrite_restart sub/state.*\n"
        self.assertAlmostEqual(self.energy(script), self.energy(ATOMS + MORSE), 9)
        self.assertAlmostEqual(self.energy(script.replace("*", "10", 1)), self.energy(ATOMS + MORSE), 9)
        self.assertEqual((self.folder / "sub/state.10").read_bytes(), before)

    def test_errors_name_their_place_and_cause(self) -> None:
        self.write("bad.in", ATOMS + "pair_style none/such 2\n")
        self.refused("check", "bad.in", "--backend", "lammps", "--liblammps", LIBLAMMPS,
                     saying="bad.in:7: LAMMPS says: Unrecognized pair style")
        self.refused("check", "bad.in", "--backend", "lammps", "--liblammps", "bad.in", saying="--liblammps: ")
        self.refused("check", "bad.in", "--liblammps", LIBLAMMPS, saying="goes with --backend lammps")


if __name__ == "__main__":
    main(LIBLAMMPS)
