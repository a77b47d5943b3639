"""A .tpr as a case."""

import gzip
import json
import math
import shutil
import struct
import subprocess
import unittest
from typing import Any

from support.engines import GMX, main
from support.mdp import write_mdp
from support.program import SOURCE, ProgramTest

DATASETS = SOURCE / "datasets"
# A map's three decimals, and a float's 24 bits in a twelfth power.
ACCURACY = 1e-5
GROUPS = "[ First ]\n" + " ".join(map(str, range(1, 13))) + "\n[ Second ]\n" + " ".join(map(str, range(13, 190))) + "\n"
COUPLED = {"tcoupl": "V-rescale", "tc_grps": "First Second", "tau_t": "0.1 0.2", "ref_t": "300 320", "nsttcouple": 2,
           "ld_seed": 7, "pcoupl": "Parrinello-Rahman", "pcoupltype": "semiisotropic", "ref_p": "1 900", "tau_p": 2,
           "compressibility": "4e-5 2e-5", "nstpcouple": 3, "comm_grps": "First Second", "nstcomm": 2}


class Tpr(ProgramTest):
    program = GMX

    def setUp(self) -> None:
        super().setUp()
        self.environment["OMP_NUM_THREADS"] = "1"

    def gmx(self, *arguments: object) -> None:
        done = subprocess.run([self.program, "-nobackup", *map(str, arguments)], cwd=self.folder, env=self.environment,
                              stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stderr[-2000:])

    def make(self, name: str, *options: object, **settings: object) -> None:
        """Leaves run.mdp with its files, and run.tpr."""
        for ending in (".gro", ".top", "-restraints.gro"):
            (self.folder / f"run{ending}").unlink(missing_ok=True)
            if (path := DATASETS / name / f"{name}{ending}").exists():
                shutil.copy(path, self.folder / f"run{ending}")
        write_mdp(self.folder / "run.mdp", {"gen-vel": "no"} | settings, DATASETS / name / f"{name}.mdp")
        (self.folder / "groups.ndx").write_text(GROUPS, encoding="utf-8")
        self.grompp(*options)

    def grompp(self, *options: object) -> None:
        points = "run-restraints.gro" if (self.folder / "run-restraints.gro").exists() else "run.gro"
        self.gmx("grompp", "-f", "run", "-c", "run", "-r", points, "-p", "run", "-o", "run", "-maxwarn", 20, *options)

    def both(self, command: str, *options: object, own: tuple[object, ...] = ()) -> tuple[Any, Any]:
        common = (*options, "--backend", "ref")
        from_tpr = self.json(command, "run.tpr", "--gmx", self.program, *common)
        return from_tpr, self.json(command, "run.mdp", *own, *common)

    def assert_same(self, got: Any, expected: Any, keys: tuple[str, ...]) -> None:
        for key in keys:
            size = max(math.hypot(*row) for row in expected[key])
            worst = max(math.dist(a, b) for a, b in zip(got[key], expected[key], strict=True))
            self.assertLessEqual(worst, ACCURACY * size, key)
        self.assertEqual(got["energy"].keys(), expected["energy"].keys())
        size = max(map(abs, expected["energy"].values()))
        for term, energy in expected["energy"].items():
            self.assertAlmostEqual(got["energy"][term], energy, delta=ACCURACY * size, msg=term)


class Current(Tpr):
    def test_every_term_is_that_of_the_mdp(self) -> None:
        for name, settings in (("rings", {}), ("sites", {}), ("water", {"rcoulomb": 0.8, "rvdw": 0.8}),
                               *(("tethers", {"refcoord_scaling": scaling}) for scaling in ("no", "all", "com"))):
            if name == "sites" and self.program == "gmx_d":
                continue  # the dump of GROMACS 2022 stops at a site of the kind 2fd
            with self.subTest(name, **settings):
                self.make(name, **settings)
                self.assert_same(*self.both("eval"), ("forces", "virial"))

    def test_steps_are_those_of_the_mdp(self) -> None:
        self.make("rings", "-n", "groups.ndx", **COUPLED)
        got, expected = self.both("simulate", "--steps", 10, "--final-state", own=("--index", "groups.ndx"))
        self.assert_same(got["final_state"], expected["final_state"], ("positions", "velocities"))
        self.assertAlmostEqual(got["log"][-1]["volume"], expected["log"][-1]["volume"], delta=1e-8)
        self.assertNotEqual(got["log"][-1]["volume"], got["log"][0]["volume"])

    def test_the_engine_agrees(self) -> None:
        self.make("rings", "-n", "groups.ndx", **COUPLED)
        self.assertNotIn("only as its dump", self.mdgauge("verify", "run.tpr", "--gmx", self.program).stderr)


