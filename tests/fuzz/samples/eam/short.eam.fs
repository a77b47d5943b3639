UNITS: real
two elements, with Fortran's exponents

2 A B
4 2.5D0 5 1.0 # a comment
4.2
1 26.3 3.0 bcc
0 -1 -1.4 -1.7
2 1 0.4 0.1 0
2 1.2 0.5 0.1 0
2 41.7
0 -1.2 -1.6 -1.8
3 1 0.3 0.1 0.5-101
1 0.8 0.4 0.2 0
9 4 1 0.2 0
8 3 1 0.1 0
7 2 1 0.3 0
