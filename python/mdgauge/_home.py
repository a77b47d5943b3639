"""Where the program, the libraries and the headers are: in the wheel, in an installed tree, or in a checkout."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
ROOT = next(folder for folder in (_PACKAGE / "prefix", *_PACKAGE.parents) if (folder / "include/mdgauge").is_dir())
HEADERS = ROOT / "include/mdgauge"
_IS_CHECKOUT = (ROOT / "CMakeLists.txt").exists()


def program() -> Path:
    """In a checkout, $MDGAUGE names a build other than build/mdgauge, as it does for the tests."""
    return Path(os.environ.get("MDGAUGE", ROOT / "build/mdgauge")).resolve() if _IS_CHECKOUT else ROOT / "bin/mdgauge"


def library() -> Path:
    return (program().parent if _IS_CHECKOUT else ROOT / "lib") / "libmdgauge.so.0"
