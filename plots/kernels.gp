# Time of each kernel.
name = "kernels"
logarithmic = 1
left_margin = 1.3
load "rows.gp"
