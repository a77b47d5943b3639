/* Steps and creep in a series.
 *
 * The logarithms are modelled as y_i = level(segment of i) + slope i + noise. Optimal partitioning proposes steps, and
 * the weakest is dropped until each one left passes a t test. That is done with the slope held at 0 and with it free,
 * and the model with the smaller penalised error is kept. */
#include <gsl/gsl_cdf.h>
#include <math.h>
#include <string.h>

#include "harness/records/series.h"
#include "harness/records/statistics.h"

enum { SHORTEST_SEGMENT = 2, SHORTEST_SERIES = 2 * SHORTEST_SEGMENT };
static const double SPIKE_SIGMAS = 4;
static const double LEAST_SIGMA = 1e-6; /* the last stored digit */

typedef struct {
  double *y;
  int64_t count;
  double sigma;       /* of the noise, from neighbours' differences, which steps and creep hardly touch */
  double least_shift; /* the threshold, as a logarithm */
  double level;
} series;

typedef struct {
  bool sloped;
  int64_t segments;
  int64_t *start;      /* [segments + 1] */
  double *mean;        /* [segments] */
  double slope, lever; /* `lever` is the sum of (i - the centre of its segment)^2 */
  double residual;     /* the sum of squares */
} model;

static double length(const model *m, int64_t s) { return (double)(m->start[s + 1] - m->start[s]); }
static double centre(const model *m, int64_t s) { return (double)(m->start[s] + m->start[s + 1] - 1) / 2; }
static double freedoms(const series *x, const model *m) { return (double)(x->count - m->segments - m->sloped); }

static double variance(const series *x, const model *m) {
  return fmax(m->residual / freedoms(x, m), LEAST_SIGMA * LEAST_SIGMA);
}

static mdg_status estimate_noise(mdg_arena *arena, series *x, mdg_error *error) {
  mdg_logs differences = {NULL, x->count - 1};
  MDG_NEW(arena, differences.at, differences.count, error);
  for (int64_t i = 0; i < differences.count; i++) differences.at[i] = x->y[i + 1] - x->y[i];
  MDG_TRY(mdg_logs_sort(&differences, error));
  x->sigma = fmax(differences.spread / sqrt(2), LEAST_SIGMA);
  return MDG_OK;
}

/* One odd night is no change of level. It takes the value of the nearer of the two points beside it; at an end of the
 * series, of the two that follow or precede it. */
static void remove_spikes(const series *x) {
  const double reach = fmax(SPIKE_SIGMAS * x->sigma, x->least_shift);
  for (int64_t i = 0; i < x->count; i++) {
    const double a = x->y[i > 0 ? i - 1 : 2], b = x->y[i + 1 < x->count ? i + 1 : i - 2];
    const double nearest = fmax(fmin(a, b), fmin(fmax(a, b), x->y[i]));
    if (fabs(x->y[i] - nearest) > reach) x->y[i] = nearest;
  }
}

/* The segments that make the squared error plus Schwarz's penalty for each least, by dynamic programming. */
static mdg_status propose(mdg_arena *arena, const series *x, model *m, mdg_error *error) {
  const int64_t n = x->count;
  const double penalty = 2 * log((double)n) * x->sigma * x->sigma;
  double *cost;
  int64_t *previous;
  MDG_NEW(arena, cost, n + 1, error);
  MDG_NEW(arena, previous, n + 1, error);
  MDG_NEW(arena, m->start, n + 1, error);
  MDG_NEW(arena, m->mean, n, error);
  for (int64_t end = 1; end <= n; end++) {
    double sum = 0, squares = 0;
    cost[end] = INFINITY;
    for (int64_t start = end - 1; start >= 0; start--) {
      const double offset = x->y[start] - x->y[end - 1];
      sum += offset;
      squares += offset * offset;
      const double total = cost[start] + penalty + squares - sum * sum / (double)(end - start);
      if (end - start >= SHORTEST_SEGMENT && total < cost[end]) cost[end] = total, previous[end] = start;
    }
  }
  for (int64_t end = n; end > 0; end = previous[end]) m->segments++;
  for (int64_t end = n, s = m->segments; end > 0; end = previous[end]) m->start[s--] = end;
  return MDG_OK;
}

