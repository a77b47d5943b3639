/* Printed numbers, and how much of each the printing kept. */
#ifndef MDG_HARNESS_VERIFY_DIGITS_H
#define MDG_HARNESS_VERIFY_DIGITS_H

#include <stdbool.h>
#include <stdint.h>

enum { MDG_LONGEST_NUMBER = 400 /* characters; %f of the largest double has 316 */, MDG_MOST_DIGITS = 20 };

typedef struct {
  double value;
  double last;     /* what its last digit is worth; 0 for a zero with an exponent, which is exact */
  int significant; /* digits from the first that is not zero */
  bool padded;     /* its fraction ends in a zero that %g would have dropped */
} mdg_printed;

/* Reads a finite number as C or Fortran prints it: 1.5, 1.5e-3, 1.5D-03, 1.5Q-03 or 1.5-100. */
bool mdg_printed_read(const char *word, mdg_printed *number);

/* The numbers of one column. %g drops trailing zeros, so 2.5 alone does not show how many digits were kept; the others
 * in its column do. All zeros has seen no number. */
typedef struct {
  int64_t numbers;
  int64_t count[MDG_MOST_DIGITS + 1]; /* by significant digits */
  double finest;                      /* the least that any last digit is worth */
  bool padded;
  double latest; /* the number added last */
  bool varied;   /* they are not all the same */
} mdg_digits;

void mdg_digits_add(mdg_digits *digits, const mdg_printed *number);

/* The most that printing moved one number of the column: half a unit in the last place kept. */
double mdg_digits_rounding(const mdg_digits *digits, const mdg_printed *number);

#endif
