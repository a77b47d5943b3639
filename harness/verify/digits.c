/* Printing moves a number by at most h, half a unit in the last place kept. Each column of each frame is judged
 * apart, and the numbers of the box count as one column.
 *
 *  - If a fraction in it ends in a zero, as %f and %e give, h is from the number's own last digit.
 *  - If none does, zeros may have been dropped, as by %g. h is then from the significant digits that a quarter of
 *    the column reaches, or from its finest last place if that is coarser, but never more than from the number's own
 *    last digit.
 *  - A column with one such number in every row goes by a column of the same vector that varies. If there is none, 0
 *    is exact. */
#include "harness/verify/digits.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/text.h"

/* What follows the exponent's letter, which Fortran leaves out to make room for a third digit. NULL if `rest` is no
 * exponent. */
static const char *exponent_in(const char *rest, bool has_point) {
  if (*rest && strchr("eEdDqQ", *rest)) return rest + 1;
  return has_point && (*rest == '+' || *rest == '-') && strlen(rest) == 4 ? rest : NULL;
}

bool mdg_printed_read(const char *word, mdg_printed *number) {
  if (strlen(word) > MDG_LONGEST_NUMBER) return false;
  const size_t sign = strspn(word, "+-"), length = sign + strspn(word + sign, MDG_DIGITS ".");
  const char *point = memchr(word, '.', length);
  const char *exponent = word[length] ? exponent_in(word + length, point != NULL) : "0";
  if (!exponent) return false;
  char plain[MDG_LONGEST_NUMBER + 3];
  (void)snprintf(plain, sizeof plain, "%.*se%s", (int)length, word, exponent);
  *number = (mdg_printed){0};
  if (!mdg_text_to_real(plain, &number->value)) return false;

  const int decimals = point ? (int)(word + length - point - 1) : 0;
  for (size_t n = strspn(word, "+-0."); n < length; n++) number->significant += word[n] != '.';
  if (number->value != 0 || !word[length]) number->last = pow(10, (double)strtol(exponent, NULL, 10) - decimals);
  /* Python ends a whole number in ".0", however many digits it keeps. */
  number->padded = decimals > 1 && word[length - 1] == '0';
  return true;
}

void mdg_digits_add(mdg_digits *digits, const mdg_printed *number) {
  digits->padded |= number->padded;
  digits->varied |= digits->numbers++ > 0 && number->value != digits->latest;
  digits->latest = number->value;
  digits->count[number->significant < MDG_MOST_DIGITS ? number->significant : MDG_MOST_DIGITS]++;
  /* A column of "0" is exact, or it would excuse itself. */
  if (number->value == 0 && !(number->last > 0 && number->last < 1)) return;
  if (digits->finest == 0 || number->last < digits->finest) digits->finest = number->last;
}

/* The digits that a quarter of the numbers reach, so that one long number does not speak for the rest. */
static int usual_digits(const mdg_digits *digits) {
  const int64_t total = digits->numbers - digits->count[0];
  int64_t longer = 0;
  int usual = MDG_MOST_DIGITS;
  while (4 * (longer += digits->count[usual]) < total) usual--;
  return usual;
}

double mdg_digits_rounding(const mdg_digits *digits, const mdg_printed *number) {
  if (digits->padded) return number->last / 2;
  /* Zeros may have been dropped, either from so many significant digits or from so many decimals. */
  const double floating = number->value == 0 ? 0 : number->last * pow(10, number->significant - usual_digits(digits));
  return fmin(number->last, fmax(floating, digits->finest)) / 2;
}
