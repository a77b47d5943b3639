"""What `mdgauge report` writes for a paper, from made-up records whose numbers are easy to check."""

import json
import os
import random
import re
import shutil
import struct
import subprocess
import time
import unittest
import xml.dom.minidom

from support.reports import HOSTILE, ReportTest, made_up

FIGURES = """summary ns_per_day stages roofline throughput speedup force_throughput force_speedup scaling kernels ceiling
energy force_error constraint_deviation force_cost drift_cost time_step constraint_cost""".split()


class Paper(ReportTest):
    @unittest.skipUnless(shutil.which("gnuplot"), "needs gnuplot")
    def test_every_figure_in_every_form(self):
        self.report([made_up([HOSTILE])], "--image", "pdf", "--image", "png", "--one-column", draws=True)
        for name in FIGURES:
            for suffix, inches in (("", 7), ("-1col", 3.3)):
                stem = self.out / "figures" / f"{name}{suffix}"
                shown = {"roofline": "nonbonded"}.get(name, "=1+1,")
                self.assertIn(shown, xml.dom.minidom.parse(f"{stem}.svg").toxml())
                self.assertEqual(stem.with_suffix(".pdf").read_bytes()[:4], b"%PDF")
                pixels = struct.unpack(">I", stem.with_suffix(".png").read_bytes()[16:20])[0]
                self.assertAlmostEqual(pixels, 300 * inches, delta=1)
        self.assertIn("input{x}$&amp;", self.read("figures/energy.svg"))
        self.report([made_up(targets=["ref/double"])], draws=True)
        self.assertEqual([path.name for path in self.out.glob("figures/*") if re.search("speedup|1col|pdf", path.name)], [])

    def test_figures_hold_what_was_measured(self):
        self.report([made_up()])
        self.assertEqual(self.curves("throughput")["water", "CPU reference, 4 threads"][1][:2], ["8000", "1e+07"])
        self.assertEqual(len(self.curves("throughput")), 3)
        system = "water, 8,000 atoms"
        self.assertEqual([row[1] for row in self.curves("scaling")[system, "CPU reference"]], ["1", "1.41421", "2"])
        self.assertEqual(self.curves("ceiling")[system, "GPU, mixed"][0][:5], ["1", "40", "39.2157", "40.8163", "nonbonded (FLOP/s)"])
        self.assertEqual(self.curves("force_cost")[system, "GPU, mixed"][0][:2], ["8", "2e-06"])
        self.assertEqual(self.curves("drift_cost")[system, "GPU, mixed"][0][:2], ["4", "4e-05"])

    def test_records_share_a_figure(self):
        self.report([made_up(), made_up(["salt"], day=2), made_up(gpu="Card B", slowdown=2, time_step=0.004)])
        curves = self.curves("throughput")
        self.assertEqual(curves["water", "Card A, mixed"][0][1], "1e+09")
        self.assertEqual(curves["water", "Card B, mixed"][0][1], "5e+08")
        self.assertIn(("salt", "Card A, mixed"), curves)
        self.assertIn(("water, 8,000 atoms", "Card B, mixed, step 0.004 ps"), self.curves("drift_cost"))
        self.assertEqual(sorted(path.name for path in self.out.glob("tables/steps*.csv")), ["steps-2.csv", "steps.csv"])
        self.assertRegex(self.read("tables/methods.md"), "010101.*same GPU kernels, at 020202")

    def test_panels_are_few_and_can_be_chosen(self):
        record = made_up([f"water-{kind}" for kind in "abcdefg"] + ["salt"], targets=["gpu/mixed"])
        self.report([record])
        self.assertEqual(self.panels("throughput"), ["salt", "water-a", "water-b", "water-c", "water-d", "water-e"])
        self.report([record], "--case", "water-g", "--case", "salt-1000")
        self.assertEqual(self.panels("kernels"), ["water-g, 8,000 atoms", "salt, 1,000 atoms"])
        self.assertEqual(self.panels("throughput"), ["water-g", "salt"])
        self.assertIn("no case 'ice'", self.report([record], "--case", "ice", status=2))
        self.assertIn("'jpeg' is not", self.report([record], "--image", "jpeg", status=2))

    def test_history_marks_the_night_of_a_change(self):
        noise = random.Random(1)
        nights = [made_up(sizes=[1000], day=day, targets=["gpu/mixed"], slowdown=noise.gauss(1.1 if day > 18 else 1, 0.005))
                  for day in range(30, 0, -1)]
        self.report(nights, draws=True)
        changes = self.curves("history")["water, 1,000 atoms, whole step, gpu/mixed", "change point"]
        self.assertEqual([time.strftime("%F %R", time.gmtime(86400 * float(row[0]) + 30)) for row in changes], ["2026-01-19 02:00"])
        if shutil.which("gnuplot"):
            self.assertRegex(self.read("figures/history.svg"), r"(?s)>15 Jan<.*>2026-01-01 to 2026-01-30 \(UTC\)<")
        self.assertAlmostEqual(float(changes[0][4].rstrip("%")), 10, delta=1)
        self.assertRegex(self.read("index.html"), r"(?s)PASSED: 60 passed.*2026-01-30.*29 older records")
        self.report(nights[:4], "--all-records")
        self.assertEqual(len(self.curves("throughput")), 4)

    def test_every_named_record_counts_in_the_verdict(self):
        for status, verdict, table in (("fail", "FAILED: 19 passed, 1 failed", "failures"),
                                       ("unknown", "COULD NOT TELL: 19 passed, 0 failed, 1 could not", "unknown")):
            nights = [made_up(["water", "salt"], [1000], day=day, targets=["gpu/mixed"]) for day in range(1, 6)]
            nights[1]["checks"][0] |= {"status": status, "reason": "as on the second night"}
            self.report(nights, "--case", "salt")
            self.assertRegex(self.read("index.html"), f"(?s){verdict}.*Run 3: [^<]*2026-01-02.*as on the second night")
            self.assertIn("as on the second night", self.read(f"tables/{table}-3.csv"))
            self.assertIn(f"input{{{table}-3}}", self.read("tables/all.tex"))
            self.assertEqual(len(self.curves("throughput")), 1)

    def test_with_no_record_named_the_newest_decides(self):
        kept = self.out.parent / "results/card"
        kept.mkdir(parents=True)
        for day in range(1, 5):
            night = made_up(sizes=[1000], day=day, targets=["gpu/mixed"])
            night["checks"][0]["status"] = "fail" if day == 2 else "pass"
            (kept / f"{day}.json").write_text(json.dumps(night))
        subprocess.run([os.environ["MDGAUGE"], "report", "--out", "out"], cwd=self.out.parent, capture_output=True, check=True)
        self.assertRegex(self.read("index.html"), r"(?s)PASSED: 2 passed.*3 older records count only in the history")

    def test_tables_and_methods(self):
        self.report([made_up([HOSTILE])])
        rows = self.table("steps")
        self.assertEqual([row["case"] for row in rows[:3]], [f"'{HOSTILE}-1000"] * 3)
        self.assertEqual([float(rows[1][key]) for key in ("µs/step", "IQR %", "speedup")], [1, 4, 100])
        lines = self.read("tables/steps.md").split("\n\n")[0].splitlines()
        self.assertEqual({re.sub(r"\\.", "", line).count("|") for line in lines}, {9})
        self.assertIn(r"\<b\>", lines[2])
        self.assertRegex(self.read("tables/methods.md"),
                         r"2026-01-01.*Card A, with driver 580.1.*GNU 12 \(-O3\).*12 passed.*2.0e-06 on gpu/mixed.*of 5 rep")

    @unittest.skipUnless(shutil.which("pdflatex"), "needs pdflatex")
    def test_the_latex_compiles(self):
        names = ["[1pt]", "*", "(lr)", HOSTILE]
        record = made_up(names, gpu=HOSTILE)
        everything = " ".join(map(chr, range(1, 0x180)))
        record["checks"] += [{"name": f"{name}-1/pairs/gpu/mixed", "status": "fail", "reason": everything} for name in names]
        self.report([record, made_up()])
        self.assertIn("\\toprule", self.read("tables/steps.tex"))
        done = subprocess.run(["pdflatex", "-no-shell-escape", "-halt-on-error", "-interaction=nonstopmode", "all.tex"],
                              cwd=self.out / "tables", capture_output=True, text=True, errors="replace", check=False)
        self.assertEqual(done.returncode, 0, done.stdout[-2000:])
        self.assertNotIn("Missing character", (self.out / "tables/all.log").read_text(errors="replace"))


if __name__ == "__main__":
    unittest.main()
