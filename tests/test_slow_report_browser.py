"""The report's page in a real browser, at the widths of a desktop and of a phone."""

import html
import json
import re
import shutil
import subprocess
import unittest

from support.reports import HOSTILE, ReportTest, made_up

# The page runs no script, and a headless window cannot be as narrow as a phone. So another page frames and measures it.
PROBE = """<iframe src="out/index.html" style="width: %dpx; height: %dpx; border: 0"
  onload="measure(this.contentWindow)"></iframe>
<pre id="result"></pre>
<script>
function measure(frame) {
  const page = frame.document, root = page.documentElement, all = selector => [...page.querySelectorAll(selector)];
  const top = element => element.getBoundingClientRect().top;
  const shown = all("img").filter(image => image.offsetWidth > 0);
  const result = {
    overflow: root.scrollWidth - root.clientWidth,
    figures: all("figure").length,
    shown: shown.length,
    broken: all("img").filter(image => !image.naturalWidth).map(image => image.alt),
    first_figure: {alt: shown[0].alt, top: top(shown[0]), fits: shown[0].offsetWidth <= root.clientWidth},
    smallest_type: Math.min(...shown.map(image => 7 * image.offsetWidth / (72 * (image.className ? 3.3 : 7)))),
    verdict_top: top(page.querySelector(".verdict")),
    dead_links: all("a").filter(link => !page.getElementById(link.hash.slice(1))).map(link => link.hash)
  };
  page.querySelector("li a").click();
  const end = page.getElementById(frame.location.hash.slice(1));
  result.evidence = {top: top(end), text: end.textContent};
  document.getElementById("result").textContent = JSON.stringify(result);
}
</script>"""


@unittest.skipUnless(shutil.which("chromium") and shutil.which("gnuplot"), "needs chromium and gnuplot")
class Browser(ReportTest):
    def measure(self, width, height):
        probe = self.out.parent / "probe.html"
        probe.write_text(PROBE % (width, height), encoding="utf-8")
        command = [
            "chromium",
            "--headless",
            "--no-sandbox",
            "--disable-gpu",
            "--disable-background-networking",
            "--host-resolver-rules=MAP * ~NOTFOUND",
            "--allow-file-access-from-files",
            f"--user-data-dir={self.out.parent / 'profile'}",
            "--dump-dom",
            probe.as_uri(),
        ]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)
        return json.loads(html.unescape(re.search(r'<pre id="result">(.*?)</pre>', done.stdout, re.DOTALL)[1]))

    def test_the_page_fits_and_its_links_lead_to_the_evidence(self):
        record = made_up(["water", "salt", "long" * 30, HOSTILE])
        record["checks"][1] |= {"status": "fail", "reason": f"it drifts. To repeat: mdgauge check {'folder/' * 40}a.in"}
        record["checks"][-1] |= {"status": "unknown", "reason": "too few steps"}
        self.report([record], draws=True)
        for width, height in ((1280, 800), (360, 640)):
            with self.subTest(width=width):
                seen = self.measure(width, height)
                self.assertEqual((seen["overflow"], seen["broken"], seen["dead_links"]), (0, [], []))
                self.assertEqual(seen["shown"], seen["figures"])
                self.assertEqual(seen["first_figure"]["alt"], "Speedup of each algorithm")
                self.assertTrue(
                    seen["verdict_top"] < seen["first_figure"]["top"] < height and seen["first_figure"]["fits"], seen
                )
                self.assertGreater(seen["smallest_type"], 7)
                self.assertIn("it drifts", seen["evidence"]["text"])
                self.assertTrue(-1 < seen["evidence"]["top"] < height / 2, seen)


if __name__ == "__main__":
    unittest.main()
