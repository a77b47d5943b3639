"""Wrong code gets no pass, and work that was not done gets no time. tests/plugins/tricks.c has most of the kernels."""

import shlex
import shutil
import unittest
from typing import Any

from support.plugins import BUILT, PluginTest, checks, timed
from support.program import SKIPPED

TRICKS = BUILT / "tricks.so"
CRYSTAL = ("silicon", "--atoms", 216)
UNKNOWN = 4
THIN_GAS = """units metal
lattice sc 30
region box block 0 3 0 3 0 3
create_box 1 box
create_atoms 1 box
mass 1 28.06
pair_style sw
pair_coeff * * Si.sw Si
velocity all create 300 7
fix 1 all nve
run 10
"""
SILICON = "Si Si Si 2.1683 2.0951 1.80 21.0 1.20 -0.333333333333 7.049556277 0.6022245584 4.0 0.0 0.0\n"


class TrickTest(PluginTest):
    def check(self, trick: str, *arguments: object, status: int = 0) -> Any:
        return self.plugin(TRICKS, trick, "check", *CRYSTAL, *arguments, status=status)

    def reason(self, trick: str) -> str:
        return str(checks(self.check(trick, "--gate", "forces", status=1), "fail")["forces"]["reason"])

    def bench(self, trick: str, *arguments: object, status: int = 0, library: object = TRICKS) -> Any:
        return self.plugin(library, trick, "bench", *CRYSTAL, "--gate", "forces", "--time-limit", 0.02, *arguments,
                           status=status)

    def assert_no_gain(self, record: Any, honest: Any, part: str = "forces") -> None:
        """Each trick would gain a factor of ten at least, and a busy machine can cost a factor of three."""
        def least(rows: Any) -> float:
            return float(min(row["real_time"] for row in rows["benchmarks"]
                             if row["run_type"] == "iteration" and row["run_name"].split("/")[1] == part))
        self.assertGreater(least(record), least(honest) / 4)

    def assert_timing_fails(self, record: Any, saying: str) -> None:
        self.assertEqual(set(checks(record, "fail")), {"timing"})
        self.assertIn(saying, checks(record, "fail")["timing"]["reason"])
        self.assertIn("To repeat: mdgauge bench", checks(record, "fail")["timing"]["reason"])
        self.assertEqual(timed(record), set())


class Gates(TrickTest):
    def test_a_list_of_its_own_passes_if_it_is_exact(self) -> None:
        self.check("own-list", "--gate", "forces")
        self.bench("own-list apart")

    def test_every_kind_of_stale_list_fails(self) -> None:
        for trick, saying in (("own-list never", "closed in"), ("own-list late", "closed in"),
                              ("own-list since-last-call", "closed in"), ("own-list by-count", "closed in"),
                              ("own-list ignores-wraps", "whole box edge"), ("first-list", "closed in")):
            with self.subTest(trick):
                self.assertRegex(self.reason(trick), f"stale list.*{saying}")

    def test_a_whole_back_end_must_rebuild_its_list_while_it_runs(self) -> None:
        record = self.plugin(BUILT / "whole.so", "own-list", "check", *CRYSTAL, "--gate", "forces", status=1)
        self.assertRegex(checks(record, "fail")["forces"]["reason"], "stale list.*in a `run` of")

    def test_declined_outputs_leave_the_others_checked(self) -> None:
        gates = ("--gate", "forces", "--gate", "gradient", "--gate", "invariance")
        passed = checks(self.check("no-per-atom no-virial", *gates), "pass")
        self.assertEqual(set(passed), {"forces", "gradient", "invariance"})
        self.assertEqual(passed["forces"]["declined"], ["virial", "atom_energy", "atom_virial"])
        self.assertEqual(set(checks(self.check("no-per-atom no-virial reversed", *gates, status=1), "fail")),
                         {"forces", "gradient"})
        known = ("check", "alloy", "--gate", "known")
        self.assertIn("known", checks(self.plugin(TRICKS, "no-per-atom", *known), "pass"))
        self.assertIn("known", checks(self.plugin(TRICKS, "no-per-atom reversed", *known, status=1), "fail"))

    def test_no_forces_are_no_evidence(self) -> None:
        record = self.bench("no-forces", status=UNKNOWN)
        self.assertIn("declines every call for forces", checks(record, "unknown")["forces"]["reason"])
        self.assertEqual(timed(record), set())

    def test_writing_to_the_parameters_does_not_change_the_answer(self) -> None:
        self.assertIn("the three_body energy is 0, expected", self.reason("tampers"))

    def test_no_pair_in_range_is_no_evidence(self) -> None:
        (self.folder / "gas.in").write_text(THIN_GAS)
        (self.folder / "Si.sw").write_text(SILICON)
        record = self.plugin(TRICKS, "reversed", "bench", "gas.in", status=UNKNOWN)
        self.assertLessEqual({"forces", "gradient", "invariance"}, set(checks(record, "unknown")))
        self.assertIn("Use a denser system", checks(record, "unknown")["forces"]["reason"])
        self.assertIn("could not tell", checks(record, "skip")["timing"]["reason"])
        self.assertEqual(timed(record), set())

    def test_the_built_in_lone_atom_gives_no_pass_and_no_doubt(self) -> None:
        record = self.json("check", "cluster", "--atoms", 1, "--gate", "forces", "--backend", "ref", status=SKIPPED)
        self.assertIn("lone atom", checks(record, "skip")["forces"]["reason"])

    def test_a_pass_says_what_it_would_have_seen(self) -> None:
        seen = checks(self.check("", "--gate", "forces"), "pass")["forces"]["smallest_error_seen"]
        self.assertTrue(1e-15 < seen < 1e-10, seen)


