"""The `mdgauge` command of the wheel."""

import os
import sys
from typing import NoReturn

from . import _home
from ._command import environment


def main() -> NoReturn:
    program = str(_home.program())
    os.execve(program, [program, *sys.argv[1:]], environment())


if __name__ == "__main__":
    main()
