"""The manual's quick commands work, its others could, and what it points to is there."""

import re
import unittest
from itertools import takewhile

from support.pages import blocks, broken_links, links, pages, prose
from support.program import SOURCE
from support.reader import Reader


class Commands(Reader):
    def test_the_quick_blocks_run(self) -> None:
        self.environment["OMP_NUM_THREADS"] = "1"
        self.follow(slow=False)

    def test_every_command_line_parses(self) -> None:
        """--help is obeyed only once the rest of the line has been read."""
        for block in (block for page in pages(SOURCE) for block in blocks(page)):
            with self.subTest(block.where):
                if block.language == "sh" and (block.never or block.slow):
                    print(block.where, f"is not run: {block.never}" if block.never else "is left to test_slow_manual")
                if block.language not in ("sh", "console"):
                    self.assertIn(block.language, ("", "c", "cmake", "json", "python"))
                    self.assertEqual(block.calls(), [], "commands go in an sh block")
                self.assertEqual(len(block.calls()) > 0, bool(re.search(r"^[^#\n]*\bmdgauge [a-z]", block.text, re.M)))
                for words in block.calls():
                    own = takewhile(lambda word: word != "--", words)  # the rest are an engine's
                    self.mdgauge(*own, "--help")

    def test_commands_in_the_text_have_their_options(self) -> None:
        for page in pages(SOURCE):
            self.assertNotRegex(prose(page), r"(?m)^    +(\S*/)?mdgauge ", "commands go in an sh block")
            for command, rest in re.findall(r"`(?:build/)?mdgauge\s+([a-z]+)([^`]*)`", prose(page)):
                with self.subTest(f"{page.name}: {command}{rest}"):
                    taken = re.findall(r"^  (--\S+)", self.mdgauge(command, "--help").stdout, re.MULTILINE)
                    self.assertLessEqual(set(re.findall(r"--[\w-]+", rest)), set(taken))


class References(unittest.TestCase):
    def test_links_and_anchors_resolve(self) -> None:
        self.assertEqual(broken_links(SOURCE), [])

    def test_the_readme_leads_to_every_page(self) -> None:
        every = {f"docs/{page.name}" for page in SOURCE.glob("docs/*.md")}
        self.assertEqual(every - set(links(SOURCE / "README.md")), set())

    def test_the_pages_that_the_code_names_exist(self) -> None:
        folders = (".ci", "cmake", "contrib", "core", "datasets", "examples", "gpu", "harness", "include", "plots",
                   "python", "ref", "tests", "tools")
        files = [path for folder in folders for path in (SOURCE / folder).rglob("*")
                 if path.is_file() and path.suffix != ".pyc"]
        named = [(path, page.decode()) for path in files for page in re.findall(rb"docs/[\w-]+\.md", path.read_bytes())]
        self.assertGreater(len(named), 50)
        self.assertEqual([f"{path.name}: {page}" for path, page in named if not (SOURCE / page).exists()], [])

    def test_getting_started_is_run_from_the_build_to_a_pdf(self) -> None:
        build, *rest = blocks(SOURCE / "docs/getting-started.md")
        self.assertIn("./run", build.text)
        self.assertEqual([block.where for block in rest if block.never or block.slow], [])
        self.assertRegex("".join(block.text for block in rest), r"(?s)mdgauge check.*mdgauge bench.*ls .*\.pdf")

    def test_the_sources_that_are_named_exist(self) -> None:
        path = r"`((?:cmake|contrib|core|datasets|examples|gpu|harness|include|ref|tests|tools)/[\w./-]*(?:/|\.\w+))`"
        self.assertEqual([f"{page.name}: {name}" for page in pages(SOURCE) for name in re.findall(path, prose(page))
                          if not (SOURCE / name).exists() and "TARGET" not in name], [])

    def test_the_tables_that_architecture_names_are_where_it_says(self) -> None:
        places = re.findall(r"`(\w+)` in `([\w/]+\.\w+)`", prose(SOURCE / "docs/architecture.md"))
        self.assertGreater(len(places), 5)
        for name, path in places:
            self.assertRegex((SOURCE / path).read_text(encoding="utf-8"), rf"\b{name}\b", path)


if __name__ == "__main__":
    unittest.main()
