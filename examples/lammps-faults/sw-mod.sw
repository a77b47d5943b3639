# epsilon sigma a lambda gamma cos(theta0) A B p q tol
X X X 2.2 2.1 1.8 21 1.2 -0.3333 7 0.6 4 0 0
