"""A solvated peptide in the force fields of the current GROMACS has its energy terms, forces and virial."""

from collections.abc import Mapping
from typing import Any

from test_gromacs_peptide import NPT, Peptide

from support.engines import GMX, main
from support.mdp import write_mdp

# What the `forces` gate allows mixed precision. The limits of `verify` are wider, since they hold anywhere in space.
RMS_ERROR = 5e-5


class ForceField(Peptide):
    program = GMX
    solvation = ("-shell", 0.4)  # the peptide needs a box that is larger than the cut-off does

    def agrees(self, settings: Mapping[str, object], case: str = "run.mdp") -> Any:
        self.environment["OMP_NUM_THREADS"] = "1"
        write_mdp(self.folder / "run.mdp", settings)
        if case == "run.tpr":
            self.gmx("grompp", "-f", "run.mdp", "-r", "conf.gro", "-o", case, "-maxwarn", 2)
        (check,) = self.json("verify", case, "--gmx", GMX)["checks"]
        self.assertLess(check["rms_error"], RMS_ERROR)
        self.assertLess(check["smallest_energy_error_seen"], 1e-3)
        self.assertLess(check["smallest_virial_error_seen"], 1e-2)
        return check


class Newest(ForceField):
    def test_maps_by_residue_in_four_site_water(self) -> None:
        self.prepare("amber19sb", "opc")
        self.agrees(NPT | {"define": "-DPOSRES"})


if __name__ == "__main__":
    main(GMX)
