"""Runs on ASE atoms, whose potential only their calculator knows."""

import ctypes
import itertools
import json
import re
import sys
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from typing import Any

import numpy as np
from ase import Atoms, units
from ase.data import chemical_symbols

from ._calculator import Calculation, Frame
from ._faults import Guard
from ._headers import constants, types
from ._kernel import Kernel, Options, State
from ._library import Error, Keeper, Request, call, function, message
from ._plugin import Plugin
from ._result import Result, Verdict
from ._system import System
from ._worker import Worker, obstacle_to_fork

_VERDICTS: dict[int, Verdict] = {constants["MDG_PASS"]: "pass", constants["MDG_FAILED"]: "fail",
                                 constants["MDG_SKIP"]: "skip", constants["MDG_UNKNOWN"]: "unknown"}
_PICOSECOND = 1000 * units.fs


def _fit_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_+.-]", "_", name)[:63]


def _make_case(atoms: Atoms, frame: Frame, name: str, cutoff: float, time_step: float) -> ctypes.c_void_p:
    kept = Keeper()

    def address(values: Any, dtype: Any = np.float64) -> int:
        return kept.address(np.ctypeslib.as_ctypes(np.array(values, dtype, order="C")))

    elements, type_of_atom = np.unique(atoms.numbers, return_inverse=True)
    given = types["mdg_atoms"](count=len(atoms), cutoff=cutoff, time_step=time_step, name=_fit_name(name).encode())
    given.size = ctypes.sizeof(given)
    given.position = address(atoms.positions @ frame.axes.T)
    given.velocity = address(atoms.get_velocities() @ frame.axes.T * _PICOSECOND)
    given.mass = address(atoms.get_masses())
    given.type = address(type_of_atom, np.int32)
    given.type_names = kept.names(chemical_symbols[number] for number in elements)
    given.box.edges = np.ctypeslib.as_ctypes(np.ascontiguousarray(frame.edges))
    given.box.periodic = tuple(map(bool, atoms.pbc))
    case = ctypes.c_void_p()
    call("mdg_case_make", ctypes.byref(given), ctypes.byref(case))
    return case


def _fit_request(atoms: Atoms, request: Request) -> None:
    if atoms.constraints:
        kinds = ", ".join(sorted({type(each).__name__ for each in atoms.constraints}))
        request.notes.append(f"the atoms' constraints are ignored ({kinds}): the calculator alone is checked")
    if len(atoms) == 1 and atoms.pbc.any() and not (request.struct.replicate or request.struct.sizes.count):
        request.struct.replicate = 2
        request.notes.append("the one atom of a cell never has a force, so the cell is doubled along its periodic axes")


def _kernel_for(ask: Callable[..., Any], precision: str) -> type[Kernel]:
    numbers = itertools.count()

    class Calculator(Kernel):
        terms = features = ("opaque",)
        precisions = (precision,)

        def __init__(self, system: System, options: Options) -> None:
            self._number = next(numbers)
            self._original = system.original

        def forces(self, state: State, wanted: frozenset[str]) -> Mapping[str, Any]:
            results: Mapping[str, Any] = ask("__call__", self._number, self._original, state, wanted)
            return results

    return Calculator


def _connect(calculation: Calculation, isolate: bool | None, request: Request, stack: ExitStack) -> Callable[..., Any]:
    """The function that calls a method of the calculation, here or in a process of its own."""
    def ask(method: str, *arguments: object) -> Any:
        return getattr(calculation, method)(*arguments)

    obstacle = obstacle_to_fork() if isolate is None else None
    if obstacle:
        request.notes.append(f"{obstacle} does not survive a fork, so the calculator runs in this process, where its "
                             "crash or hang is not caught")
    if obstacle or isolate is False:
        stack.callback(calculation.reset)
        return ask
    worker = Worker(ask, request.struct.plugin_timeout)
    stack.callback(worker.close, 1)
    return worker


def _find_precision(ask: Callable[..., Any]) -> str:
    with suppress(Exception, SystemExit):  # the gates will meet the same fault, and report it
        return str(ask("precision"))
    return "double"


def _text(result: ctypes.c_void_p, form: str) -> str:
    text = ctypes.c_char_p()
    call("mdg_result_text", result, constants[form], ctypes.byref(text))
    return (text.value or b"").decode(errors="replace")


def _run(request: Request, guard: Guard, stack: ExitStack) -> Result:
    result, error = ctypes.c_void_p(), types["mdg_error"]()
    stack.callback(function("mdg_result_free"), result)
    with guard.interruptible():
        status = function("mdg_run")(ctypes.byref(request.struct), ctypes.byref(result), ctypes.byref(error))
    if not result or status not in (constants["MDG_OK"], constants["MDG_ERROR_UNAVAILABLE"]):
        raise Error(message(error))
    verdict = _VERDICTS[function("mdg_result_verdict")(result)]
    notes = list(dict.fromkeys(request.notes))
    return Result(verdict, json.loads(_text(result, "MDG_AS_JSON")), _text(result, "MDG_AS_TABLES"), notes)


def run_atoms(task: str, atoms: Atoms, progress: bool, options: dict[str, Any]) -> Result:
    if atoms.calc is None:
        raise Error("the atoms have no calculator; set `atoms.calc`")
    if not len(atoms):
        raise Error("there are no atoms")
    if options.get("shrink"):
        raise Error("`shrink` writes an engine's input, which ASE atoms do not have")
    frame = Frame(atoms)
    isolate, precision = options.pop("isolate", None), options.pop("precision", None)
    if precision not in (None, "mixed", "double"):
        raise Error(f"precision: '{precision}' is neither mixed nor double")
    name = options.pop("name", None) or atoms.get_chemical_formula(empirical=True)
    case = _make_case(atoms, frame, name, options.pop("cutoff", None) or 0, options.pop("time_step", None) or 0)
    with ExitStack() as stack:
        stack.callback(function("mdg_case_close"), case)
        request = Request(options, (lambda line: print(line, file=sys.stderr)) if progress else None)
        _fit_request(atoms, request)
        ask = _connect(Calculation(atoms, frame), isolate, request, stack)
        guard = Guard(prints_tracebacks=False)
        kind = _kernel_for(ask, precision or _find_precision(ask))
        plugin = Plugin(kind, _fit_name(type(atoms.calc).__name__), guard)
        request.struct.task = constants[f"MDG_{task.upper()}"]
        request.struct.own_case = case
        request.struct.plugin = plugin.entry
        return _run(request, guard, stack)
