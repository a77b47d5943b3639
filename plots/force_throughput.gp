# Atom-steps per second of the force kernels, against the number of atoms.
name = "force_throughput"
one_scale = 1
load "loglog.gp"
