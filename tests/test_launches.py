"""Every instantiation of a GPU kernel does work under a gate that passes. watched.c says how that is seen."""

import os
import re
import subprocess
import sys
import tempfile
import unittest

from support.program import PROGRAM, SKIPPED

WATCHED = PROGRAM.parent / "tests" / "mdgauge_watched"

# No gate can depend on these, since none touches a force, a list or the state.
UNGATED = (
    "copy",  # the peak bandwidth; only its time is used
    "multiply_add<.*>",  # the peak FLOP/s, likewise
    "count_entries<.*>",  # the bytes and FLOPs beside a time
    "count_forms<.*>",
    "disturb<.*>",  # only between the timed launches of a plug-in, whose check is test_device_plugin
)

# Default settings cannot reach these.
NEED_A_VARIANT = (
    "pair_fast<2, .*>",  # ewald=table
    "gayberne<float, ., [01], (?!3>).*>",  # threads-per-atom other than 8
)

FORMS = ("geometric", "arithmetic", "table", "fswitch", "pswitch", "ljpme")
# Some of these choose a branch inside a kernel, and not an instantiation. The constraints gate tries `lincs` itself.
VARIANT_RUNS = (
    "--set ewald=table " + " ".join(f"wide-pme-{form}" for form in FORMS),
    "--set ewald=table --set fetch=texture --set lj-parameters=table wide-pme-ljpme wide-rf-arithmetic",
    "--set fft=cufft wide-pme-ljpme",
    "--set three-body=triplets --set neighbor=cpu silicon-512 free-shapes",
    *(f"--set threads-per-atom={size} biaxial-512 free-shapes" for size in (1, 2, 4, 16, 32)),
    *(f"--set warps-per-cluster={count} water-pme-5184" for count in (1, 2)),
)


def watch(state: str, *arguments: str) -> tuple["subprocess.CompletedProcess[str]", set[str]]:
    """The run, and the kernels that it reports in this state."""
    with tempfile.NamedTemporaryFile("r") as log:
        done = subprocess.run([WATCHED, *arguments], env={**os.environ, "MDGAUGE_WATCH_LOG": log.name},
                              capture_output=True, text=True, check=False)
        mangled = "\n".join(re.findall(rf"^{state} (\S+)$", log.read(), re.MULTILINE))
    names = subprocess.run(["c++filt"], input=mangled, capture_output=True, text=True, check=True).stdout
    return done, {name.removeprefix("void ") for name in names.splitlines()}


def matching(names: set[str], *patterns: str) -> set[str]:
    """A name ends with its parameters, which keep two kernels of one name apart."""
    return {name for name in names if any(re.fullmatch(pattern, name.split("(")[0]) for pattern in patterns)}


class Launches(unittest.TestCase):
    maxDiff = None

    def setUp(self) -> None:
        _, self.built = watch("built", "--version")

    def checked_by(self, *arguments: str) -> set[str]:
        done, checked = watch("checked", *arguments, "--backend", "gpu")
        self.assertEqual(done.returncode, 0, f"{arguments}\n{done.stdout[-4000:]}\n{done.stderr[-1000:]}")
        return checked

    def test_the_quick_suite_checks_every_kernel_of_the_default_settings(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            checked = self.checked_by("suite", "--out", folder, "--time-limit", "0.01")
        self.assertEqual(sorted(self.built - checked - matching(self.built, *UNGATED, *NEED_A_VARIANT)), [])
        self.assertEqual(matching(checked, *NEED_A_VARIANT), set())

    def test_variants_check_the_rest(self) -> None:
        checked = set().union(*(self.checked_by("check", "--gate", "forces", *run.split()) for run in VARIANT_RUNS))
        self.assertEqual(sorted(matching(self.built, *NEED_A_VARIANT) - checked), [])

    def test_each_exception_names_a_kernel(self) -> None:
        for pattern in UNGATED + NEED_A_VARIANT:
            self.assertTrue(matching(self.built, pattern), pattern)

    def test_a_launch_without_work_or_without_a_gate_does_not_count(self) -> None:
        # Of the spheres there, no two are in range of each other.
        checked = self.checked_by("check", "ellipsoid-pairs", "--gate", "invariance", "--precision", "mixed")
        self.assertTrue(matching(checked, "gayberne<float, 0, .*>"))
        self.assertEqual(matching(checked, "gayberne<float, 3, .*>"), set())
        self.assertEqual(self.checked_by("eval", "ellipsoid-pairs"), set())


if __name__ == "__main__":
    if not WATCHED.exists() or watch("built", "eval", "cluster", "--backend", "gpu")[0].returncode == SKIPPED:
        print("there is no GPU")
        sys.exit(SKIPPED)
    unittest.main()
