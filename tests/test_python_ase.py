"""ASE atoms through the gates: sound calculators pass, and each fault that people make fails its check."""

import copy
import ctypes
import os
import signal
import subprocess
import sys
import time
import unittest
from collections.abc import Callable
from typing import Any
from unittest import mock

import numpy as np
import torch
from ase import Atoms
from ase.build import bulk, fcc111
from ase.calculators.calculator import Calculator, all_changes
from ase.calculators.emt import EMT
from ase.calculators.lj import LennardJones
from ase.cluster import Icosahedron
from ase.constraints import FixAtoms
from ase.neighborlist import NeighborList, neighbor_list

import mdgauge
from support.pages import blocks
from support.program import SOURCE, ProgramTest
from support.python import must_pass


def lennard_jones(kind: type = LennardJones) -> Calculator:
    return kind(sigma=2.3, epsilon=0.4, rc=4.6, ro=3.6, smooth=True)


def alloy(calculator: Calculator) -> Atoms:
    atoms = bulk("Cu", cubic=True, a=3.7)
    atoms.symbols[0] = "Au"
    atoms.calc = calculator
    return atoms


def altered(kind: type, change: Callable[[Any], object]) -> type:
    class Altered(kind):
        def calculate(self, *arguments: Any, **keywords: Any) -> None:
            super().calculate(*arguments, **keywords)
            change(self)
    return Altered


class Gated(ProgramTest):
    def assert_outcome(self, result: mdgauge.Result, check: str, status: str, saying: str = "") -> None:
        """`check` is GATE or GATE/PART."""
        gate, *part = check.split("/")
        found = [each for each in result.checks if each.gate == gate and each.name.split("/")[4:] == part]
        self.assertEqual([each.status for each in found], [status], result)
        self.assertIn(saying, found[0].reason + found[0].finding)
        if status == "fail":
            self.assertFalse(result.passed or result)


class Sound(Gated):
    def test_emt_and_lennard_jones_pass_every_gate(self) -> None:
        for calculator in EMT(), lennard_jones():
            result = must_pass(alloy(calculator))
            for check in "forces", "forces/sums", "gradient", "gradient/virial", "invariance", "energy", "continuity":
                self.assert_outcome(result, check, "pass")

    def test_the_readmes_example_runs(self) -> None:
        (example,) = [block.text for block in blocks(SOURCE / "README.md") if block.language == "python"]
        names: dict[str, Any] = {}
        exec(example, names)
        self.assertTrue(names["result"].passed)

    def test_any_cell_will_do_and_the_calculator_gets_it_as_it_was_given(self) -> None:
        left_handed = bulk("Cu").repeat((2, 1, 1))
        left_handed.set_cell(left_handed.cell[[1, 0, 2]])
        left_handed.rotate(40, (1, 2, 3), rotate_cell=True)
        wire = Atoms("Cu2", [(0, 0, 0), (1.2, 1.9, 0.4)], cell=[(0, 0, 0), (0, 0, 0), (2.5, 0.3, 0)], pbc=(0, 0, 1))
        for atoms, has_stress in ((left_handed, True), (fcc111("Cu", (1, 1, 3), vacuum=4), True),
                                  (fcc111("Cu", (1, 1, 3)), False), (wire, False), (Icosahedron("Cu", 2), False)):
            with self.subTest(str(atoms)):
                cells: list[Any] = []
                atoms.calc = lennard_jones(altered(LennardJones, lambda own, to=cells: to.append(own.atoms.cell[:])))
                result = must_pass(atoms, ["gradient", "invariance"], isolate=False, precision="double")
                self.assert_outcome(result, "gradient/virial", "pass" if has_stress else "skip")
                np.testing.assert_allclose(cells[0], atoms.cell, atol=1e-12)

    def test_a_stress_that_is_not_implemented_is_skipped(self) -> None:
        class NoStress(EMT):
            def get_stress(self, atoms: Atoms) -> None:
                raise NotImplementedError

        result = mdgauge.check(alloy(NoStress()), ["gradient"])
        self.assert_outcome(result, "gradient", "pass")
        self.assert_outcome(result, "gradient/virial", "skip", "no virial")

    def test_a_cell_of_one_atom_is_doubled(self) -> None:
        atoms = bulk("Cu")
        atoms.calc = EMT()
        self.assertEqual(must_pass(atoms, "gradient").checks[0].name, "Cu-8/gradient/EMT/double")

    def test_the_atoms_stay_as_they_were_and_constraints_are_ignored(self) -> None:
        for isolate in True, False:
            atoms = alloy(lennard_jones())
            atoms.rattle(0.05)
            atoms.set_constraint(FixAtoms([0, 1]))
            before, forces = copy.deepcopy(atoms), atoms.get_forces()
            result = must_pass(atoms, "gradient", isolate=isolate)
            self.assertIn("constraints are ignored (FixAtoms)", str(result))
            self.assertEqual((atoms, len(atoms.constraints)), (before, 1))
            np.testing.assert_allclose(atoms.get_forces(), forces, atol=1e-12)

    def test_what_passed_is_timed_and_shows_in_a_notebook(self) -> None:
        result = mdgauge.bench(alloy(lennard_jones()), ["forces", "gradient", "energy"], time_limit=0.05)
        self.assertGreater(result.times["AuCu3-4/forces/LennardJones/double"], 0)
        page = result._repr_html_()
        self.assertRegex(page, r'(?s)<img alt="[^"]+" src="data:image/svg.*<table.*LennardJones')
        self.assertNotRegex(page, "<style|<a |<body")


