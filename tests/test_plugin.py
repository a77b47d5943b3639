"""Plug-ins: loading, single stages, and faults that must not end the run. tests/plugins/ has the libraries."""

import shlex
import shutil
import unittest
from typing import Any

from support.plugins import BUILT, PluginTest, checks, timed
from support.program import SKIPPED

STAGES = BUILT / "stages.so"
CRYSTAL = ("narrow", "--atoms", 16)
MOLECULES = ("alkane", "--atoms", 364)


class SmallTest(PluginTest):
    def small(self, kind: str, *arguments: object, status: int = 0) -> Any:
        return self.plugin(STAGES, kind, *arguments, status=status)


class Stages(SmallTest):
    def test_lincs_alone_is_gated_and_timed_and_gets_no_pass_for_forces(self) -> None:
        record = self.small("lincs", "bench", *MOLECULES, "--gate", "forces", "--gate", "constraints",
                            "--time-limit", 0.01)
        self.assertLessEqual({"constraints", "constraints/lincs", "constraints/virial"}, set(checks(record, "pass")))
        self.assertIn("forces", checks(record, "skip"))
        self.assertEqual(timed(record), {"step", "lincs", "lincs_call"})
        self.assertEqual(record["context"]["plugin"], {
            "name": "small", "file": "stages.so",
            "stages": {"list": "ref", "forces": "ref", "leapfrog": "ref", "settle": "ref", "lincs": "small",
                       "couple": "ref"}})

    def test_lincs_an_iteration_short_fails_and_is_not_timed(self) -> None:
        record = self.small("wrong lincs", "bench", *MOLECULES, "--gate", "constraints", status=1)
        self.assertIn("constraints/lincs", checks(record, "fail"))
        self.assertEqual(timed(record), set())

    def test_settle_alone(self) -> None:
        water = ("water-rf", "--atoms", 648, "--gate", "constraints")
        record = self.small("settle", "bench", *water, "--time-limit", 0.01)
        self.assertLessEqual({"constraints", "constraints/virial"}, set(checks(record, "pass")))
        self.assertEqual(timed(record), {"step", "settle", "settle_call"})
        self.assertIn("constraints", checks(self.small("wrong settle", "check", *water, status=1), "fail"))

    def test_a_stage_under_another_integrator(self) -> None:
        for case in ("md-vv", "sd"):
            energy = ("check", case, "--gate", "energy", "--energy-steps", 300)
            self.assertIn("energy/integrator", checks(self.small("lincs", *energy), "pass"))
            record = self.small("leapfrog", *energy)
            self.assertIn("energy/leapfrog", checks(record, "pass"))
            self.assertIn("without its `run`", checks(record, "skip")["energy/integrator"]["reason"])

    def test_a_case_without_the_stage_is_a_skip(self) -> None:
        self.assertEqual(checks(self.small("lincs", "check", *CRYSTAL, status=SKIPPED), "pass"), {})

    def test_leapfrog_alone(self) -> None:
        record = self.small("leapfrog", "bench", *CRYSTAL, "--time-limit", 0.01, "--processes", 2)
        self.assertIn("energy/leapfrog", checks(record, "pass"))
        self.assertEqual(timed(record), {"step", "leapfrog", "leapfrog_call"})
        self.assertIn("energy/leapfrog", checks(self.small("wrong leapfrog", "check", *CRYSTAL, status=1), "fail"))

    def test_shorter_tables_work(self) -> None:
        self.assertIn("energy/leapfrog", checks(self.small("older leapfrog", "check", *CRYSTAL), "pass"))

    def test_the_tables_of_the_first_release_work(self) -> None:
        record = self.plugin(BUILT / "released.so", "", "bench", *CRYSTAL, "--time-limit", 0.01)
        self.assertLessEqual({"forces", "gradient", "invariance", "energy", "known", "timing"},
                             set(checks(record, "pass")))
        self.assertEqual(timed(record), {"step", "forces", "forces_call"})
        self.assertNotIn("terms", record["context"]["plugin"])

    def test_steps_follow_the_reference(self) -> None:
        for library, kind, case in ((BUILT / "far_list.so", "", ("alloy",)), (STAGES, "lincs", MOLECULES),
                                    (STAGES, "lincs", (*MOLECULES, "--mdp", "pcoupl=c-rescale", "--mdp", "ref-p=1",
                                                       "--mdp", "compressibility=4.5e-5", "--mdp", "tau-p=2",
                                                       "--mdp", "tcoupl=v-rescale", "--mdp", "tc-grps=System",
                                                       "--mdp", "ref-t=300", "--mdp", "tau-t=0.5",
                                                       "--mdp", "nsttcouple=10", "--mdp", "nstpcouple=10",
                                                       "--mdp", "ld-seed=7"))):
            self.environment["PLUGIN"] = kind
            run = ("simulate", *case, "--steps", 25, "--final-state", "--threads", 1)
            expected = self.json(*run)["final_state"]
            got = self.json(*run, "--backend", library)["final_state"]
            for mine, theirs in zip(got["velocities"], expected["velocities"], strict=True):
                for a, b in zip(mine, theirs):
                    self.assertAlmostEqual(a, b, delta=1e-8)

    def test_a_list_in_device_memory(self) -> None:
        record = self.json("check", *CRYSTAL, "--backend", BUILT / "far_list.so", "--threads", 1)
        self.assertLessEqual({"forces", "gradient", "invariance", "energy", "known"}, set(checks(record, "pass")))
        self.assertEqual(record["context"]["plugin"]["stages"]["list"], "harness")

    def test_a_whole_back_end_takes_its_own_steps(self) -> None:
        whole = ("--backend", BUILT / "whole.so", "--threads", 1)
        record = self.json("bench", *CRYSTAL, *whole, "--time-limit", 0.01)
        self.assertLessEqual({"forces", "energy/leapfrog"}, set(checks(record, "pass")))
        self.assertIn("does not provide observe", checks(record, "skip")["energy"]["reason"])
        self.assertEqual(record["context"]["plugin"]["stages"]["leapfrog"], "whole")
        self.assertEqual(timed(record), {"step"})
        self.refused("check", *CRYSTAL, *whole, "--rest", "ref", saying="leaves nothing to another back end")


