"""A solvated peptide, prepared with GROMACS's own tools, gives mdgauge and gmx_d the same terms, forces and virial."""

import math
import statistics
from collections.abc import Mapping
from pathlib import Path

from support.mdp import write_mdp
from support.outside import flat, tensor
from support.program import SOURCE
from test_against_gmx import main
from test_gromacs_engine import GromacsTest

from gromacs import Input, forces_frame  # found through the path that test_against_gmx sets

PEPTIDE = SOURCE / "tests" / "data" / "peptide.gro"
# GROMACS takes 1-4 pairs from cubic splines of spacing h = 0.0005 nm. For r^-12 their force is off by up to
# 0.008 * 13 * 14 * 15 (h / r)^3 of itself: 4e-7 at 0.2 nm, where a peptide has such pairs among its largest forces.
ACCURACY = 4e-7

# The stages of the usual tutorials, and what CHARMM's authors recommend.
MINIMISE: dict[str, object] = dict(integrator="steep", emtol=1000.0, emstep=0.01, nsteps=50000, nstlist=1,
                                   cutoff_scheme="Verlet", ns_type="grid", coulombtype="PME", rcoulomb=1.0, rvdw=1.0,
                                   pbc="xyz")
NVT = MINIMISE | dict(title="NVT", integrator="md", dt=0.002, nstxout=500, nstvout=500, nstenergy=500, nstlog=500,
                      continuation="no", constraint_algorithm="lincs", constraints="h-bonds", lincs_iter=1,
                      lincs_order=4, nstlist=10, DispCorr="EnerPres", pme_order=4, fourierspacing=0.16,
                      tcoupl="V-rescale", tc_grps="Protein Non-Protein", tau_t="0.1 0.1", ref_t="300 300", pcoupl="no",
                      gen_vel="yes", gen_temp=300, gen_seed=-1)
NPT = NVT | dict(continuation="yes", gen_vel="no", pcoupl="Parrinello-Rahman", pcoupltype="isotropic", tau_p=2.0,
                 ref_p=1.0, compressibility=4.5e-5, refcoord_scaling="com")
PRODUCTION = NPT | dict(nstxout=0, nstvout=0, nstxout_compressed=5000, compressed_x_grps="System", pcoupl="C-rescale",
                        tc_grps="Protein Water_and_ions")
FORCE_SWITCH = NVT | dict(vdwtype="cutoff", vdw_modifier="force-switch", rlist=1.2, rvdw=1.2, rvdw_switch=1.0,
                          rcoulomb=1.2, DispCorr="no")


class Peptide(GromacsTest):
    solvation: tuple[object, ...] = ()  # options of gmx solvate

    def water_models(self) -> dict[str, list[str]]:
        """Those that each installed force field offers, in the order of pdb2gmx's menu."""
        prefix = next(line for line in self.gmx("-version").splitlines() if line.startswith("Data prefix:"))
        menus = sorted(Path(prefix.partition(":")[2].strip(), "share", "gromacs", "top").glob("*.ff/watermodels.dat"))
        return {menu.parent.stem: [line.split()[0] for line in menu.read_text(encoding="utf-8").splitlines()]
                for menu in menus}

    def prepare(self, field: str, water: str, *options: str) -> None:
        """Leaves conf.gro and topol.top, in a dodecahedron of salt water."""
        solvent = "tip4p" if water == "opc" else next((box for box in ("tip4p", "tip5p") if water.startswith(box)), "spc216")
        choice = self.water_models()[field].index(water) + 1
        self.gmx("pdb2gmx", "-f", PEPTIDE, "-o", "dry.gro", "-ff", field, *options, typing=f"{choice}\n")
        self.gmx("solvate", "-cp", "dry.gro", "-cs", solvent, "-o", "wet.gro", "-p", *self.solvation)
        write_mdp(self.folder / "ions.mdp", {"integrator": "steep"})
        self.gmx("grompp", "-f", "ions.mdp", "-c", "wet.gro", "-maxwarn", 2)
        self.gmx("genion", "-p", "-o", "conf.gro", "-neutral", "-conc", 0.15, "-seed", 1, "-rmin", 0.3, typing="SOL\n")

    def write_points(self) -> None:
        """Of position restraints, where both programs find them, and a little off the atoms."""
        title, count, *atoms, box = (self.folder / "conf.gro").read_text(encoding="utf-8").splitlines()
        lines = [atom[:20] + "".join(f"{float(atom[at:at + 8]) + 0.03 * math.sin(n + at):10.5f}" for at in (20, 28, 36))
                 for n, atom in enumerate(atoms)]
        (self.folder / "run-restraints.gro").write_text("\n".join([title, count, *lines, box, ""]), encoding="utf-8")

    def compare(self, settings: Mapping[str, object]) -> dict[str, float]:
        """Returns the worst differences: of an energy term, of an atom's force and of the virial, each relative."""
        mdp = write_mdp(self.folder / "run.mdp", settings)
        if "POSRES" in str(settings.get("define")):
            self.write_points()
        ours = self.json("eval", mdp, "--backend", "ref")
        self.gmx("grompp", "-f", mdp, "-r", "conf.gro", "-pp", "whole.top", "-maxwarn", 2)
        still = {"integrator": "md", "pcoupl": "no", "define": ""}
        case = Input(mdp, self.folder / "conf.gro", self.folder / "whole.top", still)
        theirs = forces_frame("gmx_d", case, ours["ids"])

        terms = theirs["terms"]
        self.assertEqual(ours["energy"].keys(), {"potential", *terms})
        # The terms may cancel in their sum, and so may the forces on an atom.
        self.assertAlmostEqual(ours["energy"]["potential"], theirs["energy"],
                               delta=ACCURACY * sum(map(abs, terms.values())))
        forces = [atom["force"] for atom in theirs["atoms"]]
        usual = statistics.median(math.hypot(*force) for force in forces)
        worst = max(math.dist(got, force) / max(usual, math.hypot(*force))
                    for got, force in zip(ours["forces"], forces, strict=True))
        self.assertLessEqual(worst, ACCURACY, "forces")
        # GROMACS's virial has position restraints only on its diagonal.
        elements = slice(None, None, 4 if "position_restraint" in terms else 1)
        virials = flat(ours["virial"])[elements], tensor(theirs["virial"])[elements]
        return {"term": max(self.assert_near(term, [ours["energy"][term]], [terms[term]], ACCURACY) for term in terms),
                "force": worst,
                "virial": self.assert_near("virial", *virials, ACCURACY)}

    def assert_lacks(self, what: str, settings: Mapping[str, object]) -> None:
        self.refused("eval", write_mdp(self.folder / "run.mdp", settings), saying=what)


class EachFamily(Peptide):
    def test_charmm_with_cmap_and_a_force_switch(self) -> None:
        self.prepare("charmm27", "tips3p")
        self.compare(FORCE_SWITCH | {"define": "-DPOSRES"})
        self.assertIn("cmap", self.json("eval", "run.mdp")["energy"])

    def test_gromos_with_parameters_in_macros(self) -> None:
        self.prepare("gromos54a7", "spc")
        self.compare(MINIMISE)

    def test_amber_with_four_site_water(self) -> None:
        self.prepare("amber99sb-ildn", "tip4pew")
        self.compare(NVT)


if __name__ == "__main__":
    main()
