# Atom-steps a second of the force kernels, against the number of atoms.
name = "force_throughput"
left_margin = 0.58
one_scale = 1
load "loglog.gp"
