# UNITS: metal
# Two made-up elements whose tolerances pull each cut-off in from a sigma, with gamma on both sides of 1.
# The script is in real units, so the tag above has epsilon converted.
#
# i j k epsilon sigma a    lambda gamma cos(theta0) A    B     p   q   tol
A A A   2.19    2.08  1.91 20.3   1.31  -0.32       6.41 0.617 4.2 0.2 2e-6
B B B   1.93    2.13  1.77 24.7   0.91  -0.36       7.43 0.591 3.8 0.3 5e-6
A B B   2.07    2.11  1.84 22.1   1.24  -0.29       6.89 0.603 4.4 0.1 3e-6
B A A   2.07    2.11  1.84 18.9   1.12  -0.34       6.89 0.603 4.4 0.1 3e-6
A A B   2.31    0     0    16.3   0     -0.39       0    0     0   0   0
A B A   2.31    0     0    16.3   0     -0.39       0    0     0   0   0
B A B   1.79    0     0    23.6   0     -0.26       0    0     0   0   0
B B A   1.79    0     0    23.6   0     -0.26       0    0     0   0   0