@unittest.skipUnless(shutil.which("gmx_d"), "gmx_d is not installed")
class OlderAndDouble(Current):
    program = "gmx_d"

    def forces(self, status: int, name: str = "run.trr") -> Any:
        return self.json("verify", "run.tpr", "--gmx", "gmx_d", "--forces", name, status=status)["checks"][0]

    def run_with_long_numbers(self, apart: float) -> None:
        """Two atoms, with a bond whose length has more digits than the dump."""
        (self.folder / "run.top").write_text("[ defaults ]\n1 1\n[ atomtypes ]\nA 12 0 A 0 0\n[ moleculetype ]\nM 1\n"
                                             "[ atoms ]\n1 A 1 M A 1\n2 A 1 M A 2\n[ bonds ]\n"
                                             "1 2 1 0.1500004 300000.4\n[ system ]\n[ molecules ]\nM 1\n",
                                             encoding="utf-8")
        atoms = "".join(f"    1M        A{n:5}{x:12.7f}{1:12.7f}{1:12.7f}\n" for n, x in ((1, 1), (2, 1 + apart)))
        (self.folder / "run.gro").write_text(f"two\n2\n{atoms}3 3 3\n", encoding="utf-8")
        write_mdp(self.folder / "run.mdp", {"nstxout": 1, "nstfout": 1})
        self.grompp()
        self.gmx("mdrun", "-deffnm", "run", "-nt", 1, "-noconfout")

    def test_the_dumps_digits_blame_no_engine(self) -> None:
        self.run_with_long_numbers(apart=0.16)
        self.assertLess(self.forces(0)["smallest_error_seen"], 0.002)
        data = (self.folder / "run.trr").read_bytes()
        wrong = [1.01 * part for part in struct.unpack(">6d", data[-48:])]
        (self.folder / "wrong.trr").write_bytes(data[:-48] + struct.pack(">6d", *wrong))
        self.assertIn("the force on atom", self.forces(1, "wrong.trr")["reason"])

    def test_digits_that_cannot_support_a_verdict(self) -> None:
        self.run_with_long_numbers(apart=0.150001)
        self.assertIn("`gmx dump` prints too few digits", self.forces(4)["reason"])
        self.mdgauge("verify", "run.mdp", "--forces", "run.trr")

    def test_a_newer_file(self) -> None:
        self.program = GMX
        self.make("rings")
        self.refused("eval", "run.tpr", "--gmx", "gmx_d", saying="run.tpr: a .tpr is read by a GROMACS as new")


