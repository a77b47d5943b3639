# Atom-steps a second of the whole step, against the number of atoms.
name = "throughput"
left_margin = 0.58
one_scale = 1
load "loglog.gp"
