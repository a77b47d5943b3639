# The error of the total energy against the number of steps in a unit of time.
name = "time_step"
no_bars = 1
load "loglog.gp"
