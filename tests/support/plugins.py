"""Running the libraries of tests/plugins/, and reading the records that come of it."""

from typing import Any

from support.program import PROGRAM, ProgramTest

BUILT = PROGRAM.parent / "tests" / "plugins"


def checks(record: Any, status: str) -> dict[str, Any]:
    """By gate, or by GATE/PART."""
    parts = ((check["name"].split("/"), check) for check in record["checks"] if check["status"] == status)
    return {"/".join([name[1], *name[4:]]): check for name, check in parts}


def timed(record: Any) -> set[str]:
    return {row["run_name"].split("/")[1] for row in record["benchmarks"]}


class PluginTest(ProgramTest):
    def plugin(self, library: object, kind: str, *arguments: object, status: int = 0) -> Any:
        """`kind` has the words that choose what the library does."""
        self.environment["PLUGIN"] = kind
        return self.json(*arguments, "--backend", library, "--threads", 1, status=status)
