"""The solvated peptide in each force field and water model that GROMACS has, and through the stages of a tutorial."""

from collections.abc import Mapping

from test_against_gmx import main
from test_gromacs_peptide import FORCE_SWITCH, MINIMISE, NPT, NVT, PRODUCTION, Peptide

FAMILIES = {"amber99sb-ildn": "tip3p", "charmm27": "tip3p", "gromos54a7": "spc", "oplsaa": "spce"}
STAGES = {"em": MINIMISE, "nvt": NVT, "npt": NPT, "md": PRODUCTION, "force-switch": FORCE_SWITCH,
          "-DFLEXIBLE": MINIMISE | {"define": "-DFLEXIBLE"}, "all-bonds": NVT | {"constraints": "all-bonds"}}


class EveryForceField(Peptide):
    def agrees(self, name: str, settings: Mapping[str, object]) -> None:
        print(name, "agrees:", *(f"{what} {size:.1e}" for what, size in self.compare(settings).items()), flush=True)

    def lacks(self, name: str, what: str, settings: Mapping[str, object]) -> None:
        self.assert_lacks(what, settings)
        print(name, "is refused:", what, flush=True)

    def test_each_water_model(self) -> None:
        fields = self.water_models()
        self.assertGreaterEqual(len(fields), 15)
        for field, waters in fields.items():
            for water in waters:
                with self.subTest(name := f"{field} {water}"):
                    self.prepare(field, water)
                    self.agrees(name, NVT)

    def test_stages(self) -> None:
        for field, water in FAMILIES.items():
            self.prepare(field, water)
            for stage, settings in STAGES.items():
                with self.subTest(name := f"{field} {water} {stage}"):
                    self.agrees(name, settings)
            for macro in ("-DPOSRES", "-DPOSRES_WATER"):
                with self.subTest(name := f"{field} {water} {macro}"):
                    self.agrees(name, NVT | {"define": macro})

    def test_options_of_pdb2gmx(self) -> None:
        for field, water in FAMILIES.items():
            with self.subTest(name := f"{field} {water} -heavyh"):
                self.prepare(field, water, "-heavyh")
                self.agrees(name, NVT)


if __name__ == "__main__":
    main()
