"""For the tests of the Python package, which in_python.sh runs."""

import unittest
from typing import Any

import mdgauge


def must_pass(*arguments: Any, **options: Any) -> mdgauge.Result:
    """As mdgauge.assert_passes, but a skip is a failure."""
    try:
        return mdgauge.assert_passes(*arguments, **options)
    except unittest.SkipTest as skip:
        raise AssertionError(f"skipped: {skip}") from None
