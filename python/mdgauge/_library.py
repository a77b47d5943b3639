"""Calling libmdgauge, and making its requests."""

import ctypes
import functools
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from . import _home
from ._headers import constants, members, prototypes, types


class Error(Exception):
    """mdgauge could not do what was asked, as when the command exits with status 2 or 3. A failed gate is no error."""


@functools.cache
def function(name: str) -> Any:
    return prototypes[name]((name, ctypes.CDLL(str(_home.library()))))


def message(error: Any) -> str:
    return str(error.message.decode(errors="replace"))


def call(name: str, *arguments: object) -> None:
    """For a function whose last argument is an mdg_error."""
    error = types["mdg_error"]()
    if function(name)(*arguments, ctypes.byref(error)) != constants["MDG_OK"]:
        raise Error(message(error))


def text_of(value: object) -> str:
    return os.fsdecode(value) if isinstance(value, os.PathLike | bytes) else str(value)


def several(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | bytes) else [value]


class Keeper:
    """Owns what a struct points to."""

    def __init__(self) -> None:
        self._kept: list[object] = []

    def address(self, value: Any) -> int:
        self._kept.append(value)
        return ctypes.addressof(value)

    def array(self, item: Any, values: list[Any]) -> int:
        return self.address((item * len(values))(*values))

    def names(self, values: Iterable[object]) -> Any:
        words = [os.fsencode(text_of(value)) for value in values]
        return types["mdg_names"](self.array(ctypes.c_char_p, words), len(words))

    def settings(self, values: Mapping[str, object]) -> Any:
        pairs = [(key.encode(), os.fsencode(text_of(value))) for key, value in values.items()]
        return types["mdg_settings"](self.array(types["mdg_setting"], pairs), len(pairs))

    def callback(self, entry: str, body: Callable[..., object]) -> int | None:
        """`entry` is STRUCT.MEMBER."""
        pointer = prototypes[entry](body)
        self._kept.append(pointer)
        return ctypes.cast(pointer, ctypes.c_void_p).value


class Request(Keeper):
    """An mdg_request from keywords, which are named as the command's options are. Its log fills `notes`."""

    _MEMBERS = {"atoms": "sizes", "var": "variables", "mdp": "overrides", "set": "variants", "out": "out_file",
                "gate": "gates"}

    def __init__(self, options: Mapping[str, Any], progress: Callable[[str], object] | None = None) -> None:
        super().__init__()
        self.notes: list[str] = []
        self._progress = progress
        self.struct = types["mdg_request"]()
        function("mdg_default_request")(ctypes.byref(self.struct), ctypes.sizeof(self.struct))
        self.struct.log = self.address(types["mdg_log"](self.callback("mdg_log.write", self._write)))
        for option, value in options.items():
            if value is not None:
                self._set(option, value)

    def _write(self, _context: int, kind: int, line: bytes) -> None:
        if kind == constants["MDG_LOG_NOTE"]:
            self.notes.append(line.decode(errors="replace"))
        elif self._progress:
            self._progress(line.decode(errors="replace"))

    def _set(self, option: str, value: Any) -> None:
        name = self._MEMBERS.get(option, option)
        member = next((member for member in members["mdg_request"] if member.name == name), None)
        if not member or (member.stars and member.base != "char") or name in ("size", "task", "cases"):
            raise Error(f"there is no option '{option}'")
        if member.base == "char":
            value = os.fsencode(text_of(value))
        elif member.base == "mdg_names":
            value = self.names(several(value))
        elif member.base == "mdg_settings":
            value = self.settings(value)
        elif member.base == "mdg_counts":
            counts = several(value)
            value = types["mdg_counts"](self.array(ctypes.c_int64, counts), len(counts))
        setattr(self.struct, name, value)
