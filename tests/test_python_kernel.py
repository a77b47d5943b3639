"""--backend kernel.py, from the command and from Python."""

import json
import os
import signal
import subprocess
import sys
import textwrap
import time
import unittest
from pathlib import Path

import mdgauge
from support.pages import blocks
from support.program import PROGRAM, SOURCE, ProgramTest
from support.python import must_pass

EXAMPLE = SOURCE / "examples/python/lj_numpy.py"
SMALL = ("melt", "--atoms", 32)


class KernelTest(ProgramTest):
    def variant(self, body: str, name: str = "mine.py") -> Path:
        """The example, with `body` in a subclass."""
        path = self.folder / name
        head = f"{EXAMPLE.read_text(encoding='utf-8')}\nimport ctypes, os, sys, time\nclass Mine(LennardJones):\n"
        path.write_text(head + textwrap.indent(textwrap.dedent(body), "    "), encoding="utf-8")
        return path

    def after_forces(self, line: str, name: str = "mine.py") -> Path:
        return self.variant("def forces(self, state, wanted):\n    out = super().forces(state, wanted)\n"
                            f"    {line}\n    return out\n", name)


class Sound(KernelTest):
    def test_the_example_is_gated_timed_and_ranked(self) -> None:
        result = mdgauge.bench("melt", ["forces", "invariance"], atoms=32, backend=["ref", EXAMPLE], processes=2,
                               time_limit=0.05, out=self.folder / "run.json")
        self.assertEqual(result.failures, [])
        statuses = {check.name: check.status for check in result.checks}
        self.assertEqual(statuses["melt-32/invariance/lj_numpy/double"], "pass")
        self.assertIn("melt-32/timing/lj_numpy/double", statuses)
        self.assertEqual({row["backend"] for row in result.record["ranking"]}, {"ref/double", "lj_numpy/double"})
        self.assertEqual(result.record["context"]["plugin"]["file"], "lj_numpy.py")
        self.assertEqual(result.record, json.loads((self.folder / "run.json").read_text(encoding="utf-8")))
        self.assertIn("Ranking", str(result))

    def test_eval_equals_the_references_whatever_the_kernel_prints(self) -> None:
        own = self.json("eval", "lj-pure", "--backend", self.after_forces("print('hello')").name)
        self.assertAlmostEqual(own["energy"]["lj"] / self.json("eval", "lj-pure")["energy"]["lj"], 1, places=12)

    def test_the_manuals_kernel_does_some_terms_of_a_molecular_case(self) -> None:
        (text,) = [block.text for block in blocks(SOURCE / "docs/python.md") if "mdgauge.Kernel" in block.text]
        (self.folder / "pairs.py").write_text(text, encoding="utf-8")
        result = must_pass("alkane", "forces", backend=self.folder / "pairs.py")
        terms = result.record["context"]["plugin"]["terms"]
        self.assertEqual((terms["lj_14"], terms["angle"]), ("pairs", "ref"))

    def test_a_class_from_a_notebook_will_do_and_gets_its_variant(self) -> None:
        names = {"__name__": "__main__"}
        exec(EXAMPLE.read_text(encoding="utf-8"), names)

        class Scaled(names["LennardJones"]):
            variants = {"scale": [1, 1.0001]}

            def __init__(self, system: mdgauge.System, options: mdgauge.Options) -> None:
                super().__init__(system, options)
                system.lj_cut.pair["epsilon"] *= float(options.settings["scale"])

        must_pass("melt", "forces", atoms=32, backend=Scaled)
        with self.assertRaisesRegex(AssertionError, "melt-32/forces/Scaled/double/scale=1.0001 failed: .*atom"):
            must_pass("melt", "forces", atoms=32, backend=Scaled, set={"scale": 1.0001})

    def test_a_case_that_it_declines_is_a_skip(self) -> None:
        result = mdgauge.check("melt", "forces", atoms=32, backend=self.after_forces("raise mdgauge.NotProvided('no')"))
        self.assertEqual((result.verdict, result.passed), ("skip", False))


