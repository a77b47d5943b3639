# Atom-steps per second of the whole step, against the number of atoms.
name = "throughput"
one_scale = 1
load "loglog.gp"
