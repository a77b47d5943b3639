"""`verify` on files made here: the formats, their digits, and bad input."""

import gzip
import shutil
import struct
import unittest
from collections.abc import Sequence
from typing import Any

from support.program import SOURCE, ProgramTest

CASE = ("cluster", "--atoms", 33)


def dump(rows: Sequence[str], names: str, box: Any, step: int = 0) -> str:
    """`box` is as in `simulate --final-state`, with right angles."""
    flags = " ".join("pp" if periodic else "ff" for periodic in box["periodic"])
    bounds = "".join(f"{low:.16e} {low + box['edges'][a][a]:.16e}\n" for a, low in enumerate(box["origin"]))
    head = f"ITEM: TIMESTEP\n{step}\nITEM: NUMBER OF ATOMS\n{len(rows)}\nITEM: BOX BOUNDS {flags}\n{bounds}"
    return head + f"ITEM: ATOMS {names}\n" + "".join(f"{row}\n" for row in rows)


def printed(form: str, *vectors: Sequence[float]) -> str:
    return " ".join(form % number for vector in vectors for number in vector)


class Verify(ProgramTest):
    case: tuple[object, ...] = CASE

    def state(self, steps: int) -> Any:
        return self.json("simulate", *self.case, "--steps", steps, "--final-state")["final_state"]

    def verify(self, text: str | bytes, *options: object, status: int = 0) -> Any:
        (self.folder / "forces").write_bytes(text.encode() if isinstance(text, str) else text)
        (check,) = self.json("verify", *self.case, "--forces", "forces", *options, status=status)["checks"]
        return check

    def bad(self, text: str | bytes, saying: str) -> None:
        (self.folder / "forces").write_bytes(text.encode() if isinstance(text, str) else text)
        self.refused("verify", *self.case, "--forces", "forces", saying=saying)