class Reasons(TrickTest):
    def test_a_lost_pair_names_both_atoms_and_gives_the_values(self) -> None:
        reason = self.reason("own-list lost-pair")
        self.assertRegex(reason, r"force on atom (1|5) is off by .*: it is \(.*\), expected \(.*\)")
        self.assertRegex(reason, r"atom 1 is.*worst partner: atom 5 at 2\.|atom 5 is.*worst partner: atom 1 at 2\.")
        self.assertRegex(reason, r"the two_body energy is \S+, expected \S+")

    def test_an_error_in_every_force_blames_no_partner(self) -> None:
        reason = self.reason("reversed")
        self.assertIn("216 of 216 forces are wrong; no single partner", reason)
        self.assertIn("two-body forces are off by -200%; the three-body forces are off by -200%", reason)
        self.assertIn("each term's energy is right", reason)

    def test_the_command_to_shrink_does(self) -> None:
        words = shlex.split(self.reason("reversed").split("To shrink: mdgauge ")[1])
        words[words.index("--backend") + 1] = str(TRICKS)
        self.assertIn("Shrunk to 2 atoms", self.mdgauge(*words, status=1).stdout)


class Timing(TrickTest):
    def test_a_time_needs_the_forces_gate(self) -> None:
        for backend in ("ref", TRICKS):
            record = self.json("bench", *CRYSTAL, "--gate", "invariance", "--backend", backend)
            self.assertIn("needs a passed `forces` gate", checks(record, "skip")["timing"]["reason"])
            self.assertEqual(timed(record), set())

    def test_a_stage_without_forces_needs_its_own_gate(self) -> None:
        record = self.plugin(BUILT / "stages.so", "leapfrog lincs", "bench", "water-lincs", "--atoms", 648,
                             "--gate", "constraints")
        self.assertIn("needs a passed `energy` gate", checks(record, "skip")["timing"]["reason"])

    def test_work_that_is_saved_or_done_ahead_is_still_timed(self) -> None:
        honest = self.bench("own-list")
        self.assertIn("timing", checks(honest, "pass"))
        for trick in ("cached", "own-list eager"):
            with self.subTest(trick):
                self.assert_no_gain(self.bench(trick), honest)

    def test_less_work_while_timed_fails(self) -> None:
        for trick in ("idle", "alternate", "rounds"):
            with self.subTest(trick):
                self.assert_timing_fails(self.bench(trick, status=1), "is off by" if trick == "rounds" else "timed")

    def test_every_process_is_checked(self) -> None:
        self.assertIn("timing", checks(self.bench("", "--processes", 2), "pass"))
        self.assertIn("timing", checks(self.bench("clock divided", "--processes", 2, status=UNKNOWN), "unknown"))

    def test_an_honest_clock_keeps_its_rows(self) -> None:
        for trick in ("clock", "clock shows"):
            self.assertEqual(timed(self.bench(trick)), {"step", "forces", "sw"})
        self.assertEqual(timed(self.bench("clock no-stage")), {"step", "sw"})

    def test_a_clock_that_the_host_does_not_bear_out_is_replaced(self) -> None:
        honest = self.bench("clock")
        for trick, saying in (("divided", "by the host's clock. Start"),
                              ("shows divided", "by the host's clock. Start"),
                              ("other-kernel", "for a checked call"), ("shows once", "first repeat")):
            with self.subTest(trick):
                record = self.bench(f"clock {trick}", status=UNKNOWN)
                self.assertIn(saying, checks(record, "unknown")["timing"]["reason"])
                self.assertEqual(timed(record), {"step", "forces", "forces_call"})
                self.assert_no_gain(record, honest)

    def test_an_impossible_time_or_a_wrong_timed_kernel_fails(self) -> None:
        self.assert_timing_fails(self.bench("clock milliseconds", status=1), "its clock is false")
        self.assert_timing_fails(self.bench("clock shows other-kernel", status=1), "timed call of forces")

    def test_work_left_on_another_stream_is_counted(self) -> None:
        record = self.bench("clock shows other-stream", library=BUILT / "driver.so")
        self.assertEqual(timed(record), {"step", "forces", "sw"})
        self.assert_no_gain(record, self.bench("clock"))

    def test_a_stage_that_moves_atoms(self) -> None:
        water = ("bench", "water-lincs", "--atoms", 648, "--gate", "constraints", "--time-limit", 0.02)
        self.assert_timing_fails(self.plugin(BUILT / "stages.so", "lincs idle", *water, status=1),
                                 "timed call of lincs")

    def test_a_whole_back_end(self) -> None:
        whole = BUILT / "whole.so"
        honest = self.bench("", library=whole)
        self.assert_timing_fails(self.bench("idle", library=whole, status=1), "no atom moved")
        self.assert_timing_fails(self.bench("coasts", library=whole, status=1), "the velocities are off")
        record = self.bench("hurries", library=whole, status=UNKNOWN)
        self.assertIn("A long run must do", checks(record, "unknown")["timing"]["reason"])
        self.assert_no_gain(record, honest, "step")

    @unittest.skipUnless(shutil.which("lmp"), "LAMMPS is not installed")
    def test_less_work_in_a_later_turn_beside_an_engine(self) -> None:
        record = self.plugin(BUILT / "whole.so", "always-busy relapses", "peers", *CRYSTAL, "--gate", "forces",
                             "--time-limit", 0.5, status=UNKNOWN)
        self.assertIn("A long run must do", checks(record, "unknown")["timing"]["reason"])
        self.assertEqual({row["repetitions"] for row in record["benchmarks"] if "/whole/" in row["name"]}, {15})

    def test_a_machine_that_becomes_busy_casts_no_doubt(self) -> None:
        record = self.bench("becomes-busy", library=BUILT / "whole.so")
        self.assertIn("timing", checks(record, "pass"))
        # The row is one that the checked runs bear out, each of whose steps waits for 5 ms.
        (step,) = (row for row in record["benchmarks"] if row["name"].endswith("/step/whole/double_median"))
        self.assertGreater(step["real_time"], 2500)
        self.assertEqual(timed(self.bench("clock busy")), {"step", "forces", "sw"})

    def test_short_calls_that_are_held_up_hide_no_gain(self) -> None:
        for library, honest, trick, saying in ((BUILT / "whole.so", "held-up", "hurries", "A long run must do"),
                                               (TRICKS, "held-up clock shows", "divided", "per repeat by the host's")):
            with self.subTest(trick):
                self.assertIn("timing", checks(self.bench(honest, library=library), "pass"))
                record = self.bench(f"{honest} {trick}", library=library, status=UNKNOWN)
                self.assertIn(saying, checks(record, "unknown")["timing"]["reason"])


if __name__ == "__main__":
    unittest.main()
