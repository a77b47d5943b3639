"""lj/cut in NumPy, on the harness's list:  mdgauge bench melt --atoms 500 --backend lj_numpy.py"""

from typing import Any

import numpy as np

import mdgauge


class LennardJones(mdgauge.Kernel):
    terms = ["lj"]

    def __init__(self, system: mdgauge.System, options: mdgauge.Options) -> None:
        if not system.lj_cut or system.lj_cut.tail or system.special is not None or system.gayberne:
            raise mdgauge.NotProvided("it computes only lj/cut, without bonds or a tail correction")
        self.system = system

    def set_list(self, neighbors: mdgauge.Neighbors, box: mdgauge.Box) -> None:
        self.i = np.repeat(np.arange(self.system.atom_count), np.diff(neighbors.first))
        self.j = neighbors.atom
        self.shift = neighbors.image @ box.edges
        self.pair = self.system.lj_cut.pair[self.system.type[self.i], self.system.type[self.j]]

    def per_atom(self, values: Any) -> Any:
        sums = np.zeros((self.system.atom_count, *values.shape[1:]))
        np.add.at(sums, self.i, values)
        return sums

    def forces(self, state: mdgauge.State, wanted: frozenset[str]) -> dict[str, Any]:
        d = state.position[self.i] - state.position[self.j] - self.shift
        r2 = (d * d).sum(axis=1)
        inside = r2 < self.pair["cutoff"] ** 2
        s6 = (self.pair["sigma"] ** 2 / r2) ** 3
        force = (inside * 24 * self.pair["epsilon"] * s6 * (2 * s6 - 1) / r2)[:, None] * d
        if wanted == {"force"}:
            return {"force": self.per_atom(force)}
        # The list has each pair from both ends.
        energy = self.per_atom(inside * (4 * self.pair["epsilon"] * s6 * (s6 - 1) - self.pair["offset"]) / 2)
        virial = self.per_atom(d[:, :, None] * force[:, None, :] / 2)
        return {"force": self.per_atom(force), "energy": energy.sum(), "virial": virial.sum(axis=0),
                "atom_energy": energy, "atom_virial": virial}
