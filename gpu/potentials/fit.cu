/* A truncated Chebyshev series. The moments have no singularity, so it converges faster than geometrically, and the sum
 * of the coefficients left out bounds its error. Their derivatives alternate in sign, so the series' powers of t add up
 * without cancellation at t = -1, and Horner's rule loses nothing. */
#include <math.h>

#include "gpu/potentials/fit.cuh"

enum { NODES = 64 };

long double mdg_gpu_damped_moment(double order, long double x) {
  long double sum = 0, term = 1.0L / order;
  for (int k = 1; term > 1e-22L * sum; k++) {
    sum += term;
    term *= x / (order + k);
  }
  return expl(-x) * sum;
}

mdg_status mdg_gpu_fit_moment(double order, double x_max, double tolerance, mdg_gpu_fit *fit, mdg_error *error) {
  long double chebyshev[NODES] = {};
  for (int node = 0; node < NODES; node++) {
    const long double angle = M_PIl * (node + 0.5L) / NODES,
                      value = mdg_gpu_damped_moment(order, x_max * (cosl(angle) + 1) / 2);
    for (int n = 0; n < NODES; n++) chebyshev[n] += (n ? 2 : 1) * value * cosl(n * angle) / NODES;
  }
  int terms = NODES;
  for (long double left_out = 0; terms > 1 && (left_out += fabsl(chebyshev[terms - 1])) <= tolerance / order;) terms--;
  if (terms > MAX_FIT_TERMS)
    return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "the GPU's Ewald fit does not reach beta times the cut-off = %g",
                    sqrt(x_max));

  /* T(n + 1) = 2 t T(n) - T(n - 1), each as its powers of t. T(-1) is T(1). */
  long double sum[MAX_FIT_TERMS] = {}, before[MAX_FIT_TERMS + 1] = {0, 1}, now[MAX_FIT_TERMS + 1] = {1};
  for (int n = 0; n < terms; n++) {
    for (int power = MAX_FIT_TERMS; power >= 0; power--) {
      if (power < terms) sum[power] += chebyshev[n] * now[power];
      const long double next = (power ? 2 * now[power - 1] : 0) - before[power];
      before[power] = now[power];
      now[power] = next;
    }
  }
  fit->terms = terms;
  for (int power = 0; power < MAX_FIT_TERMS; power++) fit->coefficient[power] = (double)sum[power];
  return MDG_OK;
}
