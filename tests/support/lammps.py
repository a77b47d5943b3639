"""The very same script in the current LAMMPS and in the reference, compared on every atom."""

import re
import subprocess
from typing import Any

from support import engines
from support.outside import Comparison, flat, upper_triangle

# The virial is a pressure in LAMMPS, so the pressure of one unit of energy in one of volume is needed too.
PRESSURE_UNIT = {"metal": 1.6021765e6, "real": 68568.415, "lj": 1.0}
MEASURE = """
{compute}
compute m_energy all pe/atom
compute m_stress all stress/atom NULL virial
compute m_virial all pressure NULL virial
thermo_style custom step pe press c_m_virial[*]
thermo_modify norm no
dump m all custom {interval} atoms.txt id fx fy fz vx vy vz c_m_energy c_m_stress[*] {columns}
dump_modify m sort id format float %.17g
run {steps}
print "$(pe) $(press) $(vol) $(c_m_virial[1]) $(c_m_virial[2]) $(c_m_virial[3]) &
$(c_m_virial[4]) $(c_m_virial[5]) $(c_m_virial[6])" file totals.txt
"""
ROTATION = {
    "compute": "compute m_q all property/atom quatw quati quatj quatk",
    "columns": "tqx tqy tqz angmomx angmomy angmomz c_m_q[*]",
}
FORCE, VELOCITY, ENERGY, STRESS = slice(1, 4), slice(4, 7), 7, slice(8, 14)
TORQUE, ANGULAR_MOMENTUM, ORIENTATION = slice(14, 17), slice(17, 20), slice(20, 24)


def set_up(script: str) -> str:
    """The commands before the first run."""
    return re.split(r"^run\b", script, maxsplit=1, flags=re.MULTILINE)[0]


class LiveLammps(Comparison):
    def run_lmp(self, script: str, steps: int) -> tuple[list[float], list[list[float]]]:
        """The totals and the atoms' rows after the last step. Leaves the script itself in case.in."""
        (self.folder / "case.in").write_text(script, encoding="utf-8")
        more = ROTATION if "gayberne" in script else dict.fromkeys(ROTATION, "")
        measure = MEASURE.format(steps=steps, interval=max(steps, 1), **more)
        done = subprocess.run([engines.LMP, "-log", "none", "-nocite"], cwd=self.folder, check=False, text=True,
                              input=set_up(script) + measure, capture_output=True)
        self.assertEqual(done.returncode, 0, done.stdout[-1000:])
        totals = (self.folder / "totals.txt").read_text(encoding="utf-8").split()
        rows = (self.folder / "atoms.txt").read_text(encoding="utf-8").split("ITEM: ATOMS")[-1].splitlines()[1:]
        return list(map(float, totals)), [list(map(float, row.split())) for row in rows]

    def compare(self, got: Any, totals: list[float], rows: list[list[float]], torques: bool = True) -> None:
        volume = totals[2] / PRESSURE_UNIT[got.get("units", "lj")]
        self.assertEqual(got["ids"], [row[0] for row in rows])
        self.assert_agrees("energy", [got["energy"]["potential"]], totals[:1])
        self.assert_agrees("virial", upper_triangle(got["virial"]), [volume * p for p in totals[3:]])
        self.assert_agrees("forces", flat(got["forces"]), flat(row[FORCE] for row in rows))
        if torques and rows[0][TORQUE]:
            self.assert_agrees("torques", flat(got["torques"]), flat(row[TORQUE] for row in rows))


def main() -> None:
    engines.main(engines.LMP)
