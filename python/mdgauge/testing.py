"""For pytest and unittest."""

import unittest
from typing import Any

from ._result import Result
from ._run import Subject, check

_WORDS = {"fail": "failed", "unknown": "could not tell"}


def assert_passes(subject: "Subject | Result", *arguments: Any, **options: Any) -> Result:
    """Runs `check`, or takes a result, and raises AssertionError with each gate's message unless it passed.

    "Could not tell" is no pass. If every check was skipped, as for a GPU kernel without a GPU, the test is skipped.
    """
    __tracebackhide__ = True
    result = subject if isinstance(subject, Result) else check(subject, *arguments, **options)
    if result.verdict == "skip":
        raise unittest.SkipTest(next((each.reason for each in result.checks), "; ".join(result.notes)))
    if not result.passed:
        lines = [f"{each.name} {_WORDS[each.status]}: {each.reason}" for each in result.checks if each.status in _WORDS]
        raise AssertionError("\n".join(lines) or result.tables)
    return result
