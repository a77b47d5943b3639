"""Virtual sites and repartitioned masses against GROMACS: the current release, and gmx_d for its digits."""

import math
import re
import shutil
import struct
import subprocess
from typing import Any

from test_against_gmx import GromacsComparison, main

from support.engines import GMX, needs_gmx
from support.mdp import write_mdp
from support.program import SOURCE

SITES = SOURCE / "datasets/sites"
STILL = {"nsteps": 0, "nstxout": 1, "nstfout": 1, "continuation": "yes", "rcoulomb": 0.75, "rvdw": 0.75}

# Its sites' parameters are left out, in the ways that pdb2gmx never takes. Atom 11 is mirrored.
DERIVED = """[ defaults ]
1 2
[ atomtypes ]
C 12 -0.2 A 0.3 0.4
V 0 0.2 V 0.1 0.2
[ moleculetype ]
M 1
[ atoms ]
{atoms}
[ bonds ]
1 2 1 0.153 2e5
1 3 1 0.147 2e5
1 4 2 0.141 6e6
1 5 1 0.109 3e5
1 6 1 0.101 3e5
1 7 1 0.096 3e5
2 8 1 0.104 3e5
2 9 1 0.104 3e5
1 10 6 0.1 3e5
1 10 1 0.112 3e5
[ constraints ]
1 11 1 0.098
[ angles ]
2 1 3 1 111 400
2 1 4 2 107 400
5 1 2 1 108 300
5 1 3 1 110 300
5 1 4 1 112 300
6 1 2 1 121 300
6 1 3 1 116 300
7 1 2 1 109 300
7 1 3 1 106 300
8 2 1 1 118 300
9 2 1 1 123 300
10 1 2 1 104 300
10 1 3 1 113 300
10 1 4 1 109 300
11 1 2 1 100 300
11 1 3 1 117 300
[ dihedrals ]
8 2 1 3 9 20 5 2
8 2 1 3 4 20 5 2
9 2 1 4 1 30 4 3
1 2 3 6 2 10 100
[ virtual_sites3 ]
6 1 2 3 2
7 1 2 3 4
8 2 1 3 3
9 2 1 3 -3
11 1 2 3 -4
[ virtual_sites4 ]
5 1 2 3 4 1
10 1 2 3 4 2
[ exclusions ]
{exclusions}
[ system ]
derived
[ molecules ]
M 2
"""