class Use(Tpr):
    """What does not depend on the version."""

    def test_options_and_saved_forms(self) -> None:
        self.make("rings")
        self.assert_same(*self.both("eval", "--replicate", 2, "--mdp", "epsilon-r=2"), ("forces",))
        (self.folder / "-a b.TPR.gz").write_bytes(gzip.compress((self.folder / "run.tpr").read_bytes()))
        plain = self.json("eval", "run.tpr", "--gmx", GMX)["forces"]
        self.assertEqual(self.json("eval", "./-a b.TPR.gz", "--gmx", GMX)["forces"], plain)
        self.assertEqual(self.json("eval", "run.mdp", "--conf", "run.tpr", "--gmx", GMX)["forces"],
                         self.json("eval", "run.mdp")["forces"])
        self.environment["PATH"] = f"{GMX.removesuffix('/gmx')}:{self.environment['PATH']}"
        self.assertEqual(self.json("eval", "run.tpr")["forces"], plain)

    def test_the_mesh_follows_copies_and_the_spacing(self) -> None:
        for mesh in ({}, {"fourier_nx": 20, "fourier_ny": 16, "fourier_nz": 18}):
            self.make("water", rcoulomb=0.8, rvdw=0.8, **mesh)
            for change in (("--replicate", 2), ("--mdp", "fourierspacing=0.2")):
                with self.subTest(change, **mesh):
                    self.assert_same(*self.both("eval", *change), ("forces",))

    def test_what_grompp_has_done_stays(self) -> None:
        self.make("rings", mass_repartition_factor=1.5)
        command = ("eval", "run.tpr", "--gmx", GMX, "--mdp")
        self.refused(*command, "mass-repartition-factor=1.5", saying="repartitioned already")
        self.assertIn("can only add to the constraints", self.mdgauge(*command, "constraints=none").stderr)

    def test_gates_and_timing_in_other_processes(self) -> None:
        self.make("rings")
        record = self.json("bench", "run.tpr", "--gmx", GMX, "--backend", "ref", "--gate", "forces", "--processes", 2,
                           "--time-limit", 0.05)
        self.assertEqual({check["status"] for check in record["checks"]}, {"pass"})
        self.assertEqual([entry["file"] for entry in record["context"]["inputs"]["run-189"]], ["run.tpr"])

    def test_the_tpr_itself_is_checked(self) -> None:
        """An engine that dumps other charges than it computes with."""
        self.make("rings")
        (liar := self.folder / "liar").write_text(f'#!/bin/sh\n[ $1 = dump ] || exec "{GMX}" "$@"\n'
                                                  f'"{GMX}" "$@" | sed "s/ q= 1.30000e-01/ q= 3.30000e-01/"\n')
        liar.chmod(0o755)
        done = self.mdgauge("verify", "run.tpr", "--gmx", liar, "--json", status=1)
        self.assertIn("in a rerun of the .tpr itself, the coulomb", json.loads(done.stdout)["checks"][0]["reason"])

    def test_multiple_time_steps_are_not_rerun(self) -> None:
        self.make("rings", mts="yes", mts_level2_forces="dihedral", nsteps=10)
        self.assertIn("only as its dump", self.mdgauge("verify", "run.tpr", "--gmx", GMX).stderr)

    def test_what_is_not_supported_is_named(self) -> None:
        pull = {"pull": "yes", "pull_ngroups": 2, "pull_group1_name": "First", "pull_group2_name": "Second",
                "pull_ncoords": 1, "pull_coord1_groups": "1 2", "pull_coord1_dim": "Y N N", "pull_group1_pbcatom": 1,
                "pull_group2_pbcatom": 1, "pull_pbc_ref_prev_step_com": "yes"}
        for key, settings in {"pull": pull, "electric-field-y": {"electric_field_y": "0.5 0 0 0"},
                              "freezegrps": {"freezegrps": "First", "freezedim": "N Y N"},
                              "accelerate": {"acc_grps": "First", "accelerate": "0 0.1 0"},
                              "deform": {"deform": "0 0 0 0.01 0 0", "deform_init_flow": "yes"},
                              "free-energy": {"free_energy": "yes", "init_lambda": 0.5}}.items():
            with self.subTest(key):
                self.make("rings", "-n", "groups.ndx", **settings)
                self.refused("eval", "run.tpr", "--gmx", GMX, saying=f"run.tpr: {key}: ")

    def test_keys_that_change_no_force(self) -> None:
        self.make("rings", IMD_group="System", ensemble_temperature_setting="constant", ensemble_temperature=310)
        self.assert_same(*self.both("eval"), ("forces",))

    def test_bad_files_and_usage(self) -> None:
        self.make("rings")
        data = (self.folder / "run.tpr").read_bytes()
        for content in (data[:len(data) // 2], b"", b"integrator = md\n"):
            (self.folder / "bad.tpr").write_bytes(content)
            self.refused("eval", "bad.tpr", "--gmx", GMX, saying="bad.tpr: ")
        self.refused("eval", "run.tpr", "--gmx", GMX, "--top", "run.top", saying="--top cannot change that")
        self.refused("eval", "run.tpr", "--gmx", GMX, "--mdp", "define=-DA", saying="--mdp define")
        self.environment["PATH"] = str(self.folder)
        self.refused("eval", "run.tpr", saying="there is no gmx on PATH")


if __name__ == "__main__":
    main(GMX)
