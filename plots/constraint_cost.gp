# What LINCS loses against what it costs: a curve for each number of iterations, and a point for each order.
name = "constraint_cost"
no_bars = 1
load "loglog.gp"
