/* The `energy` gate. Leap-frog's total energy U + K swings by order dt^2 about a shadow energy that is steady to
 * order dt^4:
 *
 *   U + K + dt^2 (v.U''.v / 12 - F^2 / 24m)  =  U + K + (U+ - 2U + U-) / 12 + (K_half - K) / 3
 *
 * where U+ and U- are a step ahead and behind. Drift is the slope of the shadow energy; the swing gives the order.
 * Constraint forces do no work, so the right side holds with them too. A bath's energy is added to it. */
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_fit.h>
#include <inttypes.h>

#include "harness/gates/each.h"
#include "harness/gates/ledger.h"
#include "harness/gates/variants.h"
#include "harness/model.h"

enum { BLOCKS = 12, MOST_SAMPLES = 4 * BLOCKS, ORDER_SAMPLES = 8 };

static const double step_drift_limit = 1e-7;      /* of the kinetic energy, each step */
static const double molecular_drift_limit = 2e-3; /* kJ/mol/ps an atom */
static const double false_alarm = 1e-6;           /* the chance that the interval misses the true slope */
static const double order_limit = 0.25;

typedef struct {
  int64_t sample_count, stride; /* samples are `stride` steps apart */
  double total[MOST_SAMPLES], shadow[MOST_SAMPLES];
  double mean_kinetic;
  double slope, interval;  /* of the shadow energy, in the unit of the limit */
  double limit, allowance; /* the allowance is what rounding adds to the limit */
} history;

static mdg_status observe(const mdg_engine *engine, mdg_sample *sample, mdg_error *error) {
  *sample = (mdg_sample){.energy = {NAN}, .kinetic = NAN, .kinetic_half_step = NAN};
  return MDG_CALL(engine, observe, error, sample);
}

static mdg_status record_history(const mdg_target *target, const mdg_system *system, history *h, mdg_error *error) {
  MDG_SCOPED_ENGINE(engine);
  MDG_SCOPED_ARENA(scratch);
  mdg_ledger ledger;
  MDG_TRY(mdg_ledger_open(&scratch, system, &ledger, error));
  MDG_TRY(mdg_engine_start(target, system, &engine, error));
  h->mean_kinetic = 0;
  for (int64_t n = 0; n < h->sample_count; n++) {
    mdg_sample behind, now, ahead;
    MDG_TRY(mdg_ledger_run(&ledger, &engine, n ? h->stride - 2 : 0, error));
    MDG_TRY(observe(&engine, &behind, error));
    MDG_TRY(mdg_ledger_run(&ledger, &engine, 1, error));
    MDG_TRY(observe(&engine, &now, error));
    MDG_TRY(mdg_ledger_update(&ledger, &engine, error));
    const double outside = now.bath_energy - ledger.energy;
    MDG_TRY(mdg_ledger_run(&ledger, &engine, 1, error));
    MDG_TRY(observe(&engine, &ahead, error));
    const double potential = mdg_potential_energy(now.energy);
    const double bend = mdg_potential_energy(ahead.energy) - 2 * potential + mdg_potential_energy(behind.energy);
    h->total[n] = potential + now.kinetic + outside;
    h->shadow[n] = h->total[n] + bend / 12 + (now.kinetic_half_step - now.kinetic) / 3;
    h->mean_kinetic += now.kinetic / (double)h->sample_count;
  }
  return MDG_OK;
}

/* Neighbouring samples are correlated, so the line is fitted to block means. A slope cannot be known better than the
 * rounding of the energy over the length of the run, so that much is allowed on top of the limit. */
static void fit_drift(history *h, const mdg_system *system, double energy_noise) {
  const int64_t per_block = h->sample_count / BLOCKS;
  double step[BLOCKS] = {0}, mean[BLOCKS] = {0};
  for (int64_t n = 0; n < h->sample_count; n++) {
    step[n / per_block] += (double)(n * h->stride) / (double)per_block;
    mean[n / per_block] += (h->shadow[n] - h->shadow[0]) / (double)per_block;
  }
  double offset, slope, offset_variance, covariance, slope_variance, residue;
  (void)gsl_fit_linear(step, 1, mean, 1, BLOCKS, &offset, &slope, &offset_variance, &covariance, &slope_variance,
                       &residue);
  const double rounding = energy_noise / (double)(h->sample_count * h->stride);
  const double scale = system->nonbonded ? (double)system->atom_count * system->time_step : h->mean_kinetic;
  const double unit = scale > 0 ? scale : 1;
  h->allowance = rounding / unit;
  h->slope = slope / unit;
  h->interval = gsl_cdf_tdist_Qinv(false_alarm / 2, BLOCKS - 2) * sqrt(slope_variance) / unit;
}

