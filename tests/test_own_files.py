"""Nothing of the user's is replaced or removed by --out or --shrink-out."""

import shutil
import unittest
from pathlib import Path

from support.faults import GATED, NIGHTLY, SMALL, TIMED, FaultTest
from support.program import PROGRAM

REPORTS = ("report --out paper", "suite --out paper", f"{NIGHTLY} --out paper")
NOT_NOTED, CHANGED = "not among the files that mdgauge noted", "changed after mdgauge wrote it"


class OwnFiles(FaultTest):
    def put(self, name: str, text: str = "mine") -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def refuses(self, line: str, name: str, cause: str) -> None:
        """The one line of output shows that no work was done."""
        with self.subTest(line, name=name):
            before = self.contents("."), sorted(self.folder.rglob("*"))
            done = self.line(line, status=2)
            self.assertRegex(done.stdout + done.stderr, f"^mdgauge: {name}: not replaced, since .*{cause}.*\n$")
            self.assertEqual((self.contents("."), sorted(self.folder.rglob("*"))), before)


class Reports(OwnFiles):
    def test_a_file_in_the_way_is_named(self) -> None:
        ways = [(name, line) for name in ("index.html", "figures/scaling.svg", "figures/style.gp", "tables/methods.tex")
                for line in REPORTS]
        ways += [("figures/energy-1col.pdf", f"{REPORTS[0]} --image pdf --one-column"), ("record.json", REPORTS[1]),
                 ("comparison.md", REPORTS[2]), ("shard-1.json", f"{REPORTS[2]} --shard 1/2"),
                 ("tables/steps-2.csv", f"report {self.old} {self.old} --out paper")]
        for name, line in ways:
            self.put(f"paper/{name}")
            self.refuses(line, f"paper/{name}", NOT_NOTED)
            shutil.rmtree(self.folder / "paper")

    def test_other_files_stay_and_only_stale_ones_go(self) -> None:
        names = ("figures/energy.pdf", "figures/mine.svg", "tables/steps-9.tex", "comparison.md", "record.json")
        mine = [self.put(f"paper/{name}") for name in names]
        self.line(f"report {self.old} {self.old} --out paper")
        mine.append(self.put("paper/tables/gates-2.md"))
        self.line(REPORTS[0])
        self.assertEqual([path.read_text() for path in mine], ["mine"] * len(mine))
        self.assertEqual([path.name for path in self.folder.glob("paper/tables/*-2.*")], ["gates-2.md"])

    def test_an_edited_file_is_the_users(self) -> None:
        self.line(REPORTS[0])
        methods = self.folder / "paper/tables/methods.tex"
        methods.write_text(methods.read_text().replace("were", "WERE"))
        self.refuses(REPORTS[0], "paper/tables/methods.tex", CHANGED)
        methods.rename(methods.with_name("my-methods.tex"))
        self.line(REPORTS[0])

    def test_a_link_to_a_file_is_the_users_and_a_link_to_a_folder_is_followed(self) -> None:
        (self.folder / "elsewhere").mkdir()
        (self.folder / "paper").mkdir()
        (self.folder / "paper/tables").symlink_to("../elsewhere")
        for _ in range(2):
            self.line(REPORTS[0])
        page = self.folder / "paper/index.html"
        page.rename(self.folder / "kept.html")
        for target in ("../kept.html", "../absent.html"):
            page.symlink_to(target)
            self.refuses(REPORTS[0], "paper/index.html", "symbolic link")
            page.unlink()
        self.put("elsewhere/all.tex")
        self.refuses(REPORTS[0], "paper/tables/all.tex", CHANGED)

    def test_a_folder_can_be_copied_and_one_without_its_list_gets_advice(self) -> None:
        self.line("report")
        shutil.copytree(self.folder / "mdgauge-report", self.folder / "paper", copy_function=shutil.copyfile)
        self.line(REPORTS[0])
        (self.folder / "paper/.report.mdgauge").unlink()
        self.refuses(REPORTS[2], "paper/index.html", "If an earlier version wrote this folder, move the folder away")

    def test_a_nightly_job_rewrites_its_folder(self) -> None:
        night = f"{REPORTS[2]} --threshold 10000"
        for _ in range(3):
            self.either_verdict(night)
        comparison = self.folder / "paper/comparison.md"
        self.line(REPORTS[0])
        self.assertTrue(comparison.exists())
        self.either_verdict(f"{night} --results new")
        self.assertFalse(comparison.exists(), "the first night has nothing to compare with")
        self.either_verdict(night)
        comparison.write_text("mine")
        self.refuses(night, "paper/comparison.md", CHANGED)

    def either_verdict(self, line: str) -> None:
        """Timings this short may be too noisy to judge."""
        process = self.start(line)
        said = process.communicate()[1]
        self.assertIn(process.returncode, (0, 4), said)

    def test_a_shard_replaces_only_its_own_record(self) -> None:
        shard = f"{REPORTS[2]} --shard 1/1"
        for _ in range(2):
            self.line(shard)
        record = self.folder / "paper/shard-1.json"
        record.write_text(record.read_text().replace('"context": {', '"context": {"note": "mine",'))
        self.refuses(shard, "paper/shard-1.json", CHANGED)


class Records(OwnFiles):
    def test_only_a_record_or_an_empty_file_is_replaced(self) -> None:
        for line in (f"check {GATED}", f"bench {TIMED}", f"peers {GATED}", f"merge {self.old}"):
            for text in ("units metal\n", '{"context": "mine"}'):
                self.put("slip", text)
                self.refuses(f"{line} --out slip", "slip", "not a record")
        self.put("slip", "")
        for _ in range(2):
            self.line(f"check {GATED} --out slip")


class Shrinking(OwnFiles):
    def test_check(self) -> None:
        shutil.copy(PROGRAM.parent / "tests/plugins/stages.so", self.folder)
        self.environment["PLUGIN"] = "wrong leapfrog"
        line = "check narrow --atoms 16 --backend ./stages.so --gate energy --threads 1 --shrink --shrink-out cut"
        others = [self.put("cut/shrunk.in"), self.put("cut/alloy-8/small/double/shrunk.in")]
        for _ in range(2):
            said = self.line(line, status=1).stdout
            self.assertIn("in cut/narrow-16/small/double/shrunk.in: ", said)
            self.assertRegex(said, r"Shrunk to .*\n  To repeat: .*\n\n")
        self.assertEqual([path.read_text() for path in others], ["mine"] * 2)
        self.put("cut/narrow-16/small/double/shrunk.data")
        self.refuses(line, "cut/narrow-16/small/double/shrunk.data", CHANGED)

    def test_verify(self) -> None:
        self.put("forces", "".join(f"{n} 1 0 0\n" for n in range(1, 65)))
        line = f"verify {SMALL} --forces forces --shrink --shrink-out cut"
        for name in ("shrunk.in", "shrunk.sw", "shrunk.dump", "shrunk.top"):
            self.put(f"cut/{name}")
            self.refuses(line, f"cut/{name}", NOT_NOTED)
            shutil.rmtree(self.folder / "cut")
        mine = self.put("cut/log.lammps")
        self.stand_in("lmp", "echo theirs >log.lammps; exit 1")
        self.assertRegex(self.line(line, status=1).stdout, r"\n  Not shrunk: .*\n  To repeat: .* --forces forces\n$")
        self.assertEqual(self.contents("cut"), {mine: b"mine"})


if __name__ == "__main__":
    unittest.main()
