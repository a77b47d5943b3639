"""lj/cut in PyTorch on the GPU, beside the built-in kernel:

    mdgauge bench melt --backend gpu --backend lj_torch.py --precision mixed
"""

from typing import Any

import torch

import mdgauge


class LennardJones(mdgauge.Kernel):
    terms = ["lj"]
    precisions = ["mixed", "double"]
    device = "cuda"

    def __init__(self, system: mdgauge.System, options: mdgauge.Options) -> None:
        if not system.lj_cut or system.lj_cut.tail or system.special is not None or system.gayberne:
            raise mdgauge.NotProvided("it computes only lj/cut, without bonds or a tail correction")
        self.system = system
        self.real = torch.float32 if options.precision == "mixed" else torch.float64

    def set_list(self, neighbors: mdgauge.Neighbors, box: mdgauge.Box) -> None:
        self.i = torch.repeat_interleave(torch.from_dlpack(neighbors.first).diff())
        self.j = torch.from_dlpack(neighbors.atom).long()
        device = self.j.device
        self.shift = torch.from_dlpack(neighbors.image).double() @ torch.tensor(box.edges, device=device)
        kind, pair = torch.tensor(self.system.type, device=device).long(), self.system.lj_cut.pair
        self.epsilon, self.sigma, self.cutoff, self.offset = (
            torch.tensor(pair[name].tolist(), dtype=self.real, device=device)[kind[self.i], kind[self.j]]
            for name in ("epsilon", "sigma", "cutoff", "offset"))

    def per_atom(self, values: torch.Tensor) -> torch.Tensor:
        sums = values.new_zeros((self.system.atom_count, *values.shape[1:]), dtype=torch.float64)
        return sums.index_add_(0, self.i, values.double())

    def forces(self, state: mdgauge.State, wanted: frozenset[str]) -> dict[str, Any]:
        position = torch.from_dlpack(state.position)
        d = (position[self.i] - position[self.j] - self.shift).to(self.real)
        r2 = (d * d).sum(dim=1)
        inside = r2 < self.cutoff**2
        s6 = (self.sigma**2 / r2) ** 3
        force = (inside * 24 * self.epsilon * s6 * (2 * s6 - 1) / r2)[:, None] * d
        if wanted == {"force"}:
            return {"force": self.per_atom(force)}
        # The list has each pair from both ends.
        energy = self.per_atom(inside * (4 * self.epsilon * s6 * (s6 - 1) - self.offset) / 2)
        virial = self.per_atom(d[:, :, None] * force[:, None, :] / 2)
        return {"force": self.per_atom(force), "energy": energy.sum(), "virial": virial.sum(dim=0),
                "atom_energy": energy, "atom_virial": virial}
