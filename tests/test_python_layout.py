"""The package reads the headers as the compiler does, and gives each case whole as arrays."""

import ctypes
import os
import subprocess
import unittest

import numpy as np

import mdgauge
from mdgauge import _headers, _system
from support.program import SOURCE, ProgramTest


class Layout(ProgramTest):
    def test_the_compiler_agrees_on_every_offset_size_and_constant(self) -> None:
        claims = [f"{name} == {value}" for name, value in _headers.constants.items()]
        for struct, members in _headers.members.items():
            kind = _headers.types[struct]
            claims.append(f"sizeof({struct}) == {ctypes.sizeof(kind)}")
            for member in members:
                field = getattr(kind, member.name)
                claims.append(f"offsetof({struct}, {member.name}) == {field.offset}")
                claims.append(f"sizeof((({struct} *)0)->{member.name}) == {field.size}")
        self.assertGreater(len(claims), 800)
        lines = [f'_Static_assert({claim}, "{claim}");\n' for claim in claims]
        source = "".join(["#include <stddef.h>\n#include <mdgauge/mdgauge.h>\n", *lines])
        done = subprocess.run([os.environ.get("CC", "cc"), "-fsyntax-only", "-I", SOURCE / "include", "-xc", "-"],
                              input=source, capture_output=True, encoding="utf-8", check=False)
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_every_array_of_a_system_has_a_length(self) -> None:
        structs = ["mdg_system"]
        for struct in structs:
            for member in _system.shown_members(struct):
                if member.base in _headers.members:
                    structs.append(member.base)
                if member.stars and (member.base, member.stars) != ("char", 1):
                    self.assertTrue(_system.shape_rule(struct, member),
                                    f"python/mdgauge/_system.py needs a rule for {struct}.{member.name}")
        self.assertIn("mdg_eam_table", structs)


class Loading(ProgramTest):
    def test_water_is_what_its_files_say(self) -> None:
        water = mdgauge.load(SOURCE / "datasets/ensemble/nvt.mdp", conf=SOURCE / "datasets/ensemble/conf.gro",
                             top=SOURCE / "datasets/ensemble/topol.top", mdp={"ref-t": 317})
        lines = (SOURCE / "datasets/ensemble/conf.gro").read_text(encoding="utf-8").splitlines()
        written = np.array([[float(line[at:at + 8]) for at in (20, 28, 36)] for line in lines[2:-1]])
        edges = np.array(lines[-1].split(), float)
        np.testing.assert_allclose(water.box.edges, np.diag(edges))
        apart = (water.position - written) / edges
        np.testing.assert_allclose(apart, apart.round(), atol=1e-12)
        self.assertEqual((water.units.name, water.coupling.group["temperature"][0], water.sw), ("gromacs", 317, None))
        self.assertEqual(water.nonbonded.lj.shape, (water.type_count, water.type_count))
        self.assertEqual(len(water.topology.exclusion), water.topology.exclusion_first[-1])
        self.assertAlmostEqual(water.charge.sum(), 0)

    def test_the_bonds_give_the_references_energy(self) -> None:
        rings = mdgauge.load("rings")
        bonded, edges = rings.topology.bonded, rings.box.edges
        bonds = bonded[bonded["kind"] == mdgauge.enumeration("bonded_kind")["harmonic_bond"]]
        quartic = bonded[bonded["kind"] == mdgauge.enumeration("bonded_kind")["quartic_bond"]]

        def lengths(terms: np.ndarray) -> np.ndarray:
            apart = (rings.position[terms["atom"][:, 0]] - rings.position[terms["atom"][:, 1]]) @ np.linalg.inv(edges)
            return np.linalg.norm((apart - apart.round()) @ edges, axis=1)

        energy = bonds["parameter"][:, 1] @ (lengths(bonds) - bonds["parameter"][:, 0]) ** 2 / 2
        energy += quartic["parameter"][:, 1] @ (lengths(quartic) ** 2 - quartic["parameter"][:, 0] ** 2) ** 2 / 4
        self.assertGreater(len(bonds), 0)
        self.assertAlmostEqual(energy / self.json("eval", "rings")["energy"]["bond"], 1)

    def test_every_built_in_case_loads(self) -> None:
        for case in self.json("list")["cases"]:
            with self.subTest(case["name"]):
                if case["name"].startswith("dhfr") and not os.environ.get("MDGAUGE_TRUTH"):
                    self.skipTest("MDGAUGE_TRUTH does not name a folder of outside answers")
                system = mdgauge.load(case["name"], atoms=1)
                self.assertEqual(system.position.shape, (system.atom_count, 3))
                for table in system.eam.table if system.eam else ():
                    self.assertEqual(table.value.shape, (table.count,))

    def test_bad_input_names_its_cause(self) -> None:
        with self.assertRaisesRegex(mdgauge.Error, "missing.mdp"):
            mdgauge.load(self.folder / "missing.mdp")
        with self.assertRaisesRegex(mdgauge.Error, "no option 'atom'"):
            mdgauge.load("melt", atom=500)


if __name__ == "__main__":
    unittest.main()
