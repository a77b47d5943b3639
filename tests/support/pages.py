"""Reading the manual: its code blocks, its commands and its links.

A page's `sh` blocks are run in order. A comment on the line before one, such as <!-- test: slow, needs lmp -->,
changes that:

  slow             it is left to test_slow_manual
  needs WORD...    it is skipped without those programs; `gpu` asks for a GPU and `gpus` for two, and both mean `slow`
  exits 1          it shows a failure, and must end with that status
  may exit 1 or 4  it passes with those statuses too, as timings that are compared on a busy machine must
  never, REASON    it is not run
"""

import re
import shlex
import textwrap
from dataclasses import dataclass
from pathlib import Path

FENCE = re.compile(r"^(?: *(<!--.*-->)\n)? *```(.*)\n((?s:.*?))^ *``` *$", re.MULTILINE)
MARK = re.compile(r"<!-- test: (?:never, (?P<never>\S.*)"
                  r"|(?:(?:(?P<slow>slow)|needs (?P<needs>[\w ]+)|"
                  r"(?P<status>exits 1|may exit 1 or 4))(?:, )?)*) -->")
STATUSES = {None: {0}, "exits 1": {1}, "may exit 1 or 4": {0, 1, 4}}
GPUS = {"gpu": 1, "gpus": 2}
# The program, as the first word of a command.
CALL = re.compile(r"(?:^|[;&|]|--args|\$) *(?:\S*build/)?mdgauge +(.*?)(?= +#| *[;&|>]|'?$)", re.MULTILINE)


@dataclass(frozen=True)
class Block:
    where: str
    language: str
    text: str
    never: str | None
    slow: bool
    needs: tuple[str, ...]
    statuses: set[int]

    def calls(self) -> list[list[str]]:
        """The arguments of each mdgauge command."""
        return [shlex.split(line) for line in CALL.findall(self.text.replace("\\\n", " "))]


def pages(root: Path) -> list[Path]:
    return [root / "README.md", root / "CHANGELOG.md", *sorted(root.glob("docs/*.md")), root / "examples" / "README.md"]


def blocks(page: Path) -> list[Block]:
    text = page.read_text(encoding="utf-8")
    found = []
    for fence in FENCE.finditer(text):
        where = f"{page.parent.name}/{page.name}:{len(text[:fence.start(3)].splitlines())}"
        mark = MARK.fullmatch(fence[1] or "<!-- test:  -->")
        if not mark:
            raise ValueError(f"{where}: cannot read the mark {fence[1]}")
        needs = tuple((mark["needs"] or "").split())
        found.append(Block(where, fence[2], textwrap.dedent(fence[3]), mark["never"],
                           bool(mark["slow"] or GPUS.keys() & needs), needs, STATUSES[mark["status"]]))
    return found


def prose(page: Path) -> str:
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def anchors(page: Path) -> set[str]:
    """As GitHub makes them: a heading that comes again gets a number."""
    names = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
             for heading in re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)]
    return {f"{name}-{names[:n].count(name)}".removesuffix("-0") for n, name in enumerate(names)}


def links(page: Path) -> list[str]:
    """Those that stay on this machine."""
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page))) if "://" not in link]


def broken_links(root: Path) -> list[str]:
    broken = []
    for page in pages(root):
        for link in links(page):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or anchor and anchor not in anchors(target):
                broken.append(f"{page.name}: {link}")
    return broken
