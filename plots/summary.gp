# The speedup of each algorithm over the reference, and of the whole steps that they are in.
name = "summary"
load "bars.gp"
