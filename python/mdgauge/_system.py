"""A system as NumPy arrays: a copy of an mdg_system, with the names of mdgauge/system.h and mdgauge/molecular.h."""

import ctypes
import functools
import math
import os
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._headers import Member, enumeration, enums, members, types
from ._library import Error, Request, call, function

Floats = NDArray[np.float64]


class Part(SimpleNamespace):
    """A struct of the headers. An array of structs is a structured array, an enum its name, and NULL is None."""


class Box(Part):
    origin: Floats
    edges: Floats  # rows a, b, c; lower triangular
    periodic: NDArray[np.bool_]


class System(Part):
    """Atoms, box and potentials, in the case's own units. Each potential is None in a case that lacks it."""

    atom_count: int
    type_count: int
    position: Floats
    velocity: Floats
    orientation: Floats | None  # w, x, y, z
    angular_momentum: Floats | None
    box: Box
    id: NDArray[np.int64]
    type: NDArray[np.int32]  # from 0
    mass: Floats
    charge: Floats | None
    cutoff: float
    skin: float
    time_step: float
    units: Part
    omitted_terms: frozenset[str]  # a kernel leaves these out, though their parameters are here
    notes: list[str]  # of the reader

    def __repr__(self) -> str:
        return f"<System of {self.atom_count} atoms in {self.units.name} units>"


def view(address: int, item: Any, *shape: int) -> NDArray[Any]:
    """C's memory, not a copy. `item` is a ctypes type."""
    if not math.prod(shape):
        return np.empty(shape, _dtype(item))
    memory = (ctypes.c_char * (math.prod(shape) * ctypes.sizeof(item))).from_address(address)
    return np.ndarray(shape, _dtype(item), memory)


@functools.cache
def _dtype(item: Any) -> "np.dtype[Any]":
    return np.dtype((np.float64, 4) if item is types["mdg_quaternion"] else item)


def _last(offsets: int, system: Any) -> int:
    return int(view(offsets, ctypes.c_int64, system.atom_count + 1)[-1])


# A header does not say in C how long an array is. Each rule takes the array's own struct and the system.
_RULES: list[tuple[str, Callable[[Any, Any], tuple[int, ...]]]] = [
    ("system.id system.type system.mass system.mobile system.inertia system.charge system.group system.original "
     "system.momentum_group state.position state.velocity state.orientation state.angular_momentum",
     lambda _, system: (system.atom_count,)),
    ("system.special_first topology.exclusion_first", lambda _, system: (system.atom_count + 1,)),
    ("system.special", lambda own, system: (_last(own.special_first, system),)),
    ("topology.exclusion", lambda own, system: (_last(own.exclusion_first, system),)),
    ("sw.element_of_type tersoff.element_of_type gayberne.type eam.type opaque.type_name",
     lambda _, system: (system.type_count,)),
    ("gayberne.pair lj_cut.pair eam.pair nonbonded.lj", lambda _, system: (system.type_count,) * 2),
    ("sw.pair", lambda own, _: (own.element_count,) * 2),
    ("sw.triplet tersoff.entry", lambda own, _: (own.element_count,) * 3),
    ("eam_table.value", lambda own, _: (own.count,)),
    ("topology.cmap", lambda own, _: (own.cmap_count, own.cmap_size, own.cmap_size)),
]
_SHAPES = {f"mdg_{name}": rule for names, rule in _RULES for name in names.split()}
# Pointers to one struct. Any other array NAME has a member NAME_count beside it.
_SINGLE = {"state", "sw", "gayberne", "nonbonded", "topology", "coupling", "lj_cut", "eam", "tersoff", "opaque"}
_PRIVATE = {"mdg_system.size", "mdg_opaque.source"}


def shape_rule(struct: str, member: Member) -> Callable[[Any, Any], tuple[int, ...]] | None:
    """For a pointer. None if this package has not learnt of it, which tests/test_python_layout.py does not allow."""
    if struct == "mdg_system" and member.name in _SINGLE:
        return lambda _own, _system: ()
    count = f"{member.name}_count"
    counted = (lambda own, _: (getattr(own, count),)) if hasattr(types[struct], count) else None
    return _SHAPES.get(f"{struct}.{member.name}", counted)


def shown_members(struct: str) -> list[Member]:
    return [member for member in members[struct] if f"{struct}.{member.name}" not in _PRIVATE]


def _copy_pointee(member: Member, address: int, shape: tuple[int, ...], system: Any) -> object:
    if member.base == "char":
        return [os.fsdecode(name or b"") for name in (ctypes.c_char_p * shape[0]).from_address(address)]
    item = types[member.base]
    if not shape:
        return _copy_struct(item.from_address(address), system)
    if any(inner.stars for inner in members.get(member.base, ())):
        return [_copy_struct(each, system) for each in (item * shape[0]).from_address(address)]
    return view(address, item, *shape).copy()


def _copy_member(struct: Any, member: Member, system: Any) -> object:
    value = getattr(struct, member.name)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if member.stars and (rule := shape_rule(type(struct).__name__, member)):
        shape = rule(struct, system) if value or hasattr(struct, f"{member.name}_count") else None
        return None if shape is None else _copy_pointee(member, value or 0, shape, system)
    if member.stars:
        return None
    if member.base in enums:
        names = enumeration(member.base.removeprefix("mdg_"))
        return next(name for name in names if names[name] == value)
    if isinstance(value, ctypes.Structure):
        return _copy_struct(value, system)
    return np.array(value) if isinstance(value, ctypes.Array) else value


def _copy_struct(struct: Any, system: Any) -> Part:
    name = type(struct).__name__
    values = {member.name: _copy_member(struct, member, system) for member in shown_members(name)}
    return Box(**values) if name == "mdg_box" else Part(**values)


def copy_box(address: int) -> Box:
    return Box(**vars(_copy_struct(types["mdg_box"].from_address(address), None)))


def term_numbers() -> dict[str, int]:
    terms = enumeration("term")
    return {name: number for name, number in terms.items() if number < terms["count"]}


def copy_system(address: int) -> System:
    struct = types["mdg_system"].from_address(address)
    if struct.size != ctypes.sizeof(struct):
        raise Error("libmdgauge was built from other headers than those beside this package; build it again")
    system = System(**vars(_copy_struct(struct, struct)), notes=[])
    vars(system).update(vars(system.state))
    system.omitted_terms = frozenset(name for name, bit in term_numbers().items() if struct.omitted_terms >> bit & 1)
    return system


def load(case: str | os.PathLike[str], **options: Any) -> System:
    """Reads a built-in case, a LAMMPS script or a GROMACS .mdp or .tpr.

    `options` are those of the command, such as `atoms=4096`, `var={"n": 8}`, `mdp={"rvdw": 1.2}` or `top="my.top"`.
    """
    request = Request(options)
    handle = ctypes.c_void_p()
    call("mdg_case_open", os.fsencode(case), ctypes.byref(request.struct), ctypes.byref(handle))
    try:
        system = copy_system(function("mdg_case_system")(handle))
    finally:
        function("mdg_case_close")(handle)
    system.notes = request.notes
    return system