class Text(Verify):
    def rows(self, state: Any, form: str = "%.17g") -> list[str]:
        return [f"{i} {printed(form, x, f)}" for i, x, f in zip(state["ids"], state["positions"], state["forces"])]

    def test_the_limits_follow_the_digits(self) -> None:
        state = self.state(20)
        forms = ("%.17g", "%.10e", "%g", "%.3f")
        limits = [self.verify("\n".join(self.rows(state, form)))["atom_limit"] for form in forms]
        self.assertEqual(limits, sorted(set(limits)))
        self.assertLess(limits[0], 1e-10)
        state["forces"][4][1] += 1e-6
        self.assertIn("force on atom 5 ", self.verify("\n".join(self.rows(state)), status=1)["reason"])
        self.verify("\n".join(self.rows(state, "%g")))
        self.verify("\n".join(self.rows(state)), "--precision", "mixed")

    def test_round_numbers_excuse_nothing(self) -> None:
        state = self.state(20)
        for numbers in ("0 0 0", "0.0 0.0 0.0", "nan -nan inf"):
            self.verify("".join(f"{printed('%.17g', x)} {numbers}\n" for x in state["positions"]), status=1)

    def test_layouts(self) -> None:
        state = self.state(0)
        forces = [printed("%g", force) for force in state["forces"]]
        numbered = [f"{i} {force}" for i, force in zip(state["ids"], forces)]
        named = "\ufeff# fx and so on\r\n# q fx fy fz id\r\n"
        named += "".join(f"0\t{force} {i}\r\n" for i, force in zip(state["ids"], forces))
        texts: list[str | bytes] = ["\n".join(forces), "\n".join(numbered[::-1]), named, gzip.compress(named.encode())]
        for text in texts:
            self.assertEqual(self.verify(text)["name"], "cluster-33/forces/columns/double")
        self.bad("\n".join(forces * 2), "without the columns x, y and z")
        self.bad("\n".join(forces[:-1]), "cut short or for other atoms: it has 32 rows and the case 33")
        self.bad("1 2\n", "forces:1: this is no LAMMPS dump")
        self.bad("", "no frame has forces")

    def test_columns_as_programs_save_them(self) -> None:
        rows = self.rows(self.state(20))[::-1]
        table = [row.split() for row in ["id x y z fx fy fz", *rows]]

        def saved(cells: Sequence[Sequence[str]], separator: str = " ") -> str:
            return "\n".join(separator.join(row) for row in cells)

        forms = [saved(table, separator) for separator in (",", ", ", ";", "\u00a0")] + [
            "# " + saved(table, ","), "# " + saved([row[::-1] for row in table]), "# " + saved(table).upper(),
            "# fx, fy and fz are in eV/A\n" + saved(table[1:], ",") + "\n,,,,,,\n",
            saved([[f'"{cell}"' for cell in row] for row in table], ","),
            saved([[str(n or ""), *row] for n, row in enumerate(table)], ","),
            saved([[f"{float(row[0]):.18e}", *row[1:]] for row in table[1:]])]
        expected = self.verify(saved(table))["value"]
        for text in forms:
            self.assertEqual(self.verify(text)["value"], expected, text[:80])
        for separator in " ;":
            self.bad(saved(table, separator).replace(".", ","), "forces:2: a coordinate must be a finite number")
        self.bad(saved([["1.5", *table[1][1:]]]), "the id must be a whole number")
        self.bad("# id q x y z fx fy fz tqx\n" + saved(table[1:]), "forces:2: this row has 7 columns, but the names")
        self.bad("fx fy fz" + " c_a[1]" * 100_000, "over 4096 columns")

    def test_headers_with_units_and_prose(self) -> None:
        state = self.state(0)
        forces = [printed("%r", force) for force in state["forces"]]
        for head in ("# fx fy fz (eV/A)", "# Fx(eV/A) Fy(eV/A) Fz(eV/A)", "fx [eV/A], fy [eV/A], fz [eV/A]",
                     "# fx fy fz in eV/A", "# fx/eV/A fy/eV/A fz/eV/A", "# columns: fx, fy, fz (kJ/(mol nm))",
                     "! the forces fx fy fz on each atom", "fx fy fz # by rising id\n(eV/A) (eV/A) (eV/A)",
                     '@ title "forces"\n% fx fy fz eV/A', '"fx (eV/A)","fy (eV/A)","fz (eV/A)"'):
            self.verify("\n".join([head, *forces]))
        numbered = [f"{i} {force} # atom {i}" for i, force in zip(state["ids"], forces)][::-1]
        for head in "# fx fy fz (eV/A)", "# fx fy fz eV/A", "# step 0: id fx fy fz", "# fx, fy and fz":
            self.verify("\n".join([head, *numbered]))
        self.verify("# by a script\n" + dump(self.rows(state), "id x y z fx fy fz", state["box"]))

    def test_fortran_exponents(self) -> None:
        state = self.state(20)
        text = "\n".join(f"{printed('%.9E', [i], x, f)}" for i, x, f in
                         zip(state["ids"], state["positions"], state["forces"]))
        expected = self.verify(text)["atom_limit"]
        for fortran in (text.replace("E", "D"), text.replace("E", "d"), text.replace("E", "Q"),
                        text.replace("E+", "+0").replace("E-", "-0")):
            self.assertEqual(self.verify(fortran)["atom_limit"], expected)
        for word in "1.0D", "1-100", "1.0-10", "1.0+999", "********", "0." + "1" * 500:
            self.bad(f"0 0 {word}\n", "forces:1: a force must be a finite number")

    def test_each_number_has_its_own_digits(self) -> None:
        state = self.state(20)
        rows = [f"{i} {x:.4f} {y:.12e} {z:g} {printed('%.17g', f)}"
                for i, (x, y, z), f in zip(state["ids"], state["positions"], state["forces"])]
        self.verify("\n".join(rows))
        self.verify("\n".join([self.rows(state)[0], *self.rows(state, "%g")[1:]]))

    def test_round_positions_may_be_exact(self) -> None:
        shutil.copy(SOURCE / "datasets/silicon/Si.sw", self.folder)
        (self.folder / "dimer.in").write_text(
            "variable r index 2.35\nunits metal\nboundary f f f\nregion box block -9 9 -9 9 -9 9\ncreate_box 1 box\n"
            "create_atoms 1 single 0 0 0\ncreate_atoms 1 single $r 0 0\nmass 1 28\npair_style sw\n"
            "pair_coeff * * Si.sw Si\n")
        self.case = ("dimer.in",)
        scan = ""
        for r in 2.3, 2.5:
            first, second = self.json("eval", "dimer.in", "--var", "r", r)["forces"]
            scan += f"0 0 0 {printed('%r', first)}\n{r} 0 0 {printed('%r', second)}\n"
        self.verify(scan)
        moved = scan.replace("\n2.5 ", "\n2.6 ").replace("\n2.3 ", "\n2.4 ")
        self.assertIn("too few digits", self.verify(moved, status=4)["reason"])

    def test_zeros_on_a_lattice(self) -> None:
        self.case = ("silicon", "--atoms", 216)
        check = self.verify("0 0 0\n" * 216, status=4)
        self.assertEqual(check["status"], "unknown")
        said = self.mdgauge("verify", *self.case, "--forces", "forces", status=4).stdout
        self.assertRegex(said, "(?s)could not tell.*displaced atoms")

    def test_a_stray_atom_excuses_nothing(self) -> None:
        state = self.state(20)
        state["forces"][7][0] += 1
        state["positions"][0][1] = 1e4
        self.verify("\n".join(self.rows(state)), status=1)
        self.verify("\n".join(self.rows(state, "%.4g")), status=1)
        for far in 1e15, 1e308:
            state["positions"][0][1] = far
            self.bad("\n".join(self.rows(state)), "forces: frame 1: an atom or the box is so far out")

    def test_every_frame_is_checked(self) -> None:
        states = {step: self.state(step) for step in (0, 10, 20)}
        states[10]["forces"][7][0] += 1e-4
        frames = [dump(self.rows(s)[::-1], "id x y z fx fy fz", s["box"], step) for step, s in states.items()]
        check = self.verify("".join(frames), status=1)
        self.assertEqual((check["frames"], check["failed_frames"]), (3, 1))
        self.assertIn("at step 10, the force on atom 8 ", check["reason"])

    def test_bad_dumps(self) -> None:
        state = self.state(0)
        rows, names = self.rows(state), "id x y z fx fy fz"
        whole = dump(rows, names, state["box"])
        self.bad(dump(rows[1:], names, state["box"]), "forces:4: the file is for other atoms: it has 32 and")
        self.bad(dump([*rows[1:], "99" + rows[0]], names, state["box"]), "the case has no atom 991")
        self.bad(dump([*rows[1:], rows[1]], names, state["box"]), "atom 2 comes twice")
        self.bad(dump([f"{row} 9" for row in rows], names + " type", state["box"]), "atom 1 has type 9 here")
        self.bad(whole.replace("fx fy fz", "vx vy vz"), "there are no columns fx")
        self.bad(whole.replace(" fz", " vz"), "there is no column fz")
        self.bad(whole[:-3], "cut short within its last line")
        self.bad(whole.removesuffix(rows[-1] + "\n"), "cut short after 32 of 33 atoms")
        self.bad(whole + "ITEM: TIMESTEP\n", "cut short in the header")
        self.bad(whole.replace("\n33\n", f"\n{10**12}\n"), "it has 1000000000000 and the case 33")
        self.bad("ITEM: UNITS\nlj\n" + whole, "in lj units")
        self.refused("verify", *CASE, saying="needs --forces")
        self.refused("verify", *CASE, "--forces", "absent", saying="absent")


