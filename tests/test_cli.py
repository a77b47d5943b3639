"""The command line, as a user meets it."""

import json
import os
import re
import resource
import shlex
import shutil
import unittest
from pathlib import Path
from typing import Any

from support.program import PROGRAM, SKIPPED, SOURCE, ProgramTest

COMMANDS = ("suite", "list", "eval", "simulate", "check", "bench", "peers", "verify", "compare", "history", "nightly",
            "merge", "report")
SMALL = ("silicon", "--atoms", 64)
BRIEFLY = ("--time-limit", 0.05)

# 8 n^3 atoms of silicon, off their lattice.
SCRIPT = """variable n index 2
variable dt index 0.001
units metal
lattice diamond 5.431
region box block 0 $n 0 $n 0 $n
create_box 1 box
create_atoms 1 box
mass 1 28.06
displace_atoms all random 0.1 0.1 0.1 7
velocity all create 900 5
pair_style sw
pair_coeff * * Si.sw Si
neighbor 0.4 bin
timestep ${dt}
fix 1 all nve
run 20
run 30
"""


class CommandTest(ProgramTest):
    """Every machine looks the same here: it has no GPU."""

    def setUp(self) -> None:
        super().setUp()
        self.environment["CUDA_VISIBLE_DEVICES"] = ""
        shutil.copy(SOURCE / "datasets/silicon/Si.sw", self.folder)
        self.write("mine.in", SCRIPT)

    def write(self, name: str, text: str) -> None:
        (self.folder / name).write_text(text, encoding="utf-8")

    def read_record(self, name: str) -> Any:
        return json.loads((self.folder / name).read_text(encoding="utf-8"))

    def use_catalogue(self, *cases: dict[str, Any]) -> None:
        """Replaces the built-in cases by these, whose inputs are in the test's folder."""
        (self.folder / "datasets").mkdir()
        (self.folder / "plots").symlink_to(SOURCE / "plots")
        self.write("datasets/index.json", json.dumps({"cases": cases}))
        self.environment["MDGAUGE_DATA"] = str(self.folder)


def statuses(record: Any) -> dict[str, str]:
    return {check["name"]: check["status"] for check in record["checks"]}


def systems(record: Any) -> list[str]:
    return list(dict.fromkeys(name.split("/")[0] for name in statuses(record)))


def medians(record: Any) -> dict[str, Any]:
    return {row["run_name"]: row for row in record["benchmarks"] if row.get("aggregate_name") == "median"}


class Usage(CommandTest):
    def test_help_and_version(self) -> None:
        overview = self.mdgauge("--help").stdout
        self.assertEqual(tuple(re.findall(r"^  (\w+) ", overview, re.MULTILINE)), COMMANDS)
        self.assertRegex(self.mdgauge("--version").stdout, r"^mdgauge \d+\.\d+\.\d+\n$")
        self.refused(saying="Usage")

    def test_the_manual_has_every_option(self) -> None:
        manual = (SOURCE / "docs/commands.md").read_text(encoding="utf-8")
        for command in COMMANDS:
            options = re.findall(r"^  (--[\w-]+)", self.mdgauge(command, "--help").stdout, re.MULTILINE)
            self.assertIn("--json", options)
            self.assertEqual([option for option in options if not re.search(f"`{option}[ `]", manual)], [])

    def test_mistakes_are_named(self) -> None:
        for line, message in {
            "evaluate": "'evaluate' is not a command",
            "eval": "needs a CASE",
            "eval silicon alloy": "'alloy' is one argument too many",
            "eval silicon --steps 3": "eval does not take --steps",
            "eval silicon --per": "does not take --per",
            "eval silicon -x": "does not take -x",
            "eval silicon --json=1": "--json takes no value",
            "eval silicon --atoms": "--atoms needs N",
            "eval silicon --atoms 1e3": "'1e3' is not a whole number",
            "eval silicon --atoms 0": "from 1 to",
            "eval silicon --atoms 99999999999999999999": "not a whole number",
            "eval silicon --atoms 8,64": "not a whole number",
            "eval silicon --threads 1 --threads 2": "given twice",
            "eval silicon --var n": "--var needs NAME VALUE",
            "eval silicon --var n --json": "--var needs NAME VALUE",
            "eval silicon --var n 1 --var n 2": "given twice",
            "eval silicon --var n 2 --atoms 64": "both set the size",
            "eval mine.in --replicate 2 --atoms 64": "both set the size",
            "eval mine.in --replicate 2000": "the limit is",
            "eval silicon --backend tpu": "no back end 'tpu'",
            "eval silicon --precision half": "neither mixed nor double",
            "eval silicon --set three-body": "not KEY=VALUE",
            "eval silicon --set three-body=triplets": "has a variant 'three-body'",
            "eval silicium": "neither a file nor a built-in case",
            "eval absent.in": "absent.in: No such file",
            "eval .": "Is a directory",
            "simulate mine.in --steps -1": "not a whole number",
            "simulate mine.in --every 0": "from 1 to",
            "simulate mine.in --final-state": "needs --json",
            "check mine.in absent.in": "absent.in: No such file",
            "check mine.in --gate force": "no gate 'force'",
            "check mine.in --atoms 8,": "not a whole number",
            "check mine.in --set three-body=none": "must be one of",
            "check mine.in --out .": "Is a directory",
            "check mine.in --out mine.in/deep/record.json": "Not a directory",
            "bench mine.in --time-limit nan": "not a number",
            "bench mine.in --backend gpu --scaling": "--scaling",
            "suite --quick --full": "not both",
            "report": "no RECORD",
            "report mine.in": "mine.in:1:",
        }.items():
            with self.subTest(line):
                self.refused(*line.split(), saying=message)

    def test_lost_output_is_an_error(self) -> None:
        reader, writer = os.pipe()
        os.close(reader)
        with os.fdopen(writer, "w") as pipe, Path("/dev/full").open("w", encoding="utf-8") as full:
            for line in ("--help", "list --json", "eval mine.in", "simulate mine.in --steps 1000000000",
                         "check mine.in --gate pairs", "check mine.in --gate pairs --json"):
                for stream, cause in ((pipe, "Broken pipe"), (full, "No space left")):
                    with self.subTest(line, cause=cause):
                        self.assertIn(cause, self.mdgauge(*line.split(), status=2, stdout=stream).stderr)