static void fit(const series *x, model *m) {
  double squares = 0, products = 0;
  m->lever = 0;
  for (int64_t s = 0; s < m->segments; s++) {
    m->mean[s] = 0;
    for (int64_t i = m->start[s]; i < m->start[s + 1]; i++) m->mean[s] += x->y[i] / length(m, s);
    for (int64_t i = m->start[s]; i < m->start[s + 1]; i++) {
      const double dx = (double)i - centre(m, s), dy = x->y[i] - m->mean[s];
      m->lever += dx * dx;
      products += dx * dy;
      squares += dy * dy;
    }
  }
  m->slope = m->sloped ? products / m->lever : 0;
  m->residual = squares - m->slope * products;
}

/* The step into segment s, less what the slope explains. */
static double shift(const model *m, int64_t s) {
  return m->mean[s] - m->mean[s - 1] - m->slope * (centre(m, s) - centre(m, s - 1));
}

static double step_t(const series *x, const model *m, int64_t s) {
  const double gap = centre(m, s) - centre(m, s - 1);
  const double weight = 1 / length(m, s) + 1 / length(m, s - 1) + (m->sloped ? gap * gap / m->lever : 0);
  return fabs(shift(m, s)) / sqrt(weight * variance(x, m));
}

/* Half the level goes to steps and half to creep. A step may go either way, and was chosen among all segments, whose
 * two ends make about n^2 / 2 choices. */
static void prune(const series *x, model *m) {
  for (fit(x, m); m->segments > 1; fit(x, m)) {
    const double choices = m->segments > 2 ? (double)(x->count * x->count) / 2 : (double)x->count;
    const double least_t = gsl_cdf_tdist_Qinv(x->level / 4 / choices, freedoms(x, m));
    int64_t weakest = 0;
    for (int64_t s = 1; s < m->segments; s++) {
      const bool holds = step_t(x, m, s) >= least_t && fabs(shift(m, s)) > x->least_shift;
      if (!holds && (!weakest || step_t(x, m, s) < step_t(x, m, weakest))) weakest = s;
    }
    if (!weakest) return;
    memmove(m->start + weakest, m->start + weakest + 1, (size_t)(m->segments-- - weakest) * sizeof *m->start);
  }
}

static bool creeps(const series *x, const model *m) {
  const double t = fabs(m->slope) * sqrt(m->lever / variance(x, m));
  return t >= gsl_cdf_tdist_Qinv(x->level / 4, freedoms(x, m)) &&
         fabs(m->slope) * (double)(x->count - 1) > x->least_shift;
}

/* Schwarz's criterion. A step has a place and a size. */
static double cost(const series *x, const model *m) {
  const double n = (double)x->count;
  return n * log(variance(x, m) * freedoms(x, m)) + (double)(2 * m->segments + m->sloped) * log(n);
}

static mdg_status describe(mdg_arena *arena, const model *m, mdg_track *track, mdg_error *error) {
  track->change_count = m->segments - 1;
  track->creep = exp(m->slope * (double)(track->count - 1));
  MDG_NEW(arena, track->changes, track->change_count, error);
  for (int64_t s = 0; s < m->segments; s++) {
    if (s > 0) track->changes[s - 1] = (mdg_change){m->start[s], exp(shift(m, s))};
    for (int64_t i = m->start[s]; i < m->start[s + 1]; i++)
      track->points[i].fitted = exp(m->mean[s] + m->slope * ((double)i - centre(m, s)));
  }
  return MDG_OK;
}

mdg_status mdg_find_changes(mdg_arena *arena, mdg_track *track, double threshold, double level, mdg_error *error) {
  track->change_count = 0;
  track->creep = 1;
  if (track->count < SHORTEST_SERIES) return MDG_OK;
  MDG_SCOPED_ARENA(scratch);
  series x = {.count = track->count, .least_shift = log1p(threshold), .level = level};
  MDG_NEW(&scratch, x.y, x.count, error);
  for (int64_t i = 0; i < x.count; i++) x.y[i] = log(track->points[i].value);
  MDG_TRY(estimate_noise(&scratch, &x, error));
  remove_spikes(&x);
  model flat = {.sloped = false}, sloped = {.sloped = true};
  MDG_TRY(propose(&scratch, &x, &flat, error));
  MDG_TRY(propose(&scratch, &x, &sloped, error));
  prune(&x, &flat);
  prune(&x, &sloped);
  return describe(arena, creeps(&x, &sloped) && cost(&x, &sloped) < cost(&x, &flat) ? &sloped : &flat, track, error);
}
