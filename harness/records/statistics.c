#include "harness/records/statistics.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

static const double OUTLIER_SPREADS = 5;
static const double CONFIDENCE = 0.95;
/* Times are stored to six digits, so no variance is known to be smaller. */
static const double LEAST_VARIANCE = 1e-12;
enum { MOST_EXACT_PAIRS = 625 };

double mdg_logs_median(mdg_logs logs) { return gsl_stats_median_from_sorted_data(logs.at, 1, (size_t)logs.count); }

mdg_status mdg_logs_sort(mdg_logs *logs, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  double *work;
  MDG_NEW(&scratch, work, logs->count, error);
  gsl_sort(logs->at, 1, (size_t)logs->count);
  logs->spread = gsl_stats_mad(logs->at, 1, (size_t)logs->count, work);
  return MDG_OK;
}

/* P(U <= u) for sets of m and n values. The orders with each U are counted by the coefficients of the Gaussian
 * binomial: the product over i = 1..m of (1 - q^(n+i)) / (1 - q^i). */
static double exact_rank_p(int64_t m, int64_t n, int64_t u) {
  double orders[MOST_EXACT_PAIRS + 1] = {1}, total = 1, sum = 0;
  for (int64_t i = 1; i <= m; i++) {
    for (int64_t k = u; k >= n + i; k--) orders[k] -= orders[k - n - i];
    for (int64_t k = i; k <= u; k++) orders[k] += orders[k - i];
    total *= (double)(n + i) / (double)i;
  }
  for (int64_t k = 0; k <= u; k++) sum += orders[k];
  return fmin(1, sum / total);
}

/* The chance of `high` lying so far above `low`. A tie counts half, and rounding U up keeps the test safe. */
static double rank_p(mdg_logs low, mdg_logs high) {
  double u = 0;
  for (int64_t i = 0; i < low.count; i++)
    for (int64_t j = 0; j < high.count; j++) u += low.at[i] > high.at[j] ? 1 : low.at[i] == high.at[j] ? 0.5 : 0;
  if (low.count * high.count <= MOST_EXACT_PAIRS) return exact_rank_p(low.count, high.count, (int64_t)ceil(u));
  const double pairs = (double)(low.count * high.count);
  return gsl_cdf_ugaussian_P((u + 0.5 - pairs / 2) / sqrt(pairs * (double)(low.count + high.count + 1) / 12));
}

typedef struct {
  double mean, variance; /* the variance is the mean's */
} estimate;

static estimate winsorised(mdg_logs logs, double reach) {
  const double median = mdg_logs_median(logs), count = (double)logs.count;
  double sum = 0, squares = 0;
  for (int64_t i = 0; i < logs.count; i++) {
    const double offset = fmax(-reach, fmin(reach, logs.at[i] - median));
    sum += offset;
    squares += offset * offset;
  }
  return (estimate){median + sum / count, fmax(LEAST_VARIANCE, (squares - sum * sum / count) / (count - 1) / count)};
}

mdg_difference mdg_logs_differ(mdg_logs old, mdg_logs fresh, double least_reach, double level) {
  const double reach = fmax(least_reach, OUTLIER_SPREADS * fmax(old.spread, fresh.spread));
  const estimate a = winsorised(old, reach), b = winsorised(fresh, reach);
  const double shift = b.mean - a.mean;
  mdg_difference result = {a.mean, b.mean, shift, NAN, NAN, shift < 0 ? rank_p(fresh, old) : rank_p(old, fresh), NAN};
  if (old.count < 2 || fresh.count < 2) return result;
  const double variance = a.variance + b.variance;
  /* Welch and Satterthwaite */
  const double freedoms =
      variance * variance /
      (a.variance * a.variance / (double)(old.count - 1) + b.variance * b.variance / (double)(fresh.count - 1));
  result.margin = gsl_cdf_tdist_Qinv(level, freedoms) * sqrt(variance);
  result.most = shift + gsl_cdf_tdist_Pinv(CONFIDENCE, freedoms) * sqrt(variance);
  result.t_p = gsl_cdf_tdist_Q(fabs(shift) / sqrt(variance), freedoms);
  return result;
}

mdg_interval mdg_logs_median_interval(mdg_logs logs, double level) {
  if (logs.count < 2) return (mdg_interval){mdg_logs_median(logs), NAN, NAN};
  /* The value at index k is above the true median only if at most k of all are below that. */
  unsigned k = 0;
  while (gsl_cdf_binomial_P(k + 1, 0.5, (unsigned)logs.count) <= level) k++;
  return (mdg_interval){mdg_logs_median(logs), logs.at[k], logs.at[logs.count - 1 - k]};
}

mdg_interval mdg_logs_mean_interval(mdg_logs logs, double least_reach, double level) {
  const estimate found = winsorised(logs, fmax(least_reach, OUTLIER_SPREADS * logs.spread));
  const double quantile = logs.count < 2 ? NAN : gsl_cdf_tdist_Qinv(level, (double)(logs.count - 1));
  const double margin = quantile * sqrt(found.variance);
  return (mdg_interval){found.mean, found.mean - margin, found.mean + margin};
}
