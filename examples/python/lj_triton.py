"""lj/cut of one type in Triton, beside the built-in kernel:

    mdgauge bench melt --backend gpu --backend lj_triton.py --precision mixed
"""
# mypy: disable-error-code="no-untyped-def, untyped-decorator"

from typing import Any

import torch
import triton
import triton.language as tl

import mdgauge


# A program takes BLOCK atoms, and goes through their rows of the list WIDTH entries at a time. Separations are taken
# in double precision, so that they do not depend on the size of the box. The rest is in single.
@triton.jit
def lennard_jones(position, first, partner, shift, parameters, force, energy, atoms,
                  BLOCK: tl.constexpr, WIDTH: tl.constexpr, WITH_ENERGY: tl.constexpr):
    epsilon, sigma2 = tl.load(parameters), tl.load(parameters + 1)
    cutoff2, offset = tl.load(parameters + 2), tl.load(parameters + 3)
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    real = i < atoms
    begin = tl.load(first + i, mask=real, other=0)
    length = (tl.load(first + i + 1, mask=real, other=0) - begin).to(tl.int32)
    x = tl.load(position + 3 * i, mask=real, other=0.0)[:, None]
    y = tl.load(position + 3 * i + 1, mask=real, other=0.0)[:, None]
    z = tl.load(position + 3 * i + 2, mask=real, other=0.0)[:, None]
    fx = tl.zeros((BLOCK, WIDTH), tl.float32)
    fy = tl.zeros((BLOCK, WIDTH), tl.float32)
    fz = tl.zeros((BLOCK, WIDTH), tl.float32)
    u = tl.zeros((BLOCK, WIDTH), tl.float32)
    for start in range(0, tl.max(length), WIDTH):
        column = start + tl.arange(0, WIDTH)[None, :]
        listed = column < length[:, None]
        j = tl.load(partner + 2 * (begin[:, None] + column), mask=listed, other=0)
        image = tl.load(partner + 2 * (begin[:, None] + column) + 1, mask=listed, other=0)
        dx = (x - tl.load(position + 3 * j) - tl.load(shift + 3 * image)).to(tl.float32)
        dy = (y - tl.load(position + 3 * j + 1) - tl.load(shift + 3 * image + 1)).to(tl.float32)
        dz = (z - tl.load(position + 3 * j + 2) - tl.load(shift + 3 * image + 2)).to(tl.float32)
        r2 = dx * dx + dy * dy + dz * dz
        inside = listed & (r2 < cutoff2)
        inverse = 1.0 / tl.where(inside, r2, 1.0)
        s2 = sigma2 * inverse
        s6 = s2 * s2 * s2
        f = tl.where(inside, 24.0 * epsilon * s6 * (2.0 * s6 - 1.0) * inverse, 0.0)
        fx += f * dx
        fy += f * dy
        fz += f * dz
        if WITH_ENERGY:
            u += tl.where(inside, 4.0 * epsilon * s6 * (s6 - 1.0) - offset, 0.0)
    tl.store(force + 3 * i, tl.sum(fx, 1), mask=real)
    tl.store(force + 3 * i + 1, tl.sum(fy, 1), mask=real)
    tl.store(force + 3 * i + 2, tl.sum(fz, 1), mask=real)
    if WITH_ENERGY:
        tl.store(energy + i, 0.5 * tl.sum(u, 1), mask=real)


class LennardJones(mdgauge.Kernel):
    terms = ["lj"]
    precisions = ["mixed"]
    device = "cuda"

    def __init__(self, system: mdgauge.System, options: mdgauge.Options) -> None:
        if not system.lj_cut or system.type_count > 1 or system.lj_cut.tail or system.special is not None:
            raise mdgauge.NotProvided("it computes only lj/cut of one type, without bonds or a tail correction")
        pair = system.lj_cut.pair[0, 0]
        self.parameters = [pair["epsilon"], pair["sigma"] ** 2, pair["cutoff"] ** 2, pair["offset"]]

    def set_list(self, neighbors: mdgauge.Neighbors, box: mdgauge.Box) -> None:
        self.first = torch.from_dlpack(neighbors.first)
        device, atoms = self.first.device, len(self.first) - 1
        # Each entry gets the number of its image in a table of shifts.
        image = torch.from_dlpack(neighbors.image).int()
        reach = int(image.abs().max()) if len(image) else 0
        side = torch.arange(-reach, reach + 1, dtype=torch.float64)
        self.shift = (torch.cartesian_prod(side, side, side) @ torch.tensor(box.edges)).to(device)
        a, b, c = (image + reach).unbind(dim=1)
        self.partner = torch.stack([torch.from_dlpack(neighbors.atom), (a * len(side) + b) * len(side) + c], dim=1)
        self.constants = torch.tensor(self.parameters, dtype=torch.float32, device=device)
        self.force = torch.empty((atoms, 3), dtype=torch.float32, device=device)
        self.energy = torch.empty(atoms, dtype=torch.float32, device=device)

    def forces(self, state: mdgauge.State, wanted: frozenset[str]) -> dict[str, Any]:
        atoms, block, with_energy = len(self.force), 8, bool(wanted & {"energy", "atom_energy"})
        lennard_jones[(triton.cdiv(atoms, block),)](
            torch.from_dlpack(state.position), self.first, self.partner, self.shift, self.constants, self.force,
            self.energy, atoms, BLOCK=block, WIDTH=32, WITH_ENERGY=with_energy)
        if not with_energy:
            return {"force": self.force}
        return {"force": self.force, "atom_energy": self.energy, "energy": self.energy.sum(dtype=torch.float64)}
