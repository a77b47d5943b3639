"""Checks whether a molecular-dynamics kernel or potential is right, then measures how fast it is.

The work is libmdgauge's. docs/python.md is the manual.
"""

from ._dlpack import DeviceArray
from ._headers import enumeration
from ._kernel import Kernel, Neighbors, NotProvided, Options, State
from ._library import Error
from ._result import Check, Result
from ._run import bench, check
from ._system import Box, Part, System, load
from .testing import assert_passes

__all__ = ["Box", "Check", "DeviceArray", "Error", "Kernel", "Neighbors", "NotProvided", "Options", "Part", "Result",
           "State", "System", "assert_passes", "bench", "check", "enumeration", "load"]
