"""The report's figures of speed, its marks on noisy timings, and the choice and names of curves."""

import json
import re
import shutil
import unittest

from support.program import SOURCE
from support.reports import ReportTest, made_up, timing

GPU = "gpu/mixed"
FIGURES_OF_TIMINGS = ("summary", "ns_per_day", "stages", "roofline", "throughput", "speedup", "force_throughput",
                      "force_speedup", "kernels", "ceiling", "force_cost", "drift_cost")


def with_rows(rows, **context):
    record = made_up(cases=[]) | {"benchmarks": rows}
    record["context"] |= context
    return record


def stage(name, median, *kernels, spread=0.04, **counters):
    system, part, target = name.split("/", 2)
    rows = timing(name, median, spread, kind="stage", **counters)
    for kernel in kernels:
        rows += timing(f"{system}/{kernel}/{target}", median, spread, kind="kernel", stage=part)
    return rows


def plugin(name, rest="ref"):
    stages = {"list": rest, "forces": name, "leapfrog": rest, "couple": rest}
    return {name: {"name": name, "file": f"{name}.so", "hash": "0123456789abcdef", "stages": stages}}


class Speed(ReportTest):
    def bars(self, figure):
        return [
            (panel, label, row[4], row[6], row[7])
            for (panel, label), rows in self.curves(figure).items()
            for row in rows
        ]

    def test_each_algorithm_has_the_speedup_of_its_largest_system_with_a_baseline(self):
        rows = stage(f"si-8000/forces/{GPU}", 1, "sw_moments")
        for system, ratio in (("si-1000", 40), ("si-64", 2)):
            rows += stage(f"{system}/forces/ref/double", 3 * ratio, "sw") + stage(
                f"{system}/forces/{GPU}", 3, "sw_moments"
            )
            rows += stage(f"{system}/step/ref/double", 4 * ratio) + stage(f"{system}/step/{GPU}", 8)
        for part, kernel, ratio in (("settle", "rigid", 1.7), ("mesh", "spread", 250)):
            rows += stage(f"ice-90/{part}/ref/double", ratio, kernel) + stage(f"ice-90/{part}/{GPU}", 1, kernel)
        self.report([with_rows(rows)])
        self.assertEqual(
            self.bars("summary"),
            [
                ("Kernels", "Card A, mixed", "Stillinger-Weber", "si, 1,000 atoms", "40×"),
                ("Kernels", "Card A, mixed", "PME", "ice, 90 atoms", "250×"),
                ("Kernels", "Card A, mixed", "SETTLE", "ice, 90 atoms", "1.7×"),
                ("Whole step", "Card A, mixed", "si", "1,000 atoms", "20×"),
            ],
        )
        self.assertIn("speedup over the reference on Host, 4 threads", self.read("figures/summary.dat"))
        self.assertEqual(
            [(row["algorithm"], row["case"], float(row["speedup"])) for row in self.table("speedups")],
            [("Stillinger-Weber", "si-1000", 40), ("PME", "ice-90", 250), ("SETTLE", "ice-90", 1.7)],
        )
        self.assertEqual(
            list(dict.fromkeys(row["case"] for row in self.table("timings"))), ["ice-90", "si-64", "si-1000", "si-8000"]
        )
        self.assertNotRegex(self.read("tables/timings.csv") + self.read("figures/kernels.dat"), "rigid|sw_moments|mesh")

    def test_only_real_time_has_ns_per_day(self):
        self.report([with_rows(stage(f"ice-90/step/{GPU}", 100, time_step_fs=4) + stage(f"rods-90/step/{GPU}", 100))])
        self.assertEqual([row["ns/day"] for row in self.table("steps")], ["3456", ""])
        self.assertEqual(
            {key: rows[0][:2] for key, rows in self.curves("ns_per_day").items()},
            {("ice, 4 fs", "GPU, mixed"): ["90", "3456"]},
        )

    def test_each_time_step_of_a_panel_is_named(self):
        self.report([made_up(targets=[GPU]), made_up(targets=[GPU], time_step=0.001)])
        self.assertEqual(
            [(label, rows[0][1]) for (_, label), rows in self.curves("ns_per_day").items()],
            [("GPU, mixed", "172800"), ("GPU, mixed, 1 fs", "86400")],
        )

    def test_the_speedup_over_an_engine_is_that_of_their_turns(self):
        engine = stage(
            "ice-90/step/gromacs/mixed",
            150,
            beside=f"ice-90/step/{GPU}",
            time_ratio=1.4,
            runs_on="gpu",
            version="GROMACS 2026.3-conda",
        )
        self.report([with_rows(stage(f"ice-90/step/{GPU}", 100) + engine)])
        self.assertEqual([row["over engine"] for row in self.table("steps")], ["1.40", ""])
        self.assertEqual(
            self.bars("engine_speedup"),
            [("Against GROMACS 2026.3, mixed, on the GPU", "Card A, mixed", "ice", "90 atoms", "1.4×")],
        )
        self.assertIn("GROMACS 2026.3-conda ran the same input on the GPU", self.read("tables/methods.md"))

    def test_stages_are_stacked_as_shares_of_the_step(self):
        times = {"step": 2000, "list": 200, "nonbonded": 1200, "mesh": 800, "sites": 20}
        self.report([with_rows([row for part, time in times.items() for row in stage(f"ice-90/{part}/{GPU}", time)])])
        self.assertEqual(
            {label: rows[0][2:4] + rows[0][7:] for (_, label), rows in self.curves("stages").items()},
            {
                "": ["100", "100", "2.00 ms"],
                "short-range forces": ["0", "60", ""],
                "PME": ["60", "100", ""],
                "pair search": ["100", "110", ""],
                "other": ["110", "111", ""],
            },
        )

    def test_the_roofline_has_the_peaks_of_its_precision(self):
        self.report([made_up()], "--select", "gpu/double")
        curves = self.curves("roofline")
        self.assertEqual(curves["Card A, double", ""], [["5", "500", "500", "500", "100 GB/s", "0", "500 GFLOP/s", ""]])
        self.assertEqual(
            curves["Card A, double", "short-range forces"],
            [["8", "200", "200", "200", "nonbonded", "0", "water-8000", ""]],
        )

    def test_a_plug_in_is_shown_by_its_own_stage_and_not_by_the_copies(self):
        rows = stage("ice-90/step/mine/double", 900, time_step_fs=2) + stage(
            "ice-90/forces/mine/double", 10, "forces_call"
        )
        built_in = stage("ice-90/step/ref/double", 50, time_step_fs=2)
        built_in += stage("ice-90/nonbonded/ref/double", 20) + stage("ice-90/mesh/ref/double", 10)
        for records in (
            [with_rows(rows + built_in, plugins=plugin("mine"), cuda_compiler="nvcc 13")],
            [with_rows(rows, plugins=plugin("mine"), cuda_compiler="nvcc 13"), with_rows(built_in)],
        ):
            self.report(records)
            self.assertEqual(
                self.bars("plugin"), [("Against the CPU reference", "mine, double", "forces", "ice, 90 atoms", "3.0×")]
            )
            for figure in ("throughput", "ns_per_day", "stages"):
                self.assertNotIn("mine", self.read(f"figures/{figure}.dat"))
            self.assertEqual([row["speedup"] for row in self.table("steps") if "mine" in row["back end"]], [""])
            methods = self.read("tables/methods.md")
            self.assertRegex(
                methods,
                r"plug-in mine \(mine.so, SHA-256 0123456789ab\).*provides forces\..*reference code.*host's clock",
            )
            self.assertNotIn("nvcc", methods)

    def test_a_plug_in_on_the_device_is_shown_against_the_built_in_kernel(self):
        target = "mine/mixed/rest=gpu"
        rows = stage(f"ice-90/step/{target}", 90) + stage(f"ice-90/nonbonded/{target}", 40, "launch")
        record = with_rows(
            rows + timing(f"ice-90/built_in/{target}", 30, kind="kernel", stage=""), plugins=plugin("mine", "gpu")
        )
        record["context"]["devices"].append({"backend": "mine", "precision": "mixed", "name": "Card A", "is_gpu": True})
        self.report([record])
        self.assertEqual(
            self.bars("plugin"),
            [("Against the built-in GPU kernels", "mine, mixed, rest=gpu", "nonbonded", "ice, 90 atoms", "0.75×")],
        )
        self.assertIn("mine", self.read("figures/throughput.dat"))

    def test_a_noisy_timing_is_marked_wherever_it_shows(self):
        record = made_up(sizes=[1000], targets=["ref/double", GPU])
        self.report([record])
        self.assertNotIn("noisy", self.read("index.html"))
        for row in record["benchmarks"]:
            row["real_time"] *= 2 if row["name"].endswith(f"{GPU}_q3") else 1
        self.report([record], draws=True)
        for figure in FIGURES_OF_TIMINGS:
            flags = {
                row[5]
                for (panel, label), rows in self.curves(figure).items()
                for row in rows
                if label and "mixed" in panel + label
            }
            self.assertEqual(flags, {"1"}, figure)
            if shutil.which("gnuplot"):
                self.assertGreaterEqual(len(re.findall(r"\*[^<>]*</t", self.read(f"figures/{figure}.svg"))), 2, figure)
        self.assertEqual({row[5] for row in self.curves("throughput")["water", "CPU reference, 4 threads"]}, {"0"})
        self.assertEqual([(row["µs/step"], row["noisy"]) for row in self.table("steps")], [("100", "0"), ("1.00", "1")])
        for table in ("steps", "timings", "speedups"):
            self.assertRegex(self.read(f"tables/{table}.md"), r"(?s)\| \\\*100 \|.*\\\* From a noisy timing", table)
        self.assertIn("(3 of 9) are marked", self.read("tables/methods.md"))


