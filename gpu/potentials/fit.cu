/* A truncated Chebyshev series. The moments have no singularity, so it converges faster than geometrically, and the sum
 * of the coefficients left out bounds its error. Their derivatives alternate in sign, so the series' powers of t add up
 * without cancellation at t = -1, and Horner's rule loses nothing. */
#include <math.h>

#include <utility>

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

mdg_status mdg_gpu_fit_moment(double order, double x_max, double tolerance, int least_terms, mdg_gpu_fit *fit,
                              mdg_error *error) {
  long double chebyshev[NODES] = {};
  for (int node = 0; node < NODES; node++) {
    const long double angle = M_PIl * (node + 0.5L) / NODES,
                      value = mdg_gpu_damped_moment(order, x_max * (cosl(angle) + 1) / 2);
    for (int n = 0; n < NODES; n++) chebyshev[n] += (n ? 2 : 1) * value * cosl(n * angle) / NODES;
  }
  int terms = NODES;
  for (long double left_out = 0; terms > least_terms && (left_out += fabsl(chebyshev[terms - 1])) <= tolerance / order;)
    terms--;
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

/* Gauss and Jordan's elimination, with pivots. The last column is the right side, and then the solution. */
template <int N>
static void solve_linear(long double (&rows)[N][N + 1]) {
  for (int column = 0; column < N; column++) {
    int pivot = column;
    for (int row = column + 1; row < N; row++)
      if (fabsl(rows[row][column]) > fabsl(rows[pivot][column])) pivot = row;
    std::swap(rows[column], rows[pivot]);
    for (int k = N; k >= column; k--) rows[column][k] /= rows[column][column];
    for (int row = 0; row < N; row++)
      for (int k = N; k >= column && row != column; k--) rows[row][k] -= rows[row][column] * rows[column][k];
  }
}

/* It passes through the moment at Chebyshev's points. Its error is then least at large x, where most pairs are. No
 * theorem bounds that error, so it is sampled; a denominator that rises all the way has no pole between the samples. */
bool mdg_gpu_fit_quotient(double order, double x_max, double tolerance, mdg_gpu_quotient *fit) {
  enum { UNKNOWNS = 2 + BOTTOM_TERMS, SAMPLES = 256 };
  long double rows[UNKNOWNS][UNKNOWNS + 1];
  for (int node = 0; node < UNKNOWNS; node++) {
    const long double s = (1 - cosl(M_PIl * (node + 0.5L) / UNKNOWNS)) / 2;
    long double *row = rows[node];
    row[0] = -1, row[1] = -s, row[2] = mdg_gpu_damped_moment(order, x_max * s), row[UNKNOWNS] = s * s;
    for (int k = 3; k < UNKNOWNS; k++) row[k] = row[k - 1] * s;
  }
  solve_linear(rows);
  for (int k = 0; k < 2; k++) fit->top[k] = (double)rows[k][UNKNOWNS];
  for (int k = 0; k < BOTTOM_TERMS; k++) fit->bottom[k] = (double)rows[2 + k][UNKNOWNS];

  double last = 0;
  for (int sample = 0; sample <= SAMPLES; sample++) {
    const double s = (double)sample / SAMPLES, top = (s + fit->top[1]) * s + fit->top[0];
    double bottom = 0;
    for (int k = BOTTOM_TERMS - 1; k >= 0; k--) bottom = bottom * s + fit->bottom[k];
    const double rise = bottom / fit->bottom[0];
    if (!(rise > last && fabsl(top / bottom - mdg_gpu_damped_moment(order, x_max * s)) <= tolerance / order))
      return false;
    last = rise;
  }
  return true;
}
