#include "harness/verify/digits.h"

#include <stdlib.h>
#include <string.h>

/* Round numbers such as 1 and 0.5 would otherwise excuse any error. */
enum { LEAST_DIGITS = 4 };

void mdg_digits_add(mdg_digits *digits, const char *word, double value) {
  const size_t length = strcspn(word, "eE"), point = strcspn(word, ".");
  /* "0" and "0.000e+00" are exact, and "0.000" is not. */
  if (value == 0 && (word[length] || point >= length)) return;
  int significant = 0;
  for (size_t n = strspn(word, "+-0."); n < length; n++) significant += word[n] != '.';
  const double exponent = word[length] ? (double)strtol(word + length + 1, NULL, 10) : 0;
  const double last = pow(10, exponent - (point < length ? (double)(length - point - 1) : 0));
  if (significant > digits->significant) digits->significant = significant;
  if (digits->finest == 0 || last < digits->finest) digits->finest = last;
  digits->largest = fmax(digits->largest, fabs(value));
}

static double last_place(double value, int significant) {
  return value == 0 ? 0 : pow(10, floor(log10(fabs(value))) + 1 - significant);
}

/* The first bound is that of %g and %e, and the second that of %f. Each format's own is the larger. */
double mdg_digits_rounding(const mdg_digits *digits, double value) {
  if (!isfinite(value)) return 0;
  const double floating = last_place(value, digits->significant > LEAST_DIGITS ? digits->significant : LEAST_DIGITS);
  const double fixed = fmin(digits->finest, last_place(digits->largest > 0 ? digits->largest : 1, LEAST_DIGITS));
  return fmax(floating, fixed) / 2;
}
