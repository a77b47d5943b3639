#include "ref/potentials/erfc.h"

#include <math.h>

mdg_status mdg_ref_erfc_expand(mdg_arena *arena, double largest, mdg_ref_erfc_series **series, mdg_error *error) {
  const int count = (int)(largest * MDG_REF_ERFC_POINTS_PER_UNIT) + 2;
  MDG_NEW(arena, *series, count, error);
  for (int point = 0; point < count; point++) {
    const double z0 = (double)point / MDG_REF_ERFC_POINTS_PER_UNIT;
    double *c = (*series)[point].c;
    c[0] = erfc(z0);
    c[1] = -M_2_SQRTPI * exp(-z0 * z0);
    for (int n = 0; n + 2 <= MDG_REF_ERFC_DEGREE; n++)
      c[n + 2] = -2 * (z0 * (n + 1) * c[n + 1] + n * c[n]) / ((n + 1) * (n + 2));
  }
  return MDG_OK;
}
