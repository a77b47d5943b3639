# Time of each kernel.
name = "kernels"
logarithmic = 1
load "rows.gp"
