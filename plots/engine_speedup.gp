# The speedup of the whole step over GROMACS or LAMMPS.
name = "engine_speedup"
load "bars.gp"