class Cases(CommandTest):
    def atoms(self, *arguments: object) -> int:
        return len(self.json("eval", *arguments)["ids"])

    def test_list(self) -> None:
        listed = self.json("list")
        text = self.mdgauge("list").stdout
        self.assertEqual({b["name"]: b["available"] for b in listed["backends"]},
                         {"ref": True, "gpu": False, "lammps": None})
        self.assertIn("--set suffix=none|omp|opt", text)
        self.assertIn("silicon", [case["name"] for case in listed["cases"]])
        for item in listed["cases"] + listed["backends"] + listed["gates"] + listed["devices"]:
            self.assertIn(item["name"], text)

    def test_each_quick_size_has_the_atoms_that_it_lists(self) -> None:
        expected = [f"{case['name']}-{size['atoms']}" for case in self.json("list")["cases"]
                    for size in case["sizes"] if "quick" in size["suites"]]
        self.assertEqual(systems(self.json("check", "--backend", "gpu", status=SKIPPED)), expected)

    def test_atoms_picks_the_nearest_size(self) -> None:
        self.assertEqual([self.atoms("silicon", "--atoms", n) for n in (1, 139, 141, 500)], [8, 64, 216, 512])
        self.assertEqual([self.atoms("cluster", "--atoms", n) for n in (30, 5000)], [31, 129])
        self.assertEqual([self.atoms("mine.in", "--atoms", n) for n in (1, 280, 300)], [64, 64, 512])
        self.assertEqual(self.atoms("--var", "n", 1, "mine.in", "--replicate", 3), 216)

    def test_stored_answers_hold_only_for_the_stored_system(self) -> None:
        known = ("check", "silicon", "--backend", "ref", "--gate", "known")
        for same in ("--atoms 500", "--var n 4", "--atoms 512 --replicate 1"):
            self.mdgauge(*known, *same.split())
        for other in ("--atoms 64", "--var n 3", "--atoms 64 --replicate 2", "--atoms 512 --replicate 2"):
            self.mdgauge(*known, *other.split(), status=SKIPPED)
        self.mdgauge("check", "narrow-pure", "--gate", "known", "--var", "second", "A")
        self.mdgauge("check", "narrow-pure", "--gate", "known", "--var", "second", "B", status=SKIPPED)

    def test_two_cases_cannot_share_a_name_and_the_message_repeats_each(self) -> None:
        awkward = "it's $HOME/mine.in"
        (self.folder / awkward).parent.mkdir()
        shutil.copy(self.folder / "Si.sw", (self.folder / awkward).parent)
        self.write(awkward, SCRIPT)
        done = self.mdgauge("check", awkward, "mine.in", "--gate", "pairs", "--atoms", 70, "--var", "n", 1, status=2)
        repeated = re.findall(r"mdgauge: (.*) and mine.in .* would both be mine-64", done.stderr)
        self.assertEqual(shlex.split(repeated[0]), [awkward, "--replicate", "2", "--var", "n", "1"])

    def test_a_file_needs_no_catalogue_and_a_damaged_one_is_named(self) -> None:
        self.use_catalogue({"name": "odd", "description": "", "input": "odd.in", "sizes": [{"atom": 8}]})
        self.write("script", SCRIPT)
        self.assertEqual(self.atoms("script"), 64)
        self.refused("list", saying="index.json: case 1")


