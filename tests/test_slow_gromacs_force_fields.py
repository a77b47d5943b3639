"""The solvated peptide in every force field and water model of the current GROMACS."""

from test_gromacs_force_fields import ForceField
from test_gromacs_peptide import NPT

from support.engines import GMX, main


class Every(ForceField):
    def report(self, name: str, case: str = "run.mdp", **settings: object) -> None:
        check = self.agrees(NPT | settings, case)
        keys = ("value", "rms_error", "smallest_error_seen", "smallest_energy_error_seen", "smallest_virial_error_seen")
        print(name, case, "agrees:", *(f"{key} {check[key]:.1e}" for key in keys), flush=True)

    def test_each_water_model(self) -> None:
        fields = self.water_models()
        self.assertGreaterEqual(len(fields), 17)
        for field, waters in fields.items():
            for water in waters:
                with self.subTest(name := f"{field} {water}"):
                    self.prepare(field, water)
                    self.report(name)

    def test_restraints_and_virtual_hydrogens_as_a_tpr_too(self) -> None:
        for field, water, options in (("amber19sb", "opc", ()), ("amber99sb-ildn", "tip4pew", ("-vsite", "hydrogens")),
                                      ("charmm27", "tip5p", ("-vsite", "hydrogens")),
                                      ("gromos54a7", "spc", ("-heavyh",)),
                                      ("oplsaa", "tip4p", ("-vsite", "hydrogens"))):
            self.prepare(field, water, *options)
            for case in ("run.mdp", "run.tpr"):
                with self.subTest(name := " ".join((field, water, *options)), case=case):
                    self.report(name, case, define="-DPOSRES", constraints="all-bonds")


if __name__ == "__main__":
    main(GMX)