class Trouble(KernelTest):
    def test_each_fault_fails_with_its_cause_and_the_run_goes_on(self) -> None:
        faults = {"out['force'][1, 2] = np.nan": "NaN",
                  "np.linalg.inv(np.zeros((2, 2)))": r"LinAlgError: Singular matrix \(.*, from fault1.py:\d+ in forces",
                  "ctypes.string_at(0)": "crashed with signal 11",
                  "sys.exit(0)": "SystemExit",
                  "out['force'] = out['force'][0]": r"`force` has the shape \(3,\), not \(32, 3\)",
                  "out['forces'] = out.pop('force')": "returned 'forces', which is none of force, energy"}
        files = [self.after_forces(line, f"fault{n}.py") for n, line in enumerate(faults)]
        result = mdgauge.check("melt", "forces", atoms=32, backend=[*files, "ref"])
        self.assertEqual([check.status for check in result.checks], ["fail"] * len(faults) + ["pass"])
        for check, saying in zip(result.failures, faults.values(), strict=True):
            self.assertRegex(check.reason, saying)

    def test_a_hang_fails(self) -> None:
        record = self.json("check", *SMALL, "--gate", "forces", "--backend", self.after_forces("time.sleep(600)"),
                           "--plugin-timeout", 8, status=1)
        self.assertIn("timed out", record["checks"][0]["reason"])

    def test_a_kernel_that_keeps_its_result_while_it_is_timed_gets_no_time(self) -> None:
        kernel = self.variant("""
            kept = None
            def forces(self, state, wanted):
                # It is honest in the first process, which is the gate's.
                with open(__file__ + ".processes", "a+") as processes:
                    print(os.getpid(), file=processes)
                    processes.seek(0)
                    if not self.kept or int(processes.readline()) == os.getpid():
                        self.kept = super().forces(state, wanted)
                return self.kept
            """)
        result = mdgauge.bench("melt", "forces", atoms=32, backend=kernel, time_limit=0.2)
        self.assertEqual(([check.gate for check in result.failures], result.times), (["timing"], {}))

    def test_a_file_that_is_no_kernel_is_refused(self) -> None:
        for text, saying in (("x = (", "SyntaxError"), ("", "one subclass of mdgauge.Kernel, and has none"),
                             ("import mdgauge\nclass K(mdgauge.Kernel): terms = ['vdw']", "`terms` has 'vdw'")):
            (self.folder / "bad.py").write_text(text, encoding="utf-8")
            self.refused("eval", *SMALL, "--backend", "bad.py", saying=saying)
        with self.assertRaisesRegex(mdgauge.Error, "missing.py: cannot read"):
            mdgauge.check("melt", backend=self.folder / "missing.py")
        self.environment["MDGAUGE_PYTHON"] = str(self.folder / "python")
        self.refused("eval", *SMALL, "--backend", EXAMPLE, saying="name one in MDGAUGE_PYTHON")

    def test_ctrl_c_ends_the_kernels_process_too(self) -> None:
        kernel = self.after_forces("open('new', 'w').write(str(os.getpid())), os.rename('new', 'pid'), time.sleep(600)")
        script = f"import mdgauge; mdgauge.check('melt', 'forces', atoms=32, backend={str(kernel)!r})"
        for command, saying in (([PROGRAM, "check", *map(str, SMALL), "--backend", kernel], "stopped by SIGINT"),
                                ([sys.executable, "-c", script], "KeyboardInterrupt")):
            marker = self.folder / "pid"
            marker.unlink(missing_ok=True)
            with subprocess.Popen(command, cwd=self.folder, stderr=subprocess.PIPE, encoding="utf-8",
                                  preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as run:  # noqa: PLW1509
                while not marker.exists() and run.poll() is None:
                    time.sleep(0.05)
                run.send_signal(signal.SIGINT)
                self.assertIn(saying, run.communicate(timeout=60)[1])
            self.assertRaises(ProcessLookupError, os.kill, int(marker.read_text(encoding="utf-8")), 0)


if __name__ == "__main__":
    unittest.main()