class Curves(ReportTest):
    def labels(self, figure):
        return list(dict.fromkeys(label for _, label in self.curves(figure)))

    def test_select_takes_a_back_end_a_pattern_or_a_label(self):
        old = made_up(slowdown=2)
        old["context"]["label"] = "old"
        for word, expected in (
            (GPU, ["GPU, mixed", "old: GPU, mixed"]),
            ("ref", ["CPU reference", "old: CPU reference"]),
            ("g*/double", ["GPU, double", "old: GPU, double"]),
            ("old", ["old: CPU reference", "old: GPU, mixed", "old: GPU, double"]),
        ):
            self.report([made_up(), old], "--select", word)
            self.assertEqual(self.labels("energy"), expected)
        self.assertIn("no back end or label 'gpu/single'", self.report([old], "--select", "gpu/single", status=2))

    def test_rename_takes_back_ends_cases_and_algorithms(self):
        renames = ("gpu/mixed=skin = 0.1", "ref=OpenMP", "water=SPC/E", "nonbonded=pair forces")
        self.report([made_up()], *(f"--rename={rename}" for rename in renames))
        self.assertEqual(
            list(self.curves("throughput")),
            [("SPC/E", "OpenMP, 4 threads"), ("SPC/E", "skin = 0.1"), ("SPC/E", "GPU, double")],
        )
        self.assertEqual(
            self.curves("summary")["Kernels", "skin = 0.1"][0][4:7], ["pair forces", "0", "SPC/E, 8,000 atoms"]
        )
        for mistake in ("ice=Ih", "water"):
            self.assertIn(f"'{mistake}' is not OLD=NEW", self.report([made_up()], "--rename", mistake, status=2))
        self.assertIn("SPC/E", self.read("figures/throughput.dat"))

    @unittest.skipUnless(shutil.which("gnuplot"), "needs gnuplot")
    def test_twelve_curves_have_twelve_colours_and_panels_have_letters(self):
        targets = ["ref/double", GPU, "gpu/double", *(f"{GPU}/skin={n}" for n in range(9))]
        self.report(
            [with_rows([row for case in "ab" for target in targets for row in stage(f"{case}-90/step/{target}", 1)])],
            draws=True,
        )
        image = self.read("figures/throughput.svg")
        self.assertEqual(
            len(set(re.findall(r"<use xlink:href='#gpPt\d+' transform='[^']*' color='([^']*)'", image))), 12
        )
        self.assertEqual(re.findall(r">(\(\w\))<", image), ["(a)", "(b)"])

    def test_a_longer_look_at_one_case_joins_the_suite_and_the_newest_timing_stands(self):
        suite, closer = (
            made_up(["salt", "water"], day=2),
            made_up(sizes=[8000, 64000], targets=[GPU], day=3, slowdown=2),
        )
        closer["checks"][0] |= {"status": "fail", "reason": "only the second time"}
        self.report([closer, suite])
        self.assertEqual(
            [row[:2] for row in self.curves("throughput")["water", "GPU, mixed"]],
            [["1000", "1e+09"], ["8000", "5e+08"], ["64000", "5e+08"]],
        )
        self.assertRegex(
            self.read("index.html"),
            "(?s)FAILED: 27 passed, 1 failed.*only the second time.*has 3 timings more than once",
        )
        self.report([closer, suite], "--all-records")
        self.assertIn("run 2: GPU, mixed", self.labels("throughput"))
        self.report([made_up(sizes=[8000, 64000], targets=[GPU], day=3, time_step=0.001), suite])
        self.assertIn("run 2: GPU, mixed", self.labels("throughput"))

    def test_a_small_record_of_other_kernels_is_drawn_if_it_is_the_newer(self):
        for day, expected in ((1, ["GPU, mixed"]), (3, ["run 1: GPU, mixed", "run 2: GPU, mixed"])):
            small = made_up(sizes=[8000], targets=[GPU], day=day)
            small["context"]["kernel_hash"] = "def"
            self.report([made_up(day=2), small], "--select", GPU)
            self.assertEqual(self.labels("throughput"), expected)
            self.assertEqual("The figures leave out" in self.read("index.html"), day == 1)


