#include "harness/timing/samples.h"

#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "harness/records/record.h"

/* The standard error of the median, over the median, at which sampling stops. */
static const double QUIET = 0.005;

static double quantile(const mdg_samples *samples, double fraction) {
  mdg_samples sorted = *samples;
  gsl_sort(sorted.real_seconds, 1, (size_t)sorted.count);
  return gsl_stats_quantile_from_sorted_data(sorted.real_seconds, 1, (size_t)sorted.count, fraction);
}

double mdg_samples_median(const mdg_samples *samples) { return quantile(samples, 0.5); }

double mdg_samples_spread(const mdg_samples *samples) {
  return (quantile(samples, 0.75) - quantile(samples, 0.25)) / mdg_samples_median(samples);
}

bool mdg_samples_want_repeating(const mdg_samples *samples, double seconds, double budget) {
  return mdg_samples_spread(samples) > MDG_NOISY_SPREAD && seconds <= 2 * budget;
}

/* For normal noise the quartiles are 1.349 sigma apart, and the median's error is 1.253 sigma / sqrt(n). */
static double error_of_median(const mdg_samples *samples) {
  return 1.253 / 1.349 * (quantile(samples, 0.75) - quantile(samples, 0.25)) / sqrt(samples->count);
}

bool mdg_samples_suffice(const mdg_samples *samples, bool time_is_up) {
  if (samples->count < MDG_MIN_REPETITIONS) return false;
  return samples->count == MDG_MAX_REPETITIONS || time_is_up ||
         error_of_median(samples) <= QUIET * mdg_samples_median(samples);
}