class Eval(CommandTest):
    def test_the_perfect_crystal_has_its_cohesive_energy(self) -> None:
        result = self.json("eval", *SMALL)
        self.assertEqual((result["units"], result["ids"]), ("metal", list(range(1, 65))))
        self.assertAlmostEqual(result["energy"]["potential"] / 64, -2 * 2.1683, places=6)
        self.assertEqual(result["torques"], [[0, 0, 0]] * 64)
        self.assertNotIn("atom_energy", result)

    def test_parts_add_up(self) -> None:
        result = self.json("eval", "mine.in", "--per-atom")
        energy = result["energy"]
        self.assertAlmostEqual(energy["two_body"] + energy["three_body"], energy["potential"], places=10)
        self.assertAlmostEqual(sum(result["atom_energy"]), energy["potential"], places=10)
        self.assertAlmostEqual(sum(virial[0][1] for virial in result["atom_virial"]), result["virial"][0][1], places=10)

    def test_text_has_every_digit(self) -> None:
        arguments = ("eval", "mine.in", "--per-atom", "--threads", 1)
        result = self.json(*arguments)
        last = [float(word) for word in self.mdgauge(*arguments).stdout.splitlines()[-1].split()]
        virial = [number for row in result["atom_virial"][-1] for number in row]
        self.assertEqual(last, [64, *result["forces"][-1], result["atom_energy"][-1], *virial])

    def test_an_atom_on_top_of_another_is_named(self) -> None:
        self.write("twins.in", SCRIPT.replace("velocity all", "set atom 5*6 x 1 y 1 z 1\nvelocity all"))
        for command in ("eval", "simulate"):
            done = self.mdgauge(command, "twins.in", "--json", status=1)
            self.assertRegex(done.stderr, r"atom \d+ is not finite")
            self.assertEqual(done.stdout, "")


class Simulate(CommandTest):
    def test_the_log_starts_from_the_case_as_read_and_conserves_energy(self) -> None:
        log = self.json("simulate", "mine.in", "--steps", 25, "--every", 10)["log"]
        self.assertEqual([line["step"] for line in log], [0, 10, 20, 25])
        self.assertAlmostEqual(log[-1]["time"], 0.025)
        self.assertAlmostEqual(log[0]["temperature"], 900, places=8)
        self.assertAlmostEqual(log[0]["potential"], self.json("eval", "mine.in")["energy"]["potential"], places=10)
        self.assertLess(abs(log[-1]["total"] - log[0]["total"]), 0.01 * abs(log[-1]["kinetic"] - log[0]["kinetic"]))

    def test_steps_default_to_the_scripts_runs(self) -> None:
        lines = self.mdgauge("simulate", "mine.in").stdout.splitlines()
        self.assertEqual([line.split()[0] for line in lines if line[0] != "#"], ["0", "50"])
        self.write("still.in", SCRIPT.split("run")[0])
        self.refused("simulate", "still.in", saying="--steps")

    def test_the_final_state_agrees_with_the_last_line(self) -> None:
        result = self.json("simulate", "mine.in", "--steps", 7, "--final-state")
        state, line = result["final_state"], result["log"][-1]
        squares = sum(v * v for velocity in state["velocities"] for v in velocity)
        self.assertAlmostEqual(0.5 * 28.06 * 1.0364269e-4 * squares, line["kinetic"], places=6)
        self.assertAlmostEqual(state["energy"]["potential"], line["potential"], places=10)
        self.assertAlmostEqual(state["box"]["edges"][2][2], 2 * 5.431)
        self.assertEqual([len(state[key]) for key in ("ids", "positions", "forces", "virial")], [64, 64, 64, 3])

    def test_a_blow_up_fails(self) -> None:
        self.refused("simulate", "mine.in", "--var", "dt", 0.5, "--json", saying="blown up", status=1)

    def test_an_unsupported_integrator_allows_forces_only(self) -> None:
        self.write("nvt.in", SCRIPT.replace("all nve", "all nvt temp 900 300 0.1"))
        self.refused("simulate", "nvt.in", saying="nvt.in:15:")
        self.assertIn("nvt.in:15:", self.mdgauge("eval", "nvt.in").stderr)
        record = self.json("bench", "nvt.in", "--gate", "forces")
        self.assertEqual((statuses(record)["nvt-64/timing/ref/double"], record["benchmarks"]), ("skip", []))