class Page(ReportTest):
    def test_every_link_has_its_end_and_a_failure_has_its_figure(self):
        record = made_up([f"case{n}" for n in range(7)], targets=[GPU])
        failed = next(check for check in record["checks"] if check["name"] == f"case6-1000/energy/{GPU}")
        failed |= {"status": "fail", "reason": "it drifts"}
        self.report([made_up(gpu="Card B"), record], draws=True)
        page = self.read("index.html")
        ids = re.findall(r' id="([^"]*)"', page)
        self.assertEqual(len(ids), len(set(ids)))
        self.assertEqual(set(re.findall(r'href="#([^"]*)"', page)) - set(ids), set())
        self.assertEqual(self.panels("energy")[0], "case6, 1,000 atoms")
        end = re.search(f'href="#([^"]*)">{failed["name"]}<', page)[1]
        evidence = page.partition(f'id="{end}"')[2].partition("</article>")[0]
        self.assertRegex(evidence, "(?s)it drifts.*drift <b>-3e-05</b>")
        self.assertEqual("#figure-energy" in evidence, bool(shutil.which("gnuplot")))
        self.assertIn(f'href="#{end}">FAIL 1/1', page)

    @unittest.skipUnless(shutil.which("gnuplot"), "needs gnuplot")
    def test_the_kept_records_give_the_figures_of_a_paper(self):
        self.report(
            [json.loads(path.read_text(encoding="utf-8")) for path in sorted(SOURCE.glob("results/h100/*.json"))],
            draws=True,
        )
        for figure in ("summary", "roofline", "stages", "ns_per_day"):
            self.assertTrue((self.out / f"figures/{figure}.svg").exists(), figure)
            self.assertNotRegex(self.read(f"figures/{figure}.dat"), r"run \d")


if __name__ == "__main__":
    unittest.main()