class Springs(Calculator):
    """Forces and two energies, and nothing else. Each atom's stiffness is in an array of the user's."""

    implemented_properties = ["energy", "free_energy", "forces"]

    def calculate(self, atoms: Atoms, properties: Any = None, system_changes: Any = all_changes) -> None:
        super().calculate(atoms, properties, system_changes)
        i, j, r, d = neighbor_list("ijdD", atoms, 3.2)
        k = atoms.arrays["stiffness"][i] * atoms.get_initial_charges()[j] * atoms.info["scale"]
        forces = np.zeros((len(atoms), 3))
        np.add.at(forces, j, (4 * k * (3.2 - r) ** 3 / r)[:, None] * d)
        np.add.at(forces, i, -(4 * k * (3.2 - r) ** 3 / r)[:, None] * d)
        energy = k @ (3.2 - r) ** 4
        self.results = {"free_energy": energy, "energy": 1.1 * energy, "forces": forces}


class Model(Calculator):
    """A network on each atom's radial descriptors, and a repulsion, in single precision."""

    implemented_properties = ["energy", "forces", "stress"]

    def __init__(self, detached: bool) -> None:
        super().__init__()
        torch.manual_seed(3)
        self.network = torch.nn.Sequential(torch.nn.Linear(6, 16), torch.nn.Tanh(), torch.nn.Linear(16, 1))
        self.detached = detached

    def calculate(self, atoms: Atoms, properties: Any = None, system_changes: Any = all_changes) -> None:
        super().calculate(atoms, properties, system_changes)
        i, j, images = map(torch.tensor, neighbor_list("ijS", atoms, 4.0))
        x = torch.tensor(atoms.positions, dtype=torch.float32, requires_grad=True)
        strain = torch.zeros(3, 3, requires_grad=True)
        d = x[j] - x[i] + images.float() @ torch.tensor(atoms.cell[:], dtype=torch.float32)
        r = (d + d @ strain).norm(dim=1)
        envelope = (1 - (r / 4) ** 2) ** 3
        basis = envelope[:, None] * torch.exp(-2 * (r[:, None] - torch.linspace(1.5, 4, 6)) ** 2)
        repulsion = (envelope * torch.exp(-r)).sum()
        energy = self.network(torch.zeros(len(atoms), 6).index_add(0, i, basis)).sum()
        energy = energy + (repulsion.detach() if self.detached else repulsion)
        gradient, virial = torch.autograd.grad(energy, (x, strain))
        self.results = {"energy": energy.item(), "forces": -gradient.numpy(),
                        "stress": virial.numpy() / atoms.get_volume()}


class OwnCalculators(Gated):
    def test_free_energy_decides_and_arrays_follow_their_atoms(self) -> None:
        atoms = alloy(Springs())
        atoms.new_array("stiffness", np.array([1.0, 2.0, 3.5, 0.7]))
        atoms.set_initial_charges([0.3, 1.1, 0.8, 2.0])
        atoms.info["scale"] = 0.5
        result = must_pass(atoms, ["forces", "gradient", "invariance"])
        self.assert_outcome(result, "gradient/virial", "skip", "no virial")
        self.assert_outcome(result, "forces/sums", "skip", "per atom")
        (invariance,) = [check for check in result.checks if check.gate == "invariance"]
        self.assertLessEqual({"renumbering", "replication"}, set(invariance.details["tried"]))

    def test_a_model_in_single_precision_passes_unless_a_term_is_detached(self) -> None:
        torch.set_num_threads(2)
        self.addCleanup(torch.set_num_threads, 1)
        torch.ones(1 << 20).exp()  # OpenMP now has a team, which a fork loses
        sound = must_pass(alloy(Model(detached=False)), cutoff=4, plugin_timeout=60)
        self.assertTrue(sound.checks[0].name.endswith("/Model/mixed"))
        self.assert_outcome(mdgauge.check(alloy(Model(detached=True)), "gradient"), "gradient", "fail", "slope")


