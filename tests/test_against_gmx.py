"""The reference against an installed double-precision GROMACS, on every atom."""

import math
import shutil
import sys
import unittest
from collections.abc import Sequence
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "datasets"))

from gromacs import forces_frame, forms_of
from regenerate import built_in_cases
from support.outside import Comparison, flat, tensor
from support.program import SKIPPED

ACCURACY = 2e-5


def relative_error(got: Sequence[float], expected: Sequence[float]) -> float:
    return math.dist(got, expected) / math.hypot(*expected)


class GromacsComparison(Comparison):
    def check(self, name: str, atoms: int, form: str | None = None) -> dict[str, float]:
        """Returns the relative errors."""
        (case,) = (case for case in built_in_cases() if (case.name, case.atoms) == (name, atoms))
        assert case.molecular
        variables = forms_of(name)[form] if form else {}
        frame = forces_frame("gmx_d", case.molecular.changed(variables), list(range(1, atoms + 1)))
        options = [word for key, value in variables.items() for word in ("--mdp", f"{key}={value}")]
        got = self.ask_reference("eval", name, "--atoms", atoms, *options)

        # Where the mesh has all of the dispersion, GROMACS lists a correction of zero.
        energies = {term: energy for term, energy in frame["terms"].items() if energy} | {"potential": frame["energy"]}
        self.assertEqual(got["energy"].keys(), energies.keys())
        errors = {term: relative_error([got["energy"][term]], [energy]) for term, energy in energies.items()}
        errors["force"] = relative_error(flat(got["forces"]), flat(atom["force"] for atom in frame["atoms"]))
        errors["virial"] = relative_error(flat(got["virial"]), tensor(frame["virial"]))
        for quantity, error in errors.items():
            self.assertLessEqual(error, ACCURACY, f"{quantity} of {name}, {form or 'as it is'}")
        return errors


class LiveGromacs(GromacsComparison):
    def test_every_bonded_term(self) -> None:
        self.check("rings", 189)

    def test_parameters_by_type(self) -> None:
        self.check("alkane", 364)

    def test_both_meshes_in_a_dodecahedron(self) -> None:
        self.check("mixture-dodecahedron", 203)

    def test_a_reaction_field_in_an_octahedron(self) -> None:
        self.check("mixture-octahedron", 203, "fswitch+rf")


def main() -> None:
    if not shutil.which("gmx_d"):
        print("skipped: gmx_d is not installed (Debian's package is gromacs)")
        sys.exit(SKIPPED)
    unittest.main()


if __name__ == "__main__":
    main()
