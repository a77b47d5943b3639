"""The reference against the current LAMMPS, on every atom of the multi-element triclinic cases."""

import sys
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "datasets"))

from regenerate import built_in_cases, run_lammps
from support.engines import LMP, main
from support.outside import Comparison, flat, tensor

STEPS = 50


def nearest_image(position: list[float], target: list[float], edges: list[list[float]]) -> list[float]:
    """The edges are lower triangular, so z settles the count of c, then y that of b."""
    for axis in (2, 1, 0):
        count = round((target[axis] - position[axis]) / edges[axis][axis])
        position = [x + count * edge for x, edge in zip(position, edges[axis])]
    return position


class LiveLammps(Comparison):
    def compare(self, got: Any, frame: Any) -> None:
        self.assertEqual(got["ids"], [atom["id"] for atom in frame["atoms"]])
        self.assert_results(got, frame["energy"], frame["virial"], [atom["force"] for atom in frame["atoms"]])

    def check(self, name: str, atoms: int) -> None:
        (case,) = (case for case in built_in_cases() if (case.name, case.atoms) == (name, atoms))
        start, end = run_lammps(LMP, case, list(range(1, atoms + 1)), STEPS)["frames"]
        arguments = [name, "--atoms", atoms]

        got = self.ask_reference("eval", *arguments, "--per-atom")
        self.compare(got, start)
        self.assert_agrees("atom energies", got["atom_energy"], [atom["energy"] for atom in start["atoms"]])
        virials = flat(tensor(atom["virial"]) for atom in start["atoms"])
        self.assert_agrees("atom virials", flat(map(flat, got["atom_virial"])), virials)

        got = self.ask_reference("simulate", *arguments, "--steps", STEPS, "--final-state")["final_state"]
        self.compare(got, end)
        self.assert_agrees("velocities", flat(got["velocities"]), flat(atom["velocity"] for atom in end["atoms"]))
        theirs = [atom["position"] for atom in end["atoms"]]
        ours = [nearest_image(here, there, got["box"]["edges"]) for here, there in zip(got["positions"], theirs)]
        self.assert_agrees("positions", flat(ours), flat(theirs))

    def test_alloy(self) -> None:
        self.check("alloy", 1008)

    def test_box_narrower_than_the_cut_off(self) -> None:
        self.check("narrow", 16)

    def test_null_types(self) -> None:
        self.check("null-types", 240)


if __name__ == "__main__":
    main(LMP)
