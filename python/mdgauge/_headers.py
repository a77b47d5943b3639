"""The public headers as ctypes. They are read at import, so no layout is typed a second time.

This knows only the C that those headers use. A pointer is an address, unless it is a string.
"""

import ctypes
import re
from dataclasses import dataclass
from typing import Any

from ._home import HEADERS


@dataclass(frozen=True)
class Member:
    name: str
    base: str  # the C type, without const, stars and brackets
    stars: int


types: dict[str, Any] = {
    "void": None, "bool": ctypes.c_bool, "char": ctypes.c_char, "double": ctypes.c_double, "size_t": ctypes.c_size_t,
    "int8_t": ctypes.c_int8, "int32_t": ctypes.c_int32, "int64_t": ctypes.c_int64,
    "uint32_t": ctypes.c_uint32, "uint64_t": ctypes.c_uint64,
    "mdg_vec3": ctypes.c_double * 3, "mdg_mat3": ctypes.c_double * 3 * 3, "mdg_pair_visitor": ctypes.c_void_p,
}
members: dict[str, list[Member]] = {}
enums: dict[str, dict[str, int]] = {}
constants: dict[str, int] = {}
# Of each function by its name, and of each entry of a table as STRUCT.ENTRY.
prototypes: dict[str, Any] = {}

_QUALIFIERS = re.compile(r"\b(?:const|struct)\b")
_DECLARATION = re.compile(r"\b(?P<kind>enum|struct) \{(?P<body>[^{}]*)\} ?(?P<name>\w*);"
                          r"|^(?P<result>\w[\w ]*[ *])(?P<function>mdg_\w+)\((?P<arguments>[^()]*)\);", re.MULTILINE)


def _ctype(base: str, stars: int) -> Any:
    if stars == 0:
        return types[base]
    return ctypes.c_char_p if (base, stars) == ("char", 1) else ctypes.c_void_p


def _prototype(result: str, arguments: str) -> Any:
    declarations = [result, *(each for each in arguments.split(",") if each != "void")]
    words = [_QUALIFIERS.sub("", each).replace("*", " * ").split() for each in declarations]
    return ctypes.CFUNCTYPE(*(_ctype(each[0], each.count("*")) for each in words))


def _value(expression: str) -> int:
    number, _, shift = (part.strip() for part in expression.partition("<<"))
    return (constants[number] if number in constants else int(number, 0)) << int(shift or 0)


def _read_enum(name: str, body: str) -> None:
    values: dict[str, int] = {}
    value = -1
    for item in filter(str.strip, body.split(",")):
        constant, _, expression = (part.strip() for part in item.partition("="))
        value = _value(expression) if expression else value + 1
        values[constant] = constants[constant] = value
    if name:
        enums[name] = values
        types[name] = ctypes.c_int


def _read_declaration(struct: str, declaration: str) -> list[tuple[Member, Any]]:
    if entry := re.fullmatch(r"(.*)\(\*(\w+)\)\((.*)\)", declaration):
        prototypes[f"{struct}.{entry[2]}"] = _prototype(entry[1], entry[3])
        return [(Member(entry[2], "void", 1), ctypes.c_void_p)]
    base, declarators = _QUALIFIERS.sub("", declaration).split(maxsplit=1)
    found = []
    for declarator in declarators.split(","):
        name, *lengths = re.findall(r"\w+", declarator)
        member = Member(name, base, declarator.count("*"))
        ctype = _ctype(base, member.stars)
        for length in reversed(lengths):
            ctype = ctype * _value(length)
        found.append((member, ctype))
    return found


def _read_struct(name: str, body: str) -> None:
    declarations = [" ".join(each.split()) for each in body.split(";") if each.strip()]
    found = [pair for each in declarations for pair in _read_declaration(name, each)]
    members[name] = [member for member, _ in found]
    # Without slots, ctypes would accept a member that the header does not have.
    fields = [(member.name, ctype) for member, ctype in found]
    types[name] = type(name, (ctypes.Structure,), {"__slots__": (), "_fields_": fields})


def _read_header(name: str, seen: set[str]) -> None:
    if name in seen:
        return
    seen.add(name)
    text = re.sub(r"/\*.*?\*/", "", (HEADERS / name).read_text(encoding="utf-8"), flags=re.DOTALL)
    for included in re.findall(r'#include "mdgauge/(.*)"', text):
        _read_header(included, seen)
    constants.update((key, int(value)) for key, value in re.findall(r"(?m)^#define (\w+) (\d+)$", text))
    for found in _DECLARATION.finditer(text):
        if found["function"]:
            prototypes[found["function"]] = _prototype(found["result"], found["arguments"])
        elif found["kind"] == "enum":
            _read_enum(found["name"], found["body"])
        else:
            _read_struct(found["name"], found["body"])


_read_header("mdgauge.h", {"vector.h"})


def enumeration(name: str) -> dict[str, int]:
    """The values of the headers' enum `mdg_NAME`, by their names in lower case without the prefix.

    `enumeration("bonded_kind")["harmonic_bond"]` is MDG_HARMONIC_BOND, and `enumeration("term")["lj"]` MDG_TERM_LJ.
    """
    return {constant.lower().removeprefix("mdg_").removeprefix(f"{name}_"): value
            for constant, value in enums[f"mdg_{name}"].items()}
