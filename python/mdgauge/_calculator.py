"""An ASE calculator as the harness sees it: in a lower triangular box, on atoms that it renumbers and repeats."""

from contextlib import suppress
from typing import Any

import numpy as np
from ase import Atoms
from ase.calculators.calculator import PropertyNotImplementedError
from ase.geometry import complete_cell
from ase.stress import voigt_6_to_full_3x3_stress
from numpy.typing import NDArray

from ._dlpack import to_host
from ._kernel import NotProvided, State
from ._library import Error
from ._system import Floats

_OPTIONAL = {"atom_virial": "get_stresses", "virial": "get_stress", "atom_energy": "get_potential_energies"}


class Frame:
    """`vector @ axes` is a vector of the harness in the user's axes. For a left-handed cell it is a reflection."""

    def __init__(self, atoms: Atoms) -> None:
        cell = np.array(atoms.cell)
        self.has_edge = cell.any(axis=1)
        if not np.isfinite(cell).all() or np.linalg.matrix_rank(cell) < self.has_edge.sum():
            raise Error("the cell's edges must be finite and independent")
        if (atoms.pbc & ~self.has_edge).any():
            raise Error("the atoms are periodic along an axis on which their cell has no edge")
        q, r = np.linalg.qr(complete_cell(cell).T)
        signs = np.sign(np.diag(r))
        self.edges: Floats = np.tril(r.T * signs)
        self.axes: Floats = (q * signs).T


class Calculation:
    """One calculator serves every instance, and is reset when it turns to another."""

    def __init__(self, atoms: Atoms, frame: Frame) -> None:
        self._calculator = atoms.calc
        self._template = atoms.copy()
        del self._template.constraints
        self._template.arrays.pop("momenta", None)
        self._frame = frame
        self._instance = -1
        self._atoms = self._template
        self._has_free_energy = "free_energy" in getattr(atoms.calc, "implemented_properties", ())

    def reset(self) -> None:
        if hasattr(self._calculator, "reset"):
            self._calculator.reset()

    def _turn_to(self, instance: int, original: NDArray[np.int64]) -> None:
        info = self._template.info
        has_totals = np.any(info.get("charge", 0)) or np.any(np.greater(info.get("spin", 0), 1))
        if has_totals and len(original) != len(self._template):
            raise NotProvided("the total charge and spin in the atoms' `info` hold only for all of them, once")
        self._atoms = self._template[original]
        self._instance = instance
        self.reset()

    def _get(self, method: str, **keywords: bool) -> NDArray[Any]:
        return to_host(getattr(self._calculator, method)(self._atoms, **keywords))

    def _energy(self) -> NDArray[Any]:
        """With smearing the forces belong to `free_energy`, and not to `energy`."""
        if self._has_free_energy:
            with suppress(PropertyNotImplementedError):
                return self._get("get_potential_energy", force_consistent=True)
            self._has_free_energy = False
        return self._get("get_potential_energy")

    def _optional(self, output: str) -> NDArray[Any] | None:
        is_virial = "virial" in output
        has_volume = self._atoms.pbc.any() and self._frame.has_edge.all()
        if hasattr(self._calculator, _OPTIONAL[output]) and (has_volume or not is_virial):
            with suppress(NotImplementedError):
                value = self._get(_OPTIONAL[output])
                return self._virial(value) if is_virial else value
        return None

    def _virial(self, stress: NDArray[Any]) -> Floats:
        """ASE's stress is dE/dstrain over the volume, and per atom it is that atom's share."""
        full = voigt_6_to_full_3x3_stress(stress) if stress.shape[-1] == 6 else stress
        virial: Floats = -self._atoms.get_volume() * (self._frame.axes @ full @ self._frame.axes.T)
        return virial

    def __call__(self, instance: int, original: NDArray[np.int64], state: State,
                 wanted: frozenset[str]) -> dict[str, Any]:
        if instance != self._instance:
            self._turn_to(instance, original)
        axes = self._frame.axes
        self._atoms.set_cell((state.box.edges @ axes) * self._frame.has_edge[:, None])
        self._atoms.pbc = state.box.periodic
        self._atoms.positions = state.position @ axes
        # A calculator may compute only what it is asked for, so that which needs most goes first.
        results = {output: self._optional(output) for output in _OPTIONAL if output in wanted}
        if "force" in wanted:
            forces = self._get("get_forces")
            results["force"] = forces @ axes.T if forces.shape == state.position.shape else forces
        if "energy" in wanted:
            results["energy"] = self._energy()
        return results

    def precision(self) -> str:
        """Results in single precision are still that after a cast to double. No force is zero by symmetry here."""
        self._turn_to(-1, np.arange(len(self._template)))
        if len(self._atoms) == 1:
            self._atoms *= 1 + self._atoms.pbc
        self._atoms.rattle(0.01)
        forces = self._get("get_forces")
        return "mixed" if forces.any() and (forces.astype(np.float32) == forces).all() else "double"
