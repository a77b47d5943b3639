/* The repetitions of one measurement, and when there are enough of them. */
#ifndef MDG_HARNESS_TIMING_SAMPLES_H
#define MDG_HARNESS_TIMING_SAMPLES_H

#include <stdbool.h>
#include <stdint.h>

enum { MDG_MIN_REPETITIONS = 5, MDG_MAX_REPETITIONS = 15 };

typedef struct {
  int32_t count;
  int64_t iterations;                                                         /* steps or calls in each repetition */
  double real_seconds[MDG_MAX_REPETITIONS], cpu_seconds[MDG_MAX_REPETITIONS]; /* per MD step */
  bool throttled;                                                             /* after any repetition */
} mdg_samples;

double mdg_samples_median(const mdg_samples *samples);
/* The interquartile range over the median. */
double mdg_samples_spread(const mdg_samples *samples);

/* Whether to measure again what took `seconds` to sample: it is noisy, and it did not overrun its budget by much. */
bool mdg_samples_want_repeating(const mdg_samples *samples, double seconds, double budget);

/* Whether to stop: the samples are full, or there are enough and either they are quiet or time is up. */
bool mdg_samples_suffice(const mdg_samples *samples, bool time_is_up);

#endif