class Faults(Gated):
    def with_each(self, change: Callable[[Any], object]) -> list[Atoms]:
        return [alloy(altered(EMT, change)()), alloy(lennard_jones(altered(LennardJones, change)))]

    def test_a_flipped_stress_fails(self) -> None:
        for atoms in self.with_each(lambda own: own.results.update(stress=-own.results["stress"])):
            result = mdgauge.check(atoms, ["gradient"])
            self.assert_outcome(result, "gradient", "pass")
            self.assert_outcome(result, "gradient/virial", "fail", "sign")
            self.assertNotIn("mdgauge check", str(result))

    def test_one_elements_forces_off_by_two_in_a_thousand_fail(self) -> None:
        def change(own: Any) -> None:
            own.results["forces"] = own.results["forces"] * np.where(own.atoms.symbols == "Au", 1.002, 1)[:, None]

        for atoms in self.with_each(change):
            self.assert_outcome(mdgauge.check(atoms, ["gradient"]), "gradient", "fail", "Au")

    def test_a_list_that_misses_an_image_fails(self) -> None:
        whole = NeighborList.get_neighbors

        def lacking(own: NeighborList, atom: int) -> Any:
            partners, images = whole(own, atom)
            kept = ~((images == (1, 1, 0)).all(axis=1) | (images == (-1, -1, 0)).all(axis=1))
            return partners[kept], images[kept]

        with mock.patch.object(NeighborList, "get_neighbors", lacking):
            for calculator in EMT(), lennard_jones():
                self.assert_outcome(mdgauge.check(alloy(calculator), ["invariance"]), "invariance", "fail", "after")

    def test_trouble_fails_one_check_with_its_cause_and_the_run_goes_on(self) -> None:
        def throw(_: Any) -> None:
            try:
                {}["width"]
            except KeyError as cause:
                raise ValueError("no such model") from cause

        for trouble, saying in ((throw, "ValueError: no such model (test_python_ase.py:"),
                                (throw, "in throw), caused by KeyError: 'width'"),
                                (lambda _: ctypes.string_at(0), "crashed with signal 11"),
                                (lambda _: os._exit(3), "exited with status 3"),
                                (lambda _: sys.exit(0), "SystemExit"),
                                (lambda _: time.sleep(600), "timed out"),
                                (lambda own: own.results["forces"].fill(np.nan), "NaN"),
                                (lambda own: own.results.update(forces=np.ones(3)), "has the shape (3,)")):
            with self.subTest(saying):
                kind = altered(LennardJones, lambda own, trouble=trouble: len(own.atoms) > 4 and trouble(own))
                result = mdgauge.check(alloy(lennard_jones(kind)), ["invariance", "energy"], energy_steps=36,
                                       plugin_timeout=3 if saying == "timed out" else 60)
                self.assert_outcome(result, "invariance", "fail", saying)
                self.assert_outcome(result, "energy", "pass")

    def test_ctrl_c_ends_the_run_and_the_next_one_works(self) -> None:
        ours = os.getpid()

        def interrupt(own: Any) -> None:
            if len(own.atoms) > 4:
                os.kill(ours, signal.SIGINT)
                time.sleep(600)

        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        for isolate in True, False:
            with self.assertRaises(KeyboardInterrupt):
                mdgauge.check(alloy(lennard_jones(altered(LennardJones, interrupt))), "invariance", isolate=isolate)
            self.assertRaises(ChildProcessError, os.waitpid, -1, os.WNOHANG)
        must_pass(alloy(lennard_jones()), "forces")

    def test_bad_input_is_an_error(self) -> None:
        for atoms, options, saying in ((bulk("Cu"), {}, "no calculator"),
                                       (Atoms("Cu", pbc=True, calculator=EMT()), {}, "has no edge"),
                                       (alloy(EMT()), {"gates": ["gradiant"]}, "no gate 'gradiant'"),
                                       (alloy(EMT()), {"gates": []}, "empty"),
                                       (alloy(EMT()), {"sede": 2}, "no option 'sede'"),
                                       (alloy(EMT()), {"shrink": True}, "an engine's input"),
                                       (alloy(EMT()), {"backend": "ref"}, "no `backend`")):
            with self.assertRaisesRegex(mdgauge.Error, saying):
                mdgauge.check(atoms, **options)

    def test_pytest_prints_the_gates_message(self) -> None:
        (self.folder / "test_mine.py").write_text(
            "import mdgauge\nfrom ase.build import bulk\nfrom ase.calculators.lj import LennardJones\n"
            "class Mine(LennardJones):\n"
            "    def get_stress(self, atoms): return -super().get_stress(atoms)\n"
            "def test_mine():\n"
            "    atoms = bulk('Ar', 'fcc', a=1.6).repeat((2, 1, 1))\n"
            "    atoms.calc = Mine(rc=1.5, smooth=True)\n"
            "    mdgauge.assert_passes(atoms, ['gradient'])\n"
            "def test_elsewhere():\n"
            "    mdgauge.assert_passes('narrow', 'constraints', backend='ref')\n", encoding="utf-8")
        done = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=self.folder, capture_output=True,
                              encoding="utf-8", check=False)
        self.assertRegex(done.stdout, r"E +AssertionError: Ar-2/gradient/Mine/double/virial failed: .*sign")
        self.assertIn("1 failed, 1 skipped", done.stdout)
        self.assertNotIn("__tracebackhide__", done.stdout)


if __name__ == "__main__":
    unittest.main()
