"""GROMACS cases that are large in one way. Each maker takes a size and yields the text of some of the files."""

from collections.abc import Iterable, Iterator
from pathlib import Path

Files = dict[str, Iterable[str]]

FIELD = "[ defaults ]\n1 2 yes 0.5 0.8\n[ atomtypes ]\nC 12 0 A 0.3 0.4\n"
ONE_ATOM = "[ moleculetype ]\nM 0\n[ atoms ]\n1 C 1 R C 1\n"


def joined(*parts: str | Iterable[str]) -> Iterator[str]:
    for part in parts:
        yield from [part] if isinstance(part, str) else part


def coordinates(count: int) -> Iterator[str]:
    """Atoms 0.2 nm apart on a cubic grid."""
    edge = max(16, round(count ** (1 / 3)) + 1)
    yield f"grid\n{count}\n"
    for n in range(count):
        x, y, z = 0.2 * (n % edge), 0.2 * (n // edge % edge), 0.2 * (n // edge**2)
        yield f"    1R        C{(n + 1) % 100000:5}{x:8.3f}{y:8.3f}{z:8.3f}\n"
    yield f"{0.2 * edge:.3f} " * 3


def system(count: int, *top: str | Iterable[str], molecules: str | Iterable[str] = "M 1\n") -> Files:
    return {"run.gro": coordinates(count), "run.top": joined(FIELD, *top, "[ system ]\n[ molecules ]\n", molecules)}


def molecule(types: Iterable[str], nrexcl: int) -> Iterator[str]:
    return joined(f"[ moleculetype ]\nM {nrexcl}\n[ atoms ]\n", (f"{n} {t} 1 R C 1\n" for n, t in enumerate(types, 1)))


def along(section: str, width: int, count: int, ending: str = "") -> Iterator[str]:
    """A term for each run of `width` atoms of a chain."""
    rows = (" ".join(map(str, range(n, n + width))) + f" {ending}\n" for n in range(1, count - width + 2))
    return joined(f"[ {section} ]\n", rows)


def waters(count: int) -> Files:
    water = "[ settles ]\n1 1 0.1 0.16\n[ exclusions ]\n1 2 3\n2 3\n"
    return system(3 * count, molecule("CCC", 2), water, molecules=f"M {count}\n")


def chain(count: int, nrexcl: int = 3) -> Files:
    """One molecule, whose dihedrals are found last among the wildcards."""
    types = "[ bondtypes ]\nC C 1 0.2 9\n[ angletypes ]\nC C C 1 110 9\n[ dihedraltypes ]\nX X X X 9 0 1 3\n"
    pairs = joined("[ pairs ]\n", (f"{n} {n + 3}\n" for n in range(1, count - 2)))
    return system(count, types, molecule("C" * count, nrexcl), along("bonds", 2, count), pairs,
                  along("angles", 3, count), along("dihedrals", 4, count, "9"))


def defined_types(count: int) -> Files:
    rows = (f"[ atomtypes ]\nT{n} 12 0 A 0.3 0.4\n[ dihedraltypes ]\nX T{n} C X 9 0 1 3\n" for n in range(count))
    return system(1, rows, ONE_ATOM)


def used_types(count: int) -> Files:
    return system(count, (f"T{n} 12 0 A 0.3 0.4\n" for n in range(count)), molecule((f"T{n}" for n in range(count)), 0))


def macros(count: int) -> Files:
    return system(count, (f"#define T{n} C\n" for n in range(count)), molecule((f"T{n}" for n in range(count)), 0))


def molecule_types(count: int) -> Files:
    """[ molecules ] names them in another letter case."""
    return system(count, (ONE_ATOM.replace("M", f"M{n}") for n in range(count)),
                  molecules=(f"m{n} 1\n" for n in range(count)))


def index_groups(count: int, baths: int = 100) -> Files:
    """The last groups of the index are the baths, of one atom each."""
    names = " ".join(f"g{n}" for n in range(count - baths, count))
    return system(baths, ONE_ATOM, molecules=f"M {baths}\n") | {
        "run.mdp": [f"tcoupl = v-rescale\ntc-grps = {names}\ntau-t = {'1 ' * baths}\nref-t = {'300 ' * baths}\n"],
        "run.ndx": (f"[ g{n} ]\n{n % baths + 1}\n" for n in range(count))}


def save(folder: Path, files: Files) -> list[str]:
    """Returns a command that reads the whole case and then stops, as the integrator is one that takes no steps."""
    for name, parts in ({"run.mdp": []} | system(1, ONE_ATOM) | files).items():
        with (folder / name).open("w", encoding="utf-8") as file:
            file.writelines(parts)
    index = ["--index", "run.ndx"] if "run.ndx" in files else []
    return ["simulate", "run.mdp", "--steps", "1", "--mdp", "integrator=steep", *index]


WAS_READ = "'steep' is not supported"
