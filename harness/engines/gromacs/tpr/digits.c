/* Getting back the numbers that a .tpr was made from. People write short decimals, so of all the numbers that print
 * alike, the shortest is the likeliest. */
#include <float.h>

#include "harness/engines/gromacs/tpr/dump.h"

enum { MOST_DIGITS = 7, LARGEST_EXACT_POWER = 22 };

static double rounded(double value, int digits) {
  const double decimals = digits - 1 - floor(log10(fabs(value)));
  if (!(fabs(decimals) <= LARGEST_EXACT_POWER)) return value;
  const double scale = pow(10, fabs(decimals));
  return decimals >= 0 ? round(value * scale) / scale : round(value / scale) * scale;
}

double mdg_tpr_simplest(double low, double high) {
  const double mean = (low + high) / 2;
  for (int digits = 1; digits <= MOST_DIGITS; digits++) {
    const double shorter = rounded(mean, digits);
    if (shorter >= low && shorter <= high) return shorter;
  }
  return mean;
}

double mdg_tpr_rounding(double printed) { return printed == 0 ? 0 : 0.5e-5 * pow(10, floor(log10(fabs(printed)))); }

double mdg_tpr_restore(double printed) {
  if (!(fabs(printed) < FLT_MAX)) return printed;
  /* Decimals of FLT_DIG digits are further apart than floats, so one that short is found at that length. */
  for (int digits = FLT_DIG; digits <= MOST_DIGITS; digits++) {
    const double shorter = rounded(printed, digits);
    if ((float)shorter == (float)printed) return shorter;
  }
  return printed;
}
