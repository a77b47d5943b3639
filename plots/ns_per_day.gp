# Simulated time per day, against the number of atoms.
name = "ns_per_day"
one_scale = 1
load "loglog.gp"
