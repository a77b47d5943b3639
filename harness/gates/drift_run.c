/* Leap-frog's total energy U + K fluctuates by order dt^2 about a shadow energy that is steady to order dt^4:
 *
 *   U + K + dt^2 (v.U''.v / 12 - F^2 / 24m)  =  U + K + (U+ - 2U + U-) / 12 + (K_half - K) / 3
 *
 * where U+ and U- are a step ahead and behind. Drift is the slope of the shadow energy. Constraint forces do no work,
 * so the right side holds with them too. The thermostat's energy is added to it. */
#include "harness/gates/drift_run.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_fit.h>
#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>

#include "harness/model/model.h"

enum { BLOCKS = MDG_DRIFT_BLOCKS };

static const double false_alarm = 1e-6; /* the chance that an interval misses the true slope */

bool mdg_drift_is_per_atom(const mdg_system *system) {
  return strcmp(system->units.energy, "kJ/mol") == 0 && strcmp(system->units.time, "ps") == 0;
}

static mdg_status observe(const mdg_instance *instance, mdg_sample *sample, mdg_error *error) {
  *sample = (mdg_sample){.energy = {NAN}, .kinetic = NAN, .kinetic_half_step = NAN};
  return MDG_CALL(instance, observe, error, sample);
}

static mdg_status take_samples(const mdg_target *target, const mdg_system *system, mdg_drift_run *run,
                               mdg_error *error) {
  MDG_SCOPED_INSTANCE(instance);
  MDG_SCOPED_ARENA(scratch);
  mdg_ledger ledger;
  MDG_TRY(mdg_ledger_open(&scratch, system, &ledger, error));
  MDG_TRY(mdg_instance_start(target, system, &instance, error));
  for (int64_t n = 0; n < run->plan.sample_count; n++) {
    mdg_sample behind, now, ahead;
    MDG_TRY(mdg_ledger_run(&ledger, &instance, n ? run->plan.stride - 2 : 0, error));
    MDG_TRY(observe(&instance, &behind, error));
    MDG_TRY(mdg_ledger_run(&ledger, &instance, 1, error));
    MDG_TRY(observe(&instance, &now, error));
    MDG_TRY(mdg_ledger_update(&ledger, &instance, error));
    const double outside = now.bath_energy - ledger.energy;
    MDG_TRY(mdg_ledger_run(&ledger, &instance, 1, error));
    MDG_TRY(observe(&instance, &ahead, error));
    const double potential = mdg_potential_energy(now.energy);
    const double bend = mdg_potential_energy(ahead.energy) - 2 * potential + mdg_potential_energy(behind.energy);
    run->total[n] = potential + now.kinetic + outside;
    run->shadow[n] = run->total[n] + bend / 12 + (now.kinetic_half_step - now.kinetic) / 3;
    run->mean_kinetic += now.kinetic / (double)run->plan.sample_count;
  }
  return MDG_OK;
}

/* Neighbouring samples are correlated, so the line is fitted to block means. The fitted slope of a random walk has the
 * variance 6/5 s^2 / n, where s is the deviation of its n independent changes from block to block. */
static void fit(mdg_drift_run *run) {
  const int64_t per_block = run->plan.sample_count / BLOCKS;
  double step[BLOCKS] = {0}, mean[BLOCKS] = {0}, rate[BLOCKS - 1];
  for (int64_t n = 0; n < run->plan.sample_count; n++) {
    step[n / per_block] += (double)(n * run->plan.stride) / (double)per_block;
    mean[n / per_block] += (run->shadow[n] - run->shadow[0]) / (double)per_block;
  }
  for (int64_t b = 0; b < BLOCKS - 1; b++)
    rate[b] = (run->shadow[(b + 1) * per_block] - run->shadow[b * per_block]) / (step[b + 1] - step[b]);
  double offset, slope, offset_variance, covariance, slope_variance, residue;
  (void)gsl_fit_linear(step, 1, mean, 1, BLOCKS, &offset, &slope, &offset_variance, &covariance, &slope_variance,
                       &residue);
  const double walk_variance = 1.2 * gsl_stats_variance(rate, 1, BLOCKS - 1) / (BLOCKS - 1);
  const double student = gsl_cdf_tdist_Qinv(false_alarm / 2, BLOCKS - 2);
  run->slope = slope / run->unit;
  run->interval = student * sqrt(slope_variance) / run->unit;
  run->wander = fmax(run->interval, student * sqrt(walk_variance) / run->unit);
}

mdg_status mdg_drift_record(const mdg_target *target, const mdg_system *system, mdg_drift_plan plan, mdg_drift_run *run,
                            mdg_error *error) {
  *run = (mdg_drift_run){.plan = plan, .slope = NAN, .interval = NAN, .wander = NAN, .unit = NAN};
  const mdg_status status = take_samples(target, system, run, error);
  if (status == MDG_ERROR_UNSTABLE) {
    run->blew_up = true;
    run->blow_up = *error;
    return MDG_OK;
  }
  MDG_TRY(status);
  const double scale =
      mdg_drift_is_per_atom(system) ? (double)system->atom_count * system->time_step : run->mean_kinetic;
  run->unit = scale > 0 ? scale : 1;
  fit(run);
  return MDG_OK;
}

mdg_drift_run mdg_drift_difference(const mdg_drift_run *run, const mdg_drift_run *other) {
  mdg_drift_run difference = *other;
  for (int64_t n = 0; n < run->plan.sample_count; n++) difference.shadow[n] = run->shadow[n] - other->shadow[n];
  fit(&difference);
  return difference;
}

double mdg_drift_change(const mdg_drift_run *run, double quantile) {
  const size_t count = (size_t)run->plan.sample_count - 1;
  double change[MDG_MOST_DRIFT_SAMPLES];
  for (size_t n = 0; n < count; n++) change[n] = fabs(run->shadow[n + 1] - run->shadow[n]);
  gsl_sort(change, 1, count);
  return gsl_stats_quantile_from_sorted_data(change, 1, count, quantile);
}