class Check(CommandTest):
    def test_a_missing_gpu_is_a_skip_with_its_reason(self) -> None:
        record = self.json("check", "mine.in", "--gate", "forces", "--set", "three-body=triplets")
        self.assertEqual({name: status for name, status in statuses(record).items() if "/gpu/" in name},
                         {f"mine-64/forces/gpu/{precision}/three-body=triplets": "skip"
                          for precision in ("mixed", "double")})
        self.assertEqual(statuses(record)["mine-64/forces/ref/double"], "pass")
        self.assertTrue(all(check["reason"] for check in record["checks"] if check["status"] == "skip"))

    def test_asking_for_what_cannot_run(self) -> None:
        self.assertNotIn("warm", self.mdgauge("check", "mine.in", "--backend", "gpu", status=SKIPPED).stderr)
        self.mdgauge("check", "mine.in", "--precision", "mixed", status=SKIPPED)
        self.refused("eval", "mine.in", "--precision", "mixed", saying="does not provide mixed", status=SKIPPED)
        for command in ("eval", "simulate", "check", "bench"):
            self.mdgauge(command, "mine.in", "--backend", "gpu", status=SKIPPED)
            self.mdgauge(command, "mine.in", "--backend", "gpu", "--require-gpu", status=3)
        self.mdgauge("suite", "--require-gpu", status=3)

    def test_several_cases_sizes_and_gates(self) -> None:
        record = self.json("check", "mine.in", "silicon", "--atoms", "60,64,500", "--gate", "pairs", "--gate", "forces",
                           "--backend", "ref", "--seed", 9, "--out", "new/record.json")
        self.assertEqual(systems(record), ["mine-64", "mine-512", "silicon-64", "silicon-512"])
        self.assertEqual({name.split("/")[1] for name in statuses(record)}, {"forces", "pairs"})
        self.assertEqual(len(statuses(record)), len(record["checks"]))
        self.assertEqual(record["context"]["seed"], 9)
        self.assertEqual(self.read_record("new/record.json"), record)

    def test_a_case_that_blows_up_fails_and_the_run_goes_on(self) -> None:
        self.write("wild.in", SCRIPT.replace("${dt}", "0.5"))
        record = self.json("bench", "wild.in", "mine.in", "--gate", "forces", *BRIEFLY, status=1)
        self.assertEqual(statuses(record)["wild-64/warm-up/ref/double"], "fail")
        self.assertEqual({name.split("/")[0] for name in medians(record)}, {"mine-64"})

    def test_steps_that_the_input_does_not_ask_for_cannot_fail_it(self) -> None:
        self.write("still.in", SCRIPT.replace("${dt}", "0.5").partition("run 20")[0])
        for name in ("rings.mdp", "rings.gro", "rings.top"):
            shutil.copy(SOURCE / "datasets/rings" / name, self.folder)
        rings = ("rings.mdp", "--mdp", "dt=0.02")
        gates = ("--gate", "forces", "--gate", "energy", "--backend", "ref")
        for case in (("still.in",), (*rings, "--mdp", "nsteps=0")):
            record = self.json("bench", *case, *gates)
            self.assertEqual({name.split("/")[1]: status for name, status in statuses(record).items()},
                             {"warm-up": "skip", "forces": "pass", "energy": "skip", "timing": "skip"})
            self.assertIn("blows up on the reference", record["checks"][0]["finding"])
        self.write("zero.in", (self.folder / "still.in").read_text() + "run 0\n")
        timing = self.json("bench", "zero.in", "--gate", "forces", "--backend", "ref", status=4)["checks"][-1]
        self.assertIn("blow up on the reference", timing["finding"])
        for steps in (-1, 99):
            record = self.json("check", *rings, "--mdp", f"nsteps={steps}", *gates, status=1)
            self.assertEqual(record["checks"][0]["status"], "fail")

    def test_what_finished_is_saved_when_memory_runs_out(self) -> None:
        if b"__asan_init" in PROGRAM.read_bytes():
            self.skipTest("AddressSanitizer needs more address space than this test allows")
        done = self.mdgauge("check", "mine.in", "--atoms", "64,64000000", "--gate", "pairs", "--backend", "ref",
                            "--threads", 1, "--out", "record.json", status=3,
                            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30)))
        self.assertRegex(done.stderr, r"asked for \d+ bytes")
        found = statuses(self.read_record("record.json"))
        self.assertEqual(found["mine-64/pairs/ref/double"], "pass")
        self.assertEqual(found["mine-64000000/input/ref/double"], "fail")