class Engine(GromacsComparison):
    def gmx(self, program: str, *arguments: object) -> str:
        environment = self.environment | {"GMX_MAXBACKUP": "-1", "OMP_NUM_THREADS": "1", "GMX_DD_SINGLE_RANK": "0"}
        done = subprocess.run([program, *map(str, arguments)], cwd=self.folder, env=environment, capture_output=True,
                              text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stderr[-2000:])
        return done.stdout

    def prepare(self, program: str, **settings: object) -> None:
        write_mdp(self.folder / "run.mdp", STILL | settings)
        self.gmx(program, "grompp", "-f", "run.mdp", "-maxwarn", 5)

    def mdrun(self, program: str, *options: str) -> None:
        self.gmx(program, "mdrun", "-nt", 1, "-notunepme", "-noconfout", *options)

    def verify(self, *options: object, status: int = 0) -> Any:
        return self.json("verify", "run.mdp", "--forces", "traj.trr", *options, status=status)["checks"][0]

    def take_sites(self) -> None:
        shutil.copy(SITES / "sites.top", self.folder / "topol.top")
        shutil.copy(SITES / "sites.gro", self.folder / "conf.gro")

    def take_peptide(self, program: str, field: str, *options: str) -> None:
        peptide = SOURCE / "tests/data/peptide.gro"
        self.gmx(program, "pdb2gmx", "-f", peptide, "-o", "conf.gro", "-ff", field, "-water", "none", *options)

    def compare_in_double(self, **settings: object) -> None:
        """The energy shows a constant term that one of the two has removed."""
        self.prepare("gmx_d", **settings)
        self.mdrun("gmx_d", "-rerun", "conf.gro", "-rerunvsite")
        ours = self.ask_reference("eval", "run.mdp")
        count = 3 * len(ours["ids"])
        forces = struct.unpack(f">{count}d", (self.folder / "traj.trr").read_bytes()[-8 * count:])
        got = [number for force in ours["forces"] for number in force]
        self.assertLess(math.dist(got, forces), 1e-6 * math.hypot(*forces))
        self.assertAlmostEqual(ours["energy"]["potential"] / self.logged("Potential"), 1, delta=1e-5)

    def logged(self, name: str) -> float:
        """From the log's first table, whose columns are 15 wide."""
        lines = (self.folder / "md.log").read_text(encoding="utf-8").partition("Energies (kJ/mol)")[2].splitlines()
        row = next(n for n, line in enumerate(lines) if name in line)
        return float(lines[row + 1].split()[lines[row].index(name) // 15])


class InDouble(Engine):
    def test_every_construction(self) -> None:
        self.check("sites", 110)

    def test_derived_parameters(self) -> None:
        atoms = "\n".join(f"{n} {'C' if n < 5 else 'V'} 1 M A {n}" for n in range(1, 12))
        exclusions = "\n".join(" ".join(map(str, range(n, 12))) for n in range(1, 11))
        (self.folder / "topol.top").write_text(DERIVED.format(atoms=atoms, exclusions=exclusions), encoding="utf-8")
        places = [(0, 0, 0), (0.09, 0.08, 0.1), (0.08, -0.09, -0.08), (-0.08, 0.09, -0.07), *7 * [(0, 0, 0)]]
        lines = [f"{m + 1:5}M        A{1:5}" + "".join(f"{x + 0.27 * m:8.3f}" for x in place)
                 for m in range(2) for place in places]
        (self.folder / "conf.gro").write_text("\n".join(["derived", "22", *lines, "2 2 2", ""]), encoding="utf-8")
        self.compare_in_double()

    def test_hydrogens_as_sites(self) -> None:
        for field, constraints in (("amber99sb-ildn", "all-bonds"), ("charmm27", "h-bonds"), ("oplsaa", "none")):
            with self.subTest(field):
                self.take_peptide("gmx_d", field, "-vsite", "hydrogens")
                self.compare_in_double(constraints=constraints)


@needs_gmx
class Current(Engine):
    def test_a_run_is_verified_and_a_wrong_construction_is_not(self) -> None:
        self.take_sites()
        self.prepare(GMX, coulombtype="PME", nsteps=4)
        self.mdrun(GMX)
        self.assertEqual(self.verify()["frames"], 5)
        wrong = self.folder / "wrong.top"
        right = (SITES / "sites.top").read_text(encoding="utf-8")
        wrong.write_text(right.replace("-0.047", "-0.0472"), encoding="utf-8")
        self.assertIn("from where its parents put it", self.verify("--top", wrong, status=1)["reason"])

    def test_a_rerun_is_verified_with_its_sites_as_read_or_constructed(self) -> None:
        self.take_peptide(GMX, "amber99sb", "-vsite", "hydrogens")
        self.prepare(GMX, constraints="all-bonds")
        for options in ((), ("-rerunvsite",)):
            self.mdrun(GMX, "-rerun", "conf.gro", *options)
            notes = self.mdgauge("verify", "run.mdp", "--forces", "traj.trr").stderr
            self.assertEqual("virtual sites as they were read" in notes, not options)

    def test_masses_and_freedoms_give_the_same_steps(self) -> None:
        self.take_sites()
        self.prepare(GMX, mass_repartition_factor=1.7, nsteps=20, nstlog=20, nstcalcenergy=20, coulombtype="PME",
                     nstlist=1, verlet_buffer_tolerance=-1, rlist=0.8)
        self.assertRegex(self.gmx(GMX, "dump", "-s", "topol.tpr"), r"m= *3\.23")
        self.mdrun(GMX)
        log = (self.folder / "md.log").read_text(encoding="utf-8")
        (self.folder / "md.log").write_text(re.split(r"Step +Time\n +20 ", log)[1], encoding="utf-8")
        last = self.ask_reference("simulate", "run.mdp", "--steps", 20)["log"][-1]
        self.assertAlmostEqual(last["potential"], self.logged("Potential"), delta=0.01)
        self.assertAlmostEqual(last["temperature"], self.logged("Temperature"), delta=0.02)


if __name__ == "__main__":
    main()