/* A few seconds of work. A GPU steps so much faster that it can afford more, unless the host has to follow it. */
static history plan_history(const mdg_trial *trial, bool followed) {
  const mdg_system *system = trial->warm;
  const double on_gpu = followed ? 4e7 : system->nonbonded ? 1e9 : 2e9;
  const double on_cpu = system->sw ? 4e6 : 4e7 / (10 + mdg_mean_partners(system));
  const double affordable = (trial->target->backend->uses_gpu ? on_gpu : on_cpu) / (double)system->atom_count;
  const int64_t steps = trial->energy_steps ? trial->energy_steps : (int64_t)fmin(fmax(affordable, 144), 2400);
  const int64_t samples = steps < 10 * (int64_t)MOST_SAMPLES ? BLOCKS : MOST_SAMPLES;
  /* The samples span one stride fewer than they number, and a run that was asked for is never shorter. */
  return (history){.sample_count = samples,
                   .stride = trial->energy_steps ? (steps + samples - 2) / (samples - 1) : steps / samples,
                   .limit = system->nonbonded ? molecular_drift_limit : step_drift_limit};
}

static mdg_status add_series(const mdg_trial *trial, const history *h, mdg_error *error) {
  const mdg_system *system = trial->warm;
  double time[MOST_SAMPLES], change[MOST_SAMPLES];
  for (int64_t n = 0; n < h->sample_count; n++) {
    time[n] = (double)(n * h->stride) * system->time_step;
    change[n] = (h->total[n] - h->total[0]) / (double)system->atom_count;
    if (!isfinite(change[n])) return MDG_OK;
  }
  char name[MDG_NAME_SIZE], x_label[64], y_label[64];
  mdg_gate_check_name(name, trial, "energy", NULL);
  (void)snprintf(x_label, sizeof x_label, "time (%s)", system->units.time);
  (void)snprintf(y_label, sizeof y_label, "energy change (%s/atom)", system->units.energy);
  const mdg_series series = {name, "energy", x_label, y_label, h->sample_count, time, change};
  return mdg_record_add_series(trial->record, &series, error);
}

static mdg_status judge_drift(const mdg_trial *trial, const history *h, bool smoothed, mdg_error *error) {
  /* The interval must reach into the allowed range, and be no wider than it. */
  const double reach = isnan(h->slope + h->interval) ? NAN : fmax(fabs(h->slope) - h->interval, h->interval);
  const double value = reach * h->limit / (h->limit + h->allowance);
  const int64_t steps = (h->sample_count - 1) * h->stride + 2;
  const char *unit = trial->warm->nonbonded ? "kJ/mol/ps an atom" : "of the kinetic energy a step";
  json_t *details = json_pack("{s:I, s:b, s:s}", "steps", (json_int_t)steps, "smoothed", smoothed, "drift_unit", unit);
  (void)json_object_set_new(details, "drift", json_real(h->slope));
  (void)json_object_set_new(details, "drift_interval", json_real(h->interval));
  (void)json_object_set_new(details, "time_step", json_real(trial->warm->time_step));
  (void)json_object_set_new(details, "time_step_unit", json_string(trial->warm->units.time));
  return mdg_gate_judge(trial, (mdg_measurement){"energy", NULL, value, h->limit, details}, error,
                        "over %" PRId64 " steps the energy drifts by %.3g +/- %.3g %s; %s %g", steps, h->slope,
                        h->interval, unit,
                        h->interval > h->limit ? "it is too unsteady to show a drift under" : "the limit is", h->limit);
}

/* A run too short to tell is made three times as long, twice. In a few dozen atoms the energy wanders and the interval
 * shrinks slowly, so one that has come close gets two more tries. */
static bool is_worth_lengthening(const history *h, int runs) {
  const double needed = h->limit + h->allowance;
  return h->interval > needed && (runs < 3 || (runs < 5 && h->interval < 3 * needed));
}

/* A pair that crosses a jump changes the energy under any integrator. So molecules have their pair energies shifted,
 * a potential that can say what its jumps are has them accounted for, and any other is made smooth. */
static mdg_status check_drift(const mdg_trial *trial, bool followed, mdg_error *error) {
  MDG_SCOPED_ARENA(arena);
  mdg_subject *subject;
  MDG_TRY(mdg_gate_subject(trial, !followed, &subject, error));
  mdg_system system = trial->warm->nonbonded ? *trial->warm : *subject->system;
  bool smoothed = subject->system != trial->warm;
  if (system.nonbonded) MDG_TRY(mdg_molecules_shift(&arena, &system, &smoothed, error));
  /* A barostat's own energy is conserved only to first order in the strain, which would hide the kernels' drift. */
  mdg_coupling fixed_box = system.coupling ? *system.coupling : (mdg_coupling){0};
  fixed_box.barostat = MDG_NO_BAROSTAT;
  if (system.coupling) system.coupling = &fixed_box;

  history h = plan_history(trial, followed);
  for (int attempt = 0; attempt == 0 || (!trial->energy_steps && is_worth_lengthening(&h, attempt)); attempt++) {
    if (attempt) h.stride *= 3;
    MDG_TRY(record_history(trial->target, &system, &h, error));
    fit_drift(&h, &system, subject->direct.limits.energy_noise);
  }
  MDG_TRY(judge_drift(trial, &h, smoothed, error));
  return add_series(trial, &h, error);
}

