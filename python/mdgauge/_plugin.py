"""The tables of mdgauge/plugin.h for a Kernel."""

import ctypes
import itertools
import time
from collections.abc import Iterable, Mapping
from typing import Any

from numpy.typing import NDArray

from ._cuda import open_device
from ._dlpack import DeviceArray, to_host, wait_for
from ._faults import Fault, Guard
from ._headers import constants, enumeration, members, types
from ._kernel import Kernel, Neighbors, NotProvided, Options, State
from ._library import Keeper, several
from ._system import copy_box, copy_system, term_numbers, view

_OUTPUTS = [member.name for member in members["mdg_outputs"]]
_TERMS = term_numbers()
_PRECISIONS = enumeration("precision")
# These guard plug-ins from before their potentials, and there was no kernel in Python then.
_GIVEN_FEATURES = ("lj_cut", "eam", "tersoff")
_WARM_UP_CALLS = 4
_Outputs, _State = types["mdg_outputs"], types["mdg_state"]


def _bits(attribute: str, names: Iterable[str], known: Mapping[str, int]) -> int:
    for name in several(names):
        if name not in known:
            raise Fault(f"the kernel's `{attribute}` has '{name}', which is none of {', '.join(known)}")
    return sum({known[name] for name in several(names)})


def _read_options(address: int, kind: type[Kernel]) -> Options:
    given = types["mdg_options"].from_address(address)
    settings = {key: str(values[0]) for key, values in kind.variants.items()}
    for setting in (types["mdg_setting"] * given.setting_count).from_address(given.settings or 0):
        settings[setting.key.decode()] = setting.value.decode()
    precision = next(name for name, value in _PRECISIONS.items() if value == given.precision)
    return Options(precision, given.threads, given.device, settings)


def _store(name: str, value: Any, address: int, shape: tuple[int, ...]) -> None:
    """NumPy would broadcast a wrong shape, and drop an imaginary part."""
    values = to_host(value)
    if values.shape != shape and not (shape == () and values.size == 1):
        raise Fault(f"the kernel's `{name}` has the shape {values.shape}, not {shape}")
    if values.dtype.kind not in "fiu":
        raise Fault(f"the kernel's `{name}` holds {values.dtype}, not real numbers")
    view(address, ctypes.c_double, *shape)[...] = values.reshape(shape)


class _Instance:
    """A handle: one kernel and its state."""

    def __init__(self, kind: type[Kernel], system_address: int, options: Options) -> None:
        system = copy_system(system_address)
        self._count = count = system.atom_count
        self._shapes = {"force": (count, 3), "virial": (3, 3), "atom_energy": (count,), "atom_virial": (count, 3, 3)}
        self._shapes |= {"energy": ()} if system.orientation is None else {"energy": (), "torque": (count, 3)}
        self._for_steps = frozenset(self._shapes.keys() & {"force", "torque"})
        self._device = open_device(options.device) if kind.device == "cuda" else None
        orientation = None if system.orientation is None else self._lend(system.orientation)
        self._state = State(self._lend(system.position), system.box, orientation)
        if self._device:  # the positions before the latest, and room for those while the others stand in
            self._earlier, self._aside = self._lend(system.position), self._lend(system.position)
        self._is_warm = False
        self._timed: Mapping[str, Any] = {}
        self._kernel = kind(system, options)

    def _lend(self, values: NDArray[Any], earlier: Any = None) -> Any:
        """The kernel never gets the harness's own memory, which it could change or outlive."""
        if not self._device:
            return values.copy()
        if earlier is None:
            return DeviceArray(self._device, values)
        earlier.write(values)
        return earlier

    def set_state(self, box: int | None, address: int) -> None:
        given = _State.from_address(address)
        position, orientation = self._state.position, self._state.orientation
        if given.position:
            if self._device:
                self._earlier.copy_from(position)
            self._is_warm = False
            position = self._lend(view(given.position, ctypes.c_double, self._count, 3), position)
        if given.orientation:
            orientation = self._lend(view(given.orientation, ctypes.c_double, self._count, 4), orientation)
        self._state = State(position, copy_box(box) if box else self._state.box, orientation)

    def set_list(self, address: int) -> None:
        given = types["mdg_list"].from_address(address)
        first = view(given.first, ctypes.c_int64, self._count + 1)
        entries = view(given.neighbor, types["mdg_neighbor"], int(first[-1]))
        neighbors = Neighbors(self._lend(first), self._lend(entries["atom"]), self._lend(entries["image"]))
        self._kernel.set_list(neighbors, self._state.box)
        self._wait()

    def _wait(self) -> None:
        if self._device:
            self._device.wait()

    def _evaluate(self, wanted: frozenset[str]) -> Mapping[str, Any]:
        results: object = self._kernel.forces(self._state, wanted)
        if not isinstance(results, Mapping):
            raise Fault(f"the kernel's `forces` returned {type(results).__name__}, not a dict such as {{'force': f}}")
        for name in results:
            if name not in _OUTPUTS:
                raise Fault(f"the kernel's `forces` returned '{name}', which is none of {', '.join(_OUTPUTS)}")
        wait_for(results.get("force"))
        self._wait()
        missing = {name for name in wanted if results.get(name) is None}
        if missing & self._for_steps:
            raise Fault(f"the kernel's `forces` returned no '{min(missing & self._for_steps)}'")
        if missing:
            raise NotProvided(f"the kernel gives no {', '.join(sorted(missing))}")
        return results

    def _store_energy(self, energy: Any, address: int) -> None:
        terms = several(self._kernel.terms)
        if not isinstance(energy, Mapping) and len(terms) != 1:
            raise Fault("the kernel's `energy` must be a dict by term, unless its `terms` name just one")
        view(address, ctypes.c_double, constants["MDG_TERM_CAPACITY"])[:] = 0
        for term, value in energy.items() if isinstance(energy, Mapping) else [(terms[0], energy)]:
            _bits("energy", [term], _TERMS)
            _store("energy", value, address + _TERMS[term] * ctypes.sizeof(ctypes.c_double), ())

    def forces(self, address: int) -> None:
        outputs = _Outputs.from_address(address)
        wanted = frozenset(name for name in self._shapes if getattr(outputs, name))
        results = self._evaluate(wanted)
        for name in wanted - {"energy"}:
            _store(name, results[name], getattr(outputs, name), self._shapes[name])
        if outputs.energy:
            self._store_energy(results["energy"], outputs.energy)

    def list_kernels(self, kernels: int, count: int) -> None:
        (types["mdg_kernel"] * 1).from_address(kernels)[0] = types["mdg_kernel"](b"call", b"forces")
        ctypes.c_int32.from_address(count).value = 1

    def _warm_up(self) -> None:
        """Python's first call after other work takes several times as long. These calls get the earlier positions, so
        that the first one that is timed still has an input that the kernel has not seen."""
        position = self._state.position
        self._aside.copy_from(position)
        position.copy_from(self._earlier)
        try:
            for _ in range(_WARM_UP_CALLS):
                self._evaluate(self._for_steps)
        finally:
            position.copy_from(self._aside)
        self._is_warm = True

    def time_kernels(self, _chosen: int, repeats: int, seconds: int) -> None:
        """Each call ends when every stream is idle. Only the copy of the forces to the host is left out."""
        if not self._is_warm:
            self._warm_up()
        self._wait()
        begun = time.perf_counter()
        for _ in range(repeats):
            self._timed = self._evaluate(self._for_steps)
        ctypes.c_double.from_address(seconds).value = (time.perf_counter() - begun) / repeats

    def get_timed_forces(self, force: int, torque: int | None) -> None:
        _store("force", self._timed["force"], force, self._shapes["force"])
        if torque:
            _store("torque", self._timed["torque"], torque, self._shapes["torque"])


