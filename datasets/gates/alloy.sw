# UNITS: metal
# Two made-up elements, for tests only. Entries differ wherever symmetry lets them: i-j-k equals i-k-j, and the
# two-body numbers of A-B-B equal those of B-A-A. Where j and k differ only epsilon, lambda and cos(theta0) count;
# the other numbers there are decoys.
#
# i j k epsilon sigma a    lambda gamma cos(theta0) A    B     p    q    tol
A A A   2.21    2.03  2.04 17.3   1.42  -0.31       5.87 0.631 4.27 0.19 0
B B B   1.87    2.14  1.73 26.9   1.13  -0.37       7.61 0.583 3.71 0.33 0
A B B   2.06    2.09  1.86 22.4   1.27  -0.28       6.73 0.607 4.43 0.11 0
B A A   2.06    2.09  1.86 19.1   0.93  -0.35       6.73 0.607 4.43 0.11 0
A A B   2.39    1.71  1.57 15.7   1.61  -0.41       5.11 0.413 5.23 0.57 0
A B A   2.39    1.71  1.57 15.7   1.61  -0.41       5.11 0.413 5.23 0.57 0
B A B   1.73    1.83  1.49 24.2   0.77  -0.24       8.29 0.797 3.13 0.71 0
B B A   1.73    1.83  1.49 24.2   0.77  -0.24       8.29 0.797 3.13 0.71 0
