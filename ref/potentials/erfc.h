/* erfc and its derivative together, to rounding, at a fraction of the cost of libm's erfc and exp, which would be half
 * of a step with Ewald pairs. They come from the Taylor series about the nearest of evenly spaced points z0:
 *
 *   erfc(z0 + d) = sum of c_n d^n,   c_0 = erfc(z0),   c_1 = -2 exp(-z0^2) / sqrt(pi)
 *
 * and since y = erfc obeys y'' = -2 z y',
 *
 *   (n + 1) (n + 2) c_(n+2) = -2 [z0 (n + 1) c_(n+1) + n c_n]
 *
 * With |d| <= 1/128, the first term that is left out of the derivative is under 2^-58. */
#ifndef MDG_REF_POTENTIALS_ERFC_H
#define MDG_REF_POTENTIALS_ERFC_H

#include "mdgauge/arena.h"

enum { MDG_REF_ERFC_POINTS_PER_UNIT = 64, MDG_REF_ERFC_DEGREE = 8 };

typedef struct {
  double c[MDG_REF_ERFC_DEGREE + 1];
} mdg_ref_erfc_series;

/* Makes the series of every point that serves some z from 0 to `largest`. */
mdg_status mdg_ref_erfc_expand(mdg_arena *arena, double largest, mdg_ref_erfc_series **series, mdg_error *error);

typedef struct {
  double value, slope;
} mdg_ref_erfc_result;

static inline mdg_ref_erfc_result mdg_ref_erfc(const mdg_ref_erfc_series *series, double z) {
  const int nearest = (int)(z * MDG_REF_ERFC_POINTS_PER_UNIT + 0.5);
  const double d = z - (double)nearest / MDG_REF_ERFC_POINTS_PER_UNIT;
  const double *c = series[nearest].c;
  double value = c[MDG_REF_ERFC_DEGREE], slope = 0;
#pragma GCC unroll 8
  for (int n = MDG_REF_ERFC_DEGREE - 1; n >= 0; n--) {
    slope = slope * d + value;
    value = value * d + c[n];
  }
  return (mdg_ref_erfc_result){value, slope};
}

#endif
