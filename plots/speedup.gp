# Speedup of the whole step over the reference, against the number of atoms.
name = "speedup"
load "ratio.gp"
