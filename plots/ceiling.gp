# Each kernel's share of the bandwidth or of the arithmetic rate.
name = "ceiling"
logarithmic = 0
load "rows.gp"
