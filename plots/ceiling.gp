# Each kernel's share of peak bandwidth or of peak FLOP/s.
name = "ceiling"
logarithmic = 0
left_margin = 1.65
load "rows.gp"
