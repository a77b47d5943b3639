"""`check --shrink`, on plug-ins with a fault."""

import unittest

from support.program import PROGRAM, ProgramTest

STAGES = PROGRAM.parent / "tests" / "plugins" / "stages.so"


class Check(ProgramTest):
    def shrink(self, fault: str, gate: str, atoms: int, *case: object) -> str:
        """Returns the name of the check that was shrunk, whose input must fail it too."""
        self.environment["PLUGIN"] = fault
        options = ("--backend", STAGES, "--gate", gate, "--threads", 1)
        record = self.json("check", *case, *options, "--shrink", status=1)
        (check,) = (check for check in record["checks"] if "shrunk" in check)
        self.assertLessEqual(check["shrunk"]["atoms"], atoms)
        self.assertIn(f"in {check['shrunk']['input']}: ", check["reason"])
        name: str = check["name"].partition("/")[2]
        again = self.json("check", check["shrunk"]["input"], *options, status=1)
        self.assertIn(name, [c["name"].partition("/")[2] for c in again["checks"] if c["status"] == "fail"])
        return name

    def test_a_lammps_case_with_a_variable(self) -> None:
        name = self.shrink("wrong leapfrog", "energy", 2, "narrow", "--atoms", 16, "--var", "second", "B")
        self.assertEqual(name, "energy/small/double/leapfrog")

    def test_a_gromacs_case(self) -> None:
        self.shrink("wrong lincs", "constraints", 3, "alkane", "--atoms", 364)

    def test_a_pass_writes_nothing(self) -> None:
        self.json("check", "narrow", "--atoms", 16, "--backend", "ref", "--gate", "forces", "--shrink")
        self.assertEqual(list(self.folder.iterdir()), [])


if __name__ == "__main__":
    unittest.main()