class Trr(Verify):
    case = ("argon", "--atoms", 256)

    def frame(self, state: Any, real: str, atoms: int = 256) -> bytes:
        size = 3 * struct.calcsize(real)
        head = struct.pack(">3i12s13i", 1993, 13, 12, b"GMX_trn_file", 0, 0, 3 * size, 0, 0, 0, 0, atoms * size, 0,
                           atoms * size, atoms, 7, 0)
        vectors = [*state["box"]["edges"], *state["positions"][:atoms], *state["forces"][:atoms]]
        return head + struct.pack(f">{2 + 3 * len(vectors)}{real}", 0, 0, *(n for vector in vectors for n in vector))

    def test_a_far_atom_in_single_precision(self) -> None:
        """The atom is 10,000 boxes away, where a float has steps of 0.002 nm."""
        state = self.state(0)
        state["positions"][0][0] += 10_000 * state["box"]["edges"][0][0]
        check = self.verify(self.frame(state, "f"))
        state["forces"] = [[1.02 * part for part in force] for force in state["forces"]]
        self.verify(self.frame(state, "f"), status=1)
        self.assertLess(check["smallest_error_seen"], 0.01)

    def test_bad_files(self) -> None:
        state = self.state(0)
        whole = self.frame(state, "d")
        self.assertEqual(self.verify(whole * 2)["frames"], 2)
        self.bad(self.frame(state, "f", 255), "for other atoms: it has 255 and the case 256")
        self.bad(whole[:64] + struct.pack(">i", 2**31 - 1) + whole[68:], "it has 2147483647 and the case 256")
        for length in (10, 60, len(whole) - 1):
            self.bad(whole + whole[:length], "frame 2: the file is cut short")
        self.bad(whole + b"rubbish!", "frame 2: this is not the start")
        state["box"]["edges"][0][0] *= 10
        self.bad(self.frame(state, "d"), "another system or in other units")


if __name__ == "__main__":
    unittest.main()
