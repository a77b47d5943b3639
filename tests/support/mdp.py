"""Writing GROMACS run parameters."""

from collections.abc import Mapping
from pathlib import Path


def write_mdp(path: Path, settings: Mapping[str, object], base: Path | None = None) -> Path:
    """Writes the lines of `base`, with `settings` in place of those of the same name. An underscore is a hyphen."""
    lines = base.read_text(encoding="utf-8").splitlines() if base else []
    pairs = [line.partition(";")[0].partition("=") for line in lines]
    merged = {key.strip().lower().replace("_", "-"): value.strip() for key, sign, value in pairs if sign}
    merged.update({key.lower().replace("_", "-"): str(value) for key, value in settings.items()})
    path.write_text("".join(f"{key} = {value}\n" for key, value in merged.items()), encoding="utf-8")
    return path
