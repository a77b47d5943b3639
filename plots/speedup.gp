# Speedup of the whole step over the reference, against the number of atoms.
name = "speedup"
one_scale = 1
load "loglog.gp"
