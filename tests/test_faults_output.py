"""Output that cannot be written: a full disk, a folder that is not ours, a closed stream, an odd --out."""

import os
import resource
import shutil
import subprocess
import unittest
from unittest.mock import patch

from support.faults import GATED, NIGHTLY, SMALL, TIMED, FaultTest, limit, verdicts
from support.program import PROGRAM, SOURCE

PASSED = [("64/forces", "pass")]
# Each with a place for its destination.
FILE_WRITERS = (f"check {GATED} --out {{}}", f"bench {TIMED} --shard 1/2 --processes 2 --out {{}}",
                f"peers {GATED} --out {{}}", "merge results/old/a.json --out {}")
FOLDER_WRITERS = ("suite --out {}", "report --out {}", f"{NIGHTLY} --out {{}}", f"{NIGHTLY} --results {{}}",
                  f"{NIGHTLY} --shard 1/2 --out {{}}", f"check {GATED} --shrink --shrink-out {{}}",
                  f"verify {SMALL} --forces mine.in --shrink --shrink-out {{}}")


def disk_of(size: int) -> dict[str, object]:
    return {"preexec_fn": limit(resource.RLIMIT_FSIZE, size)}


class Refusals(FaultTest):
    def refused_at_once(self, line: str, saying: str, **options: object) -> None:
        with self.subTest(line):
            before = self.contents(".")
            done = self.line(line, status=2, **options)
            self.assertRegex(done.stderr, f"^mdgauge: .*{saying}.*\n$")
            self.assertEqual((done.stdout, self.contents(".")), ("", before))

    def test_a_full_disk(self) -> None:
        for line in FILE_WRITERS + FOLDER_WRITERS:
            self.refused_at_once(line.format("new/out"), "cannot write: File too large", **disk_of(0))

    def test_paths_that_cannot_be(self) -> None:
        (self.folder / "loop").symlink_to("loop")
        for line in FILE_WRITERS + FOLDER_WRITERS:
            self.refused_at_once(line.format("mine.in/out"), "Not a directory")
        for path, cause in (("results", "Is a directory"), ("new/", "Is a directory"), ("loop", "symbolic links"),
                            ("x" * 300, "too long"), ("/proc/record.json", "cannot write")):
            self.refused_at_once(FILE_WRITERS[0].format(path), cause)

    def test_what_is_not_ours(self) -> None:
        for file in (PROGRAM, *PROGRAM.parent.glob("libmdgauge*.so*")):
            shutil.copy(file, self.folder / "bin")
        for name in ("datasets", "plots"):
            (self.folder / name).mkdir()
        shutil.copy(SOURCE / "datasets/index.json", self.folder / "datasets")
        (self.folder / "closed").mkdir(mode=0o555)
        self.folder.chmod(0o777)
        self.old.parent.chmod(0o777)
        self.old.chmod(0o444)
        nobody = {"user": 65534, "group": 65534} if os.getuid() == 0 else {}
        with patch("support.program.PROGRAM", self.folder / "bin" / PROGRAM.name):
            for line in FILE_WRITERS + FOLDER_WRITERS:
                self.refused_at_once(line.format("closed/out"), "closed/out.*Permission denied", **nobody)
            self.refused_at_once(FILE_WRITERS[0].format(self.old), "Permission denied", **nobody)

    def test_an_input_is_never_the_output(self) -> None:
        (self.folder / "link").symlink_to("mine.in")
        shutil.copy(self.folder / "mine.in", self.folder / "shrunk.in")
        for line in (f"check {GATED} --out link", f"merge {self.old} --out {self.old}",
                     f"bench {TIMED} --against {self.old} --out {self.old}", "check shrunk.in --shrink --shrink-out ."):
            self.refused_at_once(line, "is an input")
        self.refused_at_once(f"check silicon {GATED} --out Si.sw", "Si.sw: not replaced, since it is not a record")
        # A file that a case includes is found out when it is read. Here the first case has results by then.
        (self.folder / "empty").touch()
        script = self.folder / "mine.in"
        script.write_text(f"include empty\n{script.read_text()}")
        self.assertIn("is an input", self.line(f"check silicon {GATED} --out empty", status=2).stderr)
        self.assertEqual((self.folder / "empty").read_bytes(), b"")
        next(self.temporary.iterdir()).unlink()

    def test_a_temporary_folder_that_is_missing(self) -> None:
        self.environment["TMPDIR"] = "absent"
        self.refused_at_once(f"peers {GATED}", "absent: cannot make a temporary folder")
        self.line(NIGHTLY)


