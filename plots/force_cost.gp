# Force error against the time of a step: a point for each precision and variant.
name = "force_cost"
key_style = "points"
no_bars = 1
load "loglog.gp"
