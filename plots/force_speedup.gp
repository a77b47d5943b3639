# Speedup of the force kernels over the reference, against the number of atoms.
name = "force_speedup"
one_scale = 1
load "loglog.gp"