class Bench(CommandTest):
    def test_rows(self) -> None:
        rows = medians(self.json("bench", "mine.in", "--gate", "forces", "--threads", 2, "--scaling", *BRIEFLY))
        parts = ("step", "list", "search", "forces", "sw", "leapfrog", "update")
        self.assertEqual(set(rows), {f"mine-64/{part}/ref/double" for part in parts} |
                         {f"mine-64/step/ref/double/threads={n}" for n in (1, 2)})
        step = rows["mine-64/step/ref/double"]
        self.assertEqual((step["atoms"], step["threads"], step["peak_device_bytes"]), (64, 2, 0))
        self.assertGreater(min(step["list_life"], step["host_bytes_per_atom"], step["ceiling_share"]), 0)

    def test_what_failed_is_not_timed(self) -> None:
        self.write("wrong.json", (SOURCE / "datasets/silicon/known-512.json").read_text(encoding="utf-8"))
        self.use_catalogue({"name": "mine", "description": "", "input": "../mine.in", "variables": {"n": "4"},
                            "sizes": [{"atoms": 512, "known": "../wrong.json"}]})
        record = self.json("bench", "mine", "--gate", "forces", "--gate", "known", status=1)
        self.assertEqual(statuses(record)["mine-512/forces/ref/double"], "pass")
        self.assertEqual((statuses(record)["mine-512/timing/ref/double"], record["benchmarks"]), ("skip", []))


class Suite(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        self.use_catalogue({"name": "mine", "description": "", "input": "../mine.in", "size_variable": "n", "sizes": [
            {"value": "1", "atoms": 8, "suites": ["quick"]},
            {"value": "2", "atoms": 64, "suites": ["quick", "full"], "default": True, "timed": True},
            {"value": "3", "atoms": 216, "suites": ["speedup"], "timed": True}]})

    def test_quick_writes_a_record_and_a_report(self) -> None:
        done = self.mdgauge("suite", *BRIEFLY)
        self.assertIn("mdgauge-report/index.html", done.stdout)
        self.assertRegex(done.stderr, r"\[ *\d+\.\d s\] timing mine-64/step/ref/double")
        record = self.read_record("mdgauge-report/record.json")
        self.assertEqual(systems(record), ["mine-8", "mine-64"])
        self.assertEqual([name for name in medians(record) if "/step/" in name], ["mine-64/step/ref/double"])
        page = self.json("report", "mdgauge-report/record.json", "--out", "again")["page"]
        self.assertIn("mine-64", (self.folder / page).read_text(encoding="utf-8"))

    def test_a_size_for_speedups_needs_a_gpu_and_is_no_test(self) -> None:
        done = self.mdgauge("suite", "--jobs", 2, *BRIEFLY)
        self.assertNotIn("alone", done.stderr)
        self.assertEqual(systems(self.read_record("mdgauge-report/record.json")), ["mine-8", "mine-64"])
        self.assertEqual({line.split()[3] for line in self.mdgauge("applicable").stdout.splitlines()}, {"8", "64"})

    def test_full_adds_scaling(self) -> None:
        record = self.json("suite", "--full", "--threads", 1, "--out", "results/here", *BRIEFLY)
        self.assertEqual(systems(record), ["mine-64"])
        self.assertIn("mine-64/step/ref/double/threads=1", medians(record))
        self.assertEqual(self.json("report")["records"], 1)


class SizedNames(ProgramTest):
    def test_a_file_that_only_belongs_to_a_case(self):
        self.refused("eval", SOURCE / "datasets/water/water.top", saying="is named by its .mdp file")
        self.refused("eval", SOURCE / "datasets/ellipsoids/biaxial.data", saying="is named by its input script")

    def test_a_size_can_be_named_as_in_a_record(self):
        self.assertEqual(len(self.json("eval", "cluster-31")["ids"]), 31)
        self.assertEqual(len(self.json("eval", "cluster-pure-33")["ids"]), 33)
        self.assertEqual(len(self.json("eval", "slab-144")["ids"]), 144)
        self.refused("eval", "cluster-32", saying="neither a file nor a built-in case")
        self.refused("eval", "cluster-31", "--atoms", 2, saying="names a size already")


if __name__ == "__main__":
    unittest.main()