class Faults(SmallTest):
    def test_each_fails_its_check_and_the_run_goes_on(self) -> None:
        for kind, limit, reason in (("crash", 60, "signal 11"), ("hang", 1, "timed out"), ("", 60, "fell off the bus"),
                                    ("exit", 60, "before it had a result")):
            with self.subTest(kind):
                record = self.small(f"forces {kind}", "check", *CRYSTAL, "--gate", "forces", "--gate", "known",
                                    "--plugin-timeout", limit, status=1)
                failed = checks(record, "fail")
                self.assertEqual(set(failed), {"forces", "known"})
                self.assertIn(reason, failed["forces"]["reason"])

    def test_the_repeat_command_has_the_path_and_the_record_has_not(self) -> None:
        library = self.folder / "my kernels" / "k.so"
        library.parent.mkdir()
        shutil.copy(STAGES, library)
        self.environment["PLUGIN"] = "forces crash"
        done = self.mdgauge("check", *CRYSTAL, "--gate", "forces", "--backend", library, "--out", "r.json", status=1)
        words = shlex.split(done.stdout.split("To repeat: mdgauge ")[1].splitlines()[0])
        self.assertIn(str(library), words)
        self.assertIn("signal 11", self.mdgauge(*words, status=1).stdout)
        stored = (self.folder / "r.json").read_text()
        self.assertIn("k.so", stored)
        self.assertNotIn("my kernels", stored)

    def test_a_missing_device_is_a_skip(self) -> None:
        record = self.small("forces absent", "check", *CRYSTAL, "--gate", "forces", status=SKIPPED)
        self.assertIn("no such device", checks(record, "skip")["forces"]["reason"])


class Refusals(SmallTest):
    def test_what_is_no_plugin(self) -> None:
        (self.folder / "text.so").write_text("Some words, and enough of them to be as long as the header of a library.")
        self.refused("check", "--backend", "none.so", saying="none.so: cannot read")
        self.refused("check", "--backend", "text.so", saying="text.so cannot be loaded as a plug-in")
        self.refused("eval", "alloy", "--backend", BUILT / "no_entry.so", saying="is not an mdgauge plug-in")

    def test_tables_that_cannot_be_used(self) -> None:
        for kind, saying in (("lincs version", "has version 2, and this mdgauge takes version 1"),
                             ("lincs sizeless", "must be sizeof(mdg_backend)"), ("lincs named", "needs a name"),
                             ("lincs startless", "needs `set_step_start`"), ("", "needs `run`, or one of"),
                             ("loading", "crashed with signal 11")):
            with self.subTest(kind):
                self.environment["PLUGIN"] = kind
                self.refused("check", "--backend", STAGES, saying=saying)

    def test_rest(self) -> None:
        self.refused("check", "--rest", "ref", saying="--rest goes with a plug-in")
        self.refused("check", "--backend", STAGES, "--rest", "cpu", saying="neither ref nor gpu")
        self.refused("check", "--backend", BUILT / "far_list.so", "--rest", "gpu", saying="only ref integrates")

    def test_a_plugin_that_stays_on_the_device(self) -> None:
        for kind, saying in (("launch lincs", "`launch` or stages, not both"), ("lincs clusters", "needs `launch`"),
                             ("launch host-list", "needs MDG_CLUSTER_LIST"), ("launch", "runs only inside gpu")):
            with self.subTest(kind):
                self.environment["PLUGIN"] = kind
                self.refused("check", "--backend", STAGES, "--rest", "ref", saying=saying)
        self.environment["CUDA_VISIBLE_DEVICES"] = ""
        record = self.small("launch", "bench", *CRYSTAL, "--gate", "forces", status=SKIPPED)
        self.assertRegex(checks(record, "skip")["forces/rest=gpu"]["reason"], "no GPU|no CUDA")


if __name__ == "__main__":
    unittest.main()
