/*   M_n(u)  = [u M_(n-1)(u) + (n - u) M_(n-1)(u - 1)] / (n - 1),   with M_1 = 1 on [0, 1)
 *   M_n'(u) = M_(n-1)(u) - M_(n-1)(u - 1) */
#include "ref/potentials/pme_spline.h"

/* M_n and its slope at t, t + 1, ..., t + n - 1. */
static void spline(double t, int order, double *weight, double *slope) {
  weight[0] = 1;
  for (int n = 2; n <= order; n++) {
    const double scale = 1.0 / (n - 1);
    weight[n - 1] = 0;
    for (int k = n - 1; k >= 0; k--) {
      const double below = k ? weight[k - 1] : 0;
      slope[k] = weight[k] - below;
      weight[k] = scale * ((t + k) * weight[k] + (n - t - k) * below);
    }
  }
}

int32_t mdg_ref_spline_home(double fraction, int32_t points, double *remainder) {
  const double u = (fraction - floor(fraction)) * points;
  /* Rounding can put u at the far end, and a system that has blown up nowhere. */
  const int32_t home = u < points ? (int32_t)u : points - 1;
  *remainder = u - home;
  return home;
}

void mdg_ref_stencil_at(mdg_vec3 fraction, const int32_t points[3], int order, mdg_ref_stencil *stencil) {
  stencil->order = order;
  int64_t stride = 1;
  for (int a = 2; a >= 0; stride *= points[a--]) {
    double t;
    int32_t point = mdg_ref_spline_home(fraction.at[a], points[a], &t);
    spline(t, order, stencil->weight[a], stencil->slope[a]);
    for (int k = 0; k < order; k++) {
      stencil->offset[a][k] = point * stride;
      point = (point ? point : points[a]) - 1;
    }
  }
}

void mdg_ref_stencil_spread(const mdg_ref_stencil *stencil, double coefficient, int64_t begin, int64_t end,
                            double *grid) {
  for (int x = 0; x < stencil->order; x++) {
    if (stencil->offset[0][x] < begin || stencil->offset[0][x] >= end) continue;
    for (int y = 0; y < stencil->order; y++) {
      double *row = grid + stencil->offset[0][x] + stencil->offset[1][y];
      const double on_row = coefficient * stencil->weight[0][x] * stencil->weight[1][y];
      for (int z = 0; z < stencil->order; z++) row[stencil->offset[2][z]] += on_row * stencil->weight[2][z];
    }
  }
}

double mdg_ref_stencil_gather(const mdg_ref_stencil *stencil, const double *grid, mdg_vec3 *gradient) {
  double value = 0;
  mdg_vec3 slope = {0};
  for (int x = 0; x < stencil->order; x++) {
    for (int y = 0; y < stencil->order; y++) {
      const double *row = grid + stencil->offset[0][x] + stencil->offset[1][y];
      double along = 0, along_slope = 0;
      for (int z = 0; z < stencil->order; z++) {
        along += stencil->weight[2][z] * row[stencil->offset[2][z]];
        along_slope += stencil->slope[2][z] * row[stencil->offset[2][z]];
      }
      value += stencil->weight[0][x] * stencil->weight[1][y] * along;
      slope.x += stencil->slope[0][x] * stencil->weight[1][y] * along;
      slope.y += stencil->weight[0][x] * stencil->slope[1][y] * along;
      slope.z += stencil->weight[0][x] * stencil->weight[1][y] * along_slope;
    }
  }
  *gradient = slope;
  return value;
}

void mdg_ref_spline_moduli(int32_t points, int order, double *modulus) {
  double weight[MDG_REF_MAX_ORDER] = {0}, slope[MDG_REF_MAX_ORDER];
  spline(0, order, weight, slope);
  for (int32_t m = 0; m < points; m++) {
    double real = 0, imaginary = 0;
    for (int k = 1; k < order; k++) {
      real += weight[k] * cos(2 * M_PI * m * k / points);
      imaginary += weight[k] * sin(2 * M_PI * m * k / points);
    }
    modulus[m] = real * real + imaginary * imaginary;
  }
  const int32_t middle = points / 2;
  if (order % 2 && points % 2 == 0) modulus[middle] = (modulus[middle - 1] + modulus[(middle + 1) % points]) / 2;
}
