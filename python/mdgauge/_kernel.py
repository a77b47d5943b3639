"""What a kernel in Python is written against. docs/python.md describes it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from ._system import Box, System


class NotProvided(Exception):
    """Raise this for a system that the kernel does not cover. The check is then a skip."""


@dataclass(frozen=True)
class Options:
    precision: str  # "double" or "mixed"
    threads: int  # 0 for all
    device: int  # the GPU's number
    settings: Mapping[str, str]  # a value for each of the kernel's variants


@dataclass(frozen=True)
class State:
    """The arrays are NumPy's, or for a kernel on the GPU DeviceArrays, whose memory is used again at the next call."""

    position: Any  # float64 [atom, 3]; may lie outside the box
    box: Box  # always on the host
    orientation: Any = None  # float64 [atom, 4], in a system of ellipsoids


@dataclass(frozen=True)
class Neighbors:
    """A full list, to the cut-off plus the skin, with excluded pairs. Its arrays are where those of State are.

    Entry n from first[i] to first[i + 1] is a partner of atom i, at position[atom[n]] + image[n] @ box.edges.
    """

    first: Any  # int64 [atom + 1]
    atom: Any  # int32 [entry]
    image: Any  # int8 [entry, 3]


class Kernel:
    """A force kernel. The gates make many instances, some at once and some for altered systems."""

    name: ClassVar[str] = ""  # in the record; by default that of the file
    terms: ClassVar[Sequence[str]] = ()  # such as "lj" and "coulomb"; by default all. `ref` supplies the others
    precisions: ClassVar[Sequence[str]] = ("double",)
    device: ClassVar[Literal["cpu", "cuda"]] = "cpu"
    variants: ClassVar[Mapping[str, Sequence[object]]] = {}  # the values that --set allows, the default first
    features: ClassVar[Sequence[str]] = ()  # "rare_bonded" and "position_restraints", if it handles those

    def __init__(self, system: System, options: Options) -> None:
        self.system = system
        self.options = options

    def set_list(self, neighbors: Neighbors, box: Box) -> None:
        """Define this to get the harness's list, whenever that or the box is new. It is not timed with `forces`."""

    def forces(self, state: State, wanted: frozenset[str]) -> Mapping[str, Any]:
        """Returns the outputs that are `wanted`, as arrays of any framework. Any but "force" may be left out.

        They are "force" and "torque" [atom, 3]; "energy", a number for each term's name, or one number from a kernel
        of one term; "virial" [3, 3], the sum of r_a F_b; "atom_energy" [atom]; and "atom_virial" [atom, 3, 3].
        """
        raise NotImplementedError(f"{type(self).__name__} has no method `forces`")
