# Energy drift against cost: a point for each precision, variant and time step.
name = "drift_cost"
key_style = "points"
no_bars = 1
load "loglog.gp"
