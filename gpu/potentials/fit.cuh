/* The smooth functions of Ewald sums, and polynomials that stand for them. */
#pragma once

#include "mdgauge/error.h"

enum { MAX_FIT_TERMS = 36 };

/* The integral from 0 to 1 of u^(a - 1) exp(-u x) du. With x = (beta r)^2, erf(beta r) / r is beta / sqrt(pi) times
 * that of order 1/2, and minus its slope over r is 2 beta^3 / sqrt(pi) times that of order 3/2. The same two for the
 * mesh's share of 1 / r^6 are beta^6 / 2 times order 3, and beta^8 times order 4. */
long double mdg_gpu_damped_moment(double order, long double x);

struct mdg_gpu_fit {
  int terms;
  double coefficient[MAX_FIT_TERMS]; /* of the powers of t = 2 x / x_max - 1; zero past `terms` */
};

/* The shortest polynomial of at least `least_terms` that is within `tolerance` of the moment from 0 to `x_max`, as a
 * share of its value at 0. */
mdg_status mdg_gpu_fit_moment(double order, double x_max, double tolerance, int least_terms, mdg_gpu_fit *fit,
                              mdg_error *error);

/* (s^2 + top[1] s + top[0]) over a polynomial in s = x / x_max. */
enum { BOTTOM_TERMS = 8 };
struct mdg_gpu_quotient {
  double top[2], bottom[BOTTOM_TERMS];
};

/* A quotient takes fewer instructions than a polynomial that is as good. False if it is not within `tolerance`. */
bool mdg_gpu_fit_quotient(double order, double x_max, double tolerance, mdg_gpu_quotient *fit);