class Plugin(Keeper):
    """`entry` is the address of the mdg_plugin, which lasts as long as this."""

    def __init__(self, kind: type[Kernel], name: str, guard: Guard) -> None:
        super().__init__()
        if kind.device not in ("cpu", "cuda"):
            raise Fault(f"the kernel's `device` is '{kind.device}', which is neither cpu nor cuda")
        self._kind = kind
        self._guard = guard
        self._instances: dict[int, _Instance] = {}
        self._handles = itertools.count(1)
        takes_list = kind.set_list is not Kernel.set_list
        plugin = types["mdg_plugin"](version=constants["MDG_BACKEND_VERSION"])
        plugin.size = ctypes.sizeof(plugin)
        plugin.backend = self.address(self._make_backend(kind.name or name, takes_list))
        plugin.list = constants["MDG_HOST_LIST" if takes_list else "MDG_OWN_LIST"]
        plugin.terms = _bits("terms", kind.terms, {term: 1 << number for term, number in _TERMS.items()})
        plugin.features = _bits("features", [*several(kind.features), *_GIVEN_FEATURES], enumeration("feature"))
        if "opaque" in kind.features:
            plugin.terms = 0  # it is the only term, and its row is `forces`
        self.entry = self.address(plugin)

    def _make_backend(self, name: str, takes_list: bool) -> Any:
        kind = self._kind
        table = types["mdg_backend"](version=constants["MDG_BACKEND_VERSION"], name=name.encode())
        table.size = ctypes.sizeof(table)
        table.precisions = _bits("precisions", kind.precisions, _PRECISIONS)
        table.uses_gpu = kind.device == "cuda"
        variants = [(key.encode(), "|".join(map(str, values)).encode(), b"") for key, values in kind.variants.items()]
        table.variants = self.array(types["mdg_variant"], [*variants, ()])
        table.create = self.callback("mdg_backend.create", self._guard.wrap(self._create))
        table.destroy = self.callback("mdg_backend.destroy", self._instances.pop)
        entries = ["set_state", "forces", "set_list"] if takes_list else ["set_state", "forces"]
        if table.uses_gpu:
            table.describe_device = self.callback("mdg_backend.describe_device", self._guard.wrap(self._describe))
            entries += ["list_kernels", "time_kernels", "get_timed_forces"]
        for entry in entries:
            setattr(table, entry, self._forward(entry))
        return table

    def _forward(self, entry: str) -> int | None:
        method = getattr(_Instance, entry)
        body = self._guard.wrap(lambda handle, *arguments: method(self._instances[handle], *arguments))
        return self.callback(f"mdg_backend.{entry}", body)

    def _describe(self, options: int, device: int) -> None:
        open_device(_read_options(options, self._kind).device).describe(types["mdg_device"].from_address(device))

    def _create(self, system: int, options: int, handle: int) -> None:
        number = next(self._handles)
        self._instances[number] = _Instance(self._kind, system, _read_options(options, self._kind))
        ctypes.c_void_p.from_address(handle).value = number
