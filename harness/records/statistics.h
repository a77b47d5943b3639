/* Whether two sets of timings differ. docs/limits.md has the method. */
#ifndef MDG_HARNESS_RECORDS_STATISTICS_H
#define MDG_HARNESS_RECORDS_STATISTICS_H

#include "mdgauge/arena.h"

/* Logarithms of times, rising. */
typedef struct {
  double *at;
  int64_t count;
  double spread; /* the standard deviation that the median absolute deviation implies for normal noise */
} mdg_logs;

/* Of the new logarithms less the old. The p values are one-sided, in the direction of `shift`. */
typedef struct {
  double old_mean, new_mean, shift;
  double margin; /* half the interval; NaN, like `t_p`, unless each set has two values */
  double t_p, rank_p;
  double most; /* the shift is below this with 95% confidence; NaN like `margin` */
} mdg_difference;

double mdg_logs_median(mdg_logs logs);
/* Puts the values in order, and works out their spread. */
mdg_status mdg_logs_sort(mdg_logs *logs, mdg_error *error);

/* Welch's t test and the Mann-Whitney test. Each end of the interval errs with the chance `level`. For the t test an
 * outlier is pulled in to five spreads from its median, or to `least_reach` if that is more. */
mdg_difference mdg_logs_differ(mdg_logs old, mdg_logs fresh, double least_reach, double level);

/* An estimate. Each end errs with the chance `level`, and is NaN with fewer than two values. */
typedef struct {
  double middle, lower, upper;
} mdg_interval;

/* By order statistics, whatever the noise. If there are too few values for `level`, it is their range. */
mdg_interval mdg_logs_median_interval(mdg_logs logs, double level);
/* By Student's t, with outliers pulled in as above. */
mdg_interval mdg_logs_mean_interval(mdg_logs logs, double least_reach, double level);

#endif
