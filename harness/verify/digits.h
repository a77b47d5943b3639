/* How much of some numbers their printing kept. A format such as %g drops trailing zeros, so one number does not show
 * it; the longest of those that were printed alike does. */
#ifndef MDG_HARNESS_VERIFY_DIGITS_H
#define MDG_HARNESS_VERIFY_DIGITS_H

#include "mdgauge/vector.h"

/* All zeros has seen no number. */
typedef struct {
  int significant; /* the most digits of any */
  double finest;   /* the least that any last digit is worth */
  double largest;
} mdg_digits;

/* `word` is the decimal number `value`. */
void mdg_digits_add(mdg_digits *digits, const char *word, double value);

/* The most that printing moved `value`: half a unit in the last place kept. */
double mdg_digits_rounding(const mdg_digits *digits, double value);

#endif