class LateFaults(FaultTest):
    def test_a_record_that_cannot_be_saved_goes_to_a_temporary_file(self) -> None:
        done = self.line(f"check {GATED} --out /dev/full", status=2)
        (rescued,) = self.temporary.iterdir()
        self.assertIn(f"No space left on device; the record is in {rescued} instead", done.stderr)
        self.assertIn("PASSED", done.stdout)
        self.assertEqual(verdicts(rescued.read_text()), PASSED)
        rescued.unlink()

    def test_with_no_room_anywhere_it_is_printed(self) -> None:
        before = self.contents("results/old")
        for line in (f"check {GATED} --out {self.old}", f"check {GATED} --out {self.old} --json",
                     f"nightly {GATED} --time-limit 0.01 --processes 1"):
            with self.subTest(line):
                done = self.line(line, status=2, **disk_of(100))
                self.assertIn("File too large; the record goes to standard output", done.stderr)
                self.assertEqual(verdicts(done.stdout), PASSED)
                self.assertEqual(self.contents("results/old"), before)

    def test_a_report_that_cannot_be_finished_leaves_the_old_one(self) -> None:
        self.line("report")
        before = self.contents("mdgauge-report")
        self.assertIn(b"<svg/>\n", before.values())
        # The first is too large as an image, and the second once it is in the page.
        for size in (30000, 10000):
            self.stand_in("gnuplot", f"yes '<>' | head -c {size}")
            self.assertIn("File too large", self.line("report", status=2, **disk_of(20000)).stderr)
            self.assertEqual(self.contents("mdgauge-report"), before)

    def test_every_command_notices_lost_output(self) -> None:
        (self.folder / "forces").write_text("".join(f"{n} 0 0 0\n" for n in range(1, 65)))
        reader, pipe = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, pipe)
        full = self.enterContext(open("/dev/full", "wb"))
        losses: dict[str, dict[str, object]] = {"Broken pipe": {"stdout": pipe}, "No space left": {"stdout": full},
                                                "Bad file descriptor": {"preexec_fn": lambda: os.close(1)}}
        lines = ("list", "suite --help", f"eval {SMALL}", f"simulate {SMALL} --steps 1", f"check {GATED}", "history",
                 f"verify {SMALL} --forces forces", f"compare {self.old} {self.old}", f"merge {self.old} --out m.json",
                 "report")
        for line in (f"{line} {form}" for line in lines for form in ("", "--json")):
            for cause, options in losses.items():
                with self.subTest(line, cause=cause):
                    self.assertIn(f"standard output: {cause}", self.line(line, status=2, **options).stderr)

    def test_closed_streams_do_not_stop_a_save(self) -> None:
        reader, pipe = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, pipe)
        out = self.folder / "out.json"
        for status, lose in ((2, lambda: os.closerange(0, 3)), (0, lambda: os.close(2)), (2, lambda: os.dup2(pipe, 1)),
                             (0, lambda: os.dup2(pipe, 2))):
            self.line(f"bench {TIMED} --out {out}", status=status, preexec_fn=lose)
            self.assertEqual(verdicts(out.read_text()), [*PASSED, ("64/timing", "pass")])
            out.unlink()
        self.line(NIGHTLY, status=2, preexec_fn=lambda: os.closerange(1, 3))
        self.assertEqual((self.folder / "results/box/.lock").read_text(), "")

    def test_a_long_run_ends_with_its_reader(self) -> None:
        endless = f"simulate {SMALL} --steps 2000000000 --every 1000000000"
        for line in (endless, f"{endless} --json", f"check {GATED} --gate energy --energy-steps 1000000000",
                     "check --self-test --seeds 100000 --threads 1"):
            with self.subTest(line):
                process = self.start(line)
                assert process.stdout and process.stderr
                if line == endless:
                    process.stdout.readline()
                process.stdout.close()
                self.assertEqual(process.wait(60), 2)
                self.assertIn("Broken pipe", process.stderr.read())


class OddDestinations(FaultTest):
    def test_links_and_permissions_stay(self) -> None:
        link, target = self.folder / "results/latest", self.folder / "results/new/b.json"
        link.symlink_to("new/b.json")
        self.line(f"check {GATED} --out {link}")
        target.chmod(0o600)
        self.line(f"check {GATED} --out {link}")
        self.assertEqual((link.is_symlink(), target.stat().st_mode & 0o777), (True, 0o600))
        self.assertEqual(verdicts(target.read_text()), PASSED)

    def test_a_named_pipe(self) -> None:
        os.mkfifo(self.folder / "pipe")
        process = self.start(f"check {GATED} --out pipe", stdout=subprocess.DEVNULL)
        self.assertEqual(verdicts((self.folder / "pipe").read_text()), PASSED)
        self.assertEqual((process.wait(60), (self.folder / "pipe").is_fifo()), (0, True))

    def test_standard_output_gets_the_record_once_and_a_log_is_not_replaced(self) -> None:
        self.assertEqual(verdicts(self.line(f"check {GATED} --out /dev/stdout --json").stdout), PASSED)
        log = self.folder / "log"
        log.write_text("earlier\n")
        with log.open("a") as stream:
            self.line(f"check {GATED} --out /dev/stdout", stdout=stream)
        first, rest = log.read_text().split("\n", 1)
        self.assertEqual((first, verdicts(rest)), ("earlier", PASSED))


if __name__ == "__main__":
    unittest.main()