/* The RMS change of the total energy over the same span of time, whatever the step is divided by. */
static mdg_status measure_swing(const mdg_target *target, mdg_system system, int64_t span, int64_t divisor,
                                double *swing, mdg_error *error) {
  MDG_SCOPED_ENGINE(engine);
  system.time_step /= (double)divisor;
  system.staggered = false; /* or the two runs would start from different velocities at time 0 */
  MDG_TRY(mdg_engine_start(target, &system, &engine, error));
  const int64_t stride = divisor * span;
  double start = 0, squares = 0;
  for (int n = 0; n <= ORDER_SAMPLES; n++) {
    mdg_sample sample;
    if (n) MDG_TRY(MDG_CALL(&engine, run, error, stride));
    MDG_TRY(observe(&engine, &sample, error));
    const double total = mdg_potential_energy(sample.energy) + sample.kinetic;
    if (!n) start = total;
    squares += (total - start) * (total - start);
  }
  *swing = sqrt(squares / ORDER_SAMPLES);
  return MDG_OK;
}

static mdg_status add_swings(const mdg_trial *trial, const mdg_system *system, double coarse, double fine,
                             mdg_error *error) {
  const double steps[] = {1 / system->time_step, 2 / system->time_step};
  const double swings[] = {coarse / (double)system->atom_count, fine / (double)system->atom_count};
  char name[MDG_NAME_SIZE], x_label[64], y_label[64];
  mdg_gate_check_name(name, trial, "energy", NULL);
  (void)snprintf(x_label, sizeof x_label, "cost (steps/%s)", system->units.time);
  (void)snprintf(y_label, sizeof y_label, "RMS energy error (%s/atom)", system->units.energy);
  return mdg_record_add_series(trial->record, &(mdg_series){name, "time_step", x_label, y_label, 2, steps, swings},
                               error);
}

static mdg_status check_order(const mdg_trial *trial, mdg_error *error) {
  mdg_subject *subject;
  MDG_TRY(mdg_gate_subject(trial, true, &subject, error));
  const mdg_system *system = subject->system;
  const double rounding = subject->direct.limits.energy_noise + 0x1p-48 * mdg_kinetic_energy(system);
  /* A force has a kink at its cut-off. The error of crossing it depends on where in a step that falls, and in a few
   * atoms one crossing can outweigh a short run's swing. A wrong order is wrong over any span, so that is tripled. */
  double coarse = 0, fine = 0;
  for (int64_t span = mdg_is_large(system) ? 1 : 3, attempt = 0; attempt < 3; attempt++, span *= 3) {
    MDG_TRY(measure_swing(trial->target, *system, span, 1, &coarse, error));
    MDG_TRY(measure_swing(trial->target, *system, span, 2, &fine, error));
    if (!(fabs(log2(coarse / fine) - 2) > order_limit) || coarse <= 100 * rounding) break;
  }
  if (coarse <= 100 * rounding && fine <= 100 * rounding)
    return mdg_gate_skip(trial, "energy", "order", "the energy is constant to within rounding, so it has no order",
                         error);
  MDG_TRY(add_swings(trial, system, coarse, fine, error));
  const double order = log2(coarse / fine);
  json_t *details = json_object();
  (void)json_object_set_new(details, "order", json_real(order));
  return mdg_gate_judge(trial, (mdg_measurement){"energy", "order", fabs(order - 2), order_limit, details}, error,
                        "halving the step takes the energy's swing from %.3g to %.3g %s: order %.3g, not 2", coarse,
                        fine, system->units.energy, order);
}

static mdg_status check_step(const mdg_trial *trial, bool followed, mdg_error *error) {
  mdg_subject *subject;
  MDG_TRY(mdg_gate_subject(trial, !followed, &subject, error));
  return mdg_gate_leapfrog(trial, subject, error);
}

mdg_status mdg_gate_energy(const mdg_trial *trial, mdg_error *error) {
  if (trial->input->no_dynamics) return mdg_gate_skip(trial, "energy", NULL, trial->input->no_dynamics, error);
  const mdg_gate_potential *potential;
  MDG_TRY(mdg_gate_potential_of(trial->warm, &potential, error));
  const bool followed = potential->jump;
  if (potential->feels_box && potential->feels_box(trial->warm))
    MDG_TRY(mdg_gate_skip(trial, "energy", NULL, "bonded pairs reach half the box, where their energy jumps", error));
  else
    MDG_TRY(mdg_gate_settle(trial, "energy", NULL, check_drift(trial, followed, error), error));
  MDG_TRY(mdg_gate_settle(trial, "energy", "leapfrog", check_step(trial, followed, error), error));
  const mdg_coupling *coupling = trial->warm->coupling;
  if (coupling && (coupling->thermostat != MDG_NO_THERMOSTAT || coupling->barostat != MDG_NO_BAROSTAT))
    MDG_TRY(mdg_gate_settle(trial, "energy", "coupled", mdg_gate_coupled(trial, error), error));
  if (trial->target->options.precision != MDG_DOUBLE) return MDG_OK;
  return mdg_gate_settle(trial, "energy", "order", check_order(trial, error), error);
}
